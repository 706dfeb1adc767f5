"""R's layout for a vector without names."""

import shutil
from collections.abc import Sequence

from pyregs._display.blocks import truncate_items
from pyregs._display.report import Block


def format_unnamed_vector(cells: Sequence[str], is_text: bool = False) -> list[Block]:
    """Lay out formatted `cells` in lines that start with the index of their first cell, from 1."""
    items, note = truncate_items(len(cells), "values")
    cells = cells[items]
    cell_width = max(map(len, cells), default=0)
    padded = [cell.ljust(cell_width) if is_text else cell.rjust(cell_width) for cell in cells]
    prefix_width = len(f"[{len(cells)}]")
    cells_per_line = max(1, (shutil.get_terminal_size().columns - prefix_width) // (cell_width + 1))
    lines = []
    for start in range(0, len(cells), cells_per_line):
        prefix = f"[{start + 1}]".rjust(prefix_width)
        lines.append(" ".join([prefix, *padded[start : start + cells_per_line]]))
    return ["\n".join(lines), *note]
