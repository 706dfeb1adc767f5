"""R's d functions: densities and probability masses."""

from pyregs._stats.docstrings import complete_docstring
from pyregs._stats.evaluation import Evaluated, evaluate_density
from pyregs._stats.parameters import resolve_gamma_scale
from pyregs._typing import Numbers

__all__ = [
    "dbeta",
    "dbinom",
    "dcauchy",
    "dchisq",
    "dexp",
    "df",
    "dgamma",
    "dlnorm",
    "dlogis",
    "dnorm",
    "dpois",
    "dt",
    "dunif",
]


@complete_docstring
def dnorm(x: Numbers, mean: Numbers = 0, sd: Numbers = 1, log: bool = False) -> Evaluated:
    """Evaluate the density of the normal distribution.

    >>> round(dnorm(1.96), 4)
    0.0584
    """
    return evaluate_density("norm", x, log, mean=mean, sd=sd)


@complete_docstring
def dt(x: Numbers, df: Numbers, ncp: Numbers = 0, log: bool = False) -> Evaluated:
    """Evaluate the density of Student's t distribution.

    >>> round(dt(2, 10), 4)
    0.0611
    """
    return evaluate_density("t", x, log, df=df, ncp=ncp)


@complete_docstring
def df(x: Numbers, df1: Numbers, df2: Numbers, ncp: Numbers = 0, log: bool = False) -> Evaluated:
    """Evaluate the density of the F distribution.

    >>> round(df(4, 3, 10), 4)
    0.0265
    """
    return evaluate_density("f", x, log, df1=df1, df2=df2, ncp=ncp)


@complete_docstring
def dchisq(x: Numbers, df: Numbers, ncp: Numbers = 0, log: bool = False) -> Evaluated:
    """Evaluate the density of the chi-squared distribution.

    >>> round(dchisq(6, 2), 4)
    0.0249
    """
    return evaluate_density("chisq", x, log, df=df, ncp=ncp)


@complete_docstring
def dbinom(x: Numbers, size: Numbers, prob: Numbers, log: bool = False) -> Evaluated:
    """Evaluate the probability mass of the binomial distribution.

    >>> round(dbinom(3, 10, 0.5), 4)
    0.1172
    """
    return evaluate_density("binom", x, log, size=size, prob=prob)


@complete_docstring
def dpois(x: Numbers, lambda_: Numbers, log: bool = False) -> Evaluated:
    """Evaluate the probability mass of the Poisson distribution.

    >>> round(dpois(3, 4), 4)
    0.1954
    """
    return evaluate_density("pois", x, log, lambda_=lambda_)


@complete_docstring
def dexp(x: Numbers, rate: Numbers = 1, log: bool = False) -> Evaluated:
    """Evaluate the density of the exponential distribution.

    >>> round(dexp(1, 2), 4)
    0.2707
    """
    return evaluate_density("exp", x, log, rate=rate)


@complete_docstring
def dgamma(
    x: Numbers, shape: Numbers, rate: Numbers = 1, scale: Numbers | None = None, log: bool = False
) -> Evaluated:
    """Evaluate the density of the gamma distribution.

    >>> round(dgamma(4, 3, scale=2), 4)
    0.1353
    """
    scale = resolve_gamma_scale(rate, scale)
    return evaluate_density("gamma", x, log, shape=shape, scale=scale)


@complete_docstring
def dbeta(
    x: Numbers, shape1: Numbers, shape2: Numbers, ncp: Numbers = 0, log: bool = False
) -> Evaluated:
    """Evaluate the density of the beta distribution.

    >>> round(dbeta(0.3, 2, 5), 4)
    2.1609
    """
    return evaluate_density("beta", x, log, shape1=shape1, shape2=shape2, ncp=ncp)


@complete_docstring
def dunif(x: Numbers, min: Numbers = 0, max: Numbers = 1, log: bool = False) -> Evaluated:
    """Evaluate the density of the uniform distribution.

    >>> round(dunif(1, 0, 4), 4)
    0.25
    """
    return evaluate_density("unif", x, log, min=min, max=max)


@complete_docstring
def dlogis(x: Numbers, location: Numbers = 0, scale: Numbers = 1, log: bool = False) -> Evaluated:
    """Evaluate the density of the logistic distribution.

    >>> round(dlogis(1), 4)
    0.1966
    """
    return evaluate_density("logis", x, log, location=location, scale=scale)


@complete_docstring
def dlnorm(x: Numbers, meanlog: Numbers = 0, sdlog: Numbers = 1, log: bool = False) -> Evaluated:
    """Evaluate the density of the log-normal distribution.

    >>> round(dlnorm(2), 4)
    0.1569
    """
    return evaluate_density("lnorm", x, log, meanlog=meanlog, sdlog=sdlog)


@complete_docstring
def dcauchy(x: Numbers, location: Numbers = 0, scale: Numbers = 1, log: bool = False) -> Evaluated:
    """Evaluate the density of the Cauchy distribution.

    >>> round(dcauchy(1), 4)
    0.1592
    """
    return evaluate_density("cauchy", x, log, location=location, scale=scale)
