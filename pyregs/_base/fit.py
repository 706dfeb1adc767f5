"""`Fit`: the interface between a fitted model and the tools that resample it.

A model implements `get_path` and `refit_design`, and so works with `cross_validate` and
`bias_variance`. It overrides `response_model` unless it is least squares, and `tuning_parameter`,
`tuning_values` and `get_selection_arguments` if it holds several fits. `make_fold_predictor` and
`compute_loo_residuals` are optional fast paths.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.response_model import GAUSSIAN_MODEL, ResponseModel
from pyregs._base.result import Result
from pyregs._base.tuning import TuningParameter
from pyregs._core.path import Path
from pyregs._design.design import Design, NewRows, check_finite
from pyregs._design.response import Response
from pyregs._design.rows import Rows, check_row_vector
from pyregs._frames.table import RowLabels
from pyregs._frames.values import Matrix, to_value


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result, ABC):
    """A fitted model, with the call and the checked data that produced it."""

    model_call: ModelCall
    design: Design
    response: Response

    tuning_parameter: ClassVar[TuningParameter] = TuningParameter("model", "Model")

    @property
    def call(self) -> str:
        """The text of the call."""
        return str(self.model_call)

    @property
    def nobs(self) -> int:
        """The number of rows of positive weight."""
        weights = self.response.weights
        return len(self.response.y) if weights is None else int(np.count_nonzero(weights))

    @property
    def response_model(self) -> ResponseModel:
        """The inverse link, and the metrics that apply."""
        return GAUSSIAN_MODEL

    @property
    def tuning_values(self) -> np.ndarray:
        """The values of the tuning parameter that resampling compares: the steps."""
        return np.zeros(1)

    @abstractmethod
    def get_path(self, steps: np.ndarray) -> Path:
        """Return the fits at these values of the tuning parameter."""

    @abstractmethod
    def refit_design(self, design: Any) -> Fit:
        """Repeat the call on the rows of `design`."""

    def get_aligned_path(self, reference: Fit) -> Path:
        """Return this fit at the steps of another fit by the same method."""
        return self.get_path(reference.tuning_values)

    def get_selection_arguments(self, step: Any) -> dict[str, Any]:
        """Return the arguments of `coef` and `predict` that select `step`."""
        return {}

    def predict_test_rows(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return eta for the rows `test` at each step, from a fit to the rows `train` alone."""
        training_design, test_rows = self.design.split_rows(train, test)
        path = self.refit_design(training_design).get_aligned_path(self)
        return compute_linear_predictor(path, test_rows)

    def make_fold_predictor(self, fold_codes: np.ndarray) -> FoldPredictor:
        """Return the object that fits the folds. `fold_codes` is -1 for a row never held out."""
        return FoldPredictor(self, fold_codes)

    def compute_loo_residuals(self) -> np.ndarray | None:
        """Return the leave-one-out residuals if they have a closed form, and otherwise None."""
        return None

    def format_footnotes(self) -> list[str]:
        """Return the lines that end the printouts of this fit and of its cross-validation."""
        return []

    def prepare_rows(self, newdata: Any, newoffset: Any = None) -> NewRows:
        """Return the columns and the total offset of `newdata`, or of the fitted rows if None."""
        if newdata is None:
            if newoffset is not None:
                raise ValueError(
                    "newoffset was given without new data. Pass the rows that it belongs to."
                )
            self.design.check_unchanged()
            return self.design.get_fitted_rows()
        rows = self.design.build_new_rows(newdata)
        if not self.design.needs_new_offset:
            if newoffset is not None:
                raise ValueError("newoffset was given, but the fit had no offset= argument.")
            return rows
        if newoffset is None:
            offset = self.design.evaluate_offset(newdata)
        else:
            offset = self._check_new_offset(newoffset, rows)
        if rows.offset is not None:
            offset = (offset.T + rows.offset).T  # The formula's offset applies to every class.
        return NewRows(rows.x, offset, rows.index)

    def _check_new_offset(self, newoffset: Any, rows: NewRows) -> np.ndarray:
        RowLabels(rows.index, "the new data").check_index(newoffset, "newoffset")
        value = to_value(newoffset, "newoffset")
        row_count = rows.x.shape[0]
        if isinstance(value, Matrix):
            offset = value.values
        else:
            offset = check_row_vector("newoffset", value, row_count)
        expected_shape = (row_count, *np.shape(self.design.offset)[1:])
        if offset.shape != expected_shape:
            raise ValueError(f"newoffset must have the shape {expected_shape}, not {offset.shape}.")
        check_finite(offset, "newoffset")
        return offset

    def label_field(self, values: np.ndarray) -> Any:
        """Label a value for each fitted row. As in R, a field is never padded."""
        return label_values(values.copy(), self.design.rows.labels)

    def label_rows(self, values: np.ndarray, columns: Any = None, fill: float = np.nan) -> Any:
        """Label a value for each fitted row. Under na.exclude, a dropped row gets `fill`."""
        return label_fitted_rows(self.design.rows, values, columns, fill)

    def label_predictions(
        self, values: np.ndarray, rows: NewRows, newdata: Any, columns: Any = None
    ) -> Any:
        """Label predictions with the index of `newdata`, or as the fitted rows if it is None."""
        if newdata is None:
            return self.label_rows(values, columns)
        return label_values(values, rows.index, columns)


