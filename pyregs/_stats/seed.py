"""The package's one random stream, and its seed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pyregs._core.rng.stream import RandomStream
from pyregs._validation import check_option, check_scalar

__all__ = ["set_seed"]

SEED_LIMIT = 2**31

_stream = RandomStream()


def get_stream() -> RandomStream:
    """Return the stream from which every function of the package draws."""
    return _stream


def set_seed(
    seed: int | None, *, sample_kind: Literal["Rejection", "Rounding"] | None = None
) -> None:
    """Seed the random stream, as R's ``set.seed``.

    The stream is separate from numpy's. Until it is seeded, it starts from entropy, and so does
    each forked process. After it is seeded, a forked process continues from the parent's state,
    so seed each worker.

    Parameters
    ----------
    seed : int or None
        The seed. None starts again from entropy.
    sample_kind : {"Rejection", "Rounding"}, optional
        The sampler of indices. "Rounding" is that of R before 3.6, which older books use. As in R,
        it stays in force until it is changed.

    See Also
    --------
    sample : Draw items or indices.

    Examples
    --------
    >>> set_seed(1)
    >>> runif(2).round(7)
    array([0.2655087, 0.3721239])
    """
    global _stream
    is_rounding = _stream.is_rounding
    if sample_kind is not None:
        kind = check_option("sample_kind", sample_kind, ("Rejection", "Rounding"))
        is_rounding = kind == "Rounding"
    if seed is not None:
        seed = int(check_scalar("seed", seed, -SEED_LIMIT, SEED_LIMIT, inclusive=False))
    _stream = RandomStream(seed, is_rounding)


@contextmanager
def use_temporary_seed(seed: int | None) -> Iterator[None]:
    """Draw from `seed` inside the block, then resume the previous stream. None changes nothing."""
    global _stream
    previous_stream = _stream
    if seed is not None:
        set_seed(seed)
    try:
        yield
    finally:
        _stream = previous_stream


def _reseed_forked_process() -> None:
    if not _stream.is_seeded:
        set_seed(None)


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_reseed_forked_process)
