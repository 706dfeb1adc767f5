"""The bootstrap of a whole selection procedure."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._design.design import INTERCEPT
from pyregs._display.blocks import format_interval_labels, format_matrix
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.report import Block
from pyregs._exceptions import DataError, InferenceWarning, emit_warning
from pyregs._frames.table import Table, is_table
from pyregs._frames.values import to_factor
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, get_axes, label_axes, show_figure
from pyregs._plotting.choices import draw_frequencies
from pyregs._resampling.intervals import interpolate_percentiles
from pyregs._resampling.loop import repeat_task
from pyregs._resampling.resamples import check_strata, draw_resamples
from pyregs._typing import DataLike, Selector, VectorLike
from pyregs._validation import (
    check_callable,
    check_integer,
    check_scalar,
    format_items,
    resolve_indices,
)

__all__ = ["BootSelection", "boot_selection"]

_MAX_PLOTTED_NAMES = 30


def boot_selection(
    data: DataLike,
    select: Callable[..., Result | pd.Series | Mapping[str, float]],
    R: int,
    strata: VectorLike | None = None,
) -> BootSelection:
    """Repeat a selection in each bootstrap resample, which R leaves to the user.

    Standard errors printed after selection are too small, because they take the model as fixed.
    A resample that lacks the baseline level of a selected factor gives coefficients with another
    meaning, so it is omitted, with a warning.

    Parameters
    ----------
    data : DataFrame, dict or ndarray
        The rows to resample.
    select : callable
        ``select(resample)`` returns named coefficients, or a fit. An absent name counts as 0.
    R : int
        The number of resamples.
    strata : array-like, optional
        A label for each row. Rows are resampled within their stratum.

    Returns
    -------
    BootSelection
        The coefficients in each resample, and how often each was selected.

    See Also
    --------
    boot : The bootstrap of a fixed set of statistics.

    Examples
    --------
    >>> set_seed(1)
    >>> choose = lambda d: coef(step(lm("Life.Exp ~ .", d), trace=0))
    >>> float(boot_selection(data("state.x77"), choose, R=20).frequency["Murder"])
    1.0
    """
    check_callable("select", select)
    table: Any = Table(data).to_frame() if isinstance(data, Mapping) else data
    resample_count = check_integer("R", R, 1)
    resamples = draw_resamples(check_strata(strata, table), resample_count)
    rows = table.iloc if isinstance(table, pd.DataFrame | pd.Series) else table
    spellings: dict[Hashable, Hashable] = {}

    def select_coefficients(indices: np.ndarray) -> dict[Hashable, float]:
        coefficients = _extract_coefficients(select(rows[indices]))
        return {
            spellings.setdefault(_sort_interaction(name), name): value
            for name, value in coefficients.items()
        }

    original = select_coefficients(np.arange(len(resamples.strata)))
    replicates = repeat_task(
        lambda resample: select_coefficients(resamples.get_indices(resample)),
        range(1, resample_count + 1),
        "resample",
    )
    coefficients = pd.DataFrame([original, *replicates]).fillna(0)
    if is_table(table):
        is_invalid = _find_changed_baselines(Table(table).to_frame(), resamples.indices, replicates)
        coefficients.iloc[1 + np.flatnonzero(is_invalid)] = np.nan
    return BootSelection(coefficients)


def _extract_coefficients(result: Any) -> pd.Series:
    if isinstance(result, Result) and hasattr(result, "coef"):
        result = result.coef()
    if isinstance(result, Mapping):
        result = pd.Series(dict(result))
    if not isinstance(result, pd.Series) or not result.index.is_unique:
        raise TypeError(
            "select must return one set of coefficients with distinct names, "
            f"not {type(result).__name__}."
        )
    return pd.Series(result, dtype=float)


def _sort_interaction(name: Hashable) -> Hashable:
    """`step` writes a:b or b:a, according to which variable entered first."""
    return tuple(sorted(name.split(":"))) if isinstance(name, str) else name


def _find_changed_baselines(
    frame: pd.DataFrame, resamples: np.ndarray, replicates: list[dict[Hashable, float]]
) -> np.ndarray:
    """Mark the resamples that lack the first level of a factor that has a coefficient in them."""
    name_parts = [
        {part for name in replicate for part in str(name).split(":")} for replicate in replicates
    ]
    all_parts = set().union(*name_parts)
    is_invalid = np.zeros(len(replicates), dtype=bool)
    causes: Counter[str] = Counter()
    for label, column in frame.items():
        variables = [str(label), f"`{label}`"]
        prefixes = [f"{call}({name})" for call in ("factor", "as.factor") for name in variables]
        if column.dtype.kind == "O":
            prefixes += variables
        if not any(part.startswith(tuple(prefixes)) for part in all_parts):
            continue
        factor = to_factor(column, str(label))
        indicators = {prefix + level for prefix in prefixes for level in factor.levels[1:]}
        for resample, indices in enumerate(resamples):
            if indicators & name_parts[resample] and not np.any(factor.codes[indices] == 0):
                is_invalid[resample] = True
                causes[f"{label} = {factor.levels[0]}"] += 1
    if causes:
        message = (
            f"{is_invalid.sum()} of {len(replicates)} resamples lack the baseline level "
            f"{format_items(causes)}, and are omitted. Make a common level the baseline with "
            "relevel, or pass the factor as strata."
        )
        if is_invalid.all():
            raise DataError(message)
        emit_warning(message, InferenceWarning)
    return is_invalid


@dataclass(frozen=True, eq=False, repr=False)
class BootSelection(Result):
    """The result of `boot_selection`.

    Attributes
    ----------
    t0 : Series
        The coefficients selected on the whole data.
    t : DataFrame
        The coefficients in each resample, a row for each. An omitted resample is NaN.
    R : int
        The number of resamples.
    frequency : Series
        The fraction of resamples that selected each name.
    """

    _coefficients: pd.DataFrame

    @property
    def t0(self) -> pd.Series:
        return NamedVector(self._coefficients.iloc[0].rename(None))

    @property
    def t(self) -> pd.DataFrame:
        return self._coefficients.iloc[1:].reset_index(drop=True)

    @property
    def R(self) -> int:
        return len(self._coefficients) - 1

    @property
    def frequency(self) -> pd.Series:
        return NamedVector((self.t.dropna() != 0).mean())

    def coef(self) -> pd.Series:
        """Return the coefficients selected on the whole data.

        Returns
        -------
        Series
            The same as `t0`.
        """
        return self.t0

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Compute percentile intervals, in which a coefficient that was not selected is 0.

        Parameters
        ----------
        parm : str, int or list, optional
            Names of coefficients, or positions from 0. The default is all.
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            The two limits for each coefficient.
        """
        level = check_scalar("level", level, 0, 1, inclusive=False)
        replicates = self.t.dropna()
        if parm is not None:
            names = list(map(str, replicates.columns))
            replicates = replicates.iloc[:, resolve_indices("parm", parm, len(names), names)]
        tails = np.array([1 - level, 1 + level]) / 2
        limits = [interpolate_percentiles(column, tails) for column in replicates.to_numpy().T]
        return NamedMatrix(limits, replicates.columns, format_interval_labels(level))

    def summary(self) -> pd.DataFrame:
        """Tabulate the coefficients.

        Returns
        -------
        DataFrame
            Each coefficient with its frequency, standard error and interval.
        """
        columns = {"original": self.t0, "frequency": self.frequency, "std. error": self.t.std()}
        return NamedMatrix(pd.DataFrame(columns).join(self.confint()))

    def tidy(self) -> pd.DataFrame:
        """Return the summary with broom's column names.

        Returns
        -------
        DataFrame
            A row for each coefficient.
        """
        names = ["estimate", "frequency", "std_error", "conf_low", "conf_high"]
        return self.summary().set_axis(names, axis=1).rename_axis("term").reset_index()

    def plot(self, ax: Axes | None = None, **graphical: Unpack[GraphicalArguments]) -> Axes:
        """Draw the frequencies of the 30 most often selected coefficients.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw.
        **graphical : dict
            R's graphical arguments, such as `main` and `col`. See `par`.

        Returns
        -------
        Axes
            The plot.
        """
        frequencies = self.frequency.drop(INTERCEPT, errors="ignore")
        frequencies = frequencies.nlargest(_MAX_PLOTTED_NAMES)
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_frequencies(axis, frequencies.to_numpy(), list(map(str, frequencies.index)))
        label_axes(axis, "Fraction of resamples in which it was selected", "")
        return show_figure(axes)

    def _build_blocks(self) -> list[Block]:
        heading = f"Selection repeated in {self.R} bootstrap resamples\n"
        return [heading, *format_matrix(self.summary(), 4)]
