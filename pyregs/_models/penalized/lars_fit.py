"""The result of `lars`: a piecewise linear path."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.path_fit import PathFit
from pyregs._base.tuning import TuningParameter
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.lars import LarsPath, LarsSettings, compute_lars_path
from pyregs._core.path import Path
from pyregs._design.design import Design
from pyregs._design.response import build_numeric_response
from pyregs._display.blocks import format_statistic, truncate_items
from pyregs._display.labeled import AnovaTable, NamedMatrix, NamedVector
from pyregs._display.report import Block, Grid, wrap_call
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, get_axes, label_axes, show_figure
from pyregs._plotting.curves import draw_curves, draw_knots
from pyregs._typing import MatrixLike, Numbers
from pyregs._validation import (
    check_option,
    check_vector,
    choose_new_rows,
    reject_position,
    resolve_labels,
)

__all__ = ["LarsFit"]

type Mode = Literal["step", "fraction", "norm", "lambda"]

VARIANT_TITLES = frozendict(
    {
        "lasso": "LASSO",
        "lar": "LAR",
        "forward.stagewise": "Forward Stagewise",
        "stepwise": "Forward Stepwise",
    }
)
_TUNING_PARAMETERS = frozendict(
    fraction=TuningParameter("fraction", "Fraction of final L1 norm"),
    step=TuningParameter("s", "Number of steps"),
)
_DEFAULT_FRACTION_COUNT = 100
_MAX_DRAWN_KNOTS = 60
_R2_DECIMALS = 3


@dataclass(frozen=True, eq=False, repr=False)
class LarsFit(PathFit):
    """The knots of a piecewise linear path, from `lars`. The first knot is the empty model.

    Attributes
    ----------
    beta : DataFrame
        The slopes, with a row for each knot.
    lambda_ : ndarray
        The penalty at the start of each step.
    actions : Series
        The moves in order, by name: R's column numbers from 1, negative for a drop.
    RSS, R2, df, Cp : Series
        For each knot. Cp is NaN if the last fit leaves no residual degrees of freedom.
    mu : float
        The mean of the response.
    meanx, normx : Series
        The mean of each column, and its divisor.
    type : str
        The name of the method.
    """

    _knots: LarsPath
    _settings: LarsSettings
    tuning_mode: str = "fraction"
    """Paths on other rows have other knots, so resampling compares them on this scale."""
    _tuning_grid: np.ndarray | None = None

    @classmethod
    def from_design(cls, call: ModelCall, design: Design, settings: LarsSettings) -> LarsFit:
        response = build_numeric_response(design)
        knots = compute_lars_path(design.x, design.subtract_offset(response.y), settings)
        path = Path.from_means(np.arange(len(knots.rss)), knots.slopes, knots.x_means, knots.y_mean)
        return cls(call, design, response, path, knots, settings)

    @property
    def type(self) -> str:
        return VARIANT_TITLES[self._settings.variant]

    @property
    def lambda_(self) -> np.ndarray:
        return self._knots.lambdas.copy()

    @property
    def beta(self) -> pd.DataFrame:
        return NamedMatrix(self.path.slopes.T, columns=self.design.get_labels(False), copy=True)

    @property
    def RSS(self) -> pd.Series:
        return pd.Series(self._knots.rss, copy=True)

    @property
    @ignore_float_errors
    def R2(self) -> pd.Series:
        return pd.Series(1 - self._knots.rss / self._knots.rss[0])

    @property
    def df(self) -> pd.Series:
        return pd.Series(self._knots.df, copy=True)

    @property
    @ignore_float_errors
    def Cp(self) -> pd.Series:
        knots = self._knots
        residual_df = self.nobs - knots.df[-1]
        variance = knots.rss[-1] / residual_df if residual_df > 0 else np.nan
        return pd.Series(knots.rss / variance - self.nobs + 2 * knots.df)

    @property
    def actions(self) -> pd.Series:
        moves = [move for step in self._knots.actions for move in step]
        numbers = [column + 1 if has_entered else -(column + 1) for column, has_entered in moves]
        return pd.Series(numbers, [self.design.names[column] for column, _ in moves], dtype=int)

    @property
    def mu(self) -> float:
        return self._knots.y_mean

    @property
    def meanx(self) -> pd.Series:
        return NamedVector(self._knots.x_means, self.design.get_labels(False), copy=True)

    @property
    def normx(self) -> pd.Series:
        return NamedVector(self._knots.norms, self.design.get_labels(False), copy=True)

    def coef(self, s: Numbers | None = None, mode: Mode = "step") -> pd.Series | pd.DataFrame:
        """Return the slopes at the knots, or anywhere on the path.

        Parameters
        ----------
        s : float or array-like, optional
            Points on the path. The default is every knot.
        mode : {"step", "fraction", "norm", "lambda"}
            The scale of `s`. "step" counts the knots from 1, the empty model; "norm" is the L1
            norm of the scaled slopes, and "fraction" its share of the last one.

        Returns
        -------
        Series or DataFrame
            A row for each of several points.
        """
        table = self.label_coefficients(self.select_path(s, mode), intercept=False)
        return table if table.ndim == 1 else NamedMatrix(table.T)

    def predict(
        self,
        newx: MatrixLike | None = None,
        s: Numbers | None = None,
        type: Literal["fit", "coefficients"] = "fit",
        mode: Mode = "step",
        *,
        newdata: MatrixLike | None = None,
    ) -> pd.Series | pd.DataFrame | np.ndarray:
        """Predict the response. Unlike R, it returns the values, and not a list.

        Parameters
        ----------
        newx : DataFrame or array-like, optional
            The new rows. The default is the fitted rows.
        s : float or array-like, optional
            As in `coef`.
        type : {"fit", "coefficients"}
            Return the predictions, or the result of `coef`.
        mode : {"step", "fraction", "norm", "lambda"}
            As in `coef`.
        newdata : DataFrame or array-like, optional
            Another name for `newx`.

        Returns
        -------
        Series, DataFrame or ndarray
            A column for each of several points.
        """
        if check_option("type", type, ("fit", "coefficients")) == "coefficients":
            return self.coef(s, mode)
        return self.predict_path(self.select_path(s, mode), choose_new_rows(newx, newdata))

    def summary(self) -> AnovaTable:
        """Tabulate the knots.

        Returns
        -------
        AnovaTable
            The columns Df, Rss and Cp.
        """
        heading = f"LARS/{self.type}\nCall: {wrap_call(self.call)}"
        columns = {"Df": self.df, "Rss": self.RSS, "Cp": self.Cp}
        return AnovaTable.from_columns(heading, columns, self.df.index)

    def plot(
        self,
        xvar: Literal["norm", "df", "step"] = "norm",
        breaks: bool = True,
        plottype: Literal["coefficients", "Cp"] = "coefficients",
        omit_zeros: bool = True,
        eps: float = 1e-10,
        *,
        label: bool = True,
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the scaled slopes, or Cp, along the path.

        Parameters
        ----------
        xvar : {"norm", "df", "step"}
            The x axis.
        breaks : bool
            Draw a vertical line at each knot, if there are at most 60.
        plottype : {"coefficients", "Cp"}
            The y axis.
        omit_zeros, eps : optional
            Have no effect: a slope that is always 0 is not drawn.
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
        norms = self._compute_l1_norms(self.path)
        x_axes = {
            "norm": (norms / (norms.max() or 1), "‖β‖₁ / max ‖β‖₁"),
            "df": (self._knots.df, "Df"),
            "step": (self.path.steps, "Step"),
        }
        x, x_name = x_axes[check_option("xvar", xvar, tuple(x_axes))]
        y_variable = check_option("plottype", plottype, ("coefficients", "Cp"))
        (axis,) = axes = get_axes(ax, graphical=graphical)
        if breaks and len(x) <= _MAX_DRAWN_KNOTS:
            draw_knots(axis, x)
        if y_variable == "coefficients":
            scales = self._knots.norms
            return self.draw_path(axis, self.path, x, x_name, label, scales, graphical=graphical)
        draw_curves(axis, x, {"Cp": self.Cp.to_numpy()}, dots=True)
        label_axes(axis, x_name, "Cp")
        return show_figure(axes)

    @property
    def tuning_parameter(self) -> TuningParameter:  # type: ignore[override]
        return _TUNING_PARAMETERS[self.tuning_mode]

    @property
    def tuning_values(self) -> np.ndarray:
        if self._tuning_grid is not None:
            return self._tuning_grid
        if self.tuning_mode == "fraction":
            return np.linspace(0, 1, _DEFAULT_FRACTION_COUNT)
        return self.path.steps + 1

    def copy_with_grid(self, mode: str, grid: np.ndarray | None) -> LarsFit:
        """Return the fit that resampling compares at `grid`, on the scale "fraction" or "step"."""
        return replace(self, tuning_mode=mode, _tuning_grid=grid)

    def select_path(self, s: Any = None, mode: str = "step") -> Path:
        mode = check_option("mode", mode, ("step", "fraction", "norm", "lambda"))
        if s is None:
            return self.path
        knot_count = len(self.path.steps)
        if mode == "step":
            # The label of a knot in a field such as Cp counts from 0, and its step from 1.
            s = resolve_labels(s, knot_count, 1)
        reject_position("s", s, "a step from 1" if mode == "step" else f'a "{mode}" value')
        points = check_vector("s", s, 1 if mode == "step" else 0)
        limit = {"step": knot_count, "fraction": 1}.get(mode, np.inf)
        if points.max() > limit:
            raise ValueError(f's must be at most {limit} with mode="{mode}", not {points.max():g}.')
        return self._interpolate_path(points, mode)

    def get_path(self, steps: np.ndarray) -> Path:
        return self._interpolate_path(steps, self.tuning_mode)

    def get_selection_arguments(self, step: Any) -> dict[str, Any]:
        return {"s": step, "mode": self.tuning_mode}

    def get_tuning_columns(self) -> dict[str, np.ndarray]:
        return {"lambda": np.append(self._knots.lambdas, 0)}

    def refit_design(self, design: Design) -> LarsFit:
        fit = LarsFit.from_design(self.model_call, design, self._settings)
        return fit.copy_with_grid(self.tuning_mode, None)

    def _compute_l1_norms(self, path: Path) -> np.ndarray:
        return self._knots.norms @ np.abs(path.slopes)

    def _interpolate_path(self, points: np.ndarray, mode: str) -> Path:
        if mode == "step":
            indices = points - 1
        elif mode == "lambda":
            indices = _find_first_crossings(-np.append(self._knots.lambdas, 0), -points)
        else:
            breaks = _find_norm_breaks(self.path.slopes)
            norms = self._compute_l1_norms(self.path.interpolate_steps(self.path.steps, breaks))
            targets = points * norms[-1] if mode == "fraction" else points
            indices = _find_first_crossings(norms, targets)
            indices[targets >= norms[-1]] = len(norms) - 1
            indices = np.interp(indices, np.arange(len(breaks)), breaks)
        return replace(self.path.interpolate_steps(self.path.steps, indices), steps=points)

    def _build_blocks(self) -> list[Block]:
        steps = [step for step, moves in enumerate(self._knots.actions, 1) for _ in moves]
        items, note = truncate_items(len(steps), "moves")
        actions = self.actions.iloc[items]
        cells = [[str(action), str(step)] for action, step in zip(actions, steps)]
        r_squared = format_statistic(round(self.R2.iloc[-1], _R2_DECIMALS))
        return [
            f"\nCall:\n{wrap_call(self.call)}\nR-squared: {r_squared}\n"
            f"Sequence of {self.type} moves:",
            Grid(["Var", "Step"], actions.index.tolist(), cells),
            *note,
        ]


def _find_norm_breaks(slopes: np.ndarray) -> np.ndarray:
    """Return the fractional indices between which the L1 norm is linear.

    These are the knots, and the points where a slope changes sign, as it can outside the lasso.
    """
    columns, steps = np.nonzero(np.sign(slopes[:, :-1]) * np.sign(slopes[:, 1:]) < 0)
    before = slopes[columns, steps]
    after = slopes[columns, steps + 1]
    return np.union1d(np.arange(slopes.shape[1]), steps + before / (before - after))


@ignore_float_errors
def _find_first_crossings(values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Find the fractional index at which `values`, which need not increase, reach each target."""
    right = np.searchsorted(np.maximum.accumulate(values), targets).clip(max=len(values) - 1)
    left = np.maximum(right - 1, 0)
    fractions = np.nan_to_num((targets - values[left]) / (values[right] - values[left]))
    return left + fractions.clip(0, right - left)
