"""Validation of arguments, with messages that name the argument and the value."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyregs._exceptions import DataError

_MAX_ITEM_LENGTH = 100  # Characters of one item in a message.
_MAX_NAME_LENGTH = 200  # Characters of a name that difflib compares; its cost is quadratic.


class Position(int):
    """An index from 0, as `which_min` returns it for an array. Arithmetic gives a plain int."""


class Label(int):
    """An integer label of a Series, as `which_min` returns it, with its index in that Series."""

    index: int
    series_length: int
    is_default: bool
    """True if the Series had pandas' default labels, which are its positions."""


def format_items(items: Iterable[Any], max_count: int = 12) -> str:
    """Quote the first `max_count` items for a message, and count the rest."""
    values = [item.item() if isinstance(item, np.generic) else item for item in items]
    text = ", ".join(repr(value)[:_MAX_ITEM_LENGTH] for value in values[:max_count])
    if len(values) > max_count:
        return f"{text} and {len(values) - max_count:,} more"
    return text


def find_close_names(name: str, candidates: Iterable[str], max_count: int) -> list[str]:
    """Return the candidates most similar to `name`, ignoring case."""
    by_lower_case: dict[str, list[str]] = {}
    for candidate in candidates:
        by_lower_case.setdefault(candidate.lower(), []).append(candidate)
    keys = difflib.get_close_matches(name.lower()[:_MAX_NAME_LENGTH], by_lower_case, max_count)
    return [candidate for key in keys for candidate in by_lower_case[key]]


def format_suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return a sentence that offers the most similar candidate, or "" if none is similar."""
    matches = find_close_names(name, candidates, 1)
    return f" Did you mean {matches[0]!r}?" if matches else ""


def check_option(argument: str, value: Any, choices: Sequence[str]) -> str:
    """Return the choice that `value` names, in full or by a unique prefix."""
    if isinstance(value, list | tuple) and len(value) == 1:
        (value,) = value  # The port of c("confidence").
    hint = ""
    if isinstance(value, str):
        if value in choices:
            return value
        matches = [choice for choice in choices if choice.startswith(value)]
        if value and len(matches) == 1:
            return matches[0]
        hint = format_suggestion(value, choices)
    raise ValueError(f"{argument} must be one of {format_items(choices)}, not {value!r}.{hint}")


def check_na_action(na_action: Any, choices: Sequence[str]) -> str:
    """Return the choice that `na_action` names, as "omit", "na.omit" or the function itself."""
    name = getattr(na_action, "__name__", na_action)
    if isinstance(name, str):
        name = name.removeprefix("na.").removeprefix("na_")
    return check_option("na_action", name, choices)


def check_callable(argument: str, value: Any) -> None:
    if not callable(value):
        raise TypeError(f"{argument} must be a function, not {type(value).__name__}.")


def choose_new_rows(newx: Any, newdata: Any) -> Any:
    """Return whichever was passed: R's packages have two names for the new rows."""
    if newx is not None and newdata is not None:
        raise TypeError("Pass the new rows as newx or as newdata, not both.")
    return newdata if newx is None else newx


