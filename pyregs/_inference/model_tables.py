"""Tables of effects and of means for the factors of an analysis of variance.

The fitted values are a sum of orthogonal projections, one for each term in sequence. A term's
effects are the averages of its projection over its cells. Its means add the projections of the
intercept and of the terms that it contains. In a balanced design these are the cell means.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block, Grid, Vector
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._formula.limits import check_matrix_size
from pyregs._frames.values import Factor
from pyregs._inference.aov import convert_to_aov
from pyregs._inference.projection import find_used_rows, whiten_rows
from pyregs._models.linear.lm_fit import LmFit
from pyregs._numbers import format_number, format_numbers, round_to_largest
from pyregs._typing import Selector
from pyregs._validation import check_option, format_items, resolve_indices

__all__ = ["ModelTables", "model_tables"]

GRAND_MEAN = "Grand mean"
TABLE_DIGITS = 4


@dataclass(frozen=True, eq=False)
class CellTable:
    """A value for each cell of a term. The first factor varies fastest; an empty cell is NaN."""

    factor_names: list[str]
    levels: list[Sequence[str]]
    values: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    """The sum of the weights in each cell."""

    @property
    def cells(self) -> list[tuple[str, ...]]:
        return [cell[::-1] for cell in product(*reversed(self.levels))]

    @property
    def is_balanced(self) -> bool:
        return not np.ptp(self.counts)

    def label_values(self, values: np.ndarray) -> pd.Series | pd.DataFrame:
        if len(self.levels) == 1:
            return NamedVector(values, pd.Index(self.levels[0], name=self.factor_names[0]))
        if len(self.levels) == 2:
            table = NamedMatrix(values.reshape(-1, len(self.levels[0])).T, *map(list, self.levels))
            table.index.name, table.columns.name = self.factor_names
            return table
        return pd.Series(values, pd.MultiIndex.from_tuples(self.cells, names=self.factor_names))


def select_factor_terms(fit: LmFit, argument: str, selector: Selector | None) -> list[int]:
    """Return the indices of the selected terms that consist of factors and are not aliased."""
    frame = fit.design.frame
    labels = fit.term_labels
    selected = resolve_indices(
        argument, slice(None) if selector is None else selector, len(labels), labels
    )
    estimated_terms = fit.design.groups[fit.solution.estimated_indices]
    indices = []
    numeric_labels = []
    for index in selected:
        if not all(isinstance(frame.values[item], Factor) for item in frame.terms.terms[index]):
            numeric_labels.append(labels[index])
        elif index in estimated_terms:
            indices.append(int(index))
    if not indices:
        raise ValueError(
            f"There is no factor to compare among the terms "
            f"{format_items(labels[index] for index in selected)}. For a variable with numeric "
            "codes, write factor(x) in the formula."
        )
    if numeric_labels:
        emit_warning(f"The terms {format_items(numeric_labels)} are not factors, and are omitted.")
    return indices


def compute_grand_mean(fit: LmFit) -> float:
    """Return the projection onto the intercept."""
    if not fit.design.intercept:
        return 0.0
    target = fit.design.subtract_offset(fit.response.y)
    return float(np.average(target, weights=fit.get_prior_weights()))


@ignore_float_errors
def build_cell_tables(fit: LmFit, indices: list[int], adds_margins: bool) -> dict[str, CellTable]:
    """Return the means of the terms at `indices` if `adds_margins`, and else their effects."""
    frame = fit.design.frame
    terms = frame.terms.terms
    used = find_used_rows(fit)
    weights = fit.get_prior_weights()[used]
    basis = whiten_rows(fit)[used, int(fit.design.intercept) :]
    column_terms = fit.design.groups[fit.solution.estimated_indices]
    tables = {}
    for index in indices:
        is_included = column_terms == index
        constant = 0.0
        if adds_margins:
            is_margin = np.array([set(term) <= set(terms[index]) for term in terms])
            is_included = is_margin[column_terms]
            constant = compute_grand_mean(fit)
        projection = basis @ np.where(is_included, fit.solution.effects, 0)
        factors: list[Any] = [frame.values[item] for item in terms[index]]
        shape = [len(factor.levels) for factor in factors]
        cell_count = math.prod(shape)
        check_matrix_size(cell_count, 1)
        cells = np.ravel_multi_index([factor.codes[used] for factor in factors], shape, order="F")
        cell_weights = np.bincount(cells, weights, cell_count)
        tables[fit.term_labels[index]] = CellTable(
            factor_names=[frame.terms.variables[item].text for item in terms[index]],
            levels=[factor.levels for factor in factors],
            values=constant + np.bincount(cells, weights * projection, cell_count) / cell_weights,
            counts=np.bincount(cells, minlength=cell_count),
            weights=cell_weights,
        )
    return tables


@dataclass(frozen=True, eq=False, repr=False)
class ModelTables(Result):
    """The tables that `model_tables` returns.

    Attributes
    ----------
    tables : dict
        For each term, a Series, or a DataFrame for two factors. Means also have "Grand mean".
    n : dict
        For each term, the number of rows in a cell; a table of them if they differ.
    se : pandas.Series or None
        For each term, the standard error of an effect, or of a difference between means.
    type : str
        "effects" or "means".
    """

    type: str
    se: pd.Series | None
    _grand_mean: float | None
    _cell_tables: dict[str, CellTable]

    @property
    def tables(self) -> dict[str, float | pd.Series | pd.DataFrame]:
        tables = {} if self._grand_mean is None else {GRAND_MEAN: self._grand_mean}
        return tables | {
            label: table.label_values(table.values) for label, table in self._cell_tables.items()
        }

    @property
    def n(self) -> dict[str, int | pd.Series | pd.DataFrame]:
        return {
            label: int(table.counts[0]) if table.is_balanced else table.label_values(table.counts)
            for label, table in self._cell_tables.items()
        }

    def _build_blocks(self) -> list[Block]:
        blocks: list[Block] = [f"Tables of {self.type}"]
        if self._grand_mean is not None:
            blocks.append(f"{GRAND_MEAN}\n\n{format_number(self._grand_mean)}")
        for label, table in self._cell_tables.items():
            blocks += [f"\n {label}", *_format_table(table)]
        if self.se is not None:
            subject = "of effects" if self.type == "effects" else "for differences of means"
            errors = format_numbers(self.se, TABLE_DIGITS)
            cells = [[error, str(count)] for error, count in zip(errors, self.n.values())]
            blocks += [f"\nStandard errors {subject}", Grid(["", "replic."], list(self.n), cells)]
        return blocks


def _format_table(table: CellTable) -> list[Block]:
    if len(table.levels) > 1:
        return list(_iter_slices(table))
    if table.is_balanced:
        cells = format_numbers(round_to_largest(table.values, TABLE_DIGITS))
        return [table.factor_names[0], Vector(table.levels[0], cells)]
    rows = pd.DataFrame([table.values, table.counts], ["", "rep"], list(table.levels[0]))
    return format_matrix(rows, TABLE_DIGITS)


def _iter_slices(table: CellTable) -> Iterator[str]:
    """Yield the table of the first two factors, for each cell of the others."""
    row_labels = list(table.levels[0])
    values = table.values
    if not table.is_balanced:
        row_labels = [label for level in row_labels for label in (level, "rep")]
        values = np.column_stack([values, table.counts]).ravel()
    cells = format_numbers(round_to_largest(values, TABLE_DIGITS), missing="")
    cell_width = max(map(len, cells))
    slices = np.reshape(cells, (-1, len(table.levels[1]), len(row_labels)))
    row_name, column_name, *other_names = table.factor_names
    label_width = max(len(row_name), 2 + max(map(len, row_labels)))
    indent = max(2, len(row_name) - max(map(len, row_labels)))
    widths = [max(cell_width, len(level)) for level in table.levels[1]]

    def format_row(label: str, items: Sequence[str]) -> str:
        return " ".join([label.ljust(label_width), *map(str.ljust, items, widths, strict=True)])

    for other_levels, columns in zip(product(*reversed(table.levels[2:])), slices, strict=True):
        lines = [" " * label_width + column_name, format_row(row_name, table.levels[1])]
        for label, row in zip(row_labels, columns.T, strict=True):
            lines.append(format_row(" " * indent + label, [cell.rjust(cell_width) for cell in row]))
        if other_names:
            settings = map("{} = {}".format, other_names, reversed(other_levels), strict=True)
            lines = [", ".join(["", "", *settings]), "", *lines, ""]
        yield "\n".join(lines)


def model_tables(
    fit: LmFit,
    type: Literal["effects", "means"] = "effects",
    se: bool = False,
    cterms: Selector | None = None,
) -> ModelTables:
    """Return the effects or the means of each factor, as R's ``model.tables``.

    As in R, they are sequential: in an unbalanced design they depend on the order of the terms.
    Terms with a numeric variable are omitted.

    Parameters
    ----------
    fit : LmFit
        A fit from `aov` or `lm`.
    type : {"effects", "means"}
        What to tabulate.
    se : bool
        Whether to add standard errors, which need a balanced design.
    cterms : str, int or list, optional
        The terms, by name or by index from 0. The default is all.

    Returns
    -------
    ModelTables
        Its field `tables` is a dict by term.

    See Also
    --------
    TukeyHSD : Intervals for the differences between these means.

    Examples
    --------
    >>> fit = aov("breaks ~ wool + tension", data("warpbreaks"))
    >>> model_tables(fit, "means").tables["tension"].round(2)
        L     M     H
    36.39 26.39 21.67
    """
    fit = convert_to_aov(fit, "model_tables")
    kind = check_option("type", type, ("effects", "means"))
    is_means = kind == "means"
    tables = build_cell_tables(fit, select_factor_terms(fit, "cterms", cterms), is_means)
    errors = None
    if se and any(np.ptp(table.weights) for table in tables.values()):
        emit_warning(
            "The design is unbalanced, so there is no common standard error. Use TukeyHSD or "
            "linearHypothesis.",
            InferenceWarning,
        )
    elif se:
        cell_weights = np.array([table.weights[0] for table in tables.values()])
        variance = 2 * fit.dispersion if is_means else fit.dispersion
        errors = NamedVector(np.sqrt(variance / cell_weights), list(tables))
    grand_mean = compute_grand_mean(fit) if is_means and fit.design.intercept else None
    return ModelTables(kind, errors, grand_mean, tables)
