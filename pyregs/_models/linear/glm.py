"""Generalized linear models."""

from collections.abc import Mapping
from typing import Literal

from pyregs._base.call import accept_positional_data, capture_call
from pyregs._core.family_functions import FamilyLike, resolve_family
from pyregs._core.irls import GlmControl, solve_irls
from pyregs._design.from_formula import build_formula_design
from pyregs._design.model_frame import build_model_frame
from pyregs._models.linear.base import check_rank
from pyregs._models.linear.glm_fit import GlmFit
from pyregs._models.linear.glm_inputs import (
    build_glm_response,
    resolve_control,
    resolve_initial_eta,
    warn_if_noninteger_counts,
)
from pyregs._models.linear.interface import build_problem
from pyregs._models.linear.lm import Contrasts
from pyregs._numbers import format_number
from pyregs._typing import DataLike, Numbers, RowValues, VectorLike
from pyregs._validation import check_option

__all__ = ["glm"]


@accept_positional_data
def glm(
    formula: str,
    family: FamilyLike = "gaussian",
    data: DataLike | None = None,
    weights: RowValues | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    start: Numbers | None = None,
    etastart: VectorLike | None = None,
    mustart: VectorLike | None = None,
    offset: RowValues | None = None,
    control: GlmControl | Mapping[str, float] | None = None,
    model: bool = True,
    method: Literal["glm.fit"] = "glm.fit",
    x: bool = False,
    y: bool = True,
    singular_ok: bool = True,
    contrasts: Contrasts | None = None,
    *,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> GlmFit:
    """Fit a generalized linear model, as R's ``glm``.

    It minimizes the deviance by iteratively reweighted least squares, and starts and stops where R
    does. Unlike R, it warns of separation exactly when an estimate is infinite, recovers from a
    diverging iteration, and finds valid starting values where R asks for them.

    Parameters
    ----------
    formula : str
        An R formula. A binomial response is two classes, of which the second is the event,
        proportions, or ``cbind(successes, failures)``.
    family : str, callable or Family, optional
        A name, a family function or a `Family`: ``"binomial"``, ``binomial`` or
        ``binomial("probit")``. A frame in this position is the data.
    data, weights, subset, na_action : optional
        As in `lm`.
    start, etastart, mustart : float or array_like, optional
        Starting values for the coefficients, the linear predictor or the means.
    offset : str or array_like, optional
        As in `lm`.
    control : GlmControl or dict, optional
        A dict of the arguments of `glm_control`, or its result.
    model, method, x, y : bool or str, optional
        Have no effect. The fields `model`, `x` and `y` are always available.
    singular_ok, contrasts : bool or dict, optional
        As in `lm`.
    epsilon, maxit, trace : optional
        The arguments of `glm_control`, which override `control`.

    Returns
    -------
    GlmFit
        The fit.

    See Also
    --------
    glm_nb : The negative binomial family with an estimated theta.
    glmnet : Penalized generalized linear models.

    Examples
    --------
    >>> fit = glm("am ~ wt", family=binomial, data=data("mtcars"))
    >>> coef(fit).round(3)
    (Intercept)          wt
         12.040      -4.024
    """
    call, scope = capture_call(glm, locals())
    family = resolve_family(family)
    check_option("method", method, ("glm.fit",))
    control = resolve_control(control, epsilon=epsilon, maxit=maxit, trace=trace)
    frame = build_model_frame(formula, data, scope, subset, weights, offset, na_action)
    design = build_formula_design(frame, contrasts=contrasts)
    response = build_glm_response(design, family)
    problem = build_problem(design, response, family, control)
    initial_eta = resolve_initial_eta(design, problem, start, etastart, mustart)
    result = solve_irls(problem, design.x, design.intercept, initial_eta)
    fit = GlmFit(call, design, response, result.solution, problem, result)
    return check_glm_fit(fit, singular_ok)


def check_glm_fit[F: GlmFit](fit: F, singular_ok: bool) -> F:
    """Print the trace of a new fit if requested, emit its warnings, and return it."""
    if fit.control.trace:
        for iteration, deviance in enumerate(fit.get_irls_result().deviances, 1):
            print(f"Deviance = {format_number(deviance)} Iterations - {iteration}")
    warn_if_noninteger_counts(fit.problem)
    fit.warn_about_convergence()
    # Under separation the working weights vanish, which makes columns appear collinear.
    if not singular_ok or not fit.is_divergent.any():
        check_rank(fit, singular_ok)
    return fit
