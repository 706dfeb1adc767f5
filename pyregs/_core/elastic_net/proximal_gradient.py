"""FISTA with adaptive restart, for quadratic models whose Hessian is too large to form.

Each iteration takes a soft-thresholded gradient step from an extrapolated point. The step size is
the inverse of the largest curvature seen so far. Memory is linear in the working set.

Beck and Teboulle (2009), "A fast iterative shrinkage-thresholding algorithm for linear inverse
problems", SIAM Journal on Imaging Sciences 2. O'Donoghue and Candès (2015), "Adaptive restart for
accelerated gradient schemes", Foundations of Computational Mathematics 15.
"""

import numpy as np

from pyregs._core.elastic_net.datafit import Datafit
from pyregs._core.elastic_net.penalty import PenaltyWeights

# The model of a non-quadratic loss is solved until its KKT residual falls to this fraction.
# A smaller value takes fewer Newton steps, each with more iterations.
FORCING_TERM = 0.05
MAX_FAST_ITERATIONS = 2000
MAX_SAFEGUARDED_ITERATIONS = 20_000
KKT_CHECK_INTERVAL = 5  # Iterations between checks, each of which costs about one iteration.
# The Lipschitz estimate exceeds the observed curvature by these factors: shorter steps, but fewer
# rejected ones.
INITIAL_LIPSCHITZ_MARGIN = 1.5
LIPSCHITZ_MARGIN = 1.2


class ProximalGradientSolver:
    """Has the interface of ActiveSetSolver."""

    def __init__(self, datafit: Datafit, beta: np.ndarray, is_safeguarded: bool) -> None:
        self.multiply_hessian = datafit.build_hessian_operator(beta)
        self.forcing_term = 0.0 if datafit.is_quadratic else FORCING_TERM
        self.max_iterations = MAX_SAFEGUARDED_ITERATIONS if is_safeguarded else MAX_FAST_ITERATIONS
        self.lipschitz = 0.0
        self.pivot_count = 0
        self.product_count = 0

    def minimize_model(
        self,
        beta: np.ndarray,
        score: np.ndarray,
        weights: PenaltyWeights,
        signs: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        residual = weights.compute_kkt_residual(beta, score)
        max_residual = np.abs(residual).max(axis=1, keepdims=True)
        tolerance = np.maximum(weights.tolerance / 2, self.forcing_term * max_residual)
        if not self.lipschitz:
            curvature = _compute_max_curvature(residual, self.multiply_hessian(residual))
            self.lipschitz = INITIAL_LIPSCHITZ_MARGIN * curvature or 1.0
        l2 = 0.0 if weights.l2 is None else weights.l2
        negative_l1 = -weights.l1
        extrapolated = beta
        extrapolated_score = score
        steps_since_restart = np.zeros((len(beta), 1))
        has_converged = np.zeros(len(beta), bool)
        step_count = 0
        for _ in range(self.max_iterations):
            inverse_step_size = self.lipschitz + l2
            new_beta = inverse_step_size * extrapolated + extrapolated_score
            new_beta -= np.minimum(np.maximum(new_beta, negative_l1), weights.l1)
            new_beta /= inverse_step_size
            if weights.limits is not None:
                new_beta = new_beta.clip(*weights.limits)
            step = new_beta - extrapolated
            product = self.multiply_hessian(step)
            self.product_count += 1
            curvature = _compute_max_curvature(step, product)
            if curvature > self.lipschitz:
                self.lipschitz = LIPSCHITZ_MARGIN * curvature
                continue
            new_score = weights.add_ridge_score(step, extrapolated_score - product)
            change = new_beta - beta
            is_descent = np.vecdot(step, change) > 0
            steps_since_restart = np.where(is_descent[:, None], steps_since_restart + 1, 0)
            momentum = steps_since_restart / (steps_since_restart + 3)
            extrapolated = new_beta + momentum * change
            extrapolated_score = new_score + momentum * (new_score - score)
            beta = new_beta
            score = new_score
            step_count += 1
            if step_count % KKT_CHECK_INTERVAL == 0:
                residual = weights.compute_kkt_residual(beta, score)
                has_converged = (np.abs(residual) <= tolerance).all(axis=1)
                if has_converged.all():
                    break
        return beta, score, has_converged


def _compute_max_curvature(steps: np.ndarray, products: np.ndarray) -> float:
    """Return the largest Rayleigh quotient of the rows of `steps`."""
    squares = np.vecdot(steps, steps) + np.finfo(float).tiny
    return float((np.vecdot(steps, products) / squares).max())
