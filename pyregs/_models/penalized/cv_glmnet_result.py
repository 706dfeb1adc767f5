"""The result of `cv_glmnet`, and its choice of gamma for a relaxed fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.result import Result
from pyregs._display.report import Block
from pyregs._models.penalized.glmnet_fit import GlmnetFit
from pyregs._numbers import format_number
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, add_count_axis, get_axes, label_axes, show_figure
from pyregs._plotting.colors import GRAY
from pyregs._plotting.curves import draw_curves
from pyregs._resampling.cv_result import RepeatableCrossValidation
from pyregs._resampling.cv_selection import (
    RULE_NAMES,
    check_rule,
    format_choices,
    select_steps,
)
from pyregs._resampling.fold_scoring import CrossValidationScores
from pyregs._resampling.folds import Partition
from pyregs._resampling.metrics import Metric
from pyregs._validation import check_option

__all__ = ["GlmnetCrossValidation", "RelaxedCrossValidation"]

BAND_OPACITY = 0.12


@dataclass(frozen=True, eq=False, repr=False)
class RelaxedCrossValidation(Result):
    """The joint choice of lambda and gamma: the field `relaxed` of ``cv_glmnet(relax=True)``.

    Attributes
    ----------
    gamma : ndarray
        The values that were compared.
    statlist : dict
        For each gamma, under R's key "g:0.25", a frame of `lambda`, `cvm`, `cvsd`, `cvup`, `cvlo`
        and `nzero`.
    lambda_min, gamma_min, nzero_min
        The pair with the best mean, and its number of nonzero slopes.
    lambda_1se, gamma_1se, nzero_1se
        The largest lambda, then the largest gamma, within one standard error of the best.
    index : DataFrame
        The positions of those lambdas and gammas, from 0.
    """

    gamma: np.ndarray
    lambdas: np.ndarray
    nonzero_counts: np.ndarray
    scores: CrossValidationScores
    """The steps are every lambda for each gamma in turn, then gamma = 1 if it is not in `gamma`."""
    metric: Metric

    @property
    def lambda_min(self) -> float:
        return self.get_choice("min")[0]

    @property
    def lambda_1se(self) -> float:
        return self.get_choice("1se")[0]

    @property
    def gamma_min(self) -> float:
        return self.get_choice("min")[1]

    @property
    def gamma_1se(self) -> float:
        return self.get_choice("1se")[1]

    @property
    def nzero_min(self) -> int:
        return int(self.nonzero_counts[self.index.loc["min", "Lambda"]])

    @property
    def nzero_1se(self) -> int:
        return int(self.nonzero_counts[self.index.loc["1se", "Lambda"]])

    @property
    def index(self) -> pd.DataFrame:
        gamma_indices, lambda_indices = np.divmod(self._selected_steps, len(self.lambdas))
        return pd.DataFrame({"Lambda": lambda_indices, "Gamma": gamma_indices}, RULE_NAMES)

    @property
    def statlist(self) -> dict[str, pd.DataFrame]:
        tables = {}
        for index, gamma in enumerate(self.gamma):
            scores = self.get_scores(index)
            tables[format_gamma_key(gamma)] = pd.DataFrame(
                {
                    "lambda": self.lambdas,
                    "cvm": scores.mean,
                    "cvsd": scores.standard_error,
                    "cvup": scores.upper,
                    "cvlo": scores.lower,
                    "nzero": self.nonzero_counts,
                }
            )
        return tables

    def get_choice(self, rule: str) -> tuple[float, float]:
        """Return the lambda and the gamma that the rule "min" or "1se" chooses."""
        step = self._selected_steps[RULE_NAMES.index(rule)]
        gamma_index, lambda_index = divmod(step, len(self.lambdas))
        return float(self.lambdas[lambda_index]), float(self.gamma[gamma_index])

    def get_scores(self, gamma_index: int) -> CrossValidationScores:
        """Return the scores at each lambda, for one gamma."""
        start = gamma_index * len(self.lambdas)
        return self.scores.take_steps(slice(start, start + len(self.lambdas)))

    def build_table(self) -> pd.DataFrame:
        """Return the table of R's printout, whose indices count from 1."""
        gamma_indices, lambda_indices = np.divmod(self._selected_steps, len(self.lambdas))
        columns = [
            ("Gamma", self.gamma[gamma_indices]),
            ("Index", gamma_indices + 1),
            ("Lambda", self.lambdas[lambda_indices]),
            ("Index", lambda_indices + 1),
            ("Measure", self.scores.mean[self._selected_steps]),
            ("SE", self.scores.standard_error[self._selected_steps]),
            ("Nonzero", self.nonzero_counts[lambda_indices]),
        ]
        series = [pd.Series(values, RULE_NAMES, name=name) for name, values in columns]
        return pd.concat(series, axis=1)

    @cached_property
    def _selected_steps(self) -> np.ndarray:
        steps = np.arange(len(self.gamma) * len(self.lambdas)).reshape(len(self.gamma), -1)
        selected = select_steps(self.scores, self.metric, steps[::-1].T.ravel())
        return np.array([selected[rule] for rule in RULE_NAMES])

    def _build_blocks(self) -> list[Block]:
        return format_choices(self.build_table())


