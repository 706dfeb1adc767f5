"""Densities, probabilities and quantiles of any distribution in the table, by R's conventions."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyregs._exceptions import emit_warning
from pyregs._stats.parameters import (
    INTEGER_TOLERANCE,
    LOG_PROBABILITY,
    PROBABILITY,
    REAL,
    Values,
    check_joint_parameters,
    check_parameters,
    check_values,
    find_fractions,
    recycle_values,
)
from pyregs._stats.special import select_values
from pyregs._stats.table import DISTRIBUTIONS, NONCENTRAL_DISTRIBUTIONS, Distribution
from pyregs._validation import check_pairing

type Evaluated = float | np.ndarray | pd.Series | pd.DataFrame
"""A float for scalar arguments; otherwise the shape and labels of the longest argument."""

# A smaller tail is near underflow, so its logarithm is computed directly.
MIN_TAIL = 1e-290
# scipy's inverse functions can fail in a smaller tail, so its quantile is found by bisection.
MIN_INVERTED_TAIL = 1e-100
LOG_HALF = math.log(0.5)
# A discrete tail that is within this relative rounding error of a probability attains it.
DISCRETE_TOLERANCE = 16 * sys.float_info.epsilon
MAX_COUNT = 2.0**53


def evaluate_density(name: str, x: Any, log: bool, **parameters: Any) -> Evaluated:
    """Return R's `d<name>(x, ..., log)`."""
    values = check_values("x", x, REAL)
    return _evaluate_function(
        _compute_density, name, {"x": x}, values, parameters, _check_flag("log", log)
    )


def evaluate_probability(
    name: str, q: Any, lower_tail: bool, log_p: bool, **parameters: Any
) -> Evaluated:
    """Return R's `p<name>(q, ..., lower.tail, log.p)`."""
    flags = (_check_flag("lower_tail", lower_tail), _check_flag("log_p", log_p))
    values = check_values("q", q, REAL)
    return _evaluate_function(_compute_probability, name, {"q": q}, values, parameters, *flags)


def evaluate_quantile(
    name: str, p: Any, lower_tail: bool, log_p: bool, **parameters: Any
) -> Evaluated:
    """Return R's `q<name>(p, ..., lower.tail, log.p)`."""
    flags = (_check_flag("lower_tail", lower_tail), _check_flag("log_p", log_p))
    values = check_values("p", p, LOG_PROBABILITY if log_p else PROBABILITY)
    return _evaluate_function(_compute_quantile, name, {"p": p}, values, parameters, *flags)


def restore_labels(values: Values, template: Any) -> Evaluated:
    """Give `values`, which have the shape of `template`, its labels."""
    if isinstance(template, pd.Series):
        return pd.Series(values, template.index, name=template.name)
    if isinstance(template, pd.DataFrame):
        return pd.DataFrame(values, template.index, template.columns)
    return values if np.ndim(values) else float(values)


def _check_flag(name: str, value: Any) -> bool:
    if value is True or value is False or (np.ndim(value) == 0 and value in (0, 1)):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {value!r:.40}.")


@np.errstate(all="ignore")
def _evaluate_function(
    compute: Callable[..., Values],
    name: str,
    first_argument: dict[str, Any],
    values: Values,
    arguments: dict[str, Any],
    *flags: bool,
) -> Evaluated:
    """Validate and recycle the parameters in `arguments`, call `compute`, and label its result."""
    parameters = check_parameters(name, arguments)
    inputs = [values, *parameters]
    arrays = [item for item in inputs if not isinstance(item, float)]
    if arrays:
        arguments = first_argument | arguments
        check_pairing(**arguments)
        count = max(array.size for array in arrays) if all(array.size for array in arrays) else 0
        shapes = [
            (np.shape(item), argument)
            for item, argument in zip(inputs, arguments.values())
            if np.ndim(item) and np.size(item) == count
        ]
        labeled_shapes = [pair for pair in shapes if isinstance(pair[1], pd.Series | pd.DataFrame)]
        shape, template = (labeled_shapes or shapes)[0]
        inputs = [recycle_values(item, count) for item in inputs]
    # Unlike a Python float, a float64 does not raise on overflow or on division by zero.
    values, *parameters = map(np.float64, inputs)
    check_joint_parameters(name, parameters)
    distribution = DISTRIBUTIONS[name]
    if "ncp" in arguments:
        if np.count_nonzero(parameters[-1]):
            distribution = NONCENTRAL_DISTRIBUTIONS[name]
        else:
            parameters.pop()
    result = compute(distribution, values, parameters, *flags)
    for parameter in parameters:
        result = select_values(parameter != parameter, np.nan, result)
    if not arrays:
        return float(result) + 0.0  # Adding zero turns -0.0 into 0.0.
    return restore_labels(
        (np.broadcast_to(result, count) + 0.0).reshape(shape, order="F"), template
    )


