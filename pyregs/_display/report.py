"""The blocks of a printout, and their rendering as text and as HTML."""

import html
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabulate import DataRow, TableFormat, tabulate

_SPACED_ROW = DataRow("", " ", "")
_SPACED_TABLE = TableFormat(None, None, None, None, _SPACED_ROW, _SPACED_ROW, 0, None)
_MAX_HORIZONTAL_VALUES = 10  # A longer vector is a column in HTML.
_CALL_WIDTH = 60  # R breaks a call at the first comma or operator past this width.


@dataclass(frozen=True)
class Vector:
    """Names above their values, in columns of one width."""

    names: Sequence[str]
    cells: Sequence[str]
    gap: int = 1


@dataclass(frozen=True)
class Grid:
    """A table with row labels, headers, and the formatted cells of each column."""

    rows: Sequence[str]
    headers: Sequence[str]
    columns: Sequence[Sequence[str]]
    align: str = "right"


type Block = str | Vector | Grid


def _iter_vector_lines(vector: Vector, line_width: int) -> Iterator[str]:
    width = max(map(len, [*vector.names, *vector.cells]), default=0)
    column_count = max(1, line_width // (width + vector.gap))
    separator = " " * vector.gap
    for start in range(0, len(vector.names), column_count):
        for items in (vector.names, vector.cells):
            yield separator.join(item.rjust(width) for item in items[start : start + column_count])


def _iter_grid_panels(grid: Grid, line_width: int) -> Iterator[str]:
    """Columns that reach `line_width` continue in further panels, each with the row labels."""
    label_width = max(map(len, grid.rows), default=0)
    panels: list[list[list[str]]] = [[]]
    panel_width = label_width
    for header, cells in zip(grid.headers, grid.columns):
        column = [header, *cells]
        width = max(map(len, column)) + 1
        if panels[-1] and panel_width + width >= line_width:
            panels.append([])
            panel_width = label_width
        panels[-1].append(column)
        panel_width += width
    for panel in panels:
        yield tabulate(
            list(zip(["", *grid.rows], *panel)),
            tablefmt=_SPACED_TABLE,
            colalign=["left", *[grid.align] * len(panel)],
            disable_numparse=True,
            preserve_whitespace=True,
        )


def render_text(blocks: Sequence[Block]) -> str:
    """Render blocks for the width of the terminal."""
    line_width = shutil.get_terminal_size((80, 24)).columns
    parts: list[str] = []
    for block in blocks:
        if isinstance(block, Vector):
            parts.extend(_iter_vector_lines(block, line_width))
        elif isinstance(block, Grid):
            parts.extend(_iter_grid_panels(block, line_width))
        else:
            parts.append(block)
    lines = "\n".join(parts).split("\n")
    return "\n".join(line.rstrip() for line in lines)


def _escape_html(text: str) -> str:
    # A notebook typesets whatever lies between two dollar signs in one element.
    return html.escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _render_html_row(label: str, cells: Sequence[str], tag: str) -> str:
    body = "".join(f"<{tag}>{_escape_html(cell.strip())}</{tag}>" for cell in cells)
    return f'<tr><th style="text-align:left">{_escape_html(label)}</th>{body}</tr>'


def _render_html_grid(grid: Grid) -> str:
    head = _render_html_row("", grid.headers, "th")
    rows = zip(grid.rows, *grid.columns)
    body = "".join(_render_html_row(label, cells, "td") for label, *cells in rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _convert_to_grid(vector: Vector) -> Grid:
    if len(vector.names) > _MAX_HORIZONTAL_VALUES:
        return Grid(vector.names, [""], [vector.cells])
    return Grid([""], vector.names, [[cell] for cell in vector.cells])


def render_html(blocks: Sequence[Block]) -> str:
    """Render blocks for a notebook."""
    parts = []
    for block in blocks:
        if isinstance(block, Vector):
            parts.append(_render_html_grid(_convert_to_grid(block)))
        elif isinstance(block, Grid):
            parts.append(_render_html_grid(block))
        elif text := block.removeprefix("---").strip("\n"):
            style = "margin:.4em 0;white-space:pre-wrap"
            parts.append(f'<pre style="{style}">{_escape_html(text)}</pre>')
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def wrap_call(call: str) -> str:
    """Break the text of a call or a formula into lines, as R does."""
    lines = [""]
    for part in re.split(r"(?<=, )|(?<= [-+*] )", call):
        if len(lines[-1]) > _CALL_WIDTH:
            lines.append("")
        lines[-1] += part
    return "\n    ".join(line.rstrip() for line in lines)


class Printable:
    """Prints as text in a terminal, and as HTML in a notebook."""

    def _build_blocks(self) -> list[Block]:
        """Return the blocks of the printout. Each subclass overrides this."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return render_text(self._build_blocks())

    def _repr_html_(self) -> str:
        return render_html(self._build_blocks())
