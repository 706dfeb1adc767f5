"""The residual degrees of freedom of a linear smoother L.

With R = (I - L)(I - L)', delta1 = tr(R) is the divisor of the residual sum of squares, and
delta1² / delta2, with delta2 = tr(R²), is the degrees of freedom of a t interval. By default R's
loess approximates both from tr(L) alone (Cleveland and Grosse 1991, "Computational methods for
local regression"). With k terms in the local polynomial, and

    z = (sqrt(k / tr(L)) - sqrt(k / n)) / (1 - sqrt(k / n)),

each delta is n - tr(L) exp(z^a (1 - z)^b exp(c + h(z))), where h is piecewise cubic. The constants
below are fitted to R's output by tests/reference/loess_calibration.py.
"""

import numpy as np
from scipy import sparse

from pyregs._core.loess.vertices import compute_blending_weights

# The knots of h, with its value and its slope at each.
_CORRECTION = np.array(
    [
        (0.0, -1.2823622246, 4.1917791054),
        (0.1204, -1.1176708343, -0.7978),
        (0.2017, -1.1873258343, -0.7286),
        (0.2815, -1.2454038343, -0.4457),
        (0.3705, -1.2671958343, -0.3495),
        (0.4536, -1.2776478343, 0.032813),
        (0.5591, -1.2718648343, 0.1611),
        (0.7132, -1.2341138343, 0.335),
        (0.8751, -1.1733058343, -0.041032),
        (1.0, -1.2205444796, -0.7421848382),
    ]
)
# By k: (c, a, b) for delta1, and for delta2.
_SHAPES = frozendict(
    {
        2: ((0.0, 0.380266, 0.5886043), (-0.0423821249, 0.2254512, 0.2914126)),
        3: ((-0.6117798886, 0.3091323, 0.4401023), (-0.3588232655, 0.2822574, 0.2369957)),
    }
)
# tr(L) is about k times this over the span, and at least k. Its last digit rounds ties as R does.
_TRACE_FACTOR = 1.0987500000000001


def estimate_trace(span: float, degree: int) -> float:
    return _count_terms(degree) * max(1, _TRACE_FACTOR / span)


def estimate_deltas(trace: float, n: int, degree: int) -> tuple[float, float]:
    term_count = _count_terms(degree)
    z = 0.0
    if n > term_count and trace > 0:
        min_root = (term_count / n) ** 0.5
        z = min(max(((term_count / trace) ** 0.5 - min_root) / (1 - min_root), 0), 1)
    neighbors, weights = compute_blending_weights(_CORRECTION[:, 0], np.array([z]))
    correction = np.vdot(weights, _CORRECTION[neighbors, 1:])
    delta1, delta2 = (
        float(n - trace * np.exp(z**a * (1 - z) ** b * np.exp(c + correction)))
        for c, a, b in _SHAPES[term_count]
    )
    return delta1, delta2


def compute_exact_deltas(
    left: sparse.csr_array, right: sparse.csr_array | np.ndarray
) -> tuple[float, float]:
    """Compute delta1 and delta2 of L = `left @ right`, from products of the inner dimension."""
    n = left.shape[0]
    # Under a trace, these can replace L and LL'.
    smoother = right @ left
    outer = (right @ right.T) @ (left.T @ left)
    # R = I - S, with S = L + L' - LL'.
    trace = 2 * smoother.trace() - outer.trace()
    square_trace = (
        2 * (smoother * smoother.T).sum()
        + 2 * outer.trace()
        - 4 * (smoother * outer.T).sum()
        + (outer * outer.T).sum()
    )
    return float(n - trace), float(n - 2 * trace + square_trace)


def _count_terms(degree: int) -> int:
    """Return k. As in R, degree 0 uses the constants of degree 1."""
    return max(degree, 1) + 1
