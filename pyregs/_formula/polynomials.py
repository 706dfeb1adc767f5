"""Polynomials that are orthonormal on a set of points.

They satisfy the three-term recurrence

    beta[k] q[k+1](x) = (x - alpha[k]) q[k](x) - beta[k-1] q[k-1](x).

The recurrence alone loses orthogonality at high degrees, so each new column is orthogonalized
twice against all earlier ones: the Arnoldi process of Brubeck, Nakatsukasa and Trefethen (2021),
"Vandermonde with Arnoldi", SIAM Review 63(2). New points use the recurrence.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm


@dataclass(frozen=True, eq=False)
class Recurrence:
    center: float
    """Subtracted from x first, so that timestamps lose no digits."""
    alpha: np.ndarray
    beta: np.ndarray
    point_count: float

    @classmethod
    def from_coefs(cls, alpha: np.ndarray, norm2: np.ndarray) -> Recurrence:
        """Convert from R's ``coefs``, where `norm2` has the monic polynomials' squared norms."""
        return cls(0.0, alpha, np.sqrt(norm2[2:] / norm2[1:-1]), norm2[1])

    def to_coefs(self) -> dict[str, np.ndarray]:
        norm2 = np.cumprod([1, self.point_count, *self.beta**2])
        return {"alpha": self.alpha + self.center, "norm2": norm2}

    def evaluate_polynomials(self, x: np.ndarray) -> np.ndarray:
        """Return a column for each degree from 1."""
        centered = x - self.center
        basis = np.empty((len(self.alpha) + 1, len(x)))
        basis[0] = self.point_count**-0.5
        for degree, (alpha, beta) in enumerate(zip(self.alpha, self.beta)):
            column = (centered - alpha) * basis[degree]
            if degree:
                column -= self.beta[degree - 1] * basis[degree - 1]
            basis[degree + 1] = column / beta
        return basis[1:].T


def fit_polynomials(x: np.ndarray, degree: int) -> tuple[np.ndarray, Recurrence]:
    """Return the polynomials of degrees 1 to `degree` at `x`, and their recurrence."""
    center = float(x.mean())
    centered = x - center
    basis = np.empty((degree + 1, len(x)))
    basis[0] = len(x) ** -0.5
    alpha = np.zeros(degree)
    beta = np.empty(degree)
    for index in range(degree):
        earlier = basis[: index + 1]
        column = centered * basis[index]
        for _ in range(2):
            projections = earlier @ column
            column -= projections @ earlier
            alpha[index] += projections[-1]
        beta[index] = norm(column, check_finite=False)
        basis[index + 1] = column / beta[index]
    return basis[1:].T, Recurrence(center, alpha, beta, len(x))
