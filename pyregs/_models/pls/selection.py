"""The choice of the number of components from the cross-validation of a fit."""

from typing import Literal, Unpack

import numpy as np

from pyregs._core.linalg.arrays import make_chunks
from pyregs._models.pls.fit import ComponentsFit, check_components_fit
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, get_axes, label_axes, set_integer_ticks, show_figure
from pyregs._plotting.curves import draw_errors
from pyregs._stats.random import runif
from pyregs._validation import check_integer, check_option, check_scalar, reject_position

__all__ = ["selectNcomp"]


def selectNcomp(
    fit: ComponentsFit,
    method: Literal["randomization", "onesigma"] = "randomization",
    nperm: int = 999,
    alpha: float = 0.01,
    ncomp: int | None = None,
    plot: bool = False,
    *,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> int:
    """Choose the number of components of a cross-validated fit, as pls's ``selectNcomp`` does.

    The result is the smallest model that is not clearly worse than the one with the least error.

    Parameters
    ----------
    fit : ComponentsFit
        A fit from `pcr` or `plsr`, with `validation`.
    method : {"randomization", "onesigma"}
        A model is worse if van der Voet's (1994) randomization test of the squared held-out errors
        says so, or if its RMSEP exceeds the least by one standard error of its mean residual.
    nperm : int
        The number of random sign changes in each test. They use R's random stream.
    alpha : float
        The level of the test.
    ncomp : int, optional
        The largest number of components to consider. The default is all.
    plot : bool
        Draw the RMSEP, with the least and the chosen number marked.
    ax : Axes, optional
        The Axes to draw on. It implies `plot`.
    **graphical
        R's graphical arguments, such as `main` and `col`; see `par`.

    Returns
    -------
    int
        The number of components, from 0.

    See Also
    --------
    RMSEP : The errors that are compared.

    Examples
    --------
    >>> selectNcomp(pcr("mpg ~ .", data("mtcars"), validation="LOO"), "onesigma")
    1
    """
    residuals = check_components_fit(fit, "selectNcomp").get_validation().compute_residuals()
    rule = check_option("method", method, ("randomization", "onesigma"))
    permutation_count = check_integer("nperm", nperm, 1)
    level = check_scalar("alpha", alpha, 0, 1)
    if ncomp is not None:
        reject_position("ncomp", ncomp, "a number of components")
        residuals = residuals[:, : check_integer("ncomp", ncomp, 0, fit.ncomp) + 1]
    if graphical and not plot and ax is None:
        raise TypeError(f"selectNcomp takes {next(iter(graphical))!r} only with plot=True.")

    squares = residuals**2
    rmsep = np.sqrt(squares.mean(axis=0))
    best_count = int(rmsep.argmin())
    if rule == "onesigma":
        margins = residuals.std(axis=0, ddof=1) / np.sqrt(len(residuals))
        is_acceptable = (rmsep - margins < rmsep[best_count]).tolist()
    else:
        margins = np.zeros(len(rmsep))
        differences = squares[:, :best_count] - squares[:, [best_count]]
        is_acceptable = [
            _compute_p_value(column, permutation_count) > level for column in differences.T
        ]
    selected_count = [*is_acceptable[:best_count], True].index(True)

    if plot or ax is not None:
        marks = {
            f"Least error: {best_count}": best_count,
            f"Selection: {selected_count}": selected_count,
        }
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_errors(axis, np.arange(len(rmsep)), rmsep, margins, marks)
        label_axes(axis, fit.tuning_parameter.label, "RMSEP")
        set_integer_ticks(axis)
        show_figure(axes)
    return selected_count


def _compute_p_value(differences: np.ndarray, permutation_count: int) -> float:
    """Test whether `differences` have a positive mean, by changing their signs at random."""
    n = len(differences)
    exceedance_count = 0
    for chunk in make_chunks(permutation_count, n):
        is_negated = runif((chunk.stop - chunk.start) * n).reshape(-1, n) <= 0.5
        # The sum does not fall if the negated differences add up to at most 0.
        exceedance_count += np.count_nonzero(is_negated @ differences <= 0)
    # As in pls, the observed signs count as half of a permutation.
    return (exceedance_count + 0.5) / (permutation_count + 1)
