"""R's number formats, for printouts and for the labels of terms and levels."""

import math
import sys
from collections.abc import Iterable

import numpy as np

EPSILON = sys.float_info.epsilon
MAX_EXACT_INTEGER = 2**53
_INFINITY_LABELS = frozendict({math.inf: "Inf", -math.inf: "-Inf"})
_MAX_DECIMALS = 300  # A larger power of ten would overflow.


def _count_significant_digits(value: float, max_digits: int) -> tuple[int, int]:
    """Return the digits that show `value` to `max_digits` digits, and its decimal exponent."""
    mantissa, exponent = f"{abs(value):.{max_digits - 1}e}".split("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)


def _choose_format_spec(values: list[float], digits: int) -> str:
    """Choose fixed notation, unless scientific notation is narrower."""
    decimals = 0
    mantissa_decimals = 0
    integer_width = 0
    exponent_width = len("e+00")
    for value in values:
        digit_count, exponent = _count_significant_digits(value, digits)
        decimals = max(decimals, digit_count - exponent - 1)
        mantissa_decimals = max(mantissa_decimals, digit_count - 1)
        integer_width = max(integer_width, max(exponent, 0) + (2 if value < 0 else 1))
        if abs(exponent) >= 100:
            exponent_width = len("e+100")
    fixed_width = integer_width + _get_fraction_width(decimals)
    leading_width = 2 if min(values, default=0) < 0 else 1
    scientific_width = leading_width + _get_fraction_width(mantissa_decimals) + exponent_width
    return f".{decimals}f" if fixed_width <= scientific_width else f".{mantissa_decimals}e"


def _get_fraction_width(decimals: int) -> int:
    return decimals + 1 if decimals else 0


def format_numbers(values: Iterable[float], digits: int = 7, missing: str = "NA") -> list[str]:
    """Format as R's `format` does: in one notation, each value to at least `digits` digits."""
    numbers = [float(value) + 0.0 for value in values]  # Adding zero turns -0.0 into 0.0.
    spec = _choose_format_spec(list(filter(math.isfinite, numbers)), digits)
    return [
        format(number, spec) if math.isfinite(number) else _INFINITY_LABELS.get(number, missing)
        for number in numbers
    ]


def format_number(value: float, digits: int = 7, missing: str = "NA") -> str:
    return format_numbers([value], digits, missing)[0]


def round_significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}")


@np.errstate(over="ignore", invalid="ignore")
def round_to_nearest(x: np.ndarray, decimals: int) -> np.ndarray:
    """Select the nearer of the two candidates, as R's ``?round`` describes. A tie goes to even.

    numpy rounds the scaled value, so it takes 0.15, which is stored as 0.1499..., for a tie.
    """
    magnitude = np.abs(x)
    scaled = magnitude * 10.0**decimals
    lower = np.floor(scaled) / 10.0**decimals
    upper = np.ceil(scaled) / 10.0**decimals
    lower_gap = magnitude - lower
    upper_gap = upper - magnitude
    is_lower = np.where(lower_gap == upper_gap, np.floor(scaled) % 2 == 0, lower_gap < upper_gap)
    rounded = np.copysign(np.where(is_lower, lower, upper), x)
    return np.where(scaled < MAX_EXACT_INTEGER, rounded, x)


def round_as_r(values: Iterable[float], decimals: int) -> list[float]:
    """Round for a printout, which shows no sign on zero."""
    rounded = round_to_nearest(np.fromiter(values, float), min(decimals, _MAX_DECIMALS))
    return (rounded + 0.0).tolist()


def round_to_largest(values: Iterable[float], digits: int) -> list[float]:
    """Round to `digits` digits of the largest value, so that rounding errors print as 0."""
    numbers = [float(value) for value in values]
    largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0)
    decimals = max(0, math.floor(digits - math.log10(largest) + 0.5)) if largest else digits
    return round_as_r(numbers, decimals)


def format_p_values(values: Iterable[float], digits: int, missing: str = "NA") -> list[str]:
    """Format as R's `format.pval` does: small values apart from the rest, tiny ones as a bound."""
    numbers = [float(value) for value in values]
    min_fixed = 1e-4 if digits > 1 else 1e-3
    cells: dict[float, str] = {}
    for low, high in ((EPSILON, min_fixed), (min_fixed, math.inf)):
        group = [number for number in numbers if low <= number < high]
        cells.update(zip(group, format_numbers(group, digits)))
    bound = _format_p_value_bound(digits, max(map(len, cells.values()), default=0))
    return [missing if math.isnan(number) else cells.get(number, bound) for number in numbers]


def _format_p_value_bound(digits: int, cell_width: int) -> str:
    """Format "< 2.2e-16" to fit beside the other cells, if there are any."""
    digits = max(1, digits - 2)
    if cell_width and digits + len("< e-16") > cell_width:
        digits = max(1, min(digits, cell_width - len("< .e-16")))
    is_narrow = digits == 1 and cell_width <= len("<2e-16")
    return ("<" if is_narrow else "< ") + format_number(EPSILON, digits)
