"""Multivariate normal draws and the Mahalanobis distance."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import linalg

from pyregs._stats.parameters import FINITE, check_values, convert_to_floats
from pyregs._stats.seed import get_stream
from pyregs._typing import MatrixLike, Numbers
from pyregs._validation import align_by_name, check_integer, check_scalar, check_vector

__all__ = ["mahalanobis", "mvrnorm"]

# The largest asymmetry of a covariance matrix, relative to its largest entry, that is rounding.
SYMMETRY_TOLERANCE = 1e-6


def mvrnorm(
    n: int = 1,
    mu: Numbers | None = None,
    Sigma: MatrixLike | None = None,
    tol: float = 1e-6,
    empirical: bool = False,
) -> np.ndarray | pd.Series | pd.DataFrame:
    """Draw from the multivariate normal distribution, as ``mvrnorm`` of R's MASS package.

    Parameters
    ----------
    n : int
        The number of draws.
    mu : array-like
        The means.
    Sigma : array-like
        The covariance matrix, which may be singular.
    tol : float
        How far below 0 an eigenvalue of `Sigma` may be, relative to the largest.
    empirical : bool
        Whether `mu` and `Sigma` are the sample's exact mean and covariance.

    Returns
    -------
    ndarray, Series or DataFrame
        A row for each draw, or a vector if `n` is 1. It has the labels of `mu` or `Sigma`, if any.

    See Also
    --------
    mahalanobis : The distance of each draw from the mean.

    Notes
    -----
    The draws are R's only up to the signs of the eigenvectors of `Sigma`. Those depend on the
    linear algebra library, in R too.

    Examples
    --------
    >>> x = mvrnorm(50, [1, 2], [[1, 0.5], [0.5, 1]], empirical=True)
    >>> x.shape, x.mean(axis=0).round(6)
    ((50, 2), array([1., 2.]))
    """
    if mu is None or Sigma is None:
        raise TypeError("mvrnorm() needs both mu and Sigma.")
    count = check_integer("n", n, 1)
    labels = mu.index if isinstance(mu, pd.Series) else None
    if labels is None and isinstance(Sigma, pd.DataFrame):
        labels = Sigma.columns
    means = check_vector("mu", mu)
    covariance = _check_covariance("Sigma", Sigma, len(means), labels)
    if np.abs(covariance - covariance.T).max() > SYMMETRY_TOLERANCE * np.abs(covariance).max():
        raise ValueError("Sigma must be symmetric.")
    eigenvalues, eigenvectors = linalg.eigh(covariance, driver="evr")
    if eigenvalues[0] < -check_scalar("tol", tol, 0) * abs(eigenvalues[-1]):
        raise ValueError(
            f"Sigma is not positive semidefinite: it has the eigenvalue {eigenvalues[0]:g}."
        )
    if empirical and count <= len(means):
        raise ValueError(f"empirical=True needs n above the {len(means)} variables, not {count}.")
    scores = get_stream().draw_normals(count * len(means)).reshape(count, -1, order="F")
    if empirical:
        centered = scores - scores.mean(axis=0)
        scores = np.sqrt(count - 1) * linalg.svd(centered, full_matrices=False)[0]
    loadings = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)))[:, ::-1]
    draws = means + scores @ loadings.T
    if count == 1:
        return draws[0] if labels is None else pd.Series(draws[0], labels)
    return draws if labels is None else pd.DataFrame(draws, columns=labels)


def mahalanobis(
    x: MatrixLike, center: Numbers | Literal[False], cov: MatrixLike, inverted: bool = False
) -> float | np.ndarray | pd.Series:
    """Compute squared Mahalanobis distances, as R's ``mahalanobis``.

    Parameters
    ----------
    x : array-like
        A row for each point, or a vector for one point.
    center : array-like or False
        The mean. False means no centering.
    cov : array-like
        The covariance matrix.
    inverted : bool
        Whether `cov` is already the inverse of the covariance matrix.

    Returns
    -------
    float, ndarray or Series
        ``(x - center)' inv(cov) (x - center)`` for each row, with the row labels of `x`.

    See Also
    --------
    hatvalues : Leverage, which is a linear function of this distance.

    Notes
    -----
    If `center` or `cov` has the column labels of `x`, it is matched by label. R matches by
    position.

    Examples
    --------
    >>> mahalanobis([[1, 2], [0, 4]], [0, 0], [[1, 0], [0, 4]])
    array([2., 4.])
    """
    values = convert_to_floats("x", x)
    if values.ndim > 2:
        raise ValueError(f"x must be a vector or a matrix, but has shape {values.shape}.")
    points = np.atleast_2d(values)
    variable_count = points.shape[1]
    labels = x.axes[-1] if isinstance(x, pd.Series | pd.DataFrame) else None
    if center is not False:
        names = [] if labels is None else [str(label) for label in labels]
        means = check_vector("center", align_by_name("center", center, names) if names else center)
        if len(means) not in (1, variable_count):
            raise ValueError(f"center has {len(means)} values, but x has {variable_count} columns.")
        points = points - means
    matrix = _check_covariance("cov", cov, variable_count, labels)
    weighted = points @ matrix if inverted else _solve_covariance(matrix, points.T).T
    distances = np.vecdot(weighted, points)
    if isinstance(x, pd.DataFrame):
        return pd.Series(distances, x.index)
    return distances if values.ndim == 2 else float(distances[0])


def _check_covariance(name: str, matrix: Any, size: int, labels: pd.Index | None) -> np.ndarray:
    """Return a square matrix of `size` rows, in the order of `labels` if it has those labels."""
    if isinstance(matrix, pd.DataFrame) and labels is not None and labels.is_unique:
        has_labels = all(len(axis) == size and labels.isin(axis).all() for axis in matrix.axes)
        matrix = matrix.loc[labels, labels] if has_labels else matrix
    values = np.atleast_2d(check_values(name, matrix, FINITE, allow_nan=False))
    if values.shape != (size, size):
        raise ValueError(f"{name} has shape {values.shape}, but there are {size} variables.")
    return values


def _solve_covariance(covariance: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    """Solve on the correlation scale, so that the test of rank does not depend on the units."""
    scales = np.sqrt(np.abs(np.diag(covariance)))[:, None]
    if scales.all():
        correlation = covariance / scales / scales.T
        if np.linalg.matrix_rank(correlation) == len(correlation):
            return np.linalg.solve(correlation, right_side / scales) / scales
    raise ValueError("cov is singular. Omit the constant or linearly dependent columns.")
