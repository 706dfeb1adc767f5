"""One rule for timing Python and R: the best of repeated warm runs."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.problems import Problem

MIN_RUN_COUNT = 3
MIN_TOTAL_SECONDS = 0.4
SINGLE_RUN_SECONDS = 1.5  # A run that takes longer is not repeated.


def measure_time(call: Callable[[], Any], uses_cpu_time: bool = False) -> tuple[float, Any]:
    """Return the shortest time of `call` in seconds, and its result."""
    clock = time.process_time if uses_cpu_time else time.perf_counter
    times: list[float] = []
    while True:
        start = clock()
        result = call()
        times.append(clock() - start)
        has_enough_runs = len(times) >= MIN_RUN_COUNT and sum(times) >= MIN_TOTAL_SECONDS
        if has_enough_runs or times[0] >= SINGLE_RUN_SECONDS:
            return min(times), result


_PRELUDE = f"""
packages <- c("MASS", "Matrix", "survival", "glmnet", "leaps", "lars", "gglasso", "car", "sandwich",
  "boot", "pls", "ISLR2", "splines")
suppressMessages(for (p in packages) library(p, character.only = TRUE))
options(warn = -1)
state <- data.frame(state.x77)
read_doubles <- function(name) readBin(name, "double", file.size(name) / 8)
measure_time <- function(call, uses_cpu_time) {{
  times <- cpu_times <- c()
  repeat {{
    cpu_start <- sum(proc.time()[1:2])
    start <- unclass(Sys.time())
    result <<- call()
    times <- c(times, unclass(Sys.time()) - start)
    cpu_times <- c(cpu_times, sum(proc.time()[1:2]) - cpu_start)
    has_enough_runs <- length(times) >= {MIN_RUN_COUNT} && sum(times) >= {MIN_TOTAL_SECONDS}
    if (has_enough_runs || times[1] >= {SINGLE_RUN_SECONDS}) break
  }}
  # R's CPU clock has a resolution of 1 ms, and the wall clock is an upper bound on it.
  if (uses_cpu_time) min(times, cpu_times + 0.001) else min(times)
}}
"""


class RProcess:
    """A running R, which exchanges numbers with Python through files in `directory`."""

    def __init__(self, directory: Path, thread_count: int | None) -> None:
        environment = dict(os.environ)
        if thread_count:
            environment["OPENBLAS_NUM_THREADS"] = str(thread_count)
            environment["OMP_NUM_THREADS"] = str(thread_count)
        self.directory = directory
        self.process = subprocess.Popen(
            ["R", "--no-echo", "--vanilla"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=directory,
            env=environment,
            text=True,
        )
        self.run_code(_PRELUDE)

    def run_code(self, code: str) -> None:
        print(f'invisible({{ {code} }})\ncat("\\ndone\\n")', file=self.process.stdin, flush=True)
        if "done\n" not in self.process.stdout:
            raise RuntimeError(f"R exited on: {code}")

    def read_numbers(self, code: str) -> np.ndarray:
        self.run_code(f'writeBin(as.numeric({code}), "answer")')
        return np.fromfile(self.directory / "answer")

    def load_problem(self, problem: Problem) -> None:
        """Define x and y; and d, the frame of both, when it is first used."""
        x = problem.x
        dimensions = f"c({x.shape[0]}, {x.shape[1]})"
        if sparse.issparse(x):
            self._write_arrays(i=x.indices, p=x.indptr, x=x.data)
            self.run_code(
                'x <- sparseMatrix(read_doubles("i") + 1, p = read_doubles("p"), '
                f'x = read_doubles("x"), dims = {dimensions})'
            )
        else:
            self._write_arrays(x=x.T)
            self.run_code(f'x <- read_doubles("x"); dim(x) <- {dimensions}')
        self._write_arrays(y=problem.y.T)
        self.run_code('y <- drop(matrix(read_doubles("y"), nrow(x)))')
        self.run_code('delayedAssign("d", cbind(as.data.frame(x), y = y))')

    def _write_arrays(self, **arrays: np.ndarray) -> None:
        for name, values in arrays.items():
            np.ascontiguousarray(values, dtype=float).tofile(self.directory / name)

    def measure_time(self, code: str, uses_cpu_time: bool = False) -> float:
        flag = str(uses_cpu_time).upper()
        return float(self.read_numbers(f"measure_time(function() {{ {code} }}, {flag})")[0])

    def close_process(self) -> None:
        self.process.communicate()
