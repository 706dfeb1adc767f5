"""The state that `par` sets, and the figures that are open: the counterpart of R's device."""

import math
import sys
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy import matplotlib.pyplot as plt

_SINGLE_FIGURE_INCHES = (7.0, 4.8)
_PANEL_WIDTH_INCHES = 4.3
_PANEL_HEIGHT_INCHES = 3.7
_MAX_FIGURE_INCHES = 14.0
_MATRIX_PANEL_INCHES = 1.4
_MIN_MATRIX_INCHES = 7.0
_MATRIX_SPACING = 0.08  # As a fraction of a panel.


@dataclass
class Device:
    """The grid of panels that successive plots fill, and the default graphical arguments."""

    shape: tuple[int, int] = (1, 1)
    is_column_major: bool = False
    defaults: dict[str, Any] = field(default_factory=dict)
    _grid: Any = None
    _used_panel_count: int = 0

    def set_layout(self, shape: tuple[int, int], is_column_major: bool = False) -> None:
        """Set the grid's rows and columns. The next plot starts a new figure."""
        self.shape = shape
        self.is_column_major = is_column_major
        self._grid = None

    def create_panels(self, count: int, max_columns: int) -> list[Any]:
        """Create Axes in the next cells of the grid, or in a new figure if no grid is set."""
        if self.shape != (1, 1):
            return [self._create_next_panel() for _ in range(count)]
        column_count = min(max_columns, count)
        grid = _create_grid(math.ceil(count / column_count), column_count)
        return [grid.figure.add_subplot(grid[index]) for index in range(count)]

    def _create_next_panel(self) -> Any:
        is_full = self._used_panel_count == math.prod(self.shape)
        if self._grid is None or is_full or self._grid.figure not in list_open_figures():
            self._grid = _create_grid(*self.shape)
            self._used_panel_count = 0
        if self.is_column_major:
            column, row = divmod(self._used_panel_count, self.shape[0])
        else:
            row, column = divmod(self._used_panel_count, self.shape[1])
        self._used_panel_count += 1
        return self._grid.figure.add_subplot(self._grid[row, column])


DEVICE = Device()


def _open_figure(size: tuple[float, float], layout: str | None = None) -> Any:
    # A course script draws dozens of plots, and any of them may be shown or saved at its end.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"More than \d+ figures", RuntimeWarning)
        return plt.figure(figsize=size, layout=layout)


def _create_grid(row_count: int, column_count: int) -> Any:
    """Open a figure that is sized for a grid of panels, and return its GridSpec."""
    size = _SINGLE_FIGURE_INCHES
    if row_count * column_count > 1:
        size = (
            min(_PANEL_WIDTH_INCHES * column_count, _MAX_FIGURE_INCHES),
            min(_PANEL_HEIGHT_INCHES * row_count, _MAX_FIGURE_INCHES),
        )
    return _open_figure(size, layout="constrained").add_gridspec(row_count, column_count)


def create_matrix_panels(size: int, gap: float) -> Any:
    """Open a square figure of `size` by `size` Axes. Columns share x, and rows share y."""
    inches = min(max(_MATRIX_PANEL_INCHES * size, _MIN_MATRIX_INCHES), _MAX_FIGURE_INCHES)
    spacing = {"wspace": _MATRIX_SPACING * gap, "hspace": _MATRIX_SPACING * gap}
    # Fixed margins: constrained layout takes seconds on a hundred panels.
    margins = {"left": 0.08, "right": 0.97, "bottom": 0.06, "top": 0.93}
    figure = _open_figure((inches, inches))
    axes = figure.subplots(size, size, sharex="col", sharey="row", gridspec_kw=spacing | margins)
    for panel in axes.flat:
        panel.tick_params(labelsize="x-small")
        panel.label_outer(remove_inner_ticks=True)
    return axes


def has_current_axes() -> bool:
    """Return whether there is a plot to add to."""
    return bool(plt.get_fignums() and plt.gcf().axes)


def set_current_axes(ax: Any) -> None:
    """Make `ax` the plot that additions draw on."""
    plt.sca(ax)


def list_open_figures() -> list[Any]:
    """Return pyplot's figures in the order of their creation, and keep the current one current."""
    if not plt.get_fignums():
        return []
    current_figure = plt.gcf()
    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.figure(current_figure)
    return figures


def save_or_show_figures(figures: dict[str, Any], output_directory: Path | None) -> bool:
    """Save `figures` by name, or show them if `output_directory` is None.

    Return False if they had to be shown and there is no display.
    """
    if output_directory is not None:
        output_directory.mkdir(parents=True, exist_ok=True)
    elif plt.get_backend().lower() != "agg":
        plt.show(block=not hasattr(sys, "ps1"))
        return True
    for name, figure in figures.items():
        if output_directory is not None:
            figure.savefig(output_directory / f"{name}.png", dpi=100)
        plt.close(figure)
    return output_directory is not None
