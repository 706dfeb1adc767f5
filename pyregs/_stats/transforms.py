"""The logit and its inverse, and plotting positions."""

import numpy as np
from scipy import special

from pyregs._stats.evaluation import Evaluated, restore_labels
from pyregs._stats.parameters import PROBABILITY, REAL, check_values
from pyregs._typing import Numbers, VectorLike
from pyregs._validation import check_scalar

__all__ = ["ilogit", "inv_logit", "logit", "ppoints"]

# Up to this many points, R uses Blom's offset, and otherwise 1/2.
MAX_BLOM_COUNT = 10
BLOM_OFFSET = 3 / 8


def logit(p: Numbers) -> Evaluated:
    """Compute the log odds, as ``logit`` of R's boot and faraway packages.

    Parameters
    ----------
    p : float or array-like
        Probabilities.

    Returns
    -------
    float, ndarray, Series or DataFrame
        ``log(p / (1 - p))``, with the shape and labels of `p`.

    See Also
    --------
    ilogit : The inverse.

    Examples
    --------
    >>> round(logit(0.75), 4)
    1.0986
    """
    return restore_labels(special.logit(check_values("p", p, PROBABILITY)), p)


def ilogit(x: Numbers) -> Evaluated:
    """Convert log odds to probabilities, as faraway's ``ilogit`` and boot's ``inv.logit``.

    Parameters
    ----------
    x : float or array-like
        Log odds.

    Returns
    -------
    float, ndarray, Series or DataFrame
        ``1 / (1 + exp(-x))``, with the shape and labels of `x`.

    See Also
    --------
    logit : The inverse.

    Examples
    --------
    >>> ilogit(0), inv_logit(0)
    (0.5, 0.5)
    """
    return restore_labels(special.expit(check_values("x", x, REAL)), x)


inv_logit = ilogit


def ppoints(n: int | VectorLike, a: float | None = None) -> np.ndarray:
    """Compute the probabilities for a quantile plot, as R's ``ppoints``.

    Parameters
    ----------
    n : int or array-like
        The number of points. For several values, their count.
    a : float, optional
        The offset, from 0 to 1. By default it is 3/8 for up to 10 points, and otherwise 1/2.

    Returns
    -------
    ndarray
        ``(i - a) / (n + 1 - 2 * a)`` for ``i`` from 1 to `n`.

    See Also
    --------
    qnorm : Normal quantiles at these probabilities.

    Examples
    --------
    >>> ppoints(4, 0.5)
    array([0.125, 0.375, 0.625, 0.875])
    """
    count = check_scalar("n", np.asarray(n), 0) if np.size(n) == 1 else np.size(n)
    if a is None:
        a = BLOM_OFFSET if count <= MAX_BLOM_COUNT else 0.5
    offset = check_scalar("a", a, 0, 1)
    return (np.arange(1, int(count) + 1) - offset) / (count + 1 - 2 * offset)