def check_scalar(
    argument: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    inclusive: bool = True,
) -> float:
    """Return a finite number between `low` and `high`, which are valid only if `inclusive`."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real):
        raise TypeError(f"{argument} must be one number, not {value!r:.80}.")
    result = float(value)
    is_in_range = low <= result <= high if inclusive else low < result < high
    if not (is_in_range and math.isfinite(result)):
        raise ValueError(f"{argument} must be {_format_range(low, high, inclusive)}, not {value}.")
    return result


def _format_range(low: float, high: float, inclusive: bool) -> str:
    conditions = []
    if math.isfinite(low):
        conditions.append(f"{'at least' if inclusive else 'above'} {low:.15g}")
    if math.isfinite(high):
        conditions.append(f"{'at most' if inclusive else 'below'} {high:.15g}")
    return " and ".join(conditions) or "finite"


def check_integer(argument: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """Return an integer from `low` to `high`. A float with no fraction is valid, as in R."""
    result = check_scalar(argument, value, low, high)
    if not result.is_integer():
        raise ValueError(f"{argument} must be a whole number, not {value}.")
    return int(result)


def check_vector(
    argument: str, value: Any, low: float = -math.inf, finite: bool = True
) -> np.ndarray:
    """Return one or more numbers of at least `low`, as a new float vector."""
    if type(value) in (int, float) and low <= value and abs(value) < 1e308:
        return np.array([value], dtype=float)  # The checks below would dominate a small call.
    try:
        vector = np.array(value, dtype=float, ndmin=1)
    except TypeError, ValueError:
        raise TypeError(f"{argument} must be one or more numbers, not {value!r:.80}.") from None
    if vector.ndim != 1 or not vector.size:
        raise ValueError(f"{argument} must be one or more numbers, but has shape {vector.shape}.")
    is_invalid = ~np.isfinite(vector) if finite else np.isnan(vector)
    if is_invalid.any():
        raise ValueError(f"{argument} must be finite, but holds {vector[is_invalid][0]}.")
    if vector.min() < low:
        rule = "cannot be negative" if low == 0 else f"must be at least {low:g}"
        raise ValueError(f"{argument} {rule}, but holds {vector.min():g}.")
    return vector


def check_pairing(**arguments: Any) -> None:
    """Raise if two pandas arguments, which pair by position, have their labels in another order.

    Different labels are valid, as in a lagged series.
    """
    labeled = [
        (name, value.index)
        for name, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame)
    ]
    for name, index in labeled[1:]:
        first_name, first_index = labeled[0]
        is_reordered = (
            len(index) == len(first_index)
            and not index.equals(first_index)
            and index.isin(first_index).all()
            and first_index.isin(index).all()
        )
        if is_reordered:
            raise DataError(
                f"The index of {name} has the labels of {first_name} in another order. Align "
                "them with .loc, or pass .to_numpy() to pair the values by position."
            )


def align_by_name(argument: str, values: Any, names: Sequence[str]) -> Any:
    """Return labeled `values` in the order of `names`, and any other `values` unchanged.

    A Series of the right length that has none of the names is positional.
    """
    if not hasattr(values, "keys"):
        return values
    by_name = {str(key): value for key, value in values.items()}
    keys = [name if name in by_name else name.strip("`") for name in names]
    missing_keys = [key for key in keys if key not in by_name]
    if not isinstance(values, Mapping) and len(missing_keys) == len(names) == len(values):
        return values
    if missing_keys:
        raise ValueError(
            f"{argument} is matched by name, and has no value for {format_items(missing_keys)}."
        )
    return [by_name[key] for key in keys]


def check_slopes(beta: Any, names: list[str]) -> np.ndarray:
    """Return the argument `beta` as one slope for each of the columns `names`."""
    slopes = check_vector("beta", align_by_name("beta", beta, names))
    if len(slopes) != len(names):
        raise ValueError(
            f"beta has {len(slopes)} values, but needs one for each of the {len(names)} "
            "columns, and no intercept."
        )
    return slopes


def reject_position(argument: str, value: Any, meaning: str) -> None:
    """Raise if `value` is a position from `which_min`, where `argument` is `meaning`."""
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Position) or (isinstance(item, Label) and item.is_default):
            raise ValueError(
                f"{argument} is {meaning}, but {int(item)} is a position from which_min or "
                "which_max, which counts from 0. Add 1 if the first value belongs to 1, or "
                "pass a Series with labels to which_min."
            )


def resolve_labels(value: Any, count: int, first: int = 0) -> Any:
    """Replace each `Label` in `value` by its index among `count` items, counted from `first`."""
    if isinstance(value, list | tuple):
        return [resolve_labels(item, count, first) for item in value]
    if not isinstance(value, Label):
        return value
    if value.series_length != count and value != value.index:
        raise ValueError(
            f"{value} is a label among {value.series_length} values, so its position among "
            f"{count} is not known. To omit that row, write subset=data.index.drop({value})."
        )
    return value.index + first


def resolve_indices(argument: str, value: Any, count: int, names: Sequence[str] = ()) -> np.ndarray:
    """Return indices among `count` items, from a mask, a slice, indices from 0, or `names`."""
    if isinstance(value, slice):
        return np.arange(count)[value]
    if isinstance(value, set):
        value = sorted(value)
    selection = np.array(resolve_labels(value, count), ndmin=1)
    if selection.ndim != 1:
        raise ValueError(f"{argument} must have one dimension, but has shape {selection.shape}.")
    if selection.dtype == bool:
        if len(selection) != count:
            raise ValueError(f"{argument} is a mask of length {len(selection)}; it needs {count}.")
        return np.flatnonzero(selection)
    if selection.dtype.kind in "UO" and len(names):
        return _lookup_names(argument, list(map(str, selection)), names)
    return _check_indices(argument, selection, count)


def _lookup_names(argument: str, selection: list[str], names: Sequence[str]) -> np.ndarray:
    # The columns of a formula have backticks where the name needs them.
    index_by_name = {name.strip("`"): index for index, name in enumerate(names)}
    index_by_name |= {name: index for index, name in enumerate(names)}
    for name in selection:
        if name not in index_by_name:
            hint = format_suggestion(name, names) or f" The columns are {format_items(names)}."
            raise ValueError(f"{argument} names {name!r}, which is not a column.{hint}")
    return np.array([index_by_name[name] for name in selection], dtype=np.intp)


def _check_indices(argument: str, indices: np.ndarray, count: int) -> np.ndarray:
    kind = indices.dtype.kind
    is_integral = kind in "iu" or (kind == "f" and not (indices % 1).any())
    if not is_integral:
        raise TypeError(
            f"{argument} must hold whole positions or a mask, not {format_items(indices, 3)}."
        )
    if indices.size and indices.min() < 0:
        raise ValueError(
            f"{argument} holds {indices.min():g}, but positions cannot be negative. "
            "For R's -index, write complement(index, n)."
        )
    if indices.size and indices.max() >= count:
        raise ValueError(
            f"{argument} holds {indices.max():g}, but positions count from 0 and end at "
            f"{count - 1}. Subtract 1 from R's positions."
        )
    return indices.astype(np.intp, copy=False)
