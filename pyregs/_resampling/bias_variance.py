"""Squared bias and variance along a path, by simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.fit import Fit, compute_linear_predictor, unwrap_scalar
from pyregs._base.response_model import GAUSSIAN_MODEL
from pyregs._base.result import Result
from pyregs._base.tuning import TuningParameter
from pyregs._core.path import Path, to_dense
from pyregs._design.design import Design, check_finite
from pyregs._design.from_arrays import as_matrix
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block
from pyregs._frames.table import Table, is_table, make_default_names
from pyregs._frames.values import take_snapshot
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, get_axes, label_axes, show_figure
from pyregs._plotting.curves import draw_curves, draw_reference_level, mark_best
from pyregs._resampling.cv_result import CrossValidation
from pyregs._resampling.loop import repeat_task
from pyregs._stats.random import rnorm
from pyregs._typing import MatrixLike, Numbers, VectorLike
from pyregs._validation import check_integer, check_scalar, check_slopes, check_vector, format_items

__all__ = ["BiasVariance", "bias_variance"]


def bias_variance(
    method: Callable[..., Fit | CrossValidation],
    x: MatrixLike,
    beta: Numbers,
    sigma: float,
    x_test: MatrixLike | None = None,
    nsim: int = 100,
) -> BiasVariance:
    """Split a method's test error into squared bias and variance, which R leaves to the user.

    It draws responses y = x·beta + N(0, sigma²), fits each, and compares the predictions with the
    true means, at each step of the first fit's path.

    Parameters
    ----------
    method : callable
        ``method(x, y)`` returns a least-squares fit. A cross-validation result counts as one fit,
        at its `best_1se`.
    x : DataFrame or array-like
        The fixed predictors.
    beta : Series or array-like
        The true slopes. The true intercept is 0.
    sigma : float
        The standard deviation of the errors.
    x_test : DataFrame or array-like, optional
        Where to predict. The default is `x`.
    nsim : int
        The number of responses.

    Returns
    -------
    BiasVariance
        The squared bias and the variance of the predictions and of the slopes.

    See Also
    --------
    cross_validate : Estimate the test error from data.

    Examples
    --------
    >>> set_seed(1)
    >>> x = rnorm(200).reshape(40, 5)
    >>> ridge = lambda x, y: lm_ridge(x, y, lambda_=[0, 50])
    >>> result = bias_variance(ridge, x, beta=[1] * 5, sigma=2)
    >>> bool(result.bias2[50] > result.bias2[0]), bool(result.variance[50] < result.variance[0])
    (True, True)
    """
    sigma = check_scalar("sigma", sigma, 0)
    simulation_count = check_integer("nsim", nsim, 2)
    simulation = _Simulation(method, x, beta, sigma, x_test)
    repeat_task(lambda _: simulation.add_fit(), range(1, simulation_count + 1), "simulation")
    return simulation.build_result()


class _RunningMoments:
    """The mean and variance of a sequence of arrays, by Welford's updates."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Any = 0
        self.sum_of_squares: Any = 0

    def add_values(self, values: np.ndarray) -> None:
        self.count += 1
        deviation = values - self.mean
        self.mean = self.mean + deviation / self.count
        self.sum_of_squares = self.sum_of_squares + deviation * (values - self.mean)

    @property
    def variance(self) -> np.ndarray:
        return self.sum_of_squares / self.count


class _Simulation:
    """Accumulates the errors of a method's fits to simulated responses."""

    def __init__(
        self, method: Callable[..., Any], x: Any, beta: Any, sigma: float, x_test: Any
    ) -> None:
        self.method = method
        self.sigma = sigma
        self.x = Table(x, "x").to_frame() if is_table(x) else x
        matrix = as_matrix(self.x, "x")
        self.names = make_default_names(matrix.shape[1])
        self.x_test = self.x if x_test is None else x_test
        if isinstance(self.x, pd.DataFrame):
            self.names = list(map(str, self.x.columns))
            if is_table(self.x_test):
                test_frame = Table(self.x_test, "x_test").to_frame()
                if absent := [name for name in self.x.columns if name not in test_frame]:
                    raise ValueError(f"x_test lacks the columns {format_items(absent)} of x.")
                self.x_test = test_frame[self.x.columns]
        test_matrix = as_matrix(self.x_test, "x_test")
        if test_matrix.shape[1] != len(self.names):
            raise ValueError(
                f"x_test has {test_matrix.shape[1]} columns, but x has {len(self.names)}."
            )
        self.slopes = check_slopes(beta, self.names)
        self.means = matrix @ self.slopes
        self.test_means = test_matrix @ self.slopes
        check_finite(self.means, "x")
        check_finite(self.test_means, "x_test")
        self.prediction_errors = _RunningMoments()
        self.slope_errors = _RunningMoments()
        self.reference: Fit | None = None
        """The first fit, along whose path all are compared."""

    def add_fit(self) -> None:
        y = self.means + self.sigma * rnorm(len(self.means))
        if isinstance(self.x, pd.DataFrame):
            y = pd.Series(y, self.x.index, name="y")
        fit, path = self._select_path(self.method(take_snapshot(self.x), y))
        if not self.prediction_errors.count:
            _check_same_columns(fit.design.x, fit.prepare_rows(self.x).x)
        predictions = compute_linear_predictor(path, fit.prepare_rows(self.x_test))
        self.prediction_errors.add_values(predictions - self.test_means[:, None])
        slopes = _align_slopes(to_dense(path.slopes), fit.design, self.names)
        self.slope_errors.add_values(slopes - self.slopes[:, None])

    def _select_path(self, result: Any) -> tuple[Fit, Path]:
        fit = result.fit if isinstance(result, CrossValidation) else result
        if not isinstance(fit, Fit) or fit.response_model != GAUSSIAN_MODEL:
            raise TypeError(f"method must return a least-squares fit, not {type(result).__name__}.")
        if isinstance(result, CrossValidation):
            return fit, fit.get_path(np.array([result.best_1se or 0]))
        self.reference = self.reference or fit
        return fit, fit.get_aligned_path(self.reference)

    def build_result(self) -> BiasVariance:
        parameter = (self.reference or Fit).tuning_parameter
        values = self.reference.tuning_values if self.reference else np.zeros(1)
        table = pd.DataFrame(index=pd.Index(values, name=parameter.name))
        table["bias2"] = np.mean(self.prediction_errors.mean**2, axis=0)
        table["variance"] = np.mean(self.prediction_errors.variance, axis=0)
        table["mse"] = table["bias2"] + table["variance"] + self.sigma**2
        table["coef_bias2"] = np.sum(self.slope_errors.mean**2, axis=0)
        table["coef_variance"] = np.sum(self.slope_errors.variance, axis=0)
        return BiasVariance(self.sigma, table, parameter)


