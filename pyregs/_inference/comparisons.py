"""Wald and likelihood-ratio tests of nested fits."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from pyregs._base.update import update
from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.labeled import AnovaTable
from pyregs._inference.covariance import CovarianceLike, resolve_covariance
from pyregs._inference.hypothesis import build_wald_columns
from pyregs._models.linear.anova import check_same_response, format_model_list
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.likelihood import logLik
from pyregs._models.linear.lm import lm
from pyregs._typing import DataLike
from pyregs._validation import check_option, format_items, resolve_indices

__all__ = ["lrtest", "waldtest"]

type ModelChange = LinearModelFit | str | int | Sequence[str] | Sequence[int]
"""A fit, a formula for `update`, or the names or indices of terms to drop."""

type ModelNamer = Callable[[LinearModelFit], str]


def waldtest(
    fit: LinearModelFit | str,
    *others: ModelChange,
    vcov: CovarianceLike | None = None,
    test: Literal["F", "Chisq"] = "F",
    name: ModelNamer | None = None,
    data: DataLike | None = None,
) -> AnovaTable:
    """Compare nested fits by Wald tests, as lmtest's ``waldtest``.

    Parameters
    ----------
    fit : LinearModelFit or str
        A fit from `lm`, `glm`, `glm_nb` or `rlm`, or a formula for `lm`.
    *others : LinearModelFit, str, int or list
        Each is a fit, or a change to the previous one: a formula such as ``". ~ . - x"``, or the
        terms to drop, by name or by index from 0. The default is the model without terms.
    vcov : matrix or callable, optional
        A function such as `vcovHC`; or, for two models, the covariance matrix of the larger.
    test : {"F", "Chisq"}
        The reference distribution.
    name : callable, optional
        A function that describes a fit in the heading. The default gives its formula.
    data : DataFrame or dict, optional
        The data, if `fit` is a formula.

    Returns
    -------
    AnovaTable
        A DataFrame in which each model is tested against the previous one.

    See Also
    --------
    lrtest : The likelihood-ratio test.
    linearHypothesis : A test of any linear equations.

    Examples
    --------
    >>> table = waldtest(lm("mpg ~ wt + hp", data("mtcars")), "hp", vcov=vcovHC)
    >>> round(float(table["F"].iloc[1]), 2)
    11.46
    """
    test_name = check_option("test", test, ("F", "Chisq"))
    fits = _collect_fits("waldtest", fit, others, data)
    if len(fits) > 2 and not (vcov is None or callable(vcov)):
        raise ValueError("To compare more than 2 models, vcov must be a function, such as vcovHC.")
    statistics = [_compute_wald_statistic(*pair, vcov) for pair in pairwise(fits)]
    residual_df = np.array([model.df_residual for model in fits])
    df = np.append(np.nan, -np.diff(residual_df))
    larger_df = np.append(np.nan, np.minimum(residual_df[:-1], residual_df[1:]))
    columns = {"Res.Df": residual_df, "Df": df}
    columns |= build_wald_columns(test_name, np.append(np.nan, statistics), np.abs(df), larger_df)
    return _build_table("Wald test", fits, name, columns)


def _compute_wald_statistic(
    first: LinearModelFit, second: LinearModelFit, vcov: CovarianceLike | None
) -> float:
    smaller, larger = sorted((first, second), key=lambda fit: fit.rank)
    larger_names = _list_coefficients(larger)
    smaller_names = _list_coefficients(smaller)
    if extra := [name for name in smaller_names if name not in larger_names]:
        raise ValueError(
            f"The models are not nested: `{larger.formula}` has no coefficient "
            f"{format_items(':'.join(name) for name in extra)}. Use anova or linearHypothesis."
        )
    is_tested = [name not in smaller_names for name in larger_names]
    if not any(is_tested):
        return np.nan
    contrasts = np.eye(larger.rank)[is_tested]
    values = larger.estimates[~larger.is_aliased][is_tested]
    return float(np.sum(resolve_covariance(larger, vcov).whiten_contrasts(contrasts, values) ** 2))


def _list_coefficients(fit: LinearModelFit) -> list[list[str]]:
    """Return the sorted parts of each name, so that a:b equals b:a."""
    return [sorted(name.split(":")) for name in fit.coefficient_labels[~fit.is_aliased]]


@ignore_float_errors
def lrtest(
    fit: LinearModelFit | str,
    *others: ModelChange,
    name: ModelNamer | None = None,
    data: DataLike | None = None,
) -> AnovaTable:
    """Compare nested fits by likelihood-ratio tests, as lmtest's ``lrtest``.

    Parameters
    ----------
    fit : LinearModelFit or str
        A fit from `lm`, `glm` or `glm_nb`, or a formula for `lm`.
    *others : LinearModelFit, str, int or list
        Each is a fit, or a change to the previous one, as in `waldtest`.
    name : callable, optional
        A function that describes a fit in the heading. The default gives its formula.
    data : DataFrame or dict, optional
        The data, if `fit` is a formula.

    Returns
    -------
    AnovaTable
        A DataFrame in which each model is tested against the previous one.

    See Also
    --------
    waldtest : The Wald test, which needs no likelihood.

    Examples
    --------
    >>> table = lrtest(glm("am ~ wt + hp", binomial, data("mtcars")), "hp")
    >>> round(float(table["Chisq"].iloc[1]), 3)
    9.117
    """
    fits = _collect_fits("lrtest", fit, others, data)
    if not all(model.is_maximum_likelihood for model in fits):
        raise TypeError(
            "lrtest cannot compare fits from rlm, which have no likelihood. Use waldtest."
        )
    likelihoods = [logLik(model) for model in fits]
    for model, likelihood in zip(fits, likelihoods, strict=True):
        if np.isnan(likelihood):
            raise ValueError(
                f"The {model.family.family} family has no likelihood. Use waldtest, or anova."
            )
    parameter_counts = [likelihood.df for likelihood in likelihoods]
    df = np.append(np.nan, np.diff(parameter_counts))
    statistics = np.append(np.nan, 2 * np.abs(np.diff(likelihoods)))
    columns = {"#Df": parameter_counts, "LogLik": likelihoods, "Df": df}
    columns |= build_wald_columns("Chisq", statistics, np.abs(df), np.inf)
    return _build_table("Likelihood ratio test", fits, name, columns)


def _collect_fits(
    function: str, first: Any, changes: Sequence[Any], data: DataLike | None
) -> list[LinearModelFit]:
    if isinstance(first, str):
        first = lm(first, data)
    elif data is not None:
        raise ValueError("data applies only if the first argument is a formula.")
    fits = [check_linear_fit(first, function)]
    for change in changes or [". ~ 1"]:
        is_change = isinstance(change, str | int | np.integer | Sequence | np.ndarray)
        fits.append(
            _apply_change(fits[-1], change) if is_change else check_linear_fit(change, function)
        )
    if all(fit.is_maximum_likelihood for fit in fits):
        check_same_response(fits)
    elif not all(np.array_equal(fit.response.y, first.response.y) for fit in fits):
        raise ValueError("The models must have the same response and rows.")
    return fits


def _apply_change(fit: LinearModelFit, change: Any) -> LinearModelFit:
    """Apply `change` on the rows of `fit`, although fewer variables may have more complete rows."""
    if not (isinstance(change, str) and "~" in change):
        labels = fit.term_labels
        indices = resolve_indices("others", change, len(labels), labels)
        change = " - ".join([". ~ .", *(labels[index] for index in indices)])
    refit = update(fit, change)
    if refit.nobs > fit.nobs:
        return update(fit, change, subset=fit.design.rows.used)
    return refit


def _build_table(
    title: str, fits: Sequence[LinearModelFit], name: ModelNamer | None, columns: dict[str, Any]
) -> AnovaTable:
    descriptions = [fit.formula if name is None else name(fit) for fit in fits]
    heading = f"{title}\n\n{format_model_list(descriptions)}"
    return AnovaTable.from_columns(heading, columns, range(1, len(fits) + 1))
