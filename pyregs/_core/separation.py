"""Detection of separation: a direction in which the likelihood of a glm increases without bound.

Give a row the sign +1 or -1 if its response is the limit of the mean as eta tends to +inf or -inf,
and otherwise 0. The data are separated if some direction changes the eta of some rows in the
direction of their signs, and the eta of no other row (Albert and Anderson 1984, Biometrika 71,
1-10). By Stiemke's theorem, a set of rows has no such direction exactly when some vector is
orthogonal to the columns and has the sign of every signed row. The weighted residuals of a Fisher
scoring step are orthogonal to the columns, so they usually prove that there is no separation.
Rows without that proof are decided by a linear program (Konis 2007, DPhil thesis, Oxford).
"""

import numpy as np
from scipy import linalg, sparse
lazy from scipy import optimize

from pyregs._core.irls import GlmProblem, IrlsResult
from pyregs._core.linalg.least_squares import reduce_rows, solve_reduced
from pyregs._core.linalg.reduction import compute_qr_factor

# Below this multiple of its prior weight, the sign of a weighted residual could be rounding error.
MIN_SCORE = 1e-8
# Each attempt costs a least-squares solve, and can save the linear program.
MAX_PROOF_ATTEMPTS = 5
# In an orthonormal basis of the columns, smaller singular values and components count as 0.
NULL_TOLERANCE = 1e-9


def find_divergent_coefficients(
    problem: GlmProblem, x: np.ndarray, intercept: bool, result: IrlsResult
) -> np.ndarray:
    """Return a mask of the coefficients, intercept first, that have no finite estimate."""
    is_divergent = np.zeros(x.shape[1] + int(intercept), dtype=bool)
    signs = _compute_signs(problem)
    if not signs.any() or not result.rank:
        return is_divergent
    is_finite = _find_finite_rows(problem, x, intercept, result, signs)
    if is_finite is None:
        return is_divergent
    is_used = problem.weights > 0
    basis, root = _build_orthonormal_basis(x[is_used], intercept)
    eta = (result.eta - problem.offset)[is_used]
    is_separated = _find_separated_rows(basis, signs[is_used], is_finite[is_used], eta)
    if not is_separated.any():
        return is_divergent
    components = root @ _compute_null_space(basis[~is_separated])
    return np.linalg.norm(components, axis=1) > NULL_TOLERANCE**0.5 * np.linalg.norm(root, axis=1)


def _compute_signs(problem: GlmProblem) -> np.ndarray:
    at_minus_infinity, at_plus_infinity = problem.family.link_function.mean_limits
    signs = np.zeros(len(problem.y))
    signs[problem.y == at_minus_infinity] = -1
    signs[problem.y == at_plus_infinity] = 1
    signs[problem.weights == 0] = 0
    return signs


def _find_finite_rows(
    problem: GlmProblem, x: np.ndarray, intercept: bool, result: IrlsResult, signs: np.ndarray
) -> np.ndarray | None:
    """Return a mask of rows whose eta cannot diverge, or None if that holds for all rows."""
    is_unsigned = signs == 0
    min_score = MIN_SCORE * problem.weights
    if result.step_residuals is not None:
        scores = signs * result.working_weights * result.step_residuals
        if (is_unsigned | (scores > min_score)).all():
            return None
    residuals, weights = problem.compute_working_values(result.eta)
    is_candidate = is_unsigned | (signs * weights * residuals > min_score)
    for _ in range(MAX_PROOF_ATTEMPTS):
        candidate_weights = np.where(is_candidate, weights, 0)
        if not candidate_weights.any():
            break
        step = solve_reduced(
            reduce_rows(x, residuals, candidate_weights, intercept, allow_gram=True)
        )
        scores = signs * weights * (residuals - step.predict(x))
        has_sign = is_unsigned | (scores > min_score / 2)
        if has_sign[is_candidate].all():
            return None if step.rank >= result.rank else is_candidate
        is_candidate &= has_sign
    return is_unsigned


def _build_orthonormal_basis(x: np.ndarray, intercept: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the basis, and the matrix that maps its coordinates to coefficients."""
    solution = solve_reduced(reduce_rows(x, np.zeros(len(x)), None, intercept))
    return solution.whiten_rows(x), solution.root


def _compute_null_space(rows: np.ndarray) -> np.ndarray:
    if not len(rows):
        return np.eye(rows.shape[1])
    _, singular_values, vectors = linalg.svd(compute_qr_factor(np.array(rows, order="F")))
    return vectors[np.count_nonzero(singular_values > NULL_TOLERANCE) :].T


def _find_separated_rows(
    basis: np.ndarray, signs: np.ndarray, is_finite: np.ndarray, eta: np.ndarray
) -> np.ndarray:
    """Return a mask of the rows whose eta diverges, given that those in `is_finite` do not."""
    directions = _compute_null_space(basis[is_finite])
    margins = signs[:, None] * (basis @ directions)
    norms = np.linalg.norm(margins, axis=1)
    is_separated = ~is_finite & (norms > NULL_TOLERANCE)
    margins = margins[is_separated] / norms[is_separated, None]
    # The iteration has usually moved along a direction that separates all of these rows.
    if not (margins @ (eta @ basis @ directions) > NULL_TOLERANCE).all():
        is_separated[is_separated.copy()] = _maximize_positive_margins(margins)
    return is_separated


def _maximize_positive_margins(margins: np.ndarray) -> np.ndarray:
    """Return the largest mask of rows with `margins @ d > 0`, subject to `margins @ d >= 0`.

    The program maximizes sum(t) subject to 0 <= t <= 1 and t <= margins @ d.
    """
    row_count, direction_count = margins.shape
    program = optimize.linprog(
        np.append(np.zeros(direction_count), -np.ones(row_count)),
        A_ub=sparse.hstack([sparse.csc_array(-margins), sparse.eye_array(row_count)]),
        b_ub=np.zeros(row_count),
        bounds=[(None, None)] * direction_count + [(0, 1)] * row_count,
    )
    if not program.success:
        raise np.linalg.LinAlgError(f"The test for separation failed: {program.message}")
    return program.x[direction_count:] > 0.5
