"""Variance inflation factors.

The generalized factor of some columns is det(R₁₁) det(inv(R)₁₁), where R is the correlation matrix
of the slopes' estimates (Fox and Monette 1992, JASA 87, 178-183). Each determinant comes from a
QR factorization of a root, as a logarithm: with many levels it is beyond the range of a double.
"""

from typing import Any, Literal

import numpy as np
import pandas as pd

from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Printable
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.lm import lm
from pyregs._validation import check_option, format_items

__all__ = ["vif"]


def vif(
    fit: LinearModelFit | pd.DataFrame | np.ndarray, type: Literal["terms", "predictor"] = "terms"
) -> pd.Series | pd.DataFrame:
    """Return variance inflation factors, as car's ``vif``.

    Parameters
    ----------
    fit : LinearModelFit or matrix
        A fit from `lm`, `glm`, `glm_nb` or `rlm`, without aliased coefficients; or, as in
        faraway, a matrix of predictors without a column for the intercept.
    type : {"terms", "predictor"}
        ``"predictor"`` gives one factor for each variable together with the variables that it
        interacts with, which does not depend on how they are coded.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        If a term has several columns, car's table of generalized factors.

    See Also
    --------
    lm_ridge : A fit for collinear columns.

    Examples
    --------
    >>> vif(lm("mpg ~ wt + hp", data("mtcars"))).round(3)
       wt    hp
    1.767 1.767
    """
    is_by_term = check_option("type", type, ("terms", "predictor")) == "terms"
    if isinstance(fit, pd.DataFrame | np.ndarray) and not isinstance(fit, Printable):
        fit = _fit_columns(fit)
    fit = check_linear_fit(fit, "vif")
    if fit.is_aliased.any():
        aliased = format_items(fit.coefficient_labels[fit.is_aliased])
        raise ValueError(f"vif is infinite, because {aliased} is aliased.")
    if not fit.design.intercept:
        emit_warning(
            "The model has no intercept, so the factors are of uncentered columns.",
            InferenceWarning,
        )
    terms = fit.design.frame.terms
    if is_by_term or all(len(term) == 1 for term in terms.terms):
        return _build_table(fit, {label: [index] for index, label in enumerate(terms.labels)})
    return _build_predictor_table(fit)


def _fit_columns(matrix: pd.DataFrame | np.ndarray) -> Any:
    """The factors do not depend on the response, so any one serves."""
    columns = pd.DataFrame(matrix).rename(columns=str)
    return lm("`(response)` ~ .", columns.assign(**{"(response)": 0.0}))


def _build_predictor_table(fit: LinearModelFit) -> pd.DataFrame:
    terms = fit.design.frame.terms
    names = {index: terms.variables[index].text for index in terms.term_variables}
    groups = {}
    interacting_names = []
    other_names = []
    for variable, name in names.items():
        containing = [set(term) for term in terms.terms if variable in term]
        groups[name] = [
            index
            for index, term in enumerate(terms.terms)
            if any(set(term) <= other for other in containing)
        ]
        partners = set().union(*containing)
        interacting_names.append(", ".join(names[i] for i in sorted(partners - {variable})) or "--")
        other_names.append(", ".join(names[i] for i in names if i not in partners) or "--")
    table = _build_table(fit, groups)
    table["Interacts With"] = interacting_names
    table["Other Predictors"] = other_names
    return table


def _build_table(fit: LinearModelFit, groups: dict[str, list[int]]) -> pd.Series | pd.DataFrame:
    """`groups` has the indices of the terms of each row."""
    first_slope = int(fit.design.intercept)
    root = fit.covariance_root[first_slope:, first_slope:]
    correlation_root = root / compute_column_norms(root.T)[:, None]
    inverse_root = np.linalg.inv(correlation_root).T
    masks = [np.isin(fit.design.groups, indices) for indices in groups.values()]
    logarithms = np.array(
        [
            _compute_log_determinant(correlation_root[mask])
            + _compute_log_determinant(inverse_root[mask])
            for mask in masks
        ]
    )
    sizes = np.array([mask.sum() for mask in masks])
    if sizes.max(initial=1) == 1:
        return NamedVector(np.exp(logarithms), list(groups))
    columns = {
        "GVIF": np.exp(logarithms),
        "Df": sizes,
        "GVIF^(1/(2*Df))": np.exp(logarithms / (2 * sizes)),
    }
    return NamedMatrix(columns, list(groups))


def _compute_log_determinant(root: np.ndarray) -> float:
    """Return log det(root root')."""
    return 2 * np.log(np.abs(np.linalg.qr(root.T, mode="r").diagonal())).sum()
