"""Checks for data that can be fitted, but that the user probably did not intend."""

from collections.abc import Mapping

import numpy as np

from pyregs._exceptions import DataError, FormulaError, emit_warning
from pyregs._formula.evaluate import Evaluator
from pyregs._formula.nodes import Node, iter_nodes
from pyregs._frames.labels import check_distinct_levels, reject_numeric_text
from pyregs._frames.values import Factor, Value, find_missing_rows, has_missing
from pyregs._validation import format_items

# With fewer rows, a level for every row is as likely a small table of real categories.
_MIN_IDENTIFIER_ROWS = 6
# Text with more levels than this fraction of its rows is probably an identifier with duplicates.
_IDENTIFIER_LEVEL_FRACTION = 0.9
# Dropping more than this fraction of the rows as incomplete gives a warning.
_MAX_SILENT_OMITTED_FRACTION = 0.5


def find_incomplete_rows(values: Mapping[str, Value], action: str) -> np.ndarray | None:
    """Return the mask of the rows that `action` drops, or None if there are none."""
    if action == "pass":
        return None
    masks = {name: find_missing_rows(value) for name, value in values.items() if has_missing(value)}
    if not masks:
        return None
    if action == "fail":
        raise DataError(
            f"There are missing values in {format_items(masks)}. Drop or fill those rows."
        )
    is_incomplete = np.logical_or.reduce(list(masks.values()))
    if is_incomplete.all():
        names = [name for name, mask in masks.items() if mask.all()] or masks
        raise DataError(f"No row is complete, because of missing values in {format_items(names)}.")
    if is_incomplete.mean() > _MAX_SILENT_OMITTED_FRACTION:
        counts = sorted(((mask.sum(), name) for name, mask in masks.items()), reverse=True)
        causes = ", ".join(f"{name} ({count:,})" for count, name in counts[:5])
        emit_warning(
            f"{is_incomplete.sum():,} of {len(is_incomplete):,} rows are dropped for missing "
            f"values, in {causes}. If pandas read a level such as None or NA as missing, pass "
            "keep_default_na=False. If this is intended, drop the rows first with na_omit."
        )
    return is_incomplete


def warn_if_undefined(node: Node, evaluator: Evaluator, subset: np.ndarray | None) -> None:
    """Warn if `node` is missing in a row whose inputs are not, as log(-1) is."""
    parts = set(iter_nodes(node))
    if node in evaluator.input_nodes or not parts.isdisjoint(evaluator.row_selections):
        return
    is_undefined = find_missing_rows(evaluator.values[node])
    for part in parts & evaluator.input_nodes:
        if len(evaluator.values[part]) == len(is_undefined):
            is_undefined = is_undefined & ~find_missing_rows(evaluator.values[part])
    count = np.count_nonzero(is_undefined if subset is None else is_undefined[subset])
    if count:
        emit_warning(f"{node.text} is undefined in {count} of the rows, which are dropped.")


def check_text_predictor(column: Factor, name: str) -> None:
    counts = column.count_levels()
    reject_numeric_text(column.levels, counts, name)
    check_distinct_levels(column.levels, counts, name)


def check_identifier(column: Factor, name: str, is_implicit: bool) -> None:
    """Raise if a dot includes text with a level for every row. Warn if nearly so, or if named."""
    row_count = np.count_nonzero(column.codes >= 0)
    level_count = len(column.levels)
    if row_count < _MIN_IDENTIFIER_ROWS or level_count <= _IDENTIFIER_LEVEL_FRACTION * row_count:
        return
    message = (
        f"{name} is text with {level_count:,} different values in {row_count:,} rows, such as "
        f"{format_items(column.levels[:2])}, and each gets a coefficient. If it identifies the "
        "rows, make it the index (index_col=0 or set_index) or drop it; if it holds dates, convert "
        f"it with pd.to_datetime. To fit it, write factor({name}) or make it a Categorical."
    )
    if is_implicit and level_count == row_count:
        raise FormulaError(message)
    emit_warning(message)
