"""Scores of the models that differ from a given one by one term, for drop1, add1 and step."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.irls import IrlsResult, compute_score_statistic, solve_irls
from pyregs._core.linalg.least_squares import (
    reduce_rows,
    score_added_groups,
    score_dropped_group,
    solve_reduced,
)
from pyregs._design.from_formula import FormulaDesign
from pyregs._formula.columns import CodedTerm, build_matrix, code_terms, count_columns
from pyregs._formula.terms import Term
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.likelihood import compute_selection_criterion, scale_deviances


@dataclass(frozen=True, eq=False)
class Scores:
    """Entry 0 is a model. Its neighbors follow: those that drop a term, then those that add one."""

    reference: LinearModelFit
    """A fit that gives the dispersion and the constants of the model's likelihood."""
    ranks: np.ndarray
    deviances: np.ndarray
    rao_statistics: np.ndarray | None = None
    exact_criteria: np.ndarray | None = None
    """The selection criterion for k = 0, if the deviances do not determine it."""

    @property
    def df(self) -> np.ndarray:
        return compute_distances(self.ranks)

    @property
    def changes(self) -> np.ndarray:
        return compute_distances(self.deviances)

    @ignore_float_errors
    def compute_aic(self, k: float, scale: float) -> np.ndarray:
        """Return the criterion of `extractAIC`, with R's approximation for the neighbors."""
        fit = self.reference
        if self.exact_criteria is not None:
            return self.exact_criteria + k * self.ranks
        criteria = scale_deviances(fit, self.deviances, scale) + k * self.ranks
        if not fit.is_glm:
            return criteria
        # R makes the model's own entry its AIC, whatever `scale` is.
        return criteria - criteria[0] + compute_selection_criterion(fit, scale, k)


@ignore_float_errors
def compute_distances(values: np.ndarray) -> np.ndarray:
    """Return the absolute difference of each value from the first, with NaN for the first."""
    return np.append(np.nan, np.abs(values[1:] - values[0]))


class TermScorer(ABC):
    """Scores subsets of the terms of `design`, with the settings of `fit`."""

    def __init__(self, fit: LinearModelFit, design: FormulaDesign) -> None:
        self.fit = fit
        self.design = design
        self._x = design.x
        self._column_indices = self._assign_column_indices(design.coded, 0)

    @abstractmethod
    def score_moves(self, terms: list[Term], drops: Sequence[Term], adds: Sequence[Term]) -> Scores:
        """Score the model with `terms`, and its neighbors."""

    def _assign_column_indices(
        self, coded: list[CodedTerm], start: int
    ) -> dict[CodedTerm, np.ndarray]:
        bounds = start + np.cumsum([0, *count_columns(coded, self.design.frame.values)])
        return {term: np.arange(bounds[i], bounds[i + 1]) for i, term in enumerate(coded)}

    def _locate_columns(
        self, terms: list[Term], drops: Sequence[Term], adds: Sequence[Term]
    ) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
        """Return the model's columns of `_x`, each drop's indices in them, and each add's columns.

        The coding of a factor depends on the other terms, so this may append columns to `_x`.
        """
        values = self.design.frame.values
        intercept = self.design.intercept
        coded = code_terms(terms, values, intercept)
        for term in adds:
            is_numeric = all(isinstance(values[index], np.ndarray) for index in term)
            context = [term] if is_numeric else [*terms, term]
            coded.append(code_terms(context, values, intercept)[-1])
        if new_terms := [term for term in coded if term not in self._column_indices]:
            self._column_indices |= self._assign_column_indices(new_terms, self._x.shape[1])
            self._x = np.hstack([self._x, build_matrix(new_terms, values, len(self._x))])
        groups = [self._column_indices[term] for term in coded]
        model_groups = groups[: len(terms)]
        columns = np.concatenate([np.empty(0, dtype=np.intp), *model_groups])
        bounds = np.cumsum([0, *map(len, model_groups)])
        dropped = [np.arange(bounds[i], bounds[i + 1]) for i in map(terms.index, drops)]
        return columns, dropped, groups[len(terms) :]


