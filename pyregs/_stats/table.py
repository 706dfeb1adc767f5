"""The table of distributions: for each, its support, density, tails and quantiles.

Every function takes floats or arrays of one length. `evaluation` handles what all distributions
share: values outside the support, point masses, logarithms and discrete quantiles.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special
lazy from scipy import stats

from pyregs._stats.parameters import Values
from pyregs._stats.special import (
    compute_gamma_quantile,
    compute_gamma_tail,
    compute_log_beta_tail,
    compute_log_binomial_mass,
    compute_log_gamma_tail,
    compute_log_poisson_mass,
    select_values,
)
from pyregs._stats.studentized_range import compute_range_quantile, compute_range_tail

type Formula = Callable[..., Values]

INF = math.inf
LOG_2 = math.log(2)
LOG_SQRT_2PI = 0.5 * math.log(math.tau)
# Stands in for infinite degrees of freedom. The difference is of the order of its reciprocal.
MAX_DF = 1e15
# Stands in for a noncentral distribution's 0 degrees of freedom, which scipy rejects.
MIN_DF = 1e-100


@dataclass(frozen=True)
class Distribution:
    get_support: Callable[..., tuple[Values, Values]]
    """Takes the parameters. Equal limits mean a point mass."""
    compute_log_density: Formula
    """Takes x and the parameters."""
    compute_tail: Formula
    """Takes x, whether the tail is the lower one, and the parameters."""
    compute_quantile: Formula | None
    """Takes a probability in place of x. None for a discrete distribution."""
    compute_log_tail: Formula | None = None
    """The logarithm of the tail. It need be accurate only where the tail underflows."""


def _reflect_upper_tail(x: Values, is_lower: bool) -> Values:
    return x if is_lower else -x


def _build_symmetric(
    log_density: Formula, cdf: Formula, ppf: Formula, log_cdf: Formula
) -> Distribution:
    """Build a location-scale family from its standard member, which is symmetric about 0."""
    return Distribution(
        lambda center, scale: (
            select_values(scale == 0, center, -INF),
            select_values(scale == 0, center, INF),
        ),
        lambda x, center, scale: log_density((x - center) / scale) - np.log(scale),
        lambda x, is_lower, center, scale: cdf(_reflect_upper_tail((x - center) / scale, is_lower)),
        lambda p, is_lower, center, scale: center + scale * _reflect_upper_tail(ppf(p), is_lower),
        lambda x, is_lower, center, scale: log_cdf(
            _reflect_upper_tail((x - center) / scale, is_lower)
        ),
    )


def _compute_normal_log_density(z: Values) -> Values:
    return -0.5 * z * z - LOG_SQRT_2PI


def _compute_cauchy_cdf(z: Values) -> Values:
    return np.arctan2(1, -z) / np.pi


def _compute_cauchy_quantile(p: Values) -> Values:
    # Each form is accurate where the argument of its tangent is small.
    tail = np.minimum(p, 1 - p)
    return select_values(
        tail < 0.25, np.sign(p - 0.5) / np.tan(np.pi * tail), np.tan(np.pi * (p - 0.5))
    )


_NORMAL = _build_symmetric(
    _compute_normal_log_density, special.ndtr, special.ndtri, special.log_ndtr
)
_LOGISTIC = _build_symmetric(
    lambda z: special.log_expit(z) + special.log_expit(-z),
    special.expit,
    special.logit,
    special.log_expit,
)
_CAUCHY = _build_symmetric(
    lambda z: -2 * np.log(np.hypot(1, z)) - np.log(np.pi),
    _compute_cauchy_cdf,
    _compute_cauchy_quantile,
    lambda z: np.log(_compute_cauchy_cdf(z)),
)
_LOG_NORMAL = Distribution(
    lambda mean, sd: tuple(map(np.exp, _NORMAL.get_support(mean, sd))),
    lambda x, mean, sd: select_values(
        x == 0, -INF, _NORMAL.compute_log_density(np.log(x), mean, sd) - np.log(x)
    ),
    lambda x, is_lower, mean, sd: _NORMAL.compute_tail(np.log(x), is_lower, mean, sd),
    lambda p, is_lower, mean, sd: np.exp(
        mean + sd * _reflect_upper_tail(special.ndtri(p), is_lower)
    ),
    lambda x, is_lower, mean, sd: special.log_ndtr(
        _reflect_upper_tail((np.log(x) - mean) / sd, is_lower)
    ),
)


def _compute_uniform_tail(x: Values, is_lower: bool, low: Values, high: Values) -> Values:
    return (x - low if is_lower else high - x) / (high - low)


_UNIFORM = Distribution(
    lambda low, high: (low, high),
    lambda x, low, high: 0 * x - np.log(high - low),
    _compute_uniform_tail,
    lambda p, is_lower, low, high: low + p * (high - low) if is_lower else high - p * (high - low),
    lambda *arguments: np.log(_compute_uniform_tail(*arguments)),
)


def _compute_t_log_density(x: Values, df: Values) -> Values:
    log_kernel = (df + 1) / 2 * special.log_expit(np.log(df) - 2 * np.log(abs(x)))
    log_density = log_kernel - special.betaln(0.5, df / 2) - 0.5 * np.log(df)
    return select_values(df == INF, _compute_normal_log_density(x), log_density)


def _compute_t_log_tail(x: Values, is_lower: bool, df: Values) -> Values:
    log_odds = np.log(df) - 2 * np.log(abs(x))
    log_tail = compute_log_beta_tail(log_odds, True, df / 2, 0.5) - LOG_2
    return select_values(df == INF, special.log_ndtr(_reflect_upper_tail(x, is_lower)), log_tail)


_T = Distribution(
    lambda df: (-INF, INF),
    _compute_t_log_density,
    lambda x, is_lower, df: special.stdtr(df, _reflect_upper_tail(x, is_lower)),
    lambda p, is_lower, df: _reflect_upper_tail(special.stdtrit(df, p), is_lower),
    _compute_t_log_tail,
)


_GAMMA = Distribution(
    lambda shape, scale: (0.0, select_values(shape == 0, 0.0, INF)),
    lambda x, shape, scale: compute_log_poisson_mass(shape - 1, x / scale) - np.log(scale),
    compute_gamma_tail,
    compute_gamma_quantile,
    lambda x, is_lower, shape, scale: compute_log_gamma_tail(x / scale, is_lower, shape),
)


def _build_gamma_case(convert: Callable[[Values], tuple[Values, Values]]) -> Distribution:
    """Build a distribution whose one parameter converts to a gamma's shape and scale."""

    def compute_log_tail(x: Values, is_lower: bool, value: Values) -> Values:
        shape, scale = convert(value)
        return compute_log_gamma_tail(x / scale, is_lower, shape)

    return Distribution(
        lambda value: _GAMMA.get_support(*convert(value)),
        lambda x, value: _GAMMA.compute_log_density(x, *convert(value)),
        lambda x, is_lower, value: compute_gamma_tail(x, is_lower, *convert(value)),
        lambda p, is_lower, value: compute_gamma_quantile(p, is_lower, *convert(value)),
        compute_log_tail,
    )


