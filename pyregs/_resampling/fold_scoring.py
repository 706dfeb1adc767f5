"""Cross-validation of any fit, on any partitions, with any metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from pyregs._base.fit import Fit, FoldPredictor
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._exceptions import DataError, InferenceWarning, emit_warning
from pyregs._resampling.folds import Partition
from pyregs._resampling.loop import repeat_task
from pyregs._resampling.metrics import MeanSquaredError, Metric, RowMetric
from pyregs._validation import format_items

type ErrorUnit = Literal["folds", "equal folds", "rows"]
"""The units of the standard error: folds weighted by their total weight, or equally; or rows."""


@dataclass(frozen=True, eq=False)
class CrossValidationScores:
    """The held-out value of a metric at each step of a fit."""

    by_fold: np.ndarray
    """(folds, steps); NaN for a fold that does not define the metric."""
    labels: list[Any]
    mean: np.ndarray
    standard_error: np.ndarray
    predictions: np.ndarray | None = None
    """Each row's held-out eta, if it was kept."""

    @property
    def lower(self) -> np.ndarray:
        return self.mean - self.standard_error

    @property
    def upper(self) -> np.ndarray:
        return self.mean + self.standard_error

    def take_steps(self, steps: slice) -> CrossValidationScores:
        """Return the scores of some of the steps."""
        return CrossValidationScores(
            self.by_fold[:, steps],
            self.labels,
            self.mean[steps],
            self.standard_error[steps],
            None if self.predictions is None else self.predictions[:, steps],
        )


class _FoldScorer:
    """Scores one fold at a time, and collects the held-out predictions if they are needed."""

    def __init__(self, fit: Fit, metric: Metric, keeps_predictions: bool) -> None:
        self.y = fit.response.y
        weights = fit.response.weights
        self.weights = np.ones(len(self.y)) if weights is None else weights
        self.metric = metric
        self.keeps_predictions = keeps_predictions
        self.predictions: np.ndarray | None = None

    def score_fold(
        self, predictor: FoldPredictor, fold: int, rows: np.ndarray
    ) -> np.ndarray | None:
        """Return the score at each step of the test `rows`, or None if they have no weight."""
        weighted_count = np.count_nonzero(self.weights[rows])
        if weighted_count == np.count_nonzero(self.weights):
            raise DataError("Every training row has weight 0.")
        if self.keeps_predictions:
            self._store_predictions(rows, predictor.predict(fold, rows))
        if not weighted_count:
            return None
        if isinstance(self.metric, MeanSquaredError) and not self.keeps_predictions:
            errors = predictor.compute_mean_squared_error(fold)
            if errors is not None:
                return errors

        def predict(indices: np.ndarray) -> np.ndarray:
            if self.predictions is not None and indices is rows:
                return self.predictions[rows]
            return predictor.predict(fold, indices)

        return self.metric.score_fold(self.y, self.weights, rows, predict)

    def _store_predictions(self, rows: np.ndarray, eta: np.ndarray) -> None:
        if self.predictions is None:
            self.predictions = np.full((len(self.y), *eta.shape[1:]), np.nan)
        self.predictions[rows] = eta


def score_folds(
    fit: Fit,
    partitions: Sequence[Partition],
    metric: Metric,
    error_unit: ErrorUnit = "folds",
    predictor: FoldPredictor | None = None,
    keep: bool = False,
) -> CrossValidationScores:
    """Score `fit` on each fold of each partition.

    `predictor` replaces the fit's own. It, `keep` and the error unit "rows" need a single
    partition. For a metric that is not a mean over rows, the unit "rows" becomes "folds".
    """
    fit.design.check_unchanged()
    row_metric = metric if error_unit == "rows" and isinstance(metric, RowMetric) else None
    scorer = _FoldScorer(fit, metric, keep or row_metric is not None)
    labels = _label_folds(partitions)
    test_rows = [rows for partition in partitions for rows in partition.test_rows]
    by_fold = _score_leave_one_out(fit, partitions, scorer)
    if by_fold is None:
        by_fold = _score_each_fold(fit, partitions, scorer, predictor, labels)

    if row_metric is not None and scorer.predictions is not None:
        rows = np.concatenate(test_rows)
        rows = rows[scorer.weights[rows] > 0]
        units = row_metric.compute_row_losses(scorer.y[rows], scorer.predictions[rows])
        unit_weights = scorer.weights[rows]
    else:
        fold_weights = np.array([scorer.weights[rows].sum() for rows in test_rows])
        is_scored = _find_scored_folds(by_fold, fold_weights, labels, metric)
        units = by_fold[is_scored]
        unit_weights = (
            np.ones(len(units)) if error_unit == "equal folds" else fold_weights[is_scored]
        )
    mean, standard_error = _compute_mean_and_error(units, unit_weights)
    _warn_if_undefined(mean, metric)
    predictions = scorer.predictions if keep else None
    return CrossValidationScores(by_fold, labels, mean, standard_error, predictions)


