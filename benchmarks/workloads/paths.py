"""Subsets, lars, components, ridge and loess."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import cross_decomposition, decomposition, linear_model

import pyregs as r
from benchmarks.problems import HITTERS, format_shape, simulate_problem
from benchmarks.workload import Workload

COMPARED_KNOT = 20
COMPONENT_COUNT = 20
RIDGE_LAMBDAS = np.logspace(-2, 4, 100)


def iter_workloads() -> Iterator[Workload]:
    yield from iter_subset_workloads()
    yield from iter_lars_workloads()
    yield from iter_component_workloads()
    yield from iter_ridge_workloads()
    yield from iter_loess_workloads()


def search_subsets(method, nvmax, problem):
    return r.summary(r.regsubsets(problem.x, problem.y, nvmax=nvmax, method=method)).rss


def iter_subset_workloads() -> Iterator[Workload]:
    medium_problem = partial(simulate_problem, 700, 33, 0.7, signals=6)
    large_problem = partial(simulate_problem, 3_000, 200, 0.4)
    for name, make_problem, method, nvmax in [
        ("Hitters", HITTERS, "exhaustive", 19),
        ("700 x 33, all sizes †", medium_problem, "exhaustive", 33),
        ("forward, 3,000 x 200, 50 sizes †", large_problem, "forward", 50),
    ]:
        yield Workload(
            "regsubsets",
            name,
            make_problem,
            partial(search_subsets, method, nvmax),
            f'summary(regsubsets(x, y, nvmax = {nvmax}, method = "{method}", '
            "really.big = TRUE))$rss",
            np.asarray,
            "result",
        )
    yield Workload(
        "regsubsets",
        "1,000 x 60, all sizes (R does not finish)",
        partial(simulate_problem, 1_000, 60, 0.5, signals=10),
        partial(search_subsets, "exhaustive", 60),
        "",
        np.asarray,
        "",
        measures_memory=True,
    )


def run_sklearn_lars(problem, fit):
    centered = problem.x - problem.x.mean(axis=0)
    norms = np.linalg.norm(centered, axis=0)
    _, _, slopes = linear_model.lars_path(
        centered / norms, problem.y - problem.y.mean(), Gram="auto", method="lasso", max_iter=5000
    )
    return slopes[:, COMPARED_KNOT] / norms


def run_cv_lars(problem):
    r.set_seed(1)
    return r.cv_lars(problem.x, problem.y)


def iter_lars_workloads() -> Iterator[Workload]:
    yield Workload(
        "lars",
        format_shape(1_500, 250, 0.5),
        partial(simulate_problem, 1_500, 250, 0.5),
        lambda problem: r.lars(problem.x, problem.y),
        "lars(x, y)",
        lambda fit: r.coef(fit).iloc[COMPARED_KNOT],
        f"coef(result)[{COMPARED_KNOT + 1}, ]",
        peers={"scikit-learn": run_sklearn_lars},
    )
    yield Workload(
        "lars",
        "cv_lars, Hitters",
        HITTERS,
        run_cv_lars,
        "set.seed(1); cv.lars(x, y, plot.it = FALSE)",
        lambda result: result.cv,
        "result$cv",
    )


def run_sklearn_pcr(problem, fit):
    pca = decomposition.PCA(COMPONENT_COUNT, svd_solver="covariance_eigh")
    regression = linear_model.LinearRegression().fit(pca.fit_transform(problem.x), problem.y)
    return regression.coef_ @ pca.components_


def run_sklearn_plsr(problem, fit):
    regression = cross_decomposition.PLSRegression(COMPONENT_COUNT, scale=False)
    return regression.fit(problem.x, problem.y).coef_


def fit_components(function, problem):
    return function(problem.x, problem.y, ncomp=COMPONENT_COUNT)


def run_validated_plsr(problem):
    r.set_seed(1)
    return r.plsr(problem.x, problem.y, scale=True, validation="CV")


def iter_component_workloads() -> Iterator[Workload]:
    make_problem = partial(simulate_problem, 6_000, 180, 0.6)
    for function, run_peer in [(r.pcr, run_sklearn_pcr), (r.plsr, run_sklearn_plsr)]:
        yield Workload(
            function.__name__,
            f"6,000 x 180, {COMPONENT_COUNT} components †",
            make_problem,
            partial(fit_components, function),
            f"{function.__name__}(y ~ x, {COMPONENT_COUNT})",
            r.coef,
            "coef(result)",
            peers={"scikit-learn": run_peer},
        )
    yield Workload(
        "plsr",
        "Hitters, cross-validated",
        HITTERS,
        run_validated_plsr,
        'set.seed(1); plsr(y ~ x, scale = TRUE, validation = "CV")',
        r.MSEP,
        'MSEP(result, "CV")$val',
    )
    yield Workload(
        "prcomp",
        "6,000 x 180, scaled",
        make_problem,
        lambda problem: r.prcomp(problem.x, scale=True),
        "prcomp(x, scale. = TRUE)",
        lambda fit: fit.sdev,
        "result$sdev",
    )


def run_sklearn_ridge(problem, fit):
    scales = problem.x.std(axis=0)
    responses = np.tile(problem.y[:, None], len(RIDGE_LAMBDAS))
    regression = linear_model.Ridge(RIDGE_LAMBDAS, solver="svd").fit(problem.x / scales, responses)
    return (regression.coef_ / scales).ravel(order="F")


def iter_ridge_workloads() -> Iterator[Workload]:
    for n, p, is_untuned in [(50, 7, False), (20_000, 100, True)]:
        yield Workload(
            "lm_ridge",
            format_shape(n, p, 0.5, is_untuned),
            partial(simulate_problem, n, p, 0.5),
            lambda problem: r.lm_ridge(problem.x, problem.y, lambda_=RIDGE_LAMBDAS),
            "lm.ridge(y ~ x, lambda = 10^seq(-2, 4, length = 100))",
            lambda fit: r.coef(fit).iloc[:, 1:],
            "coef(result)[, -1]",
            peers={"scikit-learn": run_sklearn_ridge},
        )


def iter_loess_workloads() -> Iterator[Workload]:
    for n in (200, 20_000):
        yield Workload(
            "loess",
            f"{n:,} rows",
            partial(simulate_problem, n, 1, 0),
            lambda problem: r.loess("y ~ V1", problem.frame),
            "loess(y ~ V1, d)",
            lambda fit: np.append(r.fitted(fit), fit.s),
            "c(fitted(result), result$s)",
            measures_memory=n > 200,
        )
