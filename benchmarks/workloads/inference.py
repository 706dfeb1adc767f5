"""Inference and diagnostics of a fit that is already made, each at two sizes ten times apart."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyregs as r
from benchmarks.problems import Problem, simulate_problem
from benchmarks.workload import Workload

COLUMN_COUNT = 20


def fit_problem(problem: Problem) -> r.LmFit:
    """The response is positive, for boxcox."""
    return r.lm("exp(y / 4) ~ .", problem.frame)


def build_workloads(
    name: str,
    row_count: int,
    run: Callable[[Any], Any],
    r_code: str,
    extract_answer: Callable[[Any], Any],
    r_answer: str,
) -> Iterator[Workload]:
    for count in (row_count, 10 * row_count):
        yield Workload(
            area="inference",
            name=f"{name}, {count:,} x {COLUMN_COUNT}",
            make_problem=partial(simulate_problem, count, COLUMN_COUNT, 0.5),
            # The copy has none of the values, such as the leverages, that a fit caches.
            run=lambda fit: run(replace(fit)),
            r_code=r_code,
            extract_answer=extract_answer,
            r_answer=r_answer,
            prepare=(fit_problem, "fit <- lm(exp(y / 4) ~ ., d, y = TRUE)"),
            measures_memory=True,
        )


def iter_workloads() -> Iterator[Workload]:
    yield from build_workloads(
        "vcovHC", 150_000, r.vcovHC, "sandwich::vcovHC(fit)", lambda result: result, "result"
    )
    yield from build_workloads(
        "influence_measures",
        40_000,
        r.influence_measures,
        "influence.measures(fit)",
        lambda result: result.infmat.iloc[:100],
        "result$infmat[1:100, ]",
    )
    yield from build_workloads(
        "Anova",
        10_000,
        r.Anova,
        "car::Anova(fit)",
        lambda result: result["Sum Sq"],
        'result[["Sum Sq"]]',
    )
    yield from build_workloads(
        "boxcox",
        10_000,
        partial(r.boxcox, plotit=False),
        "MASS::boxcox(fit, plotit = FALSE)",
        lambda result: result.y,
        "result$y",
    )
