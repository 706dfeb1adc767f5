"""The columns of the model matrix and their names, from terms and the values of their variables."""

import math
from collections.abc import Sequence

import numpy as np

from pyregs._formula.contrasts import get_contrast_matrix
from pyregs._formula.limits import check_matrix_size
from pyregs._formula.terms import Term, Terms
from pyregs._frames.values import Factor, Matrix, Value

type CodedTerm = tuple[tuple[int, bool], ...]
"""For each variable, its index, and whether it is a factor with an indicator for every level."""


def code_terms(terms: Sequence[Term], values: Sequence[Value], intercept: bool) -> list[CodedTerm]:
    """Give a factor contrasts if the rest of its term is empty, or is inside an earlier term."""
    terms_by_variable: dict[int, set[int]] = {}
    needs_intercept = not intercept
    coded_terms = []
    for term_index, term in enumerate(terms):
        coded_term = []
        for variable in term:
            is_full = False
            if isinstance(values[variable], Factor):
                others = [
                    terms_by_variable.get(other, set()) for other in term if other != variable
                ]
                is_full = needs_intercept or (bool(others) and not set.intersection(*others))
                needs_intercept = False
            coded_term.append((variable, is_full))
        coded_terms.append(tuple(coded_term))
        for variable in term:
            terms_by_variable.setdefault(variable, set()).add(term_index)
    return coded_terms


def _get_indicator_range(factor: Factor, is_full: bool) -> range | None:
    """Return the levels that get an indicator, or None if the factor needs a contrast matrix."""
    level_count = len(factor.levels)
    if is_full or level_count == 1:  # R refuses one level; here it is a constant column.
        return range(level_count)
    if factor.contrasts is None and factor.kind != "ordered":
        return range(1, level_count)
    return None


def _get_suffixes(value: Value, is_full: bool) -> Sequence[str]:
    if isinstance(value, np.ndarray):
        return ("",)
    if isinstance(value, Matrix):
        return value.names if len(value.names) != 1 else ("",)
    indicators = _get_indicator_range(value, is_full)
    if indicators is None:
        return get_contrast_matrix(value).names
    return value.levels[indicators.start :]


def count_columns(coded_terms: Sequence[CodedTerm], values: Sequence[Value]) -> list[int]:
    return [
        math.prod([len(_get_suffixes(values[variable], is_full)) for variable, is_full in term])
        for term in coded_terms
    ]


def build_column_names(
    terms: Terms, coded_terms: Sequence[CodedTerm], values: Sequence[Value]
) -> list[str]:
    names = []
    for term in coded_terms:
        products = [""]
        for variable, is_full in term:
            label = terms.variables[variable].text
            products = [
                f"{product}:{label}{suffix}" if product else label + suffix
                for suffix in _get_suffixes(values[variable], is_full)
                for product in products
            ]
        names += products
    return names


def _build_transposed_columns(value: Value, is_full: bool) -> np.ndarray:
    if isinstance(value, np.ndarray):
        return value.astype(float, copy=False)[None]
    if isinstance(value, Matrix):
        return value.values.T
    indicators = _get_indicator_range(value, is_full)
    if indicators is None:
        columns = get_contrast_matrix(value).values.T[:, value.codes]
    else:
        columns = value.codes == np.arange(indicators.start, indicators.stop)[:, None]
    return np.where(value.codes < 0, np.nan, columns) if value.has_missing else columns


def build_matrix(
    coded_terms: Sequence[CodedTerm],
    values: Sequence[Value],
    row_count: int,
    widths: Sequence[int] = (),
) -> np.ndarray:
    """Build the model matrix without its intercept. A term's first variable varies fastest.

    `widths` is the result of `count_columns`, if the caller has it.
    """
    column_count = sum(widths or count_columns(coded_terms, values))
    check_matrix_size(row_count, column_count)
    transposed = np.empty((column_count, row_count))
    start = 0
    for (first, is_first_full), *others in coded_terms:
        block = _build_transposed_columns(values[first], is_first_full)
        for variable, is_full in others:
            with np.errstate(over="ignore", invalid="ignore"):
                product = _build_transposed_columns(values[variable], is_full)[:, None] * block
            block = product.reshape(len(product) * len(block), row_count)
        transposed[start : start + len(block)] = block
        start += len(block)
    return transposed.T
