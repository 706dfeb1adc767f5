"""Factors outside a formula. The formula's functions compute them."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyregs._formula import factors
from pyregs._formula.arguments import convert_arguments, explain_errors
from pyregs._frames.values import Factor, Value, make_text, to_typed_value
from pyregs._typing import Numbers, VectorLike

__all__ = ["cut", "factor", "ordered", "relevel"]

type Labels = VectorLike | str | float


class PositionalSeries(pd.Series):
    """A Series made from values with no index, which a frame takes by position as R does."""

    def reindex(self, index: Any = None, **kwargs: Any) -> pd.Series:
        # pandas calls this to align a new column with its frame.
        if isinstance(index, pd.Index) and len(index) == len(self) and not kwargs:
            return self.set_axis(index)
        return super().reindex(index, **kwargs)


def _build_factor(function: Callable[..., Value], x: Any, **arguments: Any) -> pd.Series:
    """Call a formula's `function`, whose `arguments` are already values."""
    with explain_errors(function.__name__):
        result = function({}, to_typed_value(x, "x"), **arguments)
    values = result.to_categorical() if isinstance(result, Factor) else result
    if isinstance(x, pd.Series | pd.DataFrame):
        return pd.Series(values, x.index, name=x.name if isinstance(x, pd.Series) else None)
    return PositionalSeries(values)


def factor(
    x: VectorLike,
    levels: Labels | None = None,
    labels: Labels | None = None,
    exclude: Labels | None = np.nan,
    ordered: bool | None = None,
) -> pd.Series:
    """Encode a vector as a factor, as R's ``factor`` does.

    Parameters
    ----------
    x : array_like
        The values.
    levels : array_like, optional
        The levels in order. Other values become missing. By default, the values that occur,
        sorted as R sorts them.
    labels : array_like or str, optional
        A new name for each level, or one prefix for all. Levels with the same name merge.
    exclude : array_like or None, default NaN
        Values that become missing. With None, missing values get the level "NA".
    ordered : bool, optional
        Whether the levels are ordered, so that a model gives them polynomial contrasts. By
        default, whether `x` is ordered.

    Returns
    -------
    Series
        A categorical Series with the index of `x`. Numbers stay numbers. If `x` has no index, a
        frame takes the result by position.

    See Also
    --------
    ordered, relevel, cut, contrasts

    Examples
    --------
    >>> factor([1, 0, 1], labels=["automatic", "manual"]).tolist()
    ['manual', 'automatic', 'manual']
    """
    arguments = convert_arguments(levels=levels, labels=labels, exclude=exclude, ordered=ordered)
    return _build_factor(factors.factor, x, **{"exclude": None} | arguments)


def ordered(
    x: VectorLike,
    levels: Labels | None = None,
    labels: Labels | None = None,
    exclude: Labels | None = np.nan,
) -> pd.Series:
    """Encode a vector as an ordered factor, as R's ``ordered`` does.

    Parameters
    ----------
    x : array_like
        The values.
    levels : array_like, optional
        The levels from lowest to highest. By default, the sorted values.
    labels : array_like or str, optional
        A new name for each level, or one prefix for all.
    exclude : array_like or None, default NaN
        Values that become missing. With None, missing values get the level "NA".

    Returns
    -------
    Series
        An ordered categorical Series with the index of `x`.

    See Also
    --------
    factor, contr_poly

    Examples
    --------
    >>> ordered(["high", "low"], levels=["low", "high"]).max()
    'high'
    """
    return factor(x, levels, labels, exclude, ordered=True)


def relevel(x: VectorLike, ref: str | float) -> pd.Series:
    """Make one level the first, and so a model's baseline, as R's ``relevel`` does.

    Parameters
    ----------
    x : array_like
        An unordered factor, or a vector to encode as one.
    ref : str or number
        The level. Unlike in R, a number is a level's label and never a position.

    Returns
    -------
    Series
        A categorical Series with the index of `x`.

    See Also
    --------
    factor, contr_treatment

    Examples
    --------
    >>> relevel(data("warpbreaks")["tension"], "M").cat.categories.tolist()
    ['M', 'L', 'H']
    """
    return _build_factor(factors.relevel, x, ref=make_text(np.array(ref, dtype=object, ndmin=1)))


def cut(
    x: VectorLike,
    breaks: Numbers,
    labels: VectorLike | Literal[False] | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> pd.Series:
    """Divide numbers into intervals, as R's ``cut`` does.

    Parameters
    ----------
    x : array_like
        The numbers. One outside all intervals becomes missing.
    breaks : int or array_like
        The number of intervals of equal width, or the break points.
    labels : array_like or False, optional
        A name for each interval. False gives the intervals' numbers, which are labels from 1.
    include_lowest : bool, default False
        Whether the outermost open end is closed.
    right : bool, default True
        Whether the intervals are closed on the right, and not on the left.
    dig_lab : int, default 3
        The minimum number of digits in the default labels.
    ordered_result : bool, default False
        Whether the factor is ordered.

    Returns
    -------
    Series
        A categorical Series with the index of `x`; numbers, if `labels` is False.

    See Also
    --------
    factor, bs

    Examples
    --------
    >>> cut([1, 5, 9], [0, 5, 10]).tolist()
    ['(0,5]', '(0,5]', '(5,10]']
    """
    arguments = convert_arguments(
        breaks=breaks,
        labels=labels,
        include_lowest=include_lowest,
        right=right,
        dig_lab=dig_lab,
        ordered_result=ordered_result,
    )
    result = _build_factor(factors.cut, x, **arguments)
    return type(result)(result.astype(int)) if labels is False and not result.hasnans else result
