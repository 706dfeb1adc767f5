"""Access by name to the columns of the user's data, and the row labels that inputs must share."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._exceptions import DataError, FormulaError
from pyregs._frames.libraries import (
    convert_column,
    from_other_library,
    is_library_frame,
    wrap_frame,
)
from pyregs._numbers import MAX_EXACT_INTEGER

# pandas builds a Series for each column that is read, which is half the time of a small fit. One
# copy of many short columns costs less.
_MAX_COPIED_ROWS = 2_000
_COPIED_DTYPES = (np.dtypes.Float64DType, np.dtypes.Int64DType)


def make_default_names(count: int) -> list[str]:
    return [f"V{index + 1}" for index in range(count)]


def is_table(data: Any) -> bool:
    """Return whether `data` is a frame of any library, or a mapping of columns."""
    if isinstance(data, pd.DataFrame):
        return True
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    if isinstance(data, str | pd.Series) or sparse.issparse(data):  # A dok_array is a dict.
        return False
    return isinstance(data, Mapping) or is_library_frame(data)


class RowLabels:
    """The index that all pandas inputs of one call must share."""

    def __init__(self, index: pd.Index | None = None, owner: str = "the data") -> None:
        self.index = index
        self.owner = owner

    def check_index(self, data: Any, name: str) -> None:
        """Record the first pandas index, and raise if a later one of its length differs."""
        if not isinstance(data, pd.Series | pd.DataFrame):
            return
        if self.index is None:
            self.index = data.index
            self.owner = name
        elif len(data) == len(self.index) and not data.index.equals(self.index):
            raise DataError(
                f"The index of {name} differs from that of {self.owner}, so their rows may not "
                "match. Align them with .loc, or pass .array or .to_numpy() to pair the rows by "
                "position."
            )


class Table:
    """A view of a frame, a mapping of columns or a 2-D array. A column is converted when read.

    Attributes
    ----------
    names
        The column labels as text; V1, V2... for an array.
    index
        The row labels; None for a mapping, whose columns may differ in length.
    has_names
        False for an array.
    """

    def __init__(self, data: Any, argument: str = "data") -> None:
        self.has_names = True
        if isinstance(data, pd.Series):
            data = data.to_frame()
        elif isinstance(data, np.ndarray) and data.dtype.names:
            data = pd.DataFrame(data)
        elif isinstance(data, np.ndarray) and data.ndim == 2:
            data = pd.DataFrame(data, columns=make_default_names(data.shape[1]), copy=False)
            self.has_names = False
        self.index: pd.Index | None = None
        if isinstance(data, pd.DataFrame):
            labels = data.columns.tolist()
            self.index = data.index
        elif not is_table(data):
            raise TypeError(
                f"{argument} must be a DataFrame or a dict of columns, not "
                f"{type(data).__name__}. Read a file with pandas first."
            )
        elif isinstance(data, Mapping):
            labels = list(data)
        else:
            data = wrap_frame(data)
            labels = data.columns
            self.index = pd.RangeIndex(len(data))
        self._data = data
        self.names = tuple(map(str, labels))
        self._labels = labels
        self._indices = {name: index for index, name in enumerate(self.names)}
        self._columns: Any = None

    def __contains__(self, name: str) -> bool:
        return name in self._indices

    def __getitem__(self, name: str) -> Any:
        """Return a frame's column as an array, or a mapping's value as it is."""
        if len(self._indices) < len(self.names) and self.names.count(name) > 1:
            raise FormulaError(
                f"The data has {self.names.count(name)} columns named {name!r}. Rename them: "
                "data.columns = make_names(data.columns, unique=True)."
            )
        index = self._indices[name]
        if self._columns is not None:
            return self._columns[index]
        column = self._data[self._labels[index]]
        if isinstance(self._data, pd.DataFrame):
            return _get_array(column)
        return column if self.index is None else convert_column(column)

    def load_columns(self, names: Iterable[str]) -> None:
        """Read all columns of a pandas frame at once, if `names` has most of them."""
        column_count = len(self.names)
        used_count = len(self._indices.keys() & names)
        if not isinstance(self._data, pd.DataFrame) or 2 * used_count < column_count:
            return
        if len(self._data) <= _MAX_COPIED_ROWS and all(
            isinstance(dtype, _COPIED_DTYPES) for dtype in self._data.dtypes.tolist()
        ):
            columns = self._data.to_numpy(dtype=float).T
            if not (np.abs(columns) >= MAX_EXACT_INTEGER).any():
                self._columns = columns
                return
        frame = self._data.copy(deep=False)
        frame.columns = pd.RangeIndex(column_count)  # pandas looks up each text label again.
        self._columns = [_get_array(column) for _, column in frame.items()]

    def to_frame(self) -> pd.DataFrame:
        """Convert all columns to a new pandas frame."""
        if isinstance(self._data, pd.DataFrame):
            return self._data.copy(deep=False)
        if self.index is not None:
            return from_other_library(self._data)
        labels = RowLabels()
        columns = {}
        for label, column in self._data.items():
            labels.check_index(column, str(label))
            is_series = isinstance(column, pd.Series)
            columns[label] = column.array if is_series else from_other_library(column)
        is_one_row = bool(columns) and all(np.ndim(column) == 0 for column in columns.values())
        return pd.DataFrame(columns, index=[0] if is_one_row else labels.index)


def _get_array(column: pd.Series) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
