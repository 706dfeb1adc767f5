"""The boot package's cross-validation for lm and glm fits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyregs._base.result import Result
from pyregs._base.update import update
from pyregs._display.report import Block
from pyregs._exceptions import emit_warning
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._numbers import format_numbers
from pyregs._resampling.fold_scoring import compute_adjusted_errors
from pyregs._resampling.folds import assign_padded_folds, check_fold_count
from pyregs._typing import DataLike

__all__ = ["CvGlm", "cv_glm"]


@dataclass(frozen=True, eq=False, repr=False)
class CvGlm(Result):
    """The result of `cv_glm`.

    Attributes
    ----------
    K : int
        The number of folds.
    delta : numpy.ndarray
        The estimated prediction error, and the same adjusted for the size of the training sets.
    """

    K: int
    delta: np.ndarray

    def _build_blocks(self) -> list[Block]:
        return [f"$K\n[1] {self.K}\n\n$delta\n[1] {' '.join(format_numbers(self.delta))}"]


def cv_glm(
    data: DataLike,
    glmfit: LinearModelFit,
    cost: Callable[[np.ndarray, np.ndarray], float] | None = None,
    K: int | None = None,
) -> CvGlm:
    """Cross-validate a glm or a linear model, as boot's ``cv.glm``.

    Leave-one-out for unweighted least squares uses the leverages, and does not refit.

    Parameters
    ----------
    data : DataFrame or dict
        The rows to split into folds.
    glmfit : LinearModelFit
        A fit from `glm`, `glm_nb`, `lm` or `rlm`, whose call is repeated on each training set.
    cost : callable, optional
        A function of the responses and the predicted means. The default is the mean squared error.
    K : int, optional
        The number of folds; the number of rows by default. As in R, it is rounded to the nearest
        value that gives folds of about equal size.

    Returns
    -------
    CvGlm
        The estimates are in `delta`.

    See Also
    --------
    cross_validate : Cross-validation of any fit, with standard errors.

    Examples
    --------
    >>> auto = data("Auto")
    >>> cv_glm(auto, glm("mpg ~ horsepower", data=auto)).delta.round(5)
    array([24.23151, 24.23114])
    """
    if cost is not None and not callable(cost):
        raise TypeError("cost must be a function of y and the means. For the folds, write K=.")
    check_linear_fit(glmfit, "cv_glm")
    fit = check_linear_fit(update(glmfit, data=data), "cv_glm")
    y = fit.response.y
    n = len(y)
    fold_count = _round_fold_count(check_fold_count("K", n if K is None else K, n), n)
    # R draws the folds for leave-one-out too, which advances the random stream.
    partition = assign_padded_folds(n, fold_count)
    is_unweighted_loo = fold_count == n and cost is None and fit.response.weights is None
    if is_unweighted_loo and (residuals := fit.compute_loo_residuals()) is not None:
        squares = residuals**2
        # Without row i, the RSS over all rows increases by its leverage times its square.
        adjustment = np.mean(fit.leverage * squares) / n
        return CvGlm(n, np.array([squares.mean(), squares.mean() - adjustment]))

    def compute_cost(y: np.ndarray, eta: np.ndarray) -> float:
        mu = fit.family.linkinv(eta[:, 0])
        value = np.mean((y - mu) ** 2) if cost is None else cost(y.copy(), mu.copy())
        if np.size(value) != 1:
            raise ValueError(f"cost must return one number, such as a mean, not {np.size(value)}.")
        return float(np.ravel(value)[0])

    training_cost = compute_cost(y, fit.eta[:, None])
    errors = compute_adjusted_errors(fit, partition, compute_cost, training_cost)
    return CvGlm(fold_count, np.array(errors))


def _round_fold_count(requested: int, row_count: int) -> int:
    candidates = np.round(row_count / np.arange(1, row_count // 2 + 1))
    fold_count = int(candidates[np.abs(candidates - requested).argmin()])
    if fold_count != requested:
        emit_warning(
            f"K is {fold_count} instead of {requested}, so that the folds are about equal in size."
        )
    return fold_count
