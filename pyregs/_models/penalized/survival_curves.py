"""The survival curves of a penalized Cox model."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.fit import compute_linear_predictor
from pyregs._base.response_model import CoxModel
from pyregs._base.result import Result
from pyregs._core.losses.cox import START, STATUS, STOP, STRATUM, RiskSets
from pyregs._design.design import check_finite
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block
from pyregs._exceptions import DataError
from pyregs._models.penalized.glmnet_fit import GlmnetFit, check_refit_arguments
from pyregs._plotting.arguments import GraphicalArguments, select_style
from pyregs._plotting.canvas import Axes, get_axes, get_style, label_axes, show_figure
from pyregs._plotting.colors import PALETTE
from pyregs._plotting.marks import draw_legend, draw_xy
from pyregs._resampling.cv_result import CrossValidation
from pyregs._typing import MatrixLike, Numbers, VectorLike
from pyregs._validation import format_items

__all__ = ["SurvivalCurves", "survfit"]

MAX_LEGEND_ENTRIES = 8


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalCurves(Result):
    """Survival curves: one for each stratum, or for each new row.

    Attributes
    ----------
    time, n_risk, n_event, n_censor : ndarray
        The distinct times, and the weight at risk, of events and of censoring at each. The strata
        follow one another.
    surv, cumhaz : ndarray
        The survival probability and the cumulative hazard at each time. Without strata, several
        new rows give a column for each.
    strata : Series or None
        For a stratified fit, the number of times of each curve.
    curves : list of DataFrame
        All of the above, for each curve.
    """

    labels: list[Any]
    curves: list[pd.DataFrame]
    is_stratified: bool

    @property
    def time(self) -> np.ndarray:
        return self._join_shared("time")

    @property
    def n_risk(self) -> np.ndarray:
        return self._join_shared("n_risk")

    @property
    def n_event(self) -> np.ndarray:
        return self._join_shared("n_event")

    @property
    def n_censor(self) -> np.ndarray:
        return self._join_shared("n_censor")

    @property
    def cumhaz(self) -> np.ndarray:
        if self.is_stratified or len(self.curves) == 1:
            return self._join_shared("cumhaz")
        return np.column_stack([curve["cumhaz"] for curve in self.curves])

    @property
    def surv(self) -> np.ndarray:
        return np.exp(-self.cumhaz)

    @property
    def strata(self) -> pd.Series | None:
        return pd.Series(map(len, self.curves), self.labels) if self.is_stratified else None

    def summary(self) -> pd.DataFrame:
        """Tabulate the curves at their event times.

        Returns
        -------
        DataFrame
            The columns time, n_risk, n_event and surv, indexed by curve.
        """
        tables = [
            curve.set_axis([label] * len(curve)).query("n_event > 0")
            for label, curve in zip(self.labels, self.curves)
        ]
        return NamedMatrix(pd.concat(tables)[["time", "n_risk", "n_event", "surv"]])

    def plot(self, ax: Axes | None = None, **graphical: Unpack[GraphicalArguments]) -> Axes:
        """Draw each survival curve as a step function.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        (axis,) = axes = get_axes(ax, graphical={"ylim": (0, 1.04)} | dict(graphical))
        style = get_style(axis, type="s", col=PALETTE, lwd=1.5)
        for index, (label, curve) in enumerate(zip(self.labels, self.curves)):
            times = np.append(0, curve["time"])
            probabilities = np.append(1, curve["surv"])
            draw_xy(axis, times, probabilities, select_style(style, index), str(label))
        if 1 < len(self.curves) <= MAX_LEGEND_ENTRIES:
            draw_legend(axis, axis.lines[-len(self.curves) :], list(map(str, self.labels)))
        label_axes(axis, "Time", "Survival probability")
        return show_figure(axes)

    def _join_shared(self, name: str) -> np.ndarray:
        curves = self.curves if self.is_stratified else self.curves[:1]
        return np.concatenate([curve[name] for curve in curves])

    def _build_blocks(self) -> list[Block]:
        rows = [
            {
                "n": curve["n_risk"].max(),
                "events": curve["n_event"].sum(),
                "median": curve["time"][curve["surv"] <= 0.5].min(),
            }
            for curve in self.curves
        ]
        return format_matrix(pd.DataFrame(rows, self.labels), 3)


