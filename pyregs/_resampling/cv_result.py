"""The result of cross-validation: the error curve, the chosen steps, and the fit at them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.fit import unwrap_scalar
from pyregs._base.path_fit import PathFit
from pyregs._base.result import Result
from pyregs._design.design import Design
from pyregs._display.labeled import SparseVector
from pyregs._display.report import Block, wrap_call
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import (
    Axes,
    add_count_axis,
    get_axes,
    label_axes,
    set_integer_ticks,
    show_figure,
)
from pyregs._plotting.curves import draw_errors
from pyregs._resampling.cv_selection import RULE_NAMES, check_rule, format_choices, select_steps
from pyregs._resampling.fold_scoring import CrossValidationScores
from pyregs._resampling.metrics import Metric
from pyregs._typing import Numbers
from pyregs._validation import choose_new_rows

__all__ = ["CrossValidation"]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The held-out error of a fit at each step. `coef` and `predict` use `best_1se`, as in R.

    Attributes
    ----------
    cvm, cvsd, cvup, cvlo : Series
        The mean of the measure, its standard error, and their sum and difference, by step.
    errors : DataFrame
        The measure in each fold, a row for each.
    best, best_1se : float or int
        The simplest step with the best mean, and the simplest within one standard error of it.
    lambda_, lambda_min, lambda_1se
        The steps, `best` and `best_1se`, if the steps are lambdas.
    index : Series
        The positions of `best` and `best_1se`, from 0.
    nzero : Series
        The number of nonzero slopes.
    name : str
        The measure.
    foldid : ndarray or None
        Each row's fold, if there was one set of folds.
    fit, glmnet_fit, gglasso_fit : Fit
        The fit to all the rows.
    """

    call: str
    fit: Any
    scores: CrossValidationScores
    metric: Metric
    fold_labels: np.ndarray | None

    @property
    def name(self) -> str:
        return self.metric.title

    @property
    def cvm(self) -> Any:
        return self._label_steps(self.scores.mean)

    @property
    def cvsd(self) -> Any:
        return self._label_steps(self.scores.standard_error)

    @property
    def cvup(self) -> Any:
        return self._label_steps(self.scores.upper)

    @property
    def cvlo(self) -> Any:
        return self._label_steps(self.scores.lower)

    @property
    def errors(self) -> pd.DataFrame | pd.Series:
        folds = pd.Index(self.scores.labels, name="fold")
        table = pd.DataFrame(self.scores.by_fold, folds, self.tuning_values, copy=True)
        return table.iloc[:, 0].rename(self.name) if table.shape[1] == 1 else table

    @property
    def foldid(self) -> np.ndarray | None:
        return None if self.fold_labels is None else self.fold_labels.copy()

    @property
    def nzero(self) -> Any:
        return self._label_steps(self.count_nonzero())

    @property
    def best(self) -> Any:
        return self._get_selected_step("min")

    @property
    def best_1se(self) -> Any:
        return self._get_selected_step("1se")

    @property
    def index(self) -> pd.Series:
        return pd.Series(self._selected_indices)

    @property
    def lambda_(self) -> Any:
        self._check_has_lambdas("lambda_")
        return self.fit.lambda_

    @property
    def lambda_min(self) -> float:
        self._check_has_lambdas("lambda_min")
        return self.best

    @property
    def lambda_1se(self) -> float:
        self._check_has_lambdas("lambda_1se")
        return self.best_1se

    @property
    def glmnet_fit(self) -> Any:
        return self.fit

    gglasso_fit = glmnet_fit

    @property
    def nobs(self) -> int:
        return self.fit.nobs

    @property
    def tuning_values(self) -> pd.Index:
        return pd.Index(self.fit.tuning_values, name=self.fit.tuning_parameter.name)

    def coef(self, s: str | Numbers = "best_1se", **kwargs: Any) -> Any:
        """Return the coefficients of the fit to all the rows.

        Parameters
        ----------
        s : str or float
            "lambda.1se" or "best_1se", "lambda.min" or "best", or values of the tuning parameter.
        **kwargs
            Other arguments of the fit's `coef`.

        Returns
        -------
        Series, DataFrame or dict
            As from the fit's `coef`.
        """
        coefficients = self.fit.coef(**self.get_selection_arguments(s, **kwargs))
        if isinstance(coefficients, SparseVector) and isinstance(s, str):
            coefficients.name = f"lambda.{check_rule(s)}"
        return coefficients

    def predict(self, newx: Any = None, s: str | Numbers = "best_1se", **kwargs: Any) -> Any:
        """Predict from the fit to all the rows.

        Parameters
        ----------
        newx : DataFrame or array_like, optional
            The new rows, also accepted as `newdata`.
        s : str or float
            As in `coef`.
        **kwargs
            Other arguments of the fit's `predict`.

        Returns
        -------
        Series, DataFrame or ndarray
            As from the fit's `predict`.
        """
        newx = choose_new_rows(newx, kwargs.pop("newdata", None))
        return self.fit.predict(newx, **self.get_selection_arguments(s, **kwargs))

    def fitted(self, s: str | Numbers = "best_1se", **kwargs: Any) -> Any:
        """Return the means of the fit to all the rows.

        Parameters
        ----------
        s : str or float
            As in `coef`.
        **kwargs
            Other arguments of the fit's `coef`.

        Returns
        -------
        Series, DataFrame or ndarray
            The fitted means.
        """
        return self.fit.fitted(**self.get_selection_arguments(s, **kwargs))

    def resid(self, s: str | Numbers = "best_1se", **kwargs: Any) -> Any:
        """Return the residuals of the fit to all the rows.

        Parameters
        ----------
        s : str or float
            As in `coef`.
        **kwargs
            Other arguments of the fit's `coef`.

        Returns
        -------
        Series, DataFrame or ndarray
            The residuals.
        """
        return self.fit.resid(**self.get_selection_arguments(s, **kwargs))

    def summary(self) -> CrossValidation:
        """Summarize the result.

        Returns
        -------
        CrossValidation
            The result itself, whose printout is the summary.
        """
        return self

    def tidy(self) -> pd.DataFrame:
        """Tabulate the measure, as broom does.

        Returns
        -------
        DataFrame
            A row for each step.
        """
        scores = self.scores
        return pd.DataFrame(
            {
                self.fit.tuning_parameter.name: self.fit.tuning_values,
                "estimate": scores.mean,
                "std_error": scores.standard_error,
                "conf_low": scores.lower,
                "conf_high": scores.upper,
                "nzero": self.count_nonzero(),
            }
        )

    def glance(self) -> pd.DataFrame:
        """Summarize the result in one row, as broom does.

        Returns
        -------
        DataFrame
            The two chosen steps, and `nobs`.
        """
        names = ("lambda_min", "lambda_1se") if self._has_lambdas else ("best", "best_1se")
        return pd.DataFrame([{name: getattr(self, name) for name in (*names, "nobs")}])

    def plot(
        self,
        sign_lambda: int | None = None,
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the measure and its standard error at each step, and mark the two chosen steps.

        Parameters
        ----------
        sign_lambda : {-1, 1}, optional
            Plot against this sign times log(lambda).
        ax : Axes, optional
            Where to draw.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        parameter = self.fit.tuning_parameter.apply_sign(sign_lambda)
        steps = self.fit.tuning_values
        x = parameter.to_coordinates(steps)
        names = ("lambda.min", "lambda.1se") if self._has_lambdas else ("best", "best_1se")
        selected = {
            f"{name} = {steps[index]:.4g}": x[index]
            for name, index in zip(names, self._selected_indices.values())
            if len(x) > 1
        }
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_errors(axis, x, self.scores.mean, self.scores.standard_error, selected)
        if self._has_lambdas:
            add_count_axis(axis, x, self.fit.compute_df(), "Degrees of freedom")
        elif x.dtype.kind == "i":
            set_integer_ticks(axis)
        label_axes(axis, parameter.label, self.name)
        return show_figure(axes)

    def get_selection_arguments(self, s: Any, **arguments: Any) -> dict[str, Any]:
        """Return the fit's arguments that select `s`, with the user's other `arguments`."""
        step = self._get_selected_step(check_rule(s)) if isinstance(s, str) else s
        return self.fit.get_selection_arguments(step) | arguments

    def count_nonzero(self) -> np.ndarray:
        """Count the nonzero slopes at each step; over several classes, the median rounded up."""
        counts = self.fit.get_path(self.fit.tuning_values).count_nonzero()
        return np.ceil(np.median(counts, axis=1)).astype(int)

    @property
    def _has_lambdas(self) -> bool:
        return bool(self.fit.tuning_parameter.log_sign)

    @cached_property
    def _selected_indices(self) -> dict[str, int]:
        steps = self.fit.tuning_values
        complexity = -steps if self.fit.tuning_parameter.larger_is_simpler else steps
        return select_steps(self.scores, self.metric, np.argsort(complexity, kind="stable"))

    def _get_selected_step(self, rule: str) -> Any:
        if not isinstance(self.fit, PathFit):
            return None
        return self.fit.tuning_values[self._selected_indices[rule]].item()

    def _label_steps(self, values: np.ndarray) -> Any:
        return unwrap_scalar(values, self.tuning_values)

    def _check_has_lambdas(self, field: str) -> None:
        if not self._has_lambdas:
            raise AttributeError(
                f"This fit has no lambdas, and so no {field}. Write best or best_1se."
            )

    def _build_table(self) -> pd.DataFrame:
        indices = np.array(list(self._selected_indices.values()))
        measures = {
            "Measure": self.scores.mean[indices],
            "SE": self.scores.standard_error[indices],
        }
        if not isinstance(self.fit, PathFit):
            return pd.DataFrame(measures, ["", ""]).iloc[:1]
        steps = {self.fit.tuning_parameter.name.title(): self.fit.tuning_values[indices]}
        if self._has_lambdas:
            steps["Index"] = indices + 1
        counts = {"Nonzero": self.count_nonzero()[indices]}
        return pd.DataFrame(steps | measures | counts, RULE_NAMES)

    def _build_blocks(self) -> list[Block]:
        return [
            f"\nCall:  {wrap_call(self.call)}\n\nMeasure: {self.name}\n",
            *format_choices(self._build_table()),
            *self.fit.format_footnotes(),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class RepeatableCrossValidation(CrossValidation):
    """The result of a function that both fits and cross-validates, so that `update` repeats it."""

    model_call: ModelCall

    @property
    def design(self) -> Design:
        return self.fit.design

    def __getstate__(self) -> dict[str, Any]:
        # The user's foldid can hold the labels of rows that the fit did not use.
        call = self.model_call
        if call.arguments.get("foldid") is not None:
            call = replace(call, arguments=call.arguments | {"foldid": self.fold_labels})
        return vars(self) | {"model_call": call}
