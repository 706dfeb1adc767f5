"""Score tests for constant variance: regressions of the squared residuals on other variables.

See Breusch and Pagan (1979, Econometrica 47, 1287-1294), Koenker (1981, Journal of Econometrics
17, 107-112) and Cook and Weisberg (1983, Biometrika 70, 1-10).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from pyregs._base.result import Result
from pyregs._core.linalg.least_squares import reduce_rows, solve_reduced
from pyregs._design.from_formula import build_formula_design
from pyregs._display.report import Block
from pyregs._exceptions import DataError
from pyregs._formula.parser import parse_expression, parse_formula
from pyregs._frames.scope import Scope
from pyregs._inference.projection import (
    build_auxiliary_frame,
    check_least_squares_fit,
    check_residual_df,
    find_used_rows,
)
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.coefficients import warn_if_perfect_fit
from pyregs._models.linear.lm import lm
from pyregs._models.linear.rlm_fit import RlmFit
from pyregs._numbers import format_number, format_p_values
from pyregs._stats.htest import HTest
from pyregs._typing import DataLike, RowValues

__all__ = ["NcvTest", "bptest", "ncvTest"]


def resolve_tested_fit(
    function: str, model: Any, data: DataLike | None, scope: Scope, weights: RowValues | None = None
) -> tuple[LinearModelFit, str]:
    """Return the least-squares fit that a formula or a fit stands for, and its name to print."""
    if isinstance(model, str):
        fit = check_least_squares_fit(lm(model, data, weights=weights), function)
        name = parse_expression(str(model)).text
    elif weights is not None:
        raise ValueError("weights applies only to a formula. A fit has its own weights.")
    else:
        fit = check_least_squares_fit(model, function)
        name = scope.find_name(fit) or fit.call
    _check_residuals(fit, function)
    return fit, name


def _check_residuals(fit: LinearModelFit, function: str) -> None:
    check_residual_df(fit, function, 2)
    if fit.residual_scale == 0:
        raise DataError(f"{function} is undefined, because all residuals of the fit are 0.")
    warn_if_perfect_fit(fit)


def _build_variance_columns(
    fit: LinearModelFit, argument: str, formula: str, data: Any, scope: Scope
) -> np.ndarray:
    return build_formula_design(build_auxiliary_frame(fit, argument, formula, data, scope)).x


def _regress_squared_residuals(
    fit: LinearModelFit, columns: np.ndarray
) -> tuple[float, float, int]:
    """Return the explained and total sums of squares of the relative variances, and the df."""
    used = find_used_rows(fit)
    scale = fit.s if isinstance(fit, RlmFit) else fit.residual_scale
    squares = (fit.compute_residuals("pearson")[used] / scale) ** 2 * fit.nobs / fit.df_residual
    solution = solve_reduced(reduce_rows(columns[used], squares, None, True))
    if solution.rank == 1:
        raise ValueError(
            "The test needs a variable that is not constant, on which the variance may depend. "
            'Pass a variance formula, such as "~ x".'
        )
    explained = float(solution.effects @ solution.effects)
    return explained, explained + solution.rss, solution.rank - 1


def bptest(
    formula: LinearModelFit | str,
    varformula: str | None = None,
    studentize: bool = True,
    data: DataLike | None = None,
    weights: RowValues | None = None,
) -> HTest:
    """Test for constant variance by the Breusch-Pagan test, as lmtest's ``bptest``.

    Unlike in R, it tests the fit's own weighted residuals, so it allows for an offset and does not
    depend on the scale of the weights; and the variance model always has an intercept.

    Parameters
    ----------
    formula : LinearModelFit or str
        A fit from `lm`, or a formula.
    varformula : str, optional
        A formula such as ``"~ x + I(x^2)"`` for the variance. The default has the fit's terms.
    studentize : bool
        Whether to use Koenker's statistic, which does not assume normal errors.
    data : DataFrame or dict, optional
        The data for the formulas. The default is that of the fit.
    weights : array-like or str, optional
        The weights, if `formula` is a formula.

    Returns
    -------
    HTest
        The chi-squared statistic, its degrees of freedom and its p-value.

    See Also
    --------
    ncvTest : The test against a variance that depends on the mean.
    vcovHC : Standard errors that allow for unequal variances.

    Examples
    --------
    >>> round(bptest(lm("dist ~ speed", data("cars"))).p_value, 4)
    0.073
    """
    scope = Scope()
    fit, name = resolve_tested_fit("bptest", formula, data, scope, weights)
    columns = fit.design.x
    if varformula is not None:
        columns = _build_variance_columns(fit, "varformula", varformula, data, scope)
    explained, total, df = _regress_squared_residuals(fit, columns)
    statistic = fit.nobs * explained / total if studentize else explained / 2
    return HTest(
        method="studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test",
        data_name=name,
        statistic={"BP": statistic},
        parameter={"df": df},
        p_value=special.chdtrc(df, statistic),
    )


@dataclass(frozen=True, eq=False, repr=False)
class NcvTest(Result):
    """The result of `ncvTest`.

    Attributes
    ----------
    formula : str
        The variance formula.
    ChiSquare, Df, p : float
        The statistic, its degrees of freedom and its p-value.
    test : str
        The name of the test.
    """

    formula: str
    ChiSquare: float
    Df: int
    p: float
    test: str = "Non-constant Variance Score Test"

    def _build_blocks(self) -> list[Block]:
        [p_value] = format_p_values([self.p], 5)
        result = f"Chisquare = {format_number(self.ChiSquare)}, Df = {self.Df}, p = {p_value}"
        return [f"{self.test}\nVariance formula: {self.formula}\n{result}"]


def ncvTest(
    fit: LinearModelFit, var_formula: str | None = None, data: DataLike | None = None
) -> NcvTest:
    """Test for constant variance by the score test, as car's ``ncvTest``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm` or `rlm`.
    var_formula : str, optional
        A formula such as ``"~ x + z"`` for the variance. The default has the fitted values.
    data : DataFrame or dict, optional
        The data for `var_formula`. The default is that of the fit.

    Returns
    -------
    NcvTest
        The fields `ChiSquare`, `Df` and `p`.

    See Also
    --------
    bptest : A version that does not assume normal errors.

    Examples
    --------
    >>> ncvTest(lm("dist ~ speed", data("cars")))
    Non-constant Variance Score Test
    Variance formula: ~ fitted.values
    Chisquare = 4.650233, Df = 1, p = 0.031049
    """
    scope = Scope()
    if not isinstance(fit, RlmFit):
        check_least_squares_fit(fit, "ncvTest")
    _check_residuals(fit, "ncvTest")
    if var_formula is None:
        columns = fit.eta[:, None]
        text = "fitted.values"
    else:
        columns = _build_variance_columns(fit, "var_formula", var_formula, data, scope)
        text = parse_formula(str(var_formula))[1].text
    explained, _, df = _regress_squared_residuals(fit, columns)
    return NcvTest(f"~ {text}", explained / 2, df, float(special.chdtrc(df, explained / 2)))
