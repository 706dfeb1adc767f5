"""Which of the user's rows a fit uses, and the arguments that have a value for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyregs._exceptions import DataError
from pyregs._frames.libraries import from_other_library
from pyregs._frames.values import Factor, Matrix, TypedValue, to_numeric, to_typed_value
from pyregs._validation import format_items, resolve_indices

# With more rows than this, a subset of only 0 and 1 for every row is a mask written as numbers.
_MAX_ROWS_FOR_BINARY_INDICES = 12


@dataclass(frozen=True, eq=False)
class Rows:
    index: pd.Index | None
    """The labels of all the rows given; None if they came as arrays."""
    used: np.ndarray | None = None
    """The indices of the fitted rows; None for all."""
    omitted: np.ndarray | None = None
    """A mask over the rows of the subset: those dropped for a missing value."""
    padded: np.ndarray | None = None
    """Under na.exclude, the indices of the whole subset. Results are NaN where it is `omitted`."""

    @property
    def labels(self) -> pd.Index | None:
        """The labels of the fitted rows."""
        return self.index if self.index is None or self.used is None else self.index[self.used]

    @property
    def omitted_count(self) -> int:
        return 0 if self.omitted is None else int(self.omitted.sum())

    def select_rows(self, rows: np.ndarray) -> Rows:
        return Rows(self.index, rows if self.used is None else self.used[rows])

    def __getstate__(self) -> dict[str, Any]:
        """Overwrite each label that no result shows with one that a result does show."""
        index = self.index
        if index is None or isinstance(index, pd.RangeIndex):
            return vars(self)
        sources = np.arange(len(index))
        visible = self.used if self.padded is None else self.padded
        if visible is not None:
            sources[~np.isin(sources, visible)] = visible[0]
        index = index.take(sources)
        if isinstance(index, pd.MultiIndex):
            index = index.remove_unused_levels()
        elif isinstance(index, pd.CategoricalIndex):
            index = index.remove_unused_categories()
        return vars(self) | {"index": index}


def take_optional(value: Any, rows: np.ndarray) -> Any:
    return None if value is None else value[rows]


def check_row_vector(name: str, value: TypedValue, count: int) -> np.ndarray:
    """Return a copy of an argument that must hold one number for each of `count` rows."""
    vector = to_numeric(value, name)
    if vector.shape != (count,):
        size = f"length {len(vector)}" if vector.ndim == 1 else f"shape {vector.shape}"
        raise DataError(f"{name} has {size}, but needs one number for each of the {count} rows.")
    return vector.copy()


def check_offset(value: TypedValue, count: int) -> np.ndarray:
    """Return a copy of an offset: a vector, or a matrix with a column for each class."""
    if isinstance(value, Matrix) and len(value) == count:
        return value.values.copy()
    return check_row_vector("offset", value, count)


def convert_mask(subset: Any) -> np.ndarray | None:
    """Convert a logical vector of any type to a mask in which NA is False. Otherwise None."""
    subset = from_other_library(subset)
    if not isinstance(subset, Factor):
        if not pd.api.types.is_list_like(subset, allow_sets=False):
            return None
        items = np.asarray(subset) if isinstance(subset, np.ma.MaskedArray) else subset
        if pd.api.types.infer_dtype(items) != "boolean":
            return None
    return to_numeric(to_typed_value(subset, "subset"), "subset") == 1


def resolve_subset(subset: Any, count: int, index: pd.Index | None) -> np.ndarray:
    """Convert a mask, indices, or row labels (text or a pandas Index) to indices."""
    if np.isscalar(subset):
        raise DataError(
            f"subset must be a mask or a list of positions, not {subset!r}. If this is meant for "
            "another argument, such as lambda_, pass it by name."
        )
    subset = from_other_library(subset)
    if (mask := convert_mask(subset)) is not None:
        subset = mask
    elif index is not None and _is_labels(subset):
        subset = _find_labeled_rows(pd.Index(subset, tupleize_cols=False), index)
    rows = resolve_indices("subset", subset, count)
    if not len(rows):
        raise DataError("subset leaves no rows to fit.")
    if len(rows) == count > _MAX_ROWS_FOR_BINARY_INDICES and rows.max() <= 1:
        raise DataError("subset holds only 0 and 1, which are positions. For a mask, write == 1.")
    return rows


def _is_labels(subset: Any) -> bool:
    if not pd.api.types.is_list_like(subset, allow_sets=False):
        return False
    return isinstance(subset, pd.Index) or pd.api.types.infer_dtype(subset) == "string"


def _find_labeled_rows(labels: pd.Index, index: pd.Index) -> np.ndarray:
    if not index.is_unique:
        raise DataError("subset holds row labels, but the data's labels repeat. Pass a mask.")
    rows = index.get_indexer(labels)
    if (rows < 0).any():
        raise DataError(
            f"subset holds {format_items(labels[rows < 0], 3)}, which no row has as a label."
        )
    return rows
