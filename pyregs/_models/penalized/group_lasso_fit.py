"""The results of `gglasso`, `sqrt_lasso` and `cv_gglasso`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._base.call import ModelCall
from pyregs._base.fit import unwrap_scalar
from pyregs._base.response_model import BINOMIAL_MODEL, GAUSSIAN_MODEL, ResponseModel
from pyregs._core.linalg.scaling import standardize_columns
from pyregs._core.path import Path
from pyregs._design.design import Design
from pyregs._design.response import Response, build_numeric_response
from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block, wrap_call
from pyregs._models.penalized.base import PenalizedFit
from pyregs._models.penalized.responses import build_binary_response
from pyregs._numbers import round_significant
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import AxesLike, add_count_axis, get_axes, label_axes, show_figure
from pyregs._plotting.paths import draw_paths
from pyregs._resampling.cv_result import RepeatableCrossValidation
from pyregs._typing import MatrixLike, Numbers
from pyregs._validation import check_option, choose_new_rows

__all__ = ["GroupCrossValidation", "GroupFit"]

LAMBDA_DIGITS = 4  # The significant digits of lambda in R's printout.


@dataclass(frozen=True, eq=False)
class GroupModel:
    """The objective of a fit, which can be solved for other rows or other lambdas."""

    path_solver: Callable[..., Path]
    """A function of `_core.group_lasso.path`, with its groups and its grid options bound."""
    group_indices: np.ndarray
    """Each column's index in `group_labels`."""
    group_labels: tuple[str, ...]
    is_logistic: bool
    standardize: bool

    def fit_design(
        self,
        call: ModelCall,
        design: Design,
        lambdas: np.ndarray | None,
        classes: np.ndarray | None = None,
        **limits: int,
    ) -> GroupFit:
        """`classes` are those of the full data, and `limits` are dfmax and pmax."""
        if not self.is_logistic:
            response = build_numeric_response(design)
        elif design.offset is None:
            response = build_binary_response(design, classes)
        else:
            raise ValueError('loss="logit" takes no offset. Use glmnet, or drop the offset.')
        path = self.solve_path(design, response, lambdas, **limits)
        return GroupFit(call, design, response, path, self)

    def solve_path(
        self, design: Design, response: Response, lambdas: np.ndarray | None, **limits: int
    ) -> Path:
        x = design.x
        if self.standardize:
            _, _, scales = standardize_columns(x, response.weights, True, True)
            x = x / scales
        weights = {} if response.weights is None else {"weights": response.weights}
        y = design.subtract_offset(response.y)
        path = self.path_solver(
            x, y, intercept=design.intercept, lambdas=lambdas, **weights, **limits
        )
        if not self.standardize:
            return path
        slopes = sparse.diags_array(1 / scales, format="csc") @ path.slopes
        return Path(path.steps, path.intercepts, slopes)


