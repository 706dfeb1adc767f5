"""The result of pcr and plsr."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.fit import compute_linear_predictor, format_missing_rows, label_values
from pyregs._base.path_fit import PathFit
from pyregs._base.tuning import TuningParameter
from pyregs._core.components import Components, ComponentSettings, fit_components
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.path import Path
from pyregs._design.design import Design
from pyregs._design.response import build_numeric_response
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block, wrap_call
from pyregs._exceptions import DataError
from pyregs._models.pls.summary import ComponentsSummary, format_model_label
from pyregs._models.pls.validation import ComponentsValidation
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes
from pyregs._typing import DataLike, MatrixLike, Numbers
from pyregs._validation import (
    check_integer,
    check_option,
    check_vector,
    choose_new_rows,
    reject_position,
)

__all__ = ["ComponentsFit"]

# The limits of R's print.
_MAX_DIGITS = 22
_MAX_GAP = 1024
_TITLES = frozendict(pcr="Principal component regression", plsr="Partial least squares regression")
# By the function, R's names of its methods. With one response they all give the same coefficients.
ALGORITHM_NAMES = frozendict(
    pcr=frozendict(svdpc="singular value decomposition"),
    plsr=frozendict(
        kernelpls="kernel",
        widekernelpls="wide kernel",
        simpls="simpls",
        oscorespls="orthogonal scores",
    ),
)


@dataclass(frozen=True, eq=False, repr=False)
class ComponentsFit(PathFit):
    """Regressions on 0 to `ncomp` components, from `pcr` or `plsr`.

    Attributes
    ----------
    ncomp : int
        The largest number of components.
    scores : DataFrame or ndarray
        The components of the fitted rows.
    loadings, projection : DataFrame
        The scaled x is about ``scores @ loadings.T``, and the scores are it times `projection`.
    Xvar : Series
        The sum of squares of the scaled x that each component explains.
    Xtotvar : float
        The total sum of squares of the scaled x.
    validation : ComponentsValidation or None
        The held-out predictions and errors.
    method : str
        R's name of the algorithm.
    """

    _components: Components
    _settings: ComponentSettings
    method: str
    validation: ComponentsValidation | None = None

    tuning_parameter: ClassVar[TuningParameter] = TuningParameter("ncomp", "Number of components")

    @classmethod
    def from_design(
        cls, call: ModelCall, design: Design, settings: ComponentSettings, method: str
    ) -> ComponentsFit:
        response = build_numeric_response(design)
        components = fit_components(design.x, design.subtract_offset(response.y), settings)
        slopes = np.column_stack([np.zeros(len(components.slopes)), components.slopes])
        counts = np.arange(settings.ncomp + 1)
        path = Path.from_means(counts, slopes, components.x_means, components.y_mean)
        return cls(call, design, response, path, components, settings, method)

    @property
    def ncomp(self) -> int:
        return self._settings.ncomp

    @property
    def loadings(self) -> pd.DataFrame:
        return self._label_by_component(self._components.loadings * self._score_divisors)

    @property
    def projection(self) -> pd.DataFrame:
        return self._label_by_component(self._components.projection / self._score_divisors)

    @property
    def scores(self) -> pd.DataFrame | np.ndarray:
        scores = self._compute_scores(self.prepare_rows(None).x)
        return label_values(scores, self.design.rows.labels, self._component_names)

    @property
    def Xvar(self) -> pd.Series:
        return NamedVector(self._components.x_variance, self._component_names, copy=True)

    @property
    def Xtotvar(self) -> float:
        return self._components.x_total

    def coef(
        self, ncomp: Numbers | None = None, intercept: bool = False
    ) -> pd.Series | pd.DataFrame:
        """Return the coefficients. As in R, under ``scale=True`` they are for the scaled columns.

        Parameters
        ----------
        ncomp : int or array-like, optional
            The numbers of components. The default is the largest.
        intercept : bool
            Include the intercept.

        Returns
        -------
        Series or DataFrame
            A column for each of several `ncomp`.
        """
        path = self.select_path(self.ncomp if ncomp is None else ncomp)
        scaled_slopes = path.slopes * self._components.scales[:, None]
        return self.label_coefficients(replace(path, slopes=scaled_slopes), intercept)

    def predict(
        self,
        newdata: MatrixLike | None = None,
        ncomp: Numbers | None = None,
        *,
        type: Literal["response", "scores"] = "response",
        newx: MatrixLike | None = None,
    ) -> pd.Series | pd.DataFrame | np.ndarray:
        """Predict the response or the scores.

        Parameters
        ----------
        newdata : DataFrame or array-like, optional
            The new rows. The default is the fitted rows.
        ncomp : int or array-like, optional
            The numbers of components, or for scores the components themselves, from 1. The
            default is all.
        type : {"response", "scores"}
            What to predict.
        newx : DataFrame or array-like, optional
            Another name for `newdata`.

        Returns
        -------
        Series, DataFrame or ndarray
            A column for each of several `ncomp`.
        """
        path = self.select_path(ncomp)
        newdata = choose_new_rows(newx, newdata)
        if check_option("type", type, ("response", "scores")) == "response":
            return self.predict_path(path, newdata)
        if not path.steps.all():
            raise ValueError('With type="scores", ncomp counts the components from 1, not 0.')
        rows = self.prepare_rows(newdata)
        indices = path.steps - 1
        names = [self._component_names[index] for index in indices]
        return self.label_predictions(
            self._compute_scores(rows.x)[:, indices], rows, newdata, names
        )

    def summary(
        self,
        what: Literal["all", "validation", "training"] = "all",
        digits: int = 4,
        print_gap: int = 2,
    ) -> ComponentsSummary:
        """Tabulate the cross-validated error, and the variance that the components explain.

        Parameters
        ----------
        what : {"all", "validation", "training"}
            The tables to print.
        digits, print_gap : int
            The significant digits, and the spaces between the columns.

        Returns
        -------
        ComponentsSummary
            The two tables.
        """
        n, p = self.design.x.shape
        heading = (
            f"Data: \tX dimension: {n} {p}\n\tY dimension: {n} 1\nFit method: {self.method}\n"
            f"Number of components considered: {self.ncomp}"
        )
        labels = [format_model_label(count) for count in self.tuning_values]
        explained = NamedMatrix(
            self._compute_explained_percentages(), ["X", self.design.response_name], labels[1:]
        )
        rmsep = None
        if self.validation is not None:
            estimates = ["CV", "adjCV"]
            errors = [self.compute_errors(estimate) for estimate in estimates]
            rmsep = NamedMatrix(np.sqrt(np.maximum(errors, 0)), estimates, labels)
        return ComponentsSummary(
            explained,
            rmsep,
            heading,
            "" if self.validation is None else self.validation.describe_segments(),
            format_missing_rows(self, indent=""),
            check_option("what", what, ("all", "validation", "training")),
            check_integer("digits", digits, 1, _MAX_DIGITS),
            check_integer("print_gap", print_gap, 1, _MAX_GAP),
        )

    def plot(
        self, label: bool = True, ax: Axes | None = None, **graphical: Unpack[GraphicalArguments]
    ) -> Axes:
        """Draw the coefficients against the number of components.

        `validationplot` draws the error, and `coefplot` the coefficients against the columns.

        Parameters
        ----------
        label : bool
            Write each column's name beside its curve.
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        counts = self.tuning_values
        scales = self._components.scales if self._settings.scale else None
        x_name = self.tuning_parameter.label
        return self.draw_path(ax, self.path, counts, x_name, label, scales, counts, graphical)

    def compute_errors(self, estimate: str, newdata: DataLike | None = None) -> np.ndarray:
        """Compute the mean squared error of 0 to `ncomp` components, by an estimate of `MSEP`."""
        training_errors = self._components.rss / self.nobs
        if estimate == "train":
            return training_errors
        if estimate == "test":
            y, predictions = self.evaluate_test_data(newdata)
            return np.mean((y[:, None] - predictions) ** 2, axis=0)
        if estimate == "CV":
            return self.get_validation().compute_errors()
        return self.get_validation().compute_adjusted_errors(training_errors)

    def evaluate_test_data(self, newdata: DataLike | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the response of the complete rows of `newdata`, and its predictions."""
        y = self.design.evaluate_response(newdata)
        predictions = compute_linear_predictor(self.path, self.prepare_rows(newdata))
        is_complete = ~np.isnan(y) & ~np.isnan(predictions).any(axis=1)
        if not is_complete.any():
            raise DataError("Every row of newdata has a missing value, so it has no test error.")
        return y[is_complete], predictions[is_complete]

    def get_validation(self) -> ComponentsValidation:
        if self.validation is None:
            raise ValueError('The fit was not cross-validated. Fit it with validation="CV".')
        return self.validation

    def select_path(self, ncomp: Any = None) -> Path:
        if ncomp is None:
            return self.get_path(self.tuning_values[1:])
        reject_position("ncomp", ncomp, "a number of components")
        counts = check_vector("ncomp", ncomp, 0)
        if not np.isin(counts, self.tuning_values).all():
            raise ValueError(f"ncomp must be a whole number from 0 to {self.ncomp}, not {ncomp}.")
        return self.get_path(counts)

    def get_path(self, steps: np.ndarray) -> Path:
        return self.path.take_steps(np.minimum(steps, self.ncomp).astype(np.intp))

    def get_path_labels(self, path: Path) -> Sequence[Any]:
        return [f"{count} comps" for count in path.steps]

    def get_selection_arguments(self, step: Any) -> dict[str, Any]:
        return {"ncomp": step}

    def refit_design(self, design: Design) -> ComponentsFit:
        return ComponentsFit.from_design(self.model_call, design, self._settings, self.method)

    @property
    def _component_names(self) -> list[str]:
        return [f"Comp {number}" for number in self.tuning_values[1:]]

    @property
    def _score_divisors(self) -> np.ndarray:
        """SIMPLS scales each score to norm 1."""
        divisors = np.ones(self.ncomp)
        if self.method == "simpls":
            components = self._components
            is_nonzero = components.x_variance > 0
            loading_squares = (components.loadings[:, is_nonzero] ** 2).sum(axis=0)
            divisors[is_nonzero] = np.sqrt(components.x_variance[is_nonzero] / loading_squares)
        return divisors

    def _label_by_component(self, values: np.ndarray) -> pd.DataFrame:
        return NamedMatrix(values, self.design.get_labels(False), self._component_names)

    def _compute_scores(self, x: np.ndarray) -> np.ndarray:
        components = self._components
        scaled = (x - components.x_means) / components.scales
        return scaled @ (components.projection / self._score_divisors)

    @ignore_float_errors
    def _compute_explained_percentages(self) -> np.ndarray:
        components = self._components
        x_shares = np.cumsum(components.x_variance) / components.x_total
        y_shares = 1 - components.rss[1:] / components.rss[0]
        return 100 * np.array([x_shares, y_shares])

    def _build_blocks(self) -> list[Block]:
        function_name = self._settings.method
        algorithm = ALGORITHM_NAMES[function_name][self.method]
        lines = [f"{_TITLES[function_name]}, fitted with the {algorithm} algorithm."]
        if self.validation is not None:
            lines.append(self.validation.describe_segments())
        return ["\n".join([*lines, "Call:", wrap_call(self.call)])]


def check_components_fit(fit: object, function_name: str) -> ComponentsFit:
    if not isinstance(fit, ComponentsFit):
        raise TypeError(f"{function_name} needs a fit from pcr or plsr, not {type(fit).__name__}.")
    return fit
