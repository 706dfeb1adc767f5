"""R's six diagnostic panels for an lm or glm fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from pyregs._core.float_errors import ignore_float_errors
from pyregs._frames.values import Factor
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.interface import select_row_styles, select_row_values
from pyregs._plotting import scatter
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.bars import label_groups
from pyregs._plotting.canvas import Axes, AxesLike, get_axes, label_axes, show_figure
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_integer, check_vector

# R's numbers of the panels.
RESIDUALS, QUANTILES, SCALE_LOCATION, COOK, LEVERAGE, COOK_LEVERAGE = range(1, 7)

_CAPTIONS = (
    "Residuals vs Fitted",
    "Q-Q Residuals",
    "Scale-Location",
    "Cook's distance",
    "Residuals vs Leverage",
    "Cook's dist vs Leverage",
)
_CELL_CAPTION = "Constant Leverage:\nResiduals vs Factor Levels"
_CONSTANT_LEVERAGE_TOLERANCE = 1e-10  # Relative to the mean leverage.


@dataclass(frozen=True)
class _Panel:
    x: np.ndarray
    y: np.ndarray
    x_label: str
    y_label: str


@ignore_float_errors
def _build_panels(fit: LinearModelFit) -> dict[int, _Panel]:
    if fit.is_glm:
        residuals = fit.compute_residuals("pearson")
        fitted_label = "Predicted values"
        residual_label = "Pearson residuals"
        pearson_label = "Std. Pearson residuals"
        deviance_label = "|Std. deviance residuals|"
    else:
        residuals = fit.compute_residuals("response")
        fitted_label = "Fitted values"
        residual_label = "Residuals"
        pearson_label = deviance_label = "Standardized residuals"
    pearson = fit.standardize_residuals("pearson")
    deviance = fit.standardize_residuals("deviance")
    if fit.is_glm:
        deviance = np.abs(deviance)
    cook = fit.compute_cooks_distance()
    leverage = fit.leverage
    indices = np.arange(len(leverage))
    root_pearson = np.sqrt(np.abs(pearson))
    odds = leverage / (1 - leverage)
    return {
        RESIDUALS: _Panel(fit.eta, residuals, fitted_label, residual_label),
        QUANTILES: _Panel(indices, deviance, "Theoretical quantiles", deviance_label),
        SCALE_LOCATION: _Panel(fit.eta, root_pearson, fitted_label, f"√|{pearson_label}|"),
        COOK: _Panel(indices, cook, "Row", "Cook's distance"),
        LEVERAGE: _Panel(leverage, pearson, "Leverage", pearson_label),
        COOK_LEVERAGE: _Panel(odds, cook, "Leverage h / (1 − h)", "Cook's distance"),
    }


def _find_balanced_cells(fit: LinearModelFit) -> tuple[np.ndarray, list[str]] | None:
    """If the leverage is constant, return each row's combination of levels, and their labels."""
    frame = fit.design.frame
    values = [frame.values[index] for index in frame.terms.term_variables]
    factors = [value for value in values if isinstance(value, Factor)]
    leverage = fit.leverage[fit.get_prior_weights() > 0]
    if not factors or np.ptp(leverage) > _CONSTANT_LEVERAGE_TOLERANCE * leverage.mean():
        return None
    codes = np.column_stack([factor.codes for factor in factors])
    cells, indices = np.unique(codes, axis=0, return_inverse=True)
    labels = [
        ":".join(factor.levels[code] for factor, code in zip(factors, cell)) for cell in cells
    ]
    return indices, labels


def _resolve_captions(caption: str | Sequence[str] | None) -> list[str]:
    """Return a caption for each panel number. As in R, missing ones are empty."""
    captions = [caption or ""] if isinstance(caption, str | None) else list(caption)
    return captions + [""] * len(_CAPTIONS)


def _resolve_row_labels(fit: LinearModelFit, labels_id: VectorLike | None) -> np.ndarray:
    if labels_id is None:
        return np.asarray(fit.design.rows.labels)
    return np.asarray(select_row_values(fit.design, "labels_id", labels_id))


