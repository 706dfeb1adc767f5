"""Wald tests of linear hypotheses about the coefficients."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._display.labeled import AnovaTable, NamedMatrix, NamedVector
from pyregs._display.report import render_text
from pyregs._display.unnamed_vector import format_unnamed_vector
from pyregs._inference.covariance import (
    CovarianceLike,
    WhiteAdjustment,
    apply_white_adjustment,
    resolve_covariance,
)
from pyregs._inference.equations import format_equation, parse_equation
from pyregs._inference.projection import check_residual_df
from pyregs._models.linear.anova import (
    compute_chi_squared_p_values,
    compute_f_test,
    format_model_list,
)
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._numbers import format_numbers
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import align_by_name, check_option, check_vector, format_items

__all__ = ["HypothesisTable", "linearHypothesis"]


class HypothesisTable(AnovaTable):
    """The DataFrame that `linearHypothesis` returns.

    Attributes
    ----------
    value : pandas.Series
        For each equation, the estimate of its left side minus its right side.
    vcov : pandas.DataFrame
        The covariance of `value`.
    """

    _metadata: ClassVar[list[str]] = ["heading", "value", "vcov"]
    value: Any = None
    vcov: Any = None


def build_wald_columns(
    test: str, statistics: np.ndarray, df: np.ndarray, residual_df: Any
) -> dict[str, np.ndarray]:
    """Return the last two columns of a table of Wald `statistics`, for "F" or "Chisq"."""
    if test == "F":
        ratios, p_values = compute_f_test(statistics, df, 1.0, residual_df)
        return {"F": ratios, "Pr(>F)": p_values}
    return {"Chisq": statistics, "Pr(>Chisq)": compute_chi_squared_p_values(statistics, df)}


def linearHypothesis(
    fit: LinearModelFit,
    hypothesis_matrix: str | Sequence[str] | VectorLike | pd.DataFrame,
    rhs: Numbers | None = None,
    test: Literal["F", "Chisq"] | None = None,
    vcov: CovarianceLike | None = None,
    white_adjust: WhiteAdjustment = False,
    singular_ok: bool = False,
    verbose: bool = False,
) -> HypothesisTable:
    """Test linear equations in the coefficients, as car's ``linearHypothesis``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    hypothesis_matrix : str, list of str or matrix
        Equations such as ``"x1 = x2"`` or ``"2 * x1 + gB"``, whose right side is 0 by default; or
        a matrix with a row for each equation and a column for each coefficient.
    rhs : float or array-like, optional
        The right side of each equation, for a matrix or for text without one.
    test : {"F", "Chisq"}, optional
        The default is ``"Chisq"`` for a glm, and else ``"F"``.
    vcov : matrix or callable, optional
        A covariance matrix, or a function such as `vcovHC`. The default is the fit's own.
    white_adjust : bool or str
        In place of `vcov`, a type of `vcovHC` in lower case. True is ``"hc3"``.
    singular_ok : bool
        Whether the fit may have aliased coefficients, which the equations cannot use.
    verbose : bool
        Whether the printout includes the matrix, and the estimates with their covariance.

    Returns
    -------
    HypothesisTable
        A DataFrame that compares the restricted model with the fit.

    See Also
    --------
    waldtest : The test that several coefficients are 0, from nested fits.

    Examples
    --------
    >>> table = linearHypothesis(lm("mpg ~ wt + qsec", data("mtcars")), "wt + 5 * qsec = 0")
    >>> round(float(table["Pr(>F)"].iloc[1]), 3)
    0.789
    """
    fit = check_linear_fit(fit, "linearHypothesis")
    if fit.estimates_dispersion:
        check_residual_df(fit, "linearHypothesis")
    test_name = check_option("test", test or ("Chisq" if fit.is_glm else "F"), ("F", "Chisq"))
    if not singular_ok:
        check_no_aliasing(fit)
    contrasts, right_sides = _read_hypothesis(fit, hypothesis_matrix, rhs)
    vcov = apply_white_adjustment(fit, vcov, white_adjust)
    covariance = resolve_covariance(fit, vcov)
    names = fit.coefficient_labels[~fit.is_aliased]
    values = contrasts @ fit.estimates[~fit.is_aliased] - right_sides
    statistic = np.sum(covariance.whiten_contrasts(contrasts, values) ** 2)

    df = np.array([np.nan, len(contrasts)])
    statistics = np.array([np.nan, statistic])
    columns: dict[str, Any] = {"Res.Df": [fit.df_residual + len(contrasts), fit.df_residual]}
    if vcov is not None or fit.is_glm or not fit.is_maximum_likelihood:
        columns["Df"] = df
    else:
        squares = statistics * fit.dispersion
        columns |= {"RSS": [fit.deviance + squares[1], fit.deviance], "Df": df}
        columns["Sum of Sq"] = squares
    columns |= build_wald_columns(test_name, statistics, df, fit.df_residual)

    equations = [format_equation(*row, names) for row in zip(contrasts, right_sides, strict=True)]
    table = HypothesisTable(columns, index=[1, 2], dtype=float)
    table.value = NamedVector(values, equations)
    table.vcov = NamedMatrix(contrasts @ covariance.matrix @ contrasts.T, equations, equations)
    models = format_model_list(["restricted model", fit.formula])
    table.heading = "\n".join(["", "Linear hypothesis test:", *equations, "", models, ""])
    if vcov is not None:
        table.heading += "\nNote: Coefficient covariance matrix supplied.\n"
    if verbose:
        labels = np.ravel(hypothesis_matrix) if _is_text(hypothesis_matrix) else equations
        matrix = NamedMatrix(contrasts, labels, names)
        table.heading = _format_details(matrix, right_sides, table) + table.heading
    return table


def _format_details(matrix: pd.DataFrame, right_sides: np.ndarray, table: HypothesisTable) -> str:
    """Return the text that `verbose` adds."""
    if len(matrix) == 1:
        rhs_text = repr(NamedVector(right_sides, ["*rhs*"]))
        [variance] = format_numbers(table.vcov.iloc[0])
        variance_text = f"Estimated variance of linear function\n[1] {variance}"
    else:
        rhs_text = render_text(format_unnamed_vector(format_numbers(right_sides)))
        covariance = NamedMatrix(table.vcov.to_numpy(), matrix.index, matrix.index)
        variance_text = f"Estimated variance/covariance matrix for linear function\n{covariance!r}"
    values = NamedVector(table.value.to_numpy(), matrix.index)
    return (
        f"\nHypothesis matrix:\n{matrix!r}\n\nRight-hand-side vector:\n{rhs_text}\n\n"
        f"Estimated linear function (hypothesis.matrix %*% coef - rhs)\n{values!r}\n\n\n"
        f"{variance_text}\n\n"
    )


def _is_text(hypothesis: Any) -> bool:
    return all(isinstance(item, str) for item in np.ravel(hypothesis))


def check_no_aliasing(fit: LinearModelFit) -> None:
    if fit.is_aliased.any():
        raise ValueError(
            f"The fit has the aliased coefficients "
            f"{format_items(fit.coefficient_labels[fit.is_aliased])}. Remove their terms, or pass "
            "singular_ok=True."
        )


def _read_hypothesis(
    fit: LinearModelFit, hypothesis: Any, rhs: Numbers | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix, with a column for each estimated coefficient, and the right sides."""
    names = fit.coefficient_labels.tolist()
    if not np.size(hypothesis):
        raise ValueError("hypothesis_matrix must have at least one equation, but is empty.")
    if _is_text(hypothesis):
        rows, constants = zip(*(parse_equation(str(text), names) for text in np.ravel(hypothesis)))
        matrix = np.array(rows)
        right_sides = np.array(constants)
        if rhs is not None and right_sides.any():
            raise ValueError("The equations have right sides already, so rhs cannot be given.")
    else:
        matrix = _read_matrix(hypothesis, names)
        right_sides = np.zeros(len(matrix))
    if rhs is not None:
        values = check_vector("rhs", rhs)
        if len(values) not in (1, len(matrix)):
            raise ValueError(
                f"rhs has length {len(values)}, but there are {len(matrix)} equations."
            )
        right_sides[:] = values
    if matrix.shape[1] == len(names):
        if (is_invalid := fit.is_aliased & matrix.any(axis=0)).any():
            aliased = format_items(fit.coefficient_labels[is_invalid])
            raise ValueError(f"The hypothesis uses the aliased coefficients {aliased}.")
        matrix = matrix[:, ~fit.is_aliased]
    if matrix.shape[1] != fit.rank:
        raise ValueError(
            f"hypothesis_matrix has {matrix.shape[1]} columns, but needs one for each of the "
            f"coefficients {format_items(names)}."
        )
    _check_independence(matrix)
    return matrix, right_sides


def _read_matrix(hypothesis: Any, names: list[str]) -> np.ndarray:
    if isinstance(hypothesis, pd.DataFrame):
        rows = [row for _, row in hypothesis.iterrows()]
    else:
        rows = list(hypothesis) if np.ndim(hypothesis) == 2 else [hypothesis]
    argument = "hypothesis_matrix"
    return np.array([check_vector(argument, align_by_name(argument, row, names)) for row in rows])


def _check_independence(matrix: np.ndarray) -> None:
    norms = compute_column_norms(matrix)
    if np.linalg.matrix_rank(matrix[:, norms > 0] / norms[norms > 0]) < len(matrix):
        raise ValueError(
            "The equations of the hypothesis are linearly dependent, or one has no coefficient. "
            "Remove the redundant ones."
        )
