"""The R functions that a formula may call. Their arguments are values."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from scipy.special import expit, logit

from pyregs._formula import bases, contrasts, factors
from pyregs._formula.arguments import (
    Scalar,
    State,
    check_lengths,
    to_flag,
    to_label,
    to_scalar,
    to_vector,
)
from pyregs._formula.limits import check_matrix_size
from pyregs._formula.operators import (
    apply_elementwise,
    build_sequence,
    convert_exactly,
    convert_text_to_times,
)
from pyregs._frames.labels import parse_numbers
from pyregs._frames.times import Times, convert_times
from pyregs._frames.values import (
    Factor,
    Matrix,
    TypedValue,
    Value,
    find_missing_rows,
    is_logical,
    is_text,
    make_logical,
    make_text,
    to_factor,
    to_numeric,
)
from pyregs._numbers import round_to_nearest

type Function = Callable[..., TypedValue]

_MAX_ROUND_DIGITS = 99


def _get_argument(x: TypedValue) -> TypedValue:
    return x


def _compute_log(x: TypedValue, base: TypedValue | None = None) -> Value:
    if base is None:
        return apply_elementwise(np.log, x)
    return apply_elementwise(_compute_log_with_base, x, base)


def _compute_log_with_base(x: np.ndarray, base: np.ndarray) -> np.ndarray:
    # A quotient of logarithms is inexact at the powers: log(1000) / log(10) is below 3.
    return np.select([base == 10, base == 2], [np.log10(x), np.log2(x)], np.log(x) / np.log(base))


def _round_numbers(x: TypedValue, digits: Scalar = 0) -> Value:
    decimals = int(np.clip(to_scalar(digits, "digits"), -_MAX_ROUND_DIGITS, _MAX_ROUND_DIGITS))
    return apply_elementwise(lambda numbers: round_to_nearest(numbers, decimals), x)


def _as_numeric(state: State, x: TypedValue) -> np.ndarray:
    """Convert text to the numbers that it spells, and a factor to its codes from 1."""
    if not isinstance(x, Factor) or x.kind == "logical":
        return to_numeric(x, "x").ravel(order="F")
    if x.kind == "text":
        return x.map_levels(parse_numbers(x.levels), np.nan)
    level_count = state.setdefault("level_count", len(x.levels))
    if x.codes.max(initial=-1) >= level_count:
        raise ValueError(f"the level {x.levels[x.codes.max()]!r} was not in the fit")
    return np.where(x.codes < 0, np.nan, x.codes + 1)


def _unclass(state: State, x: TypedValue) -> TypedValue:
    """Convert a factor to its codes from 1, and a time to days. Other values have no class."""
    has_class = isinstance(x, Times) or (isinstance(x, Factor) and x.kind in ("factor", "ordered"))
    return _as_numeric(state, x) if has_class else x


def _as_date(
    x: TypedValue,
    format: TypedValue | None = None,
    origin: TypedValue | None = None,
    tz: TypedValue | None = None,
) -> Times:
    """Convert to whole days. As in R, a time with a zone gets its date in `tz`, or in UTC."""
    if is_text(x) and format is None:
        x = convert_text_to_times(_drop_time_of_day(to_factor(x, "x")))
    elif format is not None and is_text(format) and "%" in to_label(format, "format"):
        x = x if isinstance(x, Times) else convert_text_to_times(x, to_label(format, "format"))
    elif not isinstance(x, Times):
        if origin is None and format is not None:
            origin = format  # R's second argument for numbers.
        x = Times(to_vector(x, "x") + (0 if origin is None else _as_date(origin).days))
    if tz is not None and x.zone is not None:
        x = convert_times(x.to_zone(ZoneInfo(to_label(tz, "tz"))).to_index())
    return Times(np.floor(x.days))


def _drop_time_of_day(text: Factor) -> Factor:
    """Keep the date as it is written: an offset such as +09:00 must not move it to UTC."""
    dates = tuple(re.split("[T ]", level.strip())[0] for level in text.levels)
    return Factor(text.codes, dates, "text").merge_equal_levels()


def _coerce_values(values: Sequence[TypedValue]) -> tuple[list[np.ndarray], Function]:
    """Return arrays of one type, as R coerces them, and the function that converts one back."""
    if any(map(is_text, values)):
        return [to_factor(value, "text").to_labels() for value in values], make_text
    arrays = convert_exactly(values)
    if all(map(is_logical, values)):
        return arrays, lambda numbers: make_logical(numbers == 1, np.isnan(numbers))
    return arrays, _get_argument


def _concatenate_values(*variables: TypedValue) -> TypedValue:
    if len(variables) == 1 and isinstance(variables[0], Factor):
        return variables[0]
    vectors = [
        variable.values.ravel(order="F") if isinstance(variable, Matrix) else variable
        for variable in variables
    ]
    arrays, convert_back = _coerce_values(vectors)
    return convert_back(np.concatenate(arrays))


def _select_by_condition(test: TypedValue, yes: TypedValue, no: TypedValue) -> TypedValue:
    check_lengths(test, yes, no)
    (if_true, if_false), convert_back = _coerce_values((yes, no))
    condition = to_vector(test, "test")
    selected = np.where(condition != 0, if_true, if_false)
    return convert_back(np.where(np.isnan(condition), np.nan, selected))


def _make_parallel_extremum(propagating: np.ufunc, ignoring: np.ufunc) -> Function:
    def compute_extremum(*variables: TypedValue, na_rm: Scalar = False) -> Value:
        ufunc = ignoring if to_flag(na_rm, "na.rm") else propagating
        return apply_elementwise(lambda *arrays: functools.reduce(ufunc, arrays), *variables)

    return compute_extremum


def bind_columns(columns: Sequence[tuple[str, TypedValue]]) -> Matrix:
    """Compute R's ``cbind`` of (name, value) pairs."""
    row_count = check_lengths(*(value for _, value in columns))
    names: list[str] = []
    arrays = []
    for name, value in columns:
        names += value.names if isinstance(value, Matrix) else [name]
        array = to_numeric(value, name or "each column")
        arrays.append(np.broadcast_to(array, (row_count, *array.shape[1:])))
    check_matrix_size(row_count, len(names))
    return Matrix(np.column_stack(arrays), tuple(names))


