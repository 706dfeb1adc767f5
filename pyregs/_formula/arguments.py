"""Conversion of the arguments of R's functions, which arrive as values."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pyregs._exceptions import FormulaError
from pyregs._formula.limits import MAX_BASIS_COLUMNS, check_limit, check_matrix_size
from pyregs._frames.values import Matrix, TypedValue, list_labels, to_numeric, to_typed_value
from pyregs._validation import check_integer

type State = dict[str, Any]
"""What one call learned from the fitted rows. It is empty on the first evaluation."""

type Scalar = TypedValue | float
"""An argument with one value. Only a default is a plain number."""


@contextmanager
def explain_errors(expression: str) -> Iterator[None]:
    """Name `expression` in any error about its arguments. As in R, log(-1) is silently NaN."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise FormulaError(f"Cannot compute {expression}: {str(error).rstrip('.')}.") from error


def convert_arguments(**arguments: Any) -> dict[str, Any]:
    """Convert the arguments of a call from Python to values. None selects the default."""
    return {
        name: to_typed_value(argument, name)
        for name, argument in arguments.items()
        if argument is not None
    }


def to_scalar(value: Scalar, argument: str) -> float:
    if isinstance(value, int | float):
        return value
    numbers = to_numeric(value, argument)
    if numbers.size != 1 or np.isnan(numbers).any():
        raise ValueError(f"{argument} must be one value")
    return numbers.item()


def to_flag(value: Scalar, argument: str) -> bool:
    return bool(to_scalar(value, argument))


def to_label(value: TypedValue, argument: str) -> str:
    labels = list_labels(value)
    if len(labels) != 1:
        raise ValueError(f"{argument} must be one value, but has {len(labels)}")
    return labels[0]


def to_column_count(value: Scalar, argument: str, row_count: int, minimum: int = 1) -> int:
    count = check_integer(argument, to_scalar(value, argument), minimum)
    check_limit("columns or intervals from one function", count, MAX_BASIS_COLUMNS)
    check_matrix_size(row_count, count)
    return count


def to_vector(value: TypedValue, argument: str = "an argument") -> np.ndarray:
    if isinstance(value, Matrix) and len(value.names) != 1:
        raise ValueError(f"{argument} must be one column, but has {len(value.names)}")
    return to_numeric(value, argument).reshape(-1)


def to_finite_vector(value: TypedValue, argument: str = "x") -> np.ndarray:
    """Convert to a vector that may hold NaN, but no infinite value."""
    numbers = to_vector(value, argument)
    if np.isinf(numbers).any():
        raise ValueError(f"{argument} holds an infinite value")
    return numbers


def drop_missing(numbers: np.ndarray) -> np.ndarray:
    present = numbers[~np.isnan(numbers)]
    if not present.size:
        raise ValueError("every value is missing")
    return present


def check_lengths(*values: TypedValue) -> int:
    """Return the common length. Unlike R, only a single value is recycled."""
    lengths = sorted({len(value) for value in values} - {1})
    if len(lengths) > 1:
        raise ValueError(f"the lengths {lengths[0]} and {lengths[-1]} differ")
    return lengths[0] if lengths else 1
