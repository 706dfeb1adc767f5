"""`lowess`, and the pairs of coordinates that it and `qqnorm` return."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._core.lowess import DEFAULT_FRACTION, compute_lowess
from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.inputs import read_xy
from pyregs._graphics.scatter import plot_data
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes
from pyregs._typing import MatrixLike, VectorLike
from pyregs._validation import check_integer, check_scalar

__all__ = ["Coordinates", "lowess"]

_PRINTED_ROW_COUNT = 6


@dataclass(frozen=True, eq=False, repr=False)
class Coordinates(Result):
    """Points, as `lowess` and `qqnorm` return them and as `plot`, `lines` and `points` take them.

    Attributes
    ----------
    x : ndarray
        The horizontal coordinates.
    y : ndarray
        The vertical coordinates.
    """

    x: np.ndarray
    y: np.ndarray

    def plot(self, ax: Axes | None = None, **graphical: Unpack[GraphicalArguments]) -> Axes:
        """Draw the points.

        Parameters
        ----------
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments, such as ``type``.

        Returns
        -------
        Axes
            The Axes that was drawn on.
        """
        return plot_data({"x": self.x, "y": self.y}, ax=ax, **graphical)

    def _build_blocks(self) -> list[Block]:
        table = pd.DataFrame({"x": self.x, "y": self.y})
        blocks = format_matrix(table.head(_PRINTED_ROW_COUNT))
        if len(table) > _PRINTED_ROW_COUNT:
            blocks.append(f" [ {len(table) - _PRINTED_ROW_COUNT:,} more points not shown ]")
        return blocks


def lowess(
    x: MatrixLike,
    y: VectorLike | None = None,
    f: float = DEFAULT_FRACTION,
    iter: int = 3,
    delta: float | None = None,
) -> Coordinates:
    """Smooth a scatter plot by robust local linear regression, as R's ``lowess``.

    Parameters
    ----------
    x : vector or table
        The x coordinates, or both coordinates. A vector alone is smoothed against 1, 2, ...
    y : vector, optional
        The y coordinates.
    f : float, default 2/3
        The fraction of the points that influence each fitted value.
    iter : int, default 3
        The number of iterations that downweight large residuals.
    delta : float, optional
        The fit is interpolated over distances up to this. The default is 1% of the range of x.

    Returns
    -------
    Coordinates
        The sorted x, and the fitted value at each.

    See Also
    --------
    lines : Adds the result to a plot.

    Notes
    -----
    A missing or infinite value is an error. R returns meaningless numbers for it. If most local
    lines interpolate their points, iteration stops; R continues, and takes its weights from
    rounding errors.

    Examples
    --------
    >>> cars = data("mtcars")
    >>> lowess(cars["wt"], cars["mpg"]).y[:3].round(2).tolist()
    [31.51, 30.62, 28.73]
    """
    fraction = check_scalar("f", f, 0, inclusive=False)
    iterations = check_integer("iter", iter)
    delta = None if delta is None else check_scalar("delta", delta, 0)
    x_values, y_values = (variable.to_numbers() for variable in read_xy(x, y, Scope()))
    for argument, values in (("x", x_values), ("y", y_values)):
        if invalid_count := np.count_nonzero(~np.isfinite(values)):
            raise DataError(
                f"{argument} has {invalid_count} missing or infinite values. Drop those rows."
            )
    order = np.argsort(x_values, kind="stable")
    sorted_x = x_values[order]
    fitted = compute_lowess(sorted_x, y_values[order], fraction, iterations, delta)
    return Coordinates(sorted_x, fitted)
