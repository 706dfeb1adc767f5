"""glmnet's ``makeX``: a frame as a matrix, with an indicator for every level of each factor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, hstack

from pyregs._exceptions import DataError
from pyregs._frames.table import Table
from pyregs._frames.values import Factor, to_numeric, to_value
from pyregs._typing import DataLike
from pyregs._validation import format_items

__all__ = ["makeX"]


def makeX(
    train: DataLike,
    test: DataLike | None = None,
    na_impute: bool = False,
    sparse: bool = False,
) -> Any:
    """Convert a frame to a matrix for `glmnet`, with one-hot factors, as R's ``makeX`` does.

    Parameters
    ----------
    train : DataFrame
        The training rows.
    test : DataFrame, optional
        Test rows with the same columns. The levels are those of both frames.
    na_impute : bool
        Replace each missing value by the mean of its column in `train`.
    sparse : bool
        Return scipy.sparse arrays, which have no column names.

    Returns
    -------
    DataFrame, csc_array or dict
        The matrix; with `test`, a dict of the matrices "x" and "xtest".

    See Also
    --------
    model_matrix : Contrasts from a formula.
    glmnet

    Examples
    --------
    >>> makeX({"a": [1, None, 3], "g": ["u", "v", "u"]}, na_impute=True)
         a   gu   gv
    0  1.0  1.0  0.0
    1  2.0  0.0  1.0
    2  3.0  1.0  0.0
    """
    frames = {"x": Table(train, "train").to_frame()}
    if test is not None:
        frames["xtest"] = _check_test_frame(Table(test, "test").to_frame(), frames["x"])
    train_count = len(frames["x"])
    names = []
    columns = []
    for variable in frames["x"].columns:
        values = _join_columns([frame[variable] for frame in frames.values()])
        for name, column in _encode_variable(str(variable), values):
            if na_impute:
                column = _replace_missing(name, column, train_count)
            names.append(name)
            columns.append(csc_array(column[:, None]) if sparse else column)
    if not columns:
        raise DataError("train has no columns.")
    matrix = hstack(columns, format="csc") if sparse else np.column_stack(columns)
    parts = (matrix[:train_count], matrix[train_count:])
    matrices = {
        key: part if sparse else pd.DataFrame(part, frame.index, names)
        for (key, frame), part in zip(frames.items(), parts)
    }
    return matrices["x"] if test is None else matrices


def _check_test_frame(test: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    missing = train.columns.difference(test.columns)
    if len(missing):
        raise DataError(f"test lacks the columns {format_items(missing)} of train.")
    return test


def _join_columns(parts: list[pd.Series]) -> pd.Series:
    """Concatenate the parts of a variable, keeping the order of a factor's levels."""
    if all(isinstance(part.dtype, pd.CategoricalDtype) for part in parts):
        return pd.Series(pd.api.types.union_categoricals(parts, ignore_order=True))
    return pd.concat(parts, ignore_index=True)


def _encode_variable(variable: str, values: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the values of each column. A missing value is NaN in all of them."""
    value = to_value(values, variable)
    if not isinstance(value, Factor):
        yield variable, to_numeric(value, variable)
        return
    # As in R, a logical variable has only the indicator of TRUE.
    first_code = 1 if value.kind == "logical" else 0
    for code, level in list(enumerate(value.levels))[first_code:]:
        yield variable + level, np.where(value.codes < 0, np.nan, value.codes == code)


def _replace_missing(name: str, column: np.ndarray, train_count: int) -> np.ndarray:
    is_missing = np.isnan(column)
    if is_missing[:train_count].all():
        raise DataError(f"{name} is missing in every row of train, so it has no mean to impute.")
    return np.where(is_missing, np.nanmean(column[:train_count]), column)
