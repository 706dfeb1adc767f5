"""Repeat the call that made a fit, with a changed formula or changed arguments."""

from dataclasses import replace
from typing import Any, overload

from pyregs._base.call import DATA_ARGUMENTS, EXPRESSION_ARGUMENTS, ModelCall, describe_arguments
from pyregs._base.fit import Fit
from pyregs._base.result import Result
from pyregs._design.from_formula import FormulaDesign
from pyregs._exceptions import FormulaError, emit_warning
from pyregs._formula.nodes import collect_names
from pyregs._formula.parser import parse_expression, parse_formula
from pyregs._formula.terms import Formula, expand_formula, update_terms
from pyregs._frames.scope import Scope
from pyregs._frames.table import Table, is_table

__all__ = ["update"]


@overload
def update(fit: str, formula: str) -> Formula: ...
@overload
def update[T: Result](fit: T, formula: str | None = None, **changes: object) -> T: ...
def update(fit: Result | str, formula: str | None = None, **changes: object) -> Result | Formula:
    """Repeat the call that made a fit, with changes, as R's ``update`` does.

    The call is evaluated again, so it sees its frame and its variables as they are now. If the
    frame's name has since been assigned other values of the fit's variables, as in a loop, the
    call keeps its own frame, and warns. An unpickled fit has only the rows and columns it used.

    Parameters
    ----------
    fit : fit or str
        Any fitted model, or a formula.
    formula : str, optional
        The new formula, in which a dot stands for that side of the old one.
    **changes : dict
        New values for arguments of the call, such as ``data`` or ``subset``.

    Returns
    -------
    fit or Formula
        The new fit; for a formula, the changed formula.

    See Also
    --------
    formula : The formula of a fit.

    Examples
    --------
    >>> fit = lm("mpg ~ wt + hp", data("mtcars"))
    >>> formula(update(fit, ". ~ . - hp + qsec"))
    mpg ~ wt + qsec
    >>> nobs(update(fit, subset="cyl == 4"))
    11
    """
    scope = Scope()
    if not isinstance(formula, str | None):
        raise TypeError('formula must be text such as ". ~ . + x". For new rows, write data=.')
    if isinstance(fit, str) and formula is not None and not changes:
        terms = update_terms(expand_formula(*parse_formula(fit)), formula)
        return Formula(terms.format_formula(), _get_captured(fit) | _get_captured(formula))
    if not isinstance(getattr(fit, "model_call", None), ModelCall):
        raise TypeError(f"update needs a fitted model, not {type(fit).__name__}.")
    return _repeat_with_formula(fit, formula, changes, scope)


def _repeat_with_formula(
    fit: Any, change: str | None, changes: dict[str, Any], scope: Scope
) -> Any:
    arguments = get_current_arguments(fit, scope, checks_frame="data" not in changes)
    old_formula = arguments.get("formula")
    if old_formula is None:
        if change is not None:
            raise ValueError("The fit was made from x and y, so it has no formula to change.")
        return _call_again(fit, arguments, changes, scope)
    text = (
        old_formula
        if change is None
        else update_terms(fit.design.frame.terms, change).format_formula()
    )
    retained_names = _collect_retained_names(fit, arguments, change or ". ~ .", changes)
    captured = _drop_visible_variables(old_formula.captured, scope, retained_names)
    formula = Formula(text, captured | _get_captured(change))
    return _call_again(fit, arguments, changes | {"formula": formula}, scope)


def repeat_call(fit: Fit, changes: dict[str, Any], scope: Scope) -> Any:
    """Call the function that made `fit` with its current arguments, and `changes` over them."""
    arguments = get_current_arguments(fit, scope, checks_frame="data" not in changes)
    return _call_again(fit, arguments, changes, scope)


def _call_again(fit: Any, arguments: dict[str, Any], changes: dict[str, Any], scope: Scope) -> Any:
    call = fit.model_call
    if not call.has_data and "data" in changes:
        arguments = arguments | _restore_expressions(call, changes)
    result = call.function(**arguments | changes)
    # An unchanged argument keeps the name that it had in the first call.
    new_call = result.model_call
    described = _normalize_names(call.described, "formula" in arguments)
    described |= describe_arguments(call.function, changes, scope)
    reset_names = changes.keys() - new_call.described.keys()
    described = {name: text for name, text in described.items() if name not in reset_names}
    identity = new_call.scope_identity if "data" in changes else call.scope_identity
    return replace(
        result, model_call=replace(new_call, described=described, scope_identity=identity)
    )


