"""Relaxed fits, family objects and the Cox model."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import pyregs as r
from benchmarks.problems import Problem, format_shape, simulate_problem
from benchmarks.workload import Workload

AREA = "glmnet families"
RHO = 0.4
COMPARED_LAMBDAS = 30  # R's loose default can end a path at another lambda than the optimum does.
TOLERANCE = 0.02  # The error of R at its default thresh.
R_SURVIVAL = "survival::Surv(y[, 1], y[, 2])"
R_DEV_RATIO = f"result$dev.ratio[2:{COMPARED_LAMBDAS}]"
R_CVM = f"result$cvm[1:{COMPARED_LAMBDAS}]"


def simulate_survival(n: int, p: int) -> Problem:
    """Simulate exponential times with about 30% censoring. y has the columns time and status."""
    problem = simulate_problem(n, p, RHO)
    rng = np.random.default_rng([p, n])
    event_times = rng.exponential(np.exp(-problem.y))
    censoring_times = rng.exponential(3, n)
    y = np.column_stack([np.minimum(event_times, censoring_times), event_times <= censoring_times])
    return Problem(problem.x, y)


def get_dev_ratio(fit: r.GlmnetFit) -> np.ndarray:
    return fit.dev_ratio[1:COMPARED_LAMBDAS]


def get_cvm(cv: r.GlmnetCrossValidation) -> np.ndarray:
    return cv.cvm.to_numpy()[:COMPARED_LAMBDAS]


def get_relaxed_cvm(cv: r.GlmnetCrossValidation) -> np.ndarray:
    return cv.relaxed.statlist["g:0.5"]["cvm"].to_numpy()[:COMPARED_LAMBDAS]


def run_cv(problem: Problem, **options: object) -> r.GlmnetCrossValidation:
    return r.cv_glmnet(problem.x, problem.y, foldid=np.arange(len(problem.y)) % 10, **options)


def iter_workloads() -> Iterator[Workload]:
    r_foldid = "foldid = rep_len(1:10, nrow(x))"
    for family, n, p in [("gaussian", 1_000, 60), ("binomial", 500, 20)]:
        yield Workload(
            AREA,
            f"relaxed CV, {family}, {format_shape(n, p, RHO)}",
            partial(simulate_problem, n, p, RHO, family),
            partial(run_cv, family=family, relax=True),
            f'cv.glmnet(x, y, family = "{family}", relax = TRUE, {r_foldid})',
            get_relaxed_cvm,
            f"result$relaxed$statlist[[3]]$cvm[1:{COMPARED_LAMBDAS}]",
            0.1,  # R interpolates each fold's refits between the lambdas of its own grid.
        )
    yield Workload(
        AREA,
        f"probit, {format_shape(3_000, 100, RHO)}",
        partial(simulate_problem, 3_000, 100, RHO, "binomial"),
        lambda problem: r.glmnet(problem.x, problem.y, r.binomial("probit")),
        'glmnet(x, y, binomial("probit"))',
        get_dev_ratio,
        R_DEV_RATIO,
        TOLERANCE,
    )
    # The three tall shapes show that the time grows as n log n.
    for n, p in [(200, 6_000), (6_000, 80), (24_000, 80), (96_000, 80)]:
        yield Workload(
            AREA,
            f"Cox, {format_shape(n, p, RHO)}",
            partial(simulate_survival, n, p),
            lambda problem: r.glmnet(problem.x, problem.y, "cox"),
            f'glmnet(x, {R_SURVIVAL}, "cox", cox.ties = "breslow")',
            get_dev_ratio,
            R_DEV_RATIO,
            TOLERANCE,
        )
    for measure in ("deviance", "C"):
        yield Workload(
            AREA,
            f"Cox CV by {measure}, {format_shape(1_000, 30, RHO)}",
            partial(simulate_survival, 1_000, 30),
            partial(run_cv, family="cox", type_measure=measure),
            f'cv.glmnet(x, {R_SURVIVAL}, family = "cox", cox.ties = "breslow", '
            f'type.measure = "{measure}", {r_foldid})',
            get_cvm,
            R_CVM,
            TOLERANCE,
        )