def _compute_beta_log_density(x: Values, a: Values, b: Values) -> Values:
    return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)


def _compute_beta_tail(x: Values, is_lower: bool, a: Values, b: Values) -> Values:
    return (special.betainc if is_lower else special.betaincc)(a, b, x)


def _compute_beta_quantile(p: Values, is_lower: bool, a: Values, b: Values) -> Values:
    return (special.betaincinv if is_lower else special.betainccinv)(a, b, p)


_BETA = Distribution(
    lambda a, b: (select_values(b == 0, 1.0, 0.0), select_values(a == 0, 0.0, 1.0)),
    _compute_beta_log_density,
    _compute_beta_tail,
    _compute_beta_quantile,
    lambda x, is_lower, a, b: compute_log_beta_tail(special.logit(x), is_lower, a, b),
)


def _limit_df(df: Values) -> Values:
    return select_values(df > MAX_DF, MAX_DF, df)


def _compute_f_log_density(x: Values, df1: Values, df2: Values) -> Values:
    a = _limit_df(df1) / 2
    b = _limit_df(df2) / 2
    odds = a * x / b
    log_mass = compute_log_binomial_mass(a, b, odds / (1 + odds), 1 / (1 + odds))
    log_density = log_mass + np.log(a * b / (a + b)) - np.log(x)
    log_density = select_values(df2 == INF, _GAMMA.compute_log_density(x, a, 1 / a), log_density)
    inverse_gamma = _GAMMA.compute_log_density(1 / x, b, 1 / b) - 2 * np.log(x)
    log_density = select_values(df1 == INF, inverse_gamma, log_density)
    return select_values(x == 0, special.xlogy(a - 1, 0.0), log_density)


def _compute_f_tail(x: Values, is_lower: bool, df1: Values, df2: Values) -> Values:
    return (special.fdtr if is_lower else special.fdtrc)(_limit_df(df1), _limit_df(df2), x)


def _compute_f_quantile(p: Values, is_lower: bool, df1: Values, df2: Values) -> Values:
    a = _limit_df(df1) / 2
    b = _limit_df(df2) / 2
    # The beta quantile and its complement, each to its own precision.
    odds = _compute_beta_quantile(p, is_lower, a, b) / _compute_beta_quantile(p, not is_lower, b, a)
    finite_quantile = odds * b / a
    if not np.count_nonzero(df1 + df2 == INF):
        return finite_quantile
    # The inverse beta function is unreliable at MAX_DF, so use the chi-squared limits.
    quantile = select_values(
        df1 == INF, 1 / compute_gamma_quantile(p, not is_lower, b, 1 / b), finite_quantile
    )
    return select_values(df2 == INF, compute_gamma_quantile(p, is_lower, a, 1 / a), quantile)


def _compute_f_log_tail(x: Values, is_lower: bool, df1: Values, df2: Values) -> Values:
    a = _limit_df(df1) / 2
    b = _limit_df(df2) / 2
    log_tail = compute_log_beta_tail(np.log(x) + np.log(a / b), is_lower, a, b)
    log_tail = select_values(df1 == INF, compute_log_gamma_tail(b / x, not is_lower, b), log_tail)
    return select_values(df2 == INF, compute_log_gamma_tail(a * x, is_lower, a), log_tail)


