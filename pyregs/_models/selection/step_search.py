"""The greedy search of `step`: move to the best neighboring model until none is better."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyregs._core.float_errors import ignore_float_errors
from pyregs._design.from_formula import FormulaDesign
from pyregs._display.blocks import format_statistic
from pyregs._display.report import wrap_call
from pyregs._formula.terms import Term
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.selection.add_drop import (
    build_deviance_columns,
    build_table,
    build_test_columns,
    get_criterion_name,
)
from pyregs._models.selection.step_scope import find_addable_terms, find_droppable_terms
from pyregs._models.selection.term_scores import (
    LikelihoodScorer,
    Scores,
    TermScorer,
    create_scorer,
)

# Dropping an aliased term can increase the AIC by rounding error, which must not end the search.
AIC_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class StepSettings:
    """The validated arguments of `step`."""

    criterion: str
    k: float
    scale: float
    enter: float
    remove: float
    max_steps: int
    test: str
    reestimates_shape: bool


@dataclass(frozen=True, eq=False)
class Neighborhood:
    """A model and its neighbors, in the order of `Scores`."""

    terms: list[Term]
    drops: list[Term]
    adds: list[Term]
    scores: Scores
    criterion_name: str
    criteria: np.ndarray
    test_columns: dict[str, np.ndarray]
    losses: np.ndarray
    """The values that rank the models, of which the smallest is listed first."""

    @property
    def is_drop(self) -> np.ndarray:
        return np.repeat([False, True, False], [1, len(self.drops), len(self.adds)])

    @property
    def is_add(self) -> np.ndarray:
        return np.arange(len(self.losses)) > len(self.drops)

    def sort_models(self) -> np.ndarray:
        """Return the indices by loss, without additions that add no rank or saturate the model."""
        scores = self.scores
        is_saturated = scores.ranks >= scores.reference.nobs
        # With a fixed dispersion, a saturated model has a finite criterion.
        is_saturated &= scores.reference.estimates_dispersion
        indices = np.flatnonzero(~(self.is_add & ((scores.df == 0) | is_saturated)))
        losses = np.nan_to_num(self.losses[indices], nan=np.inf)
        return indices[np.argsort(losses, kind="stable")]


@dataclass(frozen=True, eq=False)
class StepSearch:
    design: FormulaDesign
    """The design of all terms in the scope."""
    start: list[Term]
    lower: set[Term]
    upper: list[Term]
    settings: StepSettings

    def run_search(
        self, fit: LinearModelFit, design: FormulaDesign, trace: bool
    ) -> tuple[list[Term], pd.DataFrame]:
        """Search the rows of `design`, and return the selected terms and the path."""
        if self.settings.reestimates_shape:
            scorer: TermScorer = LikelihoodScorer(fit, design)
        else:
            scorer = create_scorer(fit, design, self.settings.test)
        terms = self.start
        visited = {frozenset(terms)}
        moves = [""]
        history: list[Neighborhood] = []
        while True:
            current = self._score_neighbors(scorer, terms)
            history.append(current)
            labels = self._label_moves(current)
            has_worsened = self._has_worsened(history)
            is_finished = len(moves) > self.settings.max_steps or has_worsened
            best = 0 if is_finished else self._choose_move(current)
            if trace:
                is_start = len(moves) == 1
                formula = fit.formula if is_start else design.frame.terms.format_formula(terms)
                _print_model(current, formula, is_start)
                if labels and not is_finished and current.scores.df[best] != 0:
                    _print_neighbors(current, labels)
            if has_worsened:
                # R's path also ends before this move, although R returns the worse model.
                return history[-2].terms, _build_path(moves[:-1], history[:-1])
            if not best:
                break
            new_terms = _toggle_term(terms, (current.drops + current.adds)[best - 1])
            if frozenset(new_terms) in visited:
                break
            terms = new_terms
            visited.add(frozenset(terms))
            moves.append(labels[best - 1])
        return terms, _build_path(moves, history)

    @ignore_float_errors
    def _score_neighbors(self, scorer: TermScorer, terms: list[Term]) -> Neighborhood:
        settings = self.settings
        drops = [term for term in find_droppable_terms(terms) if term not in self.lower]
        adds = find_addable_terms(terms, self.upper)
        scores = scorer.score_moves(terms, drops, adds)
        test_columns = build_test_columns(scores, settings.test, settings.scale)
        if settings.criterion == "adjR2":
            null = scorer.score_moves([], [], [])
            row_count = scores.reference.nobs
            total_variance = null.deviances[0] / (row_count - null.ranks[0])
            criteria = 1 - scores.deviances / (row_count - scores.ranks) / total_variance
            return Neighborhood(
                terms, drops, adds, scores, "adjR2", criteria, test_columns, -criteria
            )
        name = get_criterion_name(scores.reference, settings.scale)
        criteria = scores.compute_aic(settings.k, settings.scale)
        losses = list(test_columns.values())[-1] if settings.criterion == "F" else criteria
        return Neighborhood(terms, drops, adds, scores, name, criteria, test_columns, losses)

    def _has_worsened(self, history: list[Neighborhood]) -> bool:
        """Return whether the last move, chosen by an approximate AIC, increased the exact AIC."""
        if self.settings.criterion != "AIC" or len(history) < 2:
            return False
        return bool(history[-1].criteria[0] >= history[-2].criteria[0] + AIC_TOLERANCE)

    def _label_moves(self, current: Neighborhood) -> list[str]:
        terms = self.design.frame.terms
        drop_labels = [f"- {terms.format_term(term)}" for term in current.drops]
        return drop_labels + [f"+ {terms.format_term(term)}" for term in current.adds]

    def _choose_move(self, current: Neighborhood) -> int:
        """Return the index of the next model, or 0 to stop."""
        aliased = np.flatnonzero(current.is_drop & (current.scores.df == 0))
        if aliased.size:
            return int(aliased[-1])
        order = current.sort_models()
        if self.settings.criterion != "F":
            return int(order[0])
        removable = order[(current.is_drop & (current.losses > self.settings.remove))[order]]
        if removable.size:
            return int(removable[-1])
        addable = order[(current.is_add & (current.losses < self.settings.enter))[order]]
        return int(addable[0]) if addable.size else 0


@dataclass(frozen=True, eq=False)
class StepSelection:
    """The `TermSelection` of a fit that `step` returned."""

    search: StepSearch
    path: pd.DataFrame

    def select_design(
        self, fit: LinearModelFit, train: np.ndarray, test: np.ndarray
    ) -> FormulaDesign:
        training_design, _ = self.search.design.split_rows(train, test)
        assert isinstance(training_design, FormulaDesign)
        null_fit = fit.refit_design(training_design.select_terms([]))
        terms, _ = self.search.run_search(null_fit, training_design, trace=False)
        return self.search.design.select_terms(terms)


def _toggle_term(terms: list[Term], term: Term) -> list[Term]:
    """Remove `term`, or insert it after the terms of its order."""
    if term in terms:
        return [other for other in terms if other != term]
    return sorted([*terms, term], key=len)


def _print_model(current: Neighborhood, formula: str, is_start: bool) -> None:
    if current.criterion_name == "adjR2":
        value = f"adjR2={format_statistic(round(current.criteria[0], 4), 7)}"
    else:
        value = f"AIC={format_statistic(round(current.criteria[0], 2), 7)}"
    opening = "Start" if is_start else "\nStep"
    print(f"{opening}:  {value}\n{wrap_call(formula)}\n")


def _print_neighbors(current: Neighborhood, labels: list[str]) -> None:
    columns = build_deviance_columns(current.scores) | {current.criterion_name: current.criteria}
    table = build_table("", labels, columns | current.test_columns)
    print(repr(type(table)(table.iloc[current.sort_models()])).removeprefix("\n"))


def _build_path(moves: list[str], history: list[Neighborhood]) -> pd.DataFrame:
    residual_df = [model.scores.reference.nobs - model.scores.ranks[0] for model in history]
    deviances = [model.scores.deviances[0] for model in history]
    columns = {
        "Step": moves,
        "Df": np.append(np.nan, np.diff(residual_df)),
        "Deviance": np.append(np.nan, np.abs(np.diff(deviances))),
        "Resid. Df": residual_df,
        "Resid. Dev": deviances,
        history[0].criterion_name: [model.criteria[0] for model in history],
    }
    return pd.DataFrame(columns, range(1, len(moves) + 1))
