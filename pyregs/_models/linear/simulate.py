"""Simulation of new responses from a fitted model, on R's random stream."""

from functools import singledispatch

import numpy as np
import pandas as pd
from scipy import special

from pyregs._core import families
from pyregs._core.negative_binomial import find_positive_root
from pyregs._exceptions import DataError, emit_warning
from pyregs._frames.values import Factor, Matrix
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._stats.random import rbinom, rgamma, rnorm, rpois, runif
from pyregs._stats.seed import use_temporary_seed
from pyregs._validation import check_integer

__all__ = ["simulate"]

# The range of the gamma shape, beyond which its score is rounding error.
MIN_GAMMA_SHAPE = 1e-8
MAX_GAMMA_SHAPE = 1e12


def simulate(fit: LinearModelFit, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
    """Draw new responses from a fitted model, as R's ``simulate``.

    The draws are R's, except for the inverse Gaussian family, for which R needs another package.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm` or `glm_nb`. A quasi family has no distribution to draw from.
    nsim : int, optional
        The number of responses to draw for each row.
    seed : int, optional
        A seed for these draws alone, after which the random stream is restored.

    Returns
    -------
    pandas.DataFrame
        The columns sim_1, sim_2 and so on. They have the type of the response: for
        ``cbind(successes, failures)``, each of them selects two columns.

    See Also
    --------
    boot : The parametric bootstrap.

    Examples
    --------
    >>> simulate(glm("carb ~ wt", poisson, data("mtcars")), 2, seed=1).shape
    (32, 2)
    """
    if not check_linear_fit(fit, "simulate").is_maximum_likelihood:
        raise TypeError("simulate needs a distribution, which a fit from rlm does not have.")
    count = check_integer("nsim", nsim, 1)
    mu = np.tile(fit.mu, count)
    weights = np.tile(fit.get_prior_weights(), count)
    with use_temporary_seed(seed):
        draws = _draw_responses(fit.family, fit, mu, weights)
    draws = np.asarray(draws, dtype=float).reshape(count, -1).T
    labels = [f"sim_{number}" for number in range(1, count + 1)]
    if fit.family.has_proportion_response:
        return _label_successes(fit, draws, labels)
    return fit.label_rows(draws, labels)


def _label_successes(fit: LinearModelFit, successes: np.ndarray, labels: list[str]) -> pd.DataFrame:
    """Convert counts of successes to the form of the fit's response."""
    response = fit.design.y
    trials = fit.get_prior_weights()[:, None]
    if isinstance(response, Matrix) and len(response.names) == 2:
        counts = np.stack([successes, trials - successes], axis=2).reshape(len(successes), -1)
        return fit.label_rows(counts, pd.MultiIndex.from_product([labels, response.names]))
    table = fit.label_rows(successes / np.where(trials > 0, trials, np.nan), labels)
    if isinstance(response, Factor) and response.kind != "logical" and (trials == 1).all():
        codes = table.fillna(-1).astype(int)
        return codes.apply(pd.Categorical.from_codes, categories=response.levels)
    return table


@singledispatch
def _draw_responses(
    family: families.Family, fit: LinearModelFit, mu: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    raise ValueError(f"simulate needs a distribution, which the {family.family} family lacks.")


@_draw_responses.register(families.GaussianFamily)
def _draw_normal(
    family: families.Family, fit: LinearModelFit, mu: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    scale = np.sqrt(fit.deviance / _check_residual_df(fit))
    draws = np.full(len(mu), np.nan)
    is_used = weights > 0
    draws[is_used] = rnorm(is_used.sum(), mu[is_used], scale / np.sqrt(weights[is_used]))
    return draws


@_draw_responses.register(families.BinomialFamily)
def _draw_binomial(
    family: families.Family, fit: LinearModelFit, mu: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    is_fractional = weights % 1 != 0
    if is_fractional.any():
        raise DataError(
            "simulate needs whole numbers of binomial trials, but a prior weight is "
            f"{weights[is_fractional][0]:g}."
        )
    return rbinom(len(mu), weights, mu)


@_draw_responses.register(families.PoissonFamily)
def _draw_poisson(
    family: families.Family, fit: LinearModelFit, mu: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    _warn_if_weighted(family, weights)
    return rpois(len(mu), mu)


@_draw_responses.register(families.NegativeBinomialFamily)
def _draw_negative_binomial(
    family: families.NegativeBinomialFamily,
    fit: LinearModelFit,
    mu: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    _warn_if_weighted(family, weights)
    return rpois(len(mu), mu * rgamma(len(mu), family.theta) / family.theta)


@_draw_responses.register(families.GammaFamily)
def _draw_gamma(
    family: families.Family, fit: LinearModelFit, mu: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    draws = np.full(len(mu), np.nan)
    is_used = weights > 0
    shapes = _estimate_gamma_shape(fit) * weights[is_used]
    draws[is_used] = rgamma(len(shapes), shapes, rate=shapes / mu[is_used])
    return draws


@_draw_responses.register(families.InverseGaussianFamily)
def _draw_inverse_gaussian(
    family: families.Family, fit: LinearModelFit, mu: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Use the transformation of Michael, Schucany and Haas (1976, The American Statistician)."""
    _check_residual_df(fit)
    positive_weights = np.where(weights > 0, weights, np.nan)
    squares = mu * fit.dispersion * rnorm(len(mu)) ** 2 / (2 * positive_weights)
    ratio = 1 + squares + np.sqrt(squares * (squares + 2))
    return np.where(runif(len(mu)) <= ratio / (1 + ratio), mu / ratio, mu * ratio)


def _estimate_gamma_shape(fit: LinearModelFit) -> float:
    """Return the maximum-likelihood shape for a weight of 1, as MASS's ``gamma.shape``."""
    _check_residual_df(fit)
    weights = fit.get_prior_weights()
    weights = weights[weights > 0]

    def compute_score(shape: float) -> float:
        shapes = shape * weights
        return weights @ (np.log(shapes) - special.digamma(shapes)) - fit.deviance / 2

    initial = fit.nobs / fit.deviance if fit.deviance else MAX_GAMMA_SHAPE
    return find_positive_root(compute_score, initial, MIN_GAMMA_SHAPE, MAX_GAMMA_SHAPE)


def _check_residual_df(fit: LinearModelFit) -> int:
    if not fit.df_residual:
        raise DataError("simulate needs a dispersion, but the fit has no residual df.")
    return fit.df_residual


def _warn_if_weighted(family: families.Family, weights: np.ndarray) -> None:
    if (weights != 1).any():
        emit_warning(f"simulate ignores the prior weights for the {family.family} family.")
