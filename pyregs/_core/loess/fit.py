"""Loess with one predictor.

At a point, a polynomial is fitted by least squares to the nearest `span` share of the rows, with
tricube weights. By default this is done only at the vertices of a k-d tree, whose values and slopes
are blended by cubic interpolation (Cleveland and Grosse 1991, "Computational methods for local
regression"). A robust fit repeats this with biweights of the residuals, and estimates its scale
from pseudovalues (Cleveland, Grosse and Shyu 1992, "Local regression models", in Statistical Models
in S).
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pyregs._core.linalg.scaling import compute_column_norms
from pyregs._core.loess.degrees_of_freedom import (
    compute_exact_deltas,
    estimate_deltas,
    estimate_trace,
)
from pyregs._core.loess.local_fits import LocalRegression
from pyregs._core.loess.surfaces import DirectSurface, InterpolatedSurface, Surface
from pyregs._core.loess.vertices import find_vertices

# The biweight is 0 for a residual of this many median absolute residuals.
BIWEIGHT_CUTOFF = 6
# As in R, the biweight is rounded to 1 or 0 within this share of either end of its range.
BIWEIGHT_ROUNDING = 0.001
# Below this share of the rows, delta1 is rounding error: the fit interpolates the data.
MIN_RESIDUAL_DF_SHARE = 1e-12


@dataclass(frozen=True)
class LoessSettings:
    span: float = 0.75
    degree: int = 2
    iterations: int = 1
    """1 for least squares; each further iteration applies robustness weights."""
    surface: Literal["interpolate", "direct"] = "interpolate"
    cell: float = 0.2
    statistics: Literal["approximate", "exact", "none"] = "approximate"
    trace_hat: Literal["exact", "approximate"] = "exact"


@dataclass(frozen=True, eq=False)
class LoessSolution:
    fitted: np.ndarray
    robustness_weights: np.ndarray
    trace: float
    delta1: float
    delta2: float
    residual_scale: float
    singular_points: np.ndarray
    """Where a local fit needed the pseudoinverse."""
    sorted_y: np.ndarray
    surface: Surface
    """With the prior weights times the robustness weights."""
    prior_surface: Surface
    """With the prior weights alone, on which the statistics are based."""

    def predict_points(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the surface; NaN where it is not defined."""
        is_defined = self.surface.find_defined_points(points)
        values = np.full(len(points), np.nan)
        values[is_defined] = self.surface.evaluate_points(points[is_defined], self.sorted_y)
        return values

    def extrapolate_points(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the surface, and use a direct local fit outside the range of the data."""
        values = self.predict_points(points)
        is_outside = np.isnan(values)
        direct = DirectSurface(self.surface.regression)
        values[is_outside] = direct.evaluate_points(points[is_outside], self.sorted_y)
        return values

    def compute_standard_errors(self, points: np.ndarray) -> np.ndarray:
        weights = self.prior_surface.regression.weights
        # A row of weight 0 has no influence on the surface.
        y_variances = 1 / np.where(weights > 0, weights, np.inf)
        is_defined = self.surface.find_defined_points(points)
        variances = np.full(len(points), np.nan)
        variances[is_defined] = self.prior_surface.compute_variances(
            points[is_defined], y_variances
        )
        return self.residual_scale * np.sqrt(variances)


def fit_loess(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, settings: LoessSettings
) -> LoessSolution:
    n = len(x)
    order = np.argsort(x, kind="stable")
    x = x[order]
    y = y[order]
    weights = np.ones(n) if weights is None else weights[order]
    regression = LocalRegression(x, weights, settings.span, settings.degree)
    vertices = None
    if settings.surface == "interpolate":
        vertices = find_vertices(x, int(n * (settings.span * settings.cell)))

    prior_surface = _build_surface(regression, vertices)
    surface = prior_surface
    fitted = surface.evaluate_points(x, y)
    robustness_weights = np.ones(n)
    for _ in range(settings.iterations - 1):
        robustness_weights = _compute_biweights(y - fitted)
        surface = _build_surface(
            replace(regression, weights=weights * robustness_weights), vertices
        )
        fitted = surface.evaluate_points(x, y)

    residuals = y - fitted
    if settings.iterations > 1:
        pseudovalues = fitted + _scale_robust_residuals(residuals, weights, robustness_weights)
        residuals = pseudovalues - prior_surface.evaluate_points(x, pseudovalues)
    trace, delta1, delta2 = _compute_statistics(prior_surface, settings)
    (residual_norm,) = compute_column_norms((np.sqrt(weights) * residuals)[:, None])
    is_saturated = not delta1 > MIN_RESIDUAL_DF_SHARE * n
    inverse_order = np.argsort(order)
    return LoessSolution(
        fitted=fitted[inverse_order],
        robustness_weights=robustness_weights[inverse_order],
        trace=trace,
        delta1=delta1,
        delta2=delta2,
        residual_scale=np.nan if is_saturated else float(residual_norm / delta1**0.5),
        singular_points=surface.find_singular_points(),
        sorted_y=y,
        surface=surface,
        prior_surface=prior_surface,
    )


def _build_surface(regression: LocalRegression, vertices: np.ndarray | None) -> Surface:
    if vertices is None:
        return DirectSurface(regression)
    return InterpolatedSurface(regression, vertices)


def _compute_biweights(residuals: np.ndarray) -> np.ndarray:
    magnitudes = np.abs(residuals)
    cutoff = BIWEIGHT_CUTOFF * np.median(magnitudes)
    if cutoff < np.finfo(float).tiny:
        return np.ones(len(residuals))
    u = np.minimum(magnitudes, cutoff) / cutoff
    biweights = (1 - u * u) ** 2
    biweights[u <= BIWEIGHT_ROUNDING] = 1
    biweights[u > 1 - BIWEIGHT_ROUNDING] = 0
    return biweights


def _scale_robust_residuals(
    residuals: np.ndarray, weights: np.ndarray, robustness_weights: np.ndarray
) -> np.ndarray:
    """Compute psi(r) / mean(psi'(r)) for the biweight's psi(r) = r (1 - u²)²."""
    weighted = residuals * np.sqrt(weights)
    cutoff = BIWEIGHT_CUTOFF * np.median(np.abs(weighted))
    if not cutoff:
        return residuals
    derivatives = np.sqrt(robustness_weights) * (1 - 5 * (weighted / cutoff) ** 2)
    return robustness_weights * residuals / derivatives.mean()


def _compute_statistics(surface: Surface, settings: LoessSettings) -> tuple[float, float, float]:
    """Return tr(L), delta1 and delta2."""
    if settings.statistics == "none":
        return np.nan, np.nan, np.nan
    if settings.statistics == "exact":
        return surface.compute_trace(), *compute_exact_deltas(*surface.factor_smoother())
    if settings.surface == "interpolate" and settings.trace_hat == "approximate":
        trace = estimate_trace(settings.span, settings.degree)
    else:
        trace = surface.compute_trace()
    return trace, *estimate_deltas(trace, len(surface.regression.x), settings.degree)
