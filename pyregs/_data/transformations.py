"""R's transformations of a frame or a vector."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyregs._design.from_arrays import as_matrix
from pyregs._formula import bases
from pyregs._formula.nodes import RESERVED
from pyregs._frames.libraries import filter_native_rows, from_other_library, rename_native_columns
from pyregs._frames.table import Table, is_table
from pyregs._frames.values import make_numbered_matrix, to_value
from pyregs._typing import DataLike, MatrixLike, Numbers, VectorLike
from pyregs._validation import align_by_name

__all__ = ["make_names", "na_omit", "scale"]

_VALID_START = re.compile(r"[^\W\d_]|\.(?!\d)")


def na_omit(data: DataLike | VectorLike) -> Any:
    """Drop the rows that have a missing value, as R's ``na.omit`` does.

    Parameters
    ----------
    data : DataFrame, mapping, Series or array-like
        The rows. NaN, None, NA, NaT and masked values are missing.

    Returns
    -------
    DataFrame, Series or ndarray
        The complete rows. A frame stays in its library, and a mapping becomes a pandas frame.

    See Also
    --------
    lm : Its `na_action` drops only the rows that are missing in a variable of the model.

    Examples
    --------
    >>> len(na_omit(data("Hitters")))
    263
    """
    if isinstance(data, pd.Series | pd.Index | pd.Categorical):
        return data.dropna()
    if is_table(data):
        frame = Table(data).to_frame()
        is_complete = frame.notna().all(axis=1).to_numpy()
        if isinstance(data, pd.DataFrame | Mapping | np.ndarray):
            return frame[is_complete]
        return filter_native_rows(data, is_complete)
    values = np.ma.atleast_1d(from_other_library(data))
    if values.dtype.kind == "U" and isinstance(data, list | tuple):
        values = np.ma.array(data, dtype=object)  # numpy turns a NaN among text into "nan".
    is_missing = pd.isna(values.data) | np.ma.getmaskarray(values)
    return values.data[~is_missing.any(axis=tuple(range(1, values.ndim)))]


def scale(x: MatrixLike, center: bool | Numbers = True, scale: bool | Numbers = True) -> Any:
    """Center each column and divide it by its standard deviation, as R's ``scale`` does.

    A constant column becomes 0, where R gives NaN.

    Parameters
    ----------
    x : DataFrame, Series or array-like
        The columns.
    center : bool or array-like
        Whether to subtract the means; or the value to subtract from each column.
    scale : bool or array-like
        Whether to divide by the root mean squares, with the divisor n - 1; or each divisor.

    Returns
    -------
    DataFrame, Series or ndarray
        The scaled columns, with the shape and labels of `x`.

    See Also
    --------
    sd : The standard deviation.

    Examples
    --------
    >>> scale([1, 2, 3])
    array([-1.,  0.,  1.])
    """
    x = Table(x, "x").to_frame() if is_table(x) else x
    matrix = as_matrix(x, "x")
    centers = _check_constants("center", center, x, matrix.shape[1])
    scales = _check_constants("scale", scale, x, matrix.shape[1])
    with np.errstate(invalid="ignore", divide="ignore"):
        scaled = as_matrix(bases.scale({}, make_numbered_matrix(matrix), centers, scales), "x")
    if isinstance(x, pd.DataFrame):
        return pd.DataFrame(scaled, x.index, x.columns)
    if isinstance(x, pd.Series):
        return pd.Series(scaled[:, 0], x.index, name=x.name)
    return scaled.reshape(np.shape(x))


def _check_constants(argument: str, constants: Any, x: Any, column_count: int) -> Any:
    if isinstance(x, pd.DataFrame):
        constants = align_by_name(argument, constants, list(map(str, x.columns)))
    value = to_value(constants, argument)
    if len(value) not in (1, column_count):
        raise ValueError(
            f"{argument} must be True, False, or a number for each of the {column_count} columns, "
            f"but has {len(value)} values."
        )
    return value


def make_names(names: str | Iterable[str] | DataLike, unique: bool = False) -> Any:
    """Convert names to ones that need no backticks, as R's ``make.names`` does.

    Parameters
    ----------
    names : str, list of str, or DataFrame
        The names, or a frame whose columns are to be renamed.
    unique : bool
        Add ".1", ".2" and so on to repeated names. The names of a frame always become unique.

    Returns
    -------
    str, list of str, or DataFrame
        The valid names, or a frame that has them.

    See Also
    --------
    read_csv : It applies this function to the header.

    Examples
    --------
    >>> make_names(["Life Exp", "2nd", "a", "a"], unique=True)
    ['Life.Exp', 'X2nd', 'a', 'a.1']
    """
    if is_table(names):
        columns = make_names(Table(names).names, unique=True)
        if isinstance(names, pd.DataFrame | Mapping | np.ndarray):
            return Table(names).to_frame().set_axis(columns, axis=1)
        return rename_native_columns(names, columns)
    if isinstance(names, str) or not isinstance(names, Iterable):
        return _make_valid_name(str(names))
    originals = list(map(str, names))
    valid_names = list(map(_make_valid_name, originals))
    return _deduplicate_names(valid_names, originals) if unique else valid_names


def _make_valid_name(name: str) -> str:
    if not _VALID_START.match(name):
        name = "X" + name
    name = re.sub(r"[^\w.]", ".", name)
    return name + "." if name in RESERVED else name


def _deduplicate_names(names: list[str], originals: list[str]) -> list[str]:
    results = list(names)
    reserved_names = set(names)
    suffixes: dict[str, int] = {}
    # A name that was already valid keeps its spelling before one that had to change, as in R.
    for index in sorted(range(len(names)), key=lambda index: names[index] != originals[index]):
        stem = names[index]
        if stem not in suffixes:
            suffixes[stem] = 0
            continue
        while results[index] in reserved_names:
            suffixes[stem] += 1
            results[index] = f"{stem}.{suffixes[stem]}"
        reserved_names.add(results[index])
    return results
