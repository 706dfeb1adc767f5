"""Random contingency tables with given margins.

Patefield (1981), "Algorithm AS 159: an efficient method of generating r x c tables with given row
and column totals", Applied Statistics 30, 91-97. Each cell is hypergeometric given the cells
before it, and is drawn by inversion, in the order of distance from its conditional mean.
"""

from collections.abc import Iterator
from itertools import zip_longest
from math import exp, lgamma

import numpy as np

from pyregs._core.rng.stream import RandomStream, UniformSource


def draw_tables(
    stream: RandomStream, count: int, row_totals: list[int], column_totals: list[int]
) -> np.ndarray:
    """Return R's `r2dtable(count, row_totals, column_totals)`, stacked on the first axis."""
    tables = np.empty((count, len(row_totals), len(column_totals)))

    def fill_table(uniform: UniformSource, index: int) -> float:
        tables[index] = _draw_table(uniform, row_totals, column_totals)
        return index

    stream.draw_each(fill_table, count, np.arange(count))
    return tables


def _draw_table(
    uniform: UniformSource, row_totals: list[int], column_totals: list[int]
) -> list[list[int]]:
    rows = []
    column_remainders = list(column_totals)
    for row_remainder in row_totals[:-1]:
        row = []
        population = sum(column_remainders)
        for column_remainder in column_remainders[:-1]:
            cell = _draw_hypergeometric(uniform, row_remainder, column_remainder, population)
            row.append(cell)
            row_remainder -= cell
            population -= column_remainder
        row.append(row_remainder)
        rows.append(row)
        column_remainders = [total - cell for total, cell in zip(column_remainders, row)]
    return [*rows, column_remainders]


def _draw_hypergeometric(uniform: UniformSource, size: int, successes: int, population: int) -> int:
    if population == 0:
        return 0
    target = uniform()
    while True:
        cumulative = 0.0
        for count, mass in _iterate_masses(size, successes, population):
            cumulative += mass
            if cumulative >= target:
                return count
        # Rounding left the total mass below the target.
        target = cumulative * uniform()


def _iterate_masses(size: int, successes: int, population: int) -> Iterator[tuple[int, float]]:
    """Yield each count and its mass: the rounded mean, then one above and one below in turn."""
    center = int(size * (successes / population) + 0.5)
    offset = population - size - successes
    margins = (size, successes, population - size, population - successes)
    cells = (population, center, size - center, successes - center, offset + center)
    center_mass = exp(sum(lgamma(k + 1) for k in margins) - sum(lgamma(k + 1) for k in cells))
    yield center, center_mass
    counts_above = range(center + 1, min(size, successes) + 1)
    counts_below = range(center - 1, max(0, -offset) - 1, -1)
    mass_above = mass_below = center_mass
    for above, below in zip_longest(counts_above, counts_below):
        if above is not None:
            mass_above *= (size - above + 1) * (successes - above + 1) / (above * (offset + above))
            yield above, mass_above
        if below is not None:
            mass_below *= (
                (below + 1) * (offset + below + 1) / ((size - below) * (successes - below))
            )
            yield below, mass_below
