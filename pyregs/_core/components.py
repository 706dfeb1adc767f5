"""Regression on a few orthogonal scores: principal components, or partial least squares.

Principal components are the leading right singular vectors of the scaled x. Partial least squares
uses Golub-Kahan bidiagonalization with full reorthogonalization, which gives the components of
NIPALS without deflating x (Björck and Indahl 2017, "Fast and stable partial least squares
modelling: a benchmark study with theoretical comments").
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import blas, eigh

from pyregs._core.linalg.incremental_qr import MIN_SINGLE_PASS_NORM
from pyregs._core.linalg.reduction import MAX_GRAM_CONDITION
from pyregs._core.linalg.scaling import whiten_columns
from pyregs._core.linalg.svd import compute_svd
from pyregs._core.linalg.threads import limit_scipy_threads
from pyregs._core.linalg.unit_problem import RESIDUAL_ROUNDING, UnitProblem, build_unit_problem

# Below this share of the eigenvectors, computing only those is faster than computing all.
MAX_PARTIAL_EIGEN_SHARE = 0.2
# Above this number of components for each column, compressing the rows first saves time.
MIN_COMPRESSION_SHARE = 0.1
# Each orthogonalization pass shrinks the rounding error of a weight vector by this many digits.
DIGITS_PER_PASS = 8


@dataclass(frozen=True)
class ComponentSettings:
    method: Literal["pcr", "plsr"]
    ncomp: int
    scale: bool = False
    center: bool = True


@dataclass(frozen=True, eq=False)
class Components:
    """Fits with 1 to ncomp components. Components beyond the rank are zero."""

    slopes: np.ndarray
    """(p, ncomp), in the units of x."""
    x_means: np.ndarray
    y_mean: float
    scales: np.ndarray
    """The standard deviations under `scale`, else ones; 1 for a constant column."""
    loadings: np.ndarray
    """(p, ncomp)."""
    projection: np.ndarray
    """(p, ncomp); the scores are (x - x_means) / scales @ projection."""
    x_variance: np.ndarray
    """(ncomp,), the sum of squares of the scaled x that each component explains."""
    x_total: float
    rss: np.ndarray
    """(ncomp + 1,), starting with no components."""


class _Extraction(NamedTuple):
    """The components of a `UnitProblem`, up to its rank."""

    projection: np.ndarray
    loadings: np.ndarray
    score_norms: np.ndarray
    effects: np.ndarray
    """The coordinate of the response along each score."""
    rss: float
    """With all the components."""


@limit_scipy_threads()
def fit_components(x: np.ndarray, y: np.ndarray, settings: ComponentSettings) -> Components:
    n, p = x.shape
    ncomp = settings.ncomp
    problem = build_unit_problem(x, y, None, settings.center)
    scales = np.ones(p)
    if settings.scale:
        if settings.center:
            centered_norms = np.where(problem.is_varying, problem.x_norms, 0)
        else:
            _, _, centered_norms = whiten_columns(x, None, True)
        scales = np.where(centered_norms > 0, centered_norms / max(n - 1, 1) ** 0.5, 1)

    # The scaled x is the unit columns times `relative_norms` times `max_norm`.
    varying = np.flatnonzero(problem.is_varying)
    scaled_norms = (problem.x_norms / scales)[varying]
    max_norm = scaled_norms.max(initial=0) or 1.0
    relative_norms = scaled_norms / max_norm
    max_count = min(ncomp, problem.max_rank, len(varying))
    varying_problem = problem.select_columns(varying)
    if settings.method == "pcr" and max_count:
        extraction = _extract_principal_components(varying_problem, relative_norms, max_count)
    else:
        # This also handles max_count = 0, for which the eigenproblem is empty.
        extraction = _extract_pls_components(varying_problem, relative_norms, max_count)

    count = len(extraction.effects)
    projection = np.zeros((p, ncomp))
    projection[varying, :count] = extraction.projection
    loadings = np.zeros((p, ncomp))
    loadings[varying, :count] = extraction.loadings
    score_norms = np.ones(ncomp)
    score_norms[:count] = extraction.score_norms
    effects = np.zeros(ncomp + 1)
    effects[:count] = extraction.effects

    scaled_slopes = (projection * (effects[:-1] / score_norms)).cumsum(axis=1)
    omitted_squares = (effects**2)[::-1].cumsum()[::-1]
    return Components(
        slopes=scaled_slopes / (scales * max_norm)[:, None] * problem.y_norm,
        x_means=problem.x_means,
        y_mean=problem.y_mean,
        scales=scales,
        loadings=loadings,
        projection=projection,
        x_variance=((loadings * (score_norms * max_norm)) ** 2).sum(axis=0),
        x_total=float(relative_norms @ relative_norms * max_norm**2),
        rss=(extraction.rss + omitted_squares) * problem.y_norm**2,
    )


def _extract_principal_components(
    problem: UnitProblem, norms: np.ndarray, max_count: int
) -> _Extraction:
    """Extract the principal components of the unit columns times `norms`."""
    z = problem.columns
    y = problem.response
    is_tall = len(z) > len(norms)
    if is_tall:
        gram = z.T @ z * norms * norms[:, None]
    else:
        scaled = z * norms
        gram = scaled @ scaled.T
    eigenvalues, vectors = _compute_leading_eigenpairs(gram, max_count)
    if eigenvalues[-1] * MAX_GRAM_CONDITION > eigenvalues[0]:
        score_norms = np.sqrt(eigenvalues)
        axes = vectors if is_tall else scaled.T @ vectors / score_norms
        effects = (y @ z * norms) @ axes / score_norms
    else:
        compressed = problem.compress_rows()
        z = compressed.columns
        y = compressed.response
        is_graded = norms.min() * MAX_GRAM_CONDITION < 1
        scores, score_norms, axes = compute_svd(z * norms, is_graded)
        effects = y @ scores

    rounding_errors = (problem.rounding_errors * norms) @ np.abs(axes)
    nonzero = np.flatnonzero(score_norms > rounding_errors)[:max_count]
    # The sign of a principal axis is arbitrary, so its largest entry is made positive.
    signs = np.sign(axes[np.abs(axes[:, nonzero]).argmax(axis=0), nonzero])
    axes = axes[:, nonzero] * signs
    effects = effects[nonzero] * signs
    score_norms = score_norms[nonzero]
    residual = y - z @ (norms * (axes @ (effects / score_norms)))
    return _Extraction(axes, axes, score_norms, effects, residual @ residual)


def _compute_leading_eigenpairs(gram: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the `count` largest eigenvalues in decreasing order, and their eigenvectors."""
    order = len(gram)
    if count < MAX_PARTIAL_EIGEN_SHARE * order:
        values, vectors = eigh(gram, subset_by_index=[order - count, order - 1])
    else:
        values, vectors = np.linalg.eigh(gram)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _extract_pls_components(problem: UnitProblem, norms: np.ndarray, max_count: int) -> _Extraction:
    """Extract the partial least squares components of the unit columns times `norms`."""
    p = len(norms)
    if max_count > MIN_COMPRESSION_SHARE * p:
        problem = problem.compress_rows()
    z = problem.columns
    rounding_errors = problem.rounding_errors * norms
    weights = np.zeros((max_count, p))
    projection = np.zeros((max_count, p))
    loadings = np.zeros((max_count, p))
    scores = np.zeros((max_count, len(z)))
    score_norms = np.zeros(max_count)
    effects = np.zeros(max_count)

    # Rounding error in the weight of a large column would exceed the weights of the small ones.
    digit_range = -np.log10(norms.min(initial=1) + np.finfo(float).tiny)
    pass_count = 1 + int(digit_range / DIGITS_PER_PASS)
    residual = problem.response.copy()
    correlations = residual @ z
    weight = correlations * norms
    is_least_squares = False
    count = 0
    while count < max_count:
        for _ in range(pass_count):
            weight, _, _ = _project_out_basis(weight, weights[:count])
        score, overlaps, score_norm = _project_out_basis(z @ (weight * norms), scores[:count])
        axis = weight - (overlaps / score_norms[:count]) @ projection[:count]
        if score_norm <= rounding_errors @ np.abs(axis):
            break
        # Once the fit is least squares, later components could only fit rounding error.
        is_least_squares = is_least_squares or np.abs(correlations).max() <= RESIDUAL_ROUNDING
        effect = 0 if is_least_squares else score @ residual
        score_correlations = score @ z
        residual -= effect * score
        correlations -= effect * score_correlations

        weights[count] = weight
        scores[count] = score
        projection[count] = axis
        score_norms[count] = score_norm
        effects[count] = effect
        loadings[count] = score_correlations * norms / score_norm
        # The part of this loading outside the weights is opposite to the next weight.
        weight = -loadings[count]
        count += 1
    return _Extraction(
        projection=projection[:count].T,
        loadings=loadings[:count].T,
        score_norms=score_norms[:count],
        effects=effects[:count],
        rss=residual @ residual,
    )


def _project_out_basis(
    vector: np.ndarray, basis: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Project the orthonormal rows of `basis` out of `vector`.

    Return the normalized residual, the coordinates along `basis`, and the residual's norm.
    """
    coordinates = np.zeros(len(basis))
    norm = blas.dnrm2(vector)
    previous_norm = np.inf
    # A pass that cancels most of the vector leaves rounding error along `basis`.
    while 0 < norm < MIN_SINGLE_PASS_NORM * previous_norm:
        projection = basis @ vector
        vector = vector - projection @ basis
        coordinates = coordinates + projection
        previous_norm = norm
        norm = blas.dnrm2(vector)
    return vector / (norm or 1), coordinates, norm