def _compute_density(
    distribution: Distribution, x: Values, parameters: list[Values], log: bool
) -> Values:
    low, high = distribution.get_support(*parameters)
    is_discrete = distribution.compute_quantile is None
    is_impossible = abs(x) == np.inf
    if is_discrete:
        is_fraction = find_fractions(x)
        if is_fraction.any():
            fraction = np.extract(is_fraction, x)[0]
            emit_warning(f"x = {fraction:g} is not a whole number, so its probability is 0.")
        is_impossible = is_impossible | is_fraction
        x = np.rint(x)
    log_density = distribution.compute_log_density(x, *parameters)
    is_point_mass = (x == low) & (x == high)
    log_density = select_values(is_point_mass, 0.0 if is_discrete else np.inf, log_density)
    log_density = select_values(is_impossible | (x < low) | (x > high), -np.inf, log_density)
    return log_density if log else np.exp(log_density)


def _compute_probability(
    distribution: Distribution, x: Values, parameters: list[Values], is_lower: bool, log_p: bool
) -> Values:
    low, high = distribution.get_support(*parameters)
    if distribution.compute_quantile is None:
        x = np.floor(x + INTEGER_TOLERANCE)
        is_below = x < low
    else:
        is_below = x <= low
    is_above = x >= high

    def compute_tail(is_lower: bool) -> Values:
        tail = distribution.compute_tail(x, is_lower, *parameters)
        tail = select_values(is_below, 0.0 if is_lower else 1.0, tail)
        return select_values(is_above, 1.0 if is_lower else 0.0, tail)

    tail = compute_tail(is_lower)
    if not log_p:
        return tail
    log_tail = select_values(tail > 0.5, np.log1p(-compute_tail(not is_lower)), np.log(tail))
    has_underflow = (tail < MIN_TAIL) & np.logical_not(is_below | is_above)
    if not has_underflow.any():
        return log_tail
    if distribution.compute_log_tail is None:
        raise ValueError(
            f"log_p=True is not supported for a probability below {MIN_TAIL:g} of a noncentral "
            "distribution or of the studentized range."
        )
    far_log_tail = distribution.compute_log_tail(x, is_lower, *parameters)
    return select_values(has_underflow, far_log_tail, log_tail)


def _compute_quantile(
    distribution: Distribution, p: Values, parameters: list[Values], is_lower: bool, log_p: bool
) -> Values:
    low, high = distribution.get_support(*parameters)
    is_zero = p == (-np.inf if log_p else 0)
    is_one = p == (0 if log_p else 1)

    def is_attained(x: np.ndarray, target: Values, is_log: bool) -> np.ndarray:
        tail = _compute_probability(distribution, x, parameters, is_lower, is_log)
        return tail >= target if is_lower else tail <= target

    invert = distribution.compute_quantile
    if invert is None:
        tolerance = DISCRETE_TOLERANCE * abs(p)
        # The tolerance must not reach probability 1, which every count attains in the upper tail.
        tolerance = select_values(p + tolerance >= 1, 0.0, tolerance)
        target = p - tolerance if is_lower else p + tolerance
        quantile = _search_counts(lambda count: is_attained(count, target, log_p), high)
        quantile = select_values(p != p, np.nan, quantile)
    else:
        quantile = invert(np.exp(p) if log_p else p, is_lower, *parameters)
        if log_p:
            complementary_quantile = invert(-np.expm1(p), not is_lower, *parameters)
            quantile = select_values(p > LOG_HALF, complementary_quantile, quantile)
        log_tail = p if log_p else np.log(p)
        min_tail = MIN_TAIL if distribution.compute_log_tail is None else MIN_INVERTED_TAIL
        is_far = (log_tail < math.log(min_tail)) & np.logical_not(is_zero)
        if is_far.any():
            far_quantile = _search_floats(lambda x: is_attained(x, log_tail, True))
            quantile = select_values(is_far, far_quantile, quantile)
    quantile = select_values(is_zero, low if is_lower else high, quantile)
    quantile = select_values(is_one, high if is_lower else low, quantile)
    return select_values((low == high) & (p == p), low, quantile)


def _bisect_integers(predicate: Callable[[Any], Any], low: Any, high: Any) -> Any:
    """Return the least integer above `low`, and at most `high`, where `predicate` is true."""
    while np.count_nonzero(is_open := low + 1 < high):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)  # low + high can overflow.
        is_true = predicate(middle)
        high = select_values(is_open & is_true, middle, high)
        low = select_values(is_open & np.logical_not(is_true), middle, low)
    return high


def _search_counts(predicate: Callable[[Any], Any], max_count: Values) -> Values:
    """Return the least count where the monotone `predicate` is true."""
    limit = np.fmin(max_count, MAX_COUNT)
    bound = np.float64(1)
    while np.count_nonzero(is_too_small := np.logical_not(predicate(bound)) & (bound < limit)):
        bound = select_values(is_too_small, 4 * bound, bound)
    counts = _bisect_integers(
        lambda count: predicate(np.float64(count)), np.int64(-1), np.int64(bound)
    )
    return np.float64(counts)


def _search_floats(predicate: Callable[[Any], Any]) -> Values:
    """Return the least float where the monotone `predicate` is true, in 64 bisections.

    The bits of a positive float, read as an integer, increase with its value.
    """

    def convert_to_float(rank: Any) -> Values:
        return np.copysign(abs(rank).view(np.float64), rank)

    max_rank = np.float64(np.inf).view(np.int64)
    rank = _bisect_integers(lambda rank: predicate(convert_to_float(rank)), -max_rank, max_rank)
    # If the lowest finite float qualifies, the quantile has overflowed.
    return select_values(rank == 1 - max_rank, -np.inf, convert_to_float(rank))
