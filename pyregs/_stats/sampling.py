"""R's `sample`."""

from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyregs._core.rng.indices import draw_indices
from pyregs._core.rng.weighted import draw_weighted_indices
from pyregs._frames.values import from_other_library
from pyregs._stats.seed import get_stream
from pyregs._typing import VectorLike
from pyregs._validation import check_pairing, check_scalar, check_vector

__all__ = ["sample"]

MAX_POPULATION = 2**52


class SampledIndices(np.ndarray):
    """The result of `sample(n)`: an integer array that cannot be negated.

    In R, `x[-train]` omits rows. In Python it would silently select other rows, counted from the
    end. A selection or a sorted copy still holds indices. Any other derived value is a plain array.
    """

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("__"):
            return super().__getattribute__(name)
        return getattr(np.asarray(self), name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if ufunc is np.negative:
            raise TypeError(
                "The indices from sample(n) cannot be negated, because a negative index counts "
                "from the end in Python. For R's x[-train], write x[complement(train, n)], or "
                "x.iloc[complement(train, n)] for pandas. To negate the values, write -1 * train."
            )
        return getattr(ufunc, method)(*_strip_subclass(inputs), **_strip_subclass(kwargs))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        plain_arguments = (_strip_subclass(args), _strip_subclass(kwargs))
        result = super().__array_function__(function, (np.ndarray,), *plain_arguments)
        return _mark_as_indices(result) if function in (np.sort, np.unique) else result

    def __getitem__(self, key: Any) -> Any:
        return _mark_as_indices(np.asarray(self)[key])

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)

    def __copy__(self) -> np.ndarray:
        return np.array(self)

    def __deepcopy__(self, memo: Any) -> np.ndarray:
        return np.array(self)


def _mark_as_indices(value: Any) -> Any:
    return value.view(SampledIndices) if isinstance(value, np.ndarray) else value


def _strip_subclass(value: Any) -> Any:
    """Replace each `SampledIndices` in the arguments of a numpy call with a plain view."""
    if isinstance(value, SampledIndices):
        return np.asarray(value)
    if isinstance(value, dict):
        return {key: _strip_subclass(item) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(_strip_subclass, value))
    return value


def sample_indices(population: int, size: int | None = None, replace: bool = False) -> np.ndarray:
    """Return R's `sample.int(population, size, replace) - 1` as a plain array, unvalidated."""
    size = population if size is None else size
    return draw_indices(get_stream(), int(population), int(size), replace)


def sample(
    x: int | VectorLike,
    size: float | None = None,
    replace: bool = False,
    prob: VectorLike | None = None,
) -> np.ndarray | pd.Categorical:
    """Draw items or indices at random, as R's ``sample``.

    Parameters
    ----------
    x : int or array-like
        The items. An integer stands for the indices from 0 to ``x - 1``, so the result is R's
        minus one, and selects the same rows. The items of a matrix are its rows.
    size : int, optional
        The number of draws, by default the number of items. A fraction is truncated.
    replace : bool
        Whether an item can be drawn more than once.
    prob : array-like, optional
        A weight for each item. The weights need not sum to 1.

    Returns
    -------
    ndarray or Categorical
        The draws: a Categorical for a factor, and otherwise an array. They carry no labels, so
        ``d["x"] = sample(d["x"])`` permutes the column.

    See Also
    --------
    complement : The indices that were not drawn.
    set_seed : Seed the random stream.

    Notes
    -----
    Negating sampled indices, as in R's ``x[-train]``, raises TypeError. Write
    ``x[complement(train, n)]``. A sequence of one number is one item, where R would sample from 1
    to that number.

    Examples
    --------
    >>> set_seed(1)
    >>> sample(10, 3)
    array([8, 3, 6])
    """
    if not isinstance(replace, bool) and (np.ndim(replace) or replace not in (0, 1)):
        raise TypeError(f"replace must be True or False, not {replace!r:.40}. Pass prob= by name.")
    if isinstance(x, range) and x == range(len(x)):
        x = len(x)  # R's sample(1:n) draws indices too.
    items = None if isinstance(x, Real) else _convert_to_items(x)
    population = int(check_scalar("x", x, 0, MAX_POPULATION)) if items is None else len(items)
    size = population if size is None else int(check_scalar("size", size, 0))
    if prob is None:
        _check_size(size, population, "items", replace)
        indices = sample_indices(population, size, replace)
    else:
        check_pairing(x=x, prob=prob)
        weights = check_vector("prob", prob, 0)
        if len(weights) != population:
            raise ValueError(f"prob has {len(weights)} values, but there are {population} items.")
        _check_size(size, int(np.count_nonzero(weights)), "items of positive probability", replace)
        indices = draw_weighted_indices(get_stream(), weights, size, replace)
    return indices.view(SampledIndices) if items is None else items[indices]


def _convert_to_items(x: Any) -> np.ndarray | pd.Categorical:
    if type(x) is np.ndarray:
        return np.atleast_1d(x)
    if not isinstance(x, pd.Series | pd.DataFrame):
        x = from_other_library(x)
    if isinstance(x, pd.DataFrame):
        raise TypeError("x is a frame. To draw its rows, write x.iloc[sample(len(x), size)].")
    if x is None or isinstance(x, Mapping | Set):
        raise TypeError(f"x must be a number or a sequence, not {type(x).__name__}.")
    if isinstance(getattr(x, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(x)
    return np.atleast_1d(x if isinstance(x, np.ma.MaskedArray) else np.asarray(x))


def _check_size(size: int, item_count: int, description: str, replace: bool) -> None:
    message = f"Cannot draw size={size} from {item_count} {description}."
    if size > 0 and item_count == 0:
        raise ValueError(message)
    if size > item_count and not replace:
        raise ValueError(f"{message} Pass replace=True.")
