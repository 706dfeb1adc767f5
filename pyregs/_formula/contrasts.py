"""Contrast matrices: the columns that stand for the levels of a factor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms.contrasts import HelmertContrasts, SumContrasts

from pyregs._exceptions import DataError
from pyregs._formula.arguments import Scalar, State, to_finite_vector, to_flag, to_label, to_scalar
from pyregs._formula.factors import as_factor, select_level
from pyregs._formula.limits import MAX_BASIS_COLUMNS, check_limit, check_matrix_size
from pyregs._formula.polynomials import fit_polynomials
from pyregs._frames.labels import format_label
from pyregs._frames.values import (
    Factor,
    Matrix,
    TypedValue,
    is_text,
    list_labels,
    make_numbered_matrix,
    to_numeric,
    to_value,
)
from pyregs._validation import check_integer, format_items


def build_indicators(levels: Sequence[str]) -> Matrix:
    check_matrix_size(len(levels), len(levels))
    return Matrix(np.eye(len(levels)), tuple(levels))


def build_treatment_contrasts(levels: Sequence[str], base: str | None = None) -> Matrix:
    if base is not None and base not in levels:
        raise ValueError(f"base must be one of the levels {format_items(levels)}, not {base!r}")
    base_index = 0 if base is None else levels.index(base)
    names = (*levels[:base_index], *levels[base_index + 1 :])
    return Matrix(np.delete(build_indicators(levels).values, base_index, axis=1), names)


def build_sas_contrasts(levels: Sequence[str]) -> Matrix:
    return build_treatment_contrasts(levels, levels[-1])


def build_sum_contrasts(levels: Sequence[str]) -> Matrix:
    check_matrix_size(len(levels), len(levels))
    return make_numbered_matrix(SumContrasts().get_coding_matrix(list(levels)).to_numpy(float))


def build_helmert_contrasts(levels: Sequence[str]) -> Matrix:
    check_matrix_size(len(levels), len(levels))
    return make_numbered_matrix(HelmertContrasts().get_coding_matrix(list(levels)).to_numpy(float))


def build_polynomial_contrasts(levels: Sequence[str], scores: np.ndarray | None = None) -> Matrix:
    count = len(levels)
    check_limit("polynomial contrasts", count - 1, MAX_BASIS_COLUMNS)
    if scores is None:
        return _build_equally_spaced_contrasts(count)
    if len(scores) != count or len(np.unique(scores[~np.isnan(scores)])) != count:
        raise ValueError(f"scores must be {count} different numbers, one for each level")
    names = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count)))
    return Matrix(fit_polynomials(scores, count - 1)[0], names[: count - 1])


@lru_cache(maxsize=16)
def _build_equally_spaced_contrasts(count: int) -> Matrix:
    return build_polynomial_contrasts([""] * count, np.arange(1.0, count + 1))


BUILDERS: Mapping[str, Callable[..., Matrix]] = frozendict(
    {
        "contr.treatment": build_treatment_contrasts,
        "contr.sum": build_sum_contrasts,
        "contr.helmert": build_helmert_contrasts,
        "contr.poly": build_polynomial_contrasts,
        "contr.SAS": build_sas_contrasts,
    }
)


def find_contrast_name(name: str) -> str | None:
    """Return the key of BUILDERS for "contr.sum", "contr_sum" or "sum"; None if there is none."""
    full_name = "contr." + name.replace("_", ".").removeprefix("contr.")
    return full_name if full_name in BUILDERS else None


def get_default_contrast_name(factor: Factor) -> str:
    return "contr.poly" if factor.kind == "ordered" else "contr.treatment"


def list_contrast_levels(n: TypedValue) -> list[str]:
    """Convert the first argument of a contr function: the levels, or their count."""
    if isinstance(n, np.ndarray) and len(n) == 1:
        count = check_integer("n", to_scalar(n, "n"), 2)
        check_matrix_size(count, count)
        return [str(number) for number in range(1, count + 1)]
    levels = list_labels(n)
    if len(levels) < 2 or len(set(levels)) < len(n):
        raise ValueError(
            f"n must be a count, or two or more distinct levels: {format_items(levels)}"
        )
    return levels


@dataclass(frozen=True, eq=False)
class Contrasts(Matrix):
    """A factor's contrast matrix, with a row for each level."""

    function_name: str | None = None
    """The key of BUILDERS that gives the matrix without further arguments, if there is one."""


@dataclass(frozen=True, eq=False)
class ContrastRequest:
    """The contrasts that the user asked for, before the levels of the fitted rows are known."""

    source: Any
    """A name, a function of the list of levels, a matrix, or a vector."""
    options: dict[str, Any] = field(default_factory=dict)
    column_count: int | None = None
    is_completed: bool = False
    """Whether a matrix with too few columns gains orthogonal ones, as a vector always does."""

    def build_contrasts(self, levels: Sequence[str], variable: str) -> Contrasts:
        try:
            matrix = self._build_matrix(levels)
        except (ValueError, TypeError) as error:
            reason = str(error).rstrip(".")
            raise DataError(f"The contrasts of {variable} are invalid: {reason}.") from error
        is_named = isinstance(self.source, str) and not self.options and not self.column_count
        function_name = find_contrast_name(self.source) if is_named else None
        return Contrasts(matrix.values.copy(), matrix.names, function_name)

    def _build_matrix(self, levels: Sequence[str]) -> Matrix:
        if len(levels) < 2:
            raise ValueError(f"contrasts need two or more levels, not {format_items(levels)}")
        source = self.source
        if isinstance(source, str):
            if (name := find_contrast_name(source)) is None:
                raise ValueError(f"{source!r} is not one of {format_items(BUILDERS)}")
            source = BUILDERS[name]
        table = source(list(levels), **self.options) if callable(source) else source
        matrix = _convert_contrast_matrix(table, levels)
        is_vector = not isinstance(table, Matrix) and np.ndim(table) == 1
        if not (self.is_completed or is_vector or callable(source)):
            return matrix
        count = self.column_count or len(levels) - 1
        if count >= len(levels):
            raise ValueError(f"how.many must be below the {len(levels)} levels, not {count}")
        if len(matrix.names) < count:
            matrix = _extend_contrasts(matrix)
        return Matrix(matrix.values[:, :count], matrix.names[:count])


