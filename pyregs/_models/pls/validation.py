"""The cross-validation that pcr and plsr run while they fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pyregs._base.fit import Fit
from pyregs._base.result import Result
from pyregs._display.report import Block
from pyregs._resampling.folds import (
    Partition,
    assign_leave_one_out_folds,
    assign_round_robin_folds,
    check_fold_count,
)
from pyregs._resampling.loop import repeat_task
from pyregs._typing import VectorLike
from pyregs._validation import check_integer, check_option, resolve_indices

__all__ = ["ComponentsValidation"]

type SegmentType = Literal["random", "consecutive", "interleaved"]
type Segments = int | Sequence[VectorLike]


@dataclass(frozen=True, eq=False, repr=False)
class ComponentsValidation(Result):
    """The cross-validation of a `pcr` or `plsr` fit: its field `validation`.

    Attributes
    ----------
    pred : ndarray
        The held-out prediction of each row, with a column for each number of components from 1.
    PRESS : Series
        The sum of squared held-out errors, indexed by the number of components from 1.
    PRESS0 : float
        The same for no components. As in R, it is always the leave-one-out value.
    adj : Series
        The mean squared error of the segments' fits on all rows, which adjCV subtracts.
    segments : list of ndarray
        The indices of the rows in each segment.
    """

    _y: np.ndarray
    _predictions: np.ndarray
    """(n, ncomp + 1), starting with no components."""
    _overall_errors: np.ndarray
    _partition: Partition
    _segment_type: str

    @property
    def pred(self) -> np.ndarray:
        return self._predictions[:, 1:].copy()

    @property
    def PRESS(self) -> pd.Series:
        return _label_from_one((self.compute_residuals() ** 2).sum(axis=0))

    @property
    def PRESS0(self) -> float:
        return float(np.sum(self.compute_residuals()[:, 0] ** 2))

    @property
    def adj(self) -> pd.Series:
        return _label_from_one(self._overall_errors)

    @property
    def segments(self) -> list[np.ndarray]:
        return [rows.copy() for rows in self._partition.test_rows]

    def compute_residuals(self) -> np.ndarray:
        """Compute the held-out residuals, with a column for each number of components from 0."""
        return self._y[:, None] - self._predictions

    def compute_errors(self) -> np.ndarray:
        """Compute the CV estimate of the mean squared error of 0 to ncomp components."""
        return np.mean(self.compute_residuals() ** 2, axis=0)

    def compute_adjusted_errors(self, training_errors: np.ndarray) -> np.ndarray:
        """Correct `compute_errors` for the smaller training sets (Mevik and Cederkvist 2004)."""
        errors = self.compute_errors()
        errors[1:] += (training_errors - self._overall_errors)[1:]
        return errors

    def describe_segments(self) -> str:
        return f"Cross-validated using {len(self._partition.labels)} {self._segment_type} segments."

    def _build_blocks(self) -> list[Block]:
        return [self.describe_segments()]


def _label_from_one(values: np.ndarray) -> pd.Series:
    return pd.Series(values[1:], pd.Index(np.arange(1, len(values)), name="ncomp"), copy=True)


def assign_segments(
    row_count: int,
    validation: str,
    segments: Segments,
    segment_type: SegmentType,
    length_seg: int | None,
) -> tuple[Partition, str]:
    """Return the partition for the `validation` "CV" or "LOO", and the name of its type."""
    if validation == "LOO":
        check_fold_count("segments", row_count, row_count)
        return assign_leave_one_out_folds(row_count), "leave-one-out"
    if isinstance(segments, list | tuple):
        return _build_user_partition(segments, row_count), "user supplied"
    if length_seg is not None:
        segments = math.ceil(row_count / check_integer("length_seg", length_seg, 1, row_count - 1))
    count = check_fold_count("segments", segments, row_count)
    type_name = check_option("segment_type", segment_type, ("random", "consecutive", "interleaved"))
    if type_name == "random":
        return assign_round_robin_folds(row_count, count), type_name
    codes = np.arange(row_count) % count
    if type_name == "consecutive":
        codes.sort()
    return Partition(codes, range(1, count + 1)), type_name


def _build_user_partition(segments: Sequence[VectorLike], row_count: int) -> Partition:
    indices = [resolve_indices("segments", segment, row_count) for segment in segments]
    lengths = [len(rows) for rows in indices]
    if len(indices) > 1 and all(lengths):
        rows = np.concatenate(indices)
        if np.array_equal(np.sort(rows), np.arange(row_count)):
            codes = np.repeat(np.arange(len(indices)), lengths)[np.argsort(rows)]
            return Partition(codes, range(1, len(indices) + 1))
    raise ValueError(
        "segments must be a number, or a list of at least two nonempty vectors that together "
        f"contain each of the {row_count} row indices once."
    )


def cross_validate_components(
    fit: Fit, partition: Partition, segment_type: str
) -> ComponentsValidation:
    y = fit.response.y
    n = len(y)
    all_rows = np.arange(n)
    predictions = np.empty((n, len(fit.tuning_values)))

    def predict_segment(segment: int) -> np.ndarray:
        """Store the held-out predictions, and return the segment's share of the overall error."""
        rows = partition.test_rows[segment]
        eta = fit.predict_test_rows(partition.get_training_rows(segment), all_rows)
        predictions[rows] = eta[rows]
        return len(rows) / n * np.mean((y[:, None] - eta) ** 2, axis=0)

    overall_errors = np.sum(repeat_task(predict_segment, partition.labels, "fold"), axis=0)
    # For no components, pls always reports the leave-one-out error of the mean.
    target = fit.design.subtract_offset(y)
    predictions[:, 0] = y - (target - target.mean()) * n / (n - 1)
    return ComponentsValidation(y, predictions, overall_errors, partition, segment_type)
