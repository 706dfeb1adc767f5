"""Arithmetic sequences with R's rules, for `seq` inside and outside a formula."""

import math

import numpy as np

MAX_SEQUENCE_LENGTH = 10**8
_COUNT_TOLERANCE = 1e-10  # Lets a step that divides the range up to rounding reach its end.


def make_sequence(
    start: float | None, stop: float | None, step: float | None, length: float | None
) -> np.ndarray:
    """Return R's ``seq(from, to, by, length.out)`` as floats. An omitted argument is None."""
    if length is not None:
        return _make_sequence_of_length(start, stop, step, length)
    if stop is None and step is None:
        start, stop = 1, start
    start = 1 if start is None else start
    stop = 1 if stop is None else stop
    if start == stop:
        return np.array([float(start)])
    step = math.copysign(1, stop - start) if step is None else step
    if not step or (stop - start) / step < 0:
        raise ValueError(f"steps of by={step:g} do not lead from {start:g} to {stop:g}")
    count = _check_length(math.floor((stop - start) / step + _COUNT_TOLERANCE) + 1)
    values = start + step * np.arange(float(count))
    return np.minimum(values, stop) if step > 0 else np.maximum(values, stop)


def _make_sequence_of_length(
    start: float | None, stop: float | None, step: float | None, length: float
) -> np.ndarray:
    count = _check_length(math.ceil(length))
    if start is not None and stop is not None:
        if step is not None:
            raise ValueError("from, to, by and length.out cannot all be given")
        return np.linspace(start, stop, count)
    offsets = (1 if step is None else step) * np.arange(float(count))
    if stop is not None:
        return stop - offsets[::-1]
    return (1 if start is None else start) + offsets


def _check_length(count: int) -> int:
    if not 0 <= count <= MAX_SEQUENCE_LENGTH:
        raise ValueError(f"a sequence has from 0 to {MAX_SEQUENCE_LENGTH:,} values, not {count:,}")
    return count
