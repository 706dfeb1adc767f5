"""The statistics by which leaps compares subsets of columns."""

from dataclasses import dataclass

import numpy as np

from pyregs._core.best_subset.search import Subsets
from pyregs._core.float_errors import ignore_float_errors


@dataclass(frozen=True, eq=False)
class SubsetStatistics:
    """The statistics of the models that have the sums of squares `rss` and `sizes` columns."""

    subsets: Subsets
    """The search, which has the RSS of the null model and of the full model."""
    rss: np.ndarray
    sizes: np.ndarray
    row_count: float
    intercept: bool

    @property
    def total_df(self) -> float:
        return self.row_count - 1 if self.intercept else self.row_count

    @property
    def coefficient_counts(self) -> np.ndarray:
        return self.sizes + 1 if self.intercept else self.sizes

    def estimate_variance(self) -> float:
        """Estimate the error variance from the full model."""
        residual_df = self.total_df - self.subsets.full_rank
        if residual_df <= 0:
            raise ValueError(
                "Cp needs an estimate of sigma from the full model, which has no residual degrees "
                f"of freedom with {self.row_count:g} rows. Choose the size with cross_validate."
            )
        return self.subsets.full_rss / residual_df

    @ignore_float_errors
    def compute_r2(self) -> np.ndarray:
        return 1 - self.rss / self.subsets.null_rss

    @ignore_float_errors
    def compute_adjusted_r2(self) -> np.ndarray:
        residual_df = self.total_df - self.sizes
        adjusted = 1 - self.rss / self.subsets.null_rss * self.total_df / residual_df
        return np.where(residual_df > 0, adjusted, np.nan)

    @ignore_float_errors
    def compute_cp(self) -> np.ndarray:
        return self.rss / self.estimate_variance() - self.row_count + 2 * self.coefficient_counts

    @ignore_float_errors
    def compute_bic(self) -> np.ndarray:
        n = self.row_count
        return n * np.log(self.rss / self.subsets.null_rss) + self.coefficient_counts * np.log(n)
