"""The input of glmnet's assessment tools: linear predictors, paired with a response."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.response_model import ResponseModel
from pyregs._base.result import Result
from pyregs._core.family_functions import FamilyLike
from pyregs._design.design import check_finite
from pyregs._design.response import Response
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._models.penalized.glmnet_families import (
    FamilyOptions,
    check_same_family,
    resolve_glmnet_family,
)
from pyregs._models.penalized.glmnet_fit import GlmnetFit
from pyregs._models.penalized.glmnet_setup import build_family_design
from pyregs._models.penalized.survival import SurvivalResponse
from pyregs._resampling.cv_result import CrossValidation
from pyregs._typing import MatrixLike
from pyregs._validation import check_pairing, format_items

type FitOrPredictions = GlmnetFit | CrossValidation | MatrixLike
type ResponseLike = MatrixLike | SurvivalResponse


@dataclass(frozen=True)
class ScoredSample:
    """The response of some test rows, and their linear predictors at each step."""

    model: ResponseModel
    response: Response
    weights: np.ndarray
    eta: np.ndarray
    """(rows, steps), or (rows, steps, K)."""
    step_labels: list[Any]


def build_scored_sample(
    source: Any,
    newx: Any,
    newy: Any,
    weights: Any,
    family: FamilyLike | None,
    default_family: str,
    arguments: Mapping[str, Any],
) -> ScoredSample:
    """Pair the linear predictors of a fit, or given ones, with the response `newy`."""
    if newy is None:
        raise TypeError("newy is required: pass the response of the test rows.")
    fit = source.fit if isinstance(source, CrossValidation) else source
    if isinstance(fit, GlmnetFit):
        glmnet_family = fit.setup.family
        check_same_family(glmnet_family, family)
        if "type" in arguments:
            raise TypeError("type cannot be set: the measures start from the linear predictor.")
        predictions = source.predict(newx, **arguments)
        classes = fit.response.classes
    else:
        if isinstance(source, Result):
            raise TypeError(
                f"Pass a fit from glmnet or cv_glmnet, or linear predictors, not a "
                f"{type(fit).__name__}."
            )
        if newx is not None or arguments:
            names = format_items(arguments or ["newx"])
            raise TypeError(f"{names} needs a fit. With predictions, pass the response as newy=.")
        glmnet_family = resolve_glmnet_family(family or default_family, FamilyOptions())
        predictions = source
        classes = None

    if isinstance(newy, SurvivalResponse) and newy.index is not None:
        check_pairing(predictions=predictions, newy=newy.to_matrix())
    check_pairing(predictions=predictions, newy=newy, weights=weights)
    eta = np.asarray(predictions, dtype=float)
    check_finite(eta, "The prediction")
    if not eta.ndim or len(eta) != len(newy):
        raise DataError(f"newy has {len(newy)} rows, but the predictions have shape {eta.shape}.")
    data = {"x": np.zeros((len(eta), 1)), "y": newy, "formula": None, "data": None}
    _, response = build_family_design(data | {"weights": weights}, Scope(), glmnet_family, classes)
    _check_column_order(response.classes, classes)
    loss = glmnet_family.make_loss(response.y, response.weights)
    eta = _move_steps_axis(eta, loss.predictor_count)
    labels = [f"s{index}" for index in range(eta.shape[1])]
    if isinstance(predictions, pd.DataFrame) and loss.predictor_count == 1:
        labels = predictions.columns.tolist()
    return ScoredSample(glmnet_family.response_model, response, loss.weights, eta, labels)


def _check_column_order(names: np.ndarray | None, classes: np.ndarray | None) -> None:
    """Raise if the columns of newy are the classes or responses of the fit in another order."""
    if names is None or classes is None:
        return
    if names.tolist() != classes.tolist() and set(names) == set(classes):
        raise DataError(f"newy has the columns of the fit in another order: {format_items(names)}.")


def _move_steps_axis(eta: np.ndarray, predictor_count: int) -> np.ndarray:
    """Convert from the shapes that `predict` returns to those of `ResponseModel`."""
    if predictor_count == 1:
        if eta.ndim > 2:
            raise DataError(f"Predictions of shape {eta.shape} need a family with several classes.")
        return eta.reshape(len(eta), -1)
    if eta.ndim not in (2, 3) or eta.shape[1] != predictor_count:
        raise DataError(
            f"newy has {predictor_count} classes or responses, but the predictions have shape "
            f"{eta.shape}."
        )
    return np.atleast_3d(eta).transpose(0, 2, 1)
