"""Poisson draws, and mixtures of the Poisson and gamma distributions.

Ahrens and Dieter (1982), "Computer generation of Poisson deviates from modified normal
distributions", ACM Transactions on Mathematical Software 8, 163-179: algorithm PD. Single letters
and numeric constants are the paper's.
"""

from math import copysign, exp, factorial, floor, log1p, sqrt, tau

import numpy as np
from scipy.special import pdtr

from pyregs._core.rng.continuous import (
    MAX_SERIES_ARGUMENT,
    draw_exponential,
    draw_gamma,
    draw_normal,
    evaluate_polynomial,
)
from pyregs._core.rng.stream import RandomStream, UniformSource
from pyregs._core.rng.weighted import count_thresholds_below

# Below this mean, a draw inverts the distribution function. No uniform then maps above the maximum.
MIN_REJECTION_MEAN = 10.0
MAX_INVERSION_COUNT = 35
# From this count on, Stirling's series replaces the factorial.
MIN_STIRLING_COUNT = 10
# A normal candidate that is at most this far below the mean is accepted without a test.
MAX_IMMEDIATE_DIFFERENCE = 1.1484
MIN_LAPLACE_CANDIDATE = -0.6744
# (log(1 + v) - v) / v**2, from the highest degree.
LOG_SERIES_COEFFICIENTS = (
    0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5,
)  # fmt: skip


def draw_poissons(stream: RandomStream, count: int, mean: float | np.ndarray) -> np.ndarray:
    """Return R's `rpois(count, mean)`. An array has a mean for each draw."""
    if isinstance(mean, float) and 0 < mean < MIN_REJECTION_MEAN:
        return invert_uniforms(stream.draw_uniforms(count), mean)
    return stream.draw_each(draw_poisson, count, mean).astype(np.int64)


def invert_uniforms(uniforms: np.ndarray, mean: float) -> np.ndarray:
    """Return the Poisson quantiles of `uniforms`, for a `mean` below MIN_REJECTION_MEAN."""
    return count_thresholds_below(pdtr(np.arange(MAX_INVERSION_COUNT), mean), uniforms)


def draw_poisson(uniform: UniformSource, mean: float) -> float:
    """Draw one Poisson count."""
    if mean < MIN_REJECTION_MEAN:
        return _invert_distribution(uniform(), mean) if mean > 0.0 else 0.0
    s = sqrt(mean)
    k = floor(mean + s * draw_normal(uniform))
    if k >= 0:
        if k >= floor(mean - MAX_IMMEDIATE_DIFFERENCE):
            return k
        u = uniform()
        difference = mean - k
        if 6.0 * mean * mean * u >= difference * difference * difference:
            return k
        px, py, fx, fy = _compute_probabilities(k, mean)
        if fy - u * fy <= py * exp(px - fx):
            return k
    # The normal candidate is rejected. Sample the difference of the masses under a Laplace hat.
    while True:
        e = draw_exponential(uniform)
        u = 2.0 * uniform() - 1.0
        t = 1.8 + copysign(e, u)
        if t > MIN_LAPLACE_CANDIDATE:
            k = floor(mean + s * t)
            px, py, fx, fy = _compute_probabilities(k, mean)
            if 0.1069 / mean * abs(u) <= py * exp(px + e) - fy * exp(fx + e):
                return k


def _invert_distribution(u: float, mean: float) -> float:
    count = 0.0
    mass = cumulative = exp(-mean)
    while u > cumulative:
        count += 1.0
        mass *= mean / count
        cumulative += mass
    return count


def _compute_probabilities(k: int, mean: float) -> tuple[float, float, float, float]:
    """Procedure F: the Poisson mass at `k` is py exp(px), and the discrete normal's fy exp(fx)."""
    difference = mean - k
    if k < MIN_STIRLING_COUNT:
        px = -mean
        py = mean**k / factorial(k)
    else:
        delta = 1 / (12 * k)
        delta -= 4.8 * delta * delta * delta
        v = difference / k
        if abs(v) <= MAX_SERIES_ARGUMENT:
            px = k * v * v * evaluate_polynomial(LOG_SERIES_COEFFICIENTS, v) - delta
        else:
            px = k * log1p(v) - difference - delta
        py = 1 / sqrt(tau * k)
    b1 = 1.0 / (24.0 * mean)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7.0
    c2 = b2 - 15.0 * c3
    c1 = b1 - 6.0 * b2 + 45.0 * c3
    c0 = 1.0 - b1 + 3.0 * b2 - 15.0 * c3
    x_squared = (0.5 - difference) * (0.5 - difference) / mean
    fy = (((c3 * x_squared + c2) * x_squared + c1) * x_squared + c0) / sqrt(tau * mean)
    return px, py, -0.5 * x_squared, fy


def draw_negative_binomial(uniform: UniformSource, size: float, scale: float) -> float:
    """Draw a Poisson count whose mean is gamma with shape `size` and scale `scale`."""
    if scale == 0.0:
        return 0.0
    return draw_poisson(uniform, scale * draw_gamma(uniform, size))


def draw_noncentral_chi_squared(uniform: UniformSource, df: float, ncp: float) -> float:
    """Draw a noncentral chi-squared variate, as a Poisson mixture of central ones."""
    noncentral_part = draw_gamma(uniform, float(draw_poisson(uniform, 0.5 * ncp)))
    return 2.0 * (noncentral_part + draw_gamma(uniform, 0.5 * df))
