"""R's poly, bs, ns and scale. Each stores what it learns from the fitted rows in `state`."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.interpolate import BSpline

from pyregs._exceptions import emit_warning
from pyregs._formula.arguments import (
    Scalar,
    State,
    check_lengths,
    drop_missing,
    to_column_count,
    to_finite_vector,
    to_flag,
    to_vector,
)
from pyregs._formula.limits import MAX_SPLINE_DEGREE, check_limit, check_matrix_size
from pyregs._formula.polynomials import Recurrence, fit_polynomials
from pyregs._frames.values import (
    Matrix,
    TypedValue,
    Value,
    is_logical,
    make_numbered_matrix,
    to_numeric,
)

# R moves a knot that ties with a boundary knot by this fraction of the distance to the next knot.
_KNOT_SHIFT_FRACTION = 1 / 8


@dataclass(frozen=True, eq=False)
class PolynomialDefinition:
    degree: int
    recurrences: tuple[Recurrence | None, ...]
    """One for each variable; None for raw powers."""

    @property
    def exponents(self) -> list[tuple[int, ...]]:
        """For each column, the degree in each variable. The first variable varies fastest."""
        grid = itertools.product(range(self.degree + 1), repeat=len(self.recurrences))
        return [exponents[::-1] for exponents in grid if 0 < sum(exponents) <= self.degree]

    def evaluate_basis(self, *variables: TypedValue) -> Matrix:
        columns = _split_columns(variables)
        if len(columns) != len(self.recurrences):
            raise ValueError(
                f"the basis has {len(self.recurrences)} variables, but {len(columns)} were given"
            )
        powers = np.arange(1.0, self.degree + 1)
        return self.multiply_bases(
            [
                recurrence.evaluate_polynomials(x) if recurrence else x[:, None] ** powers
                for x, recurrence in zip(columns, self.recurrences)
            ]
        )

    def multiply_bases(self, bases: list[np.ndarray]) -> Matrix:
        """Form the products of the variables' polynomials, up to the total degree."""
        if len(bases) == 1:
            return make_numbered_matrix(bases[0])
        check_matrix_size(len(bases[0]), (self.degree + 1) ** len(bases))
        products = []
        names = []
        for exponents in self.exponents:
            factors = [basis[:, power - 1] for basis, power in zip(bases, exponents) if power]
            products.append(np.prod(factors, axis=0))
            names.append(".".join(map(str, exponents)))
        return Matrix(np.column_stack(products), tuple(names))


def _split_columns(variables: tuple[TypedValue, ...]) -> list[np.ndarray]:
    row_count = check_lengths(*variables)
    columns = []
    for variable in variables:
        parts = variable.values.T if isinstance(variable, Matrix) else [variable]
        columns += [np.broadcast_to(to_finite_vector(part), row_count) for part in parts]
    return columns


def _fit_orthogonal_columns(x: np.ndarray, degree: int) -> tuple[np.ndarray, Recurrence]:
    present = drop_missing(x)
    distinct_count = len(np.unique(present))
    if degree >= distinct_count:
        raise ValueError(f"the degree must be below the {distinct_count} distinct values")
    basis, recurrence = fit_polynomials(present, degree)
    if len(present) == len(x):
        return basis, recurrence
    padded = np.full((len(x), degree), np.nan)
    padded[~np.isnan(x)] = basis
    return padded, recurrence


def polym(state: State, *variables: TypedValue, degree: Scalar = 1, raw: Scalar = False) -> Matrix:
    if state:
        return state["basis"].evaluate_basis(*variables)
    columns = _split_columns(variables)
    if not columns:
        raise ValueError("x is missing")
    degree = to_column_count(degree, "degree", len(columns[0]))
    if to_flag(raw, "raw"):
        state["basis"] = PolynomialDefinition(degree, (None,) * len(columns))
        return state["basis"].evaluate_basis(*columns)
    bases, recurrences = zip(*(_fit_orthogonal_columns(column, degree) for column in columns))
    state["basis"] = PolynomialDefinition(degree, recurrences)
    return state["basis"].multiply_bases(list(bases))


def poly(
    state: State,
    *variables: TypedValue,
    x: TypedValue | None = None,
    degree: Scalar = 1,
    raw: Scalar = False,
    simple: Scalar = False,
) -> Matrix:
    """Call `polym`. As in R, a single number after x is the degree; `simple` changes no value."""
    if x is not None:
        variables = (x, *variables)
    # With one new row, a second variable is a single number too, so the fit decides.
    has_positional_degree = state.get(
        "has_positional_degree", len(variables) == 2 and len(variables[1]) == 1
    )
    if has_positional_degree:
        degree = variables[1]
        variables = variables[:1]
    basis = polym(state, *variables, degree=degree, raw=raw)
    state["has_positional_degree"] = has_positional_degree
    return basis


