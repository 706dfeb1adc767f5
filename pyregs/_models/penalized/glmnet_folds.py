"""The folds of a glmnet fit, which share one solver where their columns are the same."""

from dataclasses import dataclass, replace

import numpy as np

from pyregs._base.fit import Fit, FoldPredictor, compute_linear_predictor
from pyregs._core.elastic_net.errors import DomainBoundaryError
from pyregs._core.elastic_net.folds import FoldSolver
from pyregs._core.elastic_net.problem import ElasticNetResult
from pyregs._core.path import Path
from pyregs._design.response import Response
from pyregs._exceptions import ConvergenceWarning, DataError, SeparationWarning, emit_warning
from pyregs._models.penalized.glmnet_paths import (
    MIN_GAMMA,
    advance_random_stream,
    align_refits,
    interpolate_lambdas,
    refit_path,
    to_path,
)
from pyregs._models.penalized.glmnet_setup import GlmnetSetup


def make_fold_solver(setup: GlmnetSetup, fold_codes: np.ndarray) -> FoldSolver | None:
    """Return a solver that shares work between the folds, or None if each needs its own."""
    has_fixed_columns = not setup.design.is_data_dependent and setup.column_filter is None
    if has_fixed_columns and not setup.family.is_grouped and fold_codes.min() >= 0:
        return FoldSolver(setup.problem, fold_codes)
    return None


@dataclass(frozen=True)
class _FoldFit:
    fold: int
    solution: ElasticNetResult
    path: Path
    """The penalized fits, one for each step of the full fit."""
    refits: Path | None


class GlmnetFoldPredictor(FoldPredictor):
    """Predicts at each lambda of `fit`; with `gammas`, at each lambda for each gamma in turn.

    The optimum is solved on the grid of `fit`. Under `thresh` each fold has its own grid, as in R,
    which is interpolated. With `aligns_by_index` each has its own too, paired by position.
    """

    def __init__(
        self,
        fit: Fit,
        fold_codes: np.ndarray,
        setup: GlmnetSetup,
        solver: FoldSolver | None,
        aligns_by_index: bool = False,
        gammas: np.ndarray | None = None,
        maxp: int | None = None,
    ) -> None:
        super().__init__(fit, fold_codes)
        if not (setup.uses_sweeps or aligns_by_index):
            setup = setup.replace_lambdas(fit.tuning_values)
        self.setup = replace(setup, controls=replace(setup.controls, allow_separation=True))
        self.solver = solver
        self.aligns_by_index = aligns_by_index
        self.gammas = gammas
        self.maxp = maxp
        self._last_fit: _FoldFit | None = None

    def predict(self, fold: int, rows: np.ndarray) -> np.ndarray:
        design = self.setup.design
        fold_fit = self._get_fold_fit(fold)
        if design.is_data_dependent:
            _, new_rows = design.split_rows(np.flatnonzero(self.fold_codes != fold), rows)
        else:
            new_rows = design.get_fitted_rows(rows)
        eta = compute_linear_predictor(fold_fit.path, new_rows)
        if self.gammas is None or fold_fit.refits is None:
            return eta
        refitted_eta = compute_linear_predictor(fold_fit.refits, new_rows)
        gammas = np.maximum(self.gammas, MIN_GAMMA)
        return np.hstack([gamma * eta + (1 - gamma) * refitted_eta for gamma in gammas])

    def compute_mean_squared_error(self, fold: int) -> np.ndarray | None:
        is_plain = self.gammas is None and not (self.setup.uses_sweeps or self.aligns_by_index)
        if self.solver is None or not is_plain:
            return None
        solution = self._get_fold_fit(fold).solution
        if solution.truncation_reason:
            return None
        return self.solver.compute_mean_squared_error(fold, solution)

    def _get_fold_fit(self, fold: int) -> _FoldFit:
        if self._last_fit is None or self._last_fit.fold != fold:
            self._last_fit = self._fit_fold(fold)
        return self._last_fit

    def _fit_fold(self, fold: int) -> _FoldFit:
        setup = self.setup
        is_training = self.fold_codes != fold
        weights = setup.problem.loss.weights * is_training
        self._warn_if_degenerate(weights)
        if self.solver is None:
            design, _ = setup.design.split_rows(*map(np.flatnonzero, (is_training, ~is_training)))
            setup = setup.replace_design(design)
        try:
            solution = self._solve_fold(fold, setup)
        except DomainBoundaryError:
            # Even the first lambda is past the boundary. The default grid starts inside it.
            solution = self._solve_fold(fold, replace(setup, lambdas=None))
        self._warn_if_incomplete(solution)

        path = to_path(solution)
        refits = None
        if self.gammas is not None:
            if self.solver is not None:
                loss = setup.problem.loss.replace_weights(weights)
                setup = replace(setup, problem=replace(setup.problem, loss=loss))
            advance_random_stream(setup)
            refits = self._align_path(align_refits(path, refit_path(setup, path, self.maxp)))
        return _FoldFit(fold, solution, self._align_path(path), refits)

    def _solve_fold(self, fold: int, setup: GlmnetSetup) -> ElasticNetResult:
        if self.solver is None:
            return setup.solve_problem()
        return self.solver.fit(fold, setup.lambdas, setup.controls)

    def _align_path(self, path: Path) -> Path:
        lambdas = self.fit.tuning_values
        if self.aligns_by_index:
            return path.take_steps(np.minimum(np.arange(len(lambdas)), len(path.steps) - 1))
        if np.array_equal(path.steps, lambdas):
            return path
        return interpolate_lambdas(path, lambdas)

    def _warn_if_degenerate(self, training_weights: np.ndarray) -> None:
        check_estimable = self.setup.family.check_estimable
        response = self.setup.response
        if check_estimable is None:
            return
        try:
            check_estimable(Response(response.y, training_weights, response.classes))
        except DataError as error:
            emit_warning(f"A fold has a degenerate fit. {error}", SeparationWarning)

    def _warn_if_incomplete(self, solution: ElasticNetResult) -> None:
        if solution.truncation_reason:
            emit_warning(f"In a fold, {solution.truncation_reason}", ConvergenceWarning)
        if solution.is_separated:
            emit_warning(
                "In a fold, the training rows are separated by unpenalized columns, whose "
                "coefficients were stopped at a large value.",
                SeparationWarning,
            )
