"""Analysis of variance and of deviance: sequential tables, and comparisons of nested fits."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from scipy.special import chdtrc, fdtrc

from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.irls import compute_score_statistic
from pyregs._display.labeled import AnovaTable
from pyregs._display.report import wrap_call
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.coefficients import resolve_scale, warn_if_perfect_fit
from pyregs._validation import check_option

type TestName = Literal["none", "F", "Chisq", "LRT", "Rao", "Cp"]
type Columns = dict[str, Any]


def resolve_test(
    fit: LinearModelFit, test: str | bool | None, default: str, allows_cp: bool = True
) -> str:
    """Return "none", "F", "Chisq", "Rao" or "Cp"."""
    if test is None:
        return default
    if test is False:
        return "none"
    choices = ["none", "F", "Chisq", "LRT"]
    choices += ["Rao"] if fit.is_glm else []
    choices += ["Cp"] if allows_cp else []
    name = check_option("test", test, choices)
    return "Chisq" if name == "LRT" else name


@ignore_float_errors
def compute_f_test(
    changes: np.ndarray, df: np.ndarray, dispersion: Any, residual_df: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return F statistics and p-values. `changes` and `df` may both be negative."""
    statistics = changes / df / dispersion
    statistics = np.where((df != 0) & (statistics >= 0), statistics, np.nan)
    finite_tail = fdtrc(np.abs(df), residual_df, statistics)
    infinite_tail = chdtrc(np.abs(df), statistics * np.abs(df))
    return statistics, np.where(np.isinf(residual_df), infinite_tail, finite_tail)


def compute_chi_squared_p_values(statistics: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Return upper tail probabilities. `statistics` and `df` may both be negative."""
    signed = statistics * np.sign(df)
    return np.where((df != 0) & (signed >= 0), chdtrc(np.abs(df), np.abs(signed)), np.nan)


def compute_decreases(values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return the decrease from each value to the next, with NaN first."""
    return np.append(np.nan, -np.diff(values))


@ignore_float_errors
def _build_test_columns(
    largest: LinearModelFit,
    test: str,
    dispersion: float | None,
    residual_df: np.ndarray,
    deviances: np.ndarray,
    changes: np.ndarray,
) -> Columns:
    """Test each model against the previous one, with the dispersion of `largest` by default."""
    df = compute_decreases(residual_df)
    variance = resolve_scale(largest, dispersion) ** 2
    if test == "none":
        return {}
    if dispersion is None:
        warn_if_perfect_fit(largest)
    if test == "Cp":
        return {"Cp": deviances + 2 * variance * (largest.nobs - residual_df)}
    if test != "F":
        return {"Pr(>Chi)": compute_chi_squared_p_values(changes / variance, df)}
    denominator_df: float = largest.df_residual
    if not largest.estimates_dispersion and variance == 1:
        denominator_df = np.inf
        emit_warning(
            f"The {largest.family.family} family has a dispersion of 1, so the F test is the "
            'chi-squared test. Use test="Chisq", or a quasi family.',
            InferenceWarning,
        )
    statistics, p_values = compute_f_test(changes, df, variance, denominator_df)
    return {"F": statistics, "Pr(>F)": p_values}


def _get_default_test(fit: LinearModelFit, dispersion: float | None) -> str:
    if dispersion is not None or not fit.estimates_dispersion:
        return "Chisq"
    # A likelihood of counts with an estimated dispersion supports neither test, so R shows none.
    return "none" if fit.family.has_integer_response else "F"


@ignore_float_errors
def build_variance_table(fit: LinearModelFit) -> AnovaTable:
    """Return the sequential sums of squares of a linear model, without fully aliased terms."""
    warn_if_perfect_fit(fit)
    column_terms = fit.design.groups[fit.solution.estimated_indices]
    terms, indices, df = np.unique(column_terms, return_inverse=True, return_counts=True)
    squares = np.bincount(indices, fit.solution.effects**2)
    statistics, p_values = compute_f_test(squares, df, fit.dispersion, fit.df_residual)
    columns = {
        "Df": np.append(df, fit.df_residual),
        "Sum Sq": np.append(squares, fit.deviance),
        "Mean Sq": np.append(squares / df, fit.dispersion),
        "F value": np.append(statistics, np.nan),
        "Pr(>F)": np.append(p_values, np.nan),
    }
    labels = fit.term_labels
    heading = f"Analysis of Variance Table\n\nResponse: {fit.design.response_name}"
    row_labels = [*(labels[term] for term in terms), "Residuals"]
    return AnovaTable.from_columns(heading, columns, row_labels)


def build_deviance_table(
    fit: LinearModelFit,
    null_deviance: float,
    test: TestName | None,
    dispersion: float | None,
) -> AnovaTable:
    """Return the sequential analysis of deviance of a glm."""
    test_name = resolve_test(fit, test, _get_default_test(fit, dispersion))
    design = fit.design
    term_count = len(fit.term_labels)

    def select_columns(count: int) -> np.ndarray:
        return design.x[:, design.groups < count]

    submodels = [fit.refit_columns(select_columns(count)) for count in range(1, term_count)]
    submodels += [fit.get_irls_result()] if term_count else []
    residual_df = fit.nobs - np.array(
        [int(design.intercept), *(submodel.rank for submodel in submodels)]
    )
    deviances = np.array([null_deviance, *(submodel.deviance for submodel in submodels)])
    changes = np.maximum(compute_decreases(deviances), 0)
    columns: Columns = {
        "Df": compute_decreases(residual_df),
        "Deviance": changes,
        "Resid. Df": residual_df,
        "Resid. Dev": deviances,
    }
    if test_name == "Rao":
        smaller_submodels = [fit.refit_columns(select_columns(0)), *submodels][:term_count]
        scores = [
            compute_score_statistic(fit.problem, submodel, select_columns(count), design.intercept)
            for count, submodel in enumerate(smaller_submodels, 1)
        ]
        changes = np.append(np.nan, scores)
        columns["Rao"] = changes
    columns |= _build_test_columns(fit, test_name, dispersion, residual_df, deviances, changes)
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
        f"Response: {design.response_name}\n\nTerms added sequentially (first to last)\n\n"
    )
    return AnovaTable.from_columns(heading, columns, ["NULL", *fit.term_labels])


