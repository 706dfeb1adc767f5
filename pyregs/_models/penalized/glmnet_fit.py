"""The result of `glmnet`: its fits at any lambda and gamma."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np

from pyregs._base.call import ModelCall
from pyregs._base.fit import Fit, FoldPredictor
from pyregs._core.elastic_net.problem import ElasticNetResult
from pyregs._core.path import Path
from pyregs._design.design import Design
from pyregs._display.progress import track_progress
from pyregs._exceptions import ConvergenceError, ConvergenceWarning, SeparationWarning, emit_warning
from pyregs._models.penalized.glmnet_folds import GlmnetFoldPredictor, make_fold_solver
from pyregs._models.penalized.glmnet_paths import (
    MIN_GAMMA,
    advance_random_stream,
    align_refits,
    check_gammas,
    interpolate_lambdas,
    refit_path,
    to_path,
)
from pyregs._models.penalized.glmnet_report import GlmnetReport
from pyregs._models.penalized.glmnet_setup import GlmnetSetup
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import AxesLike
from pyregs._typing import MatrixLike, Numbers
from pyregs._validation import check_integer, check_option, choose_new_rows, format_suggestion

__all__ = ["GlmnetFit"]

type PredictionType = Literal["link", "response", "coefficients", "nonzero", "class"]

# R needs these arguments of `glmnet` again to refit. A GlmnetFit keeps its own.
REFIT_ARGUMENTS = ("x", "y", "weights", "offset", "penalty_factor", "lower_limits", "upper_limits")


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetFit(GlmnetReport):
    """An elastic-net path. With one lambda, a field with a value for each lambda is a scalar.

    Attributes
    ----------
    lambda_ : ndarray
        The lambdas, in decreasing order.
    a0 : Series, DataFrame or None
        The intercepts; a row for each of several classes or responses; None for a Cox model.
    beta : DataFrame or dict
        The slopes, in the units of x; a dict for several classes or responses.
    df : ndarray
        The number of columns with a nonzero slope.
    dfmat : DataFrame
        The same for each class or response.
    dev_ratio, deviance : ndarray
        The fraction of the null deviance that is explained, and the deviance.
    nulldev : float
        The deviance of the model with only the intercept and the offset.
    dim : tuple
        The numbers of columns and of lambdas.
    nobs, npasses : int
        The number of rows; and R's sweeps under `thresh`, or else the solver's iterations.
    offset : bool
        Whether the model has an offset.
    classnames : ndarray or None
        The classes or the responses.
    relaxed : GlmnetFit
        The unpenalized refits, if the fit is relaxed.
    """

    maxp: int | None = None

    @classmethod
    def from_setup(
        cls, call: ModelCall, setup: GlmnetSetup, solution: ElasticNetResult | None = None
    ) -> GlmnetFit:
        """Solve `setup`, unless its `solution` is given."""
        if solution is None:
            count = setup.controls.nlambda if setup.lambdas is None else len(setup.lambdas)
            with track_progress("lambdas", count) as advance_progress:
                solution = setup.solve_problem(progress=advance_progress)
        if solution.truncation_reason:
            emit_warning(solution.truncation_reason, ConvergenceWarning)
        return cls(call, setup.design, setup.response, to_path(solution), setup, solution)

    def add_refits(self, maxp: int | None) -> GlmnetFit:
        """Return the relaxed fit."""
        maxp = None if maxp is None else check_integer("maxp", maxp)
        self.design.check_unchanged()
        advance_random_stream(self.setup)
        refits = refit_path(self.setup, self.path, maxp)
        if refits.path is None:
            emit_warning(
                "No active set could be refitted: each has more than maxp columns, or did not "
                "converge. gamma has no effect. Use larger lambdas, or a larger alpha."
            )
        elif refits.has_divergent_set:
            emit_warning(
                "Some active sets have no finite fit without the penalty, as when they separate "
                "the classes. Their refits stop at large coefficients: use gamma above 0.",
                SeparationWarning,
            )
        return replace(self, refits=refits, maxp=maxp)

    @property
    def relaxed(self) -> GlmnetFit:
        if self.refits is None or self.refits.path is None:
            raise AttributeError("This fit has no unpenalized refits. Pass relax=True to glmnet.")
        dev_ratio = self.refits.dev_ratio
        solution = replace(self.solution, dev_ratio=dev_ratio[~np.isnan(dev_ratio)])
        fields = (self.model_call, self.design, self.response, self.refits.path, self.setup)
        return UnpenalizedRefit(*fields, solution, penalized=self)

    def coef(
        self,
        s: Numbers | None = None,
        exact: bool = False,
        *,
        gamma: float | None = None,
        **refit_arguments: Any,
    ) -> Any:
        """Return the coefficients.

        Parameters
        ----------
        s : float or array_like, optional
            The lambdas; by default those of the fit. One that is off the grid is solved exactly.
        exact : bool
            Under `thresh`, refit at `s`, where R's default is to interpolate.
        gamma : float, optional
            For a relaxed fit, gamma * penalized fit + (1 - gamma) * refit. The default is 1.
        **refit_arguments
            R needs `x`, `y`, `weights` and the like again to refit. The fit uses its own.

        Returns
        -------
        Series, DataFrame or dict
            A column for each lambda; a dict of these for several classes or responses.
        """
        check_refit_arguments(refit_arguments)
        path = self.select_path(s, exact, gamma)
        return self.label_coefficients(path, self.response_model.has_intercept, dots=True)

    def predict(
        self,
        newx: MatrixLike | None = None,
        s: Numbers | None = None,
        type: PredictionType = "link",
        exact: bool = False,
        newoffset: MatrixLike | None = None,
        *,
        gamma: float | None = None,
        newdata: MatrixLike | None = None,
        **refit_arguments: Any,
    ) -> Any:
        """Predict at new rows.

        Parameters
        ----------
        newx : DataFrame, array_like or sparse matrix, optional
            The new rows, whose columns are matched by name; by default the fitted rows.
        s : float or array_like, optional
            The lambdas, as in `coef`.
        type : {"link", "response", "coefficients", "nonzero", "class"}
            "response" is the mean, the probability or the relative risk. "nonzero" gives the
            positions of the active columns, from 0; for the ungrouped multinomial, by class.
        exact : bool
            Under `thresh`, refit at `s`, where R's default is to interpolate.
        newoffset : array_like, optional
            The offset of the new rows, if the fit was given `offset`.
        gamma : float, optional
            The weight of the penalized fit against the refit, for a relaxed fit.
        newdata : DataFrame, optional
            Another name for `newx`.
        **refit_arguments
            As in `coef`.

        Returns
        -------
        Series, DataFrame or ndarray
            A column for each lambda. Several classes at several lambdas give (rows, K, lambdas).
        """
        kind = check_option("type", type, ("link", "response", "coefficients", "nonzero", "class"))
        if kind == "coefficients":
            return self.coef(s, exact, gamma=gamma, **refit_arguments)
        check_refit_arguments(refit_arguments)
        path = self.select_path(s, exact, gamma)
        if kind == "nonzero":
            return self._list_active_columns(path)
        return self.predict_path(path, choose_new_rows(newx, newdata), kind, newoffset)

    def plot(
        self,
        xvar: Literal["lambda", "norm", "dev"] = "lambda",
        label: bool = True,
        sign_lambda: int = -1,
        type_coef: Literal["coef", "2norm"] = "coef",
        *,
        gamma: float | None = None,
        standardize: bool = False,
        ax: AxesLike | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> AxesLike:
        """Draw the coefficient paths.

        Parameters
        ----------
        xvar : {"lambda", "norm", "dev"}
            Plot against log(lambda), the L1 norm of the slopes, or the deviance explained.
        label : bool
            Name the curves.
        sign_lambda : {-1, 1}
            The sign of log(lambda).
        type_coef : {"coef", "2norm"}
            For several classes or responses: a panel for each, or the norm of each column's slopes.
        gamma : float, optional
            As in `coef`.
        standardize : bool
            Multiply each slope by the standard deviation of its column.
        ax : Axes or sequence of Axes, optional
            Where to draw; one for each panel.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes or ndarray of Axes
            The panels.
        """
        path = self.select_path(gamma=gamma)
        scales = self.compute_column_scales(path) if standardize else None
        deviance_axis = (self._mix_dev_ratio(gamma), "Fraction of deviance explained")
        x, x_name = self.select_axis(path, xvar, sign_lambda, scales, {"dev": deviance_axis})
        y_name = "Coefficients"
        if check_option("type_coef", type_coef, ("coef", "2norm")) == "2norm":
            squares = sum(path.take_class(index).slopes ** 2 for index in range(path.class_count))
            path = Path(path.steps, np.zeros(len(path.steps)), squares**0.5)
            y_name = "Coefficient 2-norms"
        return self.draw_path(ax, path, x, x_name, label, scales, None, graphical, y_name)

    def select_path(self, s: Any = None, exact: bool = False, gamma: Any = None) -> Path:
        path = super().select_path(s)
        if s is not None and exact and self.setup.uses_sweeps:
            self.design.check_unchanged()
            lambdas = np.unique(np.append(self.tuning_values, path.steps))[::-1]
            path = interpolate_lambdas(self.solve_path(lambdas), path.steps)
        if gamma is None:
            return path
        gammas = check_gammas(gamma)
        if len(gammas) > 1:
            raise ValueError(f"gamma must be one number, not {len(gammas)}.")
        if gammas[0] == 1:
            return path
        return self.get_refits(path).mix_coefficients(path, max(gammas[0], MIN_GAMMA))

    def get_refits(self, path: Path) -> Path:
        """Return the unpenalized refit at each step of `path`, which comes from this fit."""
        if self.refits is None:
            raise ValueError("gamma needs a relaxed fit. Pass relax=True to glmnet.")
        if self.setup.uses_sweeps or np.isin(path.steps, self.tuning_values).all():
            return align_refits(path, self.refits)
        return align_refits(path, self.refits, refit_path(self.setup, path, self.maxp))

    def get_path(self, steps: np.ndarray) -> Path:
        if self.setup.uses_sweeps:
            return interpolate_lambdas(self.path, steps)
        return super().get_path(steps)

    def solve_path(self, lambdas: np.ndarray) -> Path:
        solution = self.setup.replace_lambdas(lambdas).solve_problem(self.solution)
        if solution.truncation_reason:
            raise ConvergenceError(solution.truncation_reason)
        return to_path(solution)

    def refit_design(self, design: Design) -> GlmnetFit:
        setup = (
            self.setup if self.setup.uses_sweeps else self.setup.replace_lambdas(self.path.steps)
        )
        return GlmnetFit.from_setup(self.model_call, setup.replace_design(design))

    def make_fold_predictor(self, fold_codes: np.ndarray) -> FoldPredictor:
        solver = make_fold_solver(self.setup, fold_codes)
        return GlmnetFoldPredictor(self, fold_codes, self.setup, solver)

    def _mix_dev_ratio(self, gamma: float | None) -> np.ndarray:
        """Mix the fractions of deviance explained as R does: linearly, like the coefficients."""
        penalized = self.solution.dev_ratio
        if gamma is None or self.refits is None or self.refits.path is None:
            return penalized
        refitted = np.interp(
            -self.tuning_values, -self.refits.path.steps, self.relaxed.solution.dev_ratio
        )
        return gamma * penalized + (1 - gamma) * refitted

    def _list_active_columns(self, path: Path) -> Any:
        if path.class_count > 1 and not self.setup.family.is_grouped:
            return {
                name: self._list_active_columns(path.take_class(index))
                for index, name in enumerate(np.asarray(self.classnames).tolist())
            }
        columns, masks = path.find_active_sets()
        active_sets = [columns[mask] for mask in masks.T]
        return active_sets[0] if len(active_sets) == 1 else active_sets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UnpenalizedRefit(GlmnetFit):
    """The field `relaxed` of a relaxed fit: the refit of the active set at each lambda."""

    penalized: GlmnetFit

    def get_path(self, steps: np.ndarray) -> Path:
        return self.penalized.get_refits(self.penalized.get_path(steps))

    def solve_path(self, lambdas: np.ndarray) -> Path:
        return self.get_path(lambdas)

    def refit_design(self, design: Design) -> GlmnetFit:
        return self.penalized.refit_design(design).add_refits(self.penalized.maxp).relaxed

    make_fold_predictor = Fit.make_fold_predictor


def check_refit_arguments(arguments: dict[str, Any]) -> None:
    """Raise for a keyword argument that is not one of REFIT_ARGUMENTS."""
    for name in arguments.keys() - REFIT_ARGUMENTS:
        names = ("newx", "newdata", "newoffset", "s", "type", "exact", "gamma", *REFIT_ARGUMENTS)
        hint = " Write s= for the lambdas." if name.startswith("lambda") else ""
        raise TypeError(f"There is no argument {name!r}.{hint or format_suggestion(name, names)}")
