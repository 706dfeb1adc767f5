"""R's functions that make factors. Those with a `state` store the fit's levels or breaks in it."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyregs._formula.arguments import (
    Scalar,
    State,
    check_lengths,
    drop_missing,
    to_column_count,
    to_flag,
    to_label,
    to_scalar,
    to_vector,
)
from pyregs._formula.limits import check_matrix_size
from pyregs._frames.values import (
    Factor,
    TypedValue,
    Value,
    find_missing_rows,
    is_logical,
    list_labels,
    to_factor,
)
from pyregs._validation import check_integer, format_items

_NA = np.array([np.nan])
# With a count of intervals, R's cut widens the range at each end by this fraction.
_RANGE_MARGIN = 1e-3
_MAX_FLOAT_DIGITS = 17


def as_factor(x: TypedValue) -> Factor:
    """Convert to a factor. Unlike `factor`, this keeps unused levels."""
    if isinstance(x, Factor) and x.kind in ("factor", "ordered"):
        return x
    return to_factor(x, "x")


def factor(
    state: State,
    x: TypedValue,
    levels: TypedValue | None = None,
    labels: TypedValue | None = None,
    exclude: TypedValue | None = _NA,
    ordered: Scalar | None = None,
) -> Factor:
    result = to_factor(x, "x")
    if levels is not None:
        result = _apply_levels(result, levels)
    if exclude is not None and (excluded := set(list_labels(exclude))):
        result = result.recode_levels([level for level in result.levels if level not in excluded])
    if exclude is None or not find_missing_rows(exclude).any():
        result = _add_missing_level(result, find_missing_rows(x))
    if labels is not None:
        # Labels go to the levels by position, so new rows need the levels of the fitted rows.
        fitted_levels = state.setdefault("levels", result.levels)
        if unseen := [level for level in result.levels if level not in fitted_levels]:
            raise ValueError(f"the level {unseen[0]!r} was not in the fitted data")
        result = _rename_levels(result.recode_levels(fitted_levels), labels)
    if ordered is not None:
        result = replace(result, kind="ordered" if to_flag(ordered, "ordered") else "factor")
    return result


def ordered(
    state: State,
    x: TypedValue,
    levels: TypedValue | None = None,
    labels: TypedValue | None = None,
    exclude: TypedValue | None = _NA,
) -> Factor:
    return factor(state, x, levels, labels, exclude, ordered=True)


def _list_levels(values: TypedValue) -> Factor:
    """Return an empty factor whose levels are `values`, in order and with any duplicates."""
    source = to_factor(values, "A list of labels")
    codes = source.codes[source.codes >= 0]
    levels = tuple(source.levels[code] for code in codes)
    originals = tuple(source.originals[code] for code in codes) if source.originals else ()
    return Factor(codes[:0], levels, "factor", originals)


def _apply_levels(x: Factor, levels: TypedValue) -> Factor:
    target = _list_levels(levels)
    if len(set(target.levels)) < len(target.levels):
        raise ValueError(f"levels holds a duplicate: {format_items(target.levels)}")
    return replace(x.recode_levels(target.levels), originals=target.originals)


def _add_missing_level(x: Factor, is_missing: np.ndarray) -> Factor:
    if not is_missing.any():
        return x
    codes = np.where(is_missing, len(x.levels), x.codes)
    return Factor(codes, (*x.levels, "NA"), x.kind).merge_equal_levels()


def _rename_levels(x: Factor, labels: TypedValue) -> Factor:
    """Rename the levels in order. Levels with equal labels merge; one label is a prefix."""
    target = _list_levels(labels)
    count = len(x.levels)
    if len(target.levels) == 1 and count > 1:
        names = tuple(f"{target.levels[0]}{number}" for number in range(1, count + 1))
        return Factor(x.codes, names, x.kind)
    if len(target.levels) != count:
        raise ValueError(f"there are {len(target.levels)} labels for {count} levels")
    return Factor(x.codes, target.levels, x.kind, target.originals).merge_equal_levels()


def select_level(levels: Sequence[str], level: TypedValue, argument: str) -> str:
    """Return the level that `level` names. As in R, a number is a position from 1."""
    label = to_label(level, argument)
    if isinstance(level, np.ndarray) and level[0] in range(1, len(levels) + 1):
        return levels[int(level[0]) - 1]
    if label not in levels:
        raise ValueError(f"{argument}={label!r} is not one of the levels {format_items(levels)}")
    return label


def relevel(state: State, x: TypedValue, ref: TypedValue) -> Factor:
    x = as_factor(x)
    if x.kind == "ordered":
        raise ValueError(
            "x is an ordered factor, whose order relevel would break; "
            "convert it with factor and ordered set to false"
        )
    if not state:
        state["ref"] = select_level(x.levels, ref, "ref")
    return x.recode_levels(list(dict.fromkeys((state["ref"], *x.levels))))


def interaction(
    *variables: TypedValue, drop: Scalar = False, sep: TypedValue | None = None
) -> Factor:
    check_lengths(*variables)
    separator = "." if sep is None else to_label(sep, "sep")
    result, *others = map(as_factor, variables)
    for other in others:
        check_matrix_size(1, len(result.levels) * len(other.levels))
        codes = result.codes + len(result.levels) * other.codes
        is_missing = (result.codes < 0) | (other.codes < 0)
        levels = tuple(first + separator + last for last in other.levels for first in result.levels)
        if len(set(levels)) < len(levels):
            raise ValueError(f"two combinations get the same label with sep={separator!r}")
        result = Factor(np.where(is_missing, -1, codes), levels)
    return result.drop_unused_levels() if to_flag(drop, "drop") else result


def cut(
    state: State,
    x: TypedValue,
    breaks: TypedValue,
    labels: TypedValue | None = None,
    include_lowest: Scalar = False,
    right: Scalar = True,
    dig_lab: Scalar = 3,
    ordered_result: Scalar = False,
) -> Value:
    numbers = to_vector(x, "x")
    if not state:
        state["breaks"] = _compute_breaks(numbers, to_vector(breaks, "breaks"))
    edges = state["breaks"]
    names = _format_intervals(edges, check_integer("dig.lab", to_scalar(dig_lab, "dig.lab"), 1, 15))
    if isinstance(x, np.ndarray) and x.dtype.kind == "f":
        edges = edges.astype(x.dtype)  # The float32 nearest to 0.2 is on the break 0.2.
    is_right_closed = to_flag(right, "right")
    codes = np.searchsorted(edges, numbers, side="left" if is_right_closed else "right") - 1
    names = [f"({name}]" if is_right_closed else f"[{name})" for name in names]
    if to_flag(include_lowest, "include.lowest"):
        end = 0 if is_right_closed else len(names) - 1
        codes[numbers == edges[0 if is_right_closed else -1]] = end
        names[end] = f"[{names[end][1:-1]}]"
    codes[codes == len(names)] = -1
    if labels is not None and is_logical(labels) and len(labels) == 1:
        return np.where(codes < 0, np.nan, codes + 1)
    is_ordered = to_flag(ordered_result, "ordered_result")
    result = Factor(codes, tuple(names), "ordered" if is_ordered else "factor")
    if labels is None:
        return result
    if len(labels) != len(names):
        raise ValueError(f"there are {len(labels)} labels for {len(names)} intervals")
    return _rename_levels(result, labels)


def _compute_breaks(x: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    if breaks.size != 1:
        edges = np.unique(drop_missing(breaks))
        if len(edges) < breaks.size:
            raise ValueError("the breaks must all differ")
        return edges
    count = to_column_count(breaks, "breaks", len(x), 2)
    present = drop_missing(x)
    low = present.min()
    high = present.max()
    if np.isinf(present).any():
        raise ValueError("x holds an infinite value")
    if low == high:
        margin = (abs(low) or 1) * _RANGE_MARGIN
        return np.linspace(low - margin, high + margin, count + 1)
    edges = np.linspace(low, high, count + 1)
    edges[0] -= (high - low) * _RANGE_MARGIN
    edges[-1] += (high - low) * _RANGE_MARGIN
    return edges


def _format_intervals(edges: np.ndarray, min_digits: int) -> list[str]:
    """Format each interval as "low,high", with the fewest digits that tell the edges apart."""
    for digits in range(min_digits, _MAX_FLOAT_DIGITS + 1):
        labels = [f"{edge:z.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(labels)) == len(labels):
            break
    return [f"{low},{high}" for low, high in itertools.pairwise(labels)]
