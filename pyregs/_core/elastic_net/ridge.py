"""Ridge without limits, where no coordinate enters or leaves.

Least squares: a shift of the diagonal does not change a Krylov space, so one Lanczos basis serves
all lambdas. Frommer and Maass (1999), "Fast CG-based methods for Tikhonov-Phillips
regularization", SIAM Journal on Scientific Computing 20.

Other losses on wide data: the penalized slopes lie in the row space of x, so n columns replace p.
Hastie and Tibshirani (2004), "Efficient quadratic regularization for expression arrays",
Biostatistics 5.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh_tridiagonal

from pyregs._core.elastic_net.block_path import solve_by_newton_blocks
from pyregs._core.elastic_net.datafit import Datafit, RowDatafit
from pyregs._core.elastic_net.matrix import MaterializedMatrix, StandardizedMatrix
from pyregs._core.elastic_net.null_model import compute_full_score
from pyregs._core.elastic_net.penalty import Penalty
from pyregs._core.elastic_net.problem import PathPoint, PathSegment, SegmentIterator
from pyregs._core.elastic_net.standardization import StandardizedProblem
from pyregs._core.linalg.arrays import make_chunks

MAX_BASIS_ELEMENTS = 2**25  # Limits the memory of the Lanczos basis, down to this many vectors:
MIN_BASIS_LIMIT = 30
RESIDUAL_SAFETY_FACTOR = 1000  # The residual estimate ends this far below the KKT tolerance.
MIN_LAMBDAS_PER_PRODUCT = 8
MIN_KERNEL_COLUMNS = 1024  # Columns in each dsyrk call: fewer fit the cache, but run slower.
MIN_KERNEL_EIGENVALUE = 1e-14  # Relative to the largest; a smaller one is rounding error.


@dataclass(frozen=True)
class _LanczosBasis:
    vectors: np.ndarray
    products: np.ndarray  # the Hessian times each unscaled vector
    diagonal: list[float]  # of the tridiagonal matrix
    norms: list[float]  # the norm of the first vector, then the off-diagonal


def solve_by_lanczos(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve least squares with every usable coordinate penalized."""
    indices = standardized.is_usable.nonzero()[0]
    penalty = standardized.penalty.select(indices)
    datafit = standardized.datafit.restrict_coordinates(indices)
    score = datafit.compute_score(np.zeros((1, len(indices))))[0] if start.beta.any() else None
    score = start.score[indices] if score is None else score
    root_penalty = np.sqrt(penalty.factor) * penalty.unit  # The penalty is |root * beta|^2 / 2.
    strictest = penalty.select(np.array([penalty.unit.argmin()]))
    tolerances = strictest.compute_weights(scaled_lambdas).tolerance[:, 0]
    basis = _build_lanczos_basis(datafit, score, root_penalty, scaled_lambdas[-1], tolerances[-1])
    if not basis.diagonal or not np.isfinite(basis.diagonal).all():
        return

    eigenvalues, eigenvectors = eigh_tridiagonal(basis.diagonal, basis.norms[1:])
    spectral_beta = basis.norms[0] * eigenvectors[0] / (eigenvalues + scaled_lambdas[:, None])
    explained = (spectral_beta**2 * (eigenvalues + 2 * scaled_lambdas[:, None])).sum(axis=1)
    deviance = np.maximum(standardized.null_deviance - explained, 0)
    coefficients = spectral_beta @ eigenvectors.T
    directions = basis.vectors / root_penalty
    for rows in make_chunks(len(scaled_lambdas), len(indices), MIN_LAMBDAS_PER_PRODUCT):
        beta = coefficients[rows] @ directions
        # Without an L1 term or limits, the KKT residual is the smooth score.
        residual = beta * root_penalty**2
        residual *= scaled_lambdas[rows, None]
        residual += coefficients[rows] @ basis.products
        residual -= score
        if not (np.abs(residual, out=residual).max(axis=1) <= tolerances[rows]).all():
            return
        yield PathSegment(indices, beta, deviance[rows], np.ones(len(beta), int))


