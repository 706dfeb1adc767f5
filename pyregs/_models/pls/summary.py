"""The summary of a pcr or plsr fit."""

from dataclasses import dataclass

import pandas as pd

from pyregs._base.result import Result
from pyregs._display.report import Block, Grid
from pyregs._numbers import format_numbers

__all__ = ["ComponentsSummary"]


@dataclass(frozen=True, eq=False, repr=False)
class ComponentsSummary(Result):
    """The summary of a `pcr` or `plsr` fit.

    Attributes
    ----------
    explained : DataFrame
        The percentage of the variance of x, and of y, that the first components explain.
    rmsep : DataFrame or None
        The CV and adjCV estimates of the root mean squared error, if the fit was validated.
    """

    explained: pd.DataFrame
    rmsep: pd.DataFrame | None
    _heading: str
    _segments_description: str
    _footnotes: list[str]
    _printed_tables: str
    _digits: int
    _gap: int

    def _build_blocks(self) -> list[Block]:
        blocks: list[Block] = [self._heading]
        if self.rmsep is not None and self._printed_tables != "training":
            heading = f"\nVALIDATION: RMSEP\n{self._segments_description}"
            blocks += [heading, format_spaced_table(self.rmsep, self._digits, self._gap)]
            if self._printed_tables == "all":
                blocks.append("")
        if self._printed_tables != "validation":
            table = format_spaced_table(self.explained, self._digits, self._gap)
            blocks += ["TRAINING: % variance explained", table]
        return [*blocks, *self._footnotes]


def format_spaced_table(table: pd.DataFrame, digits: int = 4, gap: int = 2) -> Grid:
    """Lay out a table as pls does, with `gap` spaces between its columns."""
    padding = " " * (gap - 1)
    headers = [f"{padding}{name}" for name in table.columns]
    columns = [
        [padding + cell for cell in format_numbers(column, digits)] for _, column in table.items()
    ]
    return Grid(table.index.tolist(), headers, columns)


def format_model_label(component_count: int) -> str:
    return f"{component_count} comps" if component_count else "(Intercept)"
