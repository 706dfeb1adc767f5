"""Bonferroni tests of the studentized residuals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from pyregs._base.result import Result
from pyregs._diagnostics.influence import compute_studentized_residuals
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedVector
from pyregs._display.report import Block
from pyregs._inference.projection import check_residual_df
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._models.linear.interface import select_row_values
from pyregs._numbers import format_number, round_significant
from pyregs._typing import VectorLike
from pyregs._validation import check_integer, check_scalar

__all__ = ["OutlierTest", "outlierTest"]

P_VALUE_DIGITS = 5


@dataclass(frozen=True, eq=False, repr=False)
class OutlierTest(Result):
    """The result of `outlierTest`.

    Attributes
    ----------
    rstudent, p, bonf_p : pandas.Series
        The studentized residuals of the reported rows, their p-values, and n times those. As in
        R, a Bonferroni p-value above 1 prints as NA.
    signif : bool
        Whether any row is significant. If not, the most extreme row is reported.
    cutoff : float
        The significance level.
    """

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool
    cutoff: float

    def _build_blocks(self) -> list[Block]:
        columns = {"rstudent": self.rstudent.to_numpy()}
        adjusted = self.bonf_p.where(self.bonf_p <= 1)
        for name, values in (("unadjusted p-value", self.p), ("Bonferroni p", adjusted)):
            columns[name] = [round_significant(value, P_VALUE_DIGITS) for value in values]
        table = format_matrix(pd.DataFrame(columns, self.rstudent.index))
        if self.signif:
            return table
        heading = f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}"
        return [f"{heading}\nLargest |rstudent|:", *table]


def compute_outlier_p_values(
    fit: LinearModelFit, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the p-values of the studentized `residuals`, and their Bonferroni multiples."""
    # As in car, glm_nb has t tests although glm does not.
    df = np.inf if fit.is_glm and not fit.shape_parameter_count else fit.df_residual - 1
    p_values = 2 * special.stdtr(df, -np.abs(residuals))
    return p_values, p_values * np.count_nonzero(~np.isnan(residuals))


def outlierTest(
    fit: LinearModelFit,
    cutoff: float = 0.05,
    n_max: float = 10,
    order: bool = True,
    labels: VectorLike | None = None,
) -> OutlierTest:
    """Test each row for a shift in its mean, as car's ``outlierTest``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm`, `glm_nb` or `rlm`.
    cutoff : float
        The Bonferroni p-value up to which a row is reported. It may be infinite.
    n_max : float
        The maximum number of reported rows. It may be infinite.
    order : bool
        Whether to sort the rows by their p-values.
    labels : array-like, optional
        A label for each row, in place of the data's index.

    Returns
    -------
    OutlierTest
        The significant rows, or else the most extreme one.

    See Also
    --------
    qqPlot : A plot of the same residuals.

    Examples
    --------
    >>> outlierTest(lm("prestige ~ income + education", data("Duncan")))
    No Studentized residuals with Bonferroni p < 0.05
    Largest |rstudent|:
             rstudent unadjusted p-value Bonferroni p
    minister 3.134519          0.0031772      0.14297
    """
    check_residual_df(check_linear_fit(fit, "outlierTest"), "outlierTest", 2)
    cutoff = cutoff if cutoff == np.inf else check_scalar("cutoff", cutoff, 0)
    max_count = None if n_max == np.inf else check_integer("n_max", n_max, 1)
    index = pd.Index(fit.design.rows.labels)
    if labels is not None:
        index = pd.Index(select_row_values(fit.design, "labels", labels))
    warn_if_perfect_fit(fit)
    residuals = np.where(fit.get_prior_weights() > 0, compute_studentized_residuals(fit), np.nan)
    p_values, adjusted = compute_outlier_p_values(fit, residuals)
    by_size = np.argsort(-np.abs(residuals), kind="stable")
    rows = by_size if order else np.arange(len(residuals))
    rows = rows[adjusted[rows] <= cutoff][:max_count]
    is_significant = bool(len(rows))
    if not is_significant:
        rows = by_size[:1]
    return OutlierTest(
        rstudent=NamedVector(residuals[rows], index[rows]),
        p=NamedVector(p_values[rows], index[rows]),
        bonf_p=NamedVector(adjusted[rows], index[rows]),
        signif=is_significant,
        cutoff=cutoff,
    )
