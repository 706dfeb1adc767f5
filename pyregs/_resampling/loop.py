"""The one loop over folds, resamples and simulations."""

from collections.abc import Callable, Sequence
from typing import Any

from pyregs._display.progress import track_progress


def repeat_task[T](task: Callable[[int], T], labels: Sequence[Any], unit: str) -> list[T]:
    """Call `task` with each index of `labels`. An exception gains a note with the label."""
    results = []
    with track_progress(unit, len(labels)) as advance_progress:
        for index, label in enumerate(labels):
            try:
                results.append(task(index))
            except Exception as error:
                error.add_note(f"This happened in {unit} {label}.")
                raise
            advance_progress(1)
    return results
