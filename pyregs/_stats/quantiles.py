"""R's q functions: quantile functions."""

from pyregs._stats.docstrings import complete_docstring
from pyregs._stats.evaluation import Evaluated, evaluate_quantile
from pyregs._stats.parameters import resolve_gamma_scale
from pyregs._typing import Numbers

__all__ = [
    "qbeta",
    "qbinom",
    "qcauchy",
    "qchisq",
    "qexp",
    "qf",
    "qgamma",
    "qlnorm",
    "qlogis",
    "qnorm",
    "qpois",
    "qt",
    "qtukey",
    "qunif",
]


@complete_docstring
def qnorm(
    p: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the quantile function of the normal distribution.

    >>> round(qnorm(0.95), 4)
    1.6449
    """
    return evaluate_quantile("norm", p, lower_tail, log_p, mean=mean, sd=sd)


@complete_docstring
def qt(
    p: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the quantile function of Student's t distribution.

    >>> round(qt(0.95, 10), 4)
    1.8125
    """
    return evaluate_quantile("t", p, lower_tail, log_p, df=df, ncp=ncp)


@complete_docstring
def qf(
    p: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the F distribution.

    >>> round(qf(0.95, 3, 10), 4)
    3.7083
    """
    return evaluate_quantile("f", p, lower_tail, log_p, df1=df1, df2=df2, ncp=ncp)


@complete_docstring
def qchisq(
    p: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the quantile function of the chi-squared distribution.

    >>> round(qchisq(0.95, 2), 4)
    5.9915
    """
    return evaluate_quantile("chisq", p, lower_tail, log_p, df=df, ncp=ncp)


@complete_docstring
def qbinom(
    p: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the quantile function of the binomial distribution.

    >>> round(qbinom(0.95, 10, 0.5), 4)
    8.0
    """
    return evaluate_quantile("binom", p, lower_tail, log_p, size=size, prob=prob)


@complete_docstring
def qpois(p: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Evaluated:
    """Evaluate the quantile function of the Poisson distribution.

    >>> round(qpois(0.95, 4), 4)
    8.0
    """
    return evaluate_quantile("pois", p, lower_tail, log_p, lambda_=lambda_)


@complete_docstring
def qexp(p: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Evaluated:
    """Evaluate the quantile function of the exponential distribution.

    >>> round(qexp(0.95, 2), 4)
    1.4979
    """
    return evaluate_quantile("exp", p, lower_tail, log_p, rate=rate)


@complete_docstring
def qgamma(
    p: Numbers,
    shape: Numbers,
    rate: Numbers = 1,
    scale: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the gamma distribution.

    >>> round(qgamma(0.95, 3, scale=2), 4)
    12.5916
    """
    scale = resolve_gamma_scale(rate, scale)
    return evaluate_quantile("gamma", p, lower_tail, log_p, shape=shape, scale=scale)


@complete_docstring
def qbeta(
    p: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the beta distribution.

    >>> round(qbeta(0.95, 2, 5), 4)
    0.5818
    """
    return evaluate_quantile("beta", p, lower_tail, log_p, shape1=shape1, shape2=shape2, ncp=ncp)


@complete_docstring
def qunif(
    p: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the quantile function of the uniform distribution.

    >>> round(qunif(0.95, 0, 4), 4)
    3.8
    """
    return evaluate_quantile("unif", p, lower_tail, log_p, min=min, max=max)


@complete_docstring
def qlogis(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the logistic distribution.

    >>> round(qlogis(0.95), 4)
    2.9444
    """
    return evaluate_quantile("logis", p, lower_tail, log_p, location=location, scale=scale)


@complete_docstring
def qlnorm(
    p: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the log-normal distribution.

    >>> round(qlnorm(0.95), 4)
    5.1803
    """
    return evaluate_quantile("lnorm", p, lower_tail, log_p, meanlog=meanlog, sdlog=sdlog)


@complete_docstring
def qcauchy(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the Cauchy distribution.

    >>> round(qcauchy(0.95), 4)
    6.3138
    """
    return evaluate_quantile("cauchy", p, lower_tail, log_p, location=location, scale=scale)


@complete_docstring
def qtukey(
    p: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the quantile function of the studentized range.

    >>> round(qtukey(0.95, 3, 20), 4)
    3.5779
    """
    return evaluate_quantile("tukey", p, lower_tail, log_p, nmeans=nmeans, df=df, nranges=nranges)
