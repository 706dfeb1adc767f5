"""Linear models that print and summarize as an analysis of variance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pyregs._base.call import capture_call
from pyregs._base.fit import format_missing_rows
from pyregs._display.blocks import format_anova
from pyregs._display.labeled import AnovaTable
from pyregs._display.report import Block, Grid, wrap_call
from pyregs._exceptions import FormulaError
from pyregs._formula.nodes import collect_names
from pyregs._formula.parser import parse_formula
from pyregs._models.linear.anova import compute_f_test
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._models.linear.lm import Contrasts, lm
from pyregs._models.linear.lm_fit import LmFit
from pyregs._numbers import format_number, format_numbers, round_to_largest
from pyregs._typing import DataLike, RowValues, Selector
from pyregs._validation import resolve_indices

__all__ = ["AovFit", "AovSummary", "aov"]

type Split = Mapping[str, Mapping[str, Selector]]
"""For each term, named groups of its columns."""

# The columns are orthogonal if the rest of their triangular factor is this share of its diagonal.
ORTHOGONALITY_TOLERANCE = 1.5e-8


class AovSummary(AnovaTable):
    """The DataFrame that `summary` returns for an `AovFit`.

    Attributes
    ----------
    footer : str
        The line that counts the rows dropped for missing values, or "".
    """

    _metadata: ClassVar[list[str]] = ["footer"]
    footer = ""

    def _build_blocks(self) -> list[Block]:
        # R pads the labels to the width of the intercept's, even if it is not shown.
        padded = self.rename(index=lambda label: str(label).ljust(len("(Intercept)")))
        return [*format_anova(padded, digits=4), *([self.footer] if self.footer else [])]


@dataclass(frozen=True, eq=False, repr=False)
class AovFit(LmFit):
    """A linear model, from `aov`. It has the attributes of `LmFit`."""

    def coef(self, complete: bool = False) -> pd.Series:
        """Return the coefficients.

        Parameters
        ----------
        complete : bool
            Whether to include aliased coefficients, as NaN.

        Returns
        -------
        pandas.Series
            The estimates, by name.
        """
        return super().coef(complete)

    def summary(
        self, intercept: bool = False, split: Split | None = None, expand_split: bool = True
    ) -> AovSummary:
        """Return the sequential analysis of variance.

        Parameters
        ----------
        intercept : bool
            Whether the intercept has a row.
        split : dict, optional
            Further rows for groups of a term's contrasts, by index from 0, as in
            ``{"dose": {"linear": 0, "rest": [1, 2]}}``.
        expand_split : bool
            Whether `split` also applies to the interactions of a factor.

        Returns
        -------
        AovSummary
            A DataFrame that prints as R's table.
        """
        warn_if_perfect_fit(self)
        rows = list(self._iter_rows(split or {}, expand_split))
        if intercept and self.design.intercept:
            rows.insert(0, ("(Intercept)", self.effects.to_numpy()[:1]))
        labels = [label for label, _ in rows]
        df = np.array([len(effects) for _, effects in rows])
        squares = np.array([effects @ effects for _, effects in rows])
        columns = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df}
        if self.df_residual:
            statistics, p_values = compute_f_test(squares, df, self.dispersion, self.df_residual)
            columns |= {"F value": statistics, "Pr(>F)": p_values}
            residual_row = (self.df_residual, self.deviance, self.dispersion, np.nan, np.nan)
            for name, value in zip(columns, residual_row, strict=True):
                columns[name] = np.append(columns[name], value)
            labels.append("Residuals")
        table = AovSummary(columns, index=labels, dtype=float)
        table.footer = "".join(self._format_missing_rows())
        return table

    def tidy(self) -> pd.DataFrame:  # type: ignore[override]
        """Return the analysis of variance with broom's columns.

        Returns
        -------
        pandas.DataFrame
            A row for each term, and one for the residuals.
        """
        table = pd.DataFrame(self.summary())
        table.columns = ["df", "sumsq", "meansq", "statistic", "p_value"][: table.shape[1]]
        return table.reset_index(names="term")

    def _iter_rows(self, split: Split, expands: bool) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the label and the orthogonal effects of each row that has any."""
        labels = self.term_labels
        resolve_indices("split", list(split), len(labels), labels)
        estimated = self.solution.estimated_indices
        for term_index, label in enumerate(labels):
            columns = np.flatnonzero(self.design.groups == term_index)
            parts = {label: columns}
            for name, positions in self._split_term(term_index, split, expands).items():
                parts[f"  {label}: {name}"] = columns[positions]
            for part_label, part in parts.items():
                effects = self.solution.effects[np.isin(estimated, part)]
                if len(effects):
                    yield part_label, effects

    def _split_term(self, term_index: int, split: Split, expands: bool) -> dict[str, np.ndarray]:
        """Return the indices, among the term's columns, of each of its named parts."""
        labels = self.term_labels
        sizes = np.bincount(self.design.groups)
        if labels[term_index] in split:
            return {
                name: resolve_indices("split", selector, sizes[term_index])
                for name, selector in split[labels[term_index]].items()
            }
        terms = self.design.frame.terms.terms
        main_effects = [terms.index((item,)) for item in terms[term_index] if (item,) in terms]
        is_crossed = len(main_effects) == len(terms[term_index])
        if not (expands and is_crossed and any(labels[index] in split for index in main_effects)):
            return {}
        # The columns of an interaction are a grid, in which the first factor varies fastest.
        parts = {"": np.zeros(1, dtype=int)}
        stride = 1
        for index in main_effects:
            own_parts = self._split_term(index, split, False) or {"": np.arange(sizes[index])}
            parts = {
                ".".join(filter(None, (name, own_name))): np.add.outer(stride * own, part).ravel()
                for own_name, own in own_parts.items()
                for name, part in parts.items()
            }
            stride *= sizes[index]
        return parts

    def _format_missing_rows(self) -> list[str]:
        return [note.strip(" ()") for note in format_missing_rows(self)]

    def _has_orthogonal_columns(self) -> bool:
        factor = np.abs(np.linalg.inv(self.covariance_root[~self.is_aliased]))
        diagonal_sum = np.trace(factor)
        return bool(factor.sum() - diagonal_sum <= ORTHOGONALITY_TOLERANCE * diagonal_sum)

    def _build_blocks(self) -> list[Block]:
        rows = [
            (label, effects @ effects, len(effects))
            for label, effects in self._iter_rows({}, False)
        ]
        if self.df_residual:
            rows.append(("Residuals", self.deviance, self.df_residual))
        squares = format_numbers(round_to_largest([row[1] for row in rows], 7))
        width = max(map(len, squares))
        cells = [[cell.rjust(width), str(row[2])] for cell, row in zip(squares, rows, strict=True)]
        grid = Grid(["Sum of Squares", "Deg. of Freedom"], [row[0] for row in rows], cells)
        notes = [""]
        if self.df_residual:
            notes.append(f"Residual standard error: {format_number(self.residual_scale)}")
        if aliased_count := self.is_aliased.sum():
            notes.append(f"{aliased_count} out of {len(self.is_aliased)} effects not estimable")
        if self.term_labels:
            state = "are balanced" if self._has_orthogonal_columns() else "may be unbalanced"
            notes.append(f"Estimated effects {state}")
        notes += self._format_missing_rows()
        return [f"Call:\n   {wrap_call(self.call)}\n\nTerms:", grid, "\n".join(notes)]


