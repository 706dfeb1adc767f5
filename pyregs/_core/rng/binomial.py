"""Binomial draws: by inversion for a small mean, and otherwise by algorithm BTPE.

Kachitvichyanukul and Schmeiser (1988), "Binomial random variate generation", Communications of
the ACM 31, 216-222. Single letters and numeric constants are the paper's.
"""

from functools import lru_cache
from math import floor, log, sqrt

import numpy as np
lazy from scipy import stats

from pyregs._core.rng.continuous import evaluate_polynomial
from pyregs._core.rng.stream import RandomStream, UniformSource
from pyregs._core.rng.weighted import count_thresholds_below

# Below this mean of the rarer outcome, a draw inverts the distribution function.
MIN_REJECTION_MEAN = 30.0
# From this size on, a draw is the upper quantile of one uniform.
MIN_QUANTILE_SIZE = 2**31 - 1
# No uniform is this close to 1, so a table of the distribution function can end here.
MAX_CUMULATIVE = 1 - 2.0**-33
# Within this distance of the mode, BTPE computes the ratio of masses by recursion.
MAX_RECURSION_DISTANCE = 20
# 166320 x times the remainder of Stirling's series, as a polynomial in 1 / x**2.
STIRLING_COEFFICIENTS = (140.0, -99.0, 132.0, -462.0, 13860.0)
STIRLING_DENOMINATOR = 166320.0


def draw_binomials(
    stream: RandomStream, count: int, size: float | np.ndarray, prob: float | np.ndarray
) -> np.ndarray:
    """Return R's `rbinom(count, size, prob)`. An array has a value for each draw."""
    if isinstance(size, float) and isinstance(prob, float) and size < MIN_QUANTILE_SIZE:
        p = min(prob, 1 - prob)
        if size * p == 0:
            rare_counts = np.zeros(count, dtype=np.int64)
        elif size * p < MIN_REJECTION_MEAN:
            thresholds = _tabulate_distribution(size, p)
            rare_counts = count_thresholds_below(thresholds, stream.draw_uniforms(count))
        else:
            rare_counts = stream.draw_each(_draw_by_rejection, count, size, p).astype(np.int64)
        return int(size) - rare_counts if prob > 0.5 else rare_counts
    return _draw_varying(stream, np.broadcast_to(size, count), np.broadcast_to(prob, count))


def _draw_varying(stream: RandomStream, size: np.ndarray, prob: np.ndarray) -> np.ndarray:
    """Consume the stream in order, then apply all inversions at once to their uniforms."""
    p = np.minimum(prob, 1 - prob)
    mean = size * p
    is_random = mean > 0
    uses_quantile = is_random & (size >= MIN_QUANTILE_SIZE)
    uses_rejection = (mean >= MIN_REJECTION_MEAN) & ~uses_quantile
    uses_inversion = is_random & ~uses_rejection & ~uses_quantile
    if uses_inversion.all():
        rare_counts = _invert_distributions(stream.draw_uniforms(len(size)), size, p)
        return np.where(prob > 0.5, size - rare_counts, rare_counts).astype(np.int64)
    draws = np.zeros(len(size))
    random_count = int(np.count_nonzero(is_random))
    if uses_rejection.any():
        parameters = (uses_rejection[is_random], size[is_random], p[is_random])
        draws[is_random] = stream.draw_each(_draw_count_or_uniform, random_count, *parameters)
    else:
        draws[is_random] = stream.draw_uniforms(random_count)
    draws[uses_inversion] = _invert_distributions(
        draws[uses_inversion], size[uses_inversion], p[uses_inversion]
    )
    counts = np.where(prob > 0.5, size - draws, draws)
    if uses_quantile.any():
        counts[uses_quantile] = stats.binom.isf(
            draws[uses_quantile], size[uses_quantile], prob[uses_quantile]
        )
    return counts.astype(np.int64)


def _draw_count_or_uniform(
    uniform: UniformSource, uses_rejection: bool, n: float, p: float
) -> float:
    return _draw_by_rejection(uniform, n, p) if uses_rejection else uniform()