@dataclass(frozen=True, eq=False, repr=False)
class GroupFit(PenalizedFit):
    """A path under a group penalty, from `gglasso` or `sqrt_lasso`.

    With one lambda, each attribute loses its axis of lambdas.

    Attributes
    ----------
    lambda_ : ndarray
        The lambdas, in decreasing order.
    b0 : Series
        The intercept at each lambda.
    beta : DataFrame
        The slopes in the units of x, a column for each lambda.
    df : ndarray
        The number of nonzero slopes at each lambda.
    dim : tuple of int
        The number of columns, and the number of lambdas.
    group : Series
        The label of each column's group, as text.
    call : str
        The call that made the fit.
    """

    _model: GroupModel

    @property
    def b0(self) -> pd.Series | float:
        return unwrap_scalar(self.path.intercepts, self.get_path_labels(self.path))

    @property
    def df(self) -> np.ndarray | int:
        return unwrap_scalar(self.compute_df())

    @property
    def dim(self) -> tuple[int, int]:
        return self.path.slopes.shape

    @property
    def group(self) -> pd.Series:
        labels = np.array(self._model.group_labels)[self._model.group_indices]
        return pd.Series(labels, list(self.design.names), name="group")

    @property
    def response_model(self) -> ResponseModel:
        return BINOMIAL_MODEL if self._model.is_logistic else GAUSSIAN_MODEL

    def coef(self, s: Numbers | None = None) -> pd.DataFrame | pd.Series:
        """Return the intercept and the slopes.

        Parameters
        ----------
        s : float or array_like, optional
            The lambdas; by default those of the fit. Any other is solved, where R interpolates.

        Returns
        -------
        DataFrame or Series
            A column for each lambda, or a Series for one lambda.
        """
        return self.label_coefficients(self.select_path(s), dots=True)

    def predict(
        self,
        newx: MatrixLike | None = None,
        s: Numbers | None = None,
        type: Literal["class", "link", "response"] | None = None,
        *,
        newdata: MatrixLike | None = None,
    ) -> pd.DataFrame | pd.Series | np.ndarray:
        """Predict the response.

        Parameters
        ----------
        newx : array_like or DataFrame, optional
            The rows to predict; by default those of the fit.
        s : float or array_like, optional
            The lambdas; by default those of the fit.
        type : {"class", "link", "response"}, optional
            For ``loss="logit"``: the class (the default, as in R), the log odds, or the
            probability. For least squares all three give the fitted mean.
        newdata : DataFrame, optional
            Another name for `newx`.

        Returns
        -------
        DataFrame, Series or ndarray
            A column for each lambda, or a vector for one lambda.
        """
        kind = check_option("type", type or "class", ("class", "link", "response"))
        if not self._model.is_logistic:
            kind = "link"
        return self.predict_path(self.select_path(s), choose_new_rows(newx, newdata), kind)

    def plot(
        self,
        xvar: Literal["lambda", "norm"] = "lambda",
        label: bool = True,
        sign_lambda: int = -1,
        *,
        group: bool = False,
        log_l: bool = True,
        standardize: bool = False,
        ax: AxesLike | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> AxesLike:
        """Draw the paths of the slopes, or of the groups' norms.

        Parameters
        ----------
        xvar : {"lambda", "norm"}
            Plot against lambda, or against the L1 norm of the slopes.
        label : bool
            Name the curves.
        sign_lambda : {-1, 1}
            The sign of log(lambda).
        group : bool
            Draw the Euclidean norm of each group's slopes.
        log_l : bool
            Plot against log(lambda); if False, against lambda itself.
        standardize : bool
            Multiply each slope by the standard deviation of its column.
        ax : Axes, optional
            Where to draw.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        path = self.path
        scales = self.compute_column_scales(path) if standardize else None
        linear_axis = {} if log_l else {"lambda": (path.steps, "Lambda")}
        x, x_name = self.select_axis(path, xvar, sign_lambda, scales, linear_axis)
        if not group:
            return self.draw_path(ax, path, x, x_name, label, scales, graphical=graphical)

        columns, slopes = path.get_active_slopes()
        if scales is not None:
            slopes = slopes * scales[columns, None]
        squares = pd.DataFrame(slopes**2).groupby(self._model.group_indices[columns]).sum()
        names = [self._model.group_labels[index] for index in squares.index]
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_paths(axis, x, np.sqrt(squares.to_numpy()), names, label)
        add_count_axis(axis, x, np.count_nonzero(squares, axis=0), "Nonzero groups")
        label_axes(axis, x_name, "Group norm")
        return show_figure(axes)

    def solve_path(self, lambdas: np.ndarray) -> Path:
        return self._model.solve_path(self.design, self.response, lambdas)

    def refit_design(self, design: Design) -> GroupFit:
        classes = self.response.classes
        return self._model.fit_design(self.model_call, design, self.tuning_values, classes)

    def _build_blocks(self) -> list[Block]:
        columns = {
            "Df": self.compute_df(),
            "Lambda": [round_significant(value, LAMBDA_DIGITS) for value in self.tuning_values],
        }
        table = pd.DataFrame(columns, self.get_path_labels(self.path))
        return [f"\nCall:  {wrap_call(self.call)}\n", *format_matrix(table)]


@dataclass(frozen=True, eq=False, repr=False)
class GroupCrossValidation(RepeatableCrossValidation):
    """The result of `cv_gglasso`: a `CrossValidation` whose call `update` can repeat.

    Attributes
    ----------
    lambda_, cvm, cvsd, lambda_min, lambda_1se, name
        As in `CrossValidation`.
    cvupper, cvlo : Series
        `cvm` plus and minus `cvsd`.
    gglasso_fit : GroupFit
        The fit to all the rows.
    """

    @property
    def cvupper(self) -> pd.Series:
        return self.cvup
