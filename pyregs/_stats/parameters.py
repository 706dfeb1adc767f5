"""The parameters of the distributions: their domains, their validation and R's recycling."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

type Values = float | np.ndarray
"""A validated argument: a float for a scalar, and otherwise a float array."""

MIN_POSITIVE = math.ulp(0.0)
MAX_FINITE = sys.float_info.max
# As in R, a value this close to a whole number, relative to its size, counts as that number.
INTEGER_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Domain:
    """A closed interval, or the whole numbers in it."""

    description: str
    low: float
    high: float
    is_integer: bool = False


REAL = Domain("a number", -math.inf, math.inf)
FINITE = Domain("finite", -MAX_FINITE, MAX_FINITE)
NONNEGATIVE = Domain("finite and at least 0", 0.0, MAX_FINITE)
POSITIVE = Domain("finite and above 0", MIN_POSITIVE, MAX_FINITE)
POSITIVE_OR_INFINITE = Domain("above 0", MIN_POSITIVE, math.inf)
PROBABILITY = Domain("from 0 to 1", 0.0, 1.0)
LOG_PROBABILITY = Domain("at most 0 when log_p=True", -math.inf, 0.0)
COUNT = Domain("a whole number from 0 to 2**53", 0.0, 2.0**53, is_integer=True)
# A draw with a larger mean would not be an exact integer in double precision.
COUNT_MEAN = Domain("from 0 to 2**52", 0.0, 2.0**52)


@dataclass(frozen=True)
class Parameter:
    domain: Domain
    description: str


_DF = Parameter(POSITIVE_OR_INFINITE, "The degrees of freedom")
_NCP = Parameter(NONNEGATIVE, "The noncentrality parameter")
_RATE = Parameter(POSITIVE, "The rate, which is the reciprocal of the scale")
_SCALE = Parameter(POSITIVE, "The scale")
_LOCATION = Parameter(FINITE, "The location")

# The parameters of each distribution, under R's abbreviation of its name.
PARAMETERS = frozendict(
    norm={
        "mean": Parameter(FINITE, "The mean"),
        "sd": Parameter(NONNEGATIVE, "The standard deviation"),
    },
    t={"df": _DF, "ncp": Parameter(FINITE, _NCP.description)},
    f={
        "df1": Parameter(POSITIVE_OR_INFINITE, "The degrees of freedom of the numerator"),
        "df2": Parameter(POSITIVE_OR_INFINITE, "The degrees of freedom of the denominator"),
        "ncp": _NCP,
    },
    chisq={"df": Parameter(NONNEGATIVE, _DF.description), "ncp": _NCP},
    binom={
        "size": Parameter(COUNT, "The number of trials"),
        "prob": Parameter(PROBABILITY, "The probability of success in each trial"),
    },
    pois={"lambda_": Parameter(COUNT_MEAN, "The mean")},
    nbinom={
        "size": Parameter(POSITIVE, "The number of successes, or the shape of the mixing gamma"),
        "prob": Parameter(Domain("above 0 and at most 1", MIN_POSITIVE, 1.0), "The success rate"),
        "mu": Parameter(COUNT_MEAN, "The mean, as an alternative to `prob`"),
    },
    exp={"rate": _RATE},
    gamma={"shape": Parameter(NONNEGATIVE, "The shape"), "rate": _RATE, "scale": _SCALE},
    beta={
        "shape1": Parameter(NONNEGATIVE, "The first shape"),
        "shape2": Parameter(NONNEGATIVE, "The second shape"),
        "ncp": _NCP,
    },
    unif={"min": Parameter(FINITE, "The lower limit"), "max": Parameter(FINITE, "The upper limit")},
    logis={"location": _LOCATION, "scale": _SCALE},
    lnorm={
        "meanlog": Parameter(FINITE, "The mean of the logarithm"),
        "sdlog": Parameter(NONNEGATIVE, "The standard deviation of the logarithm"),
    },
    cauchy={"location": _LOCATION, "scale": _SCALE},
    tukey={
        "nmeans": Parameter(
            Domain("a whole number of at least 2", 2, MAX_FINITE, True), "The number of means"
        ),
        "df": Parameter(Domain("at least 1", 1, math.inf), _DF.description),
        "nranges": Parameter(Domain("1", 1, 1), "The number of ranges whose maximum is taken"),
    },
)


def check_values(name: str, value: Any, domain: Domain, allow_nan: bool = True) -> Values:
    """Return `value` as a float or a float array, if each of its values is in `domain`."""
    is_scalar_in_range = isinstance(value, (int, float)) and domain.low <= value <= domain.high
    if is_scalar_in_range and (not domain.is_integer or value % 1 == 0):
        return float(value)
    values = convert_to_floats(name, value)
    is_invalid = (values < domain.low) | (values > domain.high)
    if domain.is_integer:
        is_invalid |= find_fractions(values)
    if not allow_nan:
        is_invalid |= np.isnan(values)
    if is_invalid.any():
        raise ValueError(f"{name} must be {domain.description}, not {values[is_invalid][0]:.15g}.")
    if domain.is_integer:
        values = np.rint(values)
    return values if values.ndim else float(values)


def convert_to_floats(name: str, value: Any) -> np.ndarray:
    """Return `value` as a float array, with NaN for a missing or masked value."""
    if isinstance(value, np.ma.MaskedArray):
        return value.astype(float).filled(np.nan)
    dtype = getattr(value, "dtype", None)
    is_numeric = getattr(dtype, "kind", "f") in "biufO" and str(dtype) not in ("category", "str")
    try:
        if is_numeric and not isinstance(value, str | None):
            return np.asarray(value, dtype=float)
    except TypeError, ValueError:
        pass
    raise TypeError(f"{name} must be one or more numbers, not {value!r:.80}.")


def find_fractions(values: Values) -> np.ndarray:
    """Return a mask of the values that are not whole numbers, by R's tolerance."""
    distance = np.abs(np.modf(values)[0])
    return np.minimum(distance, 1 - distance) > INTEGER_TOLERANCE * np.maximum(1, np.abs(values))