def _check_same_columns(fitted_x: Any, x: Any) -> None:
    """Predictions are made at x, so they would be meaningless for a fit to scale(x)."""
    if fitted_x.shape != x.shape:
        return
    if not np.allclose((fitted_x * fitted_x).sum(axis=0), (x * x).sum(axis=0), 1e-6, 0):
        raise ValueError(
            "method must fit the x that it is given. Transform x beforehand, or in a formula."
        )


def _align_slopes(slopes: np.ndarray, design: Design, names: list[str]) -> np.ndarray:
    """Return a fit's slopes on the columns `names`, or NaN if it made other columns."""
    fitted_names = [name.strip("`") for name in design.names]
    if fitted_names != names and set(fitted_names) <= set(names):
        return pd.DataFrame(slopes, fitted_names).reindex(names, fill_value=0).to_numpy()
    if len(fitted_names) == len(names) and not design.has_transformations:
        return slopes
    return np.full((len(names), slopes.shape[1]), np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class BiasVariance(Result):
    """The result of `bias_variance`. Each measure is a Series along the path, or one number.

    Attributes
    ----------
    bias2, variance : Series or float
        The squared bias and the variance of the predictions, averaged over the test rows.
    mse : Series or float
        Their sum plus sigma².
    coef_bias2, coef_variance : Series or float
        The squared bias and the variance of the slopes, summed over them.
    sigma : float
        The standard deviation of the errors.
    """

    sigma: float
    _table: pd.DataFrame
    _tuning_parameter: TuningParameter

    def _get_measure(self, name: str) -> Any:
        return unwrap_scalar(self._table[name].to_numpy(), self._table.index)

    bias2 = property(lambda self: self._get_measure("bias2"))
    variance = property(lambda self: self._get_measure("variance"))
    mse = property(lambda self: self._get_measure("mse"))
    coef_bias2 = property(lambda self: self._get_measure("coef_bias2"))
    coef_variance = property(lambda self: self._get_measure("coef_variance"))

    def summary(self) -> pd.DataFrame:
        """Tabulate the five measures.

        Returns
        -------
        DataFrame
            A row for each step of the path.
        """
        return NamedMatrix(self._table, copy=True)

    def tidy(self) -> pd.DataFrame:
        """Return the summary as a plain table.

        Returns
        -------
        DataFrame
            The step is its first column.
        """
        return self._table.reset_index()

    def plot(
        self,
        x: VectorLike | None = None,
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the squared bias, the variance and the test error, with a cross at its minimum.

        Parameters
        ----------
        x : array-like, optional
            A value for each step to draw them against, such as the training R².
        ax : Axes, optional
            Where to draw.
        **graphical : dict
            R's graphical arguments, such as `main` and `col`. See `par`.

        Returns
        -------
        Axes
            The plot.
        """
        if x is None:
            x_label = self._tuning_parameter.label
            coordinates = self._tuning_parameter.to_coordinates(self._table.index.to_numpy())
        else:
            x_label = ""
            coordinates = check_vector("x", x)
        if len(coordinates) != len(self._table):
            raise ValueError(
                f"x has {len(coordinates)} values, but the path has {len(self._table)} steps."
            )
        table = self._table.set_axis(coordinates).sort_index()
        titles = {"mse": "Test MSE", "bias2": "Squared bias", "variance": "Variance"}
        curves = {title: table[name].to_numpy() for name, title in titles.items()}
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_reference_level(axis, self.sigma**2, "Irreducible error")
        draw_curves(axis, table.index.to_numpy(), curves)
        mark_best(axis, table["mse"].idxmin(), table["mse"].min())
        label_axes(axis, x_label, "Mean squared error")
        return show_figure(axes)

    def _build_blocks(self) -> list[Block]:
        heading = f"Bias and variance by {self._tuning_parameter.name}\n"
        return [heading, *format_matrix(self._table, 4)]
