"""R's types of vector, and the conversion of the user's columns to them.

A `Value` is what a model uses: float64 numbers with NaN for NA, a `Factor` or a `Matrix`. Text and
logical vectors are factors. A `TypedValue` also keeps what float64 would lose and an expression
needs: `Times`, float32, and integers (as objects, if some are missing).
"""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._exceptions import FormulaError
from pyregs._frames.labels import format_label, reject_numeric_text, sort_labels
from pyregs._frames.libraries import convert_arrow_array, from_other_library
from pyregs._frames.times import Times, convert_times
from pyregs._numbers import MAX_EXACT_INTEGER
from pyregs._validation import format_items

"""float64 represents every integer up to this one."""
_TIME_TYPES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


@dataclass(frozen=True, eq=False)
class Factor:
    codes: np.ndarray
    """Indices into `levels`; -1 is NA."""
    levels: tuple[str, ...]
    kind: Literal["factor", "ordered", "text", "logical"] = "factor"
    originals: tuple[Any, ...] = ()
    """The levels as the user gave them, if they were not text."""
    contrasts: Any = None
    """The coding that `C()` or `contrasts=` asked for; None for R's default."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Factor:
        return Factor(self.codes[rows], self.levels, self.kind, self.originals, self.contrasts)

    def map_levels(self, level_values: Sequence[Any] | np.ndarray, missing: Any) -> np.ndarray:
        """Return, for each row, the entry of `level_values` for its level, or else `missing`."""
        return np.append(level_values, np.array([missing]))[self.codes]

    def to_labels(self) -> np.ndarray:
        return self.map_levels(np.array(self.levels, dtype=object), None)

    def to_categorical(self) -> pd.Categorical:
        categories = list(self.originals or self.levels)
        return pd.Categorical.from_codes(self.codes, categories, self.kind == "ordered")

    @cached_property
    def _code_counts(self) -> list[int]:
        """The number of rows with NA, and then with each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1).tolist()

    @property
    def has_missing(self) -> bool:
        return self._code_counts[0] > 0

    def count_levels(self) -> np.ndarray:
        return np.array(self._code_counts[1:], dtype=np.intp)

    def recode_levels(self, levels: Sequence[str]) -> Factor:
        """Recode on `levels`. A value that is not among them becomes NA."""
        new_codes = {level: code for code, level in enumerate(levels)}
        recoding = np.array([new_codes.get(level, -1) for level in self.levels], dtype=np.intp)
        by_level = dict(zip(self.levels, self.originals))
        originals = tuple(by_level.get(level, level) for level in levels) if by_level else ()
        codes = self.map_levels(recoding, -1)
        return Factor(codes, tuple(levels), self.kind, originals, self.contrasts)

    def merge_equal_levels(self) -> Factor:
        distinct_levels = list(dict.fromkeys(self.levels))
        if len(distinct_levels) == len(self.levels):
            return self
        return self.recode_levels(distinct_levels)

    def drop_unused_levels(self) -> Factor:
        counts = self._code_counts[1:]
        if self.kind == "logical" or all(counts):
            return self
        return self.recode_levels([level for level, count in zip(self.levels, counts) if count])


@dataclass(frozen=True, eq=False)
class Matrix:
    values: np.ndarray
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Matrix:
        return Matrix(self.values[rows], self.names)

    @property
    def is_numbered(self) -> bool:
        """Whether the columns have numbers in place of names."""
        return all(name == str(number) for number, name in enumerate(self.names, 1))


type Value = np.ndarray | Factor | Matrix
type TypedValue = Value | Times


def make_logical(is_true: np.ndarray, is_missing: np.ndarray | bool = False) -> Factor:
    return Factor(np.where(is_missing, -1, is_true), ("FALSE", "TRUE"), "logical", (False, True))


def make_numbered_matrix(values: np.ndarray) -> Matrix:
    return Matrix(values, tuple(str(index + 1) for index in range(values.shape[1])))


def make_text(items: Any) -> Factor:
    if not isinstance(items, pd.api.extensions.ExtensionArray):
        items = np.asarray(items, dtype=object)
    codes, distinct_items = pd.factorize(items)
    labels = tuple(map(format_label, distinct_items.tolist()))
    return Factor(codes, labels, "text").recode_levels(sort_labels(set(labels)))


def is_logical(value: TypedValue) -> bool:
    return isinstance(value, Factor) and value.kind == "logical"


def is_text(value: TypedValue) -> bool:
    """Return whether `value` holds labels: whether it is text or a factor."""
    return isinstance(value, Factor) and value.kind != "logical"


