"""How time and memory grow with ten times the rows or the columns, and the cost of importing."""

import compileall
import subprocess
import sys
import tracemalloc

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import pyregs as r
from benchmarks.problems import simulate_problem
from benchmarks.timing import measure_time

# The call, its first shape, and the power of p that the job needs.
JOBS = {
    "model_matrix": (lambda p: r.model_matrix("y ~ .", p.frame), 500, 500, 1),
    "lm": (lambda p: r.lm("y ~ .", p.frame), 20_000, 50, 2),
    "lm_ridge": (lambda p: r.lm_ridge(p.x, p.y, lambda_=range(50)), 20_000, 50, 2),
    "glmnet, tall": (lambda p: r.glmnet(p.x, p.y), 20_000, 50, 2),
    "cv_glmnet, tall": (lambda p: r.cv_glmnet(p.x, p.y), 20_000, 50, 2),
    "glmnet, wide, 40 lambdas": (
        lambda p: r.glmnet(p.x, p.y, nlambda=40, lambda_min_ratio=0.3),
        200,
        10_000,
        1,
    ),
    "regsubsets, forward": (lambda p: r.regsubsets(p.x, p.y, method="forward"), 20_000, 50, 2),
    "gglasso": (lambda p: r.gglasso(p.x, p.y, np.arange(p.x.shape[1]) // 5), 10_000, 50, 2),
}


def measure_cost(call, n, p):
    problem = simulate_problem(n, p, 0.5)
    seconds, _ = measure_time(lambda: call(problem))
    tracemalloc.start()
    call(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


def measure_import_seconds():
    compileall.compile_dir(r.__path__[0], quiet=1)  # as installing does
    code = (
        "import time, formulaic, narwhals, numpy, pandas, scipy.linalg, tabulate, threadpoolctl\n"
        "start = time.perf_counter(); import pyregs; print(time.perf_counter() - start)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def format_table():
    rows = []
    with threadpool_limits(1):
        for name, (call, n, p, power) in JOBS.items():
            base = measure_cost(call, n, p)
            growth = [measure_cost(call, *shape) / base for shape in ((10 * n, p), (n, 10 * p))]
            cells = [f"{seconds:.1f}x, {memory:.1f}x" for seconds, memory in growth]
            rows.append([name, f"{n:,} x {p:,}", *cells, f"{10**power}x"])
    headers = [
        "Job",
        "From",
        "10x rows: time, memory",
        "10x columns: time, memory",
        "Arithmetic at 10x columns",
    ]
    note = f"`import pyregs` adds {measure_import_seconds():.3f} s to importing its dependencies."
    return f"{tabulate(rows, headers, 'github')}\n\n{note}"


if __name__ == "__main__":
    print(format_table())
