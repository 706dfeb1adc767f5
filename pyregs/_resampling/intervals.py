"""Bootstrap confidence intervals (Davison and Hinkley, 1997, chapter 5)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import ndtr, ndtri

from pyregs._base.call import capture_call
from pyregs._display.blocks import format_interval_labels
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block, wrap_call
from pyregs._exceptions import InferenceWarning, emit_warning
from pyregs._numbers import format_number
from pyregs._resampling.bootstrap import Boot
from pyregs._validation import check_option, check_scalar, format_items

__all__ = ["BootIntervals", "boot_ci"]

_TITLES = frozendict(norm="Normal", basic="Basic", perc="Percentile", bca="BCa")
_HEADER_INDENTS = frozendict(norm=6, basic=6, perc=5, bca=7)
_HEADER_WIDTH = 20
_MIN_STABLE_TAIL_COUNT = 10  # R notes an interval with no more resamples than this beyond an end.


def boot_ci(
    b: Boot, conf: float = 0.95, index: int | str = 0, *, type: str | Sequence[str] = "all"
) -> BootIntervals:
    """Compute bootstrap confidence intervals, as R's ``boot.ci`` does.

    With fewer resamples than rows R has no BCa interval; here the jackknife supplies it.

    Parameters
    ----------
    b : Boot
        The result of `boot`.
    conf : float
        The confidence level.
    index : int or str
        The name of the statistic, or its position from 0.
    type : str or list of str
        Any of "norm", "basic", "perc" and "bca", or "all". Only the ordinary bootstrap has "bca".

    Returns
    -------
    BootIntervals
        A DataFrame with a row for each type, and the two limits as columns.

    See Also
    --------
    boot : Draw the resamples.

    Examples
    --------
    >>> set_seed(1)
    >>> b = boot(data("mtcars")["mpg"].to_numpy(), lambda x, index: x[index].mean(), R=999)
    >>> boot_ci(b).loc["perc"].round(1).tolist()
    [18.0, 22.1]
    """
    call, _ = capture_call(boot_ci, locals())
    if not isinstance(b, Boot):
        raise TypeError(f"boot_ci needs the result of boot, not {b.__class__.__name__}.")
    conf = check_scalar("conf", conf, 0, 1, inclusive=False)
    kinds = _check_kinds(type, b.sim)
    column = b.resolve_statistic(index)
    values, original = b.get_replicates(column)
    if len(values) < 2:
        raise ValueError(f"An interval needs at least two resamples, not {len(values)}. Raise R.")
    tails = np.array([1 - conf, 1 + conf]) / 2
    limits = []
    notes = []
    for kind in kinds:
        if kind == "norm":
            limits.append(2 * original - values.mean() + values.std(ddof=1) * ndtri(tails))
            continue
        levels = _compute_bca_levels(b, column, tails) if kind == "bca" else tails
        percentiles = interpolate_percentiles(values, levels)
        limits.append(2 * original - percentiles[::-1] if kind == "basic" else percentiles)
        notes += _list_stability_notes(kind, levels, len(values))
    table = BootIntervals(limits, kinds, format_interval_labels(conf))
    table.details = _Details(str(call), len(values), conf, notes)
    return table


def _check_kinds(types: str | Sequence[str], simulation: str) -> list[str]:
    names = np.atleast_1d(types).tolist()
    if not names:
        raise ValueError(f"type is empty. Choose from {format_items(['all', *_TITLES])}.")
    requested = {check_option("type", name, ("all", *_TITLES)) for name in names}
    available = [kind for kind in _TITLES if kind != "bca" or simulation == "ordinary"]
    if "bca" in requested and "bca" not in available:
        raise ValueError(f'type="bca" needs the ordinary bootstrap, not sim="{simulation}".')
    return [kind for kind in available if requested & {"all", kind}]


def interpolate_percentiles(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Interpolate the order statistics of `values` on the normal scale."""
    scores = ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
    return np.interp(ndtri(levels), scores, np.sort(values))


def _compute_bca_levels(result: Boot, column: int, tails: np.ndarray) -> np.ndarray:
    values, original = result.get_replicates(column)
    if not np.ptp(values):
        return tails
    bias = ndtri(np.mean(values < original))
    if not np.isfinite(bias):
        return _reject_bca("every resample falls on one side of the original value")
    influence = result.estimate_influence(column)
    if influence is None:
        return _reject_bca(
            "the statistic fails on fewer rows, so R must be at least the number of rows"
        )
    influence = influence / (np.ptp(influence) or 1)
    acceleration = np.sum(influence**3) / (6 * np.sum(influence**2) ** 1.5 or 1)
    shifted_scores = bias + ndtri(tails)
    return ndtr(bias + shifted_scores / (1 - acceleration * shifted_scores))


def _reject_bca(reason: str) -> np.ndarray:
    emit_warning(f"There is no BCa interval: {reason}.", InferenceWarning)
    return np.full(2, np.nan)


def _list_stability_notes(kind: str, levels: np.ndarray, resample_count: int) -> list[str]:
    tail_count = (resample_count + 1) * min(levels[0], 1 - levels[1])
    notes = []
    if tail_count <= 1:
        notes.append(f"Warning : {_TITLES[kind]} Intervals used Extreme Quantiles")
    if tail_count <= _MIN_STABLE_TAIL_COUNT:
        name = "BCa" if kind == "bca" else _TITLES[kind].lower()
        notes.append(f"Some {name} intervals may be unstable")
    return notes


@dataclass(frozen=True)
class _Details:
    call: str
    resample_count: int
    conf: float
    notes: list[str]


class BootIntervals(NamedMatrix):
    """The result of `boot_ci`: a DataFrame with the rows norm, basic, perc and bca."""

    _metadata: ClassVar[list[str]] = ["details"]
    details: _Details

    def _format_limits(self) -> list[str]:
        limits = self.to_numpy()
        magnitude = math.floor(math.log10(np.nan_to_num(np.abs(limits)).max() or 1))
        decimals = min(4, max(0, 3 - magnitude))
        spec = f".{decimals}f" if magnitude >= -3 else ".3e"
        width = max(decimals + 3, *(len(format(limit, spec)) for limit in limits.flat))
        return [f"({low:{width}{spec}}, {high:{width}{spec}} )" for low, high in limits]

    def _build_blocks(self) -> list[Block]:
        if self.shape[1] != 2 or not self.index.isin(_TITLES).all():
            return super()._build_blocks()  # The user has changed the table.
        cells = self._format_limits()
        headers = [
            (" " * _HEADER_INDENTS[kind] + _TITLES[kind]).ljust(_HEADER_WIDTH)
            for kind in self.index
        ]
        level = format_number(100 * self.details.conf)
        panels = [slice(2), slice(2, 4)] if len(cells) == 4 else [slice(None)]
        tables = [
            f"Level{''.join(headers[panel])}\n{level}%   {'   '.join(cells[panel])}"
            for panel in panels
        ]
        return [
            "BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\n"
            f"Based on {self.details.resample_count} bootstrap replicates\n\n"
            f"CALL :\n{wrap_call(self.details.call)}\n\nIntervals :",
            "\n\n".join(tables),
            "\n".join(["Calculations and Intervals on Original Scale", *self.details.notes]),
        ]
