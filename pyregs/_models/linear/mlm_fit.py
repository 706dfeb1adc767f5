"""`MlmFit`: linear models of several responses on the same columns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.result import Result
from pyregs._design.from_formula import FormulaDesign
from pyregs._design.response import Response, build_matrix_response
from pyregs._display.labeled import AnovaTable, NamedMatrix, NamedVector
from pyregs._display.report import Block, Grid, wrap_call
from pyregs._formula.terms import Formula
from pyregs._frames.values import Matrix
from pyregs._models.linear.coefficients import build_covariance
from pyregs._models.linear.interface import ResidualType
from pyregs._models.linear.lm_fit import LmFit, solve_design
from pyregs._models.linear.manova import (
    MultivariateTest,
    build_multivariate_table,
    compare_multivariate_fits,
    compute_residual_products,
)
from pyregs._models.linear.summaries import LmSummary
from pyregs._numbers import format_numbers
from pyregs._typing import DataLike, Selector, VectorLike
from pyregs._validation import check_option, resolve_indices

__all__ = ["MlmFit", "MlmSummary"]


def fit_each_response(call: ModelCall, design: FormulaDesign) -> MlmFit:
    assert isinstance(design.y, Matrix)
    columns = build_matrix_response(design).y.T
    fits: dict[str, LmFit] = {}
    for number, (name, y) in enumerate(zip(design.y.names, columns, strict=True), 1):
        if name in ("", str(number)) or name in fits:
            name = f"Y{number}"
        response = Response(np.ascontiguousarray(y), design.weights)
        response_design = replace(design, y=response.y, response_name=name)
        fits[name] = LmFit(call, response_design, response, solve_design(design, response))
    return MlmFit(call, design, fits)


@dataclass(frozen=True, eq=False, repr=False)
class MlmFit(Result):
    """A linear model with several responses, from ``lm("cbind(a, b) ~ x")``.

    Attributes
    ----------
    coefficients, fitted_values, residuals : pandas.DataFrame
        A column for each response. A response without a name is called Y1, Y2 and so on.
    deviance : pandas.Series
        The residual sum of squares of each response.
    rank, df_residual, nobs : int
        As in `LinearModelFit`.
    formula, call : str
        As in `LinearModelFit`.
    model, x : pandas.DataFrame
        The model frame and the model matrix.
    fits : dict of LmFit
        The fit of each response, for diagnostics and intervals.
    """

    model_call: ModelCall
    design: FormulaDesign
    fits: dict[str, LmFit]

    @property
    def _first(self) -> LmFit:
        return next(iter(self.fits.values()))

    def _bind_columns(self, get_column: Callable[[LmFit], pd.Series]) -> pd.DataFrame:
        columns = [get_column(fit) for fit in self.fits.values()]
        return pd.DataFrame(np.column_stack(columns), columns[0].index, list(self.fits))

    @property
    def call(self) -> str:
        return str(self.model_call)

    @property
    def coefficients(self) -> pd.DataFrame:
        return NamedMatrix(self._bind_columns(LmFit.coef))

    @property
    def fitted_values(self) -> pd.DataFrame:
        return self._bind_columns(lambda fit: fit.fitted_values)

    @property
    def residuals(self) -> pd.DataFrame:
        return self._bind_columns(lambda fit: fit.residuals)

    @property
    def deviance(self) -> pd.Series:
        return NamedVector({name: fit.deviance for name, fit in self.fits.items()})

    @property
    def rank(self) -> int:
        return self._first.rank

    @property
    def df_residual(self) -> int:
        return self._first.df_residual

    @property
    def nobs(self) -> int:
        return self._first.nobs

    @property
    def formula(self) -> Formula:
        return self._first.formula

    @property
    def model(self) -> pd.DataFrame:
        return self._first.model

    @property
    def x(self) -> pd.DataFrame:
        return self._first.x

    def coef(self) -> pd.DataFrame:
        """Return the coefficients.

        Returns
        -------
        pandas.DataFrame
            A column for each response.
        """
        return self.coefficients

    def fitted(self) -> pd.DataFrame:
        """Return the fitted values.

        Returns
        -------
        pandas.DataFrame
            A column for each response.
        """
        return self._bind_columns(LmFit.fitted)

    def resid(self, type: ResidualType = "response") -> pd.DataFrame:
        """Return the residuals.

        Parameters
        ----------
        type : str, optional
            As for one response, except ``"partial"``.

        Returns
        -------
        pandas.DataFrame
            A column for each response.
        """
        check_option("type", type, ("working", "response", "deviance", "pearson"))
        return self._bind_columns(lambda fit: fit.resid(type))

    def predict(
        self, newdata: DataLike | None = None, *, newoffset: VectorLike | None = None
    ) -> pd.DataFrame:
        """Return predictions. For intervals, use the fit of one response, in `fits`.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            The rows to predict. The default is the fitted rows.
        newoffset : array_like, optional
            The offset of `newdata`, if the fit was given ``offset=``.

        Returns
        -------
        pandas.DataFrame
            A column for each response.
        """
        return self._bind_columns(lambda fit: fit.predict(newdata, newoffset=newoffset))

    def summary(self) -> MlmSummary:
        """Return the summary of each response.

        Returns
        -------
        MlmSummary
            A mapping from ``"Response <name>"`` to an `LmSummary`.
        """
        return MlmSummary({f"Response {name}": fit.summary() for name, fit in self.fits.items()})

    def vcov(self) -> pd.DataFrame:
        """Return the covariance of all coefficients.

        Returns
        -------
        pandas.DataFrame
            Its labels have the form ``response:coefficient``.
        """
        first = self._first
        unscaled = build_covariance(first, 1, complete=True).to_numpy()
        products = compute_residual_products(list(self.fits.values()))
        covariance = np.kron(products / (self.df_residual or np.nan), unscaled)
        labels = [f"{name}:{term}" for name in self.fits for term in first.coefficient_labels]
        return NamedMatrix(covariance, labels, labels)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Return confidence limits from the t distribution.

        Parameters
        ----------
        parm : str, int or array_like, optional
            Labels of the form ``response:coefficient``, or their indices from 0.
        level : float, optional
            The confidence level.

        Returns
        -------
        pandas.DataFrame
            The lower and upper limit of each coefficient.
        """
        table = pd.concat(
            fit.confint(level=level).add_prefix(f"{name}:", axis="index")
            for name, fit in self.fits.items()
        )
        if parm is not None:
            table = table.iloc[resolve_indices("parm", parm, len(table), table.index.tolist())]
        return NamedMatrix(table)

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """Return broom's table of coefficients.

        Parameters
        ----------
        conf_int, conf_level : bool or float, optional
            Whether to add the limits of `confint`, and their level.

        Returns
        -------
        pandas.DataFrame
            A row for each response and coefficient.
        """
        tables = {name: fit.tidy(conf_int, conf_level) for name, fit in self.fits.items()}
        return pd.concat(tables, names=["response"]).reset_index(0).reset_index(drop=True)

    def anova(self, *others: MlmFit, test: MultivariateTest = "Pillai") -> AnovaTable:
        """Return sequential multivariate tests of the terms, or compare nested fits.

        Parameters
        ----------
        *others : MlmFit
            Further fits of the same responses, each of which is tested against the previous one.
        test : str, optional
            ``"Pillai"``, ``"Wilks"``, ``"Hotelling-Lawley"`` or ``"Roy"``.

        Returns
        -------
        AnovaTable
            A DataFrame that prints as R's table.
        """
        if not all(isinstance(other, MlmFit) for other in others):
            raise TypeError("anova compares a fit of several responses only with other such fits.")
        models = [list(model.fits.values()) for model in (self, *others)]
        if others:
            return compare_multivariate_fits(models, test)
        return build_multivariate_table(models[0], test)

    def _build_blocks(self) -> list[Block]:
        table = self.coefficients
        cells = format_numbers(table.to_numpy().T.ravel(), 4)
        width = max(map(len, cells), default=0)
        cells = [" " + cell.rjust(width) for cell in cells]
        columns = np.reshape(cells, table.shape[::-1]).tolist()
        grid = Grid(table.index.tolist(), [" " + name for name in table], columns, "left")
        return [f"\nCall:\n{wrap_call(self.call)}\n\nCoefficients:", grid, ""]


@dataclass(frozen=True, eq=False, repr=False)
class MlmSummary(Result, Mapping[str, LmSummary]):
    """The summaries of several responses, by R's keys ``"Response <name>"`` or by index from 0.

    Attributes
    ----------
    summaries : dict of LmSummary
        The same summaries.
    """

    summaries: dict[str, LmSummary]

    def __getitem__(self, key: str | int) -> LmSummary:
        return self.summaries[key] if isinstance(key, str) else list(self.summaries.values())[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.summaries)

    def __len__(self) -> int:
        return len(self.summaries)

    def coef(self) -> dict[str, pd.DataFrame]:
        """Return the tables of coefficients.

        Returns
        -------
        dict
            The table of each response.
        """
        return {key: summary.coefficients for key, summary in self.summaries.items()}

    def _build_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for key, summary in self.summaries.items():
            blocks += [f"{key} :", *summary.format_response(key.removeprefix("Response ")), ""]
        return blocks
