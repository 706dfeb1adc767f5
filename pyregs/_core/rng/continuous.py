"""One draw from a continuous distribution, by the rejection algorithms that R's help pages cite.

Single letters and numeric constants are those of the papers:

- Ahrens and Dieter (1972), "Computer methods for sampling from the exponential and normal
  distributions", Communications of the ACM 15, 873-882: algorithm SA.
- Ahrens and Dieter (1974), "Computer methods for sampling from gamma, beta, Poisson and binomial
  distributions", Computing 12, 223-246: algorithm GS.
- Ahrens and Dieter (1982), "Generating gamma variates by a modified rejection technique",
  Communications of the ACM 25, 47-54: algorithm GD.
- Cheng (1978), "Generating beta variates with nonintegral shape parameters", Communications of
  the ACM 21, 317-322: algorithms BB and BC.
"""

import sys
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import exp, expm1, factorial, floor, inf, log, log1p, sqrt

from scipy.special.cython_special import ndtri

from pyregs._core.rng.stream import NORMAL_LEADING_BITS, UniformSource

NORMAL_SCALE = 2.0**NORMAL_LEADING_BITS
LOG_2 = log(2)
INVERSE_E = exp(-1)
MAX_EXPONENT = log(sys.float_info.max)

# SA: the partial sums of log(2)**k / k!, from k = 2. Their limit is 1.
EXPONENTIAL_THRESHOLDS = (*accumulate(LOG_2**k / factorial(k) for k in range(1, 16)), 1.0)[1:]

# GD: the coefficients of two polynomials, from the highest degree, and the range of the second.
GAMMA_Q0_COEFFICIENTS = (
    2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669, 0.0,
)  # fmt: skip
GAMMA_QUOTIENT_COEFFICIENTS = (
    0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333, 0.0,
)  # fmt: skip
MAX_SERIES_ARGUMENT = 0.25
MIN_LAPLACE_CANDIDATE = -0.71874483771719
SQRT_32 = 5.656854

# BB and BC, to the paper's precision.
LOG_4 = 1.3862944
ONE_PLUS_LOG_5 = 2.609438


def evaluate_polynomial(coefficients: Sequence[float], x: float) -> float:
    """Horner's rule, from the highest degree. On one float it is ten times faster than numpy."""
    result = 0.0
    for coefficient in coefficients:
        result = result * x + coefficient
    return result


def draw_normal(uniform: UniformSource) -> float:
    """Draw a standard normal, as `RandomStream.draw_normals` does."""
    return ndtri((floor(NORMAL_SCALE * uniform()) + uniform()) / NORMAL_SCALE)


def draw_exponential(uniform: UniformSource) -> float:
    """Draw a standard exponential by algorithm SA."""
    offset = 0.0
    u = 2.0 * uniform()
    while u <= 1.0:
        offset += LOG_2
        u += u
    u -= 1.0
    if u <= LOG_2:
        return offset + u
    minimum = uniform()
    for threshold in EXPONENTIAL_THRESHOLDS:
        candidate = uniform()
        if candidate < minimum:
            minimum = candidate
        if u <= threshold:
            break
    return offset + minimum * LOG_2


def draw_gamma(uniform: UniformSource, shape: float) -> float:
    """Draw a gamma variate with scale 1, by algorithm GD."""
    if shape < 1.0:
        return _draw_small_shape_gamma(uniform, shape)
    s = sqrt(shape - 0.5)
    t = draw_normal(uniform)
    x = s + 0.5 * t
    if t >= 0.0:
        return x * x
    u = uniform()
    if (SQRT_32 - 12.0 * s) * u <= t * t * t:
        return x * x
    q0, b, sigma, c = compute_gamma_constants(shape)
    if x > 0.0 and log1p(-u) <= q0 + _compute_gamma_quotient(t, s):
        return x * x
    # The normal candidate is rejected. Sample the difference of the densities under a Laplace hat.
    while True:
        e = draw_exponential(uniform)
        u = 2.0 * uniform() - 1.0
        t = b - sigma * e if u < 0.0 else b + sigma * e
        if t >= MIN_LAPLACE_CANDIDATE:
            q = q0 + _compute_gamma_quotient(t, s)
            if q > 0.0 and c * abs(u) <= expm1(q) * exp(e - 0.5 * t * t):
                x = s + 0.5 * t
                return x * x


