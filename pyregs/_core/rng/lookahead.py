"""Many gamma or noncentral chi-squared draws with constant parameters, vectorized.

A rejection sampler is sequential only because a draw starts where the previous one ends. So start
many chains of draws, evenly spaced in a block of uniforms, and advance them together. Each soon
reaches an index at which another has drawn, and merges with it. The chain from index 0 is then the
sequence of the scalar sampler, which also completes the draws that take a rare branch.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.rng import continuous, poisson
from pyregs._core.rng.stream import RandomStream, convert_to_uniforms

type Draws = tuple[np.ndarray, np.ndarray]
"""For each start index, the value of the draw, and the index after its last uniform."""

# Below this number of draws, the scalar sampler is faster.
MIN_DRAW_COUNT = 100_000
# Uniforms in a block, in all and for each missing draw: call overhead against memory and waste.
MAX_BLOCK_SIZE = 2**21
BLOCK_WORDS_PER_DRAW = 3
# Uniforms between the starts of two chains: draws that are discarded against call overhead.
CHAIN_SPACING = 100
# No draw starts this close to the end of a block. None needs more, but with negligible probability.
BLOCK_MARGIN = 1000
# Below this number of chains, the scalar sampler advances them faster.
MIN_CHAIN_COUNT = 300
# An end index from this value on marks a draw that takes a rare branch.
UNRESOLVED = MAX_BLOCK_SIZE
# Below this number of rejected candidates, the scalar sampler completes their draws faster.
MIN_RETRY_COUNT = 30
# The multiples of log(2), with the rounding errors of the scalar sampler's repeated addition.
EXPONENTIAL_OFFSETS = np.cumsum([0.0, *[continuous.LOG_2] * 32])


def draw_with_lookahead(
    stream: RandomStream, sampler: Callable[..., float], count: int, *parameters: float | np.ndarray
) -> np.ndarray:
    """Return `stream.draw_each(sampler, count, *parameters)`, bit for bit."""
    parts = []
    while count >= MIN_DRAW_COUNT and all(map(_is_positive_constant, parameters)):
        parts.append(_draw_from_block(stream, sampler, count, *map(float, parameters)))
        count -= len(parts[-1])
    remainder = stream.draw_each(sampler, count, *parameters)
    return np.concatenate([*parts, remainder]) if parts else remainder


def _is_positive_constant(parameter: float | np.ndarray) -> bool:
    return isinstance(parameter, float) and 0 < parameter < np.inf


@ignore_float_errors
def _draw_from_block(
    stream: RandomStream, sampler: Callable[..., float], max_count: int, *parameters: float
) -> np.ndarray:
    size = min(BLOCK_WORDS_PER_DRAW * max_count, MAX_BLOCK_SIZE)
    start_limit = size - BLOCK_MARGIN
    words = stream.draw_words(size)
    uniforms = convert_to_uniforms(words.copy())
    values = np.empty(size)
    ends = np.zeros(size, dtype=np.int32)  # 0 where no draw has started.
    # The items of a memoryview are Python numbers, which are faster than numpy's.
    get_uniform = uniforms.data.__getitem__
    end_view = ends.data

    def draw_scalar(start: int) -> None:
        indices = iter(range(start, size))
        values[start] = sampler(map(get_uniform, indices).__next__, *parameters)
        ends[start] = next(indices)

    starts = np.arange(0, start_limit, CHAIN_SPACING)
    while len(starts) >= MIN_CHAIN_COUNT:
        values[starts], ends[starts] = _VECTORIZED_SAMPLERS[sampler](uniforms, starts, *parameters)
        for start in starts[ends[starts] >= UNRESOLVED].tolist():
            draw_scalar(start)
        starts = ends[starts].astype(np.intp)
        starts = starts[(starts < start_limit) & (ends[starts] == 0)]

    chain = []
    start = 0
    for _ in range(max_count):
        chain.append(start)
        if not end_view[start]:
            draw_scalar(start)
        start = end_view[start]
        if start >= start_limit:
            break
    stream.restore_words(words[start:])
    return values[chain]


def _get_uniforms(uniforms: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """An index past the end belongs to an unresolved draw, so any value serves."""
    return uniforms.take(indices, mode="clip")


def _draw_normals(uniforms: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each draw consumes two uniforms."""
    leading_bits = np.floor(continuous.NORMAL_SCALE * _get_uniforms(uniforms, starts))
    return special.ndtri(
        (leading_bits + _get_uniforms(uniforms, starts + 1)) / continuous.NORMAL_SCALE
    )


def _draw_exponentials(uniforms: np.ndarray, starts: np.ndarray) -> Draws:
    """Algorithm SA, if it takes the minimum of at most three uniforms."""
    mantissas, exponents = np.frexp(_get_uniforms(uniforms, starts))
    u = 2.0 * mantissas - 1.0
    extra_counts = np.array([0, 2, 3, UNRESOLVED])[
        np.searchsorted([continuous.LOG_2, *continuous.EXPONENTIAL_THRESHOLDS[:2]], u)
    ]
    ends = np.where(u > 0.0, starts + extra_counts + 1, UNRESOLVED)
    minima = _get_uniforms(uniforms, np.array([starts + 1, starts + 2, ends - 1])).min(axis=0)
    fractions = np.where(extra_counts > 0, minima * continuous.LOG_2, u)
    return EXPONENTIAL_OFFSETS[-exponents] + fractions, ends


def _draw_gammas(uniforms: np.ndarray, starts: np.ndarray, shape: float) -> Draws:
    if shape < 1.0:
        return _draw_small_shape_gammas(uniforms, starts, shape)
    return _draw_large_shape_gammas(uniforms, starts, np.full(len(starts), shape))


