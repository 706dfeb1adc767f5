"""The data that the group solvers exchange. Arrays have one row for each lambda."""

from dataclasses import dataclass

import numpy as np

from pyregs._core.group_lasso.datafit import GroupDatafit
from pyregs._core.group_lasso.penalty import MIN_DIVISOR, GroupLayout


@dataclass
class PathIterates:
    """Solutions, or approximations to them, at several lambdas."""

    lambdas: np.ndarray
    slopes: np.ndarray
    eta: np.ndarray

    def __len__(self) -> int:
        return len(self.lambdas)

    def __getitem__(self, rows: slice | np.ndarray) -> PathIterates:
        return PathIterates(self.lambdas[rows], self.slopes[rows], self.eta[rows])

    def __setitem__(self, rows: slice | np.ndarray, other: PathIterates) -> None:
        self.lambdas[rows] = other.lambdas
        self.slopes[rows] = other.slopes
        self.eta[rows] = other.eta


def concatenate_iterates(*parts: PathIterates) -> PathIterates:
    return PathIterates(
        np.concatenate([part.lambdas for part in parts]),
        np.concatenate([part.slopes for part in parts]),
        np.concatenate([part.eta for part in parts]),
    )


def interpolate_iterates(
    start: PathIterates, end: PathIterates, fractions: np.ndarray
) -> PathIterates:
    """Return start + fractions * (end - start)."""
    return PathIterates(
        start.lambdas + fractions * (end.lambdas - start.lambdas),
        start.slopes + fractions[:, None] * (end.slopes - start.slopes),
        start.eta + fractions[:, None] * (end.eta - start.eta),
    )


@dataclass
class GroupSubproblem:
    """The problem on a working set of groups, at the current iterates."""

    datafit: GroupDatafit
    layout: GroupLayout
    is_penalized: np.ndarray  # (groups,)
    thresholds: np.ndarray  # (lambdas, groups): the weight of each norm
    ridge_weights: np.ndarray | None  # (lambdas, groups): the weight of each norm^2 / 2
    eta: np.ndarray
    slopes: np.ndarray  # (lambdas, coordinates), as are the next two
    scores: np.ndarray  # the negative gradient of the loss and the ridge term
    kkt_tolerance: np.ndarray

    def compute_max_excess(self) -> np.ndarray:
        """Return each lambda's largest ratio of a KKT violation to its tolerance, as a column."""
        violations = self.layout.compute_violations(self.slopes, self.scores, self.thresholds)
        return (violations / (self.kkt_tolerance + MIN_DIVISOR)).max(axis=1, keepdims=True)


def take_rows(rows: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
    return [array[rows] for array in arrays]
