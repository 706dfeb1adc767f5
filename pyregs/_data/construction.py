"""R's constructors of vectors and matrices."""

from collections.abc import Sized
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from pyregs._core.sequences import make_sequence
from pyregs._frames.scope import Scope
from pyregs._frames.table import Table, is_table
from pyregs._typing import MatrixLike, VectorLike
from pyregs._validation import check_integer, check_pairing, check_scalar, check_vector

__all__ = ["cbind", "rep", "seq"]


class IntegerSequence(np.ndarray):
    """Integers whose powers are floats, as in R: ``10 ** seq(-2, 20)`` must not overflow."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        dtype = float if ufunc in (np.power, np.square) else None
        arrays = [np.asarray(item, dtype) if item is self else _to_plain(item) for item in inputs]
        if "out" in kwargs:
            kwargs["out"] = tuple(map(_to_plain, kwargs["out"]))
        result = getattr(ufunc, method)(*arrays, **kwargs)
        if type(result) is np.ndarray and result.dtype.kind == "i":
            return result.view(IntegerSequence)  # So that 10 ** -seq(1, 3) works too.
        return result

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _to_plain(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, IntegerSequence) else value


def seq(
    from_: float | None = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: Sized | None = None,
) -> np.ndarray:
    """Generate a sequence that includes its end point, as R's ``seq`` does.

    Parameters
    ----------
    from_, to : float, optional
        The first value, and the limit of the last. ``seq(n)`` counts from 1 to n.
    by : float, optional
        The step. The default is 1 or -1.
    length_out : int, optional
        The number of values.
    along_with : array-like, optional
        Its length is used as `length_out`.

    Returns
    -------
    ndarray
        Integers if the arguments are, and the step does not follow from `length_out`.

    See Also
    --------
    rep : Repeat values.

    Examples
    --------
    >>> seq(3), seq(0, 1, 0.25)
    (array([1, 2, 3]), array([0.  , 0.25, 0.5 , 0.75, 1.  ]))
    """
    if along_with is not None:
        length_out = len(along_with)
    limits = {"from_": from_, "to": to, "by": by}
    start, stop, step = (
        None if value is None else check_scalar(name, value) for name, value in limits.items()
    )
    length = None if length_out is None else check_scalar("length_out", length_out, 0)
    values = make_sequence(start, stop, step, length)
    has_derived_step = None not in (from_, to, length_out)
    has_integer_limits = all(isinstance(value, Integral | None) for value in limits.values())
    if has_integer_limits and not has_derived_step:
        return values.astype(np.int64).view(IntegerSequence)
    return values


def rep(
    x: object, times: int | VectorLike = 1, length_out: int | None = None, each: int = 1
) -> np.ndarray | pd.Categorical:
    """Repeat values, as R's ``rep`` does.

    Parameters
    ----------
    x : scalar or array-like
        The values.
    times : int or array-like
        How often to repeat the whole vector; or a count for each value.
    length_out : int, optional
        Recycle to this length, in place of `times`.
    each : int
        How often to repeat each value first.

    Returns
    -------
    ndarray or Categorical
        A Categorical for a factor. The result has no index to align on.

    See Also
    --------
    seq : Generate a sequence.

    Examples
    --------
    >>> rep([1, 2], times=2, each=2)
    array([1, 1, 2, 2, 1, 1, 2, 2])
    """
    is_factor = isinstance(getattr(x, "dtype", None), pd.CategoricalDtype)
    values = pd.Categorical(x) if is_factor else np.ravel(x, order="F")
    indices = np.repeat(np.arange(len(values)), check_integer("each", each))
    if length_out is not None:
        if not len(indices):
            raise ValueError(f"x has no values to recycle to length_out={length_out}.")
        return values[np.resize(indices, check_integer("length_out", length_out))]
    counts = check_vector("times", times, 0).astype(np.intp)
    if len(counts) == 1:
        return values[np.tile(indices, counts[0])]
    if len(counts) != len(indices):
        raise ValueError(f"times has {len(counts)} counts for {len(indices)} values.")
    return values[np.repeat(indices, counts)]


def cbind(*columns: MatrixLike | float, **named_columns: MatrixLike | float) -> Any:
    """Bind vectors and matrices side by side, by position, as R's ``cbind`` does.

    One value fills a column. Unlike in R, a longer vector is not recycled, and a factor keeps its
    labels.

    Parameters
    ----------
    *columns : scalar, array-like or DataFrame
        Columns, or blocks of them. None is skipped, as R skips NULL.
    **named_columns : dict
        Further columns, by name.

    Returns
    -------
    ndarray or DataFrame
        An array if no argument has labels. Otherwise a DataFrame with the first index, in which
        a vector is named as its Series or its variable is, or else by its number, as in V1.

    See Also
    --------
    model_matrix : The columns of a formula.

    Examples
    --------
    >>> cbind(1, [2, 3])
    array([[1, 2],
           [1, 3]])
    """
    scope = Scope()
    arguments: list[tuple[str | None, Any]] = [(None, part) for part in columns if part is not None]
    arguments += named_columns.items()
    if not arguments:
        raise TypeError("cbind needs at least one column.")
    parts = [Table(part).to_frame() if is_table(part) else part for _, part in arguments]
    check_pairing(**{f"argument {number}": part for number, part in enumerate(parts, 1)})
    lengths = sorted({len(part) for part in parts if np.ndim(part)} - {1})
    if len(lengths) > 1:
        raise ValueError(f"cbind needs one number of rows, but has {lengths[0]} and {lengths[-1]}.")
    row_count = lengths[0] if lengths else 1
    blocks = [_convert_to_block(part, row_count) for part in parts]
    labeled = [part for part in parts if isinstance(part, pd.Series | pd.DataFrame)]
    if not (labeled or named_columns or any(isinstance(part, pd.Categorical) for part in parts)):
        return np.hstack([block.to_numpy() for block in blocks])
    names: list[Any] = []
    for (keyword, argument), part, block in zip(arguments, parts, blocks):
        name = keyword or getattr(part, "name", None)
        if isinstance(part, pd.DataFrame):
            names += part.columns.tolist()
        elif np.ndim(part) == 1 and (name := name or scope.find_name(argument)):
            names.append(name)
        elif keyword and block.shape[1] == 1:
            names.append(keyword)
        else:
            names += [f"V{len(names) + number}" for number in range(1, block.shape[1] + 1)]
    table = pd.concat(blocks, axis=1).set_axis(names, axis=1)
    indexes = [part.index for part in labeled if len(part) == row_count]
    return table.set_axis(indexes[0]) if indexes else table


def _convert_to_block(part: Any, row_count: int) -> pd.DataFrame:
    is_pandas = isinstance(part, pd.Series | pd.DataFrame | pd.Categorical)
    block = pd.DataFrame(part if is_pandas else np.array(part, ndmin=1))
    if len(block) == 1:
        block = block.iloc[np.zeros(row_count, dtype=np.intp)]
    return block.reset_index(drop=True)
