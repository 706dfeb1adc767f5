"""Frames and columns of other libraries, such as polars and pyarrow, in pandas' types."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from pyregs._frames.labels import sort_labels


def wrap_frame(data: Any) -> Any:
    """Return `data` as an eager narwhals frame, or None if narwhals does not support it."""
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def is_library_frame(data: Any) -> bool:
    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


def rename_native_columns(data: Any, names: Sequence[str]) -> Any:
    """Give the columns of a frame `names`, in order. The result is a frame of the same library."""
    frame = wrap_frame(data)
    return frame.rename(dict(zip(frame.columns, names))).to_native()


def filter_native_rows(data: Any, mask: np.ndarray) -> Any:
    """Select the rows where `mask` is True. The result is a frame of the same library."""
    return wrap_frame(data)[np.flatnonzero(mask)].to_native()


def from_other_library(data: Any) -> Any:
    """Convert a frame to pandas, and a column to an array. Return anything else unchanged."""
    if isinstance(data, np.ndarray | list):
        return data  # narwhals takes 30 µs to reject these, which matters inside a bootstrap.
    if (frame := wrap_frame(data)) is not None:
        columns = {column.name: convert_column(column) for column in frame.iter_columns()}
        # A nested column converts to a matrix, which pandas holds as one object for each row.
        return pd.DataFrame(
            {name: array if array.ndim == 1 else list(array) for name, array in columns.items()}
        )
    if hasattr(data, "__arrow_c_array__") and hasattr(data, "to_pandas"):
        return convert_arrow_array(data)
    column = nw.from_native(data, pass_through=True, series_only=True)
    return convert_column(column) if isinstance(column, nw.Series) else data


def convert_arrow_array(array: Any) -> Any:
    """Convert a pyarrow array. A dictionary array keeps the order of its levels."""
    column = array.to_pandas(date_as_object=False, integer_object_nulls=True)
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def convert_column(column: Any) -> Any:
    """Convert a narwhals series to a numpy or pandas array of the same type."""
    dtype = column.dtype
    if column.implementation.is_pyarrow():
        return convert_arrow_array(column.to_native())
    if isinstance(dtype, nw.Enum):
        return pd.Categorical(column.to_list(), dtype.categories)
    if dtype == nw.Categorical:  # polars gives these levels no order of their own.
        labels = column.to_list()
        return pd.Categorical(labels, sort_labels(set(labels) - {None}))
    if dtype == nw.Datetime and dtype.time_zone is not None:
        return pd.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(dtype.time_zone).array
    if dtype in (nw.Int64, nw.UInt64) and column.null_count():
        integers = column.fill_null(0).to_numpy()  # With nulls, to_numpy rounds to float64.
        return pd.arrays.IntegerArray(integers, column.is_null().to_numpy())
    return column.to_numpy()
