"""Several deletion diagnostics at once."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from pyregs._base.result import Result
from pyregs._diagnostics.abbreviation import abbreviate_names
from pyregs._diagnostics.influence import (
    compute_coefficient_changes,
    compute_covariance_ratios,
    compute_deviance_scale,
    compute_dfbetas,
    compute_dffits,
    label_used_rows,
)
from pyregs._display.blocks import format_labels, format_matrix, format_vector, truncate_items
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block, Grid, wrap_call
from pyregs._inference.projection import check_residual_df
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._numbers import format_numbers, round_as_r
from pyregs._validation import check_integer

__all__ = [
    "Influence",
    "InfluenceMeasures",
    "InfluenceSummary",
    "influence",
    "influence_measures",
    "lm_influence",
]

# The last columns of the table, each with its value for an excluded row.
_ROW_MEASURES = frozendict({"dffit": np.nan, "cov.r": 1.0, "cook.d": np.nan, "hat": 0.0})
# The multiple of its typical size above which R flags a measure.
FLAG_FACTOR = 3


@dataclass(frozen=True, eq=False, repr=False)
class Influence(Result):
    """The quantities that `influence` and `lm_influence` return.

    Attributes
    ----------
    hat : pandas.Series
        The leverages.
    coefficients : pandas.DataFrame or None
        The coefficients minus those of the fit without each row.
    sigma : pandas.Series
        The residual standard deviation of the fit without each row.
    wt_res : pandas.Series
        The weighted residuals, which for a glm are the deviance residuals.
    dev_res, pear_res : pandas.Series or None
        The deviance and Pearson residuals, from `influence` of a glm.
    """

    hat: pd.Series
    coefficients: pd.DataFrame | None
    sigma: pd.Series
    wt_res: pd.Series
    dev_res: pd.Series | None = None
    pear_res: pd.Series | None = None

    def _build_blocks(self) -> list[Block]:
        residual_names = ["wt_res"] if self.dev_res is None else ["dev_res", "pear_res"]
        blocks: list[Block] = []
        for name in ("hat", "coefficients", "sigma", *residual_names):
            if (values := getattr(self, name)) is not None:
                body = format_matrix(values) if values.ndim == 2 else format_vector(values)
                blocks += [f"${name}", *body, ""]
        return blocks


def _build_influence(fit: LinearModelFit, do_coef: bool, **residuals: pd.Series) -> Influence:
    changes = label_used_rows(fit, compute_coefficient_changes(fit), fill=0) if do_coef else None
    return Influence(
        hat=label_used_rows(fit, fit.leverage, fill=0),
        coefficients=changes,
        sigma=label_used_rows(fit, fit.compute_deletion_scales(), compute_deviance_scale(fit)),
        wt_res=label_used_rows(fit, fit.compute_residuals("deviance")),
        **residuals,
    )


def lm_influence(fit: LinearModelFit, do_coef: bool = True) -> Influence:
    """Return the quantities behind the deletion diagnostics, as R's ``lm.influence``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    do_coef : bool
        Whether to compute the changes in the coefficients.

    Returns
    -------
    Influence
        The fields `hat`, `coefficients`, `sigma` and `wt_res`.

    See Also
    --------
    influence_measures : The diagnostics themselves.

    Examples
    --------
    >>> lm_influence(lm("mpg ~ wt", data("mtcars"))).sigma.idxmin()
    'Fiat 128'
    """
    return _build_influence(check_linear_fit(fit, "lm_influence"), do_coef)


def influence(fit: LinearModelFit, do_coef: bool = True) -> Influence:
    """Return `lm_influence`, with both kinds of residuals for a glm, as R's ``influence``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    do_coef : bool
        Whether to compute the changes in the coefficients.

    Returns
    -------
    Influence
        For a glm, it also has the fields `dev_res` and `pear_res`.

    See Also
    --------
    influence_measures : The diagnostics themselves.

    Examples
    --------
    >>> influence(glm("am ~ wt", binomial, data("mtcars"))).pear_res.idxmin()
    'Toyota Corona'
    """
    if not check_linear_fit(fit, "influence").is_glm:
        return _build_influence(fit, do_coef)
    return _build_influence(
        fit,
        do_coef,
        dev_res=label_used_rows(fit, fit.compute_residuals("deviance")),
        pear_res=label_used_rows(fit, fit.compute_residuals("pearson")),
    )


def _format_heading(title: str, call: str) -> str:
    """R wraps the call, and then joins its lines."""
    return f"{title} of\n\t {wrap_call(call).replace('\n', '  ')} :"


class InfluenceSummary(NamedMatrix):
    """The flagged rows of `InfluenceMeasures`, as a DataFrame that prints a mark on each flag.

    Attributes
    ----------
    is_inf : pandas.DataFrame
        Whether each value is flagged.
    call : str
        The call of the fit.
    """

    _metadata: ClassVar[list[str]] = ["is_inf", "call", "_decimals"]
    is_inf: Any = None
    call = ""
    _decimals = 2

    def _build_blocks(self) -> list[Block]:
        heading = _format_heading("Potentially influential observations", self.call)
        if self.empty:
            return [heading, "NONE"]
        if self.is_inf is None or self.is_inf.shape != self.shape:
            return super()._build_blocks()
        rows, note = truncate_items(len(self), "rows")
        values = self.to_numpy()[rows]
        cells = format_numbers(round_as_r(values.ravel(), self._decimals), missing="NaN")
        padded = np.strings.rjust(cells, max(map(len, cells))).reshape(values.shape)
        marked = padded + np.where(self.is_inf.to_numpy()[rows], "_*", "")
        grid = Grid(format_labels(self.index[rows]), list(self.columns), marked.T.tolist(), "left")
        return [heading + "\n", grid, *note]


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceMeasures(Result):
    """The table that `influence_measures` returns.

    Attributes
    ----------
    infmat : pandas.DataFrame
        For each row: `dfbetas`, `dffits`, `covratio`, `cooks_distance` and `hatvalues`.
    is_inf : pandas.DataFrame
        Whether each value exceeds its threshold; False where it is NaN.
    call : str
        The call of the fit.
    """

    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: str

    def summary(self, digits: int = 2) -> InfluenceSummary:
        """Return the rows that any measure flags.

        Parameters
        ----------
        digits : int
            The number of decimals that are printed.

        Returns
        -------
        InfluenceSummary
            Those rows of `infmat`.
        """
        is_flagged = self.is_inf.to_numpy().any(axis=1)
        table = InfluenceSummary(self.infmat[is_flagged])
        table.is_inf = self.is_inf[is_flagged]
        table.call = self.call
        table._decimals = check_integer("digits", digits)
        return table

    def _build_blocks(self) -> list[Block]:
        table = self.infmat.assign(inf=np.where(self.is_inf.any(axis=1), "*", " "))
        heading = _format_heading("Influence measures", self.call) + "\n"
        return [heading, *format_matrix(table, digits=3)]


def influence_measures(fit: LinearModelFit) -> InfluenceMeasures:
    """Return all deletion diagnostics, and flag the large ones, as R's ``influence.measures``.

    With n rows and k coefficients, the flags are for ``|dfbetas| > 1``, ``|dffits| > 3 sqrt(k /
    (n - k))``, ``|1 - covratio| > 3 k / (n - k)``, a Cook's distance above the median of
    F(k, n - k), and a leverage above 3 k / n.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.

    Returns
    -------
    InfluenceMeasures
        Its `summary` has only the flagged rows.

    See Also
    --------
    influencePlot : A plot of three of these measures.

    Examples
    --------
    >>> summary(influence_measures(lm("mpg ~ wt", data("mtcars")))).index[:3].tolist()
    ['Cadillac Fleetwood', 'Lincoln Continental', 'Chrysler Imperial']
    """
    check_residual_df(check_linear_fit(fit, "influence_measures"), "influence_measures")
    names = [name.replace("(Intercept)", "1_") for name in fit.coefficient_labels[~fit.is_aliased]]
    columns = [*(f"dfb.{name}" for name in abbreviate_names(names)), *_ROW_MEASURES]
    values = np.column_stack(
        [
            compute_dfbetas(fit),
            compute_dffits(fit),
            compute_covariance_ratios(fit),
            fit.compute_cooks_distance(),
            fit.leverage,
        ]
    )
    table = label_used_rows(fit, values, [*[0.0] * fit.rank, *_ROW_MEASURES.values()], columns)
    odds = fit.rank / fit.df_residual
    centers = [*[0] * fit.rank, 0, 1, 0, 0]
    thresholds = [
        *[1] * fit.rank,
        FLAG_FACTOR * odds**0.5,
        FLAG_FACTOR * odds,
        special.fdtri(fit.rank, fit.df_residual, 0.5),
        FLAG_FACTOR * fit.rank / fit.nobs,
    ]
    return InfluenceMeasures(table, (table - centers).abs() > thresholds, fit.call)
