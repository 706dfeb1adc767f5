"""The metrics of held-out predictions, with cv.glmnet's definitions.

A metric scores a whole sample at each step of a path. Most are means over rows; AUC, the partial
likelihood and Harrell's C are not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pyregs._base.response_model import (
    BinaryModel,
    ClassModel,
    CoxModel,
    ResponseModel,
)
from pyregs._core.concordance import compute_auc, compute_concordance
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.losses.cox import CoxLoss
from pyregs._validation import check_option, format_items


@dataclass(frozen=True)
class Metric(ABC):
    """A score of linear predictors. The shapes of y and eta are those of `ResponseModel`."""

    model: ResponseModel

    is_maximized = False

    @property
    @abstractmethod
    def title(self) -> str:
        """R's name of the metric, for printouts and plots."""

    @abstractmethod
    def score_sample(self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the score at each step, or NaN where the sample does not define it."""

    def score_fold(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        test_rows: np.ndarray,
        predict: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Score one fold of all the rows. `predict` gives eta for rows, from the training fit."""
        return self.score_sample(y[test_rows], predict(test_rows), weights[test_rows])


class RowMetric(Metric):
    """The weighted mean of a loss for each row."""

    @abstractmethod
    def compute_row_losses(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the (rows, steps) losses."""

    def score_sample(self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if not weights.all():
            # An infinite loss in a row of weight 0 must not count.
            return self.score_sample(y[weights > 0], eta[weights > 0], weights[weights > 0])
        return weights @ self.compute_row_losses(y, eta) / weights.sum()


class MeanSquaredError(RowMetric):
    title = "Mean-Squared Error"

    def compute_row_losses(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.model.sum_errors(np.square(self.model.compute_residuals(y, eta)))


class MeanAbsoluteError(RowMetric):
    title = "Mean Absolute Error"

    def compute_row_losses(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.model.sum_errors(np.abs(self.model.compute_residuals(y, eta)))


class MeanDeviance(RowMetric):
    @property
    def title(self) -> str:
        return self.model.deviance_title

    def compute_row_losses(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.model.compute_row_deviance(y, eta)


class MisclassificationRate(RowMetric):
    model: ClassModel
    title = "Misclassification Error"

    def compute_row_losses(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        proportions = self.model.to_class_proportions(y)
        return 1 - np.take_along_axis(proportions, self.model.predict_class_indices(eta), axis=1)


class AreaUnderCurve(Metric):
    model: BinaryModel
    title = "AUC"
    is_maximized = True

    def score_sample(self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return compute_auc(y, eta, weights)


class Concordance(Metric):
    title = "C-index"
    is_maximized = True

    def score_sample(self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return compute_concordance(y, eta, weights)


@dataclass(frozen=True)
class PartialDeviance(Metric):
    """The Cox deviance for each unit of weight. As in R, ties follow Breslow whatever the fit's."""

    is_grouped: bool = True
    """Score a fold by the deviance of all the rows minus that of the training rows (Verweij and
    van Houwelingen 1993), which uses the full risk sets."""

    title = CoxModel.deviance_title

    @ignore_float_errors
    def score_sample(self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return CoxLoss(y, weights).compute_deviance(eta.T[None]) / weights.sum()

    @ignore_float_errors
    def score_fold(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        test_rows: np.ndarray,
        predict: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        if not self.is_grouped:
            return super().score_fold(y, weights, test_rows, predict)
        eta = predict(np.arange(len(y))).T[None]
        training_weights = weights.copy()
        training_weights[test_rows] = 0
        total = CoxLoss(y, weights).compute_deviance(eta)
        training = CoxLoss(y, training_weights).compute_deviance(eta)
        return (total - training) / weights[test_rows].sum()


_METRICS: frozendict[str, Callable[[ResponseModel], Metric]] = frozendict(
    {
        "mse": MeanSquaredError,
        "deviance": MeanDeviance,
        "class": MisclassificationRate,
        "auc": AreaUnderCurve,
        "mae": MeanAbsoluteError,
        "C": Concordance,
    }
)


def select_metric(name: str | None, model: ResponseModel) -> Metric:
    """Return the metric that the argument `type_measure` names, for a fit of this `model`."""
    name = check_option("type_measure", name or "default", ("default", *_METRICS))
    if name == "default":
        name = model.metric_names[0]
    # Every model has a deviance. For least squares it is the squared error.
    if name not in (*model.metric_names, "deviance"):
        raise ValueError(
            f"type_measure={name!r} does not suit the {model.name} family. "
            f"Use one of {format_items(model.metric_names)}."
        )
    if name == "deviance" and isinstance(model, CoxModel):
        return PartialDeviance(model)
    return _METRICS[name](model)
