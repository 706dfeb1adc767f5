"""Type II and type III tests of the terms of a fit.

A type III test is of a term given all the others. A type II test obeys marginality: it is given all
the others except the term's relatives, which are the interactions that contain it (Fox 2016,
Applied Regression Analysis and Generalized Linear Models, chapter 8). Sums of squares and Wald
statistics come from the fit's factorization. Only likelihood ratios need further fits.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from pyregs._core.linalg.least_squares import solve_reduced
from pyregs._display.labeled import AnovaTable
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._inference.covariance import (
    Covariance,
    CovarianceLike,
    WhiteAdjustment,
    apply_white_adjustment,
    resolve_covariance,
)
from pyregs._inference.hypothesis import build_wald_columns, check_no_aliasing
from pyregs._inference.projection import check_least_squares_fit, check_residual_df
from pyregs._models.linear.anova import compute_chi_squared_p_values, compute_f_test
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._validation import check_option

__all__ = ["Anova"]

_TYPES = frozendict({"II": "II", "III": "III", "2": "II", "3": "III"})
_ERROR_ESTIMATES = frozendict(
    pearson="Pearson residuals", dispersion="estimated dispersion", deviance="deviance"
)


@dataclass(frozen=True, eq=False)
class _TermTest:
    """A row of the table. The masks are over all coefficients."""

    label: str
    is_tested: np.ndarray
    is_relative: np.ndarray


@dataclass(frozen=True, eq=False)
class _Table:
    title: str
    labels: list[str]
    columns: dict[str, Any]
    note: str = ""


def Anova(
    fit: LinearModelFit,
    type: Literal["II", "III", 2, 3] | LinearModelFit = "II",
    test_statistic: Literal["LR", "Wald", "F", "Chisq"] | None = None,
    error: LinearModelFit | None = None,
    error_estimate: Literal["pearson", "dispersion", "deviance"] = "pearson",
    white_adjust: WhiteAdjustment = False,
    vcov: CovarianceLike | None = None,
    singular_ok: bool | None = None,
) -> AnovaTable:
    """Test each term given the others, as car's ``Anova``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `aov`, `glm`, `glm_nb` or `rlm`.
    type : {"II", "III", 2, 3}
        Type II omits the interactions that contain the term. Type III keeps them, so its tests of
        main effects depend on the contrasts, which should sum to 0. A fit here is `error`,
        which in R is the second argument for `lm`.
    test_statistic : {"LR", "Wald", "F", "Chisq"}, optional
        For a glm, ``"LR"`` (the default), ``"Wald"`` or ``"F"``. For the other fits, ``"F"`` (the
        default) or ``"Chisq"``.
    error : LinearModelFit, optional
        For `lm`, another fit whose residual mean square is the denominator.
    error_estimate : {"pearson", "dispersion", "deviance"}
        For the F tests of a glm, the source of the dispersion.
    white_adjust : bool or str
        In place of `vcov`, a type of `vcovHC` in lower case. True is ``"hc3"``.
    vcov : matrix or callable, optional
        For Wald tests, a covariance matrix, or a function such as `vcovHC`.
    singular_ok : bool, optional
        Whether the fit may have aliased coefficients. By default it may for type II.

    Returns
    -------
    AnovaTable
        A DataFrame with a row for each term.

    See Also
    --------
    anova : Sequential, or type I, tests.
    drop1 : Tests of the terms that no interaction contains.

    Examples
    --------
    >>> Anova(lm("mpg ~ wt + hp", data("mtcars")))["F value"].round(2).tolist()
    [37.56, 12.38, nan]
    """
    fit = check_linear_fit(fit, "Anova")
    if isinstance(type, LinearModelFit) and error is None:
        error = type
        type = "II"
    if fit.estimates_dispersion and error is None:
        check_residual_df(fit, "Anova")
    kind = _resolve_type(fit, type)
    if not (kind == "II" if singular_ok is None else singular_ok):
        check_no_aliasing(fit)
    choices = ("LR", "Wald", "F") if fit.is_glm else ("F", "Chisq")
    statistic = check_option("test_statistic", test_statistic or choices[0], choices)
    estimate = check_option("error_estimate", error_estimate, tuple(_ERROR_ESTIMATES))
    vcov = apply_white_adjustment(fit, vcov, white_adjust)
    if fit.is_glm and vcov is not None and statistic != "Wald":
        raise ValueError('For a glm, vcov and white_adjust need test_statistic="Wald".')
    is_wald = statistic in ("Wald", "Chisq") or vcov is not None or not fit.is_maximum_likelihood
    if error is not None and (is_wald or fit.is_glm):
        raise ValueError("error applies only to the F tests of a fit from lm, without vcov.")

    if is_wald:
        table = _build_wald_table(fit, kind, statistic, resolve_covariance(fit, vcov))
    elif fit.is_glm:
        table = _build_deviance_table(fit, kind, statistic, estimate)
    else:
        table = _build_variance_table(fit, kind, fit if error is None else error)
    heading = f"{table.title} (Type {kind} tests)\n\nResponse: {fit.design.response_name}"
    return AnovaTable.from_columns(heading + table.note, table.columns, table.labels)


def _resolve_type(fit: LinearModelFit, type: Any) -> str:
    text = f"{type:g}" if isinstance(type, float) else str(type)
    kind = _TYPES[check_option("type", text, tuple(_TYPES))]
    if kind == "II" and not fit.term_labels:
        emit_warning("The model has no terms, so the test is of type III.", InferenceWarning)
        return "III"
    return kind


def _list_tests(fit: LinearModelFit, kind: str, tests_intercept: bool) -> list[_TermTest]:
    assign = fit.assign
    terms = [set(term) for term in fit.design.frame.terms.terms]
    tests = []
    if kind == "III" and tests_intercept and fit.design.intercept:
        tests.append(_TermTest("(Intercept)", assign == 0, np.zeros(len(assign), dtype=bool)))
    for number, (label, term) in enumerate(zip(fit.term_labels, terms, strict=True), 1):
        is_relative_term = [False, *(kind == "II" and term < other for other in terms)]
        tests.append(_TermTest(label, assign == number, np.array(is_relative_term)[assign]))
    return tests


def _compute_wald_statistics(
    fit: LinearModelFit, tests: list[_TermTest], covariance: Covariance
) -> tuple[np.ndarray, np.ndarray]:
    """Return the statistic of each term, given that its relatives are 0, and its df."""
    is_estimated = ~fit.is_aliased
    estimates = fit.estimates[is_estimated]
    identity = np.eye(fit.rank)
    statistics = np.empty(len(tests))
    df = np.empty(len(tests))
    for row, test in enumerate(tests):
        relatives = np.flatnonzero(test.is_relative[is_estimated])
        indices = np.append(relatives, np.flatnonzero(test.is_tested[is_estimated]))
        scores = covariance.whiten_contrasts(identity[indices], estimates[indices])
        df[row] = len(indices) - len(relatives)
        statistics[row] = np.sum(scores[len(relatives) :] ** 2) if df[row] else np.nan
    return statistics, df


def _build_wald_table(
    fit: LinearModelFit, kind: str, statistic: str, covariance: Covariance
) -> _Table:
    tests = _list_tests(fit, kind, tests_intercept=True)
    statistics, df = _compute_wald_statistics(fit, tests, covariance)
    labels = [test.label for test in tests]
    if not fit.is_glm:
        labels.append("Residuals")
        statistics = np.append(statistics, np.nan)
        df = np.append(df, fit.df_residual)
    columns = {"Df": df} | build_wald_columns(statistic, statistics, df, fit.df_residual)
    return _Table("Analysis of Deviance Table", labels, columns)


def _compare_aliased_models(
    fit: LinearModelFit, tests: list[_TermTest]
) -> tuple[np.ndarray, np.ndarray]:
    """Return sums of squares and df where an aliased column can replace a tested one."""
    first_slope = int(fit.design.intercept)
    squares = np.empty(len(tests))
    df = np.empty(len(tests))
    for row, test in enumerate(tests):
        is_tested = test.is_tested[first_slope:]
        is_retained = ~(is_tested | test.is_relative[first_slope:])
        columns = np.append(np.flatnonzero(is_retained), np.flatnonzero(is_tested))
        solution = solve_reduced(fit.solution.reduced, columns)
        effects = solution.effects[is_tested[solution.estimated_indices]]
        squares[row] = effects @ effects
        df[row] = len(effects)
    return squares, df


def _build_variance_table(fit: LinearModelFit, kind: str, error: LinearModelFit) -> _Table:
    check_residual_df(check_least_squares_fit(error, "Anova"), "Anova")
    warn_if_perfect_fit(error)
    has_aliasing = bool(fit.is_aliased.any())
    tests = _list_tests(fit, kind, tests_intercept=not has_aliasing)
    if has_aliasing:
        squares, df = _compare_aliased_models(fit, tests)
    else:
        squares, df = _compute_wald_statistics(fit, tests, Covariance(root=fit.covariance_root))
    if kind == "II":
        squares[df == 0] = np.nan
    name = "F values" if has_aliasing and kind == "III" else "F value"
    columns = _build_f_columns(name, squares, df, error.deviance, error.df_residual)
    return _Table("Anova Table", [*(test.label for test in tests), "Residuals"], columns)


def _build_f_columns(
    name: str, squares: np.ndarray, df: np.ndarray, error_squares: float, error_df: int
) -> dict[str, np.ndarray]:
    """`name` is that of the statistic's column, which car spells in two ways."""
    statistics, p_values = compute_f_test(squares, df, error_squares / error_df, error_df)
    return {
        "Sum Sq": np.append(squares, error_squares),
        "Df": np.append(df, error_df),
        name: np.append(statistics, np.nan),
        "Pr(>F)": np.append(p_values, np.nan),
    }


