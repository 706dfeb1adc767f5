"""Tables of counts for a test: their validation, and Monte Carlo p-values."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import stats

from pyregs._core.rng.tables import draw_tables
from pyregs._exceptions import DataError
from pyregs._frames.values import from_other_library
from pyregs._stats.classical.inputs import check_lengths, convert_to_factor, describe_data
from pyregs._stats.parameters import COUNT, NONNEGATIVE, check_values
from pyregs._stats.seed import get_stream
from pyregs._validation import check_pairing

# A simulated statistic within this relative rounding error of the observed one attains it.
SIMULATION_TOLERANCE = 64 * sys.float_info.epsilon
# The values simulated at once: call overhead against memory.
MAX_BATCH_VALUES = 2**20


def read_counts(x: Any, y: Any) -> tuple[np.ndarray, Any, str]:
    """Return the counts, an object with their labels, and the description of the data."""
    if y is None:
        data_name = describe_data(x=x)
        labeled = x if isinstance(x, pd.Series | pd.DataFrame) else from_other_library(x)
        if isinstance(labeled, pd.Series) and labeled.index.nlevels == 2:
            labeled = labeled.unstack(fill_value=0)  # The value_counts of two columns.
    else:
        check_pairing(x=x, y=y)
        data_name = describe_data(x=x, y=y)
        labeled = _tabulate_pairs(x, y)
    counts = np.atleast_1d(check_values("x", labeled, NONNEGATIVE, allow_nan=False))
    if counts.ndim > 2:
        raise DataError(f"x must be a vector or a matrix, but has shape {counts.shape}.")
    if isinstance(labeled, pd.DataFrame) and _has_margins(labeled):
        raise DataError("x includes its row and column totals. Pass margins=False to crosstab.")
    if not counts.any():
        raise DataError("At least one count in x must be positive.")
    return counts, labeled, data_name


def _has_margins(table: pd.DataFrame) -> bool:
    return all(labels[-1:].tolist() == ["All"] for labels in table.axes)


def _tabulate_pairs(x: Any, y: Any) -> pd.DataFrame:
    if np.ndim(x) > 1:
        raise TypeError("y must be omitted when x is a table. Pass other arguments by name.")
    rows = convert_to_factor(x, "x")
    columns = convert_to_factor(y, "y")
    check_lengths(x=rows, y=columns)
    is_complete = (rows.codes >= 0) & (columns.codes >= 0)
    labels, counts = stats.contingency.crosstab(rows.codes[is_complete], columns.codes[is_complete])
    if min(counts.shape) < 2:
        raise DataError(f"x and y must each have at least 2 levels, but have {counts.shape}.")
    return pd.DataFrame(counts, np.take(rows.levels, labels[0]), np.take(columns.levels, labels[1]))


def estimate_p_value(
    observed: float,
    simulate: Callable[[int], np.ndarray],
    replicate_count: int,
    replicate_size: int,
) -> float:
    """Return the Monte Carlo p-value. `simulate(count)` returns `count` statistics."""
    batch_size = max(1, MAX_BATCH_VALUES // replicate_size)
    extreme_count = 0
    for start in range(0, replicate_count, batch_size):
        statistics = simulate(min(batch_size, replicate_count - start))
        extreme_count += np.count_nonzero(statistics >= observed * (1 - SIMULATION_TOLERANCE))
    return (1 + extreme_count) / (1 + replicate_count)


def draw_with_margins(counts: np.ndarray, table_count: int) -> np.ndarray:
    """Draw tables with the margins of `counts`."""
    integers = np.asarray(check_values("x", counts, COUNT)).astype(np.int64)
    margins = (integers.sum(axis=1).tolist(), integers.sum(axis=0).tolist())
    return draw_tables(get_stream(), table_count, *margins)


def describe_simulation(replicate_count: int) -> str:
    return f" with simulated p-value (based on {replicate_count} replicates)"