def to_factor(data: Any, name: str) -> Factor:
    """Convert any vector to a factor with the levels that occur, in R's order."""
    value = to_typed_value(data, name)
    if isinstance(value, Matrix):
        raise FormulaError(f"{name} must be one column, but has {len(value.names)}.")
    if isinstance(value, Factor):
        kind: Any = "ordered" if value.kind == "ordered" else "factor"
        return Factor(value.codes, value.levels, kind, value.originals).drop_unused_levels()
    if isinstance(value, Times):
        codes, times = pd.factorize(value.to_index(), sort=True)
        return Factor(codes, tuple(map(format_label, times)))
    codes, numbers = pd.factorize(value, sort=True)
    labels = tuple(map(format_label, numbers))
    originals = tuple(int(label) if _is_integer_label(label) else float(label) for label in labels)
    # Fractions that agree to 15 digits share a label, and so a level.
    return Factor(codes, labels, "factor", originals).merge_equal_levels()


def _is_integer_label(label: str) -> bool:
    return label.removeprefix("-").isdigit()


def list_labels(value: TypedValue) -> list[str]:
    """List the values that are not missing, as text."""
    labels = to_factor(value, "A list of labels").to_labels()
    return [label for label in labels if label is not None]


def to_numeric(value: TypedValue, name: str) -> np.ndarray:
    """Return the numbers of a vector or matrix as float64. A logical is 0 or 1."""
    if isinstance(value, np.ndarray):
        return value.astype(float, copy=False)
    if isinstance(value, Matrix):
        return value.values
    if isinstance(value, Times):
        return value.days
    if value.kind == "logical":
        return value.map_levels([0.0, 1.0], np.nan)
    if value.kind == "text":
        reject_numeric_text(value.levels, value.count_levels(), name)
    raise FormulaError(
        f"{name} must be numbers, but holds {'text' if value.kind == 'text' else 'a factor'}: "
        f"{format_items(value.levels, 4)}."
    )


def find_missing_rows(value: TypedValue) -> np.ndarray:
    if isinstance(value, Factor):
        return value.codes < 0
    is_missing = np.isnan(to_numeric(value, ""))
    return is_missing.any(axis=1) if isinstance(value, Matrix) else is_missing


def has_missing(value: Value) -> bool:
    if isinstance(value, np.ndarray):
        # Squares cannot cancel, so their sum is NaN only if a value is. It takes one pass.
        return math.isnan(np.vdot(value, value))
    return value.has_missing if isinstance(value, Factor) else bool(np.isnan(value.values).any())


def copy_value(value: Any) -> Any:
    """Copy the parts of a `TypedValue` that may share memory with the user's data."""
    if isinstance(value, Matrix):
        return Matrix(value.values.copy(order="K"), value.names)
    return value.copy() if isinstance(value, np.ndarray) else value


