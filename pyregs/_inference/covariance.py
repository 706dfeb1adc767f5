"""The covariance that a Wald test uses: the fit's own, or the one that `vcov=` gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import linalg

from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._inference.sandwich import vcovHC
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._validation import check_option, format_items

type CovarianceLike = pd.DataFrame | np.ndarray | Callable[..., pd.DataFrame | np.ndarray]
"""A covariance matrix of the coefficients, or a function that computes one from the fit."""

type WhiteAdjustment = bool | Literal["hc3", "hc0", "hc1", "hc2", "hc4"]

# A contrast is a combination of earlier ones if they explain all but this share of its variance.
MIN_CONDITIONAL_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of the estimated coefficients, as a root or as a matrix."""

    root: np.ndarray | None = None
    """A, such that AA' is the covariance. It has twice as many accurate digits as the matrix."""
    supplied: np.ndarray | None = None

    @property
    def matrix(self) -> np.ndarray:
        return self.supplied if self.root is None else self.root @ self.root.T

    @property
    def standard_errors(self) -> np.ndarray:
        if self.root is None:
            return np.sqrt(self.matrix.diagonal())
        return compute_column_norms(self.root.T)

    def whiten_contrasts(self, contrasts: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Standardize the `values` of the rows of `contrasts`, each given the earlier ones.

        The sum of the squares is the Wald statistic.
        """
        source = self.matrix if self.root is None else self.root
        if not (np.isfinite(source).all() and source.any() and len(values)):
            return np.full(len(values), np.nan)
        if self.root is None:
            factor = _factor_covariance(contrasts @ source @ contrasts.T)
        else:
            factor = np.linalg.qr((contrasts @ source).T, mode="r")
        return linalg.solve_triangular(factor, values, trans="T")


def _factor_covariance(covariance: np.ndarray) -> np.ndarray:
    factor, status = linalg.lapack.dpotrf(covariance)
    if status or (factor.diagonal() ** 2 < MIN_CONDITIONAL_VARIANCE * covariance.diagonal()).any():
        raise ValueError(
            f"vcov is not positive definite for the {len(covariance)} tested coefficients. A "
            "clustered covariance needs more clusters than tested coefficients."
        )
    return factor


def resolve_covariance(
    fit: LinearModelFit, vcov: CovarianceLike | None, **arguments: Any
) -> Covariance:
    """Return the covariance that `vcov` stands for. A function also receives `arguments`."""
    if arguments and not callable(vcov):
        raise TypeError(
            f"The arguments {format_items(arguments)} are unknown. Further arguments are passed "
            "to vcov, and need it to be a function."
        )
    if vcov is None:
        warn_if_perfect_fit(fit)
        return Covariance(root=fit.residual_scale * fit.covariance_root[~fit.is_aliased])
    if callable(vcov):
        vcov = vcov(fit, **arguments)
    return Covariance(supplied=_check_matrix(fit, vcov))


def _check_matrix(fit: LinearModelFit, vcov: Any) -> np.ndarray:
    is_estimated = ~fit.is_aliased
    labels = fit.coefficient_labels[is_estimated]
    if isinstance(vcov, pd.DataFrame) and not isinstance(vcov.columns, pd.RangeIndex):
        missing = labels.difference(vcov.index.intersection(vcov.columns), sort=False)
        if len(missing):
            raise ValueError(f"vcov has no row and column for {format_items(missing)}.")
        if len(extra := vcov.columns.difference(fit.coefficient_labels, sort=False)):
            raise ValueError(f"vcov is of another fit: it has the columns {format_items(extra)}.")
        if labels.is_unique:
            return vcov.loc[labels, labels].to_numpy(dtype=float)
    if np.ndim(vcov) != 2:
        raise TypeError(f"vcov must be a matrix, or a function such as vcovHC, not {vcov!r:.80}.")
    matrix = np.asarray(vcov, dtype=float)
    if matrix.shape == (len(is_estimated), len(is_estimated)):
        return matrix[np.ix_(is_estimated, is_estimated)]
    if matrix.shape != (fit.rank, fit.rank):
        raise ValueError(f"vcov has shape {matrix.shape}, but the fit has {fit.rank} coefficients.")
    return matrix


def apply_white_adjustment(
    fit: LinearModelFit, vcov: CovarianceLike | None, white_adjust: WhiteAdjustment
) -> CovarianceLike | None:
    """Return the covariance that car's `white_adjust` selects, or else `vcov`."""
    if not white_adjust:
        return vcov
    if vcov is not None:
        raise ValueError("Pass either vcov or white_adjust, not both.")
    name = "hc3" if white_adjust is True else white_adjust
    kind: Any = check_option("white_adjust", name, ("hc3", "hc0", "hc1", "hc2", "hc4")).upper()
    return vcovHC(fit, kind)