@lru_cache
def _tabulate_distribution(n: float, p: float) -> np.ndarray:
    """Return the distribution function at 0, 1, ..., until no uniform can exceed it."""
    mass = cumulative = np.exp(n * np.log1p(-p))
    thresholds: list[float] = []
    while cumulative < MAX_CUMULATIVE:
        thresholds.append(cumulative)
        mass *= p / (1 - p) * (n + 1 - len(thresholds)) / len(thresholds)
        cumulative += mass
    return np.array(thresholds)


def _invert_distributions(uniforms: np.ndarray, n: np.ndarray, p: np.ndarray) -> np.ndarray:
    odds = p / (1 - p)
    mass = np.exp(n * np.log1p(-p))
    remainder = uniforms - mass
    counts = np.zeros(len(uniforms), dtype=np.uint8)
    k = 0
    while (is_larger := remainder >= 0).any():
        k += 1
        counts += is_larger.view(np.uint8)
        mass *= odds * ((n + 1 - k) / k)
        remainder -= mass
    return counts


@lru_cache(maxsize=1)
def _compute_regions(n: float, p: float) -> tuple[float, ...]:
    """Return the mode's center, c, the rates of the two tails, and the four cumulative areas."""
    q = 1.0 - p
    f_m = n * p + p
    mode = floor(f_m)
    x_m = mode + 0.5
    p1 = floor(2.195 * sqrt(n * p * q) - 4.6 * q) + 0.5
    c = 0.134 + 20.5 / (15.3 + mode)
    x_left = x_m - p1
    a = (f_m - x_left) / (f_m - x_left * p)
    left_rate = a * (1.0 + 0.5 * a)
    x_right = x_m + p1
    a = (x_right - f_m) / (x_right * q)
    right_rate = a * (1.0 + 0.5 * a)
    p2 = p1 * (1.0 + 2.0 * c)
    p3 = p2 + c / left_rate
    return x_m, c, left_rate, right_rate, p1, p2, p3, p3 + c / right_rate


def _draw_by_rejection(uniform: UniformSource, n: float, p: float) -> float:
    """Algorithm BTPE: the hat is a triangle, two parallelograms and two exponential tails."""
    x_m, c, left_rate, right_rate, p1, p2, p3, p4 = _compute_regions(n, p)
    while True:
        u = uniform() * p4
        v = uniform()
        if u <= p1:
            return floor(x_m - p1 * v + u)
        if u <= p2:
            x = x_m - p1 + (u - p1) / c
            v = v * c + 1.0 - abs(x_m - x) / p1
            if not 0.0 < v <= 1.0:
                continue
            y = floor(x)
        elif u <= p3:
            y = int(x_m - p1 + log(v) / left_rate)
            v *= (u - p2) * left_rate
        else:
            y = int(x_m + p1 - log(v) / right_rate)
            v *= (u - p3) * right_rate
        if 0 <= y <= n and _is_accepted(v, y, floor(x_m), n, p):
            return y


def _is_accepted(v: float, y: int, mode: int, n: float, p: float) -> bool:
    """Test whether `v` is at most the ratio of the mass at `y` to the mass at the mode."""
    q = 1.0 - p
    variance = n * p * q
    k = abs(y - mode)
    if k <= MAX_RECURSION_DISTANCE or k >= variance / 2 - 1:
        odds = p / q
        numerator = odds * (n + 1.0)
        ratio = 1.0
        for index in range(min(y, mode) + 1, max(y, mode) + 1):
            ratio *= numerator / index - odds
        return v <= ratio if y >= mode else v * ratio <= 1.0
    log_v = log(v)
    normal_approximation = -k * k / (2.0 * variance)
    max_error = (k / variance) * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if abs(log_v - normal_approximation) > max_error:
        return log_v < normal_approximation
    x1 = y + 1.0
    f1 = mode + 1.0
    z = n + 1.0 - mode
    w = n + 1.0 - y
    bound = (mode + 0.5) * log(f1 / x1) + (n - mode + 0.5) * log(z / w)
    bound += (y - mode) * log(w * p / (x1 * q))
    return log_v <= bound + sum(map(_compute_stirling_remainder, (f1, z, x1, w)))


def _compute_stirling_remainder(x: float) -> float:
    return evaluate_polynomial(STIRLING_COEFFICIENTS, 1 / (x * x)) / x / STIRLING_DENOMINATOR
