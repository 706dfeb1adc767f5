"""Special functions and their logarithms, where scipy.special has none or loses digits.

The continued fractions are 8.9.2 and 8.17.22 of the NIST Digital Library of Mathematical
Functions. The Poisson mass follows Loader (2000), "Fast and accurate computation of binomial
probabilities".
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from pyregs._stats.parameters import Values

# The fractions serve only tails that underflow, where they converge within a few terms.
FRACTION_DEPTH = 30
# From this count on, three terms of Stirling's series are exact, and gammaln cancels digits.
MIN_STIRLING_COUNT = 100
# Above this shape, scipy's gammainc truncates its series in the lower tail: at 1e7 it is off by
# several percent. Its noncentral chi-squared functions are accurate there, but slower.
MAX_GAMMAINC_SHAPE = 1e5
# Within this relative distance of the mean, the deviance is computed from the difference.
MAX_RELATIVE_DIFFERENCE = 0.5


def select_values(mask: Any, if_true: Values, if_false: Values) -> Values:
    """`np.where`, without its overhead for a scalar `mask`."""
    if isinstance(mask, np.ndarray):
        return np.where(mask, if_true, if_false)
    return if_true if mask else if_false


def compute_gamma_tail(x: Values, is_lower: bool, shape: Values, scale: Values = 1.0) -> Values:
    """Return the lower or upper tail of the gamma distribution at `x`."""
    x = x / scale
    tail = (special.gammainc if is_lower else special.gammaincc)(shape, x)
    is_inaccurate = (shape > MAX_GAMMAINC_SHAPE) & (x < shape)
    if not np.count_nonzero(is_inaccurate):
        return tail
    lower_tail = special.chndtr(2 * x, 2 * shape, 0)
    return select_values(is_inaccurate, lower_tail if is_lower else 1 - lower_tail, tail)


def compute_gamma_quantile(p: Values, is_lower: bool, shape: Values, scale: Values) -> Values:
    """Invert `compute_gamma_tail`."""
    x = (special.gammaincinv if is_lower else special.gammainccinv)(shape, p)
    is_inaccurate = (shape > MAX_GAMMAINC_SHAPE) & (x < shape)
    if np.count_nonzero(is_inaccurate):
        accurate_x = special.chndtrix(p if is_lower else 1 - p, 2 * shape, 0) / 2
        x = select_values(is_inaccurate, accurate_x, x)
    return scale * x


def compute_log_poisson_mass(count: Values, mean: Values) -> Values:
    """Return log(mean**count exp(-mean) / count!), for any real `count` above -1."""
    direct = special.xlogy(count, mean) - mean - special.gammaln(count + 1)
    is_large = count >= MIN_STIRLING_COUNT
    if not np.count_nonzero(is_large):
        return direct
    relative = (mean - count) / count
    half_deviance = select_values(
        abs(relative) < MAX_RELATIVE_DIFFERENCE,
        count * (relative - np.log1p(relative)),
        special.kl_div(count, mean),
    )
    remainder = (1 / 12 - (1 / 360 - 1 / (1260 * count**2)) / count**2) / count
    saddle_point = -half_deviance - 0.5 * np.log(2 * np.pi * count) - remainder
    return select_values(is_large, saddle_point, direct)


def compute_log_binomial_mass(successes: Values, failures: Values, p: Values, q: Values) -> Values:
    """Return the log binomial mass, for real counts. `q` is 1 - `p`, to its own precision."""
    total = successes + failures
    return (
        compute_log_poisson_mass(successes, total * p)
        + compute_log_poisson_mass(failures, total * q)
        - compute_log_poisson_mass(total, total)
    )


def _evaluate_lower_fraction(a: Values, compute_factor: Callable[[Values], Values]) -> Values:
    """Evaluate 1 + d1 / (1 + d2 / ...), where `compute_factor(k)` is (b + k) x for the beta."""
    value: Values = 1.0
    for m in range(FRACTION_DEPTH, -1, -1):
        value = 1 - (a + m) * compute_factor(a + m) / ((a + 2 * m) * (a + 2 * m + 1) * value)
        if m > 0:
            value = 1 + m * compute_factor(-m) / ((a + 2 * m - 1) * (a + 2 * m) * value)
    return value


def compute_log_beta_tail(log_odds: Values, is_lower: bool, a: Values, b: Values) -> Values:
    """Return the log of a far tail of the beta distribution, at the x with these `log_odds`."""
    if not is_lower:
        return compute_log_beta_tail(-log_odds, True, b, a)
    x = special.expit(log_odds)
    log_kernel = a * special.log_expit(log_odds) + b * special.log_expit(-log_odds)
    fraction = _evaluate_lower_fraction(a, lambda k: (b + k) * x)
    return log_kernel - special.betaln(a, b) - np.log(a * fraction)


def compute_log_gamma_tail(x: Values, is_lower: bool, shape: Values) -> Values:
    """Return the log of a far tail of the gamma distribution with scale 1."""
    log_kernel = compute_log_poisson_mass(shape, x)
    if is_lower:
        return log_kernel - np.log(_evaluate_lower_fraction(shape, lambda _: x))
    fraction: Values = np.inf
    for m in range(FRACTION_DEPTH, 0, -1):
        fraction = x + 2 * m - 1 - shape - m * (m - shape) / fraction
    return log_kernel + np.log(shape) - np.log(fraction)