@dataclass(frozen=True, eq=False)
class SplineDefinition:
    degree: int
    knots: np.ndarray
    boundary_knots: np.ndarray
    has_intercept: bool
    is_natural: bool

    def evaluate_basis(self, variable: TypedValue) -> Matrix:
        x = to_finite_vector(variable)
        low, high = self.boundary_knots
        order = self.degree + 1
        all_knots = np.concatenate([[low] * order, self.knots, [high] * order])
        coefficients = np.eye(len(all_knots) - order)[:, 0 if self.has_intercept else 1 :]
        if not self.is_natural:
            if (x < low).any() or (x > high).any():
                emit_warning(
                    f"Some values lie outside the boundary knots of bs, {low:g} and {high:g}, "
                    "where the basis is an extrapolated polynomial."
                )
            return make_numbered_matrix(BSpline(all_knots, coefficients, self.degree)(x))
        # Keep the combinations with no curvature at either boundary, and continue them linearly.
        curvatures = BSpline(all_knots, coefficients, self.degree)(self.boundary_knots, nu=2)
        null_space = np.linalg.qr(curvatures.T, mode="complete").Q[:, 2:]
        splines = BSpline(all_knots, coefficients @ null_space, self.degree)
        clipped = np.clip(x, low, high)
        values = splines(clipped)
        is_outside = x != clipped
        distances = (x - clipped)[is_outside, None]
        values[is_outside] += distances * splines(clipped[is_outside], nu=1)
        return make_numbered_matrix(values)


def _choose_knots(
    x: TypedValue,
    df: TypedValue | None,
    min_df: int,
    knots: TypedValue | None,
    boundary_knots: TypedValue | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the interior knots, by default `df - min_df` quantiles of `x`, and the boundary."""
    present = drop_missing(to_finite_vector(x))
    boundary = np.array([present.min(), present.max()])
    if boundary_knots is not None:
        boundary = np.sort(drop_missing(to_finite_vector(boundary_knots, "Boundary.knots")))
        if len(boundary) != 2:
            raise ValueError(f"Boundary.knots must be two numbers, but has {len(boundary)}")
    low, high = boundary
    if knots is None:
        knot_count = 0 if df is None else to_column_count(df, "df", len(x)) - min_df
        if knot_count < 0:
            emit_warning(
                f"df={knot_count + min_df} is too small for this spline; {min_df} is used."
            )
        inside = drop_missing(present[(low <= present) & (present <= high)])
        probabilities = np.linspace(0, 1, max(knot_count, 0) + 2)[1:-1]
        interior = _move_knots_off_boundary(np.quantile(inside, probabilities), low, high)
    else:
        interior = np.sort(to_finite_vector(knots, "knots"))
        to_column_count(len(interior), "knots", len(x), 0)
    if not low < high or not np.all((low <= interior) & (interior <= high)):
        raise ValueError(f"the knots must lie inside the range of x, {low:g} to {high:g}")
    return interior, boundary


def _move_knots_off_boundary(knots: np.ndarray, low: float, high: float) -> np.ndarray:
    for boundary, opposite in ((low, high), (high, low)):
        others = np.append(knots[knots != boundary], opposite)
        nearest = others[np.abs(others - boundary).argmin()]
        moved = boundary + (nearest - boundary) * _KNOT_SHIFT_FRACTION
        knots = np.where(knots == boundary, moved, knots)
    return knots


def bs(
    state: State,
    x: TypedValue,
    df: TypedValue | None = None,
    knots: TypedValue | None = None,
    degree: Scalar = 3,
    intercept: Scalar = False,
    Boundary_knots: TypedValue | None = None,
) -> Matrix:
    if not state:
        degree = to_column_count(degree, "degree", len(x))
        check_limit("degrees in a spline", degree, MAX_SPLINE_DEGREE)
        has_intercept = to_flag(intercept, "intercept")
        min_df = degree + 1 if has_intercept else degree
        interior, boundary = _choose_knots(x, df, min_df, knots, Boundary_knots)
        state["basis"] = SplineDefinition(
            degree, interior, boundary, has_intercept, is_natural=False
        )
    return state["basis"].evaluate_basis(x)


def ns(
    state: State,
    x: TypedValue,
    df: TypedValue | None = None,
    knots: TypedValue | None = None,
    intercept: Scalar = False,
    Boundary_knots: TypedValue | None = None,
) -> Matrix:
    if not state:
        has_intercept = to_flag(intercept, "intercept")
        interior, boundary = _choose_knots(x, df, 2 if has_intercept else 1, knots, Boundary_knots)
        state["basis"] = SplineDefinition(3, interior, boundary, has_intercept, is_natural=True)
    return state["basis"].evaluate_basis(x)


def scale(state: State, x: TypedValue, center: Scalar = True, scale: Scalar = True) -> Value:
    values = to_numeric(x, "x")
    if not state:
        present_count = np.count_nonzero(~np.isnan(values), axis=0)
        means = np.nansum(values, axis=0) / present_count
        state["center"] = _choose_constants(center, "center", means, 0)
        deviations = values - state["center"]
        # Dividing by the largest deviation keeps the squares from overflowing.
        largest = np.abs(np.nan_to_num(deviations)).max(axis=0)
        mean_squares = np.nansum((deviations / largest) ** 2, axis=0) / (present_count - 1)
        scales = largest * np.sqrt(mean_squares)
        state["scale"] = _choose_constants(scale, "scale", np.where(scales > 0, scales, 1), 1)
    scaled = (values - state["center"]) / state["scale"]
    return Matrix(scaled, x.names) if isinstance(x, Matrix) else scaled


def _choose_constants(value: Any, argument: str, if_true: np.ndarray, if_false: float) -> Any:
    if isinstance(value, bool) or is_logical(value):
        return if_true if to_flag(value, argument) else if_false
    if len(value) not in (1, np.size(if_true)):
        raise ValueError(
            f"{argument} has {len(value)} values, but x has {np.size(if_true)} columns"
        )
    return to_vector(value, argument).copy()