def _build_seq(
    from_: Scalar | None = None,
    to: Scalar | None = None,
    by: Scalar | None = None,
    length_out: Scalar | None = None,
) -> np.ndarray:
    start, stop, step, length = (
        None if value is None else to_scalar(value, "each argument")
        for value in (from_, to, by, length_out)
    )
    return build_sequence(start, stop, step, length)


def _build_survival_response(
    state: State, time: TypedValue, time2: TypedValue | None = None, event: TypedValue | None = None
) -> Matrix:
    """Compute the survival package's ``Surv``. A status of 1 and 2 becomes 0 and 1."""
    *times, status = [value for value in (time, time2, event) if value is not None]
    if not times:
        times = [time]
        status = np.ones(1)
    status = to_vector(status, "event")
    if state.setdefault("is_one_based", np.nanmax(status, initial=0) == 2):
        status = status - 1
    names = ["time"] if len(times) == 1 else ["start", "stop"]
    return bind_columns([*zip(names, times), ("status", status)])


def _append_strata(y: TypedValue, strata: TypedValue) -> Matrix:
    """Compute glmnet's ``stratifySurv``, which appends the codes of `strata`."""
    if not isinstance(y, Matrix) or len(y.names) not in (2, 3):
        raise ValueError("y must be the result of Surv")
    codes = to_factor(strata, "strata").codes
    return bind_columns([("y", y), ("strata", np.where(codes < 0, np.nan, codes))])


def _get_present_numbers(x: TypedValue, na_rm: Scalar) -> np.ndarray:
    numbers = to_numeric(x, "x").ravel()
    is_missing = np.isnan(numbers)
    if is_missing.any() and not to_flag(na_rm, "na.rm"):
        raise ValueError("the result is NA, because some values are missing; add na.rm = TRUE")
    if is_missing.all():
        raise ValueError("there are no values")
    return numbers[~is_missing]


def _make_summary(statistic: Callable[[np.ndarray], Any]) -> Function:
    def summarize_vector(x: TypedValue, *, na_rm: Scalar = False) -> Value:
        return np.array(statistic(_get_present_numbers(x, na_rm)), dtype=float, ndmin=1)

    return summarize_vector


