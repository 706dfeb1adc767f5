"""Indices with equal probabilities, as R's `sample.int`.

An index below n is a candidate with as many bits as n - 1, rejected if it is n or more. No
round generates more candidates than there are draws missing, so none is wasted.
"""

from math import floor

import numpy as np
from scipy.linalg.lapack import dlaswp

from pyregs._core.rng.stream import RandomStream, UniformSource

# A candidate takes this many leading bits from each word.
BITS_PER_WORD = 16
DIGIT_BASE = 2.0**BITS_PER_WORD
# Above this population, R draws a sample of at most half of it by rejecting duplicates.
MAX_SHUFFLED_POPULATION = 10**7
# From this population on, the "Rounding" sampler uses a uniform made of two words.
MIN_EXTENDED_POPULATION = 2**31
ROUNDING_LEADING_BITS = 25
# Up to this bound, a Python loop costs less than the numpy calls of a vectorized round.
MAX_LOOP_BOUND = 2**11


def draw_indices(stream: RandomStream, population: int, size: int, replace: bool) -> np.ndarray:
    """Return R's `sample.int(population, size, replace) - 1`."""
    if size == 0:
        return np.empty(0, dtype=np.int64)
    if replace or size == 1:
        return _draw_with_replacement(stream, population, size)
    if population > MAX_SHUFFLED_POPULATION and size <= population / 2:
        return _draw_rejecting_duplicates(stream, population, size)
    # The last remaining item replaces the item drawn. With the items in reverse order, that is a
    # sequence of row interchanges, which LAPACK applies in one call.
    items = np.arange(population - 1, -1, -1, dtype=float)[:, None]
    pivots = population - 1 - _draw_with_decreasing_bound(stream, population, size)
    return dlaswp(items, pivots, overwrite_a=True)[:size, 0].astype(np.int64)


def draw_index(uniform: UniformSource, population: int) -> int:
    """Draw one index, for a sampler that draws other values between its indices."""
    bit_count = (population - 1).bit_length()
    mask = (1 << bit_count) - 1
    while True:
        candidate = floor(DIGIT_BASE * uniform())
        for _ in range(bit_count // BITS_PER_WORD):
            candidate = candidate << BITS_PER_WORD | floor(DIGIT_BASE * uniform())
        if candidate & mask < population:
            return candidate & mask


def _draw_candidates(stream: RandomStream, bound: int, count: int) -> np.ndarray:
    """Draw `count` candidates, and return those that are below `bound`."""
    bit_count = (bound - 1).bit_length()
    word_count = bit_count // BITS_PER_WORD + 1
    digits = stream.draw_words(count * word_count)
    digits >>= BITS_PER_WORD
    candidates = digits[::word_count]
    for offset in range(1, word_count):
        candidates = candidates << BITS_PER_WORD | digits[offset::word_count]
    candidates &= 2**bit_count - 1
    return candidates.compress(candidates < bound)


def _draw_with_replacement(stream: RandomStream, population: int, size: int) -> np.ndarray:
    if stream.is_rounding:
        if population >= MIN_EXTENDED_POPULATION:
            uniforms = stream.draw_extended_uniforms(size, ROUNDING_LEADING_BITS)
        else:
            uniforms = stream.draw_uniforms(size)
        return (population * uniforms).astype(np.int64)
    rounds = []
    while size:
        rounds.append(_draw_candidates(stream, population, size))
        size -= len(rounds[-1])
    return np.concatenate(rounds)


def _draw_rejecting_duplicates(stream: RandomStream, population: int, size: int) -> np.ndarray:
    distinct: dict[int, None] = {}
    while len(distinct) < size:
        draws = _draw_with_replacement(stream, population, size - len(distinct))
        distinct |= dict.fromkeys(draws.tolist())
    return np.fromiter(distinct, np.int64, size)


def _draw_with_decreasing_bound(stream: RandomStream, bound: int, size: int) -> np.ndarray:
    """Draw an integer below `bound`, then one below `bound - 1`, and so on."""
    final_bound = bound - size
    if stream.is_rounding:
        return (np.arange(bound, final_bound, -1) * stream.draw_uniforms(size)).astype(np.int64)
    rounds = []
    while bound > max(final_bound, MAX_LOOP_BOUND):
        # A round ends at the next power of two, where candidates lose a bit.
        power_of_two = 1 << ((bound - 1).bit_length() - 1)
        count = bound - max(final_bound, power_of_two)
        rounds.append(_accept_candidates(_draw_candidates(stream, bound, count), bound))
        bound -= len(rounds[-1])
    accepted = []
    mask = 2 ** (bound - 1).bit_length() - 1
    while bound > final_bound:
        for digit in (stream.draw_words(bound - final_bound) >> BITS_PER_WORD).tolist():
            candidate = digit & mask
            if candidate < bound:
                accepted.append(candidate)
                bound -= 1
                if 2 * bound <= mask + 1:
                    mask >>= 1
    return np.concatenate([*rounds, np.array(accepted, dtype=np.int64)])


def _accept_candidates(candidates: np.ndarray, bound: int) -> np.ndarray:
    """Keep each candidate that is below `bound` minus the number accepted before it.

    Each fixed-point iteration decides at least the first undecided candidate.
    """
    excess = candidates + np.arange(len(candidates)) - bound
    undecided_indices = np.flatnonzero(excess >= 0)
    excess = excess[undecided_indices]
    is_rejected = np.ones(len(excess), dtype=bool)
    while True:
        earlier_rejection_count = is_rejected.cumsum() - is_rejected.view(np.uint8)
        updated_mask = excess >= earlier_rejection_count
        if (updated_mask == is_rejected).all():
            return np.delete(candidates, undecided_indices[is_rejected])
        is_rejected = updated_mask
