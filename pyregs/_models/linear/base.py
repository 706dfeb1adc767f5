"""`LinearModelFit`: the fields that lm, glm, glm_nb and rlm share. See also `interface`."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from scipy import linalg

from pyregs._base.fit import compute_linear_predictor
from pyregs._base.response_model import ResponseModel, get_response_model
from pyregs._core.path import Path
from pyregs._design.from_formula import FormulaDesign
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._exceptions import DataError, RankDeficiencyWarning, emit_warning
from pyregs._formula.terms import Formula
from pyregs._models.linear.interface import LinearModelInterface
from pyregs._typing import Selector
from pyregs._validation import format_items

__all__ = ["LinearModelFit"]

# Above this leverage, the closed form of a leave-one-out residual loses too many digits.
MAX_LOO_LEVERAGE = 1 - 1e-6


class TermSelection(Protocol):
    """The search that chose a fit's terms, which resampling repeats."""

    @property
    def path(self) -> pd.DataFrame: ...

    def select_design(
        self, fit: LinearModelFit, train: np.ndarray, test: np.ndarray
    ) -> FormulaDesign:
        """Return the design, on all rows, of the terms that a search of `train` selects."""


@dataclass(frozen=True, eq=False, repr=False)
class LinearModelFit(LinearModelInterface):
    """The base class of the fits of `lm`, `glm`, `glm_nb` and `rlm`.

    Attributes
    ----------
    coefficients : pandas.Series
        An aliased coefficient is NaN.
    fitted_values, residuals : pandas.Series
        As in R, the residuals of a glm are its working residuals.
    deviance : float
        For a linear model, the weighted residual sum of squares.
    rank, df_residual, nobs : int
        The numbers of estimated coefficients, of residual degrees of freedom, and of rows.
    family : Family
        ``gaussian()`` for a linear model.
    formula, call : str
        The formula with its dot expanded, and the text of the call.
    model, x : pandas.DataFrame
        The model frame and the model matrix.
    y, offset, effects : pandas.Series
        The response, the offset or None, and R's orthogonal effects.
    term_labels : list of str
        R's ``attr(terms(fit), "term.labels")``.
    assign : numpy.ndarray
        For each coefficient, the number of its term from 1; 0 for the intercept.
    xlevels, contrasts : dict
        The levels and the contrasts of each factor.
    steps : pandas.DataFrame
        For a fit from `step`, the path of the search: R's ``$anova``.
    """

    selection: TermSelection | None = field(default=None, kw_only=True)

    _hints: ClassVar[dict[str, str]] = {
        **dict.fromkeys(
            ("r_squared", "adj_r_squared", "sigma", "fstatistic"), " It is a field of summary(fit)."
        ),
        "fit": " Write fitted_values in full.",
        "res": " Write residuals in full.",
        "df": " Write df_residual in full.",
        "na_action": " The labels of the fitted rows are in model.index.",
        "terms": " The names of the terms are in term_labels.",
        "qr": " Use numpy.linalg.qr(fit.x).",
    }

    @property
    def coefficients(self) -> pd.Series:
        return NamedVector(self.estimates, self.coefficient_labels, copy=False)

    @property
    def fitted_values(self) -> pd.Series:
        return self.label_field(self.mu)

    @property
    def residuals(self) -> pd.Series:
        return self.label_field(self.compute_residuals("working"))

    @property
    def formula(self) -> Formula:
        frame = self.design.frame
        return Formula(frame.terms.written, frame.formula.captured)

    @property
    def model(self) -> pd.DataFrame:
        return self.design.frame.to_frame()

    @property
    def x(self) -> pd.DataFrame:
        labels = self.design.rows.labels
        return pd.DataFrame(self.build_model_matrix(), labels, self.coefficient_labels, copy=False)

    @property
    def y(self) -> pd.Series:
        return self.label_field(self.response.y)

    @property
    def offset(self) -> pd.Series | None:
        return None if self.design.offset is None else self.label_field(self.design.offset)

    @property
    def effects(self) -> pd.Series:
        is_used = self.get_prior_weights() > 0
        root_weights = np.sqrt(self.get_working_weights()[is_used])
        target = self.design.subtract_offset(self.eta + self.compute_residuals("working"))
        effects = root_weights * target[is_used]
        if self.rank:
            x = root_weights[:, None] * self.build_model_matrix()[is_used][:, ~self.is_aliased]
            (reflectors, scales), _ = linalg.qr(x, mode="raw")
            effects = linalg.lapack.dormqr("L", "T", reflectors, scales, effects, 1)[0]
        labels = [*self.coefficient_labels[~self.is_aliased], *[""] * self.df_residual]
        return NamedVector(effects, labels)

    @property
    def xlevels(self) -> dict[str, list[str]]:
        return self.design.xlevels

    @property
    def contrasts(self) -> dict[str, str | pd.DataFrame]:
        return self.design.contrasts

    @property
    def steps(self) -> pd.DataFrame:
        if self.selection is None:
            raise AttributeError("Only a fit that step() returns has the field 'steps'.")
        return NamedMatrix(self.selection.path, copy=True)

    def coef(self, complete: bool = True) -> pd.Series:
        """Return the coefficients.

        Parameters
        ----------
        complete : bool, optional
            Whether to include aliased coefficients, as NaN.

        Returns
        -------
        pandas.Series
            The estimates, by name.
        """
        return self.coefficients if complete else NamedVector(self.coefficients.dropna())

    def fitted(self) -> pd.Series:
        """Return the fitted means.

        Returns
        -------
        pandas.Series
            Under ``na_action="exclude"``, NaN for the dropped rows.
        """
        return self.label_rows(self.mu)

    @abstractmethod
    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Return confidence limits for the coefficients.

        Parameters
        ----------
        parm : str, int or array_like, optional
            Names of coefficients, or their indices from 0. The default is all.
        level : float, optional
            The confidence level.

        Returns
        -------
        pandas.DataFrame
            The lower and upper limit of each coefficient.
        """

    # The interface of `Fit`, for resampling.

    @property
    def response_model(self) -> ResponseModel:
        return get_response_model(self.family)

    def get_path(self, steps: np.ndarray) -> Path:
        return Path(steps, np.array([self.solution.intercept]), self.solution.slopes[:, None])

    def predict_test_rows(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        design = self.design
        if self.selection is not None:
            design = self.selection.select_design(self, train, test)
        design.check_levels_seen(train)
        training_design, rows = design.split_rows(train, test)
        assert isinstance(training_design, FormulaDesign)
        fit = self.refit_design(training_design)
        fit.warn_about_convergence("The fit to a training set")
        if fit.find_nonestimable_rows(rows).any():
            emit_warning(
                "The fit to a training set is rank-deficient, and its predictions for some "
                "held-out rows are not estimable. Aliased coefficients count as 0.",
                RankDeficiencyWarning,
            )
        return compute_linear_predictor(fit.get_path(self.tuning_values), rows)

    def compute_loo_residuals(self) -> np.ndarray | None:
        is_fixed_projection = (
            self.family.is_least_squares
            and self.is_maximum_likelihood
            and self.selection is None
            and self.design.has_fixed_span
        )
        if not is_fixed_projection or self.leverage.max() >= MAX_LOO_LEVERAGE:
            return None
        return self.compute_residuals("response") / (1 - self.leverage)


def check_linear_fit(fit: Any, function: str) -> LinearModelFit:
    """Return `fit`, or raise TypeError unless it is a `LinearModelFit`."""
    if not isinstance(fit, LinearModelFit):
        hint = ""
        if hasattr(fit, "fits"):
            hint = " Fit one response at a time, or for diagnostics use fit.fits[name]."
        raise TypeError(f"{function} needs a fit from lm or glm, not {type(fit).__name__}.{hint}")
    return fit


def check_rank(fit: LinearModelFit, singular_ok: bool) -> None:
    """Raise for aliased columns unless `singular_ok`, and warn of nearly aliased ones."""
    if not singular_ok and fit.is_aliased.any():
        aliased = format_items(fit.coefficient_labels[fit.is_aliased])
        raise DataError(f"The fit is singular: {aliased} is collinear with earlier columns.")
    if len(indices := fit.solution.near_aliased_indices):
        emit_warning(
            f"R would drop {format_items(fit.design.names[index] for index in indices)} as "
            "collinear with earlier columns. pyregs keeps a column unless rounding error explains "
            "it. If this is a rounded copy of other columns, remove it.",
            RankDeficiencyWarning,
        )