def plot_diagnostics(
    fit: LinearModelFit,
    which: Numbers = (1, 2, 3, 5),
    id_n: int | None = 3,
    ax: AxesLike | None = None,
    *,
    caption: str | Sequence[str] | None = _CAPTIONS,
    sub_caption: str | None = None,
    labels_id: VectorLike | None = None,
    cook_levels: Numbers = (0.5, 1),
    add_smooth: bool = True,
    qqline: bool = True,
    ask: bool = False,
    **graphical: Unpack[GraphicalArguments],
) -> Axes | np.ndarray:
    """Draw the diagnostic panels of R's ``plot.lm``.

    Parameters
    ----------
    fit : LinearModelFit
        The fit. In ``fit.plot()`` it is not passed.
    which : float or array_like, optional
        R's numbers of the panels: 1 residuals against fitted values, 2 normal Q-Q (half-normal
        for a glm), 3 scale-location, 4 Cook's distance, 5 residuals against leverage, 6 Cook's
        distance against leverage. If the leverage is constant, panel 5 has the combinations of
        the factors' levels on its x axis.
    id_n : int, optional
        The number of extreme rows to label.
    ax : Axes or array of Axes, optional
        One Axes for each panel.
    caption, sub_caption : str or sequence, optional
        The title for each panel number, and text below the panels.
    labels_id : array_like, optional
        A label for each fitted row, or for each row of the data.
    cook_levels : float or array_like, optional
        The contours of Cook's distance in panel 5.
    add_smooth, qqline : bool, optional
        Whether to draw lowess curves, and the line through the quartiles.
    ask : bool, optional
        Has no effect, because the panels share one figure.
    **graphical : dict
        R's graphical arguments, such as `main` and `col`; see `par`.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        An array if there are several panels.
    """
    numbers = [
        check_integer("which", number, 1, len(_CAPTIONS)) for number in check_vector("which", which)
    ]
    label_count = check_integer("id_n", id_n or 0)
    levels = check_vector("cook_levels", cook_levels, 0).tolist() if np.size(cook_levels) else []
    captions = _resolve_captions(caption)
    is_used = fit.get_prior_weights() > 0
    labels = _resolve_row_labels(fit, labels_id)[is_used].tolist()
    panels = _build_panels(fit)
    cells = _find_balanced_cells(fit) if LEVERAGE in numbers else None
    if cells is not None:
        cell_indices, cell_labels = cells
        panels[LEVERAGE] = replace(
            panels[LEVERAGE], x=cell_indices, x_label="Factor level combinations"
        )
        if caption is _CAPTIONS:
            captions[LEVERAGE - 1] = _CELL_CAPTION
    arguments = select_row_styles(fit.design, graphical, is_used)
    if sub_caption:
        arguments["sub"] = sub_caption
    column_count = 3 if len(numbers) in (3, 5, 6) else 2  # At most one cell stays empty.
    axes = get_axes(ax, len(numbers), column_count, arguments)
    for number, axis in zip(numbers, axes, strict=True):
        panel = panels[number]
        x = panel.x[is_used]
        y = panel.y[is_used]
        if number == QUANTILES:
            x = scatter.draw_quantiles(axis, y, is_half_normal=fit.is_glm, has_line=qqline)
        elif number == COOK:
            scatter.draw_spikes(axis, x, y)
        else:
            scatter.draw_points(axis, x, y)
        if add_smooth and number not in (QUANTILES, COOK):
            scatter.draw_smoother(axis, x, y, iterations=0 if fit.is_glm else 3)
        if number in (RESIDUALS, LEVERAGE):
            scatter.draw_zero_line(axis)
        if number == LEVERAGE and cells is not None:
            label_groups(axis, np.arange(len(cell_labels)), cell_labels)
        elif number == LEVERAGE:
            scatter.draw_cooks_contours(axis, fit.rank, levels)
        sizes = np.abs(y) if number < COOK else panels[COOK].y[is_used]
        scatter.label_extremes(axis, x, y, sizes, labels, label_count)
        label_axes(axis, panel.x_label, panel.y_label, captions[number - 1])
    return show_figure(axes)
