"""Fisher's exact test."""

from typing import Any

import numpy as np
from scipy import special
lazy from scipy import stats

from pyregs._exceptions import DataError, emit_warning
from pyregs._stats.classical.counts import (
    describe_simulation,
    draw_with_margins,
    estimate_p_value,
    read_counts,
)
from pyregs._stats.classical.exact_tables import TIE_TOLERANCE, compute_fisher_p_value
from pyregs._stats.classical.inputs import Alternative, check_alternative
from pyregs._stats.htest import HTest
from pyregs._stats.parameters import find_fractions
from pyregs._typing import MatrixLike, VectorLike
from pyregs._validation import check_integer, check_scalar

__all__ = ["fisher_test"]


def fisher_test(
    x: MatrixLike,
    y: VectorLike | None = None,
    workspace: int = 200_000,
    hybrid: bool = False,
    *,
    or_: float = 1,
    alternative: Alternative = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> HTest:
    """Test independence in a table given its margins, as R's ``fisher.test``.

    Parameters
    ----------
    x : array-like
        A table of counts, such as a ``pd.crosstab``, or a factor, with `y`.
    y : array-like, optional
        A second factor, paired with `x` by position. Incomplete pairs are omitted.
    workspace : int
        Unused. A table that is too large to enumerate raises DataError.
    hybrid : bool
        R's approximation for a table larger than 2 x 2, which is not supported.
    or_ : float
        The odds ratio of a 2 x 2 table under the null hypothesis.
    alternative : {"two.sided", "less", "greater"}
        The alternative hypothesis, for a 2 x 2 table.
    conf_int : bool
        Whether to compute the interval for the odds ratio of a 2 x 2 table.
    conf_level : float
        The confidence level of the interval.
    simulate_p_value : bool
        Whether the p-value of a table larger than 2 x 2 comes from simulation. After the same seed
        it is R's.
    B : int
        The number of simulated tables.

    Returns
    -------
    HTest
        For a 2 x 2 table, the estimate is the conditional maximum likelihood odds ratio.

    See Also
    --------
    chisq_test : An approximate test of independence.

    Notes
    -----
    The odds ratio and its limits are solved to full precision. R stops at a tolerance of 1e-4, so
    its values differ from about the fourth digit, and by several percent for a limit far from 1.

    Examples
    --------
    >>> round(fisher_test([[3, 1], [1, 3]], alternative="greater").p_value, 4)
    0.2429
    """
    alternative = check_alternative(alternative)
    odds_ratio = check_scalar("or_", or_, 0, inclusive=False)
    conf_level = check_scalar("conf_level", conf_level, 0, 1, inclusive=False)
    counts, _, data_name = read_counts(x, y)
    if counts.ndim != 2 or min(counts.shape) < 2:
        raise DataError(f"x must have at least 2 rows and 2 columns, but has shape {counts.shape}.")
    if find_fractions(counts).any():
        emit_warning("x has been rounded to integers.")
    table = np.rint(counts).astype(np.int64)
    method = "Fisher's Exact Test for Count Data"
    fields: dict[str, Any] = {}
    if table.shape == (2, 2):
        p_value = _compute_two_by_two_p_value(table, odds_ratio, alternative)
        fields = _estimate_odds_ratio(table, alternative, conf_level if conf_int else None)
        fields["null_value"] = {"odds ratio": odds_ratio}
    else:
        if hybrid or odds_ratio != 1 or alternative != "two.sided":
            raise ValueError(
                f"A table of shape {table.shape} needs the defaults of hybrid, or_ and alternative."
            )
        table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
        if simulate_p_value:
            replicate_count = check_integer("B", B, 1)
            method += describe_simulation(replicate_count)
            p_value = estimate_p_value(
                special.gammaln(table + 1).sum(),
                lambda count: special.gammaln(draw_with_margins(table, count) + 1).sum(axis=(1, 2)),
                replicate_count,
                table.size,
            )
        else:
            p_value = compute_fisher_p_value(table)
    return HTest(
        method=method, data_name=data_name, p_value=p_value, alternative=alternative, **fields
    )


def _compute_two_by_two_p_value(table: np.ndarray, odds_ratio: float, alternative: str) -> float:
    """Sum the noncentral hypergeometric masses of the tables with the margins of `table`."""
    (a, b), (c, d) = table
    shifts = np.arange(-min(a, d), min(b, c) + 1)
    cells = np.array([a + shifts, b - shifts, c - shifts, d + shifts])
    masses = special.softmax(shifts * np.log(odds_ratio) - special.gammaln(cells + 1).sum(axis=0))
    if alternative == "two.sided":
        is_extreme = masses <= masses[shifts == 0] * (1 + TIE_TOLERANCE)
    else:
        is_extreme = shifts <= 0 if alternative == "less" else shifts >= 0
    return min(masses[is_extreme].sum(), 1.0)


def _estimate_odds_ratio(
    table: np.ndarray, alternative: str, conf_level: float | None
) -> dict[str, Any]:
    result = stats.contingency.odds_ratio(table)
    fields: dict[str, Any] = {"estimate": {"odds ratio": result.statistic}}
    if conf_level is not None:
        limits = result.confidence_interval(conf_level, alternative.replace(".", "-"))
        fields |= {"conf_int": tuple(limits), "conf_level": conf_level}
    return fields
