"""A design built from a matrix of numbers and a response."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._design.design import Design, NewRows, reject_infinite
from pyregs._design.rows import Rows, take_optional
from pyregs._exceptions import DataError
from pyregs._frames.table import Table, is_table, make_default_names
from pyregs._frames.times import Times
from pyregs._frames.values import Value, to_numeric, to_typed_value
from pyregs._validation import format_items, format_suggestion

# A larger x is not copied, which halves a fit's memory. The design keeps a checksum instead.
MAX_COPIED_CELLS = 2_000_000
# Another number of BLAS threads rounds the same checksum differently, by up to this fraction.
_CHECKSUM_TOLERANCE = 1e-14


@dataclass(frozen=True, eq=False)
class ArrayDesign(Design):
    column_names: tuple[str, ...] | None
    checksum: np.ndarray | None
    """None if `x` is a copy."""

    @cached_property
    def names(self) -> list[str]:
        return list(self.column_names or make_default_names(self.x.shape[1]))

    @property
    def groups(self) -> np.ndarray:
        return np.arange(self.x.shape[1])

    @property
    def needs_new_offset(self) -> bool:
        return self.offset is not None

    def build_new_rows(self, data: Any) -> NewRows:
        return match_model_columns(self, data, has_names=self.column_names is not None)

    def get_used_arguments(self) -> dict[str, Any]:
        self.check_unchanged()
        x = self.x
        if self.column_names is not None:
            x = pd.DataFrame(x, self.rows.labels, self.names, copy=False)
        y = label_response(self)
        return {"x": x, "y": y, "weights": self.weights, "offset": self.offset, "subset": None}

    def select_rows(self, rows: np.ndarray) -> ArrayDesign:
        return replace(
            self,
            x=self.x[rows],
            y=take_optional(self.y, rows),
            weights=take_optional(self.weights, rows),
            offset=take_optional(self.offset, rows),
            rows=self.rows.select_rows(rows),
            checksum=None,
        )

    def check_unchanged(self) -> None:
        if self.checksum is None:
            return
        checksum = _compute_checksum(self.x)
        if np.array_equal(checksum, self.checksum):
            return
        bounds = np.sqrt(np.einsum("ij,ij->j", self.x, self.x) * len(self.x))
        is_close = np.abs(checksum - self.checksum) <= _CHECKSUM_TOLERANCE * bounds
        if not is_close.all() or np.isinf(checksum).any():
            raise DataError(
                "x has changed since the fit, which kept no copy of so large an array. "
                "Fit again, or pass x.copy()."
            )


def label_response(design: Design) -> Any:
    """Return the response as an argument `y` that keeps its name and row labels."""
    if isinstance(design.y, np.ndarray) and design.rows.index is not None:
        return pd.Series(design.y, design.rows.labels, name=design.response_name)
    return design.y


def _compute_checksum(x: Any) -> np.ndarray:
    """Sum each column, with unequal row weights so that a permutation of the rows shows."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.linspace(1, 2, x.shape[0], endpoint=False) @ x


def is_numeric_frame(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "fiub" for dtype in set(frame.dtypes.to_numpy()))


def as_matrix(x: Any, name: str, allow_times: bool = True) -> Any:
    """Convert to a float64 or CSC matrix. A dense one is not copied. A vector is one column."""
    if sparse.issparse(x):
        matrix = sparse.csc_array(x.reshape(-1, 1) if x.ndim == 1 else x, dtype=float, copy=True)
        matrix.sum_duplicates()
        return matrix
    if isinstance(x, pd.DataFrame):
        if is_numeric_frame(x):
            return x.to_numpy(dtype=float)
        columns = [_convert_numbers(column, str(label), allow_times) for label, column in x.items()]
        return np.array(columns).T
    if type(x) is np.ndarray and x.ndim == 2 and x.dtype.kind in "fiub":
        return x.astype(float, copy=False)
    matrix = _convert_numbers(x, name, allow_times)
    return matrix[:, None] if matrix.ndim == 1 else matrix


def _convert_numbers(data: Any, name: str, allow_times: bool) -> np.ndarray:
    value = to_typed_value(data, name)
    if isinstance(value, Times) and not allow_times:
        raise DataError(
            f"In the new data, {name} holds {value.type_name}, but in the fit it held numbers. "
            "Convert the column to that type."
        )
    return to_numeric(value, name)


def build_array_design(
    x: Any,
    y: Value,
    response_name: str,
    intercept: bool,
    weights: np.ndarray | None,
    offset: np.ndarray | None,
    rows: Rows,
) -> ArrayDesign:
    names = tuple(map(str, x.columns.tolist())) if isinstance(x, pd.DataFrame) else None
    matrix = as_matrix(x, "x")
    if not min(matrix.shape):
        raise DataError(f"x must have rows and columns, but has shape {matrix.shape}.")
    is_dense = isinstance(matrix, np.ndarray)
    is_shared = is_dense and matrix.size > MAX_COPIED_CELLS and matrix.flags.forc
    checksum = None
    if is_shared:
        cells = checksum = _compute_checksum(matrix)
    elif is_dense:
        matrix = matrix.copy(order="K")
        cells = matrix.ravel(order="K")
    else:
        cells = matrix.data
    design = ArrayDesign(
        matrix, y, response_name, intercept, weights, offset, rows, names, checksum
    )
    design.check_values(np.vdot(cells, cells))
    return design


def match_model_columns(design: Design, data: Any, has_names: bool) -> NewRows:
    """Read new data that holds the design's own columns: by name if both have names."""
    column_count = design.x.shape[1]
    index = None
    if isinstance(data, pd.Series):
        is_row = column_count > 1 or data.index.tolist() == design.names
        data = data.to_frame().T if is_row else data.to_frame(data.name or design.names[0])
    if is_table(data):
        table = Table(data, "The new data")
        data = table.to_frame()
        index = data.index
        if has_names and list(table.names) != design.names:
            data = data.iloc[:, _find_columns(design.names, table.names)]
    x = as_matrix(data, "x", allow_times=False)
    if x.shape[1] == 1 and column_count > 1 and np.ndim(data) == 1:
        x = as_matrix(x.T, "The new data")
    if x.shape[1] != column_count:
        raise DataError(
            f"The new data has {x.shape[1]} columns, but the fit has {column_count}: "
            f"{format_items(design.names)}."
        )
    reject_infinite(x, design.names)
    return NewRows(x, None, index)


def _find_columns(required: list[str], available: tuple[str, ...]) -> list[int]:
    indices = {name: index for index, name in enumerate(available)}
    for name in required:
        if name not in indices:
            raise DataError(
                f"The new data has no column {name!r}.{format_suggestion(name, available)} "
                f"Its columns are {format_items(available)}."
            )
    if len(set(required)) < len(required) or len(indices) < len(available):
        for name in required:
            if required.count(name) > 1 or available.count(name) > 1:
                raise DataError(f"More than one column is named {name!r}. Rename them.")
    return [indices[name] for name in required]
