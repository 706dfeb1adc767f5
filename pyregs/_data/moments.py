"""R's standard deviation, variance, covariance and correlation, with the divisor n - 1."""

import itertools
from typing import Any, Literal

import numpy as np
import pandas as pd
lazy from scipy.stats import kendalltau, rankdata

from pyregs._core.linalg.scaling import center_columns, compute_column_norms
from pyregs._design.from_arrays import as_matrix
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._exceptions import DataError, InferenceWarning, emit_warning
from pyregs._frames.table import Table, is_table, make_default_names
from pyregs._typing import MatrixLike, VectorLike
from pyregs._validation import check_option, check_pairing

__all__ = ["cor", "cov", "sd", "var"]

type Use = Literal[
    "everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"
]
type Method = Literal["pearson", "kendall", "spearman"]

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")


def sd(x: VectorLike, na_rm: bool = False) -> float:
    """Compute the standard deviation with the divisor n - 1, as R's ``sd`` does.

    Parameters
    ----------
    x : array-like
        The values. Those of a matrix are pooled.
    na_rm : bool
        Drop missing values. Otherwise any makes the result NaN.

    Returns
    -------
    float
        The standard deviation.

    See Also
    --------
    var : The variance.

    Examples
    --------
    >>> sd([1, 2, 3])
    1.0
    """
    if isinstance(x, pd.DataFrame) and x.shape[1] > 1:
        raise TypeError(f"x is a frame of {x.shape[1]} columns. For each one's, write x.std().")
    values = as_matrix(x, "x").reshape(-1, 1)
    if na_rm:
        values = values[~np.isnan(values[:, 0])]
    if len(values) < 2 or not np.isfinite(values).all():
        return np.nan
    return float(compute_column_norms(center_columns(values)[0])[0] / np.sqrt(len(values) - 1))


def var(
    x: MatrixLike, y: MatrixLike | None = None, na_rm: bool = False, use: Use | None = None
) -> Any:
    """Compute the variance, or a covariance matrix, as R's ``var`` does.

    Parameters
    ----------
    x, y : array-like or DataFrame
        As in `cov`.
    na_rm : bool
        Drop the incomplete rows.
    use : str, optional
        As in `cov`. It takes precedence over `na_rm`.

    Returns
    -------
    float, Series, DataFrame or ndarray
        As in `cov`.

    See Also
    --------
    sd : The standard deviation.

    Examples
    --------
    >>> var([1, 2, 3])
    1.0
    """
    use = use or ("na.or.complete" if na_rm else "everything")
    return _compute_association(x, y, use, "pearson", is_scaled=False)


