"""Quantile-comparison plots with a pointwise confidence envelope."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._diagnostics.influence import compute_studentized_residuals
from pyregs._diagnostics.panels import (
    Identification,
    PanelGrid,
    PointLabeler,
    draw_curve,
    get_data_positions,
    measure_deviations,
)
from pyregs._display.labeled import NamedVector
from pyregs._exceptions import DataError
from pyregs._frames.scope import Scope
from pyregs._graphics.boxplots import split_by_groups
from pyregs._graphics.inputs import read_formula, read_variable, read_variables
from pyregs._inference.projection import (
    build_basis,
    check_residual_df,
    find_used_rows,
    remove_projection,
)
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.rlm import rlm
from pyregs._plotting.arguments import RECYCLED_ARGUMENTS, GraphicalArguments, Recycled
from pyregs._plotting.canvas import Axes, AxesLike, label_axes
from pyregs._plotting.colors import VERMILION
from pyregs._plotting.scatter import draw_points
from pyregs._stats import densities, quantiles
from pyregs._stats.random import rnorm
from pyregs._stats.transforms import ppoints
from pyregs._typing import DataLike, RowValues, VectorLike
from pyregs._validation import check_integer, check_option, check_scalar

__all__ = ["qqPlot"]

DISTRIBUTIONS = tuple(name[1:] for name in quantiles.__all__ if f"d{name[1:]}" in densities.__all__)
ENVELOPE_OPACITY = 0.15
# The robust line is only a visual reference, so it should not emit a convergence warning.
MAX_ROBUST_ITERATIONS = 200


@dataclass(frozen=True)
class _Reference:
    """The distribution with which a sample is compared, and how the comparison is drawn."""

    name: str
    parameters: Mapping[str, Any]
    line: str
    level: float | None
    color: Recycled
    simulate_envelope: Callable[[float], np.ndarray] | None = None

    def compute_quantiles(self, probabilities: Any) -> np.ndarray:
        return getattr(quantiles, f"q{self.name}")(probabilities, **self.parameters)

    def compute_densities(self, values: np.ndarray) -> np.ndarray:
        return getattr(densities, f"d{self.name}")(values, **self.parameters)


def qqPlot(
    x: LinearModelFit | VectorLike | str,
    distribution: str | None = None,
    groups: VectorLike | None = None,
    layout: tuple[int, int] | None = None,
    *,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    envelope: bool | float | Mapping[str, float] = True,
    line: Literal["quartiles", "robust", "none"] | None = None,
    simulate: bool = True,
    reps: int = 100,
    col_lines: Recycled = VERMILION,
    id: Identification = True,
    grid: bool = True,
    ax: AxesLike | None = None,
    **arguments: Any,
) -> pd.Series | Axes | np.ndarray:
    """Draw a sample, or a fit's studentized residuals, against quantiles, as car's ``qqPlot``.

    Parameters
    ----------
    x : LinearModelFit, array-like or str
        A fit from `lm` or `rlm`, a vector, or a formula such as ``"~ y"`` or ``"y ~ group"``.
    distribution : str, optional
        R's name of a distribution, such as ``"chisq"``. The default is ``"norm"``; for a fit it is
        ``"t"``, and only these two apply.
    groups : array-like, optional
        A label for each value of a vector. Each group has a panel.
    layout : pair of int, optional
        The numbers of rows and columns of those panels.
    data, subset : optional
        The data of a formula, and its rows.
    envelope : bool, float or dict
        The confidence level, also as ``{"level": 0.9}``. True is 0.95, and False draws none.
    line : {"quartiles", "robust", "none"}, optional
        How the line is fitted. The default is by `rlm` for a fit, and else through the quartiles.
    simulate, reps : optional
        Whether the envelope of a fit comes from simulated responses, and their number. They are
        drawn from R's random stream.
    col_lines : str or int
        The color of the line and the envelope.
    id : bool or dict
        Whether to label the two most extreme values; see `avPlot`.
    grid : bool
        Whether to draw grid lines.
    ax : Axes or array of Axes, optional
        One Axes for each panel.
    **arguments : dict
        The parameters of the distribution, such as ``df=3``, and R graphical arguments; see par.

    Returns
    -------
    pandas.Series, matplotlib.axes.Axes or numpy.ndarray
        The positions from 0 of the labeled rows, by label; with groups, the panels.

    See Also
    --------
    qqnorm : The plot without an envelope.
    outlierTest : Tests of the same residuals.

    Examples
    --------
    >>> qqPlot(lm("prestige ~ income + education", data("Duncan")))
    minister reporter
           5        8
    """
    scope = Scope()
    graphical = {k: v for k, v in arguments.items() if k in GraphicalArguments.__optional_keys__}
    is_fit = isinstance(x, LinearModelFit)
    default_line = "robust" if is_fit else "quartiles"
    reference = _Reference(
        name=check_option(
            "distribution", distribution or ("t" if is_fit else "norm"), DISTRIBUTIONS
        ),
        parameters={name: value for name, value in arguments.items() if name not in graphical},
        line=check_option("line", line or default_line, ("quartiles", "robust", "none")),
        level=_resolve_level(envelope),
        color=col_lines,
    )
    if not isinstance(x, str) and (data is not None or subset is not None):
        raise ValueError("data and subset apply only if x is a formula.")
    if isinstance(x, LinearModelFit | str) and groups is not None:
        raise ValueError('groups applies only to a vector. In a formula, write "y ~ group".')

    if isinstance(x, LinearModelFit):
        reference = _adapt_to_fit(reference, x, check_integer("reps", reps, 2) if simulate else 0)
        values = compute_studentized_residuals(x)[find_used_rows(x)]
        title = "Studentized residuals"
        labeler = PointLabeler.from_fit(id, x)
        positions = get_data_positions(x)
    else:
        sample, factors, labels, positions = _read_sample(x, groups, data, subset, scope)
        if factors:
            return _draw_groups(sample, factors, labels, reference, id, ax, graphical, grid, layout)
        values = sample.to_numbers()
        title = sample.name
        labeler = PointLabeler.from_argument(id, labels)
    reference.compute_quantiles(0.5)  # Rejects wrong parameters before a figure is opened.
    panels = PanelGrid(x if isinstance(x, LinearModelFit) else None, 1, ax, graphical, grid)
    rows = _draw_panel(panels.axes[0], values, title, reference, labeler)
    panels.show_figure()
    if not is_fit:  # car lists the rows of a sample from the most extreme.
        rows = rows[np.argsort(-measure_deviations(values)[rows], kind="stable")]
    return NamedVector(positions[rows], labeler.labels[rows])


def _resolve_level(envelope: Any) -> float | None:
    if isinstance(envelope, bool):
        return 0.95 if envelope else None
    level = envelope.get("level", 0.95) if isinstance(envelope, Mapping) else envelope
    return check_scalar("envelope", level, 0, 1, inclusive=False)


def _adapt_to_fit(reference: _Reference, fit: LinearModelFit, rep_count: int) -> _Reference:
    if not fit.family.is_least_squares:
        raise TypeError(
            "qqPlot needs a linear model: the residuals of a glm need not be normal. For a plot "
            "of outliers, use halfnorm(rstudent(fit))."
        )
    check_residual_df(fit, "qqPlot", 2)
    if check_option("distribution", reference.name, ("t", "norm")) == "t":
        reference = replace(
            reference, parameters={"df": fit.df_residual - 1, **reference.parameters}
        )
    if rep_count:
        reference = replace(
            reference, simulate_envelope=partial(_simulate_envelope, fit, rep_count)
        )
    return reference


@ignore_float_errors
def _simulate_envelope(fit: LinearModelFit, rep_count: int, level: float) -> np.ndarray:
    """Return the limits of each sorted studentized residual (Atkinson 1981, Biometrika 68, 13-20).

    These residuals depend on neither the coefficients nor sigma, so standard normal errors serve.
    """
    errors = rnorm(fit.nobs * rep_count).reshape(rep_count, fit.nobs).T
    residuals = remove_projection(build_basis(fit), errors)
    leverage = fit.leverage[find_used_rows(fit)]
    scaled = residuals[leverage < 1] / np.sqrt(1 - leverage[leverage < 1, None])
    variances = (np.sum(residuals**2, axis=0) - scaled**2) / (fit.df_residual - 1)
    studentized = np.sort(scaled / np.sqrt(variances), axis=0)
    return np.quantile(studentized, [(1 - level) / 2, (1 + level) / 2], axis=1)


def _read_sample(x: Any, groups: Any, data: Any, subset: Any, scope: Scope) -> tuple[Any, ...]:
    """Return the variable, the factors that group it, and the labels and positions of its rows."""
    rows = None
    if isinstance(x, str):
        variables = read_formula(x, data, subset, scope)
        sample, *factors = filter(None, [variables.response, *variables.predictors])
        rows = variables.rows
        row_count = variables.row_count
        source = data
    else:
        if groups is None:
            sample, *factors = [read_variable("x", x, scope)]
        else:
            sample, *factors = read_variables(scope, x=x, groups=groups)
        row_count = len(sample)
        source = x
    positions = np.arange(row_count) if rows is None else rows
    is_labeled = isinstance(source, pd.Series | pd.DataFrame)
    return (
        sample,
        factors,
        source.index[positions] if is_labeled else pd.Index(positions),
        positions,
    )


def _draw_groups(
    sample: Any,
    factors: list[Any],
    labels: pd.Index,
    reference: _Reference,
    id: Identification,
    ax: AxesLike | None,
    graphical: Mapping[str, Any],
    grid: bool,
    layout: tuple[int, int] | None,
) -> Axes | np.ndarray:
    if any(np.size(graphical.get(name)) > 1 for name in RECYCLED_ARGUMENTS):
        raise ValueError("With groups, col, pch and cex must each be one value.")
    values = sample.to_numbers()
    labeler = PointLabeler.from_argument(id, labels)
    row_numbers = replace(sample, value=np.arange(len(values), dtype=float))
    groups = [(name, rows) for name, rows in split_by_groups(row_numbers, factors) if len(rows)]
    panels = PanelGrid(None, len(groups), ax, graphical, grid, layout)
    for axis, (name, numbers) in zip(panels.axes, groups, strict=True):
        rows = numbers.astype(int)
        group_labeler = replace(labeler, labels=labeler.labels[rows])
        _draw_panel(axis, values[rows], sample.name, reference, group_labeler)
        title = f"{'.'.join(factor.name for factor in factors)} = {name}"
        label_axes(axis, axis.get_xlabel(), sample.name, title)
    return panels.show_figure()


def _draw_panel(
    ax: Axes, values: np.ndarray, title: str, reference: _Reference, labeler: PointLabeler
) -> np.ndarray:
    """Draw one sample, and return the indices of its labeled values."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2 or np.isinf(values).any():
        raise DataError(f"{title} must have at least 2 values that are not missing, all finite.")
    probabilities = ppoints(len(order))
    scores = reference.compute_quantiles(probabilities)
    intercept, slope = _fit_line(scores, values[order], reference)
    center = intercept + slope * scores
    if reference.line != "none":
        draw_curve(ax, scores, center, reference.color)
    if reference.level is not None:
        if reference.simulate_envelope is None:
            errors = np.sqrt(probabilities * (1 - probabilities) / len(order))
            errors *= slope / reference.compute_densities(scores)
            limits = center + np.outer([-1, 1], special.ndtri((1 + reference.level) / 2) * errors)
        else:
            limits = reference.simulate_envelope(reference.level)
        for limit in limits:
            draw_curve(ax, scores, limit, reference.color, lwd=0.6)
        ax.fill_between(scores, *limits, color=ax.lines[-1].get_color(), alpha=ENVELOPE_OPACITY)
    x = np.full(len(values), np.nan)
    x[order] = scores
    draw_points(ax, x, values)
    label_axes(ax, f"{reference.name} quantiles", title)
    return labeler.label_points(ax, x, values, measure_deviations(values))


def _fit_line(scores: np.ndarray, values: np.ndarray, reference: _Reference) -> tuple[float, float]:
    if reference.line == "robust" and len(values) > 2:
        points = {"score": scores, "value": values}
        intercept, slope = rlm("value ~ score", points, maxit=MAX_ROBUST_ITERATIONS).estimates
        return intercept, slope
    x = reference.compute_quantiles([0.25, 0.75])
    y = np.quantile(values, [0.25, 0.75])
    slope = (y[1] - y[0]) / (x[1] - x[0])
    return y[0] - slope * x[0], slope
