"""The lars paths against their optimality conditions and against R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import load_answers
from scipy.linalg import hadamard

import pyregs as r
from pyregs._core.lars import LarsSettings, compute_lars_path

VARIANTS = ["lasso", "lar", "forward.stagewise", "stepwise"]
DESIGNS = ["correlated", "wide", "dependent", "binary", "orthogonal", "powers", "outlier"]


def run_lars(x, y, **settings):
    return compute_lars_path(x, y, LarsSettings(**settings))


def make_problem(design, seed):
    rng = np.random.default_rng(seed)
    n, p = {"wide": (15, 40), "binary": (8, 12)}.get(design, (40, 9))
    x = rng.normal(size=(n, p)) + 2 * rng.normal(size=(n, 1))
    if design == "dependent":
        x[:, 2] = x[:, 0] + x[:, 1]
        x[:, 4] = -x[:, 3]
        x[:, 6] = 0.3
        x[:, 8] = x[:, 0]
    elif design == "binary":
        return rng.integers(2, size=(n, p)) * 1.0, rng.integers(3, size=n) * 1.0
    elif design == "orthogonal":
        x = hadamard(16)[:, 1:10] * 1.0
        return x, x @ rng.integers(-2, 3, size=9)
    elif design == "powers":
        x = rng.uniform(1, 3, size=(n, 1)) ** np.arange(1, 9)
        return x, np.sin(3 * x[:, 0]) + rng.normal(size=n) / 10
    y = x @ rng.normal(size=p) + rng.normal(size=n)
    if design == "outlier":
        x[0] *= 1e7
    return x, y


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_lars_knots_satisfy_optimality_conditions(variant, design, seed):
    x, y = make_problem(design, seed)
    path = run_lars(x, y, variant=variant, normalize=seed % 2 == 0, intercept=seed % 3 > 0)
    z = (x - path.x_means) / path.norms
    slopes = path.slopes * path.norms[:, None]
    residuals = (y - path.y_mean)[:, None] - z @ slopes
    correlations = z.T @ residuals
    lambdas = np.append(path.lambdas, 0)
    # The rounding error of a correlation is relative to the terms of the residual.
    norms = np.linalg.norm(z, axis=0)
    scale = np.linalg.norm(y) + norms @ np.abs(slopes)
    tolerance = 1e-11 * np.outer(norms + 1e-3, scale)
    assert (np.abs(correlations) <= lambdas + tolerance).all()
    assert (np.abs(np.linalg.norm(residuals, axis=0) - np.sqrt(path.rss)) <= 1e-12 * scale).all()
    if variant == "lasso":
        assert (np.abs(correlations - lambdas * np.sign(slopes)) <= tolerance)[slopes != 0].all()
    elif variant == "lar":
        assert (np.abs(correlations) >= lambdas - tolerance)[slopes != 0].all()
    elif variant == "stepwise":
        assert (np.abs(correlations) <= tolerance)[slopes != 0].all()
    else:
        step_signs = np.sign(np.diff(slopes))
        violations = np.abs(correlations[:, :-1] - path.lambdas * step_signs)
        assert (violations <= tolerance[:, :-1])[step_signs != 0].all()
    changes = [sum(1 if entered else -1 for _, entered in step) for step in path.actions]
    assert np.diff(path.df).tolist() == changes
    assert all(path.actions)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("y_unit", [1e-140, 1e140])
def test_lars_is_invariant_to_units_offsets_and_column_order(variant, y_unit):
    x, y = make_problem("correlated", 1)
    x = np.round(x * 64) / 64
    units = np.logspace(-150, 150, 9)
    transformed = x * units
    transformed[:, 4] += 1.7e9
    transformed.flags.writeable = False
    expected = run_lars(x, y, variant=variant)
    path = run_lars(transformed[:, ::-1], y * y_unit, variant=variant)
    assert_allclose(path.slopes[::-1] * units[:, None] / y_unit, expected.slopes, rtol=1e-9)
    assert_allclose(path.lambdas / y_unit, expected.lambdas, rtol=1e-9)


@pytest.mark.parametrize("variant", VARIANTS)
def test_unnormalized_lars_reaches_least_squares_in_extreme_units(variant):
    x, y = make_problem("correlated", 2)
    units = np.logspace(-150, 150, 9)
    path = run_lars(x * units, y, variant=variant, normalize=False)
    expected = np.linalg.lstsq(x - x.mean(axis=0), y)[0]
    assert_allclose(path.slopes[:, -1] * units, expected, rtol=1e-10)


@pytest.mark.parametrize("variant", VARIANTS)
def test_lars_excludes_duplicate_and_constant_columns(variant):
    x, y = make_problem("correlated", 3)
    x[:, 0] += 1.7e9
    extra = np.column_stack([x, x[:, 1:], np.resize([0.3, 0.1 + 0.2], len(y))])
    expected = run_lars(x, y, variant=variant)
    path = run_lars(extra, y, variant=variant)
    assert path.actions == expected.actions
    assert_allclose(path.slopes[:9], expected.slopes, rtol=1e-9)


@pytest.mark.parametrize("variant", VARIANTS)
def test_lars_handles_one_or_two_rows(variant):
    x = np.array([[1.0], [3]])
    y = np.array([2.0, 8])
    assert_allclose(run_lars(x, y, variant=variant).slopes, [[0, 3]])
    for path in run_lars(x[:1], y[:1], variant=variant), run_lars(x, np.ones(2), variant=variant):
        assert (path.actions, path.slopes.tolist(), path.rss.tolist()) == ((), [[0]], [0])


@pytest.mark.parametrize("variant", ["lasso", "forward.stagewise"])
def test_lars_completes_path_on_nearly_collinear_columns(variant):
    rng = np.random.default_rng(2)
    x = np.exp(-40 * (rng.random((100, 1)) - np.linspace(0, 1, 80)) ** 2)
    path = run_lars(x, rng.normal(size=100), variant=variant)
    assert path.lambdas[-1] < 1e-10 * path.lambdas[0]
    assert (np.diff(path.rss) <= 1e-12 * path.rss[0]).all()


def test_lars_adds_tied_columns_in_one_step():
    x = hadamard(8)[:, 1:4] * 1.0
    assert run_lars(x, x @ [1, -1, 0.5]).actions == (((0, True), (1, True)), ((2, True),))


def test_max_steps_truncates_path():
    x, y = make_problem("wide", 0)
    assert_allclose(run_lars(x, y, max_steps=4).slopes, run_lars(x, y).slopes[:, :5])


@pytest.mark.parametrize("case", ["diabetes", "raw", "no_intercept", "wide"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_lars_matches_r(variant, case):
    expected = load_answers("lars")[variant][case]
    if case == "diabetes":
        data = r.data("diabetes").to_numpy()
    else:
        # The response moves to the last column.
        data = np.roll(r.data("mtcars").to_numpy(), -1, axis=1)
    if case == "wide":
        data = data[[0, 4, 7, 16, 19, 28, 29]]
    options = {"normalize": case != "raw", "intercept": case != "no_intercept"}
    path = run_lars(data[:, :-1], data[:, -1], variant=variant, **options)
    actions = [{j + 1 if entered else -j - 1 for j, entered in step} for step in path.actions]
    assert actions == [set(step) for step in expected["actions"]]
    assert_allclose(path.slopes.T, expected["slopes"], rtol=1e-7, atol=1e-10)
    for field in ("lambdas", "rss", "df", "norms"):
        assert_allclose(getattr(path, field), expected[field], rtol=1e-7, atol=1e-12)
