"""Least angle regression and its cross-validation. `lars_fit` has the result of `lars`."""

from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from pyregs._base.call import capture_call
from pyregs._core.lars import LarsSettings, LarsVariant
from pyregs._design.inputs import build_design
from pyregs._models.penalized.lars_fit import VARIANT_TITLES, LarsFit
from pyregs._plotting.canvas import get_axes, label_axes, show_figure
from pyregs._plotting.curves import draw_curves
from pyregs._resampling.cv_result import CrossValidation
from pyregs._resampling.fold_scoring import score_folds
from pyregs._resampling.folds import assign_round_robin_folds, check_fold_count
from pyregs._resampling.metrics import select_metric
from pyregs._typing import DataLike, MatrixLike, Numbers, RowValues, VectorLike
from pyregs._validation import (
    check_integer,
    check_option,
    check_scalar,
    check_vector,
    reject_position,
)

__all__ = ["LarsCrossValidation", "cv_lars", "lars"]

# A larger eps would change R's path, and not only its handling of rounding error.
_MAX_EPS = 1e-6


def lars(
    x: MatrixLike | str | None = None,
    y: VectorLike | DataLike | None = None,
    type: LarsVariant = "lasso",
    trace: bool = False,
    normalize: bool = True,
    intercept: bool = True,
    Gram: MatrixLike | None = None,
    eps: float = 1e-12,
    max_steps: int | None = None,
    use_Gram: bool = True,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> LarsFit:
    """Follow the exact path of the lasso or of a related method, as R's ``lars`` does.

    The lasso minimizes RSS/2 + λ‖b‖₁, with the columns scaled to norm 1, so λ is √n times
    glmnet's. ``coef(fit, s, mode="norm")`` solves the constrained form, ‖b‖₁ ≤ s. Unlike in R, the
    path does not depend on the units of y.

    Parameters
    ----------
    x, y : array-like
        The columns and the response, or a formula and its data.
    type : {"lasso", "lar", "forward.stagewise", "stepwise"}
        The method.
    trace : bool
        Has no effect.
    normalize : bool
        If False, the columns keep their units.
    intercept : bool
        If False, there is no intercept and nothing is centered.
    Gram : array-like, optional
        Has no effect: the cross-products are always computed from `x`.
    eps : float
        R's effective zero, up to 1e-6. It has no effect: rounding error is estimated from the data.
    max_steps : int, optional
        Stop after this many steps.
    use_Gram : bool
        Has no effect.
    formula, data, subset, na_action : optional
        As in `lm`.

    Returns
    -------
    LarsFit
        The knots of the path.

    See Also
    --------
    cv_lars : Cross-validate the path.
    glmnet : The lasso on a grid of lambdas.

    Examples
    --------
    >>> fit = lars("y ~ .", data("diabetes"))
    >>> fit.actions.index[:3].tolist()
    ['bmi', 'ltg', 'map']
    >>> int((coef(fit, s=1000, mode="norm") != 0).sum())
    4
    """
    call, scope = capture_call(lars, locals())
    variant = _check_variant(type)
    check_scalar("eps", eps, 0, _MAX_EPS)
    if max_steps is not None:
        reject_position("max_steps", max_steps, "a number of steps")
        max_steps = check_integer("max_steps", max_steps, 1)
    design = build_design(call.arguments, scope)
    settings = LarsSettings(variant, bool(normalize), design.intercept, max_steps)
    return LarsFit.from_design(call, design, settings)


def _check_variant(value: str) -> LarsVariant:
    return cast(LarsVariant, check_option("type", value, tuple(VARIANT_TITLES)))


def cv_lars(
    x: MatrixLike | str | None = None,
    y: VectorLike | DataLike | None = None,
    K: int = 10,
    index: Numbers | None = None,
    trace: bool = False,
    plot_it: bool = False,
    se: bool = True,
    type: LarsVariant = "lasso",
    mode: Literal["fraction", "step"] | None = None,
    **kwargs: Any,
) -> LarsCrossValidation:
    """Cross-validate `lars`, as R's ``cv.lars`` does, but plot only if `plot_it`.

    Parameters
    ----------
    x, y : array-like
        The columns and the response, or a formula and its data.
    K : int
        The number of folds.
    index : array-like, optional
        The values of s to compare, on the scale of `mode`. The default is 100 fractions, or every
        step.
    trace : bool
        Has no effect.
    plot_it, se : bool
        Draw the error curve, with standard error bars if `se`.
    type : {"lasso", "lar", "forward.stagewise", "stepwise"}
        As in `lars`.
    mode : {"fraction", "step"}, optional
        The default is "step" for "lar" and "stepwise", and otherwise "fraction".
    **kwargs
        Other arguments of `lars`.

    Returns
    -------
    LarsCrossValidation
        The mean squared error at each of `index`.

    See Also
    --------
    cross_validate : Other folds, for any fit.

    Examples
    --------
    >>> set_seed(1)
    >>> cv = cv_lars("y ~ .", data("diabetes"))
    >>> 0 < cv.best_1se < cv.best <= 1
    True
    """
    call, _ = capture_call(cv_lars, locals())
    default_mode = "step" if _check_variant(type) in ("lar", "stepwise") else "fraction"
    checked_mode = check_option("mode", mode or default_mode, ("fraction", "step"))
    grid = None
    if index is not None:
        grid = check_vector("index", index, 1 if checked_mode == "step" else 0)
        if checked_mode == "fraction" and grid.max() > 1:
            raise ValueError(f'index has {grid.max():g}, but mode="fraction" needs at most 1.')
    fit = lars(x, y, type, **kwargs).copy_with_grid(checked_mode, grid)
    partition = assign_round_robin_folds(fit.nobs, check_fold_count("K", K, fit.nobs))
    metric = select_metric("mse", fit.response_model)
    scores = score_folds(fit, [partition], metric, "equal folds")
    result = LarsCrossValidation(str(call), fit, scores, metric, partition.get_foldid())
    if plot_it and se:
        result.plot()
    elif plot_it:
        (axis,) = axes = get_axes(None)
        draw_curves(axis, result.index, {result.name: scores.mean}, dots=True)
        label_axes(axis, fit.tuning_parameter.label, result.name)
        show_figure(axes)
    return result


class LarsCrossValidation(CrossValidation):
    """A `CrossValidation` that also has the fields of R's ``cv.lars``.

    Attributes
    ----------
    index : ndarray
        The values of s.
    cv, cv_error : Series
        The mean squared error and its standard error: `cvm` and `cvsd`.
    mode : str
        The scale of `index`.
    """

    @property
    def index(self) -> np.ndarray:
        return self.fit.tuning_values.copy()

    @property
    def cv(self) -> pd.Series:
        return self.cvm

    @property
    def cv_error(self) -> pd.Series:
        return self.cvsd

    @property
    def mode(self) -> str:
        return self.fit.tuning_mode
