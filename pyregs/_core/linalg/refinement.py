"""One step of iterative refinement for least squares, in double-double precision.

The residuals r and the gradient X'Wr are accumulated with error-free sums and products (Ogita, Rump
and Oishi 2005, "Accurate sum and dot product"), and the correction solves the seminormal equations
R'R d = X'Wr (Björck 1987, "Stability analysis of the method of seminormal equations for linear
least squares problems"). A double-double number is a pair (high, low) whose sum is its value.
"""

import numpy as np

from pyregs._core.linalg.scaling import center_columns

type DoubleDouble = tuple[np.ndarray, np.ndarray]

# Entries of x in a block. Each block needs about ten temporaries, which should stay in the cache.
BLOCK_SIZE = 2**14
MIN_BLOCK_ROWS = 16
# Veltkamp's constant, which splits a float64 into two halves of 26 bits.
SPLIT_FACTOR = 2.0**27 + 1


def refine_solution(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    intercept: bool,
    slopes: np.ndarray,
    slope_root: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return corrected slopes, their intercept and their residuals.

    `slope_root` is `LeastSquaresSolution.slope_root`.
    """
    n, p = x.shape
    block_rows = max(MIN_BLOCK_ROWS, BLOCK_SIZE // max(p, 1))
    blocks = [slice(start, start + block_rows) for start in range(0, n, block_rows)]
    row_weights = np.ones(n) if weights is None else weights

    fitted_blocks = [_multiply_accurately(x[rows], slopes) for rows in blocks]
    fitted_high, fitted_low = np.concatenate(fitted_blocks, axis=1)
    high, low = _add_exactly(y, -fitted_high)
    high, low = _add_exactly(high, low - fitted_low)
    if intercept:
        (high, low), first_mean = _subtract_mean((high, low), row_weights)
        (high, low), second_mean = _subtract_mean((high, low), row_weights)

    # Dividing by a power of 2 is exact, and keeps x times a residual in range.
    scale = _round_up_to_power_of_two(np.abs(high).max())
    weighted_high = row_weights * (high / scale)
    weighted_low = row_weights * (low / scale)
    gradient = np.zeros(p)
    gradient_low = weighted_low @ x
    for rows in blocks:
        block_high, block_low = _multiply_accurately(x[rows].T, weighted_high[rows])
        gradient, carry = _add_exactly(gradient, block_high)
        gradient_low += carry + block_low
    gradient += gradient_low

    if not intercept:
        correction = scale * (slope_root @ (gradient @ slope_root))
        return slopes + correction, 0.0, high - x @ correction
    sum_high = np.sum(_multiply_accurately(np.ones((1, n)), weighted_high))
    residual_sum = float(sum_high + weighted_low.sum())
    centered, means = center_columns(x, weights)
    correction = scale * (slope_root @ ((gradient - means * residual_sum) @ slope_root))
    residual_mean = scale * residual_sum / row_weights.sum()
    new_intercept = first_mean + (second_mean + residual_mean - means @ correction)
    residuals = high - (centered @ correction + residual_mean)
    return slopes + correction, float(new_intercept), residuals


def _subtract_mean(values: DoubleDouble, weights: np.ndarray) -> tuple[DoubleDouble, float]:
    high, low = values
    mean = float(weights @ high / weights.sum())
    high, error = _add_exactly(high, -mean)
    return _add_exactly(high, low + error), mean


def _add_exactly(a: np.ndarray, b: np.ndarray | float) -> DoubleDouble:
    """Return the rounded sum and its rounding error (Knuth's TwoSum)."""
    total = a + b
    rounded_b = total - a
    return total, (a - (total - rounded_b)) + (b - rounded_b)


def _split_mantissa(a: np.ndarray) -> DoubleDouble:
    scaled = a * SPLIT_FACTOR
    high = scaled - (scaled - a)
    return high, a - high


def _round_up_to_power_of_two(values: np.ndarray) -> np.ndarray:
    return np.ldexp(1.0, np.frexp(values)[1])


def _multiply_accurately(matrix: np.ndarray, vector: np.ndarray) -> DoubleDouble:
    """Compute `matrix @ vector` in double-double precision."""
    products = matrix * vector
    a_high, a_low = _split_mantissa(matrix)
    b_high, b_low = _split_mantissa(vector)
    errors = (a_high * b_high - products) + a_high * b_low + a_low * b_high + a_low * b_low
    # Rounded to multiples of one large power of 2, the products are summed without error.
    magnitudes = np.abs(products).max(axis=1, keepdims=True, initial=0)
    grid = _round_up_to_power_of_two(magnitudes * (len(vector) + 2))
    rounded = (products + grid) - grid
    return rounded.sum(axis=1), ((products - rounded) + errors).sum(axis=1)