def cov(
    x: MatrixLike,
    y: MatrixLike | None = None,
    use: Use = "everything",
    method: Literal["pearson", "spearman"] = "pearson",
) -> Any:
    """Compute covariances with the divisor n - 1, as R's ``cov`` does.

    Rows pair by position. Two indexes with the same labels in another order are an error.

    Parameters
    ----------
    x : array-like or DataFrame
        A vector, or a matrix with a column for each variable.
    y : array-like or DataFrame, optional
        The default is `x`.
    use : str
        What a missing value does. "everything" makes its column's results NaN; "all.obs" raises;
        "complete.obs" and "na.or.complete" drop its row; "pairwise.complete.obs" drops the row
        for the pairs that have that column.
    method : {"pearson", "spearman"}
        Use the values, or their ranks.

    Returns
    -------
    float, Series, DataFrame or ndarray
        A number for two vectors, a vector for a vector and a matrix, and a matrix otherwise. The
        result has labels if a frame was given.

    See Also
    --------
    cor : Correlations.

    Examples
    --------
    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    checked_method = check_option("method", method, ("pearson", "spearman"))
    return _compute_association(x, y, use, checked_method, is_scaled=False)


def cor(
    x: MatrixLike, y: MatrixLike | None = None, use: Use = "everything", method: Method = "pearson"
) -> Any:
    """Compute correlations, as R's ``cor`` does.

    Rows pair by position, so ``cor(r.iloc[1:], r.iloc[:-1])`` is the lag-one correlation.

    Parameters
    ----------
    x, y : array-like or DataFrame
        As in `cov`.
    use : str
        As in `cov`.
    method : {"pearson", "kendall", "spearman"}
        The coefficient.

    Returns
    -------
    float, Series, DataFrame or ndarray
        As in `cov`. A constant column gives NaN, with a warning.

    See Also
    --------
    cor_test : Test a correlation.

    Examples
    --------
    >>> cor(data("mtcars")[["mpg", "wt"]]).round(3)
            mpg     wt
    mpg   1.000 -0.868
    wt   -0.868  1.000
    """
    checked_method = check_option("method", method, ("pearson", "kendall", "spearman"))
    return _compute_association(x, y, use, checked_method, is_scaled=True)


def _compute_association(x: Any, y: Any, use: str, method: str, is_scaled: bool) -> Any:
    use = check_option("use", use, _USES)
    check_pairing(x=x, y=y)
    x = Table(x, "x").to_frame() if is_table(x) else x
    y = Table(y, "y").to_frame() if is_table(y) else y
    left = as_matrix(x, "x")
    right = left if y is None else as_matrix(y, "y")
    if len(left) != len(right):
        raise DataError(f"The lengths differ: x has {len(left)} rows, and y has {len(right)}.")
    is_complete = ~(np.isnan(left).any(axis=1) | np.isnan(right).any(axis=1))
    if use == "all.obs" and not is_complete.all():
        raise DataError(f'{np.sum(~is_complete)} rows have missing values, but use="all.obs".')
    if use == "complete.obs" and not is_complete.any():
        raise DataError('No row is complete, but use="complete.obs".')
    if is_complete.all() or use == "everything":
        matrix = _compute_matrix(left, right, method, is_scaled)
    elif use == "pairwise.complete.obs":
        matrix = _compute_pairwise(left, right, method, is_scaled)
    else:
        matrix = _compute_matrix(left[is_complete], right[is_complete], method, is_scaled)
    if is_scaled and y is None and len(left) > 1:
        np.fill_diagonal(matrix, 1)
    return _label_matrix(matrix, x, x if y is None else y)


def _compute_pairwise(
    left: np.ndarray, right: np.ndarray, method: str, is_scaled: bool
) -> np.ndarray:
    matrix = np.empty((left.shape[1], right.shape[1]))
    for row, column in np.ndindex(matrix.shape):
        pair = np.column_stack([left[:, row], right[:, column]])
        pair = pair[~np.isnan(pair).any(axis=1)]
        matrix[row, column] = _compute_matrix(pair[:, :1], pair[:, 1:], method, is_scaled).item()
    return matrix


@np.errstate(invalid="ignore", divide="ignore")
def _compute_matrix(
    left: np.ndarray, right: np.ndarray, method: str, is_scaled: bool
) -> np.ndarray:
    shape = (left.shape[1], right.shape[1])
    if len(left) < 2:
        return np.full(shape, np.nan)
    if is_scaled and not (np.ptp(left, axis=0).all() and np.ptp(right, axis=0).all()):
        emit_warning("A column is constant, so its correlations are NaN.", InferenceWarning)
    if method == "kendall":
        pairs = itertools.product(left.T, right.T)
        return np.reshape([kendalltau(*pair).statistic for pair in pairs], shape)
    left_scores = _compute_scores(left, method, is_scaled)
    right_scores = left_scores if right is left else _compute_scores(right, method, is_scaled)
    products = left_scores.T @ right_scores
    return products.clip(-1, 1) if is_scaled else products / (len(left) - 1)


def _compute_scores(matrix: np.ndarray, method: str, is_scaled: bool) -> np.ndarray:
    if method == "spearman":
        matrix = rankdata(matrix, axis=0)
    scores = center_columns(matrix)[0]
    scores[:, np.ptp(matrix, axis=0) == 0] = 0
    return scores / compute_column_norms(scores) if is_scaled else scores


def _label_matrix(matrix: np.ndarray, x: Any, y: Any) -> Any:
    matrices = [argument for argument in (x, y) if np.ndim(argument) == 2]
    if not matrices:
        return matrix.item()
    values = matrix if len(matrices) == 2 else matrix.ravel()
    if not any(isinstance(argument, pd.DataFrame) for argument in matrices):
        return values
    labels = [
        getattr(argument, "columns", make_default_names(length))
        for argument, length in zip(matrices, values.shape)
    ]
    return NamedMatrix(values, *labels) if len(matrices) == 2 else NamedVector(values, *labels)
