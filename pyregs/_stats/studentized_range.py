"""The distribution of the range of normal draws, divided by an independent estimate of their scale.

A tail is an integral over the largest draw z and the log of the estimate s (Copenhaver and Holland
1988, Journal of Statistical Computation and Simulation 30, 1-15). The integrand is analytic and
decays quickly, so the trapezoidal rule converges geometrically. scipy's adaptive rule takes 10 ms
for each value, which is too slow for all pairs of a factor's levels.
"""

import numpy as np
from scipy import special
lazy from scipy import optimize

# The integral omits the values of s whose log density is this far below its maximum.
LOG_DENSITY_RANGE = 40.0
# The step in log s: at most this, and at most this fraction of its standard deviation.
MAX_LOG_SCALE_STEP = 0.04
RELATIVE_LOG_SCALE_STEP = 0.5
NORMAL_STEP = 0.125
NORMAL_NODES = np.arange(-8.0, 12.0, NORMAL_STEP)
NORMAL_WEIGHTS = NORMAL_STEP * np.exp(-(NORMAL_NODES**2) / 2) / np.sqrt(2 * np.pi)
# The bracket of the logarithm of a quantile.
MAX_LOG_QUANTILE = 50.0


@np.vectorize(otypes=[float])
def compute_range_tail(q: float, is_lower: bool, mean_count: float, df: float) -> float:
    """Return the lower or upper tail at `q`, to an absolute error of about 1e-12."""
    if np.isnan(q + df):
        return np.nan
    reach = LOG_DENSITY_RANGE / df
    step = min(MAX_LOG_SCALE_STEP, RELATIVE_LOG_SCALE_STEP / np.sqrt(2 * df))
    log_scales = np.arange(-reach - np.sqrt(reach), np.sqrt(reach), step)
    scale_weights = special.softmax(df * (log_scales - np.expm1(2 * log_scales) / 2))
    # Given z, the log probability that all other draws are within q s of it.
    cumulative = special.ndtr(NORMAL_NODES)
    outside = special.ndtr(NORMAL_NODES - q * np.exp(log_scales)[:, None]) / cumulative
    log_inside = (mean_count - 1) * np.log1p(-np.minimum(outside, 1))
    tails = np.exp(log_inside) if is_lower else -np.expm1(log_inside)
    maximum_weights = mean_count * NORMAL_WEIGHTS * cumulative ** (mean_count - 1)
    return min(scale_weights @ tails @ maximum_weights / maximum_weights.sum(), 1.0)


@np.vectorize(otypes=[float])
def compute_range_quantile(p: float, is_lower: bool, mean_count: float, df: float) -> float:
    """Invert `compute_range_tail`. NaN if `p` is within its error of 0 or 1."""

    def compute_excess(log_q: float) -> float:
        return compute_range_tail(np.exp(log_q), is_lower, mean_count, df) - p

    if not compute_excess(-MAX_LOG_QUANTILE) * compute_excess(MAX_LOG_QUANTILE) < 0:
        return np.nan
    return np.exp(optimize.brentq(compute_excess, -MAX_LOG_QUANTILE, MAX_LOG_QUANTILE))