def _compute_deviance_changes(
    fit: LinearModelFit, tests: list[_TermTest]
) -> tuple[np.ndarray, np.ndarray]:
    @cache
    def fit_without(dropped: tuple[bool, ...]) -> tuple[float, int]:
        if not any(dropped):
            return fit.deviance, fit.rank
        is_retained = ~np.array(dropped[int(fit.design.intercept) :])
        result = fit.refit_columns(fit.design.x[:, is_retained])
        return result.deviance, result.rank

    changes = np.empty(len(tests))
    df = np.empty(len(tests))
    for row, test in enumerate(tests):
        larger_deviance, larger_rank = fit_without(tuple(test.is_relative))
        smaller_deviance, smaller_rank = fit_without(tuple(test.is_relative | test.is_tested))
        df[row] = larger_rank - smaller_rank
        changes[row] = max(smaller_deviance - larger_deviance, 0) if df[row] else np.nan
    return changes, df


def _build_deviance_table(fit: LinearModelFit, kind: str, statistic: str, estimate: str) -> _Table:
    tests = _list_tests(fit, kind, tests_intercept=False)
    labels = [test.label for test in tests]
    changes, df = _compute_deviance_changes(fit, tests)
    title = "Analysis of Deviance Table"
    if statistic == "LR":
        ratios = changes / fit.dispersion
        p_values = compute_chi_squared_p_values(ratios, df)
        return _Table(title, labels, {"LR Chisq": ratios, "Df": df, "Pr(>Chisq)": p_values})
    check_residual_df(fit, "Anova")
    if estimate == "deviance":
        error_squares = fit.deviance
    elif estimate == "dispersion" and fit.estimates_dispersion:
        error_squares = fit.dispersion * fit.df_residual
    else:
        estimate = "pearson"
        error_squares = float(np.sum(fit.compute_residuals("pearson") ** 2))
    name = "F value" if kind == "II" else "F values"
    columns = _build_f_columns(name, changes, df, error_squares, fit.df_residual)
    note = f"\nError estimate based on {_ERROR_ESTIMATES[estimate]}\n"
    return _Table(title, [*labels, "Residuals"], columns, note)
