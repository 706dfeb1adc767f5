"""Robust linear models."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from pyregs._base.call import capture_call
from pyregs._core.robust import Psi, RobustSettings, ScaleMethod
from pyregs._design.response import build_numeric_response
from pyregs._models.linear.base import check_rank
from pyregs._models.linear.glm_inputs import check_coefficients
from pyregs._models.linear.lm import Contrasts
from pyregs._models.linear.matrix_form import build_linear_design
from pyregs._models.linear.psi import psi_bisquare, psi_hampel, psi_huber
from pyregs._models.linear.rlm_fit import RlmFit, RobustEstimator
from pyregs._typing import DataLike, Numbers, RowValues, VectorLike
from pyregs._validation import check_integer, check_option, check_scalar

__all__ = ["rlm"]

_PSI_FUNCTIONS: frozendict[str, Psi] = frozendict(
    huber=psi_huber, hampel=psi_hampel, bisquare=psi_bisquare
)


def rlm(
    formula: str | DataLike | None = None,
    data: DataLike | VectorLike | None = None,
    weights: RowValues | None = None,
    *,
    x: DataLike | None = None,
    y: VectorLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    method: Literal["M", "MM"] = "M",
    wt_method: Literal["inv.var", "case"] = "inv.var",
    psi: str | Callable[..., np.ndarray] | None = None,
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    scale_est: Literal["MAD", "Huber", "proposal 2"] = "MAD",
    k2: float = 1.345,
    init: Literal["ls"] | Numbers = "ls",
    maxit: int = 20,
    acc: float = 1e-4,
    contrasts: Contrasts | None = None,
    model: bool = True,
    x_ret: bool = True,
    y_ret: bool = False,
) -> RlmFit:
    """Fit a linear model by a robust M-estimate, as MASS's ``rlm``.

    It solves Σ psi(rᵢ / s) xᵢ = 0 by iteratively reweighted least squares. Unlike in R, rows of
    zero weight do not affect the scale s, and a collinear column is aliased, as in `lm`.

    Parameters
    ----------
    formula, data, weights : object
        As in `lm`. The first two may also be `x` and `y`.
    x, y : array_like, optional
        The model matrix and the response. As in MASS, no intercept is added: pass ``cbind(1, x)``.
    subset, na_action : object
        As in `lm`.
    method : str, optional
        ``"MM"`` uses `psi_bisquare`, and takes its start and its scale from an S-estimate, so it
        also resists outliers in x. With over 5,000 subsets of rows, that estimate is random.
    wt_method : str, optional
        Whether `weights` are inverse variances or counts of repeated rows.
    psi : str or callable, optional
        `psi_huber` (the default), `psi_hampel`, `psi_bisquare`, one of their names, or a function
        with the arguments u and deriv.
    k, a, b, c : float, optional
        The tuning constants of `psi`.
    scale_est, k2 : str or float, optional
        The median absolute residual, or Huber's proposal 2 with the constant `k2`.
    init : str, float or array_like, optional
        ``"ls"`` to start at least squares, or the starting coefficients.
    maxit, acc : int or float, optional
        The iteration stops after `maxit` steps, or at a relative change in the residuals of `acc`.
    contrasts : dict, optional
        As in `lm`.
    model, x_ret, y_ret : bool, optional
        Have no effect. The fields `model`, `x` and `y` are always available.

    Returns
    -------
    RlmFit
        The fit, with the scale as `s` and the robustness weights as `w`.

    See Also
    --------
    lm : Least squares.

    Examples
    --------
    >>> coef(rlm("mpg ~ wt", data("mtcars"))).round(2)
    (Intercept)          wt
          36.74       -5.25
    """
    call, scope = capture_call(rlm, locals())
    has_case_weights = check_option("wt_method", wt_method, ("inv.var", "case")) == "case"
    scale_name = check_option("scale_est", scale_est, ("MAD", "Huber", "proposal 2"))
    scale_method: ScaleMethod = "MAD" if scale_name == "MAD" else "Huber"
    has_default_start = isinstance(init, str) and check_option("init", init, ("ls",)) == "ls"
    is_mm = check_option("method", method, ("M", "MM")) == "MM"
    psi_function = _resolve_psi(psi, default=psi_bisquare if is_mm else psi_huber)
    if is_mm:
        if psi_function is not psi_bisquare or scale_method != "MAD" or not has_default_start:
            raise ValueError('method="MM" determines psi, scale_est and init. Omit them.')
        if has_case_weights:
            raise ValueError('method="MM" does not support wt_method="case". Repeat the rows.')
        scale_method = "fixed"
    settings = RobustSettings(
        _bind_constants(psi_function, k=k, a=a, b=b, c=c),
        scale_method,
        check_scalar("k2", k2, 0, inclusive=False),
        check_integer("maxit", maxit, 1),
        check_scalar("acc", acc, 0),
    )
    design = build_linear_design(call.arguments, scope, adds_intercept=False)
    response = build_numeric_response(design)
    coefficients = None if has_default_start else check_coefficients("init", init, design)
    estimator = RobustEstimator(settings, has_case_weights, coefficients)
    estimate = estimator.fit_design(design, response)
    fit = RlmFit(call, design, response, estimate.result.solution, estimate)
    fit.warn_about_convergence()
    check_rank(fit, singular_ok=True)
    return fit


def _resolve_psi(psi: str | Psi | None, default: Psi) -> Psi:
    if psi is None:
        return default
    if callable(psi):
        return psi
    name = str(psi).removeprefix("psi.").removeprefix("psi_")
    return _PSI_FUNCTIONS[check_option("psi", name, tuple(_PSI_FUNCTIONS))]


def _bind_constants(psi: Psi, **constants: float | None) -> Psi:
    """Return `psi` with those of its tuning `constants` that are not None."""
    tuning = {name: value for name, value in constants.items() if value is not None}
    parameters = inspect.signature(psi).parameters
    for name in ("deriv", *tuning):
        if name not in parameters:
            raise TypeError(f"psi has no argument {name!r}; it takes {', '.join(parameters)}.")
    return partial(psi, **tuning)
