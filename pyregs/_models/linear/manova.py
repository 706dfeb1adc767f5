"""Multivariate tests of a linear model with several responses.

Each statistic is a function of the eigenvalues of inv(E) H, where H and E are the sums of squares
and products of a hypothesis and of the residuals. Its F approximation is the usual one (Anderson
2003, An Introduction to Multivariate Statistical Analysis, chapter 8).
"""

import math
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from scipy import linalg
from scipy.special import fdtrc

from pyregs._display.labeled import AnovaTable
from pyregs._exceptions import DataError
from pyregs._models.linear.anova import check_same_response, format_model_list
from pyregs._models.linear.base import LinearModelFit
from pyregs._validation import check_option

type MultivariateTest = Literal["Pillai", "Wilks", "Hotelling-Lawley", "Roy"]
type ResponseFits = Sequence[LinearModelFit]
"""The fit of each response."""

_TESTS = get_args(MultivariateTest.__value__)
_TEST_COLUMNS = ("approx F", "num Df", "den Df", "Pr(>F)")
_MISSING_TEST = (math.nan,) * (1 + len(_TEST_COLUMNS))
# Below this eigenvalue, the correlation matrix of the residuals counts as singular.
MIN_RESIDUAL_EIGENVALUE = 1e-12


def compute_residual_products(fits: ResponseFits) -> np.ndarray:
    residuals = np.array([fit.compute_residuals("pearson") for fit in fits])
    return residuals @ residuals.T


def _check_residual_products(fits: ResponseFits) -> np.ndarray:
    products = compute_residual_products(fits)
    norms = np.sqrt(np.diag(products))
    if (
        any(fit.is_perfect_fit for fit in fits)
        or fits[0].df_residual < len(fits)
        or linalg.eigvalsh(products / np.outer(norms, norms))[0] < MIN_RESIDUAL_EIGENVALUE
    ):
        raise DataError(
            f"The residuals of the {len(fits)} responses are linearly dependent, so the "
            "multivariate tests are undefined. Drop a response."
        )
    return products


def _compute_test(
    test: str, hypothesis: np.ndarray, q: int, errors: np.ndarray, residual_df: int
) -> Sequence[float]:
    """Return the statistic, F, its two degrees of freedom and the p-value, for a rank of `q`."""
    if not q:
        return _MISSING_TEST
    eigenvalues = linalg.eigvalsh(hypothesis, errors)
    p = len(errors)
    smaller = min(p, q)
    numerator_df = p * q
    if test == "Pillai":
        statistic = np.sum(eigenvalues / (1 + eigenvalues))
        ratio = statistic / (smaller - statistic)
        denominator_df: float = smaller * (residual_df - p + smaller)
    elif test == "Wilks":
        statistic = np.prod(1 / (1 + eigenvalues))
        exponent = math.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1
        ratio = statistic ** (-1 / exponent) - 1
        denominator_df = (residual_df - (p - q + 1) / 2) * exponent - (p * q - 2) / 2
    elif test == "Hotelling-Lawley":
        statistic = eigenvalues.sum()
        ratio = statistic / smaller
        denominator_df = smaller * (residual_df - p - 1) + 2
    else:
        statistic = ratio = eigenvalues.max()
        numerator_df = max(p, q)
        denominator_df = residual_df - numerator_df + q
    f_value = ratio * denominator_df / numerator_df
    p_value = fdtrc(numerator_df, denominator_df, f_value)
    return [statistic, f_value, numerator_df, denominator_df, p_value]


def _build_test_columns(test: str, rows: Sequence[Sequence[float]]) -> dict[str, np.ndarray]:
    return dict(zip((test, *_TEST_COLUMNS), np.transpose(rows), strict=True))


def build_multivariate_table(fits: ResponseFits, test: MultivariateTest) -> AnovaTable:
    """Test the terms in sequence, the intercept first."""
    name = check_option("test", test, _TESTS)
    errors = _check_residual_products(fits)
    first = fits[0]
    effects = np.array([fit.effects.to_numpy()[: fit.rank] for fit in fits])
    assign = first.assign[~first.is_aliased]
    terms, df = np.unique(assign, return_counts=True)
    rows = []
    for term, term_df in zip(terms, df, strict=True):
        term_effects = effects[:, assign == term]
        hypothesis = term_effects @ term_effects.T
        rows.append(_compute_test(name, hypothesis, term_df, errors, first.df_residual))
    columns = {"Df": [*df, first.df_residual], **_build_test_columns(name, [*rows, _MISSING_TEST])}
    labels = ["(Intercept)", *first.term_labels]
    row_labels = [*(labels[term] for term in terms), "Residuals"]
    return AnovaTable.from_columns("Analysis of Variance Table\n", columns, row_labels)


def compare_multivariate_fits(models: Sequence[ResponseFits], test: MultivariateTest) -> AnovaTable:
    """Test each of the nested `models` against the previous one."""
    name = check_option("test", test, _TESTS)
    if len(set(map(len, models))) > 1:
        raise ValueError("The models must have the same responses.")
    for fits in zip(*models, strict=True):
        check_same_response(fits)
    products = np.array([_check_residual_products(fits) for fits in models])
    residual_df = np.array([fits[0].df_residual for fits in models])
    largest = residual_df.argmin()
    df = np.diff(residual_df)
    hypotheses = np.sign(df)[:, None, None] * np.diff(products, axis=0)
    rows = [
        _compute_test(name, hypothesis, abs(change), products[largest], residual_df[largest])
        for hypothesis, change in zip(hypotheses, df, strict=True)
    ]
    log_determinants = np.linalg.slogdet(products).logabsdet
    columns = {
        "Res.Df": residual_df,
        "Df": np.append(np.nan, df),
        "Gen.var.": np.exp(log_determinants / len(models[0])) / residual_df,
        **_build_test_columns(name, [_MISSING_TEST, *rows]),
    }
    formulas = format_model_list([fits[0].formula for fits in models])
    heading = f"Analysis of Variance Table\n\n{formulas}"
    return AnovaTable.from_columns(heading, columns, range(1, len(models) + 1))
