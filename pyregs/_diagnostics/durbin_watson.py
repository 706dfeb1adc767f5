"""The Durbin-Watson test for first-order autocorrelation of the errors.

The statistic is e'Ae / e'e, with A = D'D for the matrix D of first differences. Under normal errors
it is below d if Σ (λᵢ - d) zᵢ² < 0, where the λᵢ are the eigenvalues of A on the residual space
(Durbin and Watson 1950, Biometrika 37, 409-428). The exact probability inverts the moment
generating function along a line through its saddle point, which keeps the digits of a small tail
(Rice 1980, SIAM Journal on Scientific and Statistical Computing 1, 438-448).
"""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import linalg, special
lazy from scipy import integrate, optimize

from pyregs._diagnostics.variance_tests import resolve_tested_fit
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._frames.values import Factor
from pyregs._inference.projection import (
    build_auxiliary_frame,
    build_basis,
    find_used_rows,
)
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.interface import select_row_values
from pyregs._stats.htest import HTest
from pyregs._typing import DataLike, VectorLike
from pyregs._validation import check_option

__all__ = ["dwtest"]

# R's default is the exact p-value below this number of rows.
DEFAULT_EXACT_ROW_LIMIT = 100
# The exact p-value takes memory of order n² and time of order n³.
MAX_EXACT_ROWS = 5000

_RELATIONS = frozendict({"greater": "greater than", "two.sided": "not", "less": "less than"})


def dwtest(
    formula: LinearModelFit | str,
    order_by: str | VectorLike | None = None,
    alternative: Literal["greater", "two.sided", "less"] = "greater",
    iterations: int = 15,
    exact: bool | None = None,
    tol: float = 1e-10,
    data: DataLike | None = None,
) -> HTest:
    """Test for autocorrelated errors by the Durbin-Watson test, as lmtest's ``dwtest``.

    Unlike in R, it tests the fit's own residuals, so it allows for weights and an offset. The
    exact p-value is accurate where R's, with its default `iterations`, is not: from about 50 rows.

    Parameters
    ----------
    formula : LinearModelFit or str
        A fit from `lm`, or a formula.
    order_by : str or array-like, optional
        A vector, or a formula such as ``"~ year"``, by which to sort the rows.
    alternative : {"greater", "two.sided", "less"}
        The sign of the autocorrelation under the alternative.
    iterations : int
        Has no effect: the exact p-value is integrated to full accuracy.
    exact : bool, optional
        Whether to compute the exact p-value, and not its normal approximation. The default is
        True for fewer than 100 rows.
    tol : float
        Has no effect.
    data : DataFrame or dict, optional
        The data for the formulas. The default is that of the fit.

    Returns
    -------
    HTest
        The statistic and its p-value.

    See Also
    --------
    acf : The autocorrelation at each lag.

    Examples
    --------
    >>> round(dwtest(lm("dist ~ speed", data("cars"))).p_value, 4)
    0.0952
    """
    scope = Scope()
    fit, name = resolve_tested_fit("dwtest", formula, data, scope)
    side = check_option("alternative", alternative, tuple(_RELATIONS))
    if exact and fit.nobs > MAX_EXACT_ROWS:
        raise ValueError(
            f"exact=True takes at most {MAX_EXACT_ROWS:,} rows, but the fit has {fit.nobs:,}. "
            "Use exact=False."
        )
    order = slice(None) if order_by is None else _sort_rows(fit, order_by, data, scope)
    residuals = fit.compute_residuals("pearson")[find_used_rows(fit)][order]
    statistic = (linalg.norm(np.diff(residuals)) / linalg.norm(residuals)) ** 2
    basis = build_basis(fit)[order]
    if fit.nobs < DEFAULT_EXACT_ROW_LIMIT if exact is None else exact:
        lower, upper = _compute_exact_tails(basis, statistic)
    else:
        lower, upper = _approximate_tails(basis, statistic)
    p_values = {"greater": lower, "less": upper, "two.sided": 2 * min(lower, upper)}
    return HTest(
        method="Durbin-Watson test",
        data_name=name,
        statistic={"DW": statistic},
        p_value=p_values[side],
        alternative=f"true autocorrelation is {_RELATIONS[side]} 0",
    )


def _sort_rows(fit: LinearModelFit, order_by: Any, data: Any, scope: Scope) -> np.ndarray:
    if isinstance(order_by, str):
        values = build_auxiliary_frame(fit, "order_by", order_by, data, scope).values
        if len(values) != 1:
            raise ValueError(f"order_by must have 1 variable, but {order_by!r} has {len(values)}.")
        keys = pd.array(values[0].codes if isinstance(values[0], Factor) else values[0])
    else:
        keys = select_row_values(fit.design, "order_by", order_by)
    keys = keys[find_used_rows(fit)]
    if keys.isna().any():
        raise DataError("order_by has missing values. Fit the model without those rows.")
    return keys.argsort(kind="stable")


def _approximate_tails(basis: np.ndarray, statistic: float) -> tuple[float, float]:
    """Use the normal distribution with the statistic's exact mean and variance."""
    n, rank = basis.shape
    df = n - rank
    differences = np.diff(basis, axis=0)
    second_differences = np.diff(differences, axis=0, prepend=0, append=0)
    projected = differences.T @ differences
    # The traces of A and A² on the residual space.
    trace = 2 * (n - 1) - np.trace(projected)
    square_trace = 2 * (3 * n - 4) - 2 * np.sum(second_differences**2) + np.sum(projected**2)
    mean = trace / df
    variance = 2 * (square_trace - trace * mean) / (df * (df + 2))
    score = (statistic - mean) / np.sqrt(variance)
    return special.ndtr(score), special.ndtr(-score)


def _compute_exact_tails(basis: np.ndarray, statistic: float) -> tuple[float, float]:
    residual_basis = np.linalg.qr(basis, mode="complete").Q[:, basis.shape[1] :]
    differences = np.diff(residual_basis, axis=0)
    weights = np.linalg.eigvalsh(differences.T @ differences) - statistic
    if weights.sum() > 0:
        lower = _compute_positive_probability(-weights)
        return lower, 1 - lower
    upper = _compute_positive_probability(weights)
    return 1 - upper, upper


def _compute_positive_probability(weights: np.ndarray) -> float:
    """Return P(Σ weightsᵢ zᵢ² > 0) for independent standard normal z."""
    if weights.max() <= 0:
        return 0.0
    weights = weights / weights.max()

    def compute_log_integrand(s: Any) -> Any:
        return -np.log(1 - 2 * s * weights).sum() / 2 - np.log(s)

    saddle = optimize.minimize_scalar(compute_log_integrand, bounds=(0, 0.5)).x
    peak = compute_log_integrand(saddle)

    def compute_integrand(t: float) -> float:
        return np.exp(compute_log_integrand(saddle * complex(1, t)) - peak).real

    integral = integrate.quad(compute_integrand, 0, np.inf, limit=200)[0]
    return float(np.exp(peak) * saddle * integral / np.pi)
