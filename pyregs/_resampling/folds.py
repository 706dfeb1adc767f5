"""Partitions of the rows into folds. Each draws from the random stream as its R package does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pyregs._design.design import Design
from pyregs._frames.table import RowLabels
from pyregs._frames.values import to_factor
from pyregs._stats.sampling import sample_indices
from pyregs._validation import check_integer, check_scalar

NEVER_HELD_OUT = -1


@dataclass(frozen=True, eq=False)
class Partition:
    """An assignment of rows to folds."""

    codes: np.ndarray
    """Each row's fold, from 0, or NEVER_HELD_OUT."""
    labels: Sequence[Any]
    """Each fold's label."""

    @cached_property
    def test_rows(self) -> list[np.ndarray]:
        """The indices of the rows of each fold."""
        order = np.argsort(self.codes, kind="stable")
        bounds = np.searchsorted(self.codes[order], np.arange(len(self.labels) + 1)).tolist()
        return [order[start:stop] for start, stop in pairwise(bounds)]

    def get_training_rows(self, fold: int) -> np.ndarray:
        """Return the indices of the rows outside `fold`."""
        return np.flatnonzero(self.codes != fold)

    def get_foldid(self) -> np.ndarray:
        """Return the label of each row's fold."""
        return np.array(self.labels)[self.codes]


def check_fold_count(argument: str, value: Any, row_count: int, least: int = 2) -> int:
    """Return `value` as a number of folds from `least` to `row_count`."""
    fold_count = check_integer(argument, value, -np.inf)
    if not least <= fold_count <= row_count:
        raise ValueError(
            f"{argument} must lie between {least} and the {row_count} rows, not {fold_count}: "
            "each fold needs rows to test and others to train on."
        )
    return fold_count


def assign_shuffled_folds(row_count: int, fold_count: int) -> Partition:
    """Permute the cyclic labels, as cv.glmnet and cv.gglasso do."""
    return Partition(sample_indices(row_count) % fold_count, range(1, fold_count + 1))


def assign_round_robin_folds(row_count: int, fold_count: int) -> Partition:
    """Shuffle the rows, then assign folds cyclically, as cv.lars and pls do."""
    return Partition(np.argsort(sample_indices(row_count)) % fold_count, range(1, fold_count + 1))


def assign_padded_folds(row_count: int, fold_count: int) -> Partition:
    """Draw labels from whole cycles, as cv.glm does. Sizes can differ by more than one row."""
    padded_count = fold_count * math.ceil(row_count / fold_count)
    folds, codes = np.unique(
        sample_indices(padded_count, row_count) % fold_count, return_inverse=True
    )
    return Partition(codes, (folds + 1).tolist())


def assign_leave_one_out_folds(row_count: int) -> Partition:
    """Make each row a fold."""
    return Partition(np.arange(row_count), range(1, row_count + 1))


def assign_validation_set(row_count: int, holdout: Any) -> Partition:
    """Make one fold of the fraction `holdout` of the rows."""
    test_count = round(check_scalar("holdout", holdout, 0, 1, inclusive=False) * row_count)
    if not 0 < test_count < row_count:
        raise ValueError(
            f"holdout={holdout} of {row_count} rows leaves none to train on or none to test."
        )
    codes = np.zeros(row_count, dtype=np.intp)
    codes[sample_indices(row_count, row_count - test_count)] = NEVER_HELD_OUT
    return Partition(codes, [1])


def check_foldid(foldid: Any, design: Design) -> Partition:
    """Read a label for each row that the fit uses, or for each row that it was given."""
    rows = design.rows
    row_count = design.x.shape[0]
    folds = to_factor(foldid, "foldid")
    if len(folds) == row_count:
        RowLabels(rows.labels).check_index(foldid, "foldid")
    elif rows.used is not None and rows.index is not None and len(folds) == len(rows.index):
        RowLabels(rows.index).check_index(foldid, "foldid")
        folds = folds[rows.used].drop_unused_levels()
    else:
        raise ValueError(
            f"foldid has length {len(folds)}, but needs a label for each of the {row_count} rows."
        )
    if folds.codes.min() < 0 or len(folds.levels) < 2:
        raise ValueError("foldid needs at least two different labels, and no missing ones.")
    return Partition(folds.codes, folds.originals or folds.levels)


def choose_partition(design: Design, nfolds: Any, foldid: Any) -> Partition:
    """Return the folds of `foldid`, or else draw `nfolds` folds as cv.glmnet does."""
    if foldid is not None:
        return check_foldid(foldid, design)
    row_count = design.x.shape[0]
    return assign_shuffled_folds(row_count, check_fold_count("nfolds", nfolds, row_count))
