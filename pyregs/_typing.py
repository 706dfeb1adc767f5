"""Type aliases for the public signatures and the solvers."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse


class ColumnarFrame(Protocol):
    """A frame of another library that narwhals supports, such as polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


type VectorLike = Sequence[Any] | np.ndarray | pd.Series | pd.Index | pd.Categorical
"""One value for each row."""

type Numbers = float | VectorLike
"""One or more numbers."""

type DataLike = pd.DataFrame | ColumnarFrame | Mapping[str, Any] | np.ndarray
"""What `data=` and `newdata=` accept."""

type MatrixLike = DataLike | VectorLike | sparse.sparray | sparse.spmatrix
"""What `x=` and `newx=` accept."""

type RowValues = str | VectorLike
"""A value for each row, or an R expression in the data's columns: `weights`, `offset`, `subset`."""

type Selector = int | str | slice | VectorLike
"""Indices from 0, names, or a boolean mask."""

type DenseOrSparse = np.ndarray | sparse.csc_array
"""A validated float64 matrix."""
