"""The bootstrap, with the draws and the printout of R's boot package."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import capture_call
from pyregs._base.result import Result
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedVector
from pyregs._display.report import Block, wrap_call
from pyregs._frames.values import take_snapshot
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import AxesLike, get_axes, label_axes, show_figure
from pyregs._plotting.scatter import draw_histogram, draw_quantiles
from pyregs._resampling.loop import repeat_task
from pyregs._resampling.resamples import Resamples, check_strata, draw_resamples
from pyregs._resampling.statistic import Original, Statistic
from pyregs._typing import DataLike, Numbers, VectorLike
from pyregs._validation import check_callable, check_integer, check_option, resolve_indices

__all__ = ["Boot", "boot"]

_TITLES = frozendict(
    ordinary="ORDINARY NONPARAMETRIC BOOTSTRAP",
    parametric="PARAMETRIC BOOTSTRAP",
    permutation="DATA PERMUTATION",
)
_STRATIFIED_TITLES = _TITLES | {
    "ordinary": "STRATIFIED BOOTSTRAP",
    "permutation": "STRATIFIED DATA PERMUTATION",
}
# With more rows than this and than R, the jackknife omits groups of rows, to bound its cost.
_MIN_JACKKNIFE_GROUPS = 1000


def boot(
    data: DataLike | VectorLike,
    statistic: Callable[..., Numbers],
    R: int,
    sim: Literal["ordinary", "parametric", "permutation"] = "ordinary",
    stype: Literal["i", "f", "w"] = "i",
    strata: VectorLike | None = None,
    *,
    ran_gen: Callable[..., DataLike | VectorLike] | None = None,
    mle: object = None,
    parallel: str = "no",
    ncpus: int = 1,
    **kwargs: object,
) -> Boot:
    """Bootstrap a statistic, as R's ``boot`` does, with the same resamples after `set_seed`.

    Each call of `statistic` gets its own copy of `data`, so its assignments do not persist.

    Parameters
    ----------
    data : DataFrame, Series, dict or array-like
        The rows to resample.
    statistic : callable
        Called as ``statistic(data, index)``, with positions from 0; in the parametric bootstrap,
        as ``statistic(data)``. It returns the same one or more numbers in every call. The values
        of a Series are matched by name.
    R : int
        The number of resamples.
    sim : {"ordinary", "parametric", "permutation"}
        Draw rows with replacement, simulate data with `ran_gen`, or permute the rows.
    stype : {"i", "f", "w"}
        The second argument of `statistic`: indices, frequencies, or weights.
    strata : array-like, optional
        A label for each row. Rows are resampled within their stratum.
    ran_gen : callable, optional
        For the parametric bootstrap: ``ran_gen(data, mle)`` returns simulated data.
    mle : object, optional
        The second argument of `ran_gen`.
    parallel, ncpus : str, int
        Accepted for R's sake. They change no number.
    **kwargs : dict
        Further arguments of `statistic`.

    Returns
    -------
    Boot
        The statistic of the data, and of each resample.

    See Also
    --------
    boot_ci : Confidence intervals.
    boot_selection : The bootstrap of a model whose terms vary.

    Examples
    --------
    >>> set_seed(1)
    >>> b = boot(data("mtcars"), lambda d, index: d["mpg"].iloc[index].mean(), R=200)
    >>> round(float(b.t.std(ddof=1)), 2)
    0.99
    """
    call, _ = capture_call(boot, locals())
    check_callable("statistic", statistic)
    resample_count = check_integer("R", R, 1)
    simulation = check_option("sim", sim, tuple(_TITLES))
    if (simulation == "parametric") != callable(ran_gen):
        raise ValueError('Pass sim="parametric" and a function as ran_gen together, or neither.')
    if ran_gen is not None and strata is not None:
        raise ValueError('strata has no effect with sim="parametric". Stratify in ran_gen.')
    checked_statistic = Statistic(
        statistic,
        take_snapshot(data),
        kwargs,
        check_option("stype", stype, ("i", "f", "w")),
        check_strata(strata, data),
    )
    title = (_STRATIFIED_TITLES if checked_statistic.strata.any() else _TITLES)[simulation]
    heading = f"\n{title}\n\n\nCall:\n{wrap_call(str(call))}\n\n"
    if ran_gen is not None:
        original = Original.from_result(checked_statistic.evaluate_data(data))

        def evaluate_simulation(_: int) -> np.ndarray:
            simulated = ran_gen(take_snapshot(data), take_snapshot(mle))
            return original.check_replicate(checked_statistic.evaluate_data(simulated), data)

        replicates = repeat_task(evaluate_simulation, range(1, resample_count + 1), "resample")
        return Boot(str(call), simulation, heading, original, np.array(replicates))

    is_ordinary = simulation == "ordinary"
    resamples = draw_resamples(checked_statistic.strata, resample_count, replace=is_ordinary)
    all_rows = np.arange(len(resamples.strata))
    original = Original.from_result(checked_statistic.evaluate_rows(all_rows))

    def evaluate_resample(resample: int) -> np.ndarray:
        result = checked_statistic.evaluate_rows(resamples.get_indices(resample))
        return original.check_replicate(result, data)

    replicates = repeat_task(evaluate_resample, range(1, resample_count + 1), "resample")
    return Boot(
        str(call), simulation, heading, original, np.array(replicates), resamples, checked_statistic
    )


@dataclass(frozen=True, eq=False, repr=False)
class Boot(Result):
    """The result of `boot`.

    Attributes
    ----------
    t0 : float, Series or ndarray
        The statistic of the data.
    t : ndarray or DataFrame
        The statistic of each resample, a row for each.
    R : int
        The number of resamples.
    sim : str
        The kind of simulation.
    call : str
        The text of the call.
    """

    call: str
    sim: str
    _heading: str
    _original: Original
    _replicates: np.ndarray
    _resamples: Resamples | None = None
    _statistic: Statistic | None = None

    @property
    def t0(self) -> Any:
        values = self._original.values
        if self._original.names is not None:
            return NamedVector(values, self._original.names, copy=True)
        return values[0] if values.size == 1 else values.copy()

    @property
    def t(self) -> np.ndarray | pd.DataFrame:
        if self._original.names is None:
            return self._replicates.copy()
        return pd.DataFrame(self._replicates, columns=self._original.names, copy=True)

    @property
    def R(self) -> int:
        return len(self._replicates)

    def summary(self) -> Boot:
        """Return the result itself, whose printout is the summary.

        Returns
        -------
        Boot
            This result.
        """
        return self

    def tidy(self) -> pd.DataFrame:
        """Return broom's table.

        Returns
        -------
        DataFrame
            Each statistic with its bias and standard error.
        """
        replicates = pd.DataFrame(self._replicates)
        table = pd.DataFrame({"statistic": self._original.values})
        table["bias"] = replicates.mean() - self._original.values
        table["std_error"] = replicates.std()
        if self._original.names is not None:
            table.insert(0, "term", self._original.names)
        return table

    def plot(
        self,
        index: int | str = 0,
        ax: AxesLike | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Any:
        """Draw a histogram and a normal Q-Q plot of one statistic.

        Parameters
        ----------
        index : int or str
            The name of the statistic, or its position from 0.
        ax : pair of Axes, optional
            Where to draw.
        **graphical : dict
            R's graphical arguments, such as `main` and `col`. See `par`.

        Returns
        -------
        ndarray of Axes
            The two panels.
        """
        column = self.resolve_statistic(index)
        values, original = self.get_replicates(column)
        names = self._original.names
        name = "t*" if names is None else str(names[column])
        axes = get_axes(ax, 2, graphical=graphical)
        draw_histogram(axes[0], values, original)
        draw_quantiles(axes[1], values)
        label_axes(axes[0], name, "Density", "Histogram of t")
        label_axes(axes[1], "Quantiles of standard normal", name)
        return show_figure(axes)

    def resolve_statistic(self, index: int | str) -> int:
        """Return the column of `t` that a name or a position selects."""
        names = [] if self._original.names is None else list(map(str, self._original.names))
        columns = resolve_indices("index", index, self._original.values.size, names)
        if len(columns) != 1:
            raise ValueError(f"index must select one statistic, not {len(columns)}.")
        return int(columns[0])

    def get_replicates(self, column: int) -> tuple[np.ndarray, float]:
        """Return the finite values in a column of `t`, and its value in `t0`."""
        values = self._replicates[:, column]
        values = values[np.isfinite(values)]
        if not values.size:
            raise ValueError("The statistic is missing or infinite in every resample.")
        return values, float(self._original.values[column])

    def estimate_influence(self, column: int) -> np.ndarray | None:
        """Return each row's influence on a statistic up to a factor, or None if it is unknown."""
        if self._resamples is None:
            return None
        influence = self._resamples.fit_count_regression(self._replicates[:, column])
        if influence is None and self._jackknife_influence is not None:
            return self._jackknife_influence[:, column]
        return influence

    @cached_property
    def _jackknife_influence(self) -> np.ndarray | None:
        statistic = self._statistic
        if statistic is None or self._resamples is None:
            return None
        strata = statistic.strata
        stratum_sizes = np.bincount(strata)
        # Each group lies in one stratum.
        group_size = -(-len(strata) // max(self.R, _MIN_JACKKNIFE_GROUPS))
        group_counts = -(-stratum_sizes // group_size)
        ranks = pd.Series(strata).groupby(strata).cumcount().to_numpy()
        first_groups = np.cumsum(group_counts) - group_counts
        groups = first_groups[strata] + ranks % group_counts[strata]

        def evaluate_without(group: int) -> np.ndarray:
            result = statistic.evaluate_rows(np.flatnonzero(groups != group))
            return self._original.check_replicate(result, statistic.data)

        try:
            values = repeat_task(evaluate_without, range(1, groups.max() + 2), "jackknife sample")
        except ValueError, IndexError:
            return None  # The statistic needs all n rows, as in a residual bootstrap.
        changes = (self._original.values - np.array(values))[groups]
        scales = (stratum_sizes[strata] - 1) / np.bincount(groups)[groups]
        columns = (changes * scales[:, None]).T
        return np.column_stack([self._resamples.center_influence(column) for column in columns])

    def __getstate__(self) -> dict[str, Any]:
        # The statistic is often a lambda, and holds the data. Store what it is needed for instead.
        state = self.__dict__ | {"_statistic": None}
        finite_counts = np.isfinite(self._replicates).sum(axis=0)
        if self._resamples and self.sim == "ordinary":
            needs_jackknife = finite_counts.min() < len(self._resamples.strata)
            state["_jackknife_influence"] = self._jackknife_influence if needs_jackknife else None
        return state

    def _build_blocks(self) -> list[Block]:
        table = self.tidy()[["statistic", "bias", "std_error"]]
        table.columns = ["original", " bias  ", " std. error"]
        table.index = [f"t{number}*" for number in range(1, len(table) + 1)]
        return [self._heading, "Bootstrap Statistics :", *format_matrix(table)]
