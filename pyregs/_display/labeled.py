"""Series and DataFrames that print as R's. Anything computed from one is plain pandas again."""

import re
from typing import Any, ClassVar, Self

import pandas as pd

from pyregs._display.blocks import format_anova, format_matrix, format_sparse, format_vector
from pyregs._display.report import Block, Printable

__all__ = ["AnovaTable"]

_BROOM_NAMES = frozendict(
    {
        **dict.fromkeys(["F", "F value", "Chisq", "LR Chisq"], "statistic"),
        **dict.fromkeys(["Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)"], "p_value"),
        **dict.fromkeys(["Sum Sq", "Sum of Sq"], "sumsq"),
        **dict.fromkeys(["Res.Df", "Resid. Df"], "df_residual"),
        "Df": "df",
        "Mean Sq": "meansq",
        "RSS": "rss",
        "Deviance": "deviance",
        "Resid. Dev": "residual_deviance",
    }
)


class _LayoutMixin(Printable):
    """Retains the class, and so the printout, through `round`."""

    _metadata: ClassVar[list[str]]

    def round(self, *args: Any, **kwargs: Any) -> Self:
        rounded = type(self)(super().round(*args, **kwargs))  # type: ignore[misc, call-arg]
        rounded.__dict__.update({key: getattr(self, key) for key in self._metadata})
        return rounded


class NamedVector(_LayoutMixin, pd.Series):
    _metadata = pd.Series._metadata

    def _build_blocks(self) -> list[Block]:
        return format_vector(self)


class SparseVector(NamedVector):
    def _build_blocks(self) -> list[Block]:
        return format_sparse(self.to_frame(self.name or "s0"))


class NamedMatrix(_LayoutMixin, pd.DataFrame):
    _metadata: ClassVar[list[str]] = []

    def _build_blocks(self) -> list[Block]:
        return format_matrix(self)


class SparseMatrix(NamedMatrix):
    def _build_blocks(self) -> list[Block]:
        return format_sparse(self)


class AnovaTable(NamedMatrix):
    """A table of tests of terms or of models: a DataFrame that prints as R's does.

    Attributes
    ----------
    heading : str
        The text above the table.
    """

    _metadata: ClassVar[list[str]] = ["heading"]
    heading = ""

    @classmethod
    def from_columns(cls, heading: str, columns: dict[str, Any], index: Any) -> AnovaTable:
        table = cls(columns, index=index, dtype=float)
        table.heading = heading
        return table

    def round(self, *args: Any, **kwargs: Any) -> NamedMatrix:
        """Round each value, as ``DataFrame.round`` does.

        Parameters
        ----------
        *args, **kwargs
            The arguments of ``DataFrame.round``.

        Returns
        -------
        DataFrame
            It prints without stars, since a p-value rounded to 0 is not below 2e-16.
        """
        return NamedMatrix(self).round(*args, **kwargs)

    def tidy(self) -> pd.DataFrame:
        """Return the table with broom's column names.

        Returns
        -------
        DataFrame
            The row labels are its first column, `term`. For compared models, their formulas.
        """
        table = pd.DataFrame(self).rename(columns=_BROOM_NAMES).reset_index(drop=True)
        # A long formula continues on indented lines.
        formulas = re.findall(r"(?m)^Model +\d+: (.*(?:\n {4}.*)*)", self.heading)
        terms = [" ".join(formula.split()) for formula in formulas]
        table.insert(0, "term", terms if len(terms) == len(table) else self.index)
        return table

    def _build_blocks(self) -> list[Block]:
        return [self.heading, *format_anova(self)]
