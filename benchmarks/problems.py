"""Gaussian, sparse and bundled data for the workloads."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

import pyregs

SIGNAL_TO_NOISE_RATIO = 3
INDICATOR_SIGNAL_COUNT = 200


@dataclass
class Problem:
    x: np.ndarray | sparse.csc_array
    y: np.ndarray
    """A vector, or a matrix with a row for each row of x."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        names = [f"V{index + 1}" for index in range(self.x.shape[1])]
        return pd.DataFrame(np.column_stack([self.x, self.y]), columns=[*names, "y"])

    @cached_property
    def columns(self) -> pd.DataFrame:
        return self.frame.drop(columns="y").copy()

    @cached_property
    def fortran(self) -> np.ndarray:
        return np.asfortranarray(self.x)


def simulate_response(signal: np.ndarray, family: str, rng: np.random.Generator) -> np.ndarray:
    eta = (signal - signal.mean()) / (signal.std() or 1)
    n = len(eta)
    if family == "binomial":
        return (rng.random(n) < expit(2 * eta)).astype(float)
    if family == "poisson":
        return rng.poisson(np.exp(0.5 + eta / 2)).astype(float)
    if family == "multinomial":
        utilities = np.outer(eta, [-1.5, 0, 1.5]) + rng.gumbel(size=(n, 3))
        return utilities.argmax(axis=1).astype(float)
    return eta + rng.normal(size=n) / SIGNAL_TO_NOISE_RATIO**0.5


def simulate_problem(
    n: int, p: int, rho: float, family: str = "gaussian", signals: int = 20
) -> Problem:
    """Simulate AR(1) columns, of which `signals` evenly spaced ones have an effect."""
    rng = np.random.default_rng([n, p])
    columns = rng.normal(size=(p, n))
    if rho:
        for index in range(1, p):
            columns[index] = rho * columns[index - 1] + (1 - rho**2) ** 0.5 * columns[index]
    signal_indices = np.linspace(0, p - 1, min(signals, p)).astype(int)
    signal = rng.choice([-1, 1], len(signal_indices)) @ columns[signal_indices]
    return Problem(np.ascontiguousarray(columns.T), simulate_response(signal, family, rng))


def simulate_indicators(n: int, p: int, entry_count: int, family: str = "gaussian") -> Problem:
    """Simulate sparse 0/1 columns."""
    rng = np.random.default_rng([n, p])
    x = sparse.random_array((n, p), density=entry_count / n / p, rng=rng, format="csc")
    x.data[:] = 1
    signal = x[:, :INDICATOR_SIGNAL_COUNT] @ rng.choice([-1.0, 1.0], INDICATOR_SIGNAL_COUNT)
    return Problem(x, simulate_response(signal, family, rng))


def load_problem(name: str, response: str) -> Problem:
    table = pyregs.na_omit(pyregs.data(name))
    x = pyregs.model_matrix(f"{response} ~ .", table).iloc[:, 1:]
    return Problem(x.to_numpy(), table[response].to_numpy(float))


def format_shape(n: int, p: int, rho: float, is_untuned: bool = False) -> str:
    return f"{n:,} x {p:,}, ρ {rho}{' †' if is_untuned else ''}"


HITTERS = partial(load_problem, "Hitters", "Salary")
