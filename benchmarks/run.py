"""Time pyregs beside R and the Python peers on the same data, and check that the answers agree."""

import argparse
import importlib
import json
import os
import pkgutil
import re
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import pyregs
from benchmarks import peers, workloads
from benchmarks.timing import RProcess, measure_time

RESULTS_FILE = Path(__file__).parent / "results.json"
ADELIE_TIMEOUT_SECONDS = 20
MAX_KKT_VIOLATION = 1e-8
SAMPLE_R_PATH = """with(list(count = length(result$lambda)), {
  indices <- c(count %/% 3 + 1, (2 * count) %/% 3 + 1, count)
  rbind(result$lambda[indices], as.matrix(coef(result)[, indices]))
})"""


def iter_workloads(module_names):
    for name in module_names or [info.name for info in pkgutil.iter_modules(workloads.__path__)]:
        yield from importlib.import_module(f"benchmarks.workloads.{name}").iter_workloads()


def compute_difference(actual, expected):
    """Two paths may end at different lambdas, so compare their common prefix."""
    actual = np.asarray(actual, dtype=float).ravel(order="F")
    expected = np.asarray(expected, dtype=float).ravel(order="F")
    size = min(len(actual), len(expected))
    return float(np.abs(actual[:size] - expected[:size]).max() / np.abs(expected).max())


def time_adelie(python, directory, workload, problem, fit):
    file = directory / "adelie.npz"
    np.savez(file, x=problem.x, y=problem.y, lambdas=fit.lambda_, **workload.adelie)
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [python, peers.__file__, file]
    try:
        subprocess.run(command, env=environment, timeout=ADELIE_TIMEOUT_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        return {"seconds": None, "error": None}
    with np.load(file) as output:
        error = workload.compute_violation(problem, output["fits"])
        return {"seconds": float(output["seconds"]), "error": error}


def time_peer(peer, workload, problem, result):
    with threadpool_limits(1):
        seconds, answer = measure_time(lambda: peer(problem, result))
    if workload.compute_violation:
        return {"seconds": seconds, "error": workload.compute_violation(problem, answer)}
    error = compute_difference(answer, workload.extract_answer(result))
    return {"seconds": seconds, "error": error}


def time_r(process, workload, problem, uses_cpu_time):
    r_setup = workload.prepare[1] if workload.prepare else "NULL"
    if problem:
        process.load_problem(problem)
        if re.search(r"\bd\b", workload.r_code):
            process.run_code("d")  # Building the frame is not part of the timed job.
    process.run_code(f"{r_setup}; gc()")
    return process.measure_time(workload.r_code, uses_cpu_time)


def compare_answers(workload, problem, result, process):
    expected = process.read_numbers(workload.r_answer)
    difference = compute_difference(workload.extract_answer(result), expected)
    row = {"difference": difference, "agrees": difference <= workload.tolerance}
    if workload.compute_violation:
        path = np.vstack([result.lambda_, pyregs.coef(result).to_numpy()])
        r_path = process.read_numbers(SAMPLE_R_PATH).reshape(3, -1).T
        row["pyregs_error"] = workload.compute_violation(problem, path)
        row["R_error"] = workload.compute_violation(problem, r_path)
        row["agrees"] &= row["pyregs_error"] <= MAX_KKT_VIOLATION
    return row


def measure_peak_megabytes(call):
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def measure_workload(workload, r_processes, options):
    problem = workload.make_problem() if workload.make_problem else None
    argument = workload.prepare[0](problem) if workload.prepare else problem
    row = {"area": workload.area, "name": workload.name, "peers": {}}
    for threads, process in r_processes.items():
        with threadpool_limits(1 if threads == "one" else None):
            seconds, result = measure_time(lambda: workload.run(argument), options.quick)
        row[f"pyregs_{threads}"] = seconds
        if workload.r_code:
            row[f"R_{threads}"] = time_r(process, workload, problem, options.quick)
    process = r_processes["one"]
    if workload.r_code:
        row |= compare_answers(workload, problem, result, process)
    if options.quick:
        return row
    if workload.accurate_r_code:
        row["R_accurate"] = process.measure_time(workload.accurate_r_code)
    for name, peer in workload.peers.items():
        row["peers"][name] = time_peer(peer, workload, problem, result)
    if options.adelie and workload.adelie:
        row["peers"]["adelie"] = time_adelie(
            options.adelie, process.directory, workload, problem, result
        )
    if workload.measures_memory:
        row["megabytes"] = measure_peak_megabytes(lambda: workload.run(argument))
    return row


def print_row(key, row):
    line = f"{key:66} {1000 * row['pyregs_one']:9.2f} ms"
    if "R_one" in row:
        line += f" {row['R_one'] / row['pyregs_one']:7.2f}x R"
    if not row.get("agrees", True):
        line += f"  DISAGREES {row}"
    print(line, flush=True)


def save_row(key, row):
    rows = json.loads(RESULTS_FILE.read_text()) if RESULTS_FILE.exists() else {}
    RESULTS_FILE.write_text(json.dumps(rows | {key: row}))


def parse_options():
    parser = argparse.ArgumentParser("python -m benchmarks.run", description=__doc__)
    parser.add_argument("modules", nargs="*", help="modules of benchmarks/workloads (default: all)")
    parser.add_argument("-k", "--pattern", default="", help="run the workloads that match this")
    parser.add_argument("--quick", action="store_true", help="CPU time on one thread; no peers")
    parser.add_argument("--adelie", metavar="PYTHON", help="an interpreter that has adelie")
    parser.add_argument("--save", action="store_true", help="update results.json, for the report")
    return parser.parse_args()


def main():
    options = parse_options()
    has_disagreement = False
    with tempfile.TemporaryDirectory() as directory:
        r_processes = {"one": RProcess(Path(directory), 1)}
        if not options.quick:
            r_processes["all"] = RProcess(Path(directory), None)
        for workload in iter_workloads(options.modules):
            key = f"{workload.area}: {workload.name}"
            if not re.search(options.pattern, key):
                continue
            row = measure_workload(workload, r_processes, options)
            print_row(key, row)
            has_disagreement |= not row.get("agrees", True)
            if options.save:
                save_row(key, row)
        for process in r_processes.values():
            process.close_process()
    return int(has_disagreement)


if __name__ == "__main__":
    raise SystemExit(main())
