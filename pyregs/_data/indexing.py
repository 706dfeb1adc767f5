"""R's functions that return indices."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pyregs._frames.values import to_numeric, to_value
from pyregs._typing import Selector, VectorLike
from pyregs._validation import Label, Position, check_integer, resolve_indices

__all__ = ["complement", "which_max", "which_min"]


def which_min(x: VectorLike) -> Hashable:
    """Find the first minimum of a vector, as R's ``which.min`` does.

    Parameters
    ----------
    x : Series or array-like
        The values. Missing values are skipped.

    Returns
    -------
    label or int
        For a Series, the label of the minimum: on a curve over lambdas or model sizes, that is
        the best lambda or size itself. An integer label also stands for its position in
        ``subset=``, in `complement`, and as a step of `lars`. For an array, the position from 0,
        which is an error where a size or a step is meant.

    See Also
    --------
    which_max : The first maximum.

    Examples
    --------
    >>> which_min(data("mtcars")["wt"]), which_min([3, 1, 2])
    ('Lotus Europa', 1)
    """
    return _label_index(x, int(np.nanargmin(_check_values(x))))


def which_max(x: VectorLike) -> Hashable:
    """Find the first maximum of a vector, as R's ``which.max`` does.

    Parameters
    ----------
    x : Series or array-like
        The values. Missing values are skipped.

    Returns
    -------
    label or int
        The label of the maximum in a Series, or its position from 0 in an array.

    See Also
    --------
    which_min : The first minimum, and how its result can be used.

    Examples
    --------
    >>> which_max([3, 1, 2])
    0
    """
    return _label_index(x, int(np.nanargmax(_check_values(x))))


def _check_values(x: VectorLike) -> np.ndarray:
    values = to_numeric(to_value(x, "x"), "x")
    if values.ndim != 1 or np.isnan(values).all():
        raise ValueError("x must be a vector with at least one value that is not missing.")
    return values


def _label_index(x: VectorLike, index: int) -> Hashable:
    if not isinstance(x, pd.Series):
        return Position(index)
    (value,) = x.index[[index]].tolist()
    if type(value) is not int:
        return value
    label = Label(value)
    label.index = index
    label.series_length = len(x)
    label.is_default = x.index.name is None and x.index.equals(pd.RangeIndex(len(x)))
    return label


def complement(index: Selector, n: int) -> np.ndarray:
    """Return the positions that `index` omits, as R's ``-index`` selects them.

    Parameters
    ----------
    index : int or array-like
        Positions from 0, or a boolean mask.
    n : int
        The number of rows.

    Returns
    -------
    ndarray
        The other positions below `n`, in increasing order.

    See Also
    --------
    sample : Draw the positions of a training set.

    Examples
    --------
    >>> complement([0, 2], 4)
    array([1, 3])
    """
    if isinstance(index, pd.Index):
        raise TypeError("index holds row labels. For the other rows, write data.index.drop(index).")
    n = check_integer("n", n)
    return np.delete(np.arange(n), resolve_indices("index", index, n))