class LeastSquaresScorer(TermScorer):
    """Reduces all columns to one triangular factor, from which every subset is scored."""

    def __init__(self, fit: LinearModelFit, design: FormulaDesign) -> None:
        super().__init__(fit, design)
        self._response = fit.refit_design(design.select_terms([])).response
        self._reduce_columns()

    def _reduce_columns(self) -> None:
        target = self.design.subtract_offset(self._response.y)
        self._reduced = reduce_rows(self._x, target, self._response.weights, self.design.intercept)

    def score_moves(self, terms: list[Term], drops: Sequence[Term], adds: Sequence[Term]) -> Scores:
        column_count = self._x.shape[1]
        columns, dropped, added = self._locate_columns(terms, drops, adds)
        if self._x.shape[1] > column_count:
            self._reduce_columns()
        solution = solve_reduced(self._reduced, columns)
        results = [(solution.rank, solution.rss)]
        results += [score_dropped_group(solution, columns, indices) for indices in dropped]
        results += score_added_groups(solution, added) if added else []
        ranks, deviances = map(np.array, zip(*results, strict=True))
        reference = self.fit
        if self.fit.is_glm:
            reference = self.fit.refit_design(self.design.select_terms(terms))
        return Scores(reference, ranks, deviances)


class IrlsScorer(TermScorer):
    """Refits each neighbor, with the family of the model."""

    def __init__(
        self, fit: LinearModelFit, design: FormulaDesign, needs_rao: bool, uses_warm_start: bool
    ) -> None:
        super().__init__(fit, design)
        self._needs_rao = needs_rao
        self._uses_warm_start = uses_warm_start

    def score_moves(self, terms: list[Term], drops: Sequence[Term], adds: Sequence[Term]) -> Scores:
        fit = self.fit
        if self.design is not fit.design or tuple(terms) != fit.design.frame.terms.terms:
            fit = fit.refit_design(self.design.select_terms(terms))
        columns, dropped, added = self._locate_columns(terms, drops, adds)
        ranks = [fit.rank]
        deviances = [fit.deviance]
        rao_statistics = [np.nan]
        subsets = [np.delete(columns, indices) for indices in dropped]
        subsets += [np.append(columns, indices) for indices in added]
        for index, subset in enumerate(subsets):
            neighbor = self._fit_neighbor(fit, self._x[:, subset])
            ranks.append(neighbor.rank)
            deviances.append(neighbor.deviance)
            if self._needs_rao and index < len(dropped):
                rao_statistics.append(self._compute_rao(fit, neighbor, columns))
            elif self._needs_rao:
                rao_statistics.append(self._compute_rao(fit, fit.get_irls_result(), subset))
        rao = np.array(rao_statistics) if self._needs_rao else None
        return Scores(fit, np.array(ranks), np.array(deviances), rao)

    def _fit_neighbor(self, fit: LinearModelFit, x: np.ndarray) -> IrlsResult:
        if self._uses_warm_start:
            result = solve_irls(fit.problem, x, self.design.intercept, fit.eta)
            if result.has_converged and not result.is_at_boundary:
                return result
        return fit.refit_columns(x)

    def _compute_rao(self, fit: LinearModelFit, smaller: IrlsResult, columns: np.ndarray) -> float:
        x = self._x[:, columns]
        return compute_score_statistic(fit.problem, smaller, x, self.design.intercept)


class LikelihoodScorer(TermScorer):
    """Refits each neighbor in full, so that the family's shape parameter is estimated again."""

    def score_moves(self, terms: list[Term], drops: Sequence[Term], adds: Sequence[Term]) -> Scores:
        models = [terms]
        models += [[other for other in terms if other != term] for term in drops]
        models += [[*terms, term] for term in adds]
        fits = [self.fit.refit_design(self.design.select_terms(model)) for model in models]
        return Scores(
            fits[0],
            np.array([fit.rank for fit in fits]),
            np.array([fit.deviance for fit in fits]),
            exact_criteria=np.array([compute_selection_criterion(fit, 0, 0) for fit in fits]),
        )


def create_scorer(fit: LinearModelFit, design: FormulaDesign, test: str) -> TermScorer:
    """Without a test, only the deviances matter, which do not depend on where IRLS starts."""
    if fit.family.is_least_squares and test != "Rao":
        return LeastSquaresScorer(fit, design)
    return IrlsScorer(fit, design, needs_rao=test == "Rao", uses_warm_start=test == "none")