def _make_pooled_summary(statistic: Callable[[np.ndarray], Any]) -> Function:
    def summarize_vectors(*variables: TypedValue, na_rm: Scalar = False) -> TypedValue:
        return _make_summary(statistic)(_concatenate_values(*variables), na_rm=na_rm)

    return summarize_vectors


def _compute_quantiles(
    x: TypedValue, probs: TypedValue | None = None, na_rm: Scalar = False
) -> np.ndarray:
    probabilities = np.linspace(0, 1, 5) if probs is None else to_vector(probs, "probs")
    return np.quantile(_get_present_numbers(x, na_rm), probabilities)


def _compute_variance(x: np.ndarray) -> float:
    return np.sum((x - x.mean()) ** 2) / np.float64(len(x) - 1)


def _make_elementwise(ufunc: np.ufunc) -> Function:
    return lambda x: apply_elementwise(ufunc, x)


_NUMPY_NAMES = (
    "log2 log10 log1p exp expm1 sqrt abs sign floor trunc "
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
)
_UFUNCS = {name: getattr(np, name) for name in _NUMPY_NAMES.split()}
_UFUNCS |= {"ceiling": np.ceil, "plogis": expit, "qlogis": logit}

_STATELESS: dict[str, Function] = {
    **{name: _make_elementwise(ufunc) for name, ufunc in _UFUNCS.items()},
    **contrasts.CONTRAST_FUNCTIONS,
    **{name.replace(".", "_"): value for name, value in contrasts.CONTRAST_FUNCTIONS.items()},
    "I": _get_argument,
    "as.matrix": _get_argument,
    "as.vector": _concatenate_values,
    "c": _concatenate_values,
    "seq": _build_seq,
    "offset": lambda x: to_vector(x, "x"),
    "log": _compute_log,
    "round": _round_numbers,
    "as.factor": factors.as_factor,
    "droplevels": lambda x: to_factor(x, "x"),
    "as.ordered": lambda x: replace(factors.as_factor(x), kind="ordered"),
    "as.character": lambda x: make_text(to_factor(x, "x").to_labels()),
    "as.Date": _as_date,
    "interaction": factors.interaction,
    "ifelse": _select_by_condition,
    "pmin": _make_parallel_extremum(np.minimum, np.fmin),
    "pmax": _make_parallel_extremum(np.maximum, np.fmax),
    "stratifySurv": _append_strata,
    "is.na": lambda x: make_logical(find_missing_rows(x)),
}

BASES: Mapping[str, Function] = frozendict(
    poly=bases.poly, polym=bases.polym, bs=bases.bs, ns=bases.ns, scale=bases.scale
)
"""Stateful functions that each training set of a cross-validation fits again."""

NUMERIC_CONVERSIONS: Mapping[str, Function] = frozendict(
    {
        "as.numeric": _as_numeric,
        "as.double": _as_numeric,
        "as.integer": lambda state, x: np.trunc(_as_numeric(state, x)),
        "unclass": _unclass,
    }
)
"""Stateful functions that convert a factor to its codes."""

STATEFUL: dict[str, Function] = {
    **BASES,
    "cut": factors.cut,
    "factor": factors.factor,
    "ordered": factors.ordered,
    "relevel": factors.relevel,
    "C": contrasts.C,
    "Surv": _build_survival_response,
    **NUMERIC_CONVERSIONS,
}
"""Functions whose first argument is a `State`, which the fit fills and prediction reuses."""

SUMMARIES: Mapping[str, Function] = frozendict(
    quantile=_compute_quantiles,
    mean=_make_summary(np.mean),
    median=_make_summary(np.median),
    sd=_make_summary(lambda x: np.sqrt(_compute_variance(x))),
    var=_make_summary(_compute_variance),
    sum=_make_pooled_summary(np.sum),
    min=_make_pooled_summary(np.min),
    max=_make_pooled_summary(np.max),
    range=_make_pooled_summary(lambda x: [x.min(), x.max()]),
    length=lambda x: np.array([float(len(x))]),
    which=lambda x: np.flatnonzero(to_vector(x, "x") == 1) + 1.0,
)
"""Functions whose result is not one value for each row. Prediction reuses the fit's result."""

FUNCTIONS: Mapping[str, Function] = frozendict({**_STATELESS, **STATEFUL, **SUMMARIES})
