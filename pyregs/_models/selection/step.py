"""Stepwise selection of whole terms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from pyregs._base.update import repeat_call
from pyregs._formula.terms import Formula
from pyregs._frames.scope import Scope
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.selection.add_drop import TermTest, check_term_test
from pyregs._models.selection.step_scope import (
    TermScope,
    build_scope_design,
    check_selectable_fit,
    convert_term_indices,
    parse_scope,
)
from pyregs._models.selection.step_search import StepSearch, StepSelection, StepSettings
from pyregs._typing import DataLike
from pyregs._validation import check_integer, check_option, check_scalar, format_items

__all__ = ["step", "stepAIC"]

type Direction = Literal["both", "backward", "forward"]
type StepScope = TermScope | Mapping[str, TermScope]


def step[F: LinearModelFit](
    fit: F,
    scope: StepScope | None = None,
    scale: float = 0,
    direction: Direction | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: TermTest = "none",
    criterion: Literal["AIC", "adjR2", "F"] = "AIC",
    enter: float = 0.05,
    remove: float = 0.1,
    data: DataLike | None = None,
) -> F:
    """Add and drop one term at a time while the model improves, as R's ``step``.

    Like `update`, it reads the data as it is now. The standard errors of the result ignore the
    selection; see `boot_selection`.

    Parameters
    ----------
    fit : LinearModelFit
        The fit to start from, by `lm`, `glm` or `glm_nb`.
    scope : str, dict or fit, optional
        The largest model as a formula, or ``{"lower": ..., "upper": ...}``.
    scale : float, optional
        A known dispersion; 0 estimates it. For a linear model the criterion is then Mallows' Cp.
    direction : str, optional
        The default is ``"both"`` if there is a scope, and otherwise ``"backward"``.
    trace : int, optional
        Whether to print each step.
    steps : int, optional
        The maximum number of steps.
    k : float, optional
        The penalty for each coefficient: 2 for AIC, ``log(n)`` for BIC.
    test : str, optional
        A test to print for each term, as in `drop1`.
    criterion, enter, remove : str or float, optional
        ``"F"`` drops a term whose p-value is above `remove`, and otherwise adds one whose p-value
        is below `enter`. It uses `test`; by default F if the dispersion is estimated, and
        otherwise chi-squared. R has only ``"AIC"``.
    data : DataFrame or dict, optional
        The data of `fit`. R ignores this argument; here other data is an error.

    Returns
    -------
    LinearModelFit
        The selected fit. Its `steps` is R's ``$anova``. `cross_validate` repeats the whole search
        on each training set.

    See Also
    --------
    drop1, add1 : One step.
    regsubsets : Selection of columns, including exhaustive search.

    Examples
    --------
    >>> formula(step(lm("Life.Exp ~ .", data("state.x77")), trace=0))
    Life.Exp ~ Population + Murder + HS.Grad + Frost
    """
    _check_fit(fit, "step", data)
    settings = _check_settings(fit, scale, steps, k, test, criterion, enter, remove)
    return _select_terms(fit, scope, direction, trace, settings, Scope())


def stepAIC[F: LinearModelFit](
    fit: F,
    scope: StepScope | None = None,
    scale: float = 0,
    direction: Direction | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    use_start: bool = False,
    k: float = 2,
    test: TermTest = "none",
    data: DataLike | None = None,
) -> F:
    """Select terms by AIC, as MASS's ``stepAIC``.

    It differs from `step` only for `glm_nb`, where it estimates theta for each candidate model.

    Parameters
    ----------
    fit, scope, scale, direction, trace, steps : object
        As in `step`.
    use_start : bool, optional
        Has no effect.
    k, test, data : object, optional
        As in `step`.

    Returns
    -------
    LinearModelFit
        The selected fit, with the path as `steps`.

    See Also
    --------
    step : Also selects by adjusted R² or by tests.

    Examples
    --------
    >>> stepAIC(lm("mpg ~ wt + drat + hp", data("mtcars")), k=4, trace=0).steps["Step"].tolist()
    ['', '- drat']
    """
    _check_fit(fit, "stepAIC", data)
    settings = _check_settings(fit, scale, steps, k, test, "AIC", enter=0, remove=0)
    settings = replace(settings, reestimates_shape=fit.shape_parameter_count > 0)
    return _select_terms(fit, scope, direction, trace, settings, Scope())


def _check_fit(fit: LinearModelFit, function: str, data: DataLike | None) -> None:
    check_selectable_fit(fit, function)
    if fit.design.frame.terms.response is None:
        raise ValueError(f"{function} needs a fit from a formula, not one from x and y.")
    if data is not None and data is not fit.model_call.arguments.get("data"):
        raise ValueError(
            f"{function} uses the data of fit, and data= is another object. Omit it, or pass "
            "update(fit, data=...)."
        )


def _check_settings(
    fit: LinearModelFit,
    scale: float,
    steps: int,
    k: float,
    test: TermTest,
    criterion: str,
    enter: float,
    remove: float,
) -> StepSettings:
    criterion = check_option("criterion", criterion, ("AIC", "adjR2", "F"))
    if criterion == "adjR2" and not fit.family.is_least_squares:
        raise ValueError('criterion="adjR2" needs least squares. For a glm, use "AIC".')
    if criterion == "AIC" and not fit.family.has_likelihood:
        raise ValueError(
            f"AIC is not defined for the {fit.family.family} family, so step cannot proceed. "
            'Select by tests, with criterion="F".'
        )
    if not fit.df_residual and fit.estimates_dispersion and not scale:
        raise ValueError(
            "The model has no residual degrees of freedom, so its AIC is -infinity. Start from a "
            'smaller model, with direction="forward" and a scope.'
        )
    test_name = check_term_test(fit, test)
    if criterion == "F" and test_name == "none":
        test_name = "F" if fit.estimates_dispersion else "Chisq"
    return StepSettings(
        criterion,
        check_scalar("k", k, 0),
        check_scalar("scale", scale, 0),
        check_scalar("enter", enter, 0, 1),
        check_scalar("remove", remove, 0, 1),
        check_integer("steps", steps),
        test_name,
        reestimates_shape=False,
    )


def _build_search(
    fit: LinearModelFit,
    scope: StepScope | None,
    direction: str | None,
    settings: StepSettings,
    caller: Scope,
) -> StepSearch:
    default = "backward" if scope is None else "both"
    direction = check_option("direction", direction or default, ("both", "backward", "forward"))
    if settings.enter > settings.remove and direction == "both":
        raise ValueError(
            f"enter must be at most remove, or the search could cycle, but they are "
            f"{settings.enter:g} and {settings.remove:g}."
        )
    bounds = scope if isinstance(scope, Mapping) else {"upper": scope}
    if bounds.keys() - {"lower", "upper"}:
        raise ValueError(f"scope takes the keys 'lower' and 'upper', not {format_items(bounds)}.")
    upper_scope = bounds.get("upper")
    upper_scope = fit if upper_scope is None else upper_scope
    design = build_scope_design(fit, upper_scope, caller)
    terms = design.frame.terms
    start = convert_term_indices(fit.design.frame.terms, terms)
    lower = set(convert_term_indices(parse_scope(fit, bounds.get("lower") or "~ 1"), terms))
    if not lower <= set(start):
        raise ValueError("The lower scope has a term that the model lacks. Add it to the model.")
    if direction == "forward":
        lower = set(terms.terms)
    upper = []
    if direction != "backward" and "upper" in bounds:
        upper = convert_term_indices(parse_scope(fit, upper_scope), terms)
    return StepSearch(design, start, lower, upper, settings)


def _select_terms[F: LinearModelFit](
    fit: F,
    scope: StepScope | None,
    direction: str | None,
    trace: int,
    settings: StepSettings,
    caller: Scope,
) -> F:
    # The selected model is fitted to the current data, so the search must use that too.
    fit = repeat_call(fit, {}, caller)
    check_selectable_fit(fit, "step")
    search = _build_search(fit, scope, direction, settings, caller)
    terms, path = search.run_search(fit, search.design, bool(trace))
    selected = fit
    if terms != search.start:
        frame = search.design.frame
        formula = Formula(frame.terms.format_formula(terms), frame.formula.captured)
        selected = repeat_call(fit, {"formula": formula}, caller)
    if selected.nobs != fit.nobs:
        raise ValueError(
            f"A dropped variable has missing values, so the selected model has {selected.nobs} "
            f"rows and the first had {fit.nobs}. Drop the incomplete rows first, with na_omit."
        )
    return replace(selected, selection=StepSelection(search, path))