def take_snapshot(data: Any) -> Any:
    """Copy the user's object, so that assignments to it do not reach the copy."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.copy(deep=False)  # pandas copies on write.
    if isinstance(data, np.ndarray | list | pd.api.extensions.ExtensionArray):
        return data.copy()
    if type(data) is dict:
        return {key: take_snapshot(item) for key, item in data.items()}
    return data


def to_value(data: Any, name: str) -> Value:
    """Convert a column, matrix or scalar. The result may share memory with `data`.

    A vector becomes float64, except for integers that this could merge. `to_numeric` rounds those.
    """
    value = to_typed_value(data, name)
    if not isinstance(value, np.ndarray):
        return value.days if isinstance(value, Times) else value
    numbers = value.astype(float, copy=False)
    # The sum of squares is a bound on the largest value that takes one pass.
    if value.dtype.kind == "f" or np.vdot(numbers, numbers) < MAX_EXACT_INTEGER**2:
        return numbers
    return value if (np.abs(numbers) >= MAX_EXACT_INTEGER).any() else numbers


def to_typed_value(data: Any, name: str) -> TypedValue:
    """Convert as `to_value` does, but keep times, float32 and integers."""
    if type(data) is np.ndarray:
        if data.ndim == 1 and data.dtype.kind in "fiu":
            return data
        return _convert_array(data, name)
    if isinstance(data, Factor | Matrix | Times):
        return data
    if isinstance(data, pd.Series | pd.Index):
        return to_typed_value(data.array, name)
    if isinstance(data, pd.Categorical):
        return _convert_categorical(data)
    if isinstance(data, pd.DataFrame):
        return _convert_frame(data, name)
    if isinstance(data, pd.api.extensions.ExtensionArray):
        if isinstance(data.dtype, pd.ArrowDtype):
            return to_typed_value(convert_arrow_array(data.__arrow_array__()), name)
        if type(data) is pd.arrays.NumpyExtensionArray or isinstance(data, pd.arrays.SparseArray):
            return to_typed_value(np.asarray(data), name)
        return _convert_array(data, name)
    return to_typed_value(_convert_container(data), name)


def _convert_container(data: Any) -> Any:
    if isinstance(data, np.ma.MaskedArray):
        if data.dtype.kind in "fmM":
            missing = np.array("NaN" if data.dtype.kind == "f" else "NaT").astype(data.dtype)
            return np.asarray(data.filled(missing))
        return np.where(np.ma.getmaskarray(data), None, np.asarray(data).astype(object))
    if sparse.issparse(data):
        return data.toarray()
    if isinstance(data, np.ndarray | np.generic | range):
        return np.array(data, ndmin=1, copy=None)
    converted = from_other_library(data)
    if converted is not data:
        return converted
    if hasattr(data, "__array__"):
        return np.array(data, ndmin=1, copy=None)
    # With dtype=object, one stray word does not turn a list of numbers into text.
    return np.array(data, dtype=object, ndmin=1)


def _convert_categorical(data: pd.Categorical) -> Factor:
    categories = data.categories
    originals = tuple(categories.tolist())
    has_floats = bool(originals) and isinstance(originals[0], float)
    labels = tuple(map(format_label, categories.array if has_floats else originals))
    # pd.cut marks its intervals as ordered, and R's cut does not.
    is_ordered = data.ordered and not isinstance(categories, pd.IntervalIndex)
    codes = data.codes.astype(np.intp)
    factor = Factor(codes, labels, "ordered" if is_ordered else "factor", originals)
    return factor.merge_equal_levels()


def _convert_frame(frame: pd.DataFrame, name: str) -> TypedValue:
    if frame.shape[1] == 1:
        return to_typed_value(frame.iloc[:, 0], name)
    columns = [
        to_numeric(to_typed_value(column, f"{name}: {label}"), f"{name}: {label}")
        for label, column in frame.items()
    ]
    values = np.array(columns).reshape(len(columns), len(frame)).T
    return Matrix(values, tuple(map(str, frame.columns)))


def _convert_array(values: Any, name: str) -> TypedValue:
    if values.ndim > 2:
        raise FormulaError(f"{name} must be a vector or a matrix, but has shape {values.shape}.")
    if values.ndim == 2 and values.shape[1] != 1:
        numbers = to_numeric(to_typed_value(values.ravel(), name), name)
        return make_numbered_matrix(numbers.reshape(values.shape))
    if values.ndim != 1:
        return to_typed_value(values.reshape(-1), name)
    is_missing = np.asarray(pd.isna(values))
    if is_missing.all() and values.dtype.kind not in "mM":
        return np.full(len(values), np.nan)
    present = values[~is_missing] if is_missing.any() else values
    if values.dtype.kind in "mM" or isinstance(present[0], _TIME_TYPES):
        try:
            return convert_times(values)
        except (ValueError, TypeError) as error:
            raise FormulaError(f"{name} is not a column of times: {error}.") from error
    kind = pd.api.types.infer_dtype(present)
    if kind == "boolean":
        is_true = np.zeros(len(values), dtype=bool)
        is_true[~is_missing] = np.asarray(present, dtype=bool)
        return make_logical(is_true, is_missing)
    is_mixed = kind.startswith("mixed")
    if kind in ("integer", "floating", "mixed-integer-float", "decimal") or (
        is_mixed and all(isinstance(item, Real | np.bool_) for item in present)
    ):
        return _convert_numbers(present, is_missing)
    if kind == "string" or (is_mixed and all(map(np.isscalar, present))):
        return make_text(values)
    example = " ".join(repr(present[0]).split())
    raise FormulaError(
        f"{name} holds values such as {example:.60}, which are not real numbers, text, "
        "logicals or dates. Convert them first."
    )


def _convert_numbers(present: Any, is_missing: np.ndarray) -> np.ndarray:
    """Convert nullable or boxed numbers to float64, except float32 and large integers."""
    numbers = np.asarray(present, dtype=float)
    if isinstance(present[0], np.float32) and np.array_equal(numbers.astype(np.float32), numbers):
        numbers = numbers.astype(np.float32)
    elif isinstance(present[0], Integral) and np.abs(numbers).max() >= MAX_EXACT_INTEGER:
        numbers = np.asarray(present, dtype=object)
    result = np.full(len(is_missing), np.nan, dtype=numbers.dtype)
    result[~is_missing] = numbers
    return result
