"""Sandwich covariances of the coefficients.

The covariance is B M B, where B = inv(X'WX) is the bread and the meat M is the cross-product of the
rows' scores, summed within clusters if there are any (White 1980, Econometrica 48, 817-838; Zeileis
2006, Journal of Statistical Software 16(9)). M is accumulated in the coordinates where B is the
identity, so collinear columns cost no more digits than they do in the fit.
"""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.labeled import NamedMatrix
from pyregs._exceptions import DataError, InferenceWarning, emit_warning
from pyregs._frames.scope import Scope
from pyregs._frames.table import Table, is_table
from pyregs._frames.values import to_factor
from pyregs._inference.projection import (
    build_auxiliary_frame,
    check_residual_df,
    find_used_rows,
    get_estimated_root,
    get_used_labels,
    whiten_rows,
)
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.interface import select_row_values
from pyregs._models.linear.rlm_fit import RlmFit
from pyregs._typing import DataLike, VectorLike
from pyregs._validation import check_option, check_vector, format_items

__all__ = ["vcovCL", "vcovHC"]

type HcType = Literal["HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"]

HC_TYPES = ("HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5")
# The power of I - H by which each type divides the residuals of a cluster.
CLUSTER_POWERS = frozendict(HC=0.0, HC0=0.0, HC1=0.0, HC2=0.5, HC3=1.0)
# A smaller eigenvalue of I - H on a row or a cluster is 0: it has a parameter of its own.
MIN_RESIDUAL_EIGENVALUE = 1e-10


class _Scores:
    """The estimating functions of the rows of positive weight: each is a residual times a row."""

    def __init__(self, fit: LinearModelFit) -> None:
        used = find_used_rows(fit)
        self.fit = fit
        self.rows = whiten_rows(fit)[used]
        self.weights = fit.get_working_weights()[used]
        multipliers = self.weights
        if isinstance(fit, RlmFit):  # Its working weights are those of the previous iteration.
            multipliers = (fit.get_prior_weights() * fit.compute_psi_weights())[used]
        self.residuals = multipliers * fit.compute_residuals("working")[used]

    def build_covariance(self, meat: np.ndarray) -> np.ndarray:
        """Multiply a meat in whitened coordinates by the bread on both sides."""
        bread = get_estimated_root(self.fit)
        if isinstance(self.fit, RlmFit):
            slopes = self.fit.get_prior_weights() * self.fit.compute_psi_derivatives()
            information = (self.rows.T * slopes[find_used_rows(self.fit)]) @ self.rows
            bread = np.linalg.solve(information, bread.T).T
        covariance = bread @ meat @ bread.T
        return (covariance + covariance.T) / 2

    def convert_meat(self, meat: np.ndarray) -> np.ndarray:
        """Convert a meat in whitened coordinates to the scale of R's `meat`."""
        scale = 1.0
        if isinstance(self.fit, RlmFit):
            scale = self.fit.s
        elif self.fit.is_glm and self.fit.estimates_dispersion:
            scale = self.residuals @ self.residuals / self.weights.sum()
        inverse = np.linalg.inv(get_estimated_root(self.fit)) / scale
        return inverse.T @ meat @ inverse / len(self.rows)

    def label_matrix(self, matrix: np.ndarray) -> pd.DataFrame:
        labels = self.fit.coefficient_labels[~self.fit.is_aliased]
        return NamedMatrix(matrix, labels, labels)

    def compute_leverage(self) -> np.ndarray:
        return self.weights * np.einsum("ij,ij->i", self.rows, self.rows)


def vcovHC(
    fit: LinearModelFit,
    type: HcType = "HC3",
    omega: VectorLike | Callable[[np.ndarray, np.ndarray, int], VectorLike] | None = None,
    sandwich: bool = True,
) -> pd.DataFrame:
    """Return a heteroscedasticity-consistent covariance, as sandwich's ``vcovHC``.

    Unlike in R, rows of zero weight are not counted.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    type : str
        The estimate of each row's variance. ``"HC0"`` (or ``"HC"``) is the squared residual, and
        ``"HC1"`` multiplies it by n / (n - k). ``"HC2"`` to ``"HC5"`` divide it by a power of
        1 - leverage. ``"const"`` is the same for all rows.
    omega : array-like or callable, optional
        In place of `type`, the variances, or a function of the residuals, the leverages and the
        residual degrees of freedom that returns them.
    sandwich : bool
        If False, return the meat alone.

    Returns
    -------
    pandas.DataFrame
        The covariance of the coefficients that are not aliased.

    See Also
    --------
    vcovCL : A covariance for clustered rows.
    coeftest : Tests that use this covariance.

    Examples
    --------
    >>> vcovHC(lm("mpg ~ wt", data("mtcars")), "HC1").round(3)
                (Intercept)     wt
    (Intercept)       4.818 -1.393
    wt               -1.393  0.428
    """
    check_residual_df(check_linear_fit(fit, "vcovHC"), "vcovHC")
    kind = check_option("type", type, HC_TYPES)
    scores = _Scores(fit)
    if omega is None:
        variances = _estimate_variances(scores, kind)
    else:
        variances = _evaluate_omega(scores, omega)
    scaled_rows = scores.rows * np.sqrt(variances)[:, None]
    meat = scaled_rows.T @ scaled_rows
    return scores.label_matrix(
        scores.build_covariance(meat) if sandwich else scores.convert_meat(meat)
    )


