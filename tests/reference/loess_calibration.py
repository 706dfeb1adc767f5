"""Estimate the constants of pyregs/_core/loess/degrees_of_freedom.py from the output of R's loess.

Run `python tests/reference/loess_calibration.py` with Rscript on the PATH.
"""

import subprocess

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.optimize import least_squares

ROW_COUNT = 40
# With trace.hat = "approximate", the span sets the trace, and so z, to any value.
R_PROGRAM = f"""
x <- seq_len({ROW_COUNT}); y <- sin(x)
for (degree in 1:2) for (z in seq(0.0005, 0.9995, by = 0.001)) {{
  root <- sqrt((degree + 1) / length(x))
  fit <- suppressWarnings(loess(y ~ x, span = 1.09875 * (root + z * (1 - root))^2,
                                degree = degree, trace.hat = "approximate", cell = 2))
  cat(sprintf("%.17g", c(z, fit$trace.hat, fit$one.delta, fit$two.delta)), "\\n")
}}
"""
# The fourth differences of the recorded curves have spikes here.
INITIAL_KNOTS = [0.12, 0.202, 0.281, 0.37, 0.454, 0.559, 0.713, 0.875]


def record_curves():
    """Return z, and log(log((n - delta) / trace)) for each degree and each delta."""
    output = subprocess.check_output(["Rscript", "-"], input=R_PROGRAM, text=True)
    curves = []
    for table in np.split(np.loadtxt(output.splitlines()), 2):
        z, trace, *deltas = table.T
        curves += [np.log(np.log((ROW_COUNT - delta) / trace)) for delta in deltas]
    return z, curves


def fit_first_curve(inner_knots, z, curve):
    """Return the values and slopes at the knots and the two exponents, and the residuals."""
    knots = np.r_[0, inner_knots, 1]
    identity = np.eye(2 * len(knots))
    spline = CubicHermiteSpline(knots, identity[: len(knots)], identity[len(knots) :])
    basis = np.column_stack([spline(z), np.log(z), np.log1p(-z)])
    coefficients = np.linalg.lstsq(basis, curve)[0]
    return coefficients, basis @ coefficients - curve


def main():
    z, curves = record_curves()
    solution = least_squares(
        lambda knots: fit_first_curve(knots, z, curves[0])[1], INITIAL_KNOTS, gtol=None, xtol=1e-14
    )
    coefficients, residuals = fit_first_curve(solution.x, z, curves[0])
    print("largest residual:", np.abs(residuals).max())
    values, slopes = np.split(coefficients[:-2], 2)
    print("knot, value, slope:")
    for row in zip(np.r_[0, solution.x, 1], values, slopes):
        print(tuple(np.round(row, 10).tolist()))
    print("constant and exponents:")
    basis = np.column_stack([np.ones(len(z)), np.log(z), np.log1p(-z)])
    for curve in curves:
        difference = np.linalg.lstsq(basis, curve - curves[0])[0]
        print(tuple(np.round(difference + np.r_[0, coefficients[-2:]], 10).tolist()))


if __name__ == "__main__":
    main()