def _label_folds(partitions: Sequence[Partition]) -> list[Any]:
    if len(partitions) == 1:
        return list(partitions[0].labels)
    return [
        f"{repeat}.{label}"
        for repeat, partition in enumerate(partitions, 1)
        for label in partition.labels
    ]


def _score_leave_one_out(
    fit: Fit, partitions: Sequence[Partition], scorer: _FoldScorer
) -> np.ndarray | None:
    """Return the (folds, 1) scores in closed form, or None if the folds need refitting."""
    is_leave_one_out = len(partitions) == 1 and len(partitions[0].labels) == len(scorer.y)
    if not (is_leave_one_out and isinstance(scorer.metric, RowMetric)):
        return None
    residuals = fit.compute_loo_residuals()
    if residuals is None:
        return None
    scorer.predictions = (scorer.y - residuals)[:, None]
    losses = scorer.metric.compute_row_losses(scorer.y, scorer.predictions)
    return losses[np.argsort(partitions[0].codes)]


def _score_each_fold(
    fit: Fit,
    partitions: Sequence[Partition],
    scorer: _FoldScorer,
    predictor: FoldPredictor | None,
    labels: list[Any],
) -> np.ndarray:
    @lru_cache(maxsize=1)
    def get_predictor(partition: Partition) -> FoldPredictor:
        return predictor or fit.make_fold_predictor(partition.codes)

    tasks = [(partition, fold) for partition in partitions for fold in range(len(partition.labels))]

    def score_task(index: int) -> np.ndarray | None:
        partition, fold = tasks[index]
        return scorer.score_fold(get_predictor(partition), fold, partition.test_rows[fold])

    scores = repeat_task(score_task, labels, "fold")
    step_count = next((len(score) for score in scores if score is not None), None)
    if step_count is None:
        raise DataError("Every held-out row has weight 0.")
    return np.array([np.full(step_count, np.nan) if score is None else score for score in scores])


def _find_scored_folds(
    by_fold: np.ndarray, fold_weights: np.ndarray, labels: list[Any], metric: Metric
) -> np.ndarray:
    """Return a mask of the folds that have weight, and on which `metric` is defined."""
    has_weight = fold_weights > 0
    if isinstance(metric, RowMetric):
        return has_weight
    is_undefined = has_weight & np.isnan(by_fold).all(axis=1)
    is_scored = has_weight & ~is_undefined
    if is_undefined.any():
        folds = format_items(labels[index] for index in np.flatnonzero(is_undefined))
        message = f"The {metric.title} is undefined in fold {folds}, which has no pair to compare"
        if not is_scored.any():
            raise DataError(f'{message}. Use fewer folds, or type_measure="deviance".')
        emit_warning(f"{message}. The mean is over the other folds.", InferenceWarning)
    return is_scored


def _warn_if_undefined(mean: np.ndarray, metric: Metric) -> None:
    if undefined_count := np.count_nonzero(np.isnan(mean)):
        emit_warning(
            f"The {metric.title} is NaN for {undefined_count} of the {len(mean)} fits, which are "
            "therefore never selected: a held-out prediction is outside the range of the family. "
            'Use another link, or type_measure="mse".',
            InferenceWarning,
        )


@ignore_float_errors
def _compute_mean_and_error(
    units: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    fractions = weights / weights.sum()
    mean = fractions @ units
    if len(units) < 2:
        return mean, np.full(len(mean), np.nan)
    deviations = np.sqrt(fractions)[:, None] * (units - mean)
    return mean, compute_column_norms(deviations) / np.sqrt(len(units) - 1)


def compute_adjusted_errors(
    fit: Fit,
    partition: Partition,
    cost: Callable[[np.ndarray, np.ndarray], Any],
    training_cost: Any,
) -> tuple[Any, Any]:
    """Return the cross-validated cost, and Burman's (1989) correction for smaller training sets.

    `cost` takes y and eta. `training_cost` is its value for `fit` itself.
    """
    y = fit.response.y
    all_rows = np.arange(len(y))
    predictor = fit.make_fold_predictor(partition.codes)

    def compute_costs(fold: int) -> np.ndarray:
        rows = partition.test_rows[fold]
        eta = predictor.predict(fold, all_rows)
        return len(rows) / len(y) * np.array([cost(y[rows], eta[rows]), cost(y, eta)])

    test_cost, overall_cost = np.sum(repeat_task(compute_costs, partition.labels, "fold"), axis=0)
    return test_cost, test_cost + training_cost - overall_cost
