"""The elastic net: the lasso, ridge and their mixtures, for any family."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pyregs._base.call import ModelCall, capture_call
from pyregs._core.elastic_net.problem import ElasticNetResult
from pyregs._core.family_functions import FamilyLike
from pyregs._models.penalized.glmnet_fit import GlmnetFit, check_refit_arguments
from pyregs._models.penalized.glmnet_setup import GlmnetSetup, build_setup
from pyregs._models.penalized.survival import SurvivalResponse
from pyregs._typing import DataLike, MatrixLike, Numbers, RowValues, Selector
from pyregs._validation import format_suggestion

__all__ = ["bigGlm", "glmnet", "relax_glmnet"]


def glmnet(
    x: MatrixLike | str | None = None,
    y: MatrixLike | SurvivalResponse | None = None,
    family: FamilyLike = "gaussian",
    weights: RowValues | None = None,
    offset: RowValues | MatrixLike | None = None,
    alpha: float = 1,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Numbers | None = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: Selector | Callable[..., Selector | None] | None = None,
    penalty_factor: Numbers | Mapping[str, float] | None = None,
    lower_limits: Numbers | Mapping[str, float] | None = None,
    upper_limits: Numbers | Mapping[str, float] | None = None,
    maxit: int | None = None,
    type_gaussian: Literal["covariance", "naive"] | None = None,
    type_logistic: Literal["Newton", "modified.Newton"] = "Newton",
    standardize_response: bool = False,
    type_multinomial: Literal["ungrouped", "grouped"] = "ungrouped",
    relax: bool = False,
    trace_it: int = 0,
    cox_ties: Literal["breslow", "efron"] = "breslow",
    control: Mapping[str, Any] | None = None,
    *,
    maxp: int | None = None,
    path: bool = False,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> GlmnetFit:
    """Fit the lasso, ridge or elastic net along a path of lambdas, as R's ``glmnet`` does.

    With weights w that sum to 1, and sⱼ the standard deviation of column j, it minimizes::

        Σ wᵢ ℓᵢ + λ Σ vⱼ [α sⱼ|βⱼ| + (1 − α)(sⱼβⱼ)² / (2 s_y)]

    ℓ is half the deviance: half the squared error, or minus the (partial) log-likelihood. s_y is
    the standard deviation of y for ``family="gaussian"``, and otherwise 1. For "mgaussian" and the
    grouped multinomial, ``|βⱼ|`` is the Euclidean norm of the column's slopes.

    Parameters
    ----------
    x, y : array_like
        A matrix, frame or scipy.sparse matrix, and a response; or a formula and its data.
    family : str or Family
        "gaussian", "binomial", "poisson", "multinomial", "cox", "mgaussian", or any family of
        `glm`, such as ``binomial("probit")``. "cox" takes a response from `Surv`.
    weights, offset : array_like or str, optional
        As in `lm`. With several classes or responses, the offset has a column for each.
    alpha : float
        1 is the lasso, and 0 is ridge.
    nlambda : int
        The length of the default grid. The path ends early once the deviance stops improving.
    lambda_min_ratio : float, optional
        The ratio of the last lambda of that grid to the first: 1e-4, or 0.01 if n < p.
    lambda_ : float or array_like, optional
        The lambdas, in place of the default grid.
    standardize, intercept : bool
        If False, sⱼ is 1; and the intercept is 0.
    thresh : float, optional
        Run R's coordinate descent, and stop where R stops; R's default is 1e-7. It applies to
        "gaussian", "binomial" and "poisson". Without it the result is the optimum.
    dfmax, pmax : int, optional
        End the path after this many nonzero slopes, or this many columns ever active.
    exclude : array_like or callable, optional
        The columns to omit, as names, positions from 0 or a mask. A function of ``(x, y,
        weights)``, or of some of these, returns them, and is called again in each fold.
    penalty_factor : array_like, optional
        The factors v, rescaled to sum to the number of columns. 0 leaves a column unpenalized.
    lower_limits, upper_limits : float or array_like, optional
        Bounds on the slopes, which must allow 0.
    maxit : int, optional
        The limit on the passes over the whole path; by default 100,000.
    type_gaussian, type_logistic : str
        R's choices of algorithm, which do not move the optimum.
    standardize_response : bool
        For "mgaussian", scale each response to unit variance.
    type_multinomial : {"ungrouped", "grouped"}
        "grouped" makes a column active for all the classes or for none.
    relax : bool
        Also refit each active set without the penalty; `coef` and `predict` then take `gamma`.
    trace_it : int
        Accepted. A long fit always shows a progress bar.
    cox_ties : {"breslow", "efron"}
        The approximation for tied event times.
    control : dict, optional
        Settings of `glmnet_control`, for this call.
    maxp : int, optional
        The largest active set that is refitted; by default n − 3.
    path : bool
        Accepted. In R it helps the refits to converge.
    formula : str, optional
        The model, in place of `x` and `y`.
    data : DataFrame, optional
        The variables of the formula.
    subset : array_like or str, optional
        The rows to fit, as in `lm`.
    na_action : str, optional
        What to do with incomplete rows, as in `lm`.

    Returns
    -------
    GlmnetFit
        The path.

    See Also
    --------
    cv_glmnet, glmnet_control, assess_glmnet, gglasso

    Notes
    -----
    R stops before the optimum; pass ``thresh=1e-7`` for its digits. As in R, the second column of a
    matrix `y` of binomial counts is the event. In a formula, and with a family object, the first
    one is, as in `glm`.

    Examples
    --------
    >>> state = data("state.x77")
    >>> fit = glmnet(state[["Murder", "Income", "Area"]], state["Life.Exp"], lambda_=0.3)
    >>> coef(fit)
    4 x 1 sparse Matrix of class "dgCMatrix"
                        s0
    (Intercept) 72.3678878
    Murder      -0.2018552
    Income       .
    Area         .
    Exact optimum. R stops earlier: for its digits, pass thresh=1e-7.
    """
    call, scope = capture_call(glmnet, locals())
    return fit_setup(call, build_setup(call.arguments, scope))


def relax_glmnet(
    fit: GlmnetFit,
    x: MatrixLike | None = None,
    *,
    maxp: int | None = None,
    path: bool = False,
    check_args: bool = True,
    **refit_arguments: Any,
) -> GlmnetFit:
    """Add the unpenalized refits to an existing fit, as R's ``relax.glmnet`` does.

    Parameters
    ----------
    fit : GlmnetFit
        The result of `glmnet`.
    x : array_like, optional
        R needs the data of the first call again. The fit uses its own.
    maxp : int, optional
        The largest active set that is refitted; by default n − 3.
    path, check_args : bool
        Accepted; they change no number.
    **refit_arguments
        Other arguments of the first call, such as `y` and `weights`. The fit uses its own.

    Returns
    -------
    GlmnetFit
        The same as ``glmnet(..., relax=True)``.

    See Also
    --------
    glmnet

    Examples
    --------
    >>> fit = relax_glmnet(glmnet("mpg ~ wt + qsec + drat", data("mtcars"), lambda_=3))
    >>> coef(fit, gamma=0).round(2).tolist()
    [37.29, -5.34, 0.0, 0.0]
    """
    if not isinstance(fit, GlmnetFit):
        raise TypeError(f"fit must come from glmnet, not be a {type(fit).__name__}.")
    refit_arguments.pop("family", None)
    check_refit_arguments(refit_arguments)
    call = fit.model_call
    call = replace(
        call,
        arguments=call.arguments | {"relax": True, "maxp": maxp},
        described=call.described | {"relax": "True"},
    )
    return replace(fit, model_call=call).add_refits(maxp)


def bigGlm(
    x: MatrixLike | str | None = None,
    y: MatrixLike | SurvivalResponse | None = None,
    family: FamilyLike = "gaussian",
    **kwargs: Any,
) -> GlmnetFit:
    """Fit an unpenalized model with the options of `glmnet`, as R's ``bigGlm`` does.

    Parameters
    ----------
    x, y : array_like
        A matrix and a response, or a formula and its data.
    family : str or Family
        As in `glmnet`.
    **kwargs
        Other arguments of `glmnet`, but not `lambda_`.

    Returns
    -------
    GlmnetFit
        The fit at lambda = 0.

    See Also
    --------
    glmnet, glm

    Examples
    --------
    >>> coef(bigGlm("mpg ~ wt + qsec", data("mtcars"), lower_limits=-4)).round(2).tolist()
    [14.59, -4.0, 1.03]
    """
    call, scope = capture_call(bigGlm, locals())
    if "lambda_" in kwargs:
        raise TypeError("bigGlm has no lambda_: it fits at lambda = 0. Use glmnet.")
    arguments = add_default_arguments(call.arguments | {"lambda_": 0})
    return fit_setup(call, build_setup(arguments, scope))


def fit_setup(
    call: ModelCall, setup: GlmnetSetup, solution: ElasticNetResult | None = None
) -> GlmnetFit:
    """Fit `setup`, and relax it if the arguments of `call` say so."""
    maxp = call.arguments.get("maxp")
    is_relaxed = call.arguments.get("relax", False)
    if maxp is not None and not is_relaxed:
        raise ValueError("maxp limits the refits of a relaxed fit, so it needs relax=True.")
    fit = GlmnetFit.from_setup(call, setup, solution)
    return fit.add_refits(maxp) if is_relaxed else fit


@cache
def _get_default_arguments() -> dict[str, Any]:
    parameters = inspect.signature(glmnet, annotation_format=Format.STRING).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


def add_default_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return all the arguments of `glmnet`, with the defaults of those that are not given."""
    defaults = _get_default_arguments()
    for name in arguments.keys() - defaults.keys():
        raise TypeError(f"There is no argument named {name!r}.{format_suggestion(name, defaults)}")
    return defaults | dict(arguments)
