"""Ridge regression, with MASS's conventions: the functions. `ridge_fit` has their results."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._base.call import capture_call
from pyregs._core.ridge import RidgeSettings
from pyregs._design.design import Design, check_finite
from pyregs._design.inputs import build_design
from pyregs._frames.values import to_numeric, to_value
from pyregs._models.linear.lm import Contrasts
from pyregs._models.penalized.ridge_fit import LambdaRequest, RidgeFit
from pyregs._models.penalized.ridge_results import Posterior, RidgeSelection
from pyregs._typing import DataLike, MatrixLike, Numbers, RowValues, VectorLike
from pyregs._validation import align_by_name, check_vector, format_items, reject_position

__all__ = ["lm_ridge", "posterior", "select"]


def lm_ridge(
    formula: str | MatrixLike | None = None,
    data: DataLike | VectorLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    lambda_: Numbers | None = None,
    model: bool = False,
    *,
    contrasts: Contrasts | None = None,
    df: Numbers | None = None,
    bound: Numbers | None = None,
    penalty: MatrixLike | None = None,
    weights: RowValues | None = None,
    standardize: bool = True,
    intercept: bool = True,
    x: MatrixLike | bool | None = None,
    y: VectorLike | bool | None = None,
) -> RidgeFit:
    """Fit ridge regression for one lambda or a grid, as MASS's ``lm.ridge`` does.

    It minimizes Σ wᵢ (yᵢ − b₀ − zᵢ′b)² + λ b′Pb, where z is x divided by its standard deviation
    (divisor n). Unlike R, it uses `weights`, predicts, and fits p > n and constant columns.

    Parameters
    ----------
    formula : str
        An R formula. The first two arguments may be x and y.
    data : DataFrame or dict, optional
        The variables of the formula.
    subset, na_action : optional
        As in `lm`.
    lambda_ : float or array-like, optional
        One or more penalties, which keep their order. The default is 0.
    model : bool
        Has no effect.
    contrasts : dict, optional
        As in `lm`.
    df, bound : float or array-like, optional
        In place of `lambda_`: the effective degrees of freedom without the intercept, or an upper
        bound on b′Pb.
    penalty : array-like, optional
        P, symmetric and positive semi-definite. The default is the identity.
    weights : array-like or str, optional
        As in `lm`.
    standardize : bool
        If False, the penalty applies to the coefficients in the units of x.
    intercept : bool
        If False, there is no b₀ and nothing is centered.
    x, y : array-like, optional
        The columns and the response, in place of a formula. R's True and False have no effect.

    Returns
    -------
    RidgeFit
        The fit at each lambda.

    See Also
    --------
    select : Three choices of lambda.
    glmnet : Ridge on another scale of lambda, with ``alpha=0``.

    Examples
    --------
    >>> fit = lm_ridge("Life.Exp ~ Murder + Frost", data("state.x77"), lambda_=10)
    >>> coef(fit).round(4)
    (Intercept)      Murder       Frost
        72.9853     -0.2517     -0.0024
    """
    call, scope = capture_call(lm_ridge, locals())
    design = build_design(call.arguments, scope)
    candidates = {"lambda_": lambda_, "df": df, "bound": bound}
    requested = {name: values for name, values in candidates.items() if values is not None}
    if len(requested) > 1:
        raise ValueError(f"Give only one of lambda_, df and bound, not {format_items(requested)}.")
    argument, values = next(iter(requested.items()), ("lambda_", 0))
    reject_position(argument, values, "a value on the ridge path")
    request = LambdaRequest(argument, check_vector(argument, values, 0))
    matrix = None if penalty is None else _check_penalty(penalty, design)
    settings = RidgeSettings(design.intercept, bool(standardize), matrix)
    return RidgeFit.from_design(call, design, settings, request)


def _check_penalty(penalty: Any, design: Design) -> np.ndarray:
    p = design.x.shape[1]
    if isinstance(penalty, pd.DataFrame) and penalty.shape == (p, p):
        columns = align_by_name("penalty", pd.Series(range(p), penalty.columns), design.names)
        rows = align_by_name("penalty", pd.Series(range(p), penalty.index), design.names)
        # Rows that are not labeled by name are in the order of the columns.
        has_row_names = isinstance(rows, list)
        penalty = penalty.iloc[list(rows if has_row_names else columns), list(columns)]
    if sparse.issparse(penalty):
        penalty = penalty.toarray()
    matrix = np.array(to_numeric(to_value(penalty, "penalty"), "penalty"), ndmin=2)
    if matrix.shape != (p, p):
        raise ValueError(
            f"penalty must be {p} x {p}, with a row and a column for each slope and none "
            f"for the intercept, but has shape {matrix.shape}."
        )
    check_finite(matrix, "penalty")
    return matrix


def select(fit: RidgeFit) -> RidgeSelection:
    """Suggest three values of lambda for a ridge fit, as MASS's ``select`` does.

    Parameters
    ----------
    fit : RidgeFit
        A fit from `lm_ridge`.

    Returns
    -------
    RidgeSelection
        The modified HKB and L-W estimates, and the fit's lambda with the least GCV.

    See Also
    --------
    cross_validate : Choose lambda by held-out error.

    Examples
    --------
    >>> select(lm_ridge("Life.Exp ~ .", data("state.x77"), lambda_=range(10)))
    modified HKB estimator is 1.843869
    modified L-W estimator is 2.133376
    smallest value of GCV  at 3
    """
    gcv = _check_ridge_fit(fit, "select").compute_gcv()
    best_index = np.nan_to_num(gcv, nan=np.inf).argmin()
    return RidgeSelection(fit.kHKB, fit.kLW, float(fit.tuning_values[best_index]))


def posterior(fit: RidgeFit, sigma2: float | None = None, s: float | None = None) -> Posterior:
    """Compute the posterior distribution that a ridge fit implies. R has no counterpart.

    With the prior b ~ N(0, σ²(λP)⁻¹) and a flat prior on the intercept, the posterior mean is the
    ridge estimate, and the posterior covariance is σ²(Z′Z + λP)⁻¹.

    Parameters
    ----------
    fit : RidgeFit
        A fit from `lm_ridge`.
    sigma2 : float, optional
        The error variance. The default is the least-squares estimate.
    s : float, optional
        The lambda, which is required if the fit has several.

    Returns
    -------
    Posterior
        The `mean` and `cov`, in the units of x.

    See Also
    --------
    vcov : The sampling covariance of the ridge estimate.

    Examples
    --------
    >>> fit = lm_ridge("mpg ~ wt", data("mtcars"), lambda_=4)
    >>> posterior(fit, sigma2=9)
    Posterior of the coefficients:
                  mean     sd
    (Intercept) 35.375 1.7525
    wt          -4.751 0.5192
    """
    return _check_ridge_fit(fit, "posterior").compute_posterior(sigma2, s)


def _check_ridge_fit(fit: object, function_name: str) -> RidgeFit:
    if not isinstance(fit, RidgeFit):
        raise TypeError(f"{function_name} needs a fit from lm_ridge, not {type(fit).__name__}.")
    return fit
