"""The `Design`: a model's checked numbers, and the way to build its columns for new rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._design.rows import Rows, take_optional
from pyregs._exceptions import DataError
from pyregs._frames.values import Value
from pyregs._validation import resolve_indices

INTERCEPT = "(Intercept)"
# Wider designs build their labels anew, so that the cache stays small.
_MAX_CACHED_LABELS = 100


@dataclass(frozen=True, eq=False)
class NewRows:
    """The columns, offset and labels of the rows to predict."""

    x: Any
    offset: np.ndarray | None
    index: pd.Index | None


@dataclass(frozen=True, eq=False)
class Design(ABC):
    x: Any
    """(n, p) floats, dense or CSC, all finite, with no column for the intercept."""
    y: Value | None
    response_name: str
    intercept: bool
    weights: np.ndarray | None
    offset: np.ndarray | None
    rows: Rows

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The name of each column of `x`."""

    @property
    @abstractmethod
    def groups(self) -> np.ndarray:
        """For each column, the index of its term in `group_names`."""

    @property
    def group_names(self) -> list[str]:
        return self.names

    @property
    @abstractmethod
    def needs_new_offset(self) -> bool:
        """Whether the offset was an argument, which `build_new_rows` omits."""

    @property
    def has_transformations(self) -> bool:
        """Whether any term is a function of the data's variables."""
        return False

    @property
    def is_data_dependent(self) -> bool:
        """Whether other training rows may give other columns, so that folds need `split_rows`."""
        return False

    @abstractmethod
    def build_new_rows(self, data: Any) -> NewRows:
        """Build the columns for new data. A row with a missing value stays, and holds NaN."""

    @abstractmethod
    def get_used_arguments(self) -> dict[str, Any]:
        """Return the arguments that fit the same rows again, from what the design holds."""

    @abstractmethod
    def select_rows(self, rows: np.ndarray) -> Design:
        """Select `rows`, and keep the columns as they are."""

    def evaluate_offset(self, data: Any) -> np.ndarray:
        """Evaluate the argument `offset` on new data, if it is text whose variables are there."""
        raise ValueError("The fit was given offset=, so new rows need newoffset=.")

    def evaluate_response(self, data: Any) -> np.ndarray:
        """Evaluate the numeric response on new rows, which needs a formula."""
        raise DataError("A test error needs a fit from a formula, and newdata with its response.")

    def split_rows(self, train: np.ndarray, test: np.ndarray) -> tuple[Design, NewRows]:
        """Return a design that learned from `train` alone, and its columns for `test`."""
        return self.select_rows(train), self.get_fitted_rows(test)

    def subtract_offset(self, y: np.ndarray) -> np.ndarray:
        return y if self.offset is None else y - self.offset

    def get_fitted_rows(self, rows: np.ndarray | None = None) -> NewRows:
        if rows is None:
            return NewRows(self.x, self.offset, self.rows.labels)
        return NewRows(self.x[rows], take_optional(self.offset, rows), None)

    def check_unchanged(self) -> None:  # noqa: B027
        """Raise if `x` is the user's own array, and it has changed since the fit."""

    def resolve_column_indices(self, argument: str, columns: Any) -> np.ndarray:
        has_names = np.asarray(columns).dtype.kind in "UO"
        return resolve_indices(argument, columns, self.x.shape[1], self.names if has_names else ())

    @cached_property
    def _labels(self) -> pd.Index:
        names = (INTERCEPT, *self.names)
        return _build_cached_index(names) if len(names) <= _MAX_CACHED_LABELS else pd.Index(names)

    def get_labels(self, intercept: bool) -> pd.Index:
        return self._labels.view() if intercept else self._labels[1:]

    def check_values(self, total: float) -> None:
        """Check the weights, the offset, and `x` unless `total`, a sum over it, is finite."""
        if not math.isfinite(total):
            for index, values in _iter_nonfinite_columns(self.x):
                check_finite(values, self.names[index])
        if self.offset is not None:
            check_finite(self.offset, "offset")
        if self.weights is not None:
            check_weights(self.weights)


@lru_cache(maxsize=64)
def _build_cached_index(names: tuple[str, ...]) -> pd.Index:
    """Building an Index is a large part of a small fit, and resampling repeats the same names."""
    return pd.Index(names)


def _iter_nonfinite_columns(x: Any) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the index and the stored values of each column whose sum is not finite."""
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.ones(x.shape[0]) @ x
    for index in np.flatnonzero(~np.isfinite(sums)):
        column = x[:, [index]]
        yield index, column.data if sparse.issparse(column) else column


def check_weights(weights: np.ndarray) -> None:
    check_finite(weights, "weights")
    if weights.min() < 0:
        raise DataError(f"weights cannot be negative, but one is {weights.min():g}.")
    if not weights.any():
        raise DataError("Every weight is zero, so there are no rows to fit.")


def check_finite(values: np.ndarray, name: str) -> None:
    if np.isfinite(values).all():
        return
    if np.isinf(values).any():
        raise DataError(f"{name} holds an infinite value. Drop or replace it.")
    raise DataError(
        f"{name} holds a missing value (NaN). Drop those rows with na_omit, or use a formula."
    )


def reject_infinite(x: Any, names: list[str]) -> None:
    """Raise if the columns for new data hold an infinite value. NaN is allowed."""
    for index, values in _iter_nonfinite_columns(x):
        if np.isinf(values).any():
            raise DataError(f"In the new data, {names[index]} holds an infinite value.")