def aov(
    formula: str | LmFit,
    data: DataLike | None = None,
    projections: bool = False,
    qr: bool = True,
    contrasts: Contrasts | None = None,
    *,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    na_action: str | None = None,
    offset: RowValues | None = None,
) -> AovFit:
    """Fit a linear model for an analysis of variance, as R's ``aov``.

    The fit is that of `lm`, with another printout and summary. ``Error()`` strata are not
    supported.

    Parameters
    ----------
    formula : str or LmFit
        An R formula with one response, or a fit from `lm`.
    data : DataFrame or dict, optional
        A pandas or polars DataFrame, or a dict of columns.
    projections, qr : bool
        Have no effect.
    contrasts, subset, weights, na_action, offset : optional
        As in `lm`.

    Returns
    -------
    AovFit
        Every function that takes a fit from `lm` takes it too.

    See Also
    --------
    TukeyHSD : Intervals for the differences between levels.
    model_tables : Tables of means or effects.
    Anova : Type II and type III tests.

    Examples
    --------
    >>> summary(aov("weight ~ feed", data("chickwts")))["F value"].round(2).tolist()
    [15.36, nan]
    """
    call, _ = capture_call(aov, locals())
    arguments = (data, subset, weights, na_action, contrasts, offset)
    if isinstance(formula, LmFit):
        if any(argument is not None for argument in arguments):
            raise ValueError("aov takes a fit without further arguments. Use update on the fit.")
        return convert_to_aov(formula, "aov")
    if isinstance(formula, str) and "Error()" in collect_names(parse_formula(str(formula))[1]):
        raise FormulaError("Error() strata are not supported. Fit the blocks as a fixed factor.")
    model = lm(formula, data, subset, weights, na_action, contrasts=contrasts, offset=offset)
    fit = convert_to_aov(model, "aov")
    return AovFit(call, fit.design, fit.response, fit.solution)


def convert_to_aov(fit: object, function: str) -> AovFit:
    """Return a least-squares fit of one response as an `AovFit`, or raise TypeError."""
    if not (isinstance(fit, LmFit) and fit.is_maximum_likelihood):
        raise TypeError(
            f"{function} needs a least-squares fit of one response, from aov or lm, not "
            f"{type(fit).__name__}."
        )
    return AovFit(fit.model_call, fit.design, fit.response, fit.solution)
