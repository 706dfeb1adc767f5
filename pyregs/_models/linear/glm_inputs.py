"""Validation of the response, the starting values and the stopping rule of a glm."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from pyregs._core.families import Family
from pyregs._core.irls import GlmControl, GlmProblem
from pyregs._design.from_formula import FormulaDesign
from pyregs._design.response import Response, build_numeric_response, encode_classes
from pyregs._exceptions import DataError, emit_warning
from pyregs._frames.values import Factor, Matrix
from pyregs._models.linear.interface import add_intercept_column, select_row_values
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import (
    align_by_name,
    check_integer,
    check_scalar,
    check_vector,
    format_items,
)

__all__ = ["glm_control"]

# R's tolerance for a count that is computed as a proportion times a number of trials.
INTEGER_TOLERANCE = 1e-3


def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> GlmControl:
    """Return the stopping rule for `glm` and `glm_nb`, as R's ``glm.control``.

    Parameters
    ----------
    epsilon : float, optional
        The iteration stops when the relative change in deviance is below this value.
    maxit : int, optional
        The maximum number of iterations.
    trace : bool, optional
        Whether to print the deviance of each iteration.

    Returns
    -------
    GlmControl
        The `control` argument.

    See Also
    --------
    glm : Also takes these arguments directly, or as a dict.

    Examples
    --------
    >>> glm_control(maxit=50)
    GlmControl(epsilon=1e-08, maxit=50, trace=False)
    """
    epsilon = check_scalar("epsilon", epsilon, 0, inclusive=False)
    return GlmControl(epsilon, check_integer("maxit", maxit, 1), bool(trace))


def resolve_control(control: GlmControl | Mapping[str, Any] | None, **settings: Any) -> GlmControl:
    """Combine `control` with the `settings` that are not None, which take precedence."""
    if not isinstance(control, GlmControl | Mapping | None):
        raise TypeError(f"control must be a dict or glm_control(...), not {control!r:.80}.")
    values = asdict(control) if isinstance(control, GlmControl) else dict(control or {})
    if unknown := values.keys() - settings.keys():
        raise ValueError(
            f"control has the key {format_items(unknown)}, but takes {format_items(settings)}."
        )
    overrides = {name: value for name, value in settings.items() if value is not None}
    return glm_control(**values | overrides)


def build_glm_response(design: FormulaDesign, family: Family) -> Response:
    if family.has_proportion_response:
        return _build_proportion_response(design, family)
    response = build_numeric_response(design)
    family.check_response(response.y, design.response_name)
    return response


def _build_proportion_response(design: FormulaDesign, family: Family) -> Response:
    """Convert two classes, proportions, or ``cbind(successes, failures)``."""
    y = design.y
    name = design.response_name
    if isinstance(y, Matrix) and len(y.names) > 1:
        if len(y.names) > 2:
            raise DataError(
                f"The response {name} has {len(y.names)} columns, but the {family.family} family "
                "needs two: cbind(successes, failures)."
            )
        counts = encode_classes(design)
        proportions = np.where(counts.trials, counts.y[:, 0], 0)
        return Response(proportions, counts.weights, None, counts.trials)
    if isinstance(y, Factor) and y.kind != "logical":
        if len(y.levels) > 2:
            raise DataError(
                f"The {family.family} family needs two classes, but {name} has {len(y.levels)}: "
                f'{format_items(y.levels)}. Name the event, as in I({name} != "{y.levels[0]}") ~ x.'
            )
        return Response(y.codes.astype(float), design.weights)
    response = build_numeric_response(design)
    if response.y.min() < 0 or response.y.max() > 1:
        raise DataError(
            f"The response {name} runs from {response.y.min():g} to {response.y.max():g}, but the "
            f"{family.family} family needs 0 and 1, proportions between them, two classes, or "
            "cbind(successes, failures)."
        )
    return response


def warn_if_noninteger_counts(problem: GlmProblem) -> None:
    family = problem.family
    if not family.has_integer_response:
        return
    counts = problem.y * problem.trials if family.has_proportion_response else problem.y
    is_noninteger = np.abs(counts - counts.round()) > INTEGER_TOLERANCE
    if is_noninteger.any():
        emit_warning(
            f"The counts are not all whole numbers (one is {counts[is_noninteger][0]:g}), so the "
            f"{family.family} likelihood is approximate."
        )


def resolve_initial_eta(
    design: FormulaDesign,
    problem: GlmProblem,
    start: Numbers | None,
    etastart: VectorLike | None,
    mustart: VectorLike | None,
) -> np.ndarray | None:
    """Return the linear predictor from the first argument that is set, in R's order."""
    if etastart is not None:
        argument = "etastart"
        eta = check_vector(argument, select_row_values(design, argument, etastart))
    elif start is not None:
        argument = "start"
        coefficients = check_coefficients(argument, start, design)
        eta = add_intercept_column(design, design.x) @ coefficients + problem.offset
    elif mustart is not None:
        argument = "mustart"
        mu = check_vector(argument, select_row_values(design, argument, mustart))
        eta = problem.family.linkfun(mu)
    else:
        return None
    if not np.isfinite(eta).all() or np.isinf(problem.compute_deviance(eta)):
        raise ValueError(
            f"{argument} gives means that are not valid for the {problem.family.family} family "
            f"with the {problem.family.link} link."
        )
    return eta


def check_coefficients(argument: str, values: Any, design: FormulaDesign) -> np.ndarray:
    """Return a value for each coefficient of `design`, matched by name if `values` has names."""
    labels = design.get_labels(design.intercept).tolist()
    coefficients = check_vector(argument, align_by_name(argument, values, labels))
    if len(coefficients) != len(labels):
        raise ValueError(
            f"{argument} has length {len(coefficients)}, but needs {len(labels)} values, for "
            f"{format_items(labels)}."
        )
    return coefficients
