"""The result of `lm_ridge`."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.fit import Fit, unwrap_scalar
from pyregs._base.path_fit import PathFit
from pyregs._base.tuning import LAMBDA, TuningParameter
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.least_squares import add_intercept_to_root
from pyregs._core.path import Path
from pyregs._core.ridge import (
    RidgeSettings,
    RidgeSpectrum,
    compute_posterior_root,
    decompose_ridge,
    solve_for_lambdas,
)
from pyregs._design.design import Design
from pyregs._design.response import build_numeric_response
from pyregs._display.blocks import format_matrix, format_vector
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block
from pyregs._models.penalized.ridge_results import Posterior
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes
from pyregs._typing import MatrixLike, Numbers, VectorLike
from pyregs._validation import (
    check_option,
    check_scalar,
    check_slopes,
    choose_new_rows,
    reject_position,
)

__all__ = ["RidgeFit"]

# A requested df may exceed the rank by this share, as rounding error.
_DF_TOLERANCE = 1e-12


class LambdaRequest(NamedTuple):
    """The `values` of the `argument` "lambda_", "df" or "bound"."""

    argument: str
    values: np.ndarray

    def compute_lambdas(self, spectrum: RidgeSpectrum) -> np.ndarray:
        if self.argument == "lambda_":
            return self.values
        if self.argument == "bound":
            return solve_for_lambdas(spectrum.compute_penalty, self.values)
        min_df = np.count_nonzero(spectrum.penalty_weights == 0)
        if self.values.min() < min_df or self.values.max() > spectrum.rank * (1 + _DF_TOLERANCE):
            raise ValueError(f"df must lie between {min_df} and {spectrum.rank}, the rank of x.")
        return solve_for_lambdas(spectrum.compute_df, self.values)


@dataclass(frozen=True, eq=False, repr=False)
class RidgeFit(PathFit):
    """Ridge regression at one or more lambdas, from `lm_ridge`.

    Attributes
    ----------
    lambda_ : float or ndarray
        The penalties.
    df, GCV : float or Series
        By lambda, the trace of the hat matrix without the intercept, and RSS / (n − df)².
    scaled_coef : Series or DataFrame
        The coefficients of the scaled columns, with a column for each lambda: R's ``$coef``.
    scales, xm : Series
        The divisor and the mean of each column.
    ym : float
        The mean of the response.
    kHKB, kLW : float
        Hoerl, Kennard and Baldwin's estimate of lambda, and Lawless and Wang's.
    """

    _spectrum: RidgeSpectrum
    _settings: RidgeSettings
    _request: LambdaRequest

    tuning_parameter: ClassVar[TuningParameter] = LAMBDA
    _hints: ClassVar[dict[str, str]] = dict.fromkeys(
        ("lambda_min", "lambda_1se"), " Write cross_validate(fit).best, or select(fit).GCV."
    )

    @classmethod
    def from_design(
        cls, call: ModelCall, design: Design, settings: RidgeSettings, request: LambdaRequest
    ) -> RidgeFit:
        response = build_numeric_response(design)
        y = design.subtract_offset(response.y)
        spectrum = decompose_ridge(design.x, y, design.weights, settings)
        path = _build_path(spectrum, request.compute_lambdas(spectrum))
        return cls(call, design, response, path, spectrum, settings, request)

    @property
    def lambda_(self) -> float | np.ndarray:
        return unwrap_scalar(self.tuning_values)

    @property
    def df(self) -> float | pd.Series:
        return self._label_by_lambda(self.compute_df())

    @property
    def GCV(self) -> float | pd.Series:
        return self._label_by_lambda(self.compute_gcv())

    @property
    def scaled_coef(self) -> pd.Series | pd.DataFrame:
        slopes = self._spectrum.compute_coefficients(self.tuning_values)
        return self.label_coefficients(replace(self.path, slopes=slopes), intercept=False)

    @property
    def scales(self) -> pd.Series:
        return NamedVector(self._spectrum.scales, self.design.get_labels(False), copy=True)

    @property
    def xm(self) -> pd.Series:
        return NamedVector(self._spectrum.x_means, self.design.get_labels(False), copy=True)

    @property
    def ym(self) -> float:
        return float(self._spectrum.y_mean)

    @property
    @ignore_float_errors
    def kHKB(self) -> float:
        (least_squares_penalty,) = self._spectrum.compute_penalty(np.zeros(1))
        return float((self._spectrum.rank - 2) * self._error_variance / least_squares_penalty)

    @property
    @ignore_float_errors
    def kLW(self) -> float:
        explained_squares = np.sum(self._spectrum.effects**2)
        numerator = (self._spectrum.rank - 2) * self.nobs * self._error_variance
        return float(numerator / explained_squares)

    def coef(self, s: Numbers | None = None) -> pd.Series | pd.DataFrame:
        """Return the coefficients in the units of x.

        Parameters
        ----------
        s : float or array-like, optional
            Any lambdas. The default is those of the fit.

        Returns
        -------
        Series or DataFrame
            A row for each of several lambdas.
        """
        return self._label_rows_by_lambda(self.select_path(s))

    def predict(
        self,
        newdata: MatrixLike | None = None,
        s: Numbers | None = None,
        *,
        newx: MatrixLike | None = None,
    ) -> pd.Series | pd.DataFrame | np.ndarray:
        """Predict the response.

        Parameters
        ----------
        newdata : DataFrame or array-like, optional
            The new rows. The default is the fitted rows.
        s : float or array-like, optional
            Any lambdas. The default is those of the fit.
        newx : DataFrame or array-like, optional
            Another name for `newdata`.

        Returns
        -------
        Series, DataFrame or ndarray
            A column for each of several lambdas.
        """
        return self.predict_path(self.select_path(s), choose_new_rows(newx, newdata))

    def vcov(self, sigma2: float | None = None, s: float | None = None) -> pd.DataFrame:
        """Compute the sampling covariance of the coefficients.

        Parameters
        ----------
        sigma2 : float, optional
            The error variance. The default is the least-squares estimate.
        s : float, optional
            The lambda, which is required if the fit has several.

        Returns
        -------
        DataFrame
            A row and a column for each coefficient.
        """
        gains = self._spectrum.compute_gains(np.array([self._select_lambda(s)]))
        return self._build_covariance(self._spectrum.directions * gains.T, sigma2)

    def bias(self, beta: VectorLike) -> pd.Series | pd.DataFrame:
        """Compute the expected coefficients minus the true ones.

        Parameters
        ----------
        beta : array-like
            The true slopes, without an intercept.

        Returns
        -------
        Series or DataFrame
            Shaped as by `coef`.
        """
        design = self.design
        design.check_unchanged()
        true_slopes = check_slopes(beta, design.names)
        spectrum = decompose_ridge(design.x, design.x @ true_slopes, design.weights, self._settings)
        expected = _build_path(spectrum, self.tuning_values)
        biases = expected.slopes - true_slopes[:, None]
        return self._label_rows_by_lambda(replace(expected, slopes=biases))

    def plot(
        self,
        xvar: Literal["lambda", "norm", "df"] = "lambda",
        label: bool = True,
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the scaled coefficients along the path.

        Parameters
        ----------
        xvar : {"lambda", "norm", "df"}
            The x axis: log(lambda), the norm as a share of least squares', or `df`.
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
        spectrum = self._spectrum
        path = self.path.take_steps(np.argsort(self.tuning_values))
        df = spectrum.compute_df(path.steps)
        norms = np.sqrt(spectrum.compute_penalty(np.append(path.steps, 0)))
        x_axes = {
            "lambda": (LAMBDA.to_coordinates(path.steps), LAMBDA.label),
            "norm": (norms[:-1] / (norms[-1] or 1), "‖β‖₂ / ‖least-squares β‖₂"),
            "df": (df, "Degrees of freedom"),
        }
        x, x_name = x_axes[check_option("xvar", xvar, tuple(x_axes))]
        scales = spectrum.scales if self._settings.standardize else None
        return self.draw_path(ax, path, x, x_name, label, scales, df, graphical)

    def compute_posterior(self, sigma2: float | None, s: float | None) -> Posterior:
        self.design.check_unchanged()
        lambda_ = self._select_lambda(s)
        root = compute_posterior_root(self.design.x, self.design.weights, self._settings, lambda_)
        return Posterior(self.coef(lambda_), self._build_covariance(root, sigma2))

    @ignore_float_errors
    def compute_gcv(self) -> np.ndarray:
        return self._spectrum.compute_rss(self.tuning_values) / (self.nobs - self.compute_df()) ** 2

    def compute_df(self) -> np.ndarray:
        return self._spectrum.compute_df(self.tuning_values)

    def get_summary_columns(self) -> dict[str, Any]:
        rss = self._spectrum.compute_rss(self.tuning_values)
        return {"df": self.compute_df(), "RSS": rss, "GCV": self.compute_gcv()}

    def get_path(self, steps: np.ndarray) -> Path:
        return _build_path(self._spectrum, steps)

    def get_aligned_path(self, reference: Fit) -> Path:
        if self._request.argument == "lambda_":
            return self.get_path(reference.tuning_values)
        # Under df= or bound=, each fit has its own lambdas for the same request.
        return self.path

    def get_selection_arguments(self, step: Any) -> dict[str, Any]:
        return {"s": step}

    def refit_design(self, design: Design) -> RidgeFit:
        return RidgeFit.from_design(self.model_call, design, self._settings, self._request)

    @property
    def _error_variance(self) -> float:
        """The least-squares estimate; NaN if there are no residual degrees of freedom."""
        total_df = self.nobs - 1 if self.design.intercept else self.nobs
        residual_df = total_df - self._spectrum.rank
        return self._spectrum.least_squares_rss / residual_df if residual_df > 0 else np.nan

    def _label_by_lambda(self, values: np.ndarray) -> float | pd.Series:
        return unwrap_scalar(values, pd.Index(self.tuning_values, name="lambda"))

    def _label_rows_by_lambda(self, path: Path) -> pd.Series | pd.DataFrame:
        table = self.label_coefficients(path, self.design.intercept)
        return table if table.ndim == 1 else NamedMatrix(table.T)

    def _select_lambda(self, s: float | None) -> float:
        if s is not None:
            reject_position("s", s, "a value of lambda")
            return check_scalar("s", s, 0)
        if len(self.tuning_values) > 1:
            raise ValueError(f"The fit has {len(self.tuning_values)} lambdas. Choose one with s=.")
        return float(self.tuning_values[0])

    def _build_covariance(self, scaled_root: np.ndarray, sigma2: float | None) -> pd.DataFrame:
        """Convert A, where AA' is the scaled slopes' covariance over sigma2, to the units of x."""
        variance = self._error_variance if sigma2 is None else check_scalar("sigma2", sigma2, 0)
        if np.isnan(variance):
            raise ValueError(
                "Least squares leaves no residual to estimate the variance. Pass sigma2=."
            )
        design = self.design
        root = scaled_root / self._spectrum.scales[:, None]
        if design.intercept:
            weight = self.nobs if design.weights is None else design.weights.sum()
            root = add_intercept_to_root(root, self._spectrum.x_means, weight)
        labels = design.get_labels(design.intercept)
        return NamedMatrix(variance * root @ root.T, labels, labels)

    def _build_blocks(self) -> list[Block]:
        table = self.coef()
        return format_vector(table) if table.ndim == 1 else format_matrix(table)


def _build_path(spectrum: RidgeSpectrum, lambdas: np.ndarray) -> Path:
    slopes = spectrum.compute_coefficients(lambdas) / spectrum.scales[:, None]
    return Path.from_means(lambdas, slopes, spectrum.x_means, spectrum.y_mean)
