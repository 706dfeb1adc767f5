"""The response of a Cox model: R's ``Surv`` and ``stratifySurv``."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyregs._design.rows import check_row_vector
from pyregs._display.report import Block, Printable
from pyregs._exceptions import DataError
from pyregs._frames.table import RowLabels
from pyregs._frames.values import to_factor, to_numeric, to_value
from pyregs._numbers import format_numbers
from pyregs._typing import VectorLike
from pyregs._validation import check_option

__all__ = ["Surv", "SurvivalResponse", "stratifySurv"]

MAX_PRINTED_ROWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalResponse(Printable):
    """Censored survival times. ``y[rows]`` selects rows by position or by mask.

    Attributes
    ----------
    start : ndarray or None
        The entry times; None if every row is at risk from 0.
    time : ndarray
        The times of the event or of censoring.
    status : ndarray
        1 for an event, and 0 for censoring.
    strata : Categorical or None
        Each row's stratum.
    index : Index or None
        The index of the Series that the response was made from.
    """

    start: np.ndarray | None
    time: np.ndarray
    status: np.ndarray
    strata: pd.Categorical | None
    index: pd.Index | None

    ndim = 2

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> SurvivalResponse:
        indices = np.atleast_1d(np.arange(len(self))[rows])
        fields = vars(self).items()
        return replace(self, **{key: value[indices] for key, value in fields if value is not None})

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Return the columns (time, status), (start, stop, status), or those and the stratum."""
        columns = [self.time, self.status]
        if self.start is not None or self.strata is not None:
            columns.insert(0, np.zeros(len(self)) if self.start is None else self.start)
        if self.strata is not None:
            columns.append(np.where(self.strata.codes < 0, np.nan, self.strata.codes))
        return np.asarray(np.column_stack(columns), dtype)

    def to_matrix(self) -> np.ndarray | pd.DataFrame:
        """Return the columns as an array, or as a frame if there is an index."""
        values = np.asarray(self)
        return values if self.index is None else pd.DataFrame(values, self.index)

    def _build_blocks(self) -> list[Block]:
        shown = self[:MAX_PRINTED_ROWS]
        marks = np.select([shown.status == 1, shown.status == 0], ["", "+"], "?")
        cells = [time.strip() + mark for time, mark in zip(format_numbers(shown.time), marks)]
        if shown.start is not None:
            starts = format_numbers(shown.start)
            cells = [f"({start.strip()},{cell}]" for start, cell in zip(starts, cells)]
        text = np.array2string(
            np.array(cells), formatter={"all": str}, threshold=MAX_PRINTED_ROWS, max_line_width=80
        )
        blocks: list[Block] = [" " + text[1:-1]]
        if len(self) > len(shown):
            blocks.append(f" [ {len(self) - len(shown):,} more rows not shown ]")
        return blocks


def Surv(
    time: VectorLike,
    time2: VectorLike | None = None,
    event: VectorLike | None = None,
    type: str | None = None,
) -> SurvivalResponse:
    """Make the response of a Cox model, as the survival package's ``Surv`` does.

    ``Surv(time, status)`` is right-censored, and ``Surv(start, stop, status)`` has late entry.

    Parameters
    ----------
    time : array_like
        The follow-up time, or the start of the interval (start, stop].
    time2 : array_like, optional
        The stop time; or the status, if `event` is not given.
    event : array_like, optional
        The status: 0 and 1, False and True, or 1 and 2, where the second is the event. By default
        every row is an event.
    type : {"right", "counting"}, optional
        Checked against the other arguments. A Cox model has no other kind of censoring.

    Returns
    -------
    SurvivalResponse
        The `y` of ``glmnet(x, y, family="cox")``.

    See Also
    --------
    stratifySurv, glmnet, Cindex

    Examples
    --------
    >>> Surv([5, 7, 2], [1, 0, 1])
     5 7+ 2
    """
    arguments = {"time": time, "time2": time2, "event": event}
    labels = RowLabels()
    row_count = len(to_numeric(to_value(time, "time"), "time"))
    columns = []
    for name, value in arguments.items():
        if value is not None:
            labels.check_index(value, name)
            columns.append(check_row_vector(name, to_value(value, name), row_count))
    has_start = len(columns) == len(arguments)
    if type is not None:
        check_option("type", type, ("counting" if has_start else "right",))
    start = columns.pop(0) if has_start else None
    status = columns[1] if len(columns) > 1 else np.ones(row_count)
    if np.nanmax(status, initial=0) == 2:
        status -= 1
    return SurvivalResponse(start, columns[0], status, None, labels.index)


def stratifySurv(y: SurvivalResponse, strata: VectorLike | None = None) -> SurvivalResponse:
    """Give each stratum its own baseline hazard, as glmnet's ``stratifySurv`` does.

    Parameters
    ----------
    y : SurvivalResponse
        The result of `Surv`.
    strata : array_like, optional
        A label for each row. By default there is one stratum.

    Returns
    -------
    SurvivalResponse
        `y` with the strata.

    See Also
    --------
    Surv, glmnet

    Examples
    --------
    >>> stratifySurv(Surv([5, 7, 2], [1, 0, 1]), ["a", "b", "a"]).strata.tolist()
    ['a', 'b', 'a']
    """
    if not isinstance(y, SurvivalResponse):
        raise TypeError(f"y must come from Surv, not be a {type(y).__name__}.")
    if strata is None:
        return replace(y, strata=None)
    labels = RowLabels(y.index, "y")
    labels.check_index(strata, "strata")
    factor = to_factor(strata, "strata")
    if len(factor.codes) != len(y):
        raise DataError(f"strata has {len(factor.codes)} values, but y has {len(y)} rows.")
    categories = pd.Categorical.from_codes(factor.codes, factor.originals or factor.levels)
    return replace(y, strata=categories, index=labels.index)
