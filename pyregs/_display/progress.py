"""A progress bar for long computations, shown only in a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

lazy from tqdm import tqdm

DELAY_SECONDS = 1.5


def _is_interactive() -> bool:
    return "ipykernel.zmqshell" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def track_progress(unit: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each count of completed work. The bar closes on any exit."""
    # tqdm's own `delay` would import tqdm and build a bar in every fit, however small.
    deadline = monotonic() + DELAY_SECONDS
    completed_count = 0
    bar = None

    def advance_progress(count: int) -> None:
        nonlocal bar, completed_count
        completed_count += count
        if bar is not None:
            bar.update(count)
        elif monotonic() >= deadline and _is_interactive():
            bar = tqdm(total=total, initial=completed_count, unit=f" {unit}", leave=False)

    try:
        yield advance_progress
    finally:
        if bar is not None:
            bar.close()
