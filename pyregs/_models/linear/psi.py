"""The psi functions of `rlm`."""

import numpy as np

from pyregs._typing import Numbers
from pyregs._validation import check_scalar

__all__ = ["psi_bisquare", "psi_hampel", "psi_huber"]


def psi_huber(u: Numbers, k: float = 1.345, deriv: int = 0) -> np.ndarray:
    """Return Huber's weights for `rlm`, as MASS's ``psi.huber``.

    Parameters
    ----------
    u : float or array_like
        Residuals divided by their scale.
    k : float, optional
        The value of abs(u) beyond which psi is constant.
    deriv : int, optional
        0 gives the weight psi(u) / u, and 1 gives the derivative of psi.

    Returns
    -------
    numpy.ndarray
        A value for each entry of `u`.

    See Also
    --------
    psi_bisquare, psi_hampel : Other weights.

    Examples
    --------
    >>> psi_huber([0, 3, 9]).round(2).tolist()
    [1.0, 0.45, 0.15]
    """
    k = check_scalar("k", k, 0, inclusive=False)
    sizes = np.abs(np.asarray(u, dtype=float))
    return np.where(sizes <= k, 1.0, 0.0) if deriv else k / np.maximum(sizes, k)


def psi_hampel(u: Numbers, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> np.ndarray:
    """Return Hampel's weights for `rlm`, as MASS's ``psi.hampel``.

    Parameters
    ----------
    u : float or array_like
        Residuals divided by their scale.
    a, b, c : float, optional
        The function psi increases up to `a`, is constant up to `b`, and decreases to 0 at `c`.
    deriv : int, optional
        0 gives the weight psi(u) / u, and 1 gives the derivative of psi.

    Returns
    -------
    numpy.ndarray
        A value for each entry of `u`.

    See Also
    --------
    psi_huber, psi_bisquare : Other weights.

    Examples
    --------
    >>> psi_hampel([0, 3, 9]).round(2).tolist()
    [1.0, 0.67, 0.0]
    """
    a = check_scalar("a", a, 0, inclusive=False)
    b = check_scalar("b", b, a)
    c = check_scalar("c", c, b, inclusive=False)
    sizes = np.abs(np.asarray(u, dtype=float))
    if deriv:
        return np.select([sizes <= a, sizes <= b, sizes <= c], [1, 0, -a / (c - b)], 0)
    return a / np.maximum(sizes, a) * np.clip((c - sizes) / (c - b), 0, 1)


def psi_bisquare(u: Numbers, c: float = 4.685, deriv: int = 0) -> np.ndarray:
    """Return Tukey's bisquare weights for `rlm`, as MASS's ``psi.bisquare``.

    Parameters
    ----------
    u : float or array_like
        Residuals divided by their scale.
    c : float, optional
        The value of abs(u) beyond which the weight is 0.
    deriv : int, optional
        0 gives the weight psi(u) / u, and 1 gives the derivative of psi.

    Returns
    -------
    numpy.ndarray
        A value for each entry of `u`.

    See Also
    --------
    psi_huber, psi_hampel : Other weights.

    Examples
    --------
    >>> psi_bisquare([0, 3, 9]).round(2).tolist()
    [1.0, 0.35, 0.0]
    """
    c = check_scalar("c", c, 0, inclusive=False)
    squares = np.minimum(np.abs(np.asarray(u, dtype=float)) / c, 1) ** 2
    return (1 - squares) * (1 - 5 * squares) if deriv else (1 - squares) ** 2
