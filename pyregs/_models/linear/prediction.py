"""Predictions of a `LinearModelFit`, in total or by term, and its residuals by type."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._core.float_errors import ignore_float_errors
from pyregs._design.design import NewRows
from pyregs._display.blocks import format_matrix, format_vector
from pyregs._display.report import Block
from pyregs._exceptions import (
    DataError,
    InferenceWarning,
    RankDeficiencyWarning,
    emit_warning,
)
from pyregs._frames.table import RowLabels
from pyregs._models.linear.base import LinearModelFit
from pyregs._numbers import format_number
from pyregs._typing import DataLike, Numbers, Selector, VectorLike
from pyregs._validation import check_na_action, check_option, check_vector, resolve_indices

__all__ = ["Prediction"]

type NaAction = Literal["pass", "omit", "exclude", "fail"]
type RankDeficiencyAction = Literal["warnif", "simple", "NA", "NAwarn"]


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    """Predictions with their standard errors, from ``predict(se_fit=True)``.

    Attributes
    ----------
    fit, se_fit : pandas.Series or pandas.DataFrame
        The predictions and their standard errors.
    df : float
        The degrees of freedom of `residual_scale`.
    residual_scale : float
        The residual standard deviation, or the square root of the dispersion.
    lwr, upr : pandas.DataFrame or None
        The limits for ``type="terms"`` with an interval.
    """

    fit: pd.Series | pd.DataFrame
    se_fit: pd.Series | pd.DataFrame
    df: float
    residual_scale: float
    lwr: pd.DataFrame | None = None
    upr: pd.DataFrame | None = None

    def _build_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for name in ("fit", "se_fit", "lwr", "upr"):
            values = getattr(self, name)
            if values is None:
                continue
            if values.ndim == 2:
                body = format_matrix(pd.DataFrame(values))
            else:
                body = format_vector(pd.Series(values))
            blocks += [f"${name}", *body, ""]
        scale = format_number(self.residual_scale)
        return [*blocks, f"$df\n{format_number(self.df)}\n\n$residual_scale\n{scale}"]


def check_prediction_type(type: str, choices: tuple[str, ...], terms: Selector | None) -> str:
    """Return the full name of `type`, which must be "terms" if `terms` is set."""
    name = check_option("type", type, choices)
    if terms is not None and name != "terms":
        raise ValueError('terms applies only with type="terms".')
    return name


class Predictor:
    """The rows of one call of `predict`: `newdata`, or the fitted rows if that is None."""

    def __init__(
        self,
        fit: LinearModelFit,
        newdata: DataLike | None,
        newoffset: VectorLike | None = None,
        na_action: NaAction = "pass",
    ) -> None:
        self.fit = fit
        self.newdata = newdata
        self.rows = fit.prepare_rows(newdata, newoffset)
        action = check_na_action(na_action, ("pass", "omit", "exclude", "fail"))
        self.is_returned = np.ones(len(self.rows.x), dtype=bool)
        if action in ("omit", "fail"):
            self.is_returned = ~np.isnan(fit.predict_eta(self.rows))
        if action == "fail" and not self.is_returned.all():
            raise DataError('newdata has missing values, and na_action is "fail".')

    def label_values(self, values: np.ndarray, columns: list[str] | None = None) -> pd.DataFrame:
        labeled = self.fit.label_predictions(values, self.rows, self.newdata, columns)
        return labeled if self.is_returned.all() else labeled[self.is_returned]

    def compute_eta(self, rankdeficient: RankDeficiencyAction = "warnif") -> np.ndarray:
        action = check_option("rankdeficient", rankdeficient, ("warnif", "simple", "NA", "NAwarn"))
        if self.newdata is None:
            return self.fit.eta
        eta = self.fit.predict_eta(self.rows)
        is_nonestimable = self.fit.find_nonestimable_rows(self.rows)
        if is_nonestimable.any() and action != "NA":
            emit_warning(
                f"The fit is rank-deficient, and {is_nonestimable.sum()} of the new rows violate "
                "the linear dependency among its columns, so their predictions are not estimable.",
                RankDeficiencyWarning,
            )
        return np.where(is_nonestimable, np.nan, eta) if action.startswith("NA") else eta

    def compute_terms(self, terms: Selector | None) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Return the labeled contribution of each term, its values, and their unscaled errors."""
        labels = self.fit.term_labels
        indices = np.arange(len(labels))
        if terms is not None:
            indices = resolve_indices("terms", terms, len(labels), labels)
        values, errors = compute_term_contributions(self.fit, self.rows, indices)
        table = self.label_values(values, [labels[index] for index in indices])
        table.attrs["constant"] = _compute_term_constant(self.fit)
        return table, values, errors

    @ignore_float_errors
    def compute_relative_variance(self, weights: Numbers | None) -> np.ndarray | float:
        """Return the variance of a new response, as a multiple of the dispersion."""
        if weights is not None:
            return 1 / self.check_row_values("weights", weights)
        if self.newdata is None:
            return 1 / self.fit.get_prior_weights()
        if self.fit.response.weights is not None:
            emit_warning(
                "The fit is weighted, and the new rows are assumed to have weight 1. "
                "Pass weights=.",
                InferenceWarning,
            )
        return 1.0

    def check_row_values(self, argument: str, values: Numbers) -> np.ndarray:
        """Return a nonnegative number, or one for each row."""
        vector = check_vector(argument, values, 0)
        row_count = len(self.rows.x)
        if len(vector) not in (1, row_count):
            raise ValueError(
                f"{argument} has length {len(vector)}, but there are {row_count} rows."
            )
        if len(vector) == row_count:
            RowLabels(self.rows.index, "the predicted rows").check_index(values, argument)
        return vector


def compute_term_contributions(
    fit: LinearModelFit, rows: NewRows, indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each term's part of eta, and its standard error for a dispersion of 1.

    As in R, the columns are centered at their unweighted means if there is an intercept.
    """
    x = rows.x - fit.design.x.mean(axis=0) if fit.design.intercept else rows.x
    values = np.empty((len(x), len(indices)))
    errors = np.empty_like(values)
    for position, index in enumerate(indices):
        is_in_term = fit.design.groups == index
        columns = x[:, is_in_term]
        values[:, position] = columns @ fit.solution.slopes[is_in_term]
        root = np.linalg.qr(fit.solution.slope_root[is_in_term].T, mode="r")
        errors[:, position] = np.linalg.norm(columns @ root.T, axis=1)
    return values, errors


def _compute_term_constant(fit: LinearModelFit) -> float:
    return float(fit.solution.predict(fit.design.x).mean()) if fit.design.intercept else 0.0


def label_residuals(fit: LinearModelFit, type: str) -> pd.Series | pd.DataFrame:
    """Return the result of `resid`."""
    type = check_option("type", type, ("deviance", "pearson", "working", "response", "partial"))
    if type != "partial":
        return fit.label_rows(fit.compute_residuals(type))  # type: ignore[arg-type]
    indices = np.arange(len(fit.term_labels))
    values, _ = compute_term_contributions(fit, fit.design.get_fitted_rows(), indices)
    table = fit.label_rows(values + fit.compute_residuals("working")[:, None], fit.term_labels)
    table.attrs["constant"] = _compute_term_constant(fit)
    return table