class FoldPredictor:
    """Predicts from the fit without each fold. A subclass shares work between the folds."""

    def __init__(self, fit: Fit, fold_codes: np.ndarray) -> None:
        self.fit = fit
        self.fold_codes = fold_codes

    def predict(self, fold: int, rows: np.ndarray) -> np.ndarray:
        """Return eta for `rows` at each step, from a fit that has not seen `fold`."""
        return self.fit.predict_test_rows(np.flatnonzero(self.fold_codes != fold), rows)

    def compute_mean_squared_error(self, fold: int) -> np.ndarray | None:
        """Return the fold's weighted error at each step, or None if `predict` is as cheap."""
        return None


def compute_linear_predictor(path: Path, rows: NewRows) -> np.ndarray:
    """Return eta with its offset: (rows, steps), or (rows, steps, K)."""
    eta = path.compute_linear_predictor(rows.x)
    if rows.offset is not None:
        eta += rows.offset[:, None]
    return eta


def label_values(values: np.ndarray, index: pd.Index | None, columns: Any = None) -> Any:
    """Return a Series or a DataFrame, or `values` itself if there is no index."""
    if index is None:
        return values
    if values.ndim == 1:
        return pd.Series(values, index.copy(), copy=False)
    return pd.DataFrame(values, index.copy(), columns, copy=False)


def label_fitted_rows(
    rows: Rows, values: np.ndarray, columns: Any = None, fill: float = np.nan
) -> Any:
    """Label a copy of `values` by `rows`, with `fill` in each row that na.exclude dropped."""
    if rows.padded is None or rows.omitted is None or rows.index is None:
        return label_values(values.copy(), rows.labels, columns)
    dtype = float if values.dtype == float else object
    padded = np.full((len(rows.padded), *values.shape[1:]), fill, dtype=dtype)
    padded[~rows.omitted] = values
    return label_values(padded, rows.index[rows.padded], columns)


def unwrap_scalar(values: np.ndarray, index: Any = None) -> Any:
    """Return a scalar for one value; otherwise a Series if there is an index, or an array."""
    if len(values) == 1:
        return values[0]
    return values.copy() if index is None else pd.Series(values, index, copy=True)


def format_missing_rows(fit: Fit, indent: str = "  ") -> list[str]:
    """Return R's line about the rows dropped for missing values, if there were any."""
    count = fit.design.rows.omitted_count
    if not count:
        return []
    noun = "observation" if count == 1 else "observations"
    return [f"{indent}({count} {noun} deleted due to missingness)"]
