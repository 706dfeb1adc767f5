"""Dates, timestamps and durations, as days with fractions."""

import datetime
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

_MICROSECONDS_PER_DAY = 86_400_000_000


@dataclass(frozen=True, eq=False)
class Times:
    """Days since 1970, in UTC if there is a time zone; or durations in days. NaN is missing."""

    days: np.ndarray
    is_duration: bool = False
    zone: datetime.tzinfo | None = None

    def __len__(self) -> int:
        return len(self.days)

    def __getitem__(self, rows: Any) -> Times:
        return replace(self, days=self.days[rows])

    @property
    def type_name(self) -> str:
        """The type, for a message. Two values are interchangeable if this is equal."""
        if self.is_duration:
            return "durations"
        return "times without a time zone" if self.zone is None else "times with a time zone"

    def to_index(self) -> pd.Index:
        """Convert to pandas' durations, or to naive timestamps in local time."""
        microseconds = np.round(self.days * _MICROSECONDS_PER_DAY)
        durations = pd.TimedeltaIndex(microseconds.astype("timedelta64[us]"))
        if self.is_duration:
            return durations
        timestamps = pd.Timestamp(0, tz="UTC").as_unit("us") + durations
        return timestamps.tz_convert(self.zone or "UTC").tz_localize(None)

    def to_zone(self, zone: datetime.tzinfo | None) -> Times:
        """Convert to `zone`. A naive time is read as a local time there."""
        if self.is_duration or zone is None:
            return self
        if self.zone is not None:
            return replace(self, zone=zone)
        index = self.to_index()
        is_summer_time = np.ones(len(index), dtype=bool)  # the first of two repeated hours
        return convert_times(index.tz_localize(zone, is_summer_time, "shift_forward"))


def convert_times(values: Any) -> Times:
    """Convert an array of numpy's, pandas' or Python's dates, timestamps or durations."""
    index = pd.Index(values.tolist() if values.dtype == object else values)
    if not isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        has_zone = {getattr(value, "tzinfo", None) is not None for value in index.dropna()}
        if len(has_zone) > 1:
            raise ValueError("some times have a time zone and others have none")
        index = pd.to_datetime(index, utc=True in has_zone)
    ticks_per_day = np.timedelta64(1, "D") // np.timedelta64(1, index.unit)
    # Dividing the remainder alone gives the same float for an instant at every resolution.
    whole_days, remainder = np.divmod(index.asi8, ticks_per_day)
    days = np.where(index.isna(), np.nan, whole_days + remainder / ticks_per_day)
    return Times(days, isinstance(index, pd.TimedeltaIndex), getattr(index, "tz", None))


def parse_times(labels: Any, time_format: str = "ISO8601") -> Times:
    """Parse text with a format of `strptime`."""
    times = pd.to_datetime(pd.Index(labels, dtype=object), format=time_format, errors="coerce")
    if times.hasnans:
        label = labels[times.isna().argmax()]
        raise ValueError(f"{label!r} is not a date in the format {time_format}")
    return convert_times(times)