def check_parameters(
    distribution: str, arguments: dict[str, Any], allow_nan: bool = True
) -> list[Values]:
    """Validate each of `arguments` as a parameter of `distribution`."""
    parameters = PARAMETERS[distribution]
    return [
        check_values(name, value, parameters[name].domain, allow_nan)
        for name, value in arguments.items()
    ]


def check_joint_parameters(distribution: str, parameters: list[Values]) -> None:
    """Check the conditions that involve two recycled `parameters`."""
    if distribution == "unif":
        is_reversed = np.greater(*parameters)
        if is_reversed.any():
            low, high = (
                np.extract(is_reversed, np.broadcast_to(limit, is_reversed.shape))[0]
                for limit in parameters
            )
            raise ValueError(f"min must be at most max, but min is {low:g} and max is {high:g}.")
    elif distribution == "beta" and np.equal(parameters[0] + parameters[1], 0).any():
        raise ValueError("shape1 and shape2 cannot both be 0.")


def resolve_gamma_scale(rate: Any, scale: Any) -> Any:
    """Return the scale of a gamma distribution, from whichever of `rate` and `scale` is given."""
    if scale is None:
        check_values("rate", rate, POSITIVE)
        return np.divide(1.0, rate)
    if not np.array_equal(rate, 1):
        raise ValueError(f"Pass rate or scale, not both: rate={rate!r:.40}, scale={scale!r:.40}.")
    return scale


def recycle_values(values: Values, count: int) -> Values:
    """Repeat or truncate `values`, read column by column, to `count`. One value stays a float."""
    if isinstance(values, float):
        return values
    if values.size == 1:
        return values.item()
    flat = values.ravel(order="F")
    return flat if len(flat) == count else np.resize(flat, count)
