"""Confidence limits from the profile likelihood of a glm."""

import math
from dataclasses import replace

import numpy as np
lazy from scipy import optimize

from pyregs._core.irls import solve_irls
from pyregs._exceptions import DataError
from pyregs._models.linear.base import LinearModelFit

# Trial distances from the estimate, as multiples of the Wald half-width, until one is outside.
_TRIAL_DISTANCES = 1.2 * 1.5 ** np.arange(20)
# The limit's tolerance, in the same unit. The deviance of each profile fit has about 8 digits.
_ROOT_TOLERANCE = 1e-8


def find_profile_limit(fit: LinearModelFit, index: int, quantile: float) -> float:
    """Return the value of coefficient `index` whose signed root deviance is `quantile`.

    The result is NaN if the profile does not reach that value.
    """
    estimate = fit.estimates[index]
    half_width = quantile * fit.standard_errors[index]
    # The profile of least squares is exactly quadratic.
    if not np.isfinite(half_width) or fit.family.is_least_squares or fit.is_perfect_fit:
        return estimate + half_width
    design = fit.design
    column_index = index - int(design.intercept)
    is_intercept = column_index < 0
    column = 1.0 if is_intercept else design.x[:, column_index]
    indices = fit.solution.estimated_indices
    other_columns = design.x[:, indices[indices != column_index]]
    has_intercept = design.intercept and not is_intercept

    def compute_excess(distance: float) -> float:
        offset = fit.problem.offset + column * (estimate + distance * half_width)
        problem = replace(fit.problem, offset=offset)
        try:
            deviance = solve_irls(problem, other_columns, has_intercept, fit.eta).deviance
        except DataError:  # No valid means have this coefficient, so it is outside the interval.
            return abs(quantile)
        return math.sqrt(max(deviance - fit.deviance, 0) / fit.dispersion) - abs(quantile)

    lower_distance = 0.0
    for distance in _TRIAL_DISTANCES:
        if compute_excess(distance) > 0:
            root = optimize.brentq(compute_excess, lower_distance, distance, xtol=_ROOT_TOLERANCE)
            return estimate + root * half_width
        lower_distance = distance
    return math.nan
