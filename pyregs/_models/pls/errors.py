"""The prediction error of a pcr or plsr fit, by the number of components."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._display.blocks import format_vector
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block
from pyregs._models.pls.fit import ComponentsFit, check_components_fit
from pyregs._models.pls.summary import format_model_label, format_spaced_table
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, get_axes, label_axes, set_integer_ticks, show_figure
from pyregs._plotting.curves import draw_curves, mark_best
from pyregs._plotting.marks import LegendPosition, convert_legend_position, draw_legend
from pyregs._typing import DataLike, Numbers
from pyregs._validation import check_option

__all__ = ["MSEP", "RMSEP", "ErrorCurve", "ErrorCurves", "validationplot"]

type Estimate = Literal["all", "train", "CV", "adjCV", "test"]

_ESTIMATES = ("train", "CV", "adjCV", "test")


class _ErrorMethods:
    """The methods that `ErrorCurve` and `ErrorCurves` share."""

    val_type: str
    response_name: str

    @property
    def val(self) -> Any:
        """The values, as plain pandas."""
        return self.copy()  # type: ignore[attr-defined]

    def to_table(self) -> pd.DataFrame:
        """Return a row for each estimate, and a column for each number of components."""
        return self.to_frame().T if isinstance(self, pd.Series) else pd.DataFrame(self)

    def plot(
        self,
        legendpos: LegendPosition | None = None,
        *,
        ax: Axes | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw each estimate against the number of components, and mark the first one's optimum.

        Parameters
        ----------
        legendpos : str, optional
            The position of the legend, such as "topright".
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        location = legendpos and convert_legend_position("legendpos", legendpos)
        table = self.to_table()
        counts = table.columns.to_numpy()
        curves = {str(name): row.to_numpy() for name, row in table.iterrows()}
        first_name, first_curve = next(iter(curves.items()))
        best_index = first_curve.argmax() if self.val_type == "R2" else first_curve.argmin()
        y_name = self.val_type if len(curves) > 1 else f"{self.val_type} ({first_name})"

        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_curves(axis, counts, curves, dots=True)
        if location:
            draw_legend(axis, *axis.get_legend_handles_labels(), loc=location, fontsize="small")
        mark_best(axis, counts[best_index], first_curve[best_index])
        label_axes(axis, ComponentsFit.tuning_parameter.label, y_name, self.response_name)
        set_integer_ticks(axis)
        return show_figure(axes)


class ErrorCurve(_ErrorMethods, NamedVector):
    """One estimate from `MSEP` or `RMSEP`: a Series indexed by the number of components.

    Attributes
    ----------
    val : Series
        The same values, under R's name.
    """

    _metadata: ClassVar[list[str]] = [*NamedVector._metadata, "val_type", "response_name"]

    def _build_blocks(self) -> list[Block]:
        return format_vector(self.rename(format_model_label), digits=4, gap=2)


class ErrorCurves(_ErrorMethods, NamedMatrix):
    """Several estimates from `MSEP` or `RMSEP`: a DataFrame with a row for each.

    Attributes
    ----------
    val : DataFrame
        The same values, under R's name.
    """

    _metadata: ClassVar[list[str]] = ["val_type", "response_name"]

    def _build_blocks(self) -> list[Block]:
        return [format_spaced_table(self.rename(columns=format_model_label))]


def MSEP(
    fit: ComponentsFit,
    estimate: Estimate | Sequence[Estimate] | None = None,
    newdata: DataLike | None = None,
    ncomp: Numbers | None = None,
    *,
    intercept: bool = True,
    se: bool = False,
) -> ErrorCurve | ErrorCurves:
    """Estimate the mean squared error of a `pcr` or `plsr` fit, as pls's ``MSEP`` does.

    For a cross-validated fit the default is the CV estimate alone, where R adds adjCV.

    Parameters
    ----------
    fit : ComponentsFit
        The fit.
    estimate : {"CV", "adjCV", "train", "test", "all"} or list, optional
        The default is "test" given `newdata`, else "CV" if the fit was validated, else "train".
        "adjCV" corrects "CV" for training on fewer rows.
    newdata : DataFrame or dict, optional
        The test rows, with their response.
    ncomp : int or array-like, optional
        The numbers of components. The default is all.
    intercept : bool
        Include the model with no components.
    se : bool
        Has no effect, as in R.

    Returns
    -------
    ErrorCurve or ErrorCurves
        A Series indexed by the number of components; for several estimates, a DataFrame with a
        row for each. Both have a `plot`.

    See Also
    --------
    RMSEP : Its square root.
    validationplot : Draw it.

    Examples
    --------
    >>> fit = pcr("mpg ~ .", data("mtcars"), scale=True, validation="LOO")
    >>> which_min(MSEP(fit))
    3
    """
    check_components_fit(fit, "MSEP")
    return _build_error_curves(fit, "MSEP", estimate, newdata, ncomp, intercept)


def RMSEP(
    fit: ComponentsFit,
    estimate: Estimate | Sequence[Estimate] | None = None,
    newdata: DataLike | None = None,
    ncomp: Numbers | None = None,
    *,
    intercept: bool = True,
    se: bool = False,
) -> ErrorCurve | ErrorCurves:
    """Estimate the root mean squared error of a `pcr` or `plsr` fit, as pls's ``RMSEP`` does.

    Parameters
    ----------
    fit, estimate, newdata, ncomp, intercept, se : optional
        As in `MSEP`.

    Returns
    -------
    ErrorCurve or ErrorCurves
        The square root of the result of `MSEP`.

    See Also
    --------
    selectNcomp : Choose the number of components.

    Examples
    --------
    >>> fit = plsr("mpg ~ .", data("mtcars"), ncomp=3, validation="LOO")
    >>> RMSEP(fit, ["CV", "adjCV"])
           (Intercept)  1 comps  2 comps  3 comps
    CV           6.123    3.209    3.277    3.016
    adjCV        6.123    3.206    3.272    3.005
    """
    check_components_fit(fit, "RMSEP")
    return _build_error_curves(fit, "RMSEP", estimate, newdata, ncomp, intercept)


def validationplot(
    fit: ComponentsFit,
    val_type: Literal["RMSEP", "MSEP", "R2"] = "RMSEP",
    estimate: Estimate | Sequence[Estimate] | None = None,
    newdata: DataLike | None = None,
    ncomp: Numbers | None = None,
    *,
    intercept: bool = True,
    legendpos: LegendPosition | None = None,
    ax: Axes | None = None,
    **graphical: Unpack[GraphicalArguments],
) -> Axes:
    """Draw the error against the number of components, as pls's ``validationplot`` does.

    Parameters
    ----------
    fit : ComponentsFit
        A fit from `pcr` or `plsr`.
    val_type : {"RMSEP", "MSEP", "R2"}
        The statistic.
    estimate : str or list, optional
        As in `MSEP`, but the default for a cross-validated fit is both "CV" and "adjCV". R2 has no
        "adjCV".
    newdata, ncomp, intercept : optional
        As in `MSEP`.
    legendpos : str, optional
        The position of the legend, such as "topright".
    ax : Axes, optional
        The Axes to draw on.
    **graphical
        R's graphical arguments, such as `main` and `col`; see `par`.

    Returns
    -------
    Axes
        The plot.

    See Also
    --------
    MSEP : The values.

    Examples
    --------
    >>> fit = plsr("mpg ~ .", data("mtcars"), scale=True, validation="LOO")
    >>> validationplot(fit, val_type="MSEP").get_legend_handles_labels()[1]
    ['CV', 'adjCV']
    """
    check_components_fit(fit, "validationplot")
    statistic = check_option("val_type", val_type, ("RMSEP", "MSEP", "R2"))
    is_validated = newdata is None and fit.validation is not None
    if estimate is None and is_validated and statistic != "R2":
        estimate = ["CV", "adjCV"]
    errors = _build_error_curves(fit, statistic, estimate, newdata, ncomp, intercept)
    return errors.plot(legendpos, ax=ax, **graphical)


def _build_error_curves(
    fit: ComponentsFit,
    statistic: str,
    estimate: str | Sequence[str] | None,
    newdata: DataLike | None,
    ncomp: Numbers | None,
    intercept: bool,
) -> ErrorCurve | ErrorCurves:
    counts = fit.select_path(ncomp).steps
    if intercept and counts.all():
        counts = np.append(0, counts)
    index = pd.Index(counts, name="ncomp")
    names = _choose_estimates(fit, statistic, estimate, newdata is not None)
    rows = [_compute_statistic(fit, statistic, name, newdata)[counts] for name in names]
    errors: ErrorCurve | ErrorCurves
    if len(names) == 1:
        errors = ErrorCurve(rows[0], index, name=names[0])
    else:
        errors = ErrorCurves(np.array(rows), names, index)
    errors.val_type = statistic
    errors.response_name = fit.design.response_name
    return errors


def _choose_estimates(
    fit: ComponentsFit, statistic: str, estimate: str | Sequence[str] | None, has_test_rows: bool
) -> list[str]:
    is_validated = fit.validation is not None
    if estimate is None:
        if has_test_rows:
            return ["test"]
        return ["CV" if is_validated else "train"]
    choices = [name for name in _ESTIMATES if (statistic, name) != ("R2", "adjCV")]
    requested = np.atleast_1d(estimate).tolist() or [None]
    names = [check_option("estimate", name, ["all", *choices]) for name in requested]
    if "all" not in names:
        return names
    is_available = {"train": True, "test": has_test_rows}
    return [name for name in choices if is_available.get(name, is_validated)]


def _compute_statistic(
    fit: ComponentsFit, statistic: str, estimate: str, newdata: DataLike | None
) -> np.ndarray:
    errors = fit.compute_errors(estimate, newdata)
    if statistic == "RMSEP":
        return np.sqrt(np.maximum(errors, 0))
    if statistic == "R2":
        y = fit.response.y
        if estimate == "test":
            y, _ = fit.evaluate_test_data(newdata)
        return 1 - errors / y.var()
    return errors
