"""Calls of the user's own functions, and the proof that one is row-wise.

A function is row-wise if its value for a row depends on that row alone. No test can show that for
all inputs, so it is checked on the rows at hand whenever the function meets other rows than those
of the fit: in prediction, and in each split of a cross-validation. A fit calls the function once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyregs._exceptions import FormulaError
from pyregs._formula.arguments import explain_errors
from pyregs._frames.values import (
    Factor,
    TypedValue,
    copy_value,
    find_missing_rows,
    is_logical,
    is_text,
    to_numeric,
    to_typed_value,
)

# Vectorized code may round differently on arrays of another length.
_ROUNDING_TOLERANCE = 1e-12


def to_python(value: TypedValue, is_vector: bool = True) -> Any:
    """Convert to a numpy array; or, unless `is_vector`, a single value to a Python scalar."""
    if isinstance(value, Factor) and is_text(value):
        array = value.to_labels()
    elif is_logical(value) and not find_missing_rows(value).any():
        array = to_numeric(value, "an argument") == 1
    else:
        array = to_numeric(value, "an argument")
    if is_vector or array.size != 1:
        return array
    item = array.item()
    return int(item) if isinstance(item, float) and item.is_integer() else item


@dataclass(frozen=True, eq=False)
class UserCall:
    """One call of a function, with its arguments and its result."""

    text: str
    function: Callable[..., Any]
    keywords: tuple[str, ...]
    """For each argument, its name, or "" if it is positional."""
    arguments: tuple[Any, ...]
    is_row_argument: tuple[bool, ...]
    """For each argument, whether it has a value for each row."""
    result: TypedValue

    def __getitem__(self, rows: np.ndarray) -> UserCall:
        arguments = tuple(
            argument[rows] if is_row else copy_value(argument)
            for argument, is_row in zip(self.arguments, self.is_row_argument)
        )
        return replace(self, arguments=arguments, result=self.result[rows])

    def check_row_wise(self) -> None:
        """Raise unless these rows alone give the result that they got among all rows."""
        self._check_equal(self._call_function(self.arguments), self.result)

    def evaluate_new_rows(self, values: Sequence[TypedValue]) -> TypedValue:
        """Evaluate on new rows, if joining them to the fitted rows changes no row's result."""
        row_count = max(len(value) for value, is_row in zip(values, self.is_row_argument) if is_row)
        new_arguments = list(self.arguments)
        joint_arguments = list(self.arguments)
        for index in np.flatnonzero(self.is_row_argument):
            array = to_python(values[index])
            new_arguments[index] = np.broadcast_to(array, (row_count, *array.shape[1:]))
            joint_arguments[index] = np.concatenate([self.arguments[index], new_arguments[index]])
        result = self._call_function(new_arguments)
        joint_result = self._call_function(joint_arguments)
        self._check_equal(joint_result[: len(self.result)], self.result)
        self._check_equal(joint_result[len(self.result) :], result)
        return result

    def _call_function(self, arguments: Sequence[Any]) -> TypedValue:
        return call_user_function(self.text, self.function, self.keywords, arguments)

    def _check_equal(self, actual: TypedValue, expected: TypedValue) -> None:
        if not _is_equal(actual, expected):
            raise FormulaError(
                f"The value of {self.text} for one row depends on the other rows, or on more than "
                "its arguments, so it cannot be repeated on new rows. Write any summary in the "
                "formula, as in I(x - mean(x)), or make the result a column of the data."
            )


def call_user_function(
    text: str, function: Callable[..., Any], keywords: Sequence[str], arguments: Sequence[Any]
) -> TypedValue:
    # The function gets copies, which it may change.
    copies = [np.array(item) if isinstance(item, np.ndarray) else item for item in arguments]
    args = [item for keyword, item in zip(keywords, copies) if not keyword]
    kwargs = {keyword: item for keyword, item in zip(keywords, copies) if keyword}
    with explain_errors(text):
        result = function(*args, **kwargs)
    return to_typed_value(result, text)


def _is_equal(actual: TypedValue, expected: TypedValue) -> bool:
    first = to_python(actual)
    second = to_python(expected)
    if first.shape != second.shape:
        return False
    if is_text(actual) or is_text(expected):
        is_missing = find_missing_rows(actual) & find_missing_rows(expected)
        return bool(np.all((first == second) | is_missing))
    finite = np.abs(second[np.isfinite(second)].astype(float))
    typical_size = np.median(finite) if finite.size else 0
    return np.allclose(
        first, second, _ROUNDING_TOLERANCE, _ROUNDING_TOLERANCE * typical_size, equal_nan=True
    )
