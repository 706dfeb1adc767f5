"""Simultaneous intervals for all differences between the means of a factor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block, wrap_call
from pyregs._inference.aov import convert_to_aov
from pyregs._inference.model_tables import CellTable, build_cell_tables, select_factor_terms
from pyregs._inference.projection import check_residual_df
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._models.linear.lm_fit import LmFit
from pyregs._numbers import format_number, round_as_r
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import (
    PLAIN_TEXT,
    Axes,
    AxesLike,
    get_axes,
    get_style,
    label_axes,
    show_figure,
)
from pyregs._plotting.colors import BLUE, GRAY
from pyregs._plotting.marks import get_line_properties
from pyregs._stats.probabilities import ptukey
from pyregs._stats.quantiles import qtukey
from pyregs._typing import Selector
from pyregs._validation import check_scalar, format_items

__all__ = ["TukeyComparisons", "TukeyHSD"]

P_VALUE_DECIMALS = 7


class _Differences(NamedMatrix):
    def _build_blocks(self) -> list[Block]:
        table = pd.DataFrame(self, copy=True)
        if "p adj" in table:
            table["p adj"] = round_as_r(table["p adj"], P_VALUE_DECIMALS)
        return format_matrix(table)


@dataclass(frozen=True, eq=False, repr=False)
class TukeyComparisons(Result, Mapping[str, pd.DataFrame]):
    """The result of `TukeyHSD`: for each term, a DataFrame of diff, lwr, upr and p adj.

    Attributes
    ----------
    conf_level : float
        The family-wise confidence level.
    ordered : bool
        Whether the levels are sorted by their means.
    call : str
        The call of the fit.
    """

    _tables: dict[str, _Differences]
    conf_level: float
    ordered: bool
    call: str

    def __getitem__(self, term: str) -> pd.DataFrame:
        if term not in self._tables:
            raise KeyError(f"{term!r} is not one of the terms {format_items(self)}.")
        return self._tables[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def tidy(self) -> pd.DataFrame:
        """Return all comparisons with broom's columns.

        Returns
        -------
        pandas.DataFrame
            A row for each pair of levels.
        """
        table = pd.concat(self._tables, names=["term", "contrast"])
        table.columns = ["estimate", "conf_low", "conf_high", "adj_p_value"]
        table.insert(0, "null_value", 0.0)
        return table.reset_index()

    def plot(
        self, ax: AxesLike | None = None, **graphical: Unpack[GraphicalArguments]
    ) -> Axes | np.ndarray:
        """Draw the intervals, in one panel for each term.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
            One Axes for each term.
        **graphical : dict
            R graphical arguments, such as main and col; see par.

        Returns
        -------
        matplotlib.axes.Axes or numpy.ndarray
            An array if there are several terms.
        """
        axes = get_axes(ax, len(self), graphical=graphical)
        for axis, (term, table) in zip(axes, self.items(), strict=True):
            style = get_style(axis, col=BLUE, lwd=1.5)
            for position, limits in enumerate(table[["lwr", "diff", "upr"]].to_numpy()):
                line = get_line_properties(style, position)
                axis.plot(limits, [position] * len(limits), marker="|", **line)
            axis.axvline(0, color=GRAY, linestyle="--", linewidth=0.8)
            axis.set_yticks(range(len(table)), table.index, **PLAIN_TEXT)
            axis.set_ylim(len(table) - 0.5, -0.5)
            label_axes(axis, f"Differences in mean levels of {term}", "", self._format_level())
        return show_figure(axes)

    def _format_level(self) -> str:
        return f"{format_number(100 * self.conf_level)}% family-wise confidence level"

    def _build_blocks(self) -> list[Block]:
        lines = ["  Tukey multiple comparisons of means", f"    {self._format_level()}"]
        if self.ordered:
            lines.append("    factor levels have been ordered")
        blocks: list[Block] = ["\n".join([*lines, "", f"Fit: {wrap_call(self.call)}", ""])]
        for term, table in self._tables.items():
            name = term if term.replace(".", "_").isidentifier() else f"`{term}`"
            blocks += [f"${name}", *table._build_blocks(), ""]
        return blocks


def TukeyHSD(
    fit: LmFit, which: Selector | None = None, ordered: bool = False, conf_level: float = 0.95
) -> TukeyComparisons:
    """Compare all pairs of levels of each factor, as R's ``TukeyHSD``.

    The means are those of `model_tables`, and unequal groups have the Tukey-Kramer intervals. For
    a weighted fit, the standard errors use the sums of the weights, where R ignores them.

    Parameters
    ----------
    fit : LmFit
        A fit from `aov` or `lm`.
    which : str, int or list, optional
        The terms, by name or by index from 0. The default is all that consist of factors.
    ordered : bool
        Whether to sort the levels by their means, so that all differences are positive.
    conf_level : float
        The probability that all intervals of a term hold together.

    Returns
    -------
    TukeyComparisons
        A mapping from each term to its table, with `plot` and `tidy`.

    See Also
    --------
    p_adjust : Other adjustments for multiple tests.

    Examples
    --------
    >>> TukeyHSD(aov("breaks ~ wool + tension", data("warpbreaks")))["tension"].round(3)
           diff     lwr    upr p adj
    M-L -10.000 -19.353 -0.647 0.034
    H-L -14.722 -24.076 -5.369 0.001
    H-M  -4.722 -14.076  4.631 0.447
    """
    fit = convert_to_aov(fit, "TukeyHSD")
    check_residual_df(fit, "TukeyHSD", 2)
    level = check_scalar("conf_level", conf_level, 0, 1, inclusive=False)
    warn_if_perfect_fit(fit)
    means = build_cell_tables(fit, select_factor_terms(fit, "which", which), adds_margins=True)
    tables = {term: _compare_cells(fit, table, ordered, level) for term, table in means.items()}
    return TukeyComparisons(tables, level, ordered, fit.call)


@ignore_float_errors
def _compare_cells(fit: LmFit, means: CellTable, ordered: bool, level: float) -> _Differences:
    cell_count = len(means.values)
    order = np.argsort(means.values, kind="stable") if ordered else np.arange(cell_count)
    first, second = order[np.array(np.triu_indices(cell_count, 1))]
    differences = means.values[second] - means.values[first]
    errors = np.sqrt(fit.dispersion / 2 * (1 / means.weights[first] + 1 / means.weights[second]))
    half_widths = qtukey(level, cell_count, fit.df_residual) * errors
    statistics = np.abs(differences) / errors
    columns = {
        "diff": differences,
        "lwr": differences - half_widths,
        "upr": differences + half_widths,
        "p adj": ptukey(statistics, cell_count, fit.df_residual, lower_tail=False),
    }
    names = [":".join(cell) for cell in means.cells]
    return _Differences(columns, [f"{names[j]}-{names[i]}" for i, j in zip(first, second)])
