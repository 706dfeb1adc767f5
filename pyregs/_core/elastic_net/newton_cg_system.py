"""Conjugate gradients (CG) for the Newton steps of `newton_cg`, with bounds on the steps.

A step that crosses a bound is moved back to it and fixed there. That correction is usually small,
so the residuals omit it and CG keeps its direction. Once the omitted corrections are comparable to
the residuals, one more product applies them, and CG restarts.

Arrays are float32 and Fortran-ordered, with one row for each lambda.
"""

from dataclasses import dataclass

import numpy as np

from pyregs._core.elastic_net.newton_cg_datafit import HessianOperator
from pyregs._core.elastic_net.newton_cg_preconditioner import Preconditioner

MAX_OMITTED_FRACTION = 0.5  # The squared norm of the corrections, over that of the residuals.
MIN_DIVISOR = 1e-30


@dataclass(frozen=True)
class NewtonSystem:
    """(hessian + diag(added_diagonal)) steps = residuals, for min_steps <= steps <= max_steps."""

    hessian: HessianOperator
    added_diagonal: np.ndarray
    preconditioner: Preconditioner
    min_steps: np.ndarray
    max_steps: np.ndarray

    def compute_steps(
        self, residuals: np.ndarray, reductions: np.ndarray, max_iterations: int
    ) -> np.ndarray:
        """Reduce the norm of each row of `residuals`, in place, by its factor in `reductions`."""
        ones = np.ones((residuals.shape[1], 1), np.float32)

        def compute_dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return (left * right).dot(ones)  # In Fortran order, this is faster than np.vecdot.

        steps = np.zeros_like(residuals)
        corrections = np.zeros_like(residuals)
        omitted_norms = np.zeros((len(residuals), 1))
        directions = self.preconditioner.multiply_residuals(residuals)
        squared_norms = compute_dots(residuals, directions)
        target_norms = squared_norms * reductions[:, None] ** 2
        for _ in range(max_iterations):
            products = self.hessian.multiply_steps(directions)
            products += self.added_diagonal * directions
            curvatures = compute_dots(directions, products) + MIN_DIVISOR
            lengths = compute_dots(residuals, directions) / curvatures
            steps += lengths * directions
            products *= lengths
            residuals -= products

            crossed = np.flatnonzero(((steps < self.min_steps) | (steps > self.max_steps)).T)
            if len(crossed):
                omitted_norms += self._fix_steps(crossed, steps, corrections)
                directions.T.put(crossed, 0)
            limits = MAX_OMITTED_FRACTION * np.maximum(squared_norms, target_norms)
            is_inaccurate = omitted_norms > limits
            if is_inaccurate.any():
                residuals -= self.hessian.multiply_steps(corrections)
                directions *= ~is_inaccurate
                corrections.fill(0)
                omitted_norms.fill(0)

            preconditioned = self.preconditioner.multiply_residuals(residuals)
            previous_norms = squared_norms
            squared_norms = compute_dots(residuals, preconditioned)
            if (squared_norms <= target_norms).all():
                break
            directions *= squared_norms / (previous_norms + MIN_DIVISOR)
            directions += preconditioned
        return steps

    def _fix_steps(
        self, crossed: np.ndarray, steps: np.ndarray, corrections: np.ndarray
    ) -> np.ndarray:
        """Clip the steps at the flat indices `crossed`. Return the corrections' squared norms."""
        unbounded = steps.T.take(crossed)
        bounded = unbounded.clip(self.min_steps.T.take(crossed), self.max_steps.T.take(crossed))
        changes = bounded - unbounded
        steps.T.put(crossed, bounded)
        corrections.T.put(crossed, changes)
        self.preconditioner.fix_coordinates(crossed)
        # The least-squares diagonal has a single element, to which the indices are clipped.
        squares = changes**2 * self.hessian.diagonal.T.take(crossed, mode="clip")
        return np.bincount(crossed % len(steps), squares, len(steps))[:, None]
