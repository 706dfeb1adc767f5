"""cv_glm and boot."""

from collections.abc import Iterator

import numpy as np

import pyregs as r
from benchmarks.workload import Workload


def make_seeded_workload(name, call, r_code):
    def run_seeded(_):
        r.set_seed(1)
        return call()

    r_code = f"set.seed(1); {r_code}"
    return Workload("resampling", name, None, run_seeded, r_code, np.asarray, "result")


def fit_line(table, index):
    return r.coef(r.lm("mpg ~ horsepower", table, subset=index))


def iter_workloads() -> Iterator[Workload]:
    auto = r.data("Auto")
    yield make_seeded_workload(
        "leave-one-out cv_glm, Auto",
        lambda: r.cv_glm(auto, r.glm("mpg ~ poly(horsepower, 2)", auto)).delta,
        "cv.glm(Auto, glm(mpg ~ poly(horsepower, 2), data = Auto))$delta",
    )
    yield make_seeded_workload(
        "10-fold cv_glm, Auto",
        lambda: r.cv_glm(auto, r.glm("mpg ~ horsepower", auto), K=10).delta,
        "cv.glm(Auto, glm(mpg ~ horsepower, data = Auto), K = 10)$delta",
    )
    yield make_seeded_workload(
        "boot of lm, Auto, R = 1000",
        lambda: r.boot(auto, fit_line, 1000).t,
        "boot(Auto, function(d, i) coef(lm(mpg ~ horsepower, d, subset = i)), 1000)$t",
    )