def check_same_response(fits: Sequence[LinearModelFit]) -> None:
    """Raise unless `fits` are maximum-likelihood fits of the same values."""
    for first, second in pairwise(check_linear_fit(fit, "anova") for fit in fits):
        if not (first.is_maximum_likelihood and second.is_maximum_likelihood):
            raise TypeError("anova cannot compare fits from rlm, which do not minimize the RSS.")
        if first.nobs != second.nobs:
            raise ValueError(
                f"The models were fitted to {first.nobs} and {second.nobs} rows. Fit them to the "
                "same rows: drop missing values first, with na_omit."
            )
        if not np.array_equal(_sort_response(first), _sort_response(second)):
            raise ValueError(
                f"The models must have the same response and rows, but `{first.formula}` and "
                f"`{second.formula}` do not."
            )


def _sort_response(fit: LinearModelFit) -> np.ndarray:
    return np.sort(fit.response.y[fit.get_prior_weights() > 0])


def format_model_list(formulas: Sequence[str]) -> str:
    width = len(str(len(formulas)))
    lines = [f"Model {i:>{width}}: {wrap_call(formula)}" for i, formula in enumerate(formulas, 1)]
    return "\n".join(lines)


def compare_fits(
    fits: Sequence[LinearModelFit], test: str | None, dispersion: float | None
) -> AnovaTable:
    """Return the table that tests each of the nested `fits` against the previous one."""
    check_same_response(fits)
    for first, second in pairwise(fits):
        if first.family.variance != second.family.variance:
            raise ValueError(
                f"The deviances of the {first.family.family} and {second.family.family} families "
                "are not comparable. Compare the fits with AIC or lrtest."
            )
    residual_df = np.array([fit.df_residual for fit in fits])
    deviances = np.array([fit.deviance for fit in fits])
    changes = compute_decreases(deviances)
    largest = fits[residual_df.argmin()]
    test_name = resolve_test(fits[0], test, _get_default_test(largest, dispersion))
    if fits[0].is_glm:
        title = "Analysis of Deviance Table"
        names = ("Resid. Df", "Resid. Dev", "Df", "Deviance")
    else:
        title = "Analysis of Variance Table"
        names = ("Res.Df", "RSS", "Df", "Sum of Sq")
    values = (residual_df, deviances, compute_decreases(residual_df), changes)
    columns: Columns = dict(zip(names, values, strict=True))
    if test_name == "Rao":
        scores = [_compute_signed_score(first, second) for first, second in pairwise(fits)]
        changes = np.append(np.nan, scores)
        columns["Rao"] = changes
    columns |= _build_test_columns(largest, test_name, dispersion, residual_df, deviances, changes)
    heading = f"{title}\n\n{format_model_list([fit.formula for fit in fits])}"
    return AnovaTable.from_columns(heading, columns, range(1, len(fits) + 1))


def _compute_signed_score(first: LinearModelFit, second: LinearModelFit) -> float:
    """Return Rao's statistic, which is negative if `second` is the smaller model."""
    if second.rank < first.rank:
        return -_compute_signed_score(second, first)
    smaller = first.get_irls_result()
    return compute_score_statistic(first.problem, smaller, second.design.x, second.design.intercept)
