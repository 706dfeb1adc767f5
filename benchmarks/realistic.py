"""Data with the structure of real applications: collinear, discrete or heavy-tailed.

Each `simulate_*` function returns x. `make_problem` adds a response.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from benchmarks.problems import Problem

type ColumnSimulator = Callable[[np.random.Generator, int, int], np.ndarray]

SIGNAL_COUNT = 8
CLASS_COUNT = 4
COMPOUND_COUNT = 14
DETECTOR_NOISE = 2e-4
FOUNDER_COUNT = 6
RECOMBINATION_RATE = 0.03
LEVEL_ZIPF_EXPONENT = 1.4
STUDENT_DEGREES_OF_FREEDOM = 2


def simulate_measurements(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    """Simulate columns that load on three common factors."""
    return rng.normal(size=(n, 3)) @ rng.normal(0, 0.4, (3, p)) + rng.normal(size=(n, p))


def simulate_spectra(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    """Simulate mixtures of smooth absorption curves, so that adjacent columns are almost equal."""
    curves = np.abs(gaussian_filter1d(rng.normal(size=(COMPOUND_COUNT, p)), p / 15))
    curves = gaussian_filter1d(curves, p / 30)
    concentrations = rng.gamma(8, 1 / 8, (n, COMPOUND_COUNT))
    scatter = rng.normal(0, 0.4, (n, 1))
    return concentrations @ curves / curves.max() + scatter + rng.normal(0, DETECTOR_NOISE, (n, p))


def simulate_factors(rng: np.random.Generator, n: int, level_count: int) -> np.ndarray:
    """Simulate all indicators of three factors with rare levels, and of their interactions."""
    factors = []
    for count in (level_count, level_count // 2, 4):
        frequencies = np.arange(1.0, count + 1) ** -LEVEL_ZIPF_EXPONENT
        factors.append(rng.choice(count, n, p=frequencies / frequencies.sum()))
    interactions = [left * level_count + right for left, right in combinations(factors, 2)]
    codes = [np.unique(values, return_inverse=True)[1] for values in factors + interactions]
    return np.hstack([np.eye(code.max() + 1)[code] for code in codes])


def simulate_genotypes(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    """Simulate allele counts from mosaics of a few founders, with many equal columns."""
    founders = rng.random((FOUNDER_COUNT, p)) < rng.uniform(0.2, 0.6, p)
    segments = (rng.random((2, n, p)) < RECOMBINATION_RATE).cumsum(axis=2)
    sources = rng.integers(FOUNDER_COUNT, size=(2, n, segments.max() + 1))
    ancestry = np.take_along_axis(sources, segments, axis=2)
    return founders[ancestry, np.arange(p)].sum(axis=0).astype(float)


def simulate_heavy_tails(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    return rng.standard_t(STUDENT_DEGREES_OF_FREEDOM, (n, p))


def make_problem(
    simulate_columns: ColumnSimulator, n: int, size: int, family: str = "gaussian", seed: int = 0
) -> Problem:
    """Simulate x and a response. A Poisson response has large, overdispersed counts."""
    rng = np.random.default_rng([n, size, seed])
    x = simulate_columns(rng, n, size)
    signals = np.column_stack([_simulate_signal(rng, x) for _ in range(CLASS_COUNT)])
    signal = signals[:, 0]
    match family:
        case "binomial":
            y = rng.random(n) < expit(2 * signal)
        case "poisson":
            y = rng.poisson(rng.gamma(2, 1000 * np.exp(1.5 * signal.clip(-4, 4))))
        case "multinomial":
            y = (1.5 * signals + rng.gumbel(size=signals.shape)).argmax(axis=1)
        case _:
            y = signal + rng.normal(0, 0.6, n)
    return Problem(x, y.astype(float))


def _simulate_signal(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
    """Combine a few standardized columns into a signal with mean 0 and standard deviation 1."""
    scales = x.std(axis=0)
    indices = rng.choice(np.flatnonzero(scales), SIGNAL_COUNT, replace=False)
    signal = x[:, indices] @ (rng.normal(size=SIGNAL_COUNT) / scales[indices])
    return (signal - signal.mean()) / signal.std()
