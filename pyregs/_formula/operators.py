"""R's operators on vectors. Comparisons propagate NA, and & and | are three-valued."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd

from pyregs._core.sequences import make_sequence
from pyregs._formula.arguments import check_lengths, to_scalar, to_vector
from pyregs._formula.limits import MAX_SEQUENCE_LENGTH, check_limit
from pyregs._frames.labels import format_label, parse_numbers
from pyregs._frames.times import Times, parse_times
from pyregs._frames.values import (
    Factor,
    Matrix,
    TypedValue,
    Value,
    find_missing_rows,
    is_text,
    make_logical,
    to_factor,
    to_numeric,
)
from pyregs._numbers import MAX_EXACT_INTEGER

_ARITHMETIC = frozendict(
    {
        "+": np.add,
        "-": np.subtract,
        "*": np.multiply,
        "/": np.divide,
        "^": np.power,
        "%%": np.mod,
        "%/%": np.floor_divide,
    }
)
_SIGN_FUNCTIONS = (np.abs, np.negative, np.positive)
_COMPARISONS = frozendict(
    {
        "==": np.equal,
        "!=": np.not_equal,
        "<": np.less,
        ">": np.greater,
        "<=": np.less_equal,
        ">=": np.greater_equal,
    }
)


def apply_infix(operator: str, left: TypedValue, right: TypedValue) -> TypedValue:
    left, right = align_times([left, right])
    if operator in _ARITHMETIC:
        result = apply_elementwise(_ARITHMETIC[operator], left, right)
        return _restore_time_type(operator, left, right, result)
    if operator in _COMPARISONS:
        return _compare_values(operator, left, right)
    if operator == "%in%":
        return make_logical(_match_values(left, right))
    if operator == ":":
        start = to_scalar(left, "each side of :")
        stop = to_scalar(right, "each side of :")
        return build_sequence(start, stop)
    return _apply_connective(operator.startswith("|"), left, right)


def apply_prefix(operator: str, operand: TypedValue) -> Value:
    if operator == "!":
        return make_logical(to_vector(operand) == 0, find_missing_rows(operand))
    return apply_elementwise(np.negative if operator == "-" else np.positive, operand)


def apply_elementwise(function: Callable[..., np.ndarray], *values: TypedValue) -> Value:
    if function in _SIGN_FUNCTIONS and _is_low_precision(values[0]):
        return function(values[0])  # The type stays, so that abs(x) == 0.1 holds as x == 0.1 does.
    check_lengths(*values)
    arrays = [to_numeric(value, "an argument") for value in values]
    matrices = [value for value in values if isinstance(value, Matrix)]
    if not matrices:
        return function(*arrays)
    result = function(*(array[:, None] if array.ndim == 1 else array for array in arrays))
    return Matrix(result, max((matrix.names for matrix in matrices), key=len))


def build_sequence(
    start: float | None, stop: float | None, step: float | None = None, length: float | None = None
) -> np.ndarray:
    """Compute R's ``seq``, within the limit of a formula. An omitted argument is None."""
    span = abs((1 if stop is None else stop) - (1 if start is None else start))
    count = span / abs(step or 1) if length is None else length
    check_limit("values in a sequence", count, MAX_SEQUENCE_LENGTH)
    return make_sequence(start, stop, step, length)


def align_times(values: Sequence[TypedValue]) -> list[TypedValue]:
    """If a value is a time, parse any text as times, and read naive times in the first zone."""
    times = [value for value in values if isinstance(value, Times) and not value.is_duration]
    if not times:
        return list(values)
    zone = next((value.zone for value in times if value.zone is not None), None)
    parsed = [convert_text_to_times(value) if is_text(value) else value for value in values]
    return [value.to_zone(zone) if isinstance(value, Times) else value for value in parsed]


def convert_text_to_times(text: TypedValue, time_format: str = "ISO8601") -> Times:
    factor = to_factor(text, "text")
    factor = factor.recode_levels([level for level in factor.levels if level.strip()])
    times = parse_times(factor.levels, time_format)
    return replace(times, days=factor.map_levels(times.days, np.nan))


def _restore_time_type(
    operator: str, left: TypedValue, right: TypedValue, result: Value
) -> TypedValue:
    """A time plus or minus days is a time, and the difference of two times is a duration."""
    times = [side for side in (left, right) if isinstance(side, Times) and not side.is_duration]
    if operator not in ("+", "-") or not times or not isinstance(result, np.ndarray):
        return result
    if len(times) == 2:
        return Times(result, is_duration=True) if operator == "-" else result
    return replace(times[0], days=result)


