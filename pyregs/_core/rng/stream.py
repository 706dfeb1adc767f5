"""R's random stream: the Mersenne Twister with R's seeding, and its uniform and normal draws.

Matsumoto and Nishimura (1998), "Mersenne Twister: a 623-dimensionally equidistributed uniform
pseudo-random number generator", ACM Transactions on Modeling and Computer Simulation 8, 3-30.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.special import ndtri

type UniformSource = Callable[[], float]
"""Returns the next uniform of a stream."""

WORD_BITS = 32
WORD_SCALE = 2.0**-WORD_BITS
# Replaces a uniform of 0, so that every draw is strictly between 0 and 1.
MIN_UNIFORM = 0.5 / (2**WORD_BITS - 1)
# A normal draw inverts a uniform that has this many bits from one word, followed by the next word.
NORMAL_LEADING_BITS = 27

# `set.seed` fills the state from a linear congruential generator, after discarding some values.
SEED_MULTIPLIER = 69069
SEED_DISCARD_COUNT = 51
STATE_SIZE = 624

# Bounds on the words that `draw_each` generates at once: call overhead against list memory.
MIN_BLOCK_SIZE = 16
MAX_BLOCK_SIZE = 4096
BLOCK_WORDS_PER_DRAW = 3

_NO_WORDS = np.empty(0, dtype=np.int64)


class RandomStream:
    """The numbers that follow R's `set.seed(seed)`. With no seed, the state comes from entropy.

    `is_rounding` selects the sampler of indices that R used before version 3.6.
    """

    def __init__(self, seed: int | None = None, is_rounding: bool = False) -> None:
        self.is_seeded = seed is not None
        self.is_rounding = is_rounding
        self._generator = np.random.MT19937()
        self._unread_words = _NO_WORDS
        if seed is not None:
            state = {"key": _expand_seed(seed), "pos": STATE_SIZE}
            self._generator.state = {"bit_generator": "MT19937", "state": state}

    def draw_words(self, count: int) -> np.ndarray:
        """Return the next `count` 32-bit words, as an int64 array that the caller may overwrite."""
        unread = self._unread_words
        if not len(unread):
            return self._generator.random_raw(count).view(np.int64)
        self._unread_words = unread[count:]
        if count <= len(unread):
            return unread[:count].copy()
        words = self._generator.random_raw(count - len(unread)).view(np.int64)
        return np.concatenate([unread, words])

    def restore_words(self, words: np.ndarray) -> None:
        """Return the last `words` that were drawn to the stream, which yields them again."""
        self._unread_words = np.concatenate([words, self._unread_words])

    def draw_uniforms(self, count: int) -> np.ndarray:
        """Return R's `runif(count)`."""
        return convert_to_uniforms(self.draw_words(count))

    def draw_extended_uniforms(self, count: int, leading_bits: int) -> np.ndarray:
        """Return uniforms with `leading_bits` bits from one word, and 32 more from the next."""
        words = self.draw_words(2 * count)
        integers = words[::2] >> (WORD_BITS - leading_bits)
        integers <<= WORD_BITS
        integers |= words[1::2]
        return _scale_in_place(integers, 2.0 ** -(WORD_BITS + leading_bits))

    def draw_normals(self, count: int) -> np.ndarray:
        """Return R's `rnorm(count)`."""
        uniforms = self.draw_extended_uniforms(count, NORMAL_LEADING_BITS)
        return ndtri(uniforms, out=uniforms)

    def draw_each(
        self, sampler: Callable[..., float], count: int, *parameters: float | np.ndarray
    ) -> np.ndarray:
        """Call `sampler(uniform_source, *parameters)` for each of `count` draws.

        A parameter is a float, or an array with a value for each draw. This serves rejection
        samplers, in which the number of uniforms that a draw consumes is not known beforehand.
        """
        block_size = min(MIN_BLOCK_SIZE + BLOCK_WORDS_PER_DRAW * count, MAX_BLOCK_SIZE)
        words = _NO_WORDS
        block: Iterator[float] = iter(())

        def generate_blocks() -> Iterator[Iterator[float]]:
            nonlocal words, block
            while True:
                words = self.draw_words(block_size)
                block = iter(convert_to_uniforms(words.copy()).tolist())
                yield block

        uniform = itertools.chain.from_iterable(generate_blocks()).__next__
        columns = map(_iterate_parameter, parameters)
        draws = np.fromiter(map(sampler, itertools.repeat(uniform), *columns), float, count)
        self.restore_words(words[len(words) - operator.length_hint(block) :])
        return draws


def _expand_seed(seed: int) -> np.ndarray:
    """Iterate s = a s + 1 modulo 2**32, whose term k is a**k seed + (1 + a + ... + a**(k-1))."""
    multipliers = np.full(SEED_DISCARD_COUNT + STATE_SIZE, SEED_MULTIPLIER, dtype=np.uint32)
    powers = np.cumprod(multipliers, dtype=np.uint32)
    increments = np.uint32(1) + np.cumsum(powers, dtype=np.uint32) - powers
    sequence = powers * np.uint32(seed % 2**WORD_BITS) + increments
    return sequence[SEED_DISCARD_COUNT:]


def _scale_in_place(integers: np.ndarray, scale: float) -> np.ndarray:
    """Overwrite `integers` with floats, since new memory costs as much as generating the words."""
    floats = integers.view(np.float64)
    floats[:] = integers
    floats *= scale
    return floats


def convert_to_uniforms(words: np.ndarray) -> np.ndarray:
    """Overwrite `words` with their uniforms."""
    uniforms = _scale_in_place(words, WORD_SCALE)
    return np.maximum(uniforms, MIN_UNIFORM, out=uniforms)


def _iterate_parameter(parameter: float | np.ndarray) -> Iterable[float]:
    if isinstance(parameter, np.ndarray):
        return parameter.tolist()
    return itertools.repeat(float(parameter))  # Arithmetic on a numpy scalar is slower.
