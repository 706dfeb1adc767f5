"""The inputs and outputs of an elastic-net fit, and the records that the solvers exchange."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csc_array

from pyregs._core.linalg.moments import Moments
from pyregs._core.losses.base import Loss


@dataclass(frozen=True)
class ElasticNetProblem:
    """The validated objective, without lambda. `loss` holds the response and the weights."""

    x: np.ndarray | csc_array  # (n, p), finite float64; never modified
    loss: Loss
    alpha: float = 1.0
    offset: np.ndarray | None = None  # (n,), or (n, K) for K linear predictors
    penalty_factor: np.ndarray | None = None  # (p,), >= 0, on any scale; inf excludes a column
    lower: np.ndarray | None = None  # (p,), <= 0, in the units of x
    upper: np.ndarray | None = None  # (p,), >= 0
    standardize: bool = True
    intercept: bool = True  # ignored if the loss has no intercept


@dataclass(frozen=True)
class PathControls:
    """The grid and the stopping rules. The names are those of glmnet and glmnet.control."""

    nlambda: int = 100
    lambda_min_ratio: float | None = None
    dfmax: int | None = None
    pmax: int | None = None
    thresh: float | None = None  # None: the optimum. A number: R's coordinate descent
    maxit: int = 100_000  # passes over the whole path
    type_gaussian: Literal["covariance", "naive"] | None = None  # used only with thresh
    fdev: float = 1e-5  # the smallest gain in deviance ratio that continues the default grid
    zero_limit_disables_fdev: bool = True  # as in glmnet, except for a family object
    devmax: float = 0.999  # the deviance ratio that ends the default grid
    mnlam: int = 5  # the number of lambdas before fdev, devmax and dfmax apply
    eps: float = 1e-6  # the floor of lambda_min_ratio
    big: float = 9.9e35  # the lambda of the first fit; used only with thresh
    pmin: float = 1e-9  # a probability this close to 0 or 1 is rounded; used only with thresh
    # If the likelihood has no finite maximum, bound the diverging coefficients where their scores
    # vanish and set `is_separated`, instead of raising SeparationError.
    allow_separation: bool = False


@dataclass(frozen=True)
class ElasticNetResult:
    lambdas: np.ndarray  # (L,), decreasing
    intercepts: np.ndarray  # (K, L), for K linear predictors
    slopes: tuple[np.ndarray | csc_array, ...]  # K matrices (p, L), in the units of x
    dev_ratio: np.ndarray  # (L,)
    nulldev: float
    npasses: int  # sweeps of coordinate descent, or evaluations of the score at one lambda
    truncation_reason: str | None  # why the path ended before its last lambda, as a warning
    moments: Moments | None  # of tall Gaussian data, reused by fits at other lambdas
    is_separated: bool = False


@dataclass(frozen=True, slots=True)
class PathSegment:
    """Solutions at consecutive lambdas, in standardized units.

    The coordinate of column j for linear predictor c is c * (p + 1) + j. The intercept is j = p.
    """

    indices: np.ndarray  # (k,), increasing: the coordinates that may be nonzero
    beta: np.ndarray  # (lambda_count, k)
    deviance: np.ndarray  # (lambda_count,), under weights that sum to 1
    pass_counts: np.ndarray  # (lambda_count,)

    def drop_zero_coordinates(self) -> PathSegment:
        used = self.beta.any(axis=0).nonzero()[0]
        beta = self.beta.take(used, axis=1)
        return PathSegment(self.indices[used], beta, self.deviance, self.pass_counts)

    def take_lambdas(self, rows: np.ndarray | slice) -> PathSegment:
        return PathSegment(
            self.indices, self.beta[rows], self.deviance[rows], self.pass_counts[rows]
        )


@dataclass(frozen=True, slots=True)
class PathPoint:
    """The solution at one lambda and the loss's score there, for all coordinates."""

    scaled_lambda: float
    beta: np.ndarray
    score: np.ndarray


type SegmentIterator = Iterator[PathSegment]
type ProgressCallback = Callable[[int], None]