def convert_exactly(values: Sequence[TypedValue]) -> list[np.ndarray]:
    """Convert to vectors of one type: float64, or objects if float64 would round an integer."""
    vectors = [to_vector(value) for value in values]
    is_integer = [isinstance(value, np.ndarray) and value.dtype.kind != "f" for value in values]
    if not any(
        np.any(np.abs(vector) >= MAX_EXACT_INTEGER)
        for vector, has_integers in zip(vectors, is_integer)
        if has_integers
    ):
        return vectors
    return [
        np.asarray(value if has_integers else vector, dtype=object)
        for value, vector, has_integers in zip(values, vectors, is_integer)
    ]


def _is_low_precision(value: TypedValue) -> TypeGuard[np.ndarray]:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.dtype.itemsize < 8


def _convert_for_comparison(left: TypedValue, right: TypedValue) -> list[np.ndarray]:
    """Convert exactly; beside a float32 column, round to float32, so that it can equal 0.1."""
    vectors = convert_exactly([left, right])
    for side in (left, right):
        if _is_low_precision(side):
            return [vector.astype(side.dtype).astype(float) for vector in vectors]
    return vectors


def _compare_values(operator: str, left: TypedValue, right: TypedValue) -> Factor:
    check_lengths(left, right)
    if is_text(left) or is_text(right):
        operands = _encode_on_common_levels(operator, left, right)
    else:
        operands = _convert_for_comparison(left, right)
    is_missing = find_missing_rows(left) | find_missing_rows(right)
    return make_logical(_COMPARISONS[operator](*operands), is_missing)


def _encode_on_common_levels(operator: str, *sides: TypedValue) -> list[np.ndarray]:
    left, right = (
        side if isinstance(side, Factor) else to_factor(side, "each side") for side in sides
    )
    levels = tuple(dict.fromkeys(left.levels + right.levels))
    if operator not in ("==", "!="):
        ordered = next((side for side in (left, right) if side.kind == "ordered"), None)
        if ordered is None:
            raise ValueError(f"{operator} needs numbers or an ordered factor, not text")
        if unknown := [level for level in levels if level not in ordered.levels]:
            raise ValueError(f"{unknown[0]!r} is not a level")
        levels = ordered.levels
    return [left.recode_levels(levels).codes, right.recode_levels(levels).codes]


def _match_values(left: TypedValue, right: TypedValue) -> np.ndarray:
    """Compute `left %in% right`. As in R, NA matches NA, and a number matches its label."""
    if isinstance(left, Factor) and isinstance(right, Factor):
        is_match = left.recode_levels(to_factor(right, "the right side").levels).codes >= 0
    else:
        sides = [_convert_labels(side) if is_text(side) else side for side in (left, right)]
        numbers, candidates = _convert_for_comparison(*sides)
        # Hash the left side, which has a value for each row; the right may be a long sequence.
        codes, distinct = pd.factorize(numbers)
        found_codes = pd.Index(distinct, dtype=distinct.dtype).get_indexer(candidates)
        is_match = np.isin(codes, found_codes[found_codes >= 0])
    return is_match | (find_missing_rows(left) & find_missing_rows(right).any())


def _convert_labels(text: TypedValue) -> np.ndarray:
    """Return the number whose label each value is, or NaN."""
    factor = to_factor(text, "text")
    numbers = np.full(len(factor.levels), np.nan, dtype=object)
    for code, (level, number) in enumerate(zip(factor.levels, parse_numbers(factor.levels))):
        if level.isdecimal() and str(int(level)) == level:
            numbers[code] = int(level)
        elif format_label(number) == level:
            numbers[code] = number
    return factor.map_levels(numbers, np.nan)


def _apply_connective(is_or: bool, left: TypedValue, right: TypedValue) -> Factor:
    """One TRUE decides |, and one FALSE decides &, even beside NA."""
    check_lengths(left, right)
    is_left_missing = find_missing_rows(left)
    is_right_missing = find_missing_rows(right)
    is_left_decisive = ~is_left_missing & ((to_vector(left) != 0) == is_or)
    is_right_decisive = ~is_right_missing & ((to_vector(right) != 0) == is_or)
    is_decided = is_left_decisive | is_right_decisive
    return make_logical(is_decided == is_or, ~is_decided & (is_left_missing | is_right_missing))
