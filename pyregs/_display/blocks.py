"""R's layouts for vectors, matrices, coefficient tables and analysis-of-variance tables."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyregs._display.report import Block, Grid, Vector
from pyregs._numbers import (
    format_number,
    format_numbers,
    format_p_values,
    round_as_r,
    round_to_largest,
)

# A printout with more than MAX_ITEMS rows or columns shows TRUNCATED_ITEMS, and counts the rest.
MAX_ITEMS = 200
TRUNCATED_ITEMS = 20
_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_SIGNIFICANCE_CODES = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_TEST_STATISTIC_COLUMNS = ("F", "F value", "F values", "Cp", "Chisq", "Test stat")


def format_labels(labels: Iterable[Any]) -> list[str]:
    """Format row or column labels. Floats share one notation and width."""
    labels = list(labels)
    if labels and all(isinstance(label, float) for label in labels):
        return _align_right(format_numbers(labels))
    return [str(label).upper() if isinstance(label, bool) else str(label) for label in labels]


def _align_right(cells: list[str]) -> list[str]:
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) for cell in cells]


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu"


def _to_floats(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)


def truncate_items(count: int, noun: str) -> tuple[slice, list[Block]]:
    """Return the slice of `count` items to print, and a line that counts any others."""
    if count <= MAX_ITEMS:
        return slice(None), []
    return slice(TRUNCATED_ITEMS), [f" [ {count - TRUNCATED_ITEMS:,} more {noun} not shown ]"]


def _format_column(column: pd.Series, digits: int, missing: str) -> list[str]:
    if _is_numeric(column):
        return format_numbers(_to_floats(column), digits, missing)
    return format_labels(column)


def format_vector(values: pd.Series, digits: int = 7, gap: int = 1) -> list[Block]:
    """Lay out a named vector, with `gap` spaces between its columns."""
    items, note = truncate_items(len(values), "values")
    values = values.iloc[items]
    cells = _format_column(values, digits, "NA")
    return [Vector(format_labels(values.index), cells, gap), *note]


def format_matrix(table: pd.DataFrame, digits: int = 7, missing: str = "NA") -> list[Block]:
    """Lay out a matrix. Each column has its own notation."""
    rows, row_note = truncate_items(len(table), "rows")
    columns, column_note = truncate_items(table.shape[1], "columns")
    table = table.iloc[rows, columns]
    cells = [_format_column(column, digits, missing) for _, column in table.items()]
    return [_build_grid(table, cells), *row_note, *column_note]


def _build_grid(table: pd.DataFrame, cells: Sequence[Sequence[str]]) -> Grid:
    return Grid(format_labels(table.index), format_labels(table.columns), cells)


def format_sparse(table: pd.DataFrame) -> list[Block]:
    """Lay out coefficients as R's Matrix package does, with a dot for each zero."""
    heading = f'{len(table)} x {table.shape[1]} sparse Matrix of class "dgCMatrix"'
    zero_note: list[Block] = []
    if len(table) > MAX_ITEMS:
        is_nonzero = np.zeros(len(table), dtype=bool)
        for _, column in table.items():
            is_nonzero |= column.to_numpy() != 0
        zero_note.append(f" [ {np.count_nonzero(~is_nonzero):,} rows of zeros not shown ]")
        table = table.iloc[np.flatnonzero(is_nonzero)]
    rows, row_note = truncate_items(len(table), "rows")
    table = table.iloc[rows]
    cells = [_format_sparse_column(column) for _, column in table.items()]
    return [heading, _build_grid(table, cells), *row_note, *zero_note]


def _format_sparse_column(column: pd.Series) -> list[str]:
    cells = _align_right(_format_column(column, 7, "NA"))
    for index, value in enumerate(column):
        if _is_numeric(column) and value == 0:
            cell = cells[index]
            indent = len(cell) - len(cell.lstrip())
            cells[index] = (" " * indent + ".").ljust(len(cell))
    return cells


def format_coefficients(
    table: pd.DataFrame, missing: str = "NaN", digits: int = 4, has_stars: bool = True
) -> list[Block]:
    """Lay out estimates, standard errors, statistics and p-values. An aliased row is all NA."""
    rows, note = truncate_items(len(table), "coefficients")
    table = table.iloc[rows]
    estimates, errors, statistics, p_values = table.to_numpy().T
    # Estimates and standard errors share their decimals and their width.
    pooled = np.concatenate([estimates, errors])
    magnitudes = np.abs(pooled[np.isfinite(pooled) & (pooled != 0)])
    exponent = math.floor(math.log10(magnitudes.min())) if magnitudes.size else 0
    decimals = max(1, digits - 1 - exponent)
    pooled_cells = _align_right(format_numbers(round_as_r(pooled, decimals), digits, missing))
    cells = [
        pooled_cells[: len(table)],
        pooled_cells[len(table) :],
        format_numbers(round_as_r(statistics, digits - 1), digits, missing),
        format_p_values(p_values, digits - 1, missing),
    ]
    for index in np.flatnonzero(np.isnan(estimates)):
        for column in cells:
            column[index] = "NA"
    if not has_stars:
        return [_build_grid(table, cells), *note]
    return [*add_significance_codes(table, cells, p_values), *note]


def format_anova(table: pd.DataFrame, digits: int = 5) -> list[Block]:
    """Lay out an analysis-of-variance table, in which a missing value is blank."""
    cells = []
    p_values = np.empty(0)
    for name, column in table.items():
        if not _is_numeric(column):
            cells.append(format_labels(column))
            continue
        values = _to_floats(column)
        if str(name).startswith("Pr("):
            p_values = values
            cells.append(format_p_values(values, digits - 1, ""))
        elif name in _TEST_STATISTIC_COLUMNS:
            cells.append(format_numbers(round_as_r(values, digits - 1), digits, ""))
        else:
            cells.append(format_numbers(round_to_largest(values, digits), digits, ""))
    return add_significance_codes(table, cells, p_values)


def add_significance_codes(
    table: pd.DataFrame, cells: Sequence[list[str]], p_values: np.ndarray
) -> list[Block]:
    """Lay out the formatted columns `cells`, with R's stars and legend if any p-value has one."""
    codes = [_get_significance_code(p_value) for p_value in p_values]
    grid = _build_grid(table, cells)
    if not any(codes):
        return [grid]
    width = max(map(len, codes))
    code_cells = [code.ljust(width) for code in codes]
    return [Grid(grid.rows, [*grid.headers, ""], [*cells, code_cells]), _LEGEND]


def _get_significance_code(p_value: float) -> str:
    return next((code for level, code in _SIGNIFICANCE_CODES if p_value <= level), "")


def format_statistic(value: float, digits: int = 4) -> str:
    """Format one number of a summary, in which R writes a missing value as NaN."""
    return format_number(value, digits, "NaN")


def format_interval_labels(level: float) -> list[str]:
    """Return the column labels of a confidence interval, such as "2.5 %" and "97.5 %"."""
    tails = [(1 - level) / 2, (1 + level) / 2]
    return [f"{format_number(100 * tail, 5)} %" for tail in tails]
