"""The failures of a solver that the path can recover from."""

import numpy as np

from pyregs._exceptions import ConvergenceError


class SeparationError(ConvergenceError):
    """The objective has no minimum. `bounds` holds values for the diverging `indices`.

    The bounds have the sign of the divergence, and are where the score vanishes to rounding.
    """

    indices: np.ndarray
    bounds: np.ndarray


class DomainBoundaryError(ConvergenceError):
    """The minimum is on the boundary of the loss's domain, where the score is not zero."""