def format_gamma_key(gamma: float) -> str:
    """Return R's name for the list element of one gamma."""
    return f"g:{format_number(float(gamma))}"


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetCrossValidation(RepeatableCrossValidation):
    """The result of `cv_glmnet`. It has every field of `CrossValidation`.

    As in R, those fields describe the penalized fit, gamma = 1. If the fit is relaxed, `coef`,
    `predict`, `plot` and the printout use the joint choice in `relaxed`.

    Attributes
    ----------
    fit_preval : DataFrame, ndarray or dict
        With ``keep=True``, each row's held-out linear predictor at each lambda. For a relaxed fit,
        a dict of these by gamma.
    relaxed : RelaxedCrossValidation or None
        With ``relax=True``, the choice of lambda and gamma.
    """

    fit: GlmnetFit
    relaxed: RelaxedCrossValidation | None

    @classmethod
    def from_scores(
        cls,
        call: ModelCall,
        fit: GlmnetFit,
        scores: CrossValidationScores,
        metric: Metric,
        partition: Partition,
        gammas: np.ndarray | None,
    ) -> GlmnetCrossValidation:
        """Build the result from `scores`, whose last steps are those of the penalized fit."""
        penalized = scores.take_steps(slice(-len(fit.tuning_values), None))
        result = cls(str(call), fit, penalized, metric, partition.get_foldid(), call, None)
        if gammas is None:
            return result
        counts = result.count_nonzero()
        relaxed = RelaxedCrossValidation(gammas, fit.tuning_values.copy(), counts, scores, metric)
        return replace(result, relaxed=relaxed)

    @property
    def fit_preval(self) -> Any:
        if self.relaxed is None:
            return self._label_predictions(self.scores)
        return {
            format_gamma_key(gamma): self._label_predictions(self.relaxed.get_scores(index))
            for index, gamma in enumerate(np.union1d(self.relaxed.gamma, [1.0]))
        }

    def _label_predictions(self, scores: CrossValidationScores) -> Any:
        if scores.predictions is None:
            raise AttributeError("fit_preval is kept only by cv_glmnet(keep=True).")
        rows = self.design.get_fitted_rows()
        # With `rows` as new data, the dropped rows are not padded, so the result lines up with y.
        return self.fit.label_steps(scores.predictions.copy(), self.fit.path, rows, rows)

    def get_selection_arguments(self, s: Any, **arguments: Any) -> dict[str, Any]:
        if self.relaxed is None:
            return super().get_selection_arguments(s, **arguments)
        rule = check_rule(s) if isinstance(s, str) else "1se"
        gamma = arguments.pop("gamma", None)
        if isinstance(gamma, str):
            option = check_option("gamma", gamma.replace("_", "."), ("gamma.1se", "gamma.min"))
            gamma = self.relaxed.get_choice(option.removeprefix("gamma."))[1]
        selected_lambda, selected_gamma = self.relaxed.get_choice(rule)
        return arguments | {
            "s": selected_lambda if isinstance(s, str) else s,
            "gamma": selected_gamma if gamma is None else gamma,
        }

    def plot(
        self,
        sign_lambda: int | None = None,
        ax: Axes | None = None,
        *,
        se_bands: bool = True,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the measure against log(lambda); for a relaxed fit, a curve for each gamma.

        Parameters
        ----------
        sign_lambda : {-1, 1}, optional
            The sign of log(lambda); by default -1.
        ax : Axes, optional
            Where to draw.
        se_bands : bool
            For a relaxed fit, shade one standard error around each curve.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot, with the two chosen lambdas marked.
        """
        relaxed = self.relaxed
        if relaxed is None:
            return super().plot(sign_lambda, ax, **graphical)
        parameter = self.fit.tuning_parameter.apply_sign(sign_lambda)
        x = parameter.to_coordinates(relaxed.lambdas)
        (axis,) = axes = get_axes(ax, graphical=graphical)
        curves = {}
        for index, gamma in enumerate(relaxed.gamma):
            scores = relaxed.get_scores(index)
            curves[f"γ = {gamma:g}"] = scores.mean
            if se_bands:
                axis.fill_between(
                    x, scores.lower, scores.upper, color=GRAY, alpha=BAND_OPACITY, linewidth=0
                )
        for (rule, index), line_style in zip(relaxed.index["Lambda"].items(), ("--", ":")):
            name = "lambda.{} = {:.4g}, γ = {:g}".format(rule, *relaxed.get_choice(rule))
            axis.axvline(x[index], color="black", linestyle=line_style, linewidth=1, label=name)
        draw_curves(axis, x, curves)
        add_count_axis(axis, x, self.fit.compute_df(), "Degrees of freedom")
        label_axes(axis, parameter.label, self.name)
        return show_figure(axes)

    def _build_table(self) -> pd.DataFrame:
        return super()._build_table() if self.relaxed is None else self.relaxed.build_table()
