"""The tuning parameter that indexes the fits of a path."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TuningParameter:
    """The name of a tuning parameter, its direction, and its axis in a plot."""

    name: str
    label: str
    larger_is_simpler: bool = False
    log_sign: int = 0
    """The axis is this sign times the logarithm; 0 for the values themselves."""

    def apply_sign(self, sign: int | None) -> TuningParameter:
        """Return the parameter with the axis that `sign_lambda` selects, if it is a lambda."""
        if sign not in (None, -1, 1):
            raise ValueError(f"sign_lambda must be -1 or 1, not {sign!r}.")
        if sign is None or not self.log_sign:
            return self
        return LAMBDA if sign > 0 else DECREASING_LAMBDA

    def to_coordinates(self, steps: np.ndarray) -> np.ndarray:
        """Return the positions of `steps` on the axis."""
        if not self.log_sign:
            return steps
        positive = steps[steps > 0]
        # Zero has no logarithm, so it is drawn one unit past the smallest lambda.
        floor = positive.min() / np.e if positive.size else 1
        return self.log_sign * np.log(np.maximum(steps, floor))


LAMBDA = TuningParameter("lambda", "log(λ)", larger_is_simpler=True, log_sign=1)
DECREASING_LAMBDA = TuningParameter("lambda", "−log(λ)", larger_is_simpler=True, log_sign=-1)
