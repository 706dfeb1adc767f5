"""The row indices of bootstrap resamples, drawn as R's boot package draws them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from pyregs._core.linalg.threads import limit_scipy_threads
from pyregs._frames.table import RowLabels, Table
from pyregs._frames.values import to_factor
from pyregs._stats.sampling import sample_indices

_BLOCK_SIZE = 2**20  # Indices processed at a time: bounds the temporaries, at no cost in speed.


def count_rows(data: Any) -> int:
    row_count = len(Table(data).to_frame() if isinstance(data, Mapping) else data)
    if not row_count:
        raise ValueError("data has no rows to resample.")
    return row_count


def check_strata(strata: Any, data: Any) -> np.ndarray:
    """Return the stratum of each row of `data`, as a code from 0."""
    row_count = count_rows(data)
    if strata is None:
        return np.zeros(row_count, dtype=np.intp)
    row_labels = RowLabels()
    row_labels.check_index(data, "data")
    row_labels.check_index(strata, "strata")
    codes = to_factor(strata, "strata").codes
    if len(codes) != row_count or codes.min() < 0:
        raise ValueError(
            f"strata needs a label for each of the {row_count} rows, but has "
            f"{np.count_nonzero(codes >= 0)} that are not missing."
        )
    return codes


@dataclass(frozen=True, eq=False)
class Resamples:
    """The resamples of one bootstrap."""

    indices: np.ndarray
    """(resamples, rows), in the smallest integer type that holds them."""
    strata: np.ndarray

    def get_indices(self, resample: int) -> np.ndarray:
        return self.indices[resample].astype(np.intp)

    def fit_count_regression(self, values: np.ndarray) -> np.ndarray | None:
        """Estimate each row's influence on a statistic that has `values` in the resamples.

        The values are regressed on the rows' frequencies (Davison and Hinkley, 1997, "Bootstrap
        Methods and their Application", section 2.7.4). Return None if that is singular.
        """
        finite_resamples = np.flatnonzero(np.isfinite(values))
        if len(finite_resamples) < len(self.strata):
            return None
        # The counts of a stratum have a fixed sum, so its first row is omitted. The first row of
        # all stands for the intercept.
        omitted_rows = np.setdiff1d(np.unique(self.strata, return_index=True)[1], [0])
        centered_values = values - values[finite_resamples].mean()
        gram = np.zeros((len(self.strata),) * 2, order="F")
        products = np.zeros(len(self.strata))
        with limit_scipy_threads():
            for resamples, counts in self._iter_counts(finite_resamples):
                counts -= 1
                counts[:, omitted_rows] = 0
                counts[:, 0] = 1
                gram = blas.dsyrk(1, counts.T, 1, gram, overwrite_c=True)
                products += centered_values[resamples] @ counts
            gram[omitted_rows, omitted_rows] = 1
            _, slopes, info = lapack.dposv(gram, products, overwrite_a=True)
        if info:
            return None
        slopes[0] = 0
        return self.center_influence(slopes * np.bincount(self.strata)[self.strata])

    def center_influence(self, influence: np.ndarray) -> np.ndarray:
        means = np.bincount(self.strata, influence) / np.bincount(self.strata)
        return influence - means[self.strata]

    def _iter_counts(self, resamples: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        row_count = len(self.strata)
        block_count = 1 + len(resamples) * row_count // _BLOCK_SIZE
        for block in np.array_split(resamples, min(block_count, len(resamples))):
            counts = [np.bincount(rows, minlength=row_count) for rows in self.indices[block]]
            yield block, np.array(counts, dtype=float)


def draw_resamples(strata: np.ndarray, resample_count: int, replace: bool = True) -> Resamples:
    """Resample within each stratum; without `replace`, permute it."""
    indices = np.empty((len(strata), resample_count), dtype=np.min_scalar_type(len(strata)))
    order = np.argsort(strata, kind="stable")
    for rows in np.split(order, np.cumsum(np.bincount(strata))[:-1]):
        if len(rows) == 1:
            indices[rows] = rows  # R draws nothing here.
        elif replace:
            # R fills its (resamples, rows) matrix column by column.
            block_length = max(1, _BLOCK_SIZE // resample_count)
            for start in range(0, len(rows), block_length):
                block = rows[start : start + block_length]
                draws = sample_indices(len(rows), len(block) * resample_count, replace=True)
                indices[block] = rows[draws].reshape(len(block), resample_count)
        else:
            for resample in range(resample_count):
                indices[rows, resample] = rows[sample_indices(len(rows))]
    return Resamples(indices.T, strata)
