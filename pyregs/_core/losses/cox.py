"""The negative log partial likelihood of the Cox model, with strata and late entry.

With r = weights * exp(eta), the loss is sum(c * log(A @ r)) - sum(weights * status * eta), plus the
constant that makes its infimum 0. A has a row for each term of the likelihood. Under Breslow's rule
a term is an event time, c is the weight of its events, and A marks its risk set. Under Efron's rule
each of m tied events is a term, c is their mean weight, and the k-th term counts each tied row as
1 - k / m. With h = A.T @ (c / (A @ r)), the cumulative hazard of each row,

    score = weights * status - r * h
    Hessian = diag(r * h) - diag(r) A.T diag(c / (A @ r)**2) A diag(r).

A is never formed: after one sort, a product with A or A.T is a cumulative sum, O(n).

Cox (1972), JRSS B 34, 187-220; Breslow (1974), Biometrics 30, 89-99; Efron (1977), JASA 72,
557-565.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from pyregs._core.losses.base import Loss, find_small_relative_gains
from pyregs._core.losses.hessians import Columns, Hessian, compute_cross_product

type CoxTies = Literal["breslow", "efron"]

START, STOP, STATUS, STRATUM = range(4)
"""The columns of a Cox response. A row is at risk on (start, stop]; strata are codes from 0."""

DEVMAX_FACTOR = 0.99 / 0.999  # glmnet ends a Cox path at 0.99 where it ends the others at 0.999.


class RiskSets:
    """The matrix A and the vector c of the module docstring. Arrays are (n or terms, columns).

    Each event time has a slot. The slots of a stratum are consecutive, and strata of similar length
    are padded to one length, so that one `cumsum` serves them all, with no cancellation.
    """

    def __init__(self, y: np.ndarray, weights: np.ndarray, ties: CoxTies) -> None:
        row_count = len(y)
        strata = y[:, STRATUM].astype(np.int64)
        events = np.flatnonzero((y[:, STATUS] > 0) & (weights > 0))

        # Integer keys order the times by stratum, then by time.
        distinct_times = np.unique(y[events, STOP])
        base_keys = strata * (len(distinct_times) + 1)
        start_keys = base_keys + np.searchsorted(distinct_times, y[:, START], side="right")
        stop_keys = base_keys + np.searchsorted(distinct_times, y[:, STOP], side="right")
        time_keys, event_times = np.unique(stop_keys[events], return_inverse=True)
        time_slots = self._assign_slots(time_keys // (len(distinct_times) + 1))

        # A row is at risk at the event times with indices from `entries` up to `exits`.
        stratum_starts = np.searchsorted(time_keys, base_keys, side="right")
        entries = np.searchsorted(time_keys, start_keys, side="right")
        exits = np.searchsorted(time_keys, stop_keys, side="right")
        at_risk = np.flatnonzero(exits > entries)
        late = at_risk[entries[at_risk] > stratum_starts[at_risk]]
        signs = np.repeat([1.0, -1.0], [len(at_risk), len(late)])
        slots = time_slots[np.concatenate([exits[at_risk], entries[late]]) - 1]
        shape = (self.slot_count, row_count)
        self.increments = csr_array((signs, (slots, np.concatenate([at_risk, late]))), shape=shape)
        self.increments_transpose = self.increments.T.tocsr()

        tie_counts = np.bincount(event_times)
        tied_weights = np.bincount(event_times, weights[events])
        self.has_tie_correction = ties == "efron" and len(events) > len(time_keys)
        term_counts = tie_counts if self.has_tie_correction else np.ones_like(tie_counts)
        term_times = np.repeat(np.arange(len(time_keys)), term_counts)
        term_indices = np.arange(len(term_times))
        ranks = term_indices - np.searchsorted(term_times, term_times)
        fractions = ranks / term_counts[term_times]
        self.term_slots = time_slots[term_times]
        self.term_weights = (tied_weights / term_counts)[term_times]
        saturated_sums = tied_weights[term_times] * (1 - fractions)
        self.saturated_loss = float(self.term_weights @ np.log(saturated_sums))

        if self.has_tie_correction:
            positions = (self.term_slots, term_indices)
            term_shape = (self.slot_count, len(term_times))
            self.term_sums = csr_array((np.ones(len(fractions)), positions), shape=term_shape)
            self.tie_fractions = csr_array((fractions, positions), shape=term_shape)
            event_positions = (time_slots[event_times], events)
            self.tied_rows = csr_array((np.ones(len(events)), event_positions), shape=shape)

    def _assign_slots(self, time_strata: np.ndarray) -> np.ndarray:
        """Set `blocks` and `slot_count`, and return the slot of each event time."""
        _, first_times, time_counts = np.unique(time_strata, return_index=True, return_counts=True)
        size_classes = np.ceil(np.log2(time_counts))
        first_slots = np.zeros(len(time_counts), int)
        self.blocks: list[tuple[slice, int]] = []
        self.slot_count = 0
        for size_class in np.unique(size_classes):
            members = np.flatnonzero(size_classes == size_class)
            length = int(time_counts[members].max())
            first_slots[members] = self.slot_count + length * np.arange(len(members))
            end = self.slot_count + length * len(members)
            self.blocks.append((slice(self.slot_count, end), length))
            self.slot_count = end
        return np.arange(len(time_strata)) + np.repeat(first_slots - first_times, time_counts)

    def _accumulate_slots(self, values: np.ndarray, direction: int) -> None:
        """Replace `values` by their cumulative sums within each stratum, forward or backward."""
        for span, length in self.blocks:
            stratum_count = (span.stop - span.start) // length
            block = values[span].reshape(stratum_count, length, values.shape[1])[:, ::direction]
            np.cumsum(block, axis=1, out=block)

    def sum_over_rows(self, values: np.ndarray) -> np.ndarray:
        """Return A @ values."""
        slot_sums = self.increments @ values
        self._accumulate_slots(slot_sums, direction=-1)
        sums = slot_sums.take(self.term_slots, axis=0)
        if self.has_tie_correction:
            sums -= self.tie_fractions.T @ (self.tied_rows @ values)
        return sums

    def sum_over_terms(self, values: np.ndarray) -> np.ndarray:
        """Return A.T @ values."""
        if self.has_tie_correction:
            slot_sums = self.term_sums @ values
        else:
            slot_sums = np.zeros((self.slot_count, values.shape[1]))
            slot_sums[self.term_slots] = values
        self._accumulate_slots(slot_sums, direction=1)
        sums = self.increments_transpose @ slot_sums
        if self.has_tie_correction:
            sums -= self.tied_rows.T @ (self.tie_fractions @ values)
        return sums


class CoxHessian(Hessian):
    """The Hessian of the partial likelihood, given the risks r, of shape (n, lambda_count)."""

    def __init__(self, risk_sets: RiskSets, risks: np.ndarray) -> None:
        self.risk_sets = risk_sets
        self.risks = risks
        self.risk_sums = risk_sets.sum_over_rows(risks)
        self.hazards = risk_sets.term_weights[:, None] / self.risk_sums
        expected_events = risks * risk_sets.sum_over_terms(self.hazards)
        self.diagonal_bound = np.maximum(expected_events.T, 0, order="C")[None]

    def multiply_directions(self, directions: np.ndarray) -> np.ndarray:
        means = self.risk_sets.sum_over_rows(self.risks * directions[0].T) / self.risk_sums
        correction = self.risks * self.risk_sets.sum_over_terms(self.hazards * means)
        directions *= self.diagonal_bound
        directions -= correction.T
        return directions

    def compute_gram(self, columns: Sequence[Columns], lambda_index: int = 0) -> np.ndarray:
        (block,) = columns
        x = block if isinstance(block, np.ndarray) else block.to_dense()
        # The two terms cancel, so both are computed in double precision.
        x = np.ascontiguousarray(x, dtype=float)
        means = self.risk_sets.sum_over_rows(x * self.risks[:, [lambda_index]])
        means /= self.risk_sums[:, [lambda_index]]
        gram = compute_cross_product(x, x, self.diagonal_bound[0, lambda_index])
        gram -= compute_cross_product(means, means, self.risk_sets.term_weights)
        return gram


class CoxLoss(Loss):
    """The Cox loss. y is (n, 4), with the columns START, STOP, STATUS and STRATUM."""

    has_intercept = False
    supports_float32 = False

    def __init__(
        self, y: np.ndarray, weights: np.ndarray | None = None, ties: CoxTies = "breslow"
    ) -> None:
        super().__init__(y, weights)
        self.ties = ties

    @property
    def predictor_count(self) -> int:
        return 1

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.y, self.weights, self.ties)

    @cached_property
    def event_weights(self) -> np.ndarray:
        return self.weights * self.y[:, STATUS]

    def compute_deviance(self, eta: np.ndarray) -> np.ndarray:
        shifted = _subtract_maximum(eta)
        risk_sums = self.risk_sets.sum_over_rows(self._compute_risks(shifted))
        loss = self.risk_sets.term_weights @ np.log(risk_sums) - self.event_weights @ shifted
        # A risk set whose sum underflows gives -inf, which a line search must not accept.
        return np.where(np.isfinite(loss), 2 * (loss - self.risk_sets.saturated_loss), np.inf)

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        risks = self._compute_risks(_subtract_maximum(eta))
        hazards = self.risk_sets.term_weights[:, None] / self.risk_sets.sum_over_rows(risks)
        risks *= self.risk_sets.sum_over_terms(hazards)
        return np.subtract(self.event_weights, risks.T, out=eta[0], casting="same_kind")[None]

    def compute_hessian(self, eta: np.ndarray) -> Hessian:
        return CoxHessian(self.risk_sets, self._compute_risks(_subtract_maximum(eta)))

    def compute_derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, Hessian]:
        hessian = self.compute_hessian(eta)
        # The diagonal term of the Hessian is the expected weight of events in each row.
        score = np.subtract(
            self.event_weights, hessian.diagonal_bound, out=eta, casting="same_kind"
        )
        return score, hessian

    def estimate_intercepts(self, offset: np.ndarray | None) -> np.ndarray:
        return np.zeros(1)

    def find_path_ends(self, dev_ratios: np.ndarray, fdev: float, devmax: float) -> np.ndarray:
        return super().find_path_ends(dev_ratios, fdev, DEVMAX_FACTOR * devmax)

    def find_stalls(self, dev_ratios: np.ndarray, fdev: float) -> np.ndarray:
        return find_small_relative_gains(dev_ratios, 100 * fdev, lag=4)

    def _compute_risks(self, shifted_eta: np.ndarray) -> np.ndarray:
        risks = np.exp(shifted_eta)
        risks *= self.weights[:, None]
        return risks


def _subtract_maximum(eta: np.ndarray) -> np.ndarray:
    """Return eta as (n, lambda_count) in float64, shifted so that exp cannot overflow."""
    return np.subtract(eta[0].T, eta[0].max(axis=1), dtype=float, order="C")
