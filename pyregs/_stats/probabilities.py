"""R's p functions: distribution functions."""

from pyregs._stats.docstrings import complete_docstring
from pyregs._stats.evaluation import Evaluated, evaluate_probability
from pyregs._stats.parameters import resolve_gamma_scale
from pyregs._typing import Numbers

__all__ = [
    "pbeta",
    "pbinom",
    "pcauchy",
    "pchisq",
    "pexp",
    "pf",
    "pgamma",
    "plnorm",
    "plogis",
    "pnorm",
    "ppois",
    "pt",
    "ptukey",
    "punif",
]


@complete_docstring
def pnorm(
    q: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the distribution function of the normal distribution.

    >>> round(pnorm(1.96), 4)
    0.975
    """
    return evaluate_probability("norm", q, lower_tail, log_p, mean=mean, sd=sd)


@complete_docstring
def pt(
    q: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the distribution function of Student's t distribution.

    >>> round(pt(2, 10), 4)
    0.9633
    """
    return evaluate_probability("t", q, lower_tail, log_p, df=df, ncp=ncp)


@complete_docstring
def pf(
    q: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the F distribution.

    >>> round(pf(4, 3, 10), 4)
    0.9587
    """
    return evaluate_probability("f", q, lower_tail, log_p, df1=df1, df2=df2, ncp=ncp)


@complete_docstring
def pchisq(
    q: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the distribution function of the chi-squared distribution.

    >>> round(pchisq(6, 2), 4)
    0.9502
    """
    return evaluate_probability("chisq", q, lower_tail, log_p, df=df, ncp=ncp)


@complete_docstring
def pbinom(
    q: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the distribution function of the binomial distribution.

    >>> round(pbinom(3, 10, 0.5), 4)
    0.1719
    """
    return evaluate_probability("binom", q, lower_tail, log_p, size=size, prob=prob)


@complete_docstring
def ppois(q: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Evaluated:
    """Evaluate the distribution function of the Poisson distribution.

    >>> round(ppois(3, 4), 4)
    0.4335
    """
    return evaluate_probability("pois", q, lower_tail, log_p, lambda_=lambda_)


@complete_docstring
def pexp(q: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Evaluated:
    """Evaluate the distribution function of the exponential distribution.

    >>> round(pexp(1, 2), 4)
    0.8647
    """
    return evaluate_probability("exp", q, lower_tail, log_p, rate=rate)


@complete_docstring
def pgamma(
    q: Numbers,
    shape: Numbers,
    rate: Numbers = 1,
    scale: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the gamma distribution.

    >>> round(pgamma(4, 3, scale=2), 4)
    0.3233
    """
    scale = resolve_gamma_scale(rate, scale)
    return evaluate_probability("gamma", q, lower_tail, log_p, shape=shape, scale=scale)


@complete_docstring
def pbeta(
    q: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the beta distribution.

    >>> round(pbeta(0.3, 2, 5), 4)
    0.5798
    """
    return evaluate_probability("beta", q, lower_tail, log_p, shape1=shape1, shape2=shape2, ncp=ncp)


@complete_docstring
def punif(
    q: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Evaluated:
    """Evaluate the distribution function of the uniform distribution.

    >>> round(punif(1, 0, 4), 4)
    0.25
    """
    return evaluate_probability("unif", q, lower_tail, log_p, min=min, max=max)


@complete_docstring
def plogis(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the logistic distribution.

    >>> round(plogis(1), 4)
    0.7311
    """
    return evaluate_probability("logis", q, lower_tail, log_p, location=location, scale=scale)


@complete_docstring
def plnorm(
    q: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the log-normal distribution.

    >>> round(plnorm(2), 4)
    0.7559
    """
    return evaluate_probability("lnorm", q, lower_tail, log_p, meanlog=meanlog, sdlog=sdlog)


@complete_docstring
def pcauchy(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the Cauchy distribution.

    >>> round(pcauchy(1), 4)
    0.75
    """
    return evaluate_probability("cauchy", q, lower_tail, log_p, location=location, scale=scale)


@complete_docstring
def ptukey(
    q: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Evaluated:
    """Evaluate the distribution function of the studentized range.

    >>> round(ptukey(3.5, 3, 20), 4)
    0.9441
    """
    return evaluate_probability(
        "tukey", q, lower_tail, log_p, nmeans=nmeans, df=df, nranges=nranges
    )
