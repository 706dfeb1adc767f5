"""The projection onto a fit's columns, from its own factorization.

With W the working weights and X the estimated columns, the n x rank matrix Q = sqrt(W) X A is
orthonormal, where AA' = inv(X'WX). The hat matrix is QQ', which is never formed.
"""

from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.update import get_current_arguments
from pyregs._design.frame import ModelFrame
from pyregs._design.model_frame import extend_model_frame
from pyregs._frames.scope import Scope
from pyregs._models.linear.base import LinearModelFit, check_linear_fit


def check_least_squares_fit(fit: Any, function: str) -> LinearModelFit:
    """Return `fit`, or raise TypeError unless it minimizes a residual sum of squares."""
    fit = check_linear_fit(fit, function)
    if not fit.is_maximum_likelihood:
        raise TypeError(f"{function} needs a least-squares fit, not one from rlm. Use lm.")
    if not fit.family.is_least_squares:
        raise TypeError(
            f"{function} assumes normal errors, so it needs a fit from lm, not the "
            f"{fit.family.family} family with the {fit.family.link} link."
        )
    return fit


def check_residual_df(fit: LinearModelFit, function: str, minimum: int = 1) -> None:
    if fit.df_residual < minimum:
        raise ValueError(
            f"{function} needs df_residual of at least {minimum}, but the fit has "
            f"{fit.df_residual}. Use more rows or fewer terms."
        )


def find_used_rows(fit: LinearModelFit) -> np.ndarray | slice:
    """Return an indexer of the rows of positive weight. A slice avoids copies."""
    weights = fit.get_prior_weights()
    return slice(None) if weights.all() else np.flatnonzero(weights)


def get_used_labels(fit: LinearModelFit) -> pd.Index:
    """Return the labels of the rows of positive weight."""
    return pd.Index(fit.design.rows.labels)[find_used_rows(fit)]


def get_estimated_root(fit: LinearModelFit) -> np.ndarray:
    """Return A without the rows of aliased coefficients."""
    return fit.solution.root[~fit.is_aliased]


def whiten_rows(fit: LinearModelFit) -> np.ndarray:
    """Return XA for all fitted rows."""
    return fit.solution.whiten_rows(fit.design.x)


def build_basis(fit: LinearModelFit) -> np.ndarray:
    """Return Q for the rows of positive weight."""
    basis = whiten_rows(fit)
    basis *= np.sqrt(fit.get_working_weights())[:, None]
    return basis[find_used_rows(fit)]


def remove_projection(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the residuals of a vector, or of each column of a matrix, on an orthonormal basis."""
    return values - basis @ (basis.T @ values)


def build_auxiliary_frame(
    fit: LinearModelFit, argument: str, formula: str, data: Any, scope: Scope
) -> ModelFrame:
    """Evaluate a one-sided formula on the fitted rows of `data`, by default the fit's data."""
    if not isinstance(formula, str) or "~" not in formula:
        raise TypeError(f'{argument} must be a formula such as "~ x + z", not {formula!r:.80}.')
    if data is None:
        data = get_current_arguments(fit, scope, checks_frame=False).get("data")
    return extend_model_frame(fit.design.frame, formula, data, scope)