def _build_lanczos_basis(
    datafit: Datafit,
    score: np.ndarray,
    root_penalty: np.ndarray,
    min_lambda: float,
    tolerance: float,
) -> _LanczosBasis:
    size = len(score)
    multiply_hessian = datafit.build_hessian_operator(np.zeros(size))
    max_count = min(size, datafit.rank + 1, max(MAX_BASIS_ELEMENTS // size, MIN_BASIS_LIMIT))
    vectors, products = np.empty((2, max_count, size))
    diagonal: list[float] = []
    norms: list[float] = []
    vector = score / root_penalty
    # The residual at `min_lambda` follows from the pivots of the shifted tridiagonal matrix.
    residual = RESIDUAL_SAFETY_FACTOR * root_penalty.max()
    pivot = np.inf
    for index in range(max_count):
        norm = np.sqrt(vector @ vector)
        residual *= norm
        if not (residual > tolerance and 0 < norm < np.inf):
            break
        vectors[index] = vector / norm
        products[index] = multiply_hessian((vectors[index] / root_penalty)[None])[0]
        vector = products[index] / root_penalty
        diagonal.append(vector @ vectors[index])
        norms.append(norm)
        pivot = diagonal[-1] + min_lambda - norm**2 / pivot
        residual /= abs(pivot)
        for _ in range(2):  # Classical Gram-Schmidt needs two passes for orthogonality.
            vector -= (vectors[: index + 1] @ vector) @ vectors[: index + 1]
    return _LanczosBasis(vectors[: len(norms)], products[: len(norms)], diagonal, norms)


def solve_in_row_space(
    standardized: StandardizedProblem, start: PathPoint, scaled_lambdas: np.ndarray
) -> SegmentIterator:
    """Solve any loss on the eigenvectors of the n by n kernel, plus the unpenalized columns."""
    datafit = standardized.datafit
    assert isinstance(datafit, RowDatafit)
    matrix = datafit.matrix
    penalty = standardized.penalty
    n, width = matrix.shape
    predictor_count = datafit.loss.predictor_count
    factor = penalty.factor[:width]
    is_penalized = standardized.is_usable[:width] & (factor > 0)
    column_weights = np.where(is_penalized, 1 / (np.sqrt(factor) * penalty.unit[:width]), 0)
    kernel = _compute_kernel(matrix, column_weights)
    if not np.isfinite(kernel).all():
        return
    eigenvalues, eigenvectors = np.linalg.eigh(kernel)
    is_retained = eigenvalues > MIN_KERNEL_EIGENVALUE * eigenvalues[-1]
    eigenvalues = eigenvalues[is_retained]
    basis = eigenvectors[:, is_retained] * np.sqrt(n)
    rank = len(eigenvalues)
    unpenalized = np.flatnonzero(factor == 0)

    def join_coordinates(basis_values: np.ndarray, original_values: np.ndarray) -> np.ndarray:
        retained_values = original_values.reshape(predictor_count, -1)[:, unpenalized]
        return np.hstack([np.tile(basis_values, (predictor_count, 1)), retained_values]).ravel()

    reduced_penalty = Penalty(
        alpha=0.0,
        factor=join_coordinates(np.ones(rank), penalty.factor),
        unit=join_coordinates(np.sqrt(n / eigenvalues), penalty.unit),
        limits=None,
        score_scale=penalty.score_scale,
        # The errors of the reduced coordinates add up in each column of x.
        tolerance=penalty.tolerance / max(np.sqrt(rank) / 2, 1),
    )
    columns = MaterializedMatrix(np.hstack([basis, matrix.select(unpenalized).to_dense()]))
    reduced = replace(
        standardized,
        datafit=type(datafit)(columns, datafit.loss, datafit.offset),
        penalty=reduced_penalty,
        is_usable=join_coordinates(np.ones(rank, bool), standardized.is_usable),
    )
    reduced_beta = join_coordinates(np.zeros(rank), start.beta)
    reduced_score = compute_full_score(reduced, reduced_beta)
    reduced_start = PathPoint(start.scaled_lambda, reduced_beta, reduced_score)

    usable = standardized.is_usable.nonzero()[0]
    full_datafit = datafit.restrict_coordinates(usable)
    full_penalty = penalty.select(usable)
    dual_basis = (basis / eigenvalues).T
    for segment in solve_by_newton_blocks(reduced, reduced_start, scaled_lambdas):
        lambdas, scaled_lambdas = np.split(scaled_lambdas, [len(segment.beta)])
        coefficients = np.zeros((len(lambdas), len(reduced_beta)))
        coefficients[:, segment.indices] = segment.beta
        coefficients = coefficients.reshape(len(lambdas) * predictor_count, -1)
        beta = matrix.correlate_residuals(coefficients[:, :rank] @ dual_basis)
        beta *= column_weights**2
        beta[:, unpenalized] = coefficients[:, rank:]
        beta = beta.reshape(len(lambdas), -1).take(usable, axis=1)
        weights = full_penalty.compute_weights(lambdas)
        smooth_score = weights.add_ridge_score(beta, full_datafit.compute_score(beta))
        if not weights.is_optimal(beta, smooth_score).all():
            return
        yield replace(segment, indices=usable, beta=beta)


def _compute_kernel(matrix: StandardizedMatrix, column_weights: np.ndarray) -> np.ndarray:
    n, width = matrix.shape
    kernel = np.zeros((n, n))
    for chunk in make_chunks(width, n, MIN_KERNEL_COLUMNS):
        z = matrix.select(np.arange(chunk.start, chunk.stop)).to_dense() * column_weights[chunk]
        kernel += z @ z.T
    return kernel
