"""Principal component analysis."""

from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import accept_positional_data
from pyregs._base.fit import label_fitted_rows, label_values
from pyregs._base.result import Result
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.scaling import compute_column_norms, whiten_columns
from pyregs._core.principal_axes import compute_principal_axes
from pyregs._design.design import Design
from pyregs._design.inputs import build_design
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block
from pyregs._display.unnamed_vector import format_unnamed_vector
from pyregs._exceptions import DataError, FormulaError
from pyregs._frames.scope import Scope
from pyregs._frames.table import Table, is_table
from pyregs._models.numeric_predictors import check_numeric_predictors
from pyregs._numbers import format_numbers, round_as_r
from pyregs._plotting.arguments import StyleArguments
from pyregs._plotting.bars import draw_counts
from pyregs._plotting.canvas import Axes, get_axes, label_axes, set_integer_ticks, show_figure
from pyregs._plotting.curves import draw_curves
from pyregs._typing import DataLike, MatrixLike, RowValues, VectorLike
from pyregs._validation import (
    align_by_name,
    check_integer,
    check_option,
    check_scalar,
    check_vector,
    format_items,
    reject_position,
)

__all__ = ["PrcompFit", "PrcompSummary", "prcomp"]

_DEFAULT_PLOTTED_COMPONENTS = 10
_PROPORTION_DECIMALS = 5
_SUMMARY_DIGITS = 4