def _restore_expressions(call: ModelCall, changes: dict[str, Any]) -> dict[str, str]:
    """Return the text arguments of an unpickled call. Its stored values belong to the old rows."""
    expressions = call.get_expressions()
    if "subset" in call.described and "subset" not in expressions | changes:
        raise ValueError(
            "A pickle does not keep the vector subset= of the fit. Pass subset= together with "
            "data=, or subset=None for all rows."
        )
    return expressions


def get_current_arguments(fit: Any, scope: Scope, checks_frame: bool = True) -> dict[str, Any]:
    """Return the arguments with which the call of `fit` is evaluated now, in `scope`.

    A formula and its data come under the names "formula" and "data". The formula has captured
    the variables that `scope` cannot supply.
    """
    call = fit.model_call
    if not call.has_data:
        arguments = call.arguments | fit.design.get_used_arguments()
        return {name: value for name, value in arguments.items() if _is_passed(name, value)}
    has_formula = any(isinstance(call.arguments.get(name), str) for name in ("formula", "x"))
    passed = {name: value for name, value in call.arguments.items() if _is_passed(name, value)}
    arguments = _normalize_names(passed, has_formula)
    if not has_formula:
        return arguments
    assert isinstance(fit.design, FormulaDesign)
    captured = fit.design.frame.formula.captured
    if scope.contains_scope(call.scope_identity):
        captured = _drop_visible_variables(captured, scope, set())
        if checks_frame and "data" in arguments:
            name = _normalize_names(call.described, has_formula).get("data", "")
            arguments["data"] = _select_frame(arguments["data"], name, arguments["formula"], scope)
    return arguments | {"formula": Formula(arguments["formula"], captured)}


def _is_passed(name: str, value: Any) -> bool:
    return value is not None or name not in DATA_ARGUMENTS


def _normalize_names[T](arguments: dict[str, T], has_formula: bool) -> dict[str, T]:
    """The first two arguments of a fitter may be a formula and its data, or x and y."""
    is_misnamed = has_formula != ("formula" in arguments)
    if not is_misnamed:
        return dict(arguments)
    names = {"x": "formula", "y": "data"} if has_formula else {"formula": "x", "data": "y"}
    return {names.get(name, name): value for name, value in arguments.items()}


def _select_frame(frame: Any, name: str, formula: str, scope: Scope) -> Any:
    """Follow a reassignment such as ``d = d.assign(z=...)``, but not one to other data."""
    current = _find_variable(name, scope, frame)
    if current is frame or not (is_table(current) and is_table(frame)):
        return frame
    old_table = Table(frame).to_frame().rename(columns=str)
    new_table = Table(current).to_frame().rename(columns=str)
    names = collect_names(parse_expression(str(formula)))
    columns = [column for column in old_table if column in names or "." in names]
    if set(columns) <= set(new_table) and new_table[columns].equals(old_table[columns]):
        return current
    emit_warning(
        f"{name} now holds other data than it did in the fit, so the fit's own frame is used. "
        f"For the new one, write update(fit, data={name})."
    )
    return frame


def _collect_retained_names(
    fit: Any, arguments: dict[str, Any], change: str, changes: dict[str, Any]
) -> set[str]:
    """Return the names in the parts of the old call that the new call retains."""
    old_sides = parse_formula(fit.design.frame.terms.written)
    nodes = [
        old_side
        for old_side, new_side in zip(old_sides, parse_formula(change))
        if old_side is not None and (new_side is None or "." in collect_names(new_side))
    ]
    for name in EXPRESSION_ARGUMENTS:
        text = arguments.get(name)
        if isinstance(text, str) and name not in changes and not _is_column(text, arguments):
            nodes.append(parse_expression(text))
    return set().union(*map(collect_names, nodes))


def _is_column(text: str, arguments: dict[str, Any]) -> bool:
    return "data" in arguments and text in Table(arguments["data"])


def _drop_visible_variables(
    captured: dict[str, Any], scope: Scope, retained_names: set[str]
) -> dict[str, Any]:
    """Drop the captured variables that `scope` supplies, except `retained_names`."""
    return {
        key: value
        for key, value in captured.items()
        if key in retained_names or _find_variable(key.removesuffix("()"), scope) is None
    }


def _find_variable(name: str, scope: Scope, default: Any = None) -> Any:
    try:
        return next(scope.find_values(name), default)
    except FormulaError:  # The variable belongs to an enclosing function that has returned.
        return default


def _get_captured(formula: str | None) -> dict[str, Any]:
    return getattr(formula, "captured", {})