def _convert_contrast_matrix(table: Any, levels: Sequence[str]) -> Matrix:
    """Convert and check a matrix or vector. Rows that the levels label are matched by name."""
    if isinstance(table, pd.DataFrame | pd.Series):
        labels = list(map(format_label, table.index))
        is_numbered = labels == [str(number) for number in range(1, len(labels) + 1)]
        if sorted(labels) == sorted(levels) and not (
            is_numbered or isinstance(table.index, pd.RangeIndex)
        ):
            table = table.iloc[[labels.index(level) for level in levels]]
    value = to_value(table, "the matrix")
    values = to_numeric(value, "the matrix")
    matrix = make_numbered_matrix(values[:, None] if values.ndim == 1 else values)
    if isinstance(table, Matrix) and any(table.names):
        matrix = table
    elif isinstance(table, pd.DataFrame) and not isinstance(table.columns, pd.RangeIndex):
        matrix = Matrix(matrix.values, tuple(map(format_label, table.columns)))
    if len(matrix) != len(levels) or not matrix.names:
        raise ValueError(
            f"the matrix has shape {matrix.values.shape}, but needs a row for each of the "
            f"{len(levels)} levels in the fitted rows: {format_items(levels)}"
        )
    if not np.isfinite(matrix.values).all():
        raise ValueError("the matrix holds a missing or infinite value")
    return matrix


def _extend_contrasts(matrix: Matrix) -> Matrix:
    """Append orthonormal columns that are orthogonal to the intercept and to `matrix`."""
    spanned = np.column_stack([np.ones(len(matrix)), matrix.values])
    if np.linalg.matrix_rank(spanned) < spanned.shape[1]:
        raise ValueError("the columns of the matrix and the intercept are linearly dependent")
    complement = np.linalg.qr(spanned, mode="complete").Q[:, spanned.shape[1] :]
    values = np.column_stack([matrix.values, complement])
    if matrix.is_numbered:
        return make_numbered_matrix(values)
    return Matrix(values, matrix.names + ("",) * complement.shape[1])


def get_contrast_matrix(factor: Factor) -> Matrix:
    """Return the contrasts that were set on `factor`, or else R's default ones."""
    if factor.contrasts is not None:
        return factor.contrasts
    return BUILDERS[get_default_contrast_name(factor)](factor.levels)


def C(
    state: State,
    x: TypedValue,
    contr: Any = None,
    how_many: Scalar | None = None,
    base: TypedValue | None = None,
    scores: TypedValue | None = None,
) -> Factor:
    """Attach a `ContrastRequest`. `contr` is a name or a function, or else a value."""
    factor = as_factor(x)
    if "request" not in state:
        options: dict[str, Any] = {}
        if base is not None:
            options["base"] = select_level(factor.levels, base, "base")
        if scores is not None:
            options["scores"] = to_finite_vector(scores, "scores").copy()
        if contr is None:
            contr = get_default_contrast_name(factor)
        elif is_text(contr):
            contr = to_label(contr, "contr")
        if options and not (isinstance(contr, str) or callable(contr)):
            raise ValueError(f"{format_items(options)} does not apply to a contrast matrix")
        count = None
        if how_many is not None:
            count = check_integer("how.many", to_scalar(how_many, "how.many"), 1)
        state["request"] = ContrastRequest(contr, options, count, is_completed=True)
    return replace(factor, contrasts=state["request"])


def contr_treatment(
    n: TypedValue, base: TypedValue | None = None, contrasts: Scalar = True
) -> Matrix:
    levels = list_contrast_levels(n)
    if not to_flag(contrasts, "contrasts"):
        return build_indicators(levels)
    return build_treatment_contrasts(
        levels, None if base is None else select_level(levels, base, "base")
    )


def contr_poly(n: TypedValue, scores: TypedValue | None = None, contrasts: Scalar = True) -> Matrix:
    numbers = None if scores is None else to_finite_vector(scores, "scores")
    matrix = build_polynomial_contrasts(list_contrast_levels(n), numbers)
    if to_flag(contrasts, "contrasts"):
        return matrix
    names = tuple(f"^{degree}" for degree in range(len(matrix)))
    return Matrix(np.column_stack([np.ones(len(matrix)), matrix.values]), names)


def make_contrast_function(name: str) -> Callable[..., Matrix]:
    """Make R's function `name`, for the contrasts that take no option."""

    def build_matrix(n: TypedValue, contrasts: Scalar = True) -> Matrix:
        builder = BUILDERS[name] if to_flag(contrasts, "contrasts") else build_indicators
        return builder(list_contrast_levels(n))

    return build_matrix


CONTRAST_FUNCTIONS: Mapping[str, Callable[..., Matrix]] = frozendict(
    {name: make_contrast_function(name) for name in BUILDERS}
    | {"contr.treatment": contr_treatment, "contr.poly": contr_poly}
)
"""R's contr functions, whose arguments are values."""