@accept_positional_data
def prcomp(
    x: MatrixLike | str | None = None,
    retx: bool = True,
    center: bool | VectorLike = True,
    scale: bool | VectorLike = False,
    tol: float | None = None,
    rank: int | None = None,
    *,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> PrcompFit:
    """Find the principal components of numeric columns, as R's ``prcomp`` does.

    Variances have the divisor n − 1. As in R, the sign of each component is LAPACK's, and can
    differ between machines.

    Parameters
    ----------
    x : DataFrame, array-like or str
        Numeric columns, or a formula with no response, which its data may follow.
    retx : bool
        Has no effect: the scores are always available.
    center : bool or array-like
        Subtract the column means, or these values.
    scale : bool or array-like
        Divide the centered columns by their standard deviations, or by these values. Without
        centering, the standard deviation is taken about 0.
    tol : float, optional
        Omit the components whose standard deviation is at most `tol` times the first one's.
    rank : int, optional
        The largest number of components.
    formula : str, optional
        A formula with no response, in place of `x`.
    data : DataFrame or dict, optional
        The variables of the formula.
    subset, na_action : optional
        As in `lm`.

    Returns
    -------
    PrcompFit
        The standard deviations, the rotation and the scores.

    See Also
    --------
    pcr : Regression on the principal components.

    Examples
    --------
    >>> summary(prcomp(data("USArrests"), scale=True))
    Importance of components:
                              PC1    PC2     PC3     PC4
    Standard deviation     1.5749 0.9949 0.59713 0.41645
    Proportion of Variance 0.6201 0.2474 0.08914 0.04336
    Cumulative Proportion  0.6201 0.8675 0.95664 1.00000
    """
    design = _build_unsupervised_design(x, formula, data, subset, na_action, Scope())
    root_df = max(len(design.x) - 1, 1) ** 0.5
    z, centers = _center_columns(design, center)
    scales = _compute_scales(design, z, scale, root_df)
    if scales is not None:
        z /= scales
    singular_values, axes = compute_principal_axes(z)

    count = len(singular_values)
    if rank is not None:
        reject_position("rank", rank, "a number of components")
        count = min(count, check_integer("rank", rank, 1))
    if tol is not None:
        threshold = check_scalar("tol", tol, 0) * singular_values[0]
        count = min(count, int(np.count_nonzero(singular_values > threshold)))
    axes = axes[:, :count]
    return PrcompFit(design, singular_values / root_df, axes, z @ axes, centers, scales)


def _build_unsupervised_design(
    x: MatrixLike | str | None,
    formula: str | None,
    data: DataLike | None,
    subset: RowValues | None,
    na_action: str | None,
    scope: Scope,
) -> Design:
    if x is None and formula is None:
        raise TypeError('prcomp needs numeric columns as x, or a formula such as "~ a + b".')
    has_formula = x is None or isinstance(x, str)
    placeholder_response = None
    if not has_formula:
        if not isinstance(x, np.ndarray | pd.DataFrame) and is_table(x):
            x = Table(x, "x").to_frame()
        placeholder_response = np.zeros(np.shape(x)[:1])
    arguments = {"x": x, "y": placeholder_response, "formula": formula, "data": data}
    design = build_design(arguments | {"subset": subset, "na_action": na_action}, scope)
    if has_formula and design.y is not None:
        raise FormulaError('The formula of prcomp cannot have a response. Write "~ a + b".')
    return check_numeric_predictors(design, "prcomp")


def _center_columns(
    design: Design, center: bool | VectorLike
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return a centered copy of x, and the subtracted values if there are any."""
    if isinstance(center, bool | np.bool):
        z, means, _ = whiten_columns(design.x, None, bool(center))
        return z, means if center else None
    centers = _check_column_values("center", center, design)
    return design.x - centers, centers


def _compute_scales(
    design: Design, z: np.ndarray, scale: bool | VectorLike, root_df: float
) -> np.ndarray | None:
    if not isinstance(scale, bool | np.bool):
        scales = _check_column_values("scale", scale, design)
    elif scale:
        scales = compute_column_norms(z) / root_df
    else:
        return None
    if not scales.all():
        names = format_items(design.names[index] for index in np.flatnonzero(scales == 0))
        raise DataError(
            f"scale cannot give unit variance to {names}, whose scale is 0. "
            "Leave out the constant columns."
        )
    return scales


def _check_column_values(argument: str, values: VectorLike, design: Design) -> np.ndarray:
    vector = check_vector(argument, align_by_name(argument, values, design.names))
    if len(vector) != len(design.names):
        raise ValueError(
            f"{argument} must be True, False, or a value for each of the {len(design.names)} "
            f"columns, but has length {len(vector)}."
        )
    return vector


@dataclass(frozen=True, eq=False, repr=False)
class PrcompFit(Result):
    """The principal components that `prcomp` found.

    Attributes
    ----------
    sdev : ndarray
        The standard deviation of every component, including those that `tol` or `rank` omits.
    rotation : DataFrame
        The loadings, with a column for each component.
    x : DataFrame or ndarray
        The scores of the fitted rows.
    center, scale : Series or False
        The values that were subtracted from the columns, and that divided them.
    """

    _design: Design
    _sdev: np.ndarray
    _axes: np.ndarray
    _scores: np.ndarray
    _centers: np.ndarray | None
    _scales: np.ndarray | None

    @property
    def sdev(self) -> np.ndarray:
        return self._sdev.copy()

    @property
    def rotation(self) -> pd.DataFrame:
        labels = self._design.get_labels(False)
        return NamedMatrix(self._axes, labels, self._component_names, copy=True)

    @property
    def x(self) -> pd.DataFrame | np.ndarray:
        return label_fitted_rows(self._design.rows, self._scores, self._component_names)

    @property
    def center(self) -> pd.Series | Literal[False]:
        return self._label_columns(self._centers)

    @property
    def scale(self) -> pd.Series | Literal[False]:
        return self._label_columns(self._scales)

    def predict(self, newdata: MatrixLike | None = None) -> pd.DataFrame | np.ndarray:
        """Compute the scores of new rows.

        Parameters
        ----------
        newdata : DataFrame or array-like, optional
            The rows, matched by name if the fit's columns have names. The default is the fitted
            rows.

        Returns
        -------
        DataFrame or ndarray
            A column for each component.
        """
        if newdata is None:
            return self.x
        rows = self._design.build_new_rows(newdata)
        z = rows.x if self._centers is None else rows.x - self._centers
        if self._scales is not None:
            z = z / self._scales
        return label_values(z @ self._axes, rows.index, self._component_names)

    def summary(self) -> PrcompSummary:
        """Tabulate the variance that the components explain.

        Returns
        -------
        PrcompSummary
            The fields of the fit, and `importance`.
        """
        return PrcompSummary(
            self._design, self._sdev, self._axes, self._scores, self._centers, self._scales
        )

    def plot(
        self,
        npcs: int | None = None,
        type: Literal["barplot", "lines"] = "barplot",
        *,
        ax: Axes | None = None,
        **graphical: Unpack[StyleArguments],
    ) -> Axes:
        """Draw the variances of the first components, as R's ``screeplot`` does.

        Parameters
        ----------
        npcs : int, optional
            The number of components. The default is at most 10.
        type : {"barplot", "lines"}
            Bars, or points joined by lines.
        ax : Axes, optional
            The Axes to draw on.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        plot_type = check_option("type", type, ("barplot", "lines"))
        count = _DEFAULT_PLOTTED_COMPONENTS
        if npcs is not None:
            count = check_integer("npcs", npcs, 1, len(self._sdev))
        variances = self._sdev[:count] ** 2
        numbers = np.arange(1, len(variances) + 1)
        (axis,) = axes = get_axes(ax, graphical=graphical)
        if plot_type == "barplot":
            draw_counts(axis, variances, [str(number) for number in numbers])
        else:
            draw_curves(axis, numbers, {"Variances": variances}, dots=True)
            set_integer_ticks(axis)
        label_axes(axis, "Component", "Variances")
        return show_figure(axes)

    @property
    def _component_names(self) -> list[str]:
        return _make_component_names(self._axes.shape[1])

    def _label_columns(self, values: np.ndarray | None) -> pd.Series | Literal[False]:
        if values is None:
            return False
        return NamedVector(values, self._design.get_labels(False), copy=True)

    def _build_blocks(self) -> list[Block]:
        column_count, component_count = self._axes.shape
        return [
            f"Standard deviations (1, .., p={len(self._sdev)}):",
            *format_unnamed_vector(format_numbers(self._sdev)),
            f"\nRotation (n x k) = ({column_count} x {component_count}):",
            *format_matrix(self.rotation),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class PrcompSummary(PrcompFit):
    """The summary of a `prcomp` fit, which also has the fit's fields.

    Attributes
    ----------
    importance : DataFrame
        For each component, its standard deviation, and its proportion and the cumulative
        proportion of the variance. As in R, the proportions are rounded to 5 decimals.
    """

    @property
    @ignore_float_errors
    def importance(self) -> pd.DataFrame:
        relative_variances = (self._sdev / self._sdev[0]) ** 2
        proportions = relative_variances / relative_variances.sum()
        rows = [
            self._sdev,
            round_as_r(proportions, _PROPORTION_DECIMALS),
            round_as_r(proportions.cumsum(), _PROPORTION_DECIMALS),
        ]
        labels = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]
        return NamedMatrix(np.array(rows), labels, _make_component_names(len(self._sdev)))

    def _build_blocks(self) -> list[Block]:
        count = self._axes.shape[1]
        heading = "Importance of components:"
        if count < len(self._sdev):
            heading = f"Importance of first k={count} (out of {len(self._sdev)}) components:"
        return [heading, *format_matrix(self.importance.iloc[:, :count], _SUMMARY_DIGITS)]


def _make_component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]
