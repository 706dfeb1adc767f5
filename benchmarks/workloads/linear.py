"""lm, glm, glm_nb, rlm and step."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import linear_model

import pyregs as r
from benchmarks.problems import Problem, format_shape, simulate_problem
from benchmarks.workload import Workload


def iter_workloads() -> Iterator[Workload]:
    yield _build_small_lm_workload("state.x77", "state", "Life.Exp")
    yield _build_small_lm_workload("Credit", "Credit", "Balance")
    yield from _iter_large_lm_workloads()
    yield from _iter_method_workloads()
    yield from _iter_default_workloads()
    yield from _iter_glm_workloads()
    yield from _iter_step_workloads()


def _fit_sklearn(model, problem):
    model.fit(problem.x, problem.y)
    return np.append(model.intercept_, model.coef_)


def _fit_statsmodels_glm(family, problem, fit):
    return sm.GLM(problem.y, sm.add_constant(problem.x), family).fit().params


def _build_fit_workload(area, name, make_problem, run, r_code, **fields):
    """Return a workload whose answer is the coefficients."""
    return Workload(area, name, make_problem, run, r_code, r.coef, "coef(result)", **fields)


def _build_small_lm_workload(name, r_name, response):
    table = r.data(name)
    # statsmodels' formulas take neither dots in names nor a dot for the other columns.
    plain_table = table.rename(columns=lambda column: column.replace(".", ""))
    plain_response = response.replace(".", "")
    plain_formula = f"{plain_response} ~ {' + '.join(plain_table.columns.drop(plain_response))}"
    formula = f"{response} ~ ."
    return Workload(
        "lm",
        name,
        None,
        lambda _: r.lm(formula, table),
        f"lm({formula}, {r_name})",
        r.fitted,
        "fitted(result)",
        peers={"statsmodels": lambda *_: smf.ols(plain_formula, plain_table).fit().fittedvalues},
    )


def _iter_large_lm_workloads():
    peers = {
        "statsmodels": lambda problem, _: (
            sm.OLS(problem.y, sm.add_constant(problem.x)).fit().params
        ),
        "scikit-learn": lambda problem, _: _fit_sklearn(linear_model.LinearRegression(), problem),
    }
    for shape in [(1_000_000, 20, 0.5), (4_000, 700, 0.6, True), (40_000, 8, 0.2, True)]:
        yield _build_fit_workload(
            "lm",
            format_shape(*shape),
            partial(simulate_problem, *shape[:3]),
            lambda problem: r.lm("y ~ .", problem.frame),
            "lm(y ~ ., d)",
            peers=peers,
        )
    formula = "y ~ cut(V1, c(-9, -1, 0, 1, 9)) * V2 + poly(V3, 4) + ns(V4, 5)"
    yield _build_fit_workload(
        "lm",
        "a factor, poly and ns, 200,000 rows †",
        partial(simulate_problem, 200_000, 4, 0.3),
        lambda problem: r.lm(formula, problem.frame),
        f"lm({formula}, d)",
    )
    yield _build_fit_workload(
        "lm",
        f"rlm, {format_shape(50_000, 20, 0.4, True)}",
        partial(simulate_problem, 50_000, 20, 0.4),
        lambda problem: r.rlm("y ~ .", problem.frame),
        "MASS::rlm(y ~ ., d)",
    )


def _iter_method_workloads():
    make_problem = partial(simulate_problem, 1_000_000, 20, 0.5)
    prepare = (lambda problem: (problem, r.lm("y ~ .", problem.frame)), "fit <- lm(y ~ ., d)")
    yield Workload(
        "methods",
        "summary of lm, 1,000,000 x 20",
        make_problem,
        lambda prepared: r.summary(prepared[1]).coefficients,
        "summary(fit)",
        lambda table: table["Std. Error"],
        "coef(result)[, 2]",
        prepare=prepare,
    )
    yield Workload(
        "methods",
        "predict of lm, 1,000,000 x 20",
        make_problem,
        lambda prepared: r.predict(prepared[1], prepared[0].frame),
        "predict(fit, d)",
        np.asarray,
        "result",
        prepare=prepare,
    )


def _iter_default_workloads():
    table = r.data("Default")
    yield _build_fit_workload(
        "glm",
        "Default",
        None,
        lambda _: r.glm("default ~ .", "binomial", table),
        "glm(default ~ ., binomial, Default)",
    )
    yield Workload(
        "glm",
        "profile limits, Default",
        None,
        lambda _: r.confint(r.glm("default ~ .", "binomial", table)),
        "suppressMessages(confint(glm(default ~ ., binomial, Default)))",
        np.asarray,
        "result",
        tolerance=1e-3,
    )


def _simulate_gamma_problem(n, p, rho, is_count=False):
    """Simulate a gamma response with shape 3 and a log link, or Poisson counts with those means."""
    problem = simulate_problem(n, p, rho)
    rng = np.random.default_rng([n, p, 1])
    y = np.exp(1 + problem.x @ rng.normal(0, 0.1, p)) * rng.gamma(3, 1 / 3, n)
    return Problem(problem.x, rng.poisson(y).astype(float) if is_count else y)


def _build_glm_workload(name, make_problem, family, r_family, peer_family, sklearn_model=None):
    peers = {"statsmodels": partial(_fit_statsmodels_glm, peer_family)}
    if sklearn_model is not None:
        sklearn_model.set_params(solver="newton-cholesky", tol=1e-8)
        peers["scikit-learn"] = lambda problem, _: _fit_sklearn(sklearn_model, problem)
    return _build_fit_workload(
        "glm",
        name,
        make_problem,
        lambda problem: r.glm("y ~ .", family, problem.frame),
        f"glm(y ~ ., {r_family}, d)",
        peers=peers,
    )


def _iter_glm_workloads():
    yield _build_glm_workload(
        f"binomial, {format_shape(200_000, 25, 0.4, True)}",
        partial(simulate_problem, 200_000, 25, 0.4, "binomial"),
        r.binomial,
        "binomial",
        sm.families.Binomial(),
        linear_model.LogisticRegression(alpha=0),
    )
    yield _build_glm_workload(
        f"poisson, {format_shape(3_000, 150, 0.4)}",
        partial(simulate_problem, 3_000, 150, 0.4, "poisson"),
        r.poisson,
        "poisson",
        sm.families.Poisson(),
        linear_model.PoissonRegressor(alpha=0),
    )
    yield _build_glm_workload(
        f"probit, {format_shape(150_000, 20, 0.4)}",
        partial(simulate_problem, 150_000, 20, 0.4, "binomial"),
        r.binomial("probit"),
        'binomial("probit")',
        sm.families.Binomial(sm.families.links.Probit()),
    )
    yield _build_glm_workload(
        f"Gamma, {format_shape(150_000, 20, 0.4)}",
        partial(_simulate_gamma_problem, 150_000, 20, 0.4),
        r.Gamma("log"),
        'Gamma("log")',
        sm.families.Gamma(sm.families.links.Log()),
    )
    yield _build_fit_workload(
        "glm",
        f"glm_nb, {format_shape(20_000, 10, 0.4)}",
        partial(_simulate_gamma_problem, 20_000, 10, 0.4, is_count=True),
        lambda problem: r.glm_nb("y ~ .", problem.frame),
        "MASS::glm.nb(y ~ ., d)",
        tolerance=1e-6,
    )


def _iter_step_workloads():
    yield _build_fit_workload(
        "step",
        "2,000 x 40",
        partial(simulate_problem, 2_000, 40, 0.5, signals=10),
        lambda problem: r.step(r.lm("y ~ .", problem.frame), trace=0),
        "step(lm(y ~ ., d), trace = 0)",
    )
    yield _build_fit_workload(
        "step",
        "binomial, 1,500 x 15 †",
        partial(simulate_problem, 1_500, 15, 0.3, "binomial", 5),
        lambda problem: r.step(r.glm("y ~ .", "binomial", problem.frame), trace=0),
        "step(glm(y ~ ., binomial, d), trace = 0)",
    )
