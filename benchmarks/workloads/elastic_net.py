"""glmnet and cv_glmnet on dense data: bundled, realistic, and large Gaussian."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import pyregs as r
from benchmarks import peers, realistic
from benchmarks.optimality import build_violation_check
from benchmarks.problems import HITTERS, Problem, format_shape, load_problem, simulate_problem
from benchmarks.workload import Workload

FOLD_COUNT = 10
COMPARED_LAMBDAS = 40  # Beyond these, R's default tolerance visibly changes the CV error.
R_DEFAULT_TOLERANCE = 0.02
ACCURATE_CONTROL = "control = list(thresh = 1e-21, maxit = 1e7)"
DIABETES = partial(load_problem, "diabetes", "y")
SIMULATORS = {
    "measurements": realistic.simulate_measurements,
    "spectra": realistic.simulate_spectra,
    "genotypes": realistic.simulate_genotypes,
    "heavy tails": realistic.simulate_heavy_tails,
    "factors": realistic.simulate_factors,
}

type NamedProblem = tuple[str, Callable[[], Problem]]


def iter_workloads() -> Iterator[Workload]:
    yield from _iter_gaussian_workloads()
    yield from _iter_likelihood_workloads()
    yield from _iter_cv_workloads()
    yield from _iter_method_workloads()


def _iter_gaussian_workloads() -> Iterator[Workload]:
    for problem in (
        ("Hitters", HITTERS),
        ("diabetes", DIABETES),
        _describe_realistic("measurements", 325, 24),
        _describe_realistic("measurements", 88, 2_550),
    ):
        yield _build_path_workload("lasso", problem, has_peers=True, has_accurate_r=True)
    yield _build_path_workload("lasso", _describe_realistic("genotypes", 250, 5_200))
    for shape in ((100_000, 100, 0.5), (5_000, 1_000, 0.5), (200, 20_000, 0.5)):
        problem = _describe_gaussian(*shape)
        yield _build_path_workload("lasso", problem, has_peers=True, has_accurate_r=True)
    workload = _build_path_workload("lasso", _describe_gaussian(1_000, 10_000, 0.5))
    workload.measures_memory = True
    yield workload
    for area, alpha in (("elastic net", 0.5), ("ridge", 0.0)):
        for shape in ((30_000, 250, 0.3), (100, 2_000, 0)):
            yield _build_path_workload(area, _describe_gaussian(*shape), alpha=alpha)


def _iter_likelihood_workloads() -> Iterator[Workload]:
    for family, kind, n, size, has_accurate_r in (
        ("binomial", "measurements", 325, 24, True),
        ("binomial", "measurements", 88, 2_550, True),
        ("binomial", "factors", 1_550, 30, False),
        ("poisson", "spectra", 118, 610, False),
        ("multinomial", "factors", 1_550, 30, False),
        ("multinomial", "heavy tails", 395, 120, False),
        ("multinomial", "spectra", 820, 290, False),
    ):
        problem = _describe_realistic(kind, n, size, family)
        yield _build_path_workload(family, problem, family, has_accurate_r=has_accurate_r)
    for family, shape in (
        ("binomial", (100_000, 100, 0.5)),
        ("binomial", (200, 20_000, 0.5)),
        ("poisson", (2_500, 600, 0.65)),
        ("multinomial", (5_000, 50, 0.4)),
    ):
        yield _build_path_workload(family, _describe_gaussian(*shape, family), family)


def _iter_cv_workloads() -> Iterator[Workload]:
    yield _build_cv_workload(("Hitters", HITTERS))
    yield _build_cv_workload(("Hitters, thresh=1e-7", HITTERS), thresh=1e-7)
    for kind, n, p in (
        ("measurements", 325, 24),
        ("measurements", 372, 352),
        ("measurements", 125, 7_800),
        ("spectra", 82, 410),
    ):
        yield _build_cv_workload(_describe_realistic(kind, n, p))
    yield _build_cv_workload(_describe_gaussian(30_000, 250, 0.3))
    name, make_problem = _describe_realistic("measurements", 155, 4_100, "binomial")
    yield _build_cv_workload((f"binomial, {name}", make_problem), "binomial")


def _iter_method_workloads() -> Iterator[Workload]:
    name, make_problem = _describe_gaussian(100_000, 100, 0.5)
    yield Workload(
        area="methods",
        name=f"predict of a path, {name}",
        make_problem=make_problem,
        prepare=(
            lambda problem: (r.glmnet(problem.x, problem.y), problem.x),
            "fit <- glmnet(x, y)",
        ),
        run=lambda arguments: r.predict(*arguments),
        r_code="predict(fit, x)",
        extract_answer=lambda predictions: np.asarray(predictions)[:, 20],
        r_answer="result[, 21]",
        tolerance=R_DEFAULT_TOLERANCE,
    )


def _describe_realistic(kind: str, n: int, size: int, family: str = "gaussian") -> NamedProblem:
    shape = f"{n:,} rows" if kind == "factors" else f"{n:,} x {size:,}"
    make_problem = partial(realistic.make_problem, SIMULATORS[kind], n, size, family)
    return f"{kind}, {shape} †", make_problem


def _describe_gaussian(n: int, p: int, rho: float, family: str = "gaussian") -> NamedProblem:
    return format_shape(n, p, rho), partial(simulate_problem, n, p, rho, family)


def _build_path_workload(
    area: str,
    named_problem: NamedProblem,
    family: str = "gaussian",
    alpha: float = 1.0,
    has_peers: bool = False,
    has_accurate_r: bool = False,
) -> Workload:
    name, make_problem = named_problem
    r_arguments = f'x, y, "{family}", alpha = {alpha}'
    workload = Workload(
        area=area,
        name=name,
        make_problem=make_problem,
        run=lambda problem: r.glmnet(problem.x, problem.y, family=family, alpha=alpha),
        r_code=f"glmnet({r_arguments})",
        extract_answer=lambda fit: fit.dev_ratio[1:],
        r_answer="result$dev.ratio[-1]",
        tolerance=R_DEFAULT_TOLERANCE,
    )
    if family != "multinomial":
        workload.compute_violation = build_violation_check(family, alpha)
    if has_accurate_r:
        workload.accurate_r_code = f"glmnet({r_arguments}, {ACCURATE_CONTROL})"
    if has_peers:
        workload.peers["scikit-learn"] = lambda problem, fit: peers.fit_sklearn_path(
            problem.x, problem.y, fit.lambda_, alpha
        )
        workload.adelie = {"family": family, "alpha": alpha, "group_size": 0}
    return workload


def _build_cv_workload(
    named_problem: NamedProblem, family: str = "gaussian", thresh: float | None = None
) -> Workload:
    def run_cv(problem: Problem) -> object:
        foldid = np.arange(len(problem.y)) % FOLD_COUNT
        return r.cv_glmnet(problem.x, problem.y, family=family, foldid=foldid, thresh=thresh)

    name, make_problem = named_problem
    return Workload(
        area="cv_glmnet",
        name=name,
        make_problem=make_problem,
        run=run_cv,
        r_code=f'cv.glmnet(x, y, family = "{family}", foldid = rep_len(1:{FOLD_COUNT}, length(y)))',
        extract_answer=lambda cv: np.asarray(cv.cvm)[:COMPARED_LAMBDAS],
        r_answer=f"result$cvm[1:{COMPARED_LAMBDAS}]",
        tolerance=R_DEFAULT_TOLERANCE,
    )
