"""How a fit's linear predictor describes its response: what prediction and resampling ask.

y is (rows,), or (rows, K) for several classes or responses. eta has an axis of steps after the
rows: (rows, steps) or (rows, steps, K).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax, xlogy

from pyregs._core.families import Family
from pyregs._core.family_functions import binomial, gaussian, poisson
from pyregs._core.losses.cox import CoxLoss, CoxTies

MIN_PROBABILITY = 1e-5  # cv.glmnet keeps probabilities this far from 0 and 1 in the deviance.


class ResponseModel(ABC):
    """The inverse link of a model, and the metrics that apply to it."""

    name: str
    """The family's name, for messages."""
    metric_names: tuple[str, ...]
    """The values of `type_measure` that apply. The first is the default."""
    deviance_title: str
    has_intercept = True
    predictor_name = "class"
    """What each of several linear predictors belongs to."""

    @abstractmethod
    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        """Apply the inverse link."""

    def compute_residuals(
        self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Return y minus the mean, shaped like `eta`."""
        return y[:, None] - self.compute_mean(eta)

    def sum_errors(self, errors: np.ndarray) -> np.ndarray:
        """Reduce squared or absolute residuals to (rows, steps), as cv.glmnet does."""
        return errors

    def compute_row_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return each row's unweighted deviance, (rows, steps)."""
        return self.sum_errors(np.square(self.compute_residuals(y, eta)))


class ClassModel(ResponseModel):
    """A model that predicts classes."""

    @abstractmethod
    def predict_class_indices(self, eta: np.ndarray) -> np.ndarray:
        """Return the most probable class, (rows, steps). A tie goes to the first."""

    @abstractmethod
    def to_class_proportions(self, y: np.ndarray) -> np.ndarray:
        """Return y with a column for each class."""


@dataclass(frozen=True)
class GlmModel(ResponseModel):
    """One response, with the link and the deviance of `family`."""

    family: Family
    deviance_title: str = "GLM Deviance"
    metric_names: tuple[str, ...] = ("deviance", "mse", "mae")

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.family.family

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return self.family.linkinv(eta)

    def compute_row_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.family.compute_deviance(y[:, None], eta)


@dataclass(frozen=True)
class BinaryModel(GlmModel, ClassModel):
    """Two classes. y is the proportion of the second."""

    deviance_title: str = "Binomial Deviance"
    metric_names: tuple[str, ...] = ("deviance", "class", "auc", "mse", "mae")
    min_probability: float = MIN_PROBABILITY
    error_factor: float = 2
    """cv.glmnet adds the errors of both classes, except for a family object."""

    def sum_errors(self, errors: np.ndarray) -> np.ndarray:
        return self.error_factor * errors

    def compute_row_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        if self.min_probability:
            limits = self.family.linkfun(np.array([self.min_probability, 1 - self.min_probability]))
            eta = eta.clip(*limits)
        return super().compute_row_deviance(y, eta)

    def predict_class_indices(self, eta: np.ndarray) -> np.ndarray:
        return np.where(eta > self.family.linkfun(np.array(0.5)), 1, 0)

    def to_class_proportions(self, y: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - y, y])


class MultinomialModel(ClassModel):
    """K classes, with a linear predictor for each."""

    name = "multinomial"
    metric_names = ("deviance", "class", "mse", "mae")
    deviance_title = "Multinomial Deviance"

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return softmax(eta, axis=-1)

    def sum_errors(self, errors: np.ndarray) -> np.ndarray:
        return errors.sum(axis=-1)

    def compute_row_deviance(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        y = y[:, None]
        probabilities = self.compute_mean(eta).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
        return 2 * (xlogy(y, y) - y * np.log(probabilities)).sum(axis=-1)

    def predict_class_indices(self, eta: np.ndarray) -> np.ndarray:
        return eta.argmax(axis=-1)

    def to_class_proportions(self, y: np.ndarray) -> np.ndarray:
        return y


class MultiGaussianModel(ResponseModel):
    """K numeric responses, whose errors add up."""

    name = "mgaussian"
    metric_names = ("mse", "mae")
    deviance_title = "Mean-squared Error"
    predictor_name = "response"

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def sum_errors(self, errors: np.ndarray) -> np.ndarray:
        return errors.sum(axis=-1)


@dataclass(frozen=True)
class CoxModel(ResponseModel):
    """Proportional hazards. The mean is the relative risk."""

    ties: CoxTies = "breslow"

    name = "cox"
    metric_names = ("deviance", "C")
    deviance_title = "Partial Likelihood Deviance"
    has_intercept = False

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta)

    def compute_residuals(
        self, y: np.ndarray, eta: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the martingale residuals, which are NaN for a row of weight 0."""
        loss = CoxLoss(y, weights, self.ties)
        score = loss.compute_score(eta.T[None].copy())[0].T
        return score / np.where(loss.weights > 0, loss.weights, np.nan)[:, None]


GAUSSIAN_MODEL = GlmModel(gaussian(), "Mean-squared Error", ("mse", "mae"))
BINOMIAL_MODEL = BinaryModel(binomial())
POISSON_MODEL = GlmModel(poisson(), "Poisson Deviance")


def get_response_model(family: Family) -> ResponseModel:
    """Return the model of a fit by `lm` or `glm`."""
    if family.is_least_squares:
        return GAUSSIAN_MODEL
    if family.has_proportion_response:
        return BinaryModel(family)
    return POISSON_MODEL if family == POISSON_MODEL.family else GlmModel(family)
