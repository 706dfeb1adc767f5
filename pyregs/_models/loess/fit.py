"""The result of `loess`, and its summary."""

from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.fit import Fit
from pyregs._base.result import Result
from pyregs._core.loess.fit import LoessSettings, LoessSolution, fit_loess
from pyregs._core.path import Path
from pyregs._design.design import Design
from pyregs._design.response import build_numeric_response
from pyregs._display.report import Block, wrap_call
from pyregs._exceptions import DataError, RankDeficiencyWarning, emit_warning
from pyregs._models.linear.prediction import Prediction
from pyregs._numbers import format_number, round_as_r, round_significant
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, build_style, get_axes, get_style, label_axes, show_figure
from pyregs._plotting.colors import VERMILION
from pyregs._plotting.marks import draw_xy
from pyregs._typing import MatrixLike

__all__ = ["LoessFit", "LoessSummary"]

_CURVE_POINT_COUNT = 200
_CURVE_WIDTH = 1.5
_SCALE_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(Fit):
    """A local regression curve, from `loess`.

    Attributes
    ----------
    fitted_values, residuals : Series or ndarray
        For each fitted row. R's ``$fitted`` is `fitted_values`, or ``fitted(fit)``.
    x, y, weights : ndarray
        The predictor, the response and the prior weights of the fitted rows.
    robust : ndarray
        The robustness weights; ones for ``family="gaussian"``.
    n : int
        The number of rows.
    s : float
        The residual standard error, or a robust estimate of scale.
    enp, trace_hat : float
        The equivalent number of parameters tr(L′L), and tr(L), for the smoother matrix L.
    one_delta, two_delta : float
        The traces of (I − L)(I − L)′ and of its square, by default approximate.
    pars : dict
        The span, the degree, the family and the settings of `loess_control`.
    """

    _solution: LoessSolution
    _settings: LoessSettings
    _is_robust: bool

    @classmethod
    def from_design(
        cls, call: ModelCall, design: Design, settings: LoessSettings, is_robust: bool
    ) -> LoessFit:
        response = build_numeric_response(design)
        x = design.x[:, 0]
        if x.min() == x.max():
            raise DataError(f"loess needs a predictor that varies, but {design.names[0]} does not.")
        solution = fit_loess(x, response.y, design.weights, settings)
        if len(solution.singular_points):
            emit_warning(
                f"The neighborhood of {design.names[0]} = {solution.singular_points[0]:.5g} has "
                f"too few distinct values for degree={settings.degree}, so the pseudoinverse is "
                "used. Use a larger span or a smaller degree.",
                RankDeficiencyWarning,
            )
        return cls(call, design, response, solution, settings, is_robust)

    @property
    def n(self) -> int:
        return len(self.response.y)

    @property
    def x(self) -> np.ndarray:
        self.design.check_unchanged()
        return self.design.x[:, 0].copy()

    @property
    def y(self) -> np.ndarray:
        return self.response.y.copy()

    @property
    def weights(self) -> np.ndarray:
        return np.ones(self.n) if self.design.weights is None else self.design.weights.copy()

    @property
    def robust(self) -> np.ndarray:
        return self._solution.robustness_weights.copy()

    @property
    def fitted_values(self) -> pd.Series | np.ndarray:
        return self.label_field(self._solution.fitted)

    @property
    def residuals(self) -> pd.Series | np.ndarray:
        return self.label_field(self.response.y - self._solution.fitted)

    @property
    def s(self) -> float:
        return self._solution.residual_scale

    @property
    def trace_hat(self) -> float:
        return self._solution.trace

    @property
    def one_delta(self) -> float:
        return self._solution.delta1

    @property
    def two_delta(self) -> float:
        return self._solution.delta2

    @property
    def enp(self) -> float:
        return self.one_delta + 2 * self.trace_hat - self.n

    @property
    def pars(self) -> dict[str, Any]:
        family = "symmetric" if self._is_robust else "gaussian"
        normalize = bool(self.model_call.arguments["normalize"])
        return asdict(self._settings) | {"family": family, "normalize": normalize}

    def fitted(self) -> pd.Series | np.ndarray:
        """Return the curve at the fitted rows.

        Returns
        -------
        Series or ndarray
            Under ``na_action="exclude"``, a dropped row is NaN.
        """
        return self.label_rows(self._solution.fitted)

    def resid(self) -> pd.Series | np.ndarray:
        """Return the response minus the fitted values.

        Returns
        -------
        Series or ndarray
            Under ``na_action="exclude"``, a dropped row is NaN.
        """
        return self.label_rows(self.response.y - self._solution.fitted)

    def predict(
        self, newdata: MatrixLike | None = None, se: bool = False
    ) -> pd.Series | np.ndarray | Prediction:
        """Evaluate the curve. An interpolated surface is NaN outside the range of the data.

        Parameters
        ----------
        newdata : DataFrame, dict or array-like, optional
            The new rows, or values of the predictor. The default is the fitted rows.
        se : bool
            Also compute standard errors.

        Returns
        -------
        Series, ndarray or Prediction
            With `se`, the fields `fit`, `se_fit`, `residual_scale` and `df`.
        """
        rows = self.prepare_rows(np.atleast_1d(newdata) if np.isscalar(newdata) else newdata)
        points = rows.x[:, 0]
        values = self.label_predictions(self._solution.predict_points(points), rows, newdata)
        if not se:
            return values
        if self._settings.statistics == "none":
            raise ValueError('se=True needs the residual scale, which statistics="none" omits.')
        errors = self._solution.compute_standard_errors(points)
        df = self.one_delta**2 / self.two_delta if self.two_delta > 0 else np.nan
        return Prediction(values, self.label_predictions(errors, rows, newdata), df, self.s)

    def summary(self) -> LoessSummary:
        """Add the trace of the smoother matrix and the settings to the printout.

        Returns
        -------
        LoessSummary
            The statistics of the fit.
        """
        return LoessSummary(self.n, self.enp, self.s, self.trace_hat, self.pars, repr(self))

    def plot(self, *, ax: Axes | None = None, **graphical: Unpack[GraphicalArguments]) -> Axes:
        """Draw the data and the curve.

        Parameters
        ----------
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        x = self.x
        grid = np.linspace(x.min(), x.max(), _CURVE_POINT_COUNT)
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_xy(axis, x, self.response.y, get_style(axis))
        line_arguments = {name: graphical.get(name) for name in ("lty", "lwd")}
        line_style = build_style(line_arguments, type="l", col=VERMILION, lwd=_CURVE_WIDTH)
        draw_xy(axis, grid, self._solution.predict_points(grid), line_style)
        label_axes(axis, self.design.names[0], self.design.response_name)
        return show_figure(axes)

    def get_path(self, steps: np.ndarray) -> Path:
        raise TypeError("A loess fit has no coefficients. Use predict.")

    def refit_design(self, design: Design) -> LoessFit:
        return LoessFit.from_design(self.model_call, design, self._settings, self._is_robust)

    def predict_test_rows(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        training_design, test_rows = self.design.split_rows(train, test)
        solution = self.refit_design(training_design)._solution
        # The smallest and the largest x lie outside the range of their training rows.
        return solution.extrapolate_points(test_rows.x[:, 0])[:, None]

    def _build_blocks(self) -> list[Block]:
        scale_name = "Scale Estimate" if self._is_robust else "Standard Error"
        scale = format_number(round_significant(self.s, _SCALE_DIGITS), missing="NaN")
        return [
            f"Call:\n{wrap_call(self.call)}\n\n"
            f"Number of Observations: {self.n}\n"
            f"Equivalent Number of Parameters: {_format_two_decimals(self.enp)}\n"
            f"Residual {scale_name}: {scale}"
        ]


@dataclass(frozen=True, eq=False, repr=False)
class LoessSummary(Result):
    """The summary of a `loess` fit.

    Attributes
    ----------
    n, enp, s, trace_hat, pars
        As in `LoessFit`.
    """

    n: int
    enp: float
    s: float
    trace_hat: float
    pars: dict[str, Any]
    _fit_printout: str

    def _build_blocks(self) -> list[Block]:
        pars = self.pars
        family = pars["family"]
        if family == "symmetric":
            family += f"\t    iterations = {pars['iterations']}"
        surface = pars["surface"]
        if surface == "interpolate":
            surface += f"\t  cell = {format_number(pars['cell'])}"
        trace = _format_two_decimals(self.trace_hat)
        return [
            f"{self._fit_printout}\n"
            f"Trace of smoother matrix: {trace}  ({pars['trace_hat']})\n\n"
            "Control settings:\n"
            f"  span     :  {format_number(pars['span'])}\n"
            f"  degree   :  {pars['degree']}\n"
            f"  family   :  {family}\n"
            f"  surface  :  {surface}\n"
            f"  normalize:  {str(pars['normalize']).upper()}\n"
            " parametric:  FALSE\n"
            "drop.square:  FALSE"
        ]


def _format_two_decimals(value: float) -> str:
    (rounded,) = round_as_r([value], 2)
    return format_number(rounded, missing="NaN")
