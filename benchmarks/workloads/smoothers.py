"""lowess, at the size of a course's data and at a hundred times that."""

from collections.abc import Iterator
from functools import partial

import pyregs as r
from benchmarks.problems import simulate_problem
from benchmarks.workload import Workload


def iter_workloads() -> Iterator[Workload]:
    for row_count in (200, 20_000):
        yield Workload(
            area="smoothers",
            name=f"lowess, {row_count:,} rows",
            make_problem=partial(simulate_problem, row_count, 1, 0),
            run=lambda problem: r.lowess(problem.x[:, 0], problem.y),
            r_code="lowess(x[, 1], y)",
            extract_answer=lambda result: result.y,
            r_answer="result$y",
        )
