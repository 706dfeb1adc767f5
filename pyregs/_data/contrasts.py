"""Contrast matrices outside a formula. The formula's functions compute them."""

from typing import Any

import numpy as np
import pandas as pd

from pyregs._display.labeled import NamedMatrix
from pyregs._formula.arguments import convert_arguments, explain_errors
from pyregs._formula.contrasts import (
    CONTRAST_FUNCTIONS,
    get_default_contrast_name,
    list_contrast_levels,
)
from pyregs._frames.values import Factor, make_text, to_typed_value
from pyregs._typing import VectorLike

__all__ = ["contr_SAS", "contr_helmert", "contr_poly", "contr_sum", "contr_treatment", "contrasts"]


def _build_table(name: str, n: Any, **options: Any) -> pd.DataFrame:
    levels = to_typed_value(n, "n")
    with explain_errors(name.replace(".", "_")):
        matrix = CONTRAST_FUNCTIONS[name](levels, **convert_arguments(**options))
        return NamedMatrix(
            matrix.values, list_contrast_levels(levels), list(matrix.names), copy=True
        )


def contrasts(x: VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Return the contrasts that a model gives a factor by default, as R's ``contrasts`` does.

    A pandas column cannot carry contrasts, so there is no counterpart of ``contrasts(x) <-``: pass
    ``contrasts=`` to the fitting function, or write ``C(x, ...)`` in the formula.

    Parameters
    ----------
    x : array_like
        A factor, text, or a logical vector.
    contrasts : bool, default True
        False gives an indicator for every level.

    Returns
    -------
    DataFrame
        A row for each level: treatment contrasts, or polynomial ones if `x` is ordered.

    See Also
    --------
    contr_treatment, contr_poly, factor

    Examples
    --------
    >>> contrasts(data("Carseats")["ShelveLoc"]).loc["Good"].to_dict()
    {'Good': 1.0, 'Medium': 0.0}
    """
    factor = to_typed_value(x, "x")
    if not isinstance(factor, Factor):
        raise TypeError("x holds numbers, but contrasts apply only to factors. Pass factor(x).")
    return _build_table(get_default_contrast_name(factor), factor.levels, contrasts=contrasts)


def contr_treatment(
    n: int | VectorLike, base: str | float | None = None, contrasts: bool = True
) -> pd.DataFrame:
    """Compare each level with a baseline, as R's ``contr.treatment`` does.

    Parameters
    ----------
    n : int or array_like
        The levels, or their number. A number gives the labels "1", "2" and so on.
    base : str or number, optional
        The label of the baseline, where R takes its position. By default, the first level.
    contrasts : bool, default True
        False gives an indicator for every level.

    Returns
    -------
    DataFrame
        A row for each level, and a column for each level but the baseline.

    See Also
    --------
    contr_SAS, contr_sum, relevel

    Examples
    --------
    >>> contr_treatment(3, base=2).columns.tolist()
    ['1', '3']
    """
    label = None if base is None else make_text(np.array(base, dtype=object, ndmin=1))
    return _build_table("contr.treatment", n, base=label, contrasts=contrasts)


def contr_SAS(n: int | VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Compare each level with the last, as R's ``contr.SAS`` does.

    Parameters
    ----------
    n : int or array_like
        The levels, or their number.
    contrasts : bool, default True
        False gives an indicator for every level.

    Returns
    -------
    DataFrame
        A row for each level, and a column for each level but the last.

    See Also
    --------
    contr_treatment

    Examples
    --------
    >>> contr_SAS(["a", "b", "c"]).columns.tolist()
    ['a', 'b']
    """
    return _build_table("contr.SAS", n, contrasts=contrasts)


def contr_sum(n: int | VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Make the levels' effects sum to zero, as R's ``contr.sum`` does.

    Parameters
    ----------
    n : int or array_like
        The levels, or their number.
    contrasts : bool, default True
        False gives an indicator for every level.

    Returns
    -------
    DataFrame
        A row for each level. The last row is -1.

    See Also
    --------
    contr_helmert, contr_treatment

    Examples
    --------
    >>> fit = lm("breaks ~ wool", data("warpbreaks"), contrasts={"wool": contr_sum})
    >>> coef(fit).round(2).to_dict()
    {'(Intercept)': 28.15, 'wool1': 2.89}
    """
    return _build_table("contr.sum", n, contrasts=contrasts)


def contr_helmert(n: int | VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Compare each level with the mean of those before it, as R's ``contr.helmert`` does.

    Parameters
    ----------
    n : int or array_like
        The levels, or their number.
    contrasts : bool, default True
        False gives an indicator for every level.

    Returns
    -------
    DataFrame
        A row for each level. The columns are orthogonal.

    See Also
    --------
    contr_sum, contr_poly

    Examples
    --------
    >>> contr_helmert(3)["2"].tolist()
    [-1.0, -1.0, 2.0]
    """
    return _build_table("contr.helmert", n, contrasts=contrasts)


def contr_poly(
    n: int | VectorLike, scores: VectorLike | None = None, contrasts: bool = True
) -> pd.DataFrame:
    """Compute orthonormal polynomial contrasts, as R's ``contr.poly`` does.

    R's high degrees are inaccurate with many levels, and R refuses more than 95. These are accurate
    for up to 1,001 levels.

    Parameters
    ----------
    n : int or array_like
        The levels, or their number.
    scores : array_like, optional
        A distinct number for each level. By default they are equally spaced.
    contrasts : bool, default True
        False adds a first column of ones.

    Returns
    -------
    DataFrame
        A row for each level, and the columns ".L", ".Q", ".C", "^4" and so on.

    See Also
    --------
    ordered, poly

    Examples
    --------
    >>> contr_poly(3)[".Q"].round(4).tolist()
    [0.4082, -0.8165, 0.4082]
    """
    return _build_table("contr.poly", n, scores=scores, contrasts=contrasts)