@lru_cache
def compute_gamma_constants(shape: float) -> tuple[float, float, float, float]:
    """Return q0, and the center, scale and height of the Laplace hat."""
    q0 = evaluate_polynomial(GAMMA_Q0_COEFFICIENTS, 1 / shape)
    s_squared = shape - 0.5
    s = sqrt(s_squared)
    if shape <= 3.686:
        return q0, 0.463 + s + 0.178 * s_squared, 1.235, 0.195 / s - 0.079 + 0.16 * s
    if shape <= 13.022:
        return q0, 1.654 + 0.0076 * s_squared, 1.68 / s + 0.275, 0.062 / s + 0.024
    return q0, 1.77, 0.75, 0.1515 / s


def _compute_gamma_quotient(t: float, s: float) -> float:
    """Return the log ratio of the target density to the normal density at `t`, less q0."""
    v = t / (2.0 * s)
    if abs(v) <= MAX_SERIES_ARGUMENT:
        return 0.5 * t * t * evaluate_polynomial(GAMMA_QUOTIENT_COEFFICIENTS, v)
    return 0.25 * t * t - s * t + 2.0 * s * s * log1p(v)


def _draw_small_shape_gamma(uniform: UniformSource, shape: float) -> float:
    """Algorithm GS, for a shape below 1."""
    if shape == 0.0:
        return 0.0
    b = 1.0 + INVERSE_E * shape
    while True:
        p = b * uniform()
        if p >= 1.0:
            x = -log((b - p) / shape)
            threshold = (1.0 - shape) * log(x)
        else:
            x = threshold = exp(log(p) / shape)
        if draw_exponential(uniform) >= threshold:
            return x


def draw_t(uniform: UniformSource, df: float) -> float:
    """Draw from Student's t distribution."""
    numerator = draw_normal(uniform)
    if df == inf:
        return numerator
    variance = draw_gamma(uniform, 0.5 * df) * 2.0 / df
    return numerator / sqrt(variance) if variance > 0.0 else numerator * inf


def draw_f(uniform: UniformSource, df1: float, df2: float) -> float:
    """Draw from the F distribution."""
    numerator = 1.0 if df1 == inf else draw_gamma(uniform, 0.5 * df1) * 2.0 / df1
    denominator = 1.0 if df2 == inf else draw_gamma(uniform, 0.5 * df2) * 2.0 / df2
    return numerator / denominator if denominator > 0.0 else inf


def draw_beta(uniform: UniformSource, shape1: float, shape2: float) -> float:
    """Draw a beta variate by algorithm BB, or by BC if a shape is at most 1."""
    if shape1 <= 1.0 or shape2 <= 1.0:
        return _draw_small_shape_beta(uniform, shape1, shape2)
    a, b = (shape1, shape2) if shape1 <= shape2 else (shape2, shape1)
    alpha = a + b
    beta = sqrt((alpha - 2.0) / (2.0 * a * b - alpha))
    gamma = a + 1.0 / beta
    while True:
        u1 = uniform()
        z = u1 * u1 * uniform()
        v = beta * log(u1 / (1.0 - u1))
        w = a * exp(v)
        r = gamma * v - LOG_4
        s = a + r - w
        if s + ONE_PLUS_LOG_5 >= 5.0 * z:
            break
        t = log(z)
        if s > t or r + alpha * log(alpha / (b + w)) >= t:
            break
    return w / (b + w) if a == shape1 else b / (b + w)


def _draw_small_shape_beta(uniform: UniformSource, shape1: float, shape2: float) -> float:
    """Algorithm BC."""
    b, a = (shape1, shape2) if shape1 <= shape2 else (shape2, shape1)
    if b == 0.0:
        return 0.0 if shape1 == 0.0 else 1.0
    alpha = a + b
    delta = 1.0 + a - b
    k1 = delta * (0.0138889 + 0.0416667 * b) / (a / b - 0.777778)
    k2 = 0.25 + (0.5 + 0.25 / delta) * b
    while True:
        u1 = uniform()
        u2 = uniform()
        z = u1 * u1 * u2
        is_rejected = 0.25 * u2 + z - u1 * u2 >= k1 if u1 < 0.5 else z >= k2
        if is_rejected:
            continue
        v = log(u1 / (1.0 - u1)) / b
        w = a * exp(v) if v < MAX_EXPONENT else inf
        if w == inf:
            w = sys.float_info.max
        if u1 >= 0.5 and z <= 0.25:
            break
        if alpha * (log(alpha / (b + w)) + v) - LOG_4 >= log(z):
            break
    return b / (b + w) if b == shape1 else w / (b + w)
