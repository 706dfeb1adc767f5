"""Polynomial and spline bases outside a formula. The formula's functions compute them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyregs._exceptions import DataError
from pyregs._formula import bases
from pyregs._formula.arguments import State, convert_arguments, explain_errors
from pyregs._formula.polynomials import Recurrence
from pyregs._frames.table import RowLabels
from pyregs._frames.times import Times
from pyregs._frames.values import Matrix, TypedValue, to_typed_value
from pyregs._typing import MatrixLike, Numbers, VectorLike
from pyregs._validation import check_integer, check_vector, choose_new_rows, reject_position

__all__ = ["Basis", "PolynomialBasis", "SplineBasis", "bs", "ns", "poly", "polym"]

type Coefs = Mapping[str, VectorLike]


class Basis(pd.DataFrame):
    """The columns of a basis, which can be evaluated at new values.

    As in R, a selection of rows or columns is a plain frame, without the attributes.
    """

    _metadata = ["_definition", "_input_type"]  # noqa: RUF012
    _definition: Any
    _input_type: str

    @classmethod
    def _from_matrix(
        cls, matrix: Matrix, index: pd.Index | None, definition: Any, input_type: str
    ) -> Self:
        basis = cls(matrix.values, index, list(matrix.names))
        basis._definition = definition
        basis._input_type = input_type
        return basis

    def predict(self, newx: MatrixLike | float | None = None, *, newdata: Any = None) -> Self:
        """Evaluate the same basis at new values.

        Parameters
        ----------
        newx : array_like, optional
            The new values; for several variables, a matrix with a column for each, in order. By
            default, the basis itself is returned.
        newdata : array_like, optional
            R's name for `newx` in the method for ``poly``.

        Returns
        -------
        Basis
            A row for each new value, with the index of `newx`.
        """
        newx = choose_new_rows(newx, newdata)
        if newx is None:
            return self
        variables, index = _convert_variables([newx])
        if (input_type := _describe_input(variables)) != self._input_type:
            raise DataError(
                f"newx holds {input_type}, but the basis was built from {self._input_type}. "
                "Convert it to that type."
            )
        with explain_errors("the basis"):
            matrix = self._definition.evaluate_basis(*variables)
        return self._from_matrix(matrix, index, self._definition, input_type)


class PolynomialBasis(Basis):
    """The result of `poly` and `polym`: a DataFrame with R's attributes.

    Attributes
    ----------
    degree : ndarray
        The total degree of each column.
    coefs : dict, list of dict or None
        ``alpha`` and ``norm2``, the centering and normalization constants of the recurrence; a
        list of these for several variables; None for raw powers.
    """

    @property
    def degree(self) -> np.ndarray:
        return np.sum(self._definition.exponents, axis=1)

    @property
    def coefs(self) -> dict[str, np.ndarray] | list[dict[str, np.ndarray]] | None:
        coefs = [recurrence.to_coefs() for recurrence in self._definition.recurrences if recurrence]
        return coefs[0] if len(coefs) == 1 else coefs or None


class SplineBasis(Basis):
    """The result of `bs` and `ns`: a DataFrame with R's attributes.

    Attributes
    ----------
    degree : int
        The degree of the polynomial pieces.
    knots : ndarray
        The interior knots.
    Boundary_knots : ndarray
        The two boundary knots.
    intercept : bool
        Whether the columns span the constant.
    """

    @property
    def degree(self) -> int:
        return self._definition.degree

    @property
    def knots(self) -> np.ndarray:
        return self._definition.knots.copy()

    @property
    def Boundary_knots(self) -> np.ndarray:
        return self._definition.boundary_knots.copy()

    @property
    def intercept(self) -> bool:
        return self._definition.has_intercept


def _convert_variables(variables: Sequence[Any]) -> tuple[list[TypedValue], pd.Index | None]:
    labels = RowLabels()
    for number, variable in enumerate(variables, 1):
        labels.check_index(variable, f"variable {number}")
    return [to_typed_value(variable, "x") for variable in variables], labels.index


def _describe_input(variables: Sequence[TypedValue]) -> str:
    """Name the type of a single variable. Several variables come back as a matrix of numbers."""
    match variables:
        case [Times() as times]:
            return times.type_name
    return "numbers"


def _build_basis[T: Basis](
    result_type: type[T],
    function: Callable[..., Matrix],
    state: State,
    variables: Sequence[Any],
    **options: Any,
) -> T:
    for name, option in options.items():
        reject_position(name, option, "a degree or a number of columns")
    values, index = _convert_variables(variables)
    with explain_errors(function.__name__):
        matrix = function(state, *values, **convert_arguments(**options))
    return result_type._from_matrix(matrix, index, state["basis"], _describe_input(values))


def _restore_polynomials(coefs: Coefs | Sequence[Coefs], degree: Any) -> State:
    """Return the state of the basis that `coefs` came from, up to `degree`."""
    degree = check_integer("degree", degree, 1)
    recurrences = []
    for entry in [coefs] if isinstance(coefs, Mapping) else coefs:
        if not isinstance(entry, Mapping) or not {"alpha", "norm2"} <= entry.keys():
            raise TypeError("coefs must be the coefs of a basis: a dict with alpha and norm2.")
        alpha = check_vector("alpha of coefs", entry["alpha"])
        norm2 = check_vector("norm2 of coefs", entry["norm2"], 0)
        if len(alpha) < degree or len(norm2) < degree + 2:
            raise ValueError(f"coefs has too few constants for degree={degree}.")
        recurrences.append(Recurrence.from_coefs(alpha[:degree], norm2[: degree + 2]))
    return {"basis": bases.PolynomialDefinition(degree, tuple(recurrences))}


def poly(
    x: MatrixLike,
    *more: VectorLike | int,
    degree: int = 1,
    coefs: Coefs | Sequence[Coefs] | None = None,
    raw: bool = False,
    simple: bool = False,
) -> PolynomialBasis:
    """Compute orthogonal polynomials, as R's ``poly`` does.

    The columns have unit length, and are orthogonal to each other and to the constant. Unlike in
    R, they stay orthogonal at high degrees, and a missing value gives a row of NaN.

    Parameters
    ----------
    x : array_like
        A vector, or a matrix with a column for each variable.
    *more : array_like or int
        Further variables; or one number, which is the degree.
    degree : int, default 1
        The highest total degree. It must be below the number of distinct values.
    coefs : dict or list of dict, optional
        The ``coefs`` of an earlier basis, to evaluate its polynomials at `x`.
    raw : bool, default False
        Whether to return plain powers.
    simple : bool, default False
        Accepted as in R. The attributes are always present.

    Returns
    -------
    PolynomialBasis
        A DataFrame with a column for each degree, and the index of `x`.

    See Also
    --------
    polym, bs, ns, contr_poly

    Examples
    --------
    >>> basis = poly([1, 2, 3, 4, 5], 2)
    >>> basis.predict([6]).round(4)
            1       2
    0  0.9487  1.8708
    """
    variables: list[Any] = [x, *more]
    if len(more) == 1 and np.ndim(more[0]) == 0:
        degree = variables.pop()
    return polym(*variables, degree=degree, coefs=coefs, raw=raw)


def polym(
    *variables: MatrixLike,
    degree: int = 1,
    coefs: Coefs | Sequence[Coefs] | None = None,
    raw: bool = False,
) -> PolynomialBasis:
    """Compute a polynomial surface in several variables, as R's ``polym`` does.

    Parameters
    ----------
    *variables : array_like
        Vectors of one length.
    degree : int, default 1
        The highest total degree.
    coefs : list of dict, optional
        The ``coefs`` of an earlier basis, to evaluate its polynomials at `variables`.
    raw : bool, default False
        Whether to multiply plain powers, and not orthogonal polynomials.

    Returns
    -------
    PolynomialBasis
        A DataFrame whose column "1.2" has degree 1 in the first variable and 2 in the second.

    See Also
    --------
    poly

    Examples
    --------
    >>> cars = data("mtcars")
    >>> polym(cars["wt"], cars["hp"], degree=2).columns.tolist()
    ['1.0', '2.0', '0.1', '1.1', '0.2']
    """
    state = {} if coefs is None or raw else _restore_polynomials(coefs, degree)
    return _build_basis(PolynomialBasis, bases.polym, state, variables, degree=degree, raw=raw)


def bs(
    x: VectorLike,
    df: int | None = None,
    knots: Numbers | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: VectorLike | None = None,
) -> SplineBasis:
    """Compute a B-spline basis, as R's ``splines::bs`` does.

    Unlike in R, an interior knot outside the boundary knots is an error.

    Parameters
    ----------
    x : array_like
        The values. A missing one gives a row of NaN.
    df : int, optional
        The number of columns. The interior knots are then quantiles of `x`.
    knots : array_like, optional
        The interior knots. By default there are none.
    degree : int, default 3
        The degree of the polynomial pieces.
    intercept : bool, default False
        Whether the columns span the constant.
    Boundary_knots : array_like, optional
        Two numbers; by default the range of `x`. Values outside them give a warning.

    Returns
    -------
    SplineBasis
        A DataFrame with the index of `x`.

    See Also
    --------
    ns, poly

    Examples
    --------
    >>> bs(data("mtcars")["hp"], df=5).knots.round(2)
    array([109.33, 175.  ])
    """
    return _build_basis(
        SplineBasis,
        bases.bs,
        {},
        [x],
        df=df,
        knots=knots,
        degree=degree,
        intercept=intercept,
        Boundary_knots=Boundary_knots,
    )


def ns(
    x: VectorLike,
    df: int | None = None,
    knots: Numbers | None = None,
    intercept: bool = False,
    Boundary_knots: VectorLike | None = None,
) -> SplineBasis:
    """Compute a natural cubic spline basis, as R's ``splines::ns`` does.

    Unlike in R, an interior knot outside the boundary knots is an error.

    Parameters
    ----------
    x : array_like
        The values. A missing one gives a row of NaN.
    df : int, optional
        The number of columns. The interior knots are then quantiles of `x`.
    knots : array_like, optional
        The interior knots. By default there are none.
    intercept : bool, default False
        Whether the columns span the constant.
    Boundary_knots : array_like, optional
        Two numbers, outside which the splines are linear; by default the range of `x`.

    Returns
    -------
    SplineBasis
        A DataFrame with the index of `x`.

    See Also
    --------
    bs, poly

    Examples
    --------
    >>> cars = data("mtcars")
    >>> power = ns(cars["hp"], df=2)
    >>> coef(lm("mpg ~ power", cars)).index.tolist()
    ['(Intercept)', 'power1', 'power2']
    """
    return _build_basis(
        SplineBasis,
        bases.ns,
        {},
        [x],
        df=df,
        knots=knots,
        intercept=intercept,
        Boundary_knots=Boundary_knots,
    )
