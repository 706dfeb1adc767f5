"""Tables of the effect of dropping or adding each single term."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from pyregs._base.update import repeat_call
from pyregs._core.float_errors import ignore_float_errors
from pyregs._design.from_formula import FormulaDesign
from pyregs._display.labeled import AnovaTable
from pyregs._display.report import wrap_call
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._formula.terms import Term
from pyregs._frames.scope import Scope
from pyregs._models.linear.anova import compute_chi_squared_p_values, compute_f_test, resolve_test
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._models.linear.likelihood import scale_deviances
from pyregs._models.selection.step_scope import (
    TermScope,
    build_scope_design,
    check_selectable_fit,
    convert_term_indices,
    find_addable_terms,
    find_droppable_terms,
    parse_scope,
)
from pyregs._models.selection.term_scores import Scores, compute_distances, create_scorer
from pyregs._numbers import format_number
from pyregs._validation import check_scalar

__all__ = ["add1", "drop1"]

type TermTest = Literal["none", "F", "Chisq", "LRT", "Rao"]


def drop1(
    fit: LinearModelFit,
    scope: TermScope | None = None,
    scale: float = 0,
    test: TermTest = "none",
    k: float = 2,
) -> AnovaTable:
    """Return the effect of dropping each term of a fit, as R's ``drop1``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm` or `glm_nb`.
    scope : str, list of str or fit, optional
        The terms to drop, as a formula or labels. The default is those that no interaction
        contains.
    scale : float, optional
        A known dispersion; 0 estimates it. For a linear model the criterion is then Mallows' Cp.
    test : str, optional
        ``"F"``, ``"Chisq"`` or ``"LRT"``, or for a glm ``"Rao"``.
    k : float, optional
        The AIC's penalty for each coefficient.

    Returns
    -------
    AnovaTable
        A row for the fit, and one for each term.

    See Also
    --------
    add1, step : Add each term; add and drop repeatedly.

    Examples
    --------
    >>> drop1(lm("mpg ~ wt + hp", data("mtcars")))
    Single term deletions
    <BLANKLINE>
    Model:
    mpg ~ wt + hp
           Df Sum of Sq    RSS    AIC
    <none>              195.05 63.840
    wt      1   252.627 447.67 88.427
    hp      1    83.274 278.32 73.217
    """
    terms = check_selectable_fit(fit, "drop1").design.frame.terms
    drops = find_droppable_terms(terms.terms)
    if scope is not None:
        requested = parse_scope(fit, scope)
        drops = convert_term_indices(requested, terms)
        for term, label in zip(drops, requested.labels, strict=True):
            if term not in terms.terms:
                raise ValueError(f"scope contains {label}, which is not a term of the model.")
    return _build_single_term_table("deletions", fit, fit.design, drops, [], scale, test, k)


def add1(
    fit: LinearModelFit, scope: TermScope, scale: float = 0, test: TermTest = "none", k: float = 2
) -> AnovaTable:
    """Return the effect of adding each term of `scope` to a fit, as R's ``add1``.

    Like `update`, it reads the data as it is now.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm` or `glm_nb`.
    scope : str, list of str or fit
        A formula such as ``"~ . + x + z"``, term labels, or a larger fit. An interaction is tried
        only if its margins are in the model.
    scale, test, k : float or str, optional
        As in `drop1`.

    Returns
    -------
    AnovaTable
        A row for the fit, and one for each term.

    See Also
    --------
    drop1, step : Drop each term; add and drop repeatedly.

    Examples
    --------
    >>> add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp + qsec")["AIC"].idxmin()
    'hp'
    """
    caller = Scope()
    fit = repeat_call(check_selectable_fit(fit, "add1"), {}, caller)
    check_selectable_fit(fit, "add1")  # The call of a fit in `MlmFit.fits` returns an MlmFit.
    design = build_scope_design(fit, scope, caller)
    all_terms = design.frame.terms
    present = convert_term_indices(fit.design.frame.terms, all_terms)
    adds = find_addable_terms(present, convert_term_indices(parse_scope(fit, scope), all_terms))
    if not adds:
        raise ValueError('scope has no term to add. Write it as in "~ . + x + z".')
    return _build_single_term_table("additions", fit, design, [], adds, scale, test, k)


def _build_single_term_table(
    operation: str,
    fit: LinearModelFit,
    design: FormulaDesign,
    drops: list[Term],
    adds: list[Term],
    scale: float,
    test: TermTest,
    k: float,
) -> AnovaTable:
    scale = check_scalar("scale", scale, 0)
    test_name = check_term_test(fit, test)
    terms = design.frame.terms
    present = convert_term_indices(fit.design.frame.terms, terms)
    scores = create_scorer(fit, design, test_name).score_moves(present, drops, adds)
    columns = build_deviance_columns(scores)
    if fit.family.has_likelihood:
        columns[get_criterion_name(fit, scale)] = scores.compute_aic(check_scalar("k", k), scale)
    columns |= build_test_columns(scores, test_name, scale)
    heading = f"Single term {operation}\n\nModel:\n{wrap_call(fit.formula)}"
    if scale:
        heading += f"\n\nscale:  {format_number(scale)}\n"
    return build_table(heading, [terms.format_term(term) for term in drops + adds], columns)


def check_term_test(fit: LinearModelFit, test: TermTest) -> str:
    """Return the name of the test, and warn if it does not suit `fit`."""
    name = resolve_test(fit, test, "none", allows_cp=False)
    warn_if_perfect_fit(fit)
    if name == "F" and not fit.estimates_dispersion:
        emit_warning(
            f"The F test estimates a dispersion, which the {fit.family.family} family fixes at 1. "
            'Use test="Chisq", or a quasi family.',
            InferenceWarning,
        )
    return name


def get_criterion_name(fit: LinearModelFit, scale: float) -> str:
    return "Cp" if scale and not fit.is_glm else "AIC"


def build_table(heading: str, labels: Sequence[str], columns: dict[str, np.ndarray]) -> AnovaTable:
    return AnovaTable.from_columns(heading, columns, ["<none>", *labels])


def build_deviance_columns(scores: Scores) -> dict[str, np.ndarray]:
    if scores.exact_criteria is not None:
        return {"Df": scores.df}
    if scores.reference.is_glm:
        return {"Df": scores.df, "Deviance": scores.deviances}
    return {"Df": scores.df, "Sum of Sq": scores.changes, "RSS": scores.deviances}


@ignore_float_errors
def build_test_columns(scores: Scores, test: str, scale: float) -> dict[str, np.ndarray]:
    """Test each neighbor against the model. The last column has the p-values."""
    fit = scores.reference
    if test == "none":
        return {}
    if test == "F":
        # The larger model of each pair gives the mean square.
        larger = np.where(scores.ranks > scores.ranks[0], np.arange(len(scores.ranks)), 0)
        residual_df = fit.nobs - scores.ranks[larger]
        mean_squares = scores.deviances[larger] / residual_df
        statistics, p_values = compute_f_test(scores.changes, scores.df, mean_squares, residual_df)
        return {"F value": statistics, "Pr(>F)": p_values}
    is_scaled = scale != 1 if scale else fit.estimates_dispersion
    name = "scaled dev." if is_scaled else "LRT"
    if scores.rao_statistics is not None:
        name = "scaled Rao sc." if is_scaled else "Rao score"
        statistics = scores.rao_statistics / (scale or fit.dispersion)
    elif scores.exact_criteria is not None:
        statistics = compute_distances(scores.exact_criteria)
    else:
        statistics = compute_distances(scale_deviances(fit, scores.deviances, scale))
    p_values = compute_chi_squared_p_values(statistics, scores.df)
    return {name: statistics, "Pr(>Chi)": p_values} if fit.is_glm else {"Pr(>Chi)": p_values}