def _draw_small_shape_gammas(uniforms: np.ndarray, starts: np.ndarray, shape: float) -> Draws:
    """Algorithm GS. The Box-Cox functions at 0 are log and exp, rounded as `math` rounds them."""
    b = 1.0 + continuous.INVERSE_E * shape
    p = b * _get_uniforms(uniforms, starts)
    logs = special.boxcox(np.where(p >= 1.0, (b - p) / shape, p), 0)
    x = np.where(p >= 1.0, -logs, special.inv_boxcox(logs / shape, 0))
    thresholds = np.where(p >= 1.0, (1.0 - shape) * np.log(x), x)
    exponentials, ends = _draw_exponentials(uniforms, starts + 1)
    rows = _find_retries(exponentials < thresholds, ends)
    if len(rows):
        x[rows], ends[rows] = _draw_small_shape_gammas(uniforms, ends[rows], shape)
    return x, ends


def _find_retries(is_rejected: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return the rows of the rejected candidates. If they are few, mark them as unresolved."""
    rows = np.flatnonzero(is_rejected & (ends < UNRESOLVED))
    if len(rows) >= MIN_RETRY_COUNT:
        return rows
    ends[rows] = UNRESOLVED
    return rows[:0]


def _draw_large_shape_gammas(uniforms: np.ndarray, starts: np.ndarray, shapes: np.ndarray) -> Draws:
    """Algorithm GD."""
    s = np.sqrt(shapes - 0.5)
    t = _draw_normals(uniforms, starts)
    u = _get_uniforms(uniforms, starts + 2)
    ends = np.where(t >= 0.0, starts + 2, starts + 3)
    rows = _find_retries((continuous.SQRT_32 - 12.0 * s) * u > t * t * t, ends)
    if len(rows):
        distinct_shapes, codes = np.unique(shapes[rows], return_inverse=True)
        table = list(map(continuous.compute_gamma_constants, distinct_shapes.tolist()))
        constants = np.vstack([s[rows], *np.take(table, codes, axis=0).T])
        is_rejected = ~(np.log1p(-u[rows]) <= _compute_gamma_quotients(t[rows], *constants[:2]))
        rows = rows[is_rejected]
        t[rows], ends[rows] = _draw_laplace_candidates(
            uniforms, ends[rows], constants[:, is_rejected]
        )
    return np.square(s + 0.5 * t), ends


def _draw_laplace_candidates(
    uniforms: np.ndarray, starts: np.ndarray, constants: np.ndarray
) -> Draws:
    """Return GD's first accepted t from its Laplace hat."""
    s, q0, b, sigma, c = constants
    e, ends = _draw_exponentials(uniforms, starts)
    u = 2.0 * _get_uniforms(uniforms, ends) - 1.0
    ends += 1
    t = b + np.copysign(sigma * e, u)
    q = _compute_gamma_quotients(t, s, q0)
    is_valid = (t >= continuous.MIN_LAPLACE_CANDIDATE) & (q > 0.0)
    is_accepted = is_valid & (c * abs(u) <= np.expm1(q) * np.exp(e - 0.5 * t * t))
    rows = _find_retries(~is_accepted, ends)
    if len(rows):
        t[rows], ends[rows] = _draw_laplace_candidates(uniforms, ends[rows], constants[:, rows])
    return t, ends


def _compute_gamma_quotients(t: np.ndarray, s: np.ndarray, q0: np.ndarray) -> np.ndarray:
    """Return the log ratio of the target density to the normal; NaN where the target is 0."""
    v = t / (2.0 * s)
    series = 0.5 * t * t * np.polyval(continuous.GAMMA_QUOTIENT_COEFFICIENTS, v)
    direct = 0.25 * t * t - s * t + 2.0 * s * s * np.log1p(v)
    return q0 + np.where(abs(v) <= continuous.MAX_SERIES_ARGUMENT, series, direct)


def _draw_poissons(uniforms: np.ndarray, starts: np.ndarray, mean: float) -> Draws:
    """Inversion, or algorithm PD with immediate acceptance and the squeeze."""
    if mean < poisson.MIN_REJECTION_MEAN:
        return poisson.invert_uniforms(_get_uniforms(uniforms, starts), mean), starts + 1
    k = np.floor(mean + np.sqrt(mean) * _draw_normals(uniforms, starts))
    is_immediate = k >= np.floor(mean - poisson.MAX_IMMEDIATE_DIFFERENCE)
    difference = mean - k
    bound = 6.0 * mean * mean * _get_uniforms(uniforms, starts + 2)
    is_squeezed = (k >= 0) & (bound >= difference * difference * difference)
    return k, np.select([is_immediate, is_squeezed], [starts + 2, starts + 3], UNRESOLVED)


def _draw_noncentral_chi_squared(
    uniforms: np.ndarray, starts: np.ndarray, df: float, ncp: float
) -> Draws:
    counts, starts = _draw_poissons(uniforms, starts, 0.5 * ncp)
    rows = np.flatnonzero(counts > 0)
    parts = np.zeros(len(starts))
    parts[rows], starts[rows] = _draw_large_shape_gammas(uniforms, starts[rows], counts[rows])
    central_parts, ends = _draw_gammas(uniforms, starts, 0.5 * df)
    return 2.0 * (parts + central_parts), ends


_VECTORIZED_SAMPLERS: frozendict[Callable[..., float], Callable[..., Draws]] = frozendict(
    {
        continuous.draw_gamma: _draw_gammas,
        poisson.draw_noncentral_chi_squared: _draw_noncentral_chi_squared,
    }
)