def survfit(
    formula: GlmnetFit | CrossValidation,
    s: Numbers | str | None = None,
    *,
    newx: MatrixLike | None = None,
    newoffset: VectorLike | None = None,
    newstrata: VectorLike | None = None,
    **refit_arguments: Any,
) -> SurvivalCurves | list[SurvivalCurves]:
    """Estimate survival curves from a penalized Cox model, as R's ``survfit`` does for glmnet.

    As in R, the baseline hazard uses Efron's correction for ties, whatever `cox_ties` was.

    Parameters
    ----------
    formula : GlmnetFit or CrossValidation
        A fit with ``family="cox"``. The name of the argument is R's.
    s : float, array_like or str, optional
        The lambdas. The default is the whole path, or "lambda.1se" for a cross-validated fit.
    newx, newoffset : array_like, optional
        The rows to make curves for. The default is a row with the mean linear predictor.
    newstrata : array_like, optional
        The stratum of each new row, if the fit is stratified.
    **refit_arguments
        R needs `x`, `y`, `weights` and `offset` again. The fit uses its own.

    Returns
    -------
    SurvivalCurves or list of SurvivalCurves
        The curves at each lambda.

    See Also
    --------
    glmnet, Surv, stratifySurv

    Examples
    --------
    >>> patients = data("Melanoma")
    >>> y = Surv(patients["time"], patients["status"] == 1)
    >>> fit = glmnet(patients[["thickness", "ulcer"]], y, "cox", lambda_=0.01)
    >>> round(float(survfit(fit).surv[-1]), 1)
    0.7
    """
    check_refit_arguments(refit_arguments)
    fit = formula
    selection: dict[str, Any] = {"s": s}
    if isinstance(fit, CrossValidation):
        selection = fit.get_selection_arguments("lambda.1se" if s is None else s)
        fit = fit.fit
    if not (isinstance(fit, GlmnetFit) and isinstance(fit.response_model, CoxModel)):
        raise TypeError('survfit needs a fit from glmnet or cv_glmnet with family="cox".')
    path = fit.select_path(**selection)
    y = fit.response.y
    weights = fit.setup.problem.loss.weights
    eta = compute_linear_predictor(path, fit.prepare_rows(None))
    reference = np.average(eta, axis=0, weights=weights)
    strata_labels = fit.setup.strata_labels or [1]
    is_stratified = fit.setup.strata_labels is not None

    if newx is None:
        if newstrata is not None or newoffset is not None:
            raise ValueError("newstrata and newoffset describe new rows, so they need newx.")
        labels = strata_labels
        strata = list(range(len(labels)))
        new_eta = np.tile(reference, (len(labels), 1))
    else:
        rows = fit.prepare_rows(newx, newoffset)
        new_eta = compute_linear_predictor(path, rows)
        check_finite(new_eta, "newx")
        labels = list(range(len(new_eta)) if rows.index is None else rows.index)
        strata = _check_new_strata(newstrata, fit.setup.strata_labels, len(labels))

    risks = weights[:, None] * np.exp(eta - reference)
    baselines = {}
    for stratum in set(strata):
        is_member = y[:, STRATUM] == stratum
        baselines[stratum] = _estimate_baseline(y[is_member], weights[is_member], risks[is_member])
    results = []
    for step, relative_risks in enumerate(np.exp(new_eta - reference).T):
        curves = []
        for stratum, relative_risk in zip(strata, relative_risks):
            counts, cumulative_hazards = baselines[stratum]
            cumhaz = relative_risk * cumulative_hazards[:, step]
            curves.append(counts.assign(cumhaz=cumhaz, surv=np.exp(-cumhaz)))
        results.append(SurvivalCurves(labels, curves, is_stratified))
    return results[0] if len(results) == 1 else results


def _check_new_strata(newstrata: Any, labels: list[Any] | None, row_count: int) -> list[int]:
    """Return the index in `labels` of each new row's stratum."""
    if labels is None:
        if newstrata is not None:
            raise ValueError("newstrata was given, but the fit has no strata.")
        return [0] * row_count
    if newstrata is None or np.size(newstrata) != row_count:
        raise ValueError(f"The fit has strata, so newstrata needs {row_count} labels.")
    indices = pd.Index(labels).get_indexer(np.ravel(newstrata))
    if (indices < 0).any():
        raise DataError(
            f"newstrata holds {format_items(np.ravel(newstrata)[indices < 0])}, but the strata of "
            f"the fit are {format_items(labels)}."
        )
    return indices.tolist()


def _estimate_baseline(
    y: np.ndarray, weights: np.ndarray, risks: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return one stratum's counts at each time, and its (times, steps) cumulative hazard."""
    times, time_indices = np.unique(y[:, STOP], return_inverse=True)
    events = np.bincount(time_indices, weights * y[:, STATUS])
    censored = np.bincount(time_indices, weights * (1 - y[:, STATUS]))
    entries = np.bincount(np.searchsorted(times, y[:, START], side="right"), weights, len(times))
    exits = np.append(0, (events + censored)[:-1])
    at_risk = np.cumsum(entries - exits)
    counts = pd.DataFrame(
        {"time": times, "n_risk": at_risk, "n_event": events, "n_censor": censored}
    )
    # Within one stratum, the slots of RiskSets are the event times in order.
    risk_sets = RiskSets(y, weights, "efron")
    hazards = np.zeros((len(times), risks.shape[1]))
    term_hazards = risk_sets.term_weights[:, None] / risk_sets.sum_over_rows(risks)
    np.add.at(hazards, np.flatnonzero(events)[risk_sets.term_slots], term_hazards)
    return counts, hazards.cumsum(axis=0)
