"""The group penalty and its KKT conditions, on arrays with one row for each lambda.

With K responses and p columns, a row holds K * p coordinates: coordinate k * p + j is the slope of
column j for response k. A group is a run of adjacent columns, over all responses.
"""

from dataclasses import dataclass

import numpy as np

MIN_DIVISOR = 1e-150  # Replaces a zero divisor, so that 0 / 0 is 0. Its square does not underflow.


class GroupLayout:
    """The assignment of coordinates to groups. `sizes` counts each group's columns."""

    def __init__(self, sizes: np.ndarray, response_count: int = 1) -> None:
        self.sizes = sizes
        self.response_count = response_count
        self._starts = sizes.cumsum() - sizes
        has_equal_sizes = len(sizes) and (sizes == sizes[0]).all()
        self._common_size = int(sizes[0]) if has_equal_sizes else 0
        self._ones = np.ones(self._common_size)
        self._is_elementwise = self._common_size == 1 and response_count == 1

    def select(self, group_mask: np.ndarray) -> GroupLayout:
        return GroupLayout(self.sizes[group_mask], self.response_count)

    def sum_groups(self, values: np.ndarray) -> np.ndarray:
        """Reduce the last axis from coordinates to groups."""
        leading_shape = values.shape[:-1]
        if self.response_count > 1:
            column_count = values.shape[-1] // self.response_count
            values = values.reshape(*leading_shape, self.response_count, column_count).sum(axis=-2)
        if self._common_size == 1:
            return values
        if self._common_size:  # A matrix product is several times faster than reduceat.
            sums = values.reshape(-1, self._common_size) @ self._ones
            return sums.reshape(*leading_shape, len(self.sizes))
        return np.add.reduceat(values, self._starts, axis=-1)

    def expand_groups(self, values: np.ndarray) -> np.ndarray:
        """Repeat each group's value for all of its coordinates, along the last axis."""
        if self._common_size != 1:
            values = values.repeat(self.sizes, axis=-1)
        if self.response_count > 1:
            values = np.concatenate([values] * self.response_count, axis=-1)
        return values

    def compute_norms(self, values: np.ndarray) -> np.ndarray:
        if self._is_elementwise:
            return np.abs(values)
        return np.sqrt(self.sum_groups(values * values))

    def shrink_norms(self, values: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Apply the proximal operator: subtract `amounts` from the norms, stopping at zero."""
        norms = np.maximum(self.compute_norms(values), MIN_DIVISOR)
        return values * self.expand_groups(np.maximum(norms - amounts, 0) / norms)

    def compute_violations(
        self, slopes: np.ndarray, scores: np.ndarray, thresholds: np.ndarray
    ) -> np.ndarray:
        """Return each coordinate's absolute KKT residual.

        A score is a negative gradient. At the optimum, the norm of a group's scores is at most
        its threshold. If the slopes are nonzero, the scores have that norm and their direction.
        """
        norms = self.compute_norms(slopes)
        is_active = self.expand_groups(norms > 0)
        penalty_gradient = slopes * self.expand_groups(thresholds / np.maximum(norms, MIN_DIVISOR))
        inactive_residuals = self.shrink_norms(scores, thresholds)
        return np.abs(np.where(is_active, scores - penalty_gradient, inactive_residuals))


@dataclass(frozen=True)
class GroupPenalty:
    """lambda * sum(l1_rates * norms + l2_rates * norms^2 / 2), over the groups' norms."""

    layout: GroupLayout
    l1_rates: np.ndarray  # 0 for an unpenalized group, and otherwise at least 1
    l2_rates: np.ndarray | None
    tolerance_rates: np.ndarray  # A group's KKT tolerance is a fraction of lambda times this.

    @classmethod
    def from_mask(cls, layout: GroupLayout, is_penalized: np.ndarray) -> GroupPenalty:
        """Build the plain sum of the norms of the groups in `is_penalized`."""
        return cls(layout, is_penalized.astype(float), None, np.ones(len(is_penalized)))
