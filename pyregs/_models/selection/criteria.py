"""Cp, AIC, BIC and adjusted R² of the best subsets, on the textbook's scale."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from pyregs._core.float_errors import ignore_float_errors
from pyregs._display.labeled import NamedMatrix
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._models.selection.subsets_fit import SubsetsFit
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import (
    Axes,
    AxesLike,
    get_axes,
    label_axes,
    set_integer_ticks,
    show_figure,
)
from pyregs._plotting.curves import draw_curves, mark_best
from pyregs._validation import check_option

__all__ = ["Criteria", "criteria"]

_MAXIMIZED_CRITERIA = ("R2", "adjR2")
_AXIS_TITLES = frozendict(R2="R²", adjR2="Adjusted R²")


class Criteria(NamedMatrix):
    """The table from `criteria`: a DataFrame indexed by the model's size.

    Attributes
    ----------
    RSS, R2, Cp, AIC, BIC, adjR2 : Series
        Its columns.
    """

    def plot(
        self,
        which: str | Sequence[str] = ("Cp", "BIC", "adjR2"),
        ax: AxesLike | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes | np.ndarray:
        """Draw criteria against the size, with a cross at each optimum.

        Parameters
        ----------
        which : str or sequence of str
            The columns to draw, each in a panel.
        ax : Axes or array of Axes, optional
            The Axes to draw on, one for each panel.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes or ndarray of Axes
            The plot, or its panels.
        """
        names = [check_option("which", name, tuple(self.columns)) for name in np.atleast_1d(which)]
        # The empty model is so much worse that it would compress the scale of the others.
        table = self.iloc[1:] if len(self) > 1 else self
        axes = get_axes(ax, len(names), graphical=graphical)
        for name, axis in zip(names, axes):
            values = table[name].dropna()
            draw_curves(axis, values.index.to_numpy(), {name: values.to_numpy()}, dots=True)
            if len(values):
                column = self[name]
                best_size = column.idxmax() if name in _MAXIMIZED_CRITERIA else column.idxmin()
                mark_best(axis, best_size, column[best_size])
            label_axes(axis, "Number of predictors", _AXIS_TITLES.get(name, name))
            set_integer_ticks(axis)
        return show_figure(axes)


@ignore_float_errors
def criteria(fit: SubsetsFit) -> Criteria:
    """Tabulate RSS, R², Cp, AIC, BIC and adjusted R² of a `regsubsets` fit, by size from 0.

    With p predictors and σ² from the full model, Cp = (RSS + 2pσ²)/n, AIC = Cp/σ² and
    BIC = (RSS + log(n)pσ²)/n, as in *An Introduction to Statistical Learning*. R's versions, on
    other scales, are in ``summary(fit)``.

    Parameters
    ----------
    fit : SubsetsFit
        A fit from `regsubsets`.

    Returns
    -------
    Criteria
        A DataFrame with a `plot`.

    See Also
    --------
    cross_validate : Choose the size by held-out error.

    Examples
    --------
    >>> table = criteria(regsubsets("Balance ~ .", data("Credit"), nvmax=11))
    >>> which_min(table["Cp"]), which_min(table["BIC"]), which_max(table["adjR2"])
    (6, 4, 7)
    """
    if not isinstance(fit, SubsetsFit):
        raise TypeError(f"criteria needs a fit from regsubsets, not {type(fit).__name__}.")
    statistics = fit.get_best_statistics()
    try:
        variance = statistics.estimate_variance()
    except ValueError as error:
        emit_warning(f"Cp, AIC and BIC are NaN. {error}", InferenceWarning)
        variance = np.nan
    n = fit.nobs
    rss = statistics.rss
    sizes = statistics.sizes
    cp = (rss + 2 * sizes * variance) / n
    columns = {
        "RSS": rss,
        "R2": np.where(sizes > 0, statistics.compute_r2(), 0),
        "Cp": cp,
        "AIC": cp / variance,
        "BIC": (rss + np.log(n) * sizes * variance) / n,
        "adjR2": statistics.compute_adjusted_r2(),
    }
    return Criteria(columns, pd.Index(sizes, name="size"), copy=True)
