"""The `scope` argument of drop1, add1 and step, and the marginality rules for their terms."""

from collections.abc import Sequence
from typing import Any

from pyregs._base.update import get_current_arguments
from pyregs._design.from_formula import FormulaDesign, extend_design
from pyregs._formula.parser import parse_formula
from pyregs._formula.terms import Formula, Term, Terms, expand_formula, update_terms
from pyregs._frames.scope import Scope
from pyregs._models.linear.base import LinearModelFit, check_linear_fit

type TermScope = str | Sequence[str] | LinearModelFit
"""A formula, in which a dot stands for the fit's terms; term labels; or another fit."""


def check_selectable_fit(fit: Any, function: str) -> LinearModelFit:
    if not check_linear_fit(fit, function).is_maximum_likelihood:
        raise TypeError(
            f"{function} compares deviances, which a fit from rlm does not minimize. Use lm."
        )
    return fit


def parse_scope(fit: LinearModelFit, scope: TermScope) -> Terms:
    if isinstance(scope, LinearModelFit):
        scope = scope.formula
    if not isinstance(scope, str):
        labels: list[Any] = list(scope) if hasattr(scope, "__iter__") else [scope]
        if not all(isinstance(label, str) for label in labels):
            raise TypeError(f"scope must be a formula, a fit or term labels, not {scope!r:.60}.")
        scope = " + ".join(labels) or "1"
    return update_terms(fit.design.frame.terms, scope if "~" in scope else "~" + scope)


def convert_term_indices(terms: Terms, target: Terms) -> list[Term]:
    """Express `terms` by the indices of their variables in `target`; -1 if one is absent."""
    indices = {variable: index for index, variable in enumerate(target.variables)}
    return [
        tuple(sorted(indices.get(terms.variables[index], -1) for index in term))
        for term in terms.terms
    ]


def build_scope_design(fit: LinearModelFit, scope: TermScope, caller: Scope) -> FormulaDesign:
    """Return the design with the terms of `fit` and of `scope`, on the rows of `fit`."""
    # Variables that the formula only removes stay in the text, since they determine the rows.
    text = " + ".join([fit.formula, *parse_scope(fit, scope).labels])
    if len(expand_formula(*parse_formula(text)).terms) == len(fit.term_labels):
        return fit.design
    source = scope.formula if isinstance(scope, LinearModelFit) else scope
    formula = Formula(text, getattr(source, "captured", None))
    data = get_current_arguments(fit, caller, checks_frame=False).get("data")
    return extend_design(fit.design, formula, data, caller)


def find_droppable_terms(terms: Sequence[Term]) -> list[Term]:
    """Return the terms that no interaction contains."""
    interactions = [set(term) for term in terms if len(term) > 1]
    return [term for term in terms if not any(set(term) < other for other in interactions)]


def find_addable_terms(terms: Sequence[Term], upper: Sequence[Term]) -> list[Term]:
    """Return the absent terms of `upper` that contain no other absent term."""
    present = set(terms)
    absent = [term for term in upper if term not in present]
    max_order = max(map(len, absent), default=0)
    margins = [set(term) for term in absent if len(term) < max_order]
    return [
        term
        for term in absent
        if len(term) == 1 or not any(margin < set(term) for margin in margins)
    ]