def _evaluate_omega(scores: _Scores, omega: Any) -> np.ndarray:
    if callable(omega):
        omega = omega(scores.residuals.copy(), scores.compute_leverage(), scores.fit.df_residual)
    variances = check_vector("omega", omega, 0)
    row_count = len(scores.rows)
    if len(variances) not in (1, row_count):
        raise ValueError(f"omega has length {len(variances)}, but the fit has {row_count} rows.")
    return variances


@ignore_float_errors
def _estimate_variances(scores: _Scores, kind: str) -> np.ndarray:
    fit = scores.fit
    squares = scores.residuals**2
    if kind == "const":
        return np.full(1, squares.sum() / fit.df_residual)
    if kind in ("HC", "HC0"):
        return squares
    if kind == "HC1":
        return squares * fit.nobs / fit.df_residual
    leverage = scores.compute_leverage()
    is_unit = leverage > 1 - MIN_RESIDUAL_EIGENVALUE
    if is_unit.any():
        labels = get_used_labels(fit)[is_unit]
        emit_warning(
            f"The {kind} covariance is undefined, because the leverage is 1 in the rows "
            f'{format_items(labels)}. Use type="HC1", or drop those rows.',
            InferenceWarning,
        )
        leverage[is_unit] = np.nan
    return squares / (1 - leverage) ** _compute_discount_power(leverage, kind)


def _compute_discount_power(leverage: np.ndarray, kind: str) -> np.ndarray | float:
    """The constants of HC4, HC4m and HC5 are those of Cribari-Neto and his coauthors."""
    if kind in ("HC2", "HC3"):
        return 1 if kind == "HC2" else 2
    relative = leverage / leverage.mean()
    if kind == "HC4":
        return np.minimum(relative, 4)
    if kind == "HC4m":
        return np.minimum(relative, 1) + np.minimum(relative, 1.5)
    return np.minimum(relative, max(4, 0.7 * relative.max())) / 2


def vcovCL(
    fit: LinearModelFit,
    cluster: str | VectorLike | DataLike | None = None,
    type: Literal["HC0", "HC1", "HC2", "HC3"] | None = None,
    sandwich: bool = True,
    fix: bool = False,
    cadjust: bool = True,
    multi0: bool = False,
) -> pd.DataFrame:
    """Return a covariance for rows that are correlated within clusters, as sandwich's ``vcovCL``.

    Unlike in R, rows of zero weight are not counted, nor are levels that have no rows; and HC2
    and HC3 correct the weighted residuals, so that for a weighted `lm` HC3 is the jackknife.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    cluster : str, array-like or DataFrame, optional
        A label for each fitted row or for each row of the data, or a formula such as
        ``"~ firm"``. Several variables, as a formula, a frame or a list, give multiway clustering.
        By default each row is a cluster.
    type : {"HC0", "HC1", "HC2", "HC3"}, optional
        ``"HC0"`` has no correction, and ``"HC1"`` multiplies by (n - 1) / (n - k). ``"HC2"`` and
        ``"HC3"`` correct for each cluster's leverage. The default is HC1 for `lm`, and else HC0.
    sandwich : bool
        If False, return the meat alone.
    fix : bool
        Whether to set negative eigenvalues, which multiway clustering can give, to 0.
    cadjust : bool
        Whether to multiply by G / (G - 1), for G clusters.
    multi0 : bool
        Whether the last term of multiway clustering is the unclustered HC0 estimate.

    Returns
    -------
    pandas.DataFrame
        The covariance of the coefficients that are not aliased.

    See Also
    --------
    vcovHC : A covariance for independent rows.

    Examples
    --------
    >>> vcovCL(lm("weight ~ Time", data("ChickWeight")), "~ Chick").round(3)
                (Intercept)   Time
    (Intercept)       4.297 -0.945
    Time             -0.945  0.281
    """
    scope = Scope()
    check_residual_df(check_linear_fit(fit, "vcovCL"), "vcovCL")
    default = "HC1" if fit.is_maximum_likelihood and not fit.is_glm else "HC0"
    kind = check_option("type", default if type is None else type, tuple(CLUSTER_POWERS))
    variables = _read_clusters(fit, cluster, scope)
    scores = _Scores(fit)
    correction = (fit.nobs - 1) / fit.df_residual if kind == "HC1" else 1
    meat = np.zeros((fit.rank, fit.rank))
    # Inclusion and exclusion (Cameron, Gelbach and Miller 2011, JBES 29, 238-249).
    for size in range(1, len(variables) + 1):
        for subset in combinations(variables, size):
            if multi0 and size == len(variables) > 1:
                part = (scores.rows.T * scores.residuals**2) @ scores.rows
            else:
                codes = _intersect_clusters(subset)
                part = correction * _compute_cluster_meat(scores, codes, kind, cadjust)
            meat += part if size % 2 else -part
    matrix = scores.build_covariance(meat) if sandwich else scores.convert_meat(meat)
    if fix:
        values, vectors = np.linalg.eigh(matrix)
        if (values < 0).any():
            matrix = (vectors * np.maximum(values, 0)) @ vectors.T
    return scores.label_matrix(matrix)


