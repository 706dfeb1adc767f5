"""R's `summary` of a vector or a frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._display.labeled import NamedVector
from pyregs._display.report import Block, Grid, Vector
from pyregs._frames.table import Table, is_table
from pyregs._frames.values import Factor, to_numeric, to_value
from pyregs._numbers import format_numbers, round_to_largest
from pyregs._typing import DataLike, VectorLike
from pyregs._validation import check_integer

__all__ = ["FrameSummary", "VectorSummary"]

_MISSING = "NA's"
_STATISTICS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
_FRAME_MAXSUM = 7
_VECTOR_MAXSUM = 100


def summarize_data(
    x: DataLike | VectorLike, maxsum: int | None = None, digits: int = 4
) -> FrameSummary | VectorSummary:
    """Summarize each column: quartiles and the mean of numbers, and the counts of a factor.

    Parameters
    ----------
    x : DataFrame or array-like
        A frame, a matrix or a vector.
    maxsum : int, optional
        The most lines for a factor: by default 7 in a frame, and 100 for a vector.
    digits : int
        The significant digits that are printed.

    Returns
    -------
    FrameSummary or VectorSummary
        The summary, which prints as R's does.
    """
    digits = check_integer("digits", digits, 1, 15)
    if maxsum is not None:
        maxsum = check_integer("maxsum", maxsum, 2)
    if not (pd.api.types.is_list_like(x) or is_table(x)):
        raise TypeError(f"summary() is not defined for {type(x).__name__}.")
    if not is_table(x) and np.ndim(x) == 1:
        return _summarize_column(x, "x", maxsum or _VECTOR_MAXSUM, digits)
    frame = Table(x if is_table(x) else np.asarray(x), "x").to_frame()
    return FrameSummary(
        [
            (name, _summarize_column(column, str(name), maxsum or _FRAME_MAXSUM, digits))
            for name, column in frame.items()
        ]
    )


def _summarize_column(column: Any, name: str, maxsum: int, digits: int) -> VectorSummary:
    series = pd.Series(column)
    if series.dtype.kind in "mM":
        entries = _compute_statistics(series)
        return VectorSummary.from_entries(entries, _format_times(entries, series))
    value = to_value(series, name)
    if not isinstance(value, Factor):
        entries = _compute_statistics(pd.Series(to_numeric(value, name)))
        statistics = round_to_largest([entries[label] for label in _STATISTICS], digits + 4)
        return VectorSummary.from_entries(entries, format_numbers(statistics, digits))
    if value.kind == "text":
        entries = {"Length": len(value), "Class": "character", "Mode": "character"}
    elif value.kind == "logical":
        counts = _count_levels(value, maxsum)
        entries = {"Mode": "logical"} | {label: count for label, count in counts.items() if count}
    else:
        entries = _count_levels(value, maxsum)
    return VectorSummary.from_entries(entries, [])


def _compute_statistics(values: pd.Series) -> dict[str, Any]:
    with np.errstate(invalid="ignore"):
        lower, median, upper = _compute_quartiles(values)
        statistics = [values.min(), lower, median, values.mean(), upper, values.max()]
    entries = dict(zip(_STATISTICS, statistics))
    if missing_count := int(values.isna().sum()):
        entries[_MISSING] = missing_count
    return entries


def _compute_quartiles(values: pd.Series) -> pd.Series:
    probabilities = [0.25, 0.5, 0.75]
    quartiles = values.quantile(probabilities)
    if values.dtype.kind != "f":
        return quartiles
    # Interpolation gives NaN beside an infinite value.
    below = values.quantile(probabilities, interpolation="lower")
    above = values.quantile(probabilities, interpolation="higher")
    return quartiles.fillna(below / 2 + above / 2)


def _format_times(entries: dict[str, Any], values: pd.Series) -> list[str]:
    present = values.dropna()
    unit = "D" if present.equals(present.dt.floor("D")) else "s"
    times = pd.Series([entries[label] for label in _STATISTICS], dtype=values.dtype)
    return times.dt.floor(unit).astype(str).fillna("NA").tolist()


def _count_levels(factor: Factor, maxsum: int) -> dict[str, Any]:
    missing_count, *level_counts = np.bincount(factor.codes + 1, minlength=len(factor.levels) + 1)
    counts = pd.Series(level_counts, factor.levels, dtype=int)
    line_count = maxsum - 1 if missing_count else maxsum
    if len(counts) > line_count:
        counts = counts.sort_values(ascending=False, kind="stable")
        other_count = counts.iloc[line_count - 1 :].sum()
        counts = counts.iloc[: line_count - 1]
        counts["(Other)"] = other_count
    if missing_count:
        counts[_MISSING] = missing_count
    return counts.to_dict()


class VectorSummary(NamedVector):
    """The summary of a vector: a Series of its statistics or counts, under R's labels."""

    _metadata = [*NamedVector._metadata, "cells"]  # noqa: RUF012
    cells: list[str]

    @classmethod
    def from_entries(cls, entries: dict[str, Any], leading_cells: list[str]) -> VectorSummary:
        """Build a summary whose first values print as `leading_cells`, and the rest as they are."""
        summary = cls(entries)
        summary.cells = [*leading_cells, *map(str, list(entries.values())[len(leading_cells) :])]
        return summary

    def round(self, *args: Any, **kwargs: Any) -> Any:
        return NamedVector(self).round(*args, **kwargs)

    def _build_blocks(self) -> list[Block]:
        return [Vector(self.index.tolist(), self.cells)]


@dataclass(frozen=True, eq=False, repr=False)
class FrameSummary(Result):
    """The summary of a frame. Indexing it by a column's name gives that column's summary."""

    _columns: list[tuple[str, VectorSummary]]

    def __getitem__(self, name: str) -> VectorSummary:
        return dict(self._columns)[name]

    def _build_blocks(self) -> list[Block]:
        row_count = max((len(summary) for _, summary in self._columns), default=0)
        headers = []
        columns = []
        for name, summary in self._columns:
            label_width = max(map(len, summary.index), default=0)
            lines = [
                f"{label.ljust(label_width)}:{cell}  "
                for label, cell in zip(summary.index, _align_cells(summary))
            ]
            # R centers a column's name on its colons.
            headers.append(" " * max(0, int(label_width - len(str(name)) / 2)) + str(name))
            columns.append([*lines, *[""] * (row_count - len(lines))])
        return [Grid([""] * row_count, headers, columns, "left")]


def _align_cells(summary: VectorSummary) -> list[str]:
    """Right-align numbers with each other. R leaves text, and a count of NAs after it, as is."""
    if summary.dtype == object:
        return summary.cells
    aligned_count = len(_STATISTICS) if summary.dtype == float else len(summary)
    aligned_cells = summary.cells[:aligned_count]
    width = max(map(len, aligned_cells), default=0)
    return [cell.rjust(width) for cell in aligned_cells] + summary.cells[aligned_count:]
