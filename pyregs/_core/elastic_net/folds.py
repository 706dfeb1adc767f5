"""Fits on all rows and on all but one fold, which share the folds' moments where possible."""

from dataclasses import replace

import numpy as np

from pyregs._core.elastic_net.path import DEFAULT_CONTROLS, fit_with_moments
from pyregs._core.elastic_net.problem import ElasticNetProblem, ElasticNetResult, PathControls
from pyregs._core.elastic_net.standardization import compute_problem_moments, should_use_moments
from pyregs._core.linalg.moments import Moments, pool_moments
from pyregs._core.path import to_dense

MAX_POOLED_FOLDS = 100  # Pooling costs the square of the fold count.
MAX_MOMENT_ELEMENTS = 2**25  # The folds' moments may take this much memory, or twice that of x.
MIN_MOMENT_ERROR_ROWS = 40  # A smaller fold is predicted faster than its moments are evaluated.
# A mean squared error below this fraction of its largest terms has lost digits to cancellation.
MIN_ERROR_FRACTION = 1e-6


class FoldSolver:
    """`labels` gives each row's fold, from 0. A fit does not depend on the fold that it omits."""

    def __init__(self, problem: ElasticNetProblem, labels: np.ndarray) -> None:
        self.problem = problem
        self.labels = labels
        self.fold_sizes = np.bincount(labels)
        self.fold_moments: list[Moments] = []
        n, p = problem.x.shape
        fold_count = len(self.fold_sizes)
        fits_in_memory = fold_count * p * p <= max(2 * n * p, MAX_MOMENT_ELEMENTS)
        if should_use_moments(problem) and fold_count <= MAX_POOLED_FOLDS and fits_in_memory:
            folds = (np.flatnonzero(labels == fold) for fold in range(fold_count))
            moments = [compute_problem_moments(problem, rows) for rows in folds]
            if all(moments):
                self.fold_moments = [part for part in moments if part]

    def fit(
        self,
        test_fold: int | None,
        lambdas: np.ndarray | None = None,
        controls: PathControls = DEFAULT_CONTROLS,
    ) -> ElasticNetResult:
        """Fit without `test_fold`, allowing separation; or on all rows if it is None."""
        problem = self.problem
        row_count = len(self.labels)
        if test_fold is not None:
            row_count -= int(self.fold_sizes[test_fold])
            weights = np.where(self.labels == test_fold, 0, problem.loss.weights)
            problem = replace(problem, loss=problem.loss.replace_weights(weights))
            controls = replace(controls, allow_separation=True)
        moments = None
        if self.fold_moments:
            parts = [part for fold, part in enumerate(self.fold_moments) if fold != test_fold]
            moments = pool_moments(parts)
        elif should_use_moments(problem, lambdas):
            moments = compute_problem_moments(problem)
        return fit_with_moments(problem, moments, row_count, lambdas, controls)

    def compute_mean_squared_error(self, fold: int, result: ElasticNetResult) -> np.ndarray | None:
        """Return the fold's weighted error at each lambda, from its moments.

        Return None if its rows would give the error faster or more accurately.
        """
        min_row_count = max(self.problem.x.shape[1], MIN_MOMENT_ERROR_ROWS)
        if not self.fold_moments or self.fold_sizes[fold] < min_row_count:
            return None
        moments = self.fold_moments[fold]
        contrast = np.vstack([-to_dense(result.slopes[0]), np.ones(len(result.lambdas))])
        with np.errstate(over="ignore", invalid="ignore"):
            bias = moments.mean @ contrast - result.intercepts[0]
            errors = (contrast * (moments.covariance @ contrast)).sum(axis=0) + bias**2
            term_sizes = (np.sqrt(np.abs(moments.covariance.diagonal())) @ np.abs(contrast)) ** 2
            return errors if (errors > MIN_ERROR_FRACTION * term_sizes).all() else None