def _read_clusters(fit: LinearModelFit, cluster: Any, scope: Scope) -> list[np.ndarray]:
    """Return the codes of each clustering variable, for the rows of positive weight."""
    if cluster is None:
        return [np.arange(fit.nobs)]
    if isinstance(cluster, str):
        frame = build_auxiliary_frame(fit, "cluster", cluster, None, scope)
        values = [frame.values[index] for index in frame.terms.term_variables]
        columns = [to_factor(value, "cluster").codes for value in values]
    else:
        columns = [
            select_row_values(fit.design, "cluster", part) for part in _split_columns(cluster)
        ]
    variables = [pd.factorize(column[find_used_rows(fit)])[0] for column in columns]
    if not variables:
        raise ValueError("cluster must have at least one variable.")
    for codes in variables:
        if codes.min() < 0:
            raise DataError("cluster has missing values. Fit the model without those rows.")
        if codes.max() == 0:
            raise DataError("cluster must have at least 2 distinct values, but has 1.")
    return variables


def _split_columns(cluster: Any) -> list[Any]:
    if isinstance(cluster, Mapping):
        return list(cluster.values())
    if isinstance(cluster, np.ndarray):
        return list(cluster.T) if cluster.ndim == 2 else [cluster]
    if is_table(cluster):
        return [column for _, column in Table(cluster).to_frame().items()]
    is_nested = isinstance(cluster, list | tuple) and all(np.ndim(part) for part in cluster)
    return list(cluster) if is_nested else [cluster]


def _intersect_clusters(variables: tuple[np.ndarray, ...]) -> np.ndarray:
    codes = variables[0]
    for other in variables[1:]:
        codes = pd.factorize(codes * (other.max() + 1) + other)[0]
    return codes


def _compute_cluster_meat(
    scores: _Scores, codes: np.ndarray, kind: str, cadjust: bool
) -> np.ndarray:
    cluster_count = codes.max() + 1
    sums = np.empty((cluster_count, scores.fit.rank))
    for index, column in enumerate(scores.rows.T):
        sums[:, index] = np.bincount(codes, column * scores.residuals)
    adjustment = cluster_count / (cluster_count - 1) if cadjust else 1
    if CLUSTER_POWERS[kind]:
        _correct_for_leverage(sums, scores, codes, CLUSTER_POWERS[kind])
        adjustment *= (cluster_count - 1) / cluster_count
    return adjustment * sums.T @ sums


def _correct_for_leverage(
    sums: np.ndarray, scores: _Scores, codes: np.ndarray, power: float
) -> None:
    """Update `sums` as if each cluster's residuals were multiplied by (I - QQ')^-power.

    Q' (I - QQ')^-power equals (I - Q'Q)^-power Q', which has the size of the rank and not of the
    cluster.
    """
    basis = scores.rows * np.sqrt(scores.weights)[:, None]
    members = np.split(np.argsort(codes), np.cumsum(np.bincount(codes))[:-1])
    for cluster_sum, indices in zip(sums, members, strict=True):
        _, singular_values, vectors = np.linalg.svd(basis[indices], full_matrices=False)
        eigenvalues = 1 - singular_values**2
        eigenvalues[eigenvalues < MIN_RESIDUAL_EIGENVALUE] = np.inf
        cluster_sum[:] = (vectors @ cluster_sum / eigenvalues**power) @ vectors
