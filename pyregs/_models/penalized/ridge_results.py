"""The results of `select` and `posterior`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block
from pyregs._numbers import format_number

__all__ = ["Posterior", "RidgeSelection"]


@dataclass(frozen=True, repr=False)
class RidgeSelection(Result):
    """Three choices of lambda, from `select`.

    Attributes
    ----------
    kHKB, kLW : float
        The estimates of Hoerl, Kennard and Baldwin, and of Lawless and Wang.
    GCV : float
        The lambda with the least generalized cross-validation error.
    """

    kHKB: float
    kLW: float
    GCV: float

    def _build_blocks(self) -> list[Block]:
        return [
            f"modified HKB estimator is {format_number(self.kHKB)}\n"
            f"modified L-W estimator is {format_number(self.kLW)}\n"
            f"smallest value of GCV  at {format_number(self.GCV)}"
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """A normal distribution for the coefficients, from `posterior`.

    Attributes
    ----------
    mean : Series
        The ridge estimate.
    cov : DataFrame
        The posterior covariance.
    """

    mean: pd.Series
    cov: pd.DataFrame

    def _build_blocks(self) -> list[Block]:
        columns = {"mean": self.mean.to_numpy(), "sd": np.sqrt(np.diag(self.cov))}
        table = pd.DataFrame(columns, self.mean.index)
        return ["Posterior of the coefficients:", *format_matrix(table, digits=4)]