_F = Distribution(
    lambda df1, df2: (0.0, INF),
    _compute_f_log_density,
    _compute_f_tail,
    _compute_f_quantile,
    _compute_f_log_tail,
)
_BINOMIAL = Distribution(
    lambda n, p: (select_values(p == 1, n, 0.0), select_values(p == 0, 0.0, n)),
    lambda k, n, p: compute_log_binomial_mass(k, n - k, p, 1 - p),
    lambda k, is_lower, n, p: _compute_beta_tail(p, not is_lower, k + 1, n - k),
    None,
    lambda k, is_lower, n, p: compute_log_beta_tail(special.logit(p), not is_lower, k + 1, n - k),
)
_POISSON = Distribution(
    lambda mean: (0.0, select_values(mean == 0, 0.0, INF)),
    compute_log_poisson_mass,
    lambda k, is_lower, mean: compute_gamma_tail(mean, not is_lower, k + 1),
    None,
    lambda k, is_lower, mean: compute_log_gamma_tail(mean, not is_lower, k + 1),
)


def _wrap_scipy(name: str, low: float, convert: Callable[..., tuple[Values, ...]]) -> Distribution:
    """Build a distribution on [low, inf) from `scipy.stats`. `convert` maps R's parameters."""

    def call_method(method: str, value: Values, parameters: tuple[Values, ...]) -> Values:
        return getattr(getattr(stats, name), method)(value, *convert(*parameters))

    return Distribution(
        lambda *parameters: (low, INF),
        lambda x, *parameters: np.log(call_method("pdf", x, parameters)),
        lambda x, is_lower, *parameters: call_method("cdf" if is_lower else "sf", x, parameters),
        lambda p, is_lower, *parameters: call_method("ppf" if is_lower else "isf", p, parameters),
    )


_NONCENTRAL_F = _wrap_scipy("ncf", 0.0, lambda df1, df2, ncp: (_limit_df(df1), _limit_df(df2), ncp))


def _convert_beta_to_f(x: Values, a: Values, b: Values) -> Values:
    return b * x / (a * (1 - x))


def _compute_noncentral_beta_log_density(x: Values, a: Values, b: Values, ncp: Values) -> Values:
    log_f_density = _NONCENTRAL_F.compute_log_density(
        _convert_beta_to_f(x, a, b), 2 * a, 2 * b, ncp
    )
    log_density = log_f_density + np.log(b / a) - 2 * np.log1p(-x)
    # At the limits, the density is a multiple of the central one.
    log_factor = select_values(x == 0, 0.0, np.log(special.hyp1f1(a + b, a, ncp / 2))) - ncp / 2
    return select_values(
        (x == 0) | (x == 1), _compute_beta_log_density(x, a, b) + log_factor, log_density
    )


def _compute_noncentral_beta_quantile(
    p: Values, is_lower: bool, a: Values, b: Values, ncp: Values
) -> Values:
    f_quantile = (stats.ncf.ppf if is_lower else stats.ncf.isf)(p, 2 * a, 2 * b, ncp)
    return 1 / (1 + b / (a * f_quantile))


_NONCENTRAL_BETA = Distribution(
    lambda a, b, ncp: (0.0, 1.0),
    _compute_noncentral_beta_log_density,
    lambda x, is_lower, a, b, ncp: _NONCENTRAL_F.compute_tail(
        _convert_beta_to_f(x, a, b), is_lower, 2 * a, 2 * b, ncp
    ),
    _compute_noncentral_beta_quantile,
)
_STUDENTIZED_RANGE = Distribution(
    lambda nmeans, df, nranges: (0.0, INF),
    lambda x, nmeans, df, nranges: np.nan,  # R has no function for the density.
    lambda x, is_lower, nmeans, df, nranges: compute_range_tail(x, is_lower, nmeans, _limit_df(df)),
    lambda p, is_lower, nmeans, df, nranges: compute_range_quantile(
        p, is_lower, nmeans, _limit_df(df)
    ),
)

DISTRIBUTIONS = frozendict(
    norm=_NORMAL,
    t=_T,
    f=_F,
    chisq=_build_gamma_case(lambda df: (df / 2, 2.0)),
    binom=_BINOMIAL,
    pois=_POISSON,
    exp=_build_gamma_case(lambda rate: (1.0, 1 / rate)),
    gamma=_GAMMA,
    beta=_BETA,
    unif=_UNIFORM,
    logis=_LOGISTIC,
    lnorm=_LOG_NORMAL,
    cauchy=_CAUCHY,
    tukey=_STUDENTIZED_RANGE,
)
NONCENTRAL_DISTRIBUTIONS = frozendict(
    t=_wrap_scipy("nct", -INF, lambda df, ncp: (df, ncp)),
    f=_NONCENTRAL_F,
    chisq=_wrap_scipy("ncx2", 0.0, lambda df, ncp: (np.maximum(df, MIN_DF), ncp)),
    beta=_NONCENTRAL_BETA,
)
