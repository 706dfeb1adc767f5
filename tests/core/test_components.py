"""Principal components and partial least squares against their definitions and against pls."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import load_answers
from scipy.linalg import hadamard

import pyregs as r
from pyregs._core.components import ComponentSettings, fit_components

pytestmark = pytest.mark.parametrize("method", ["pcr", "plsr"])


def run_fit(x, y, **settings):
    return fit_components(x, y, ComponentSettings(**settings))


def make_problem(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return x, x @ rng.normal(size=p) + rng.normal(size=n)


def compute_slopes_by_deflation(x, y, method, ncomp):
    """Run the textbook algorithm, which projects each score out of x in turn."""
    centered = x - x.mean(axis=0)
    deflated = centered
    weights = []
    slopes = []
    for _ in range(ncomp):
        weight = (
            deflated.T @ y
            if method == "plsr"
            else np.linalg.svd(deflated, full_matrices=False)[2][0]
        )
        weights.append(weight / np.linalg.norm(weight))
        score = deflated @ weight
        deflated = deflated - np.outer(score, score @ deflated) / (score @ score)
        basis = np.transpose(weights)
        slopes.append(basis @ np.linalg.lstsq(centered @ basis, y)[0])
    return np.transpose(slopes)


@pytest.mark.parametrize(("n", "p"), [(60, 8), (200, 70), (40, 300), (9, 9)])
def test_components_match_deflation_algorithm(method, n, p):
    x, y = make_problem(n, p)
    fit = run_fit(x, y, method=method, ncomp=6)
    assert_allclose(fit.slopes, compute_slopes_by_deflation(x, y, method, 6), atol=1e-10)
    residuals = (y - fit.y_mean)[:, None] - (x - fit.x_means) @ fit.slopes
    assert_allclose(fit.rss, [n * y.var(), *(residuals**2).sum(axis=0)], rtol=1e-9)


@pytest.mark.parametrize(("n", "p"), [(60, 8), (400, 60), (12, 30), (50, 200)])
def test_components_beyond_rank_give_minimum_norm_solution(method, n, p):
    x, y = make_problem(n, p)
    x[:, 1] = x[:, 0]
    x[:, 3] = x[:, 2] + x[:, 4]
    x[:, 5] = 0.3
    x[1] = x[0]
    x[1, 5] = 0.1 + 0.2
    fit = run_fit(x, y, method=method, ncomp=p + 2)
    expected, _, rank, _ = np.linalg.lstsq(x - x.mean(axis=0), y, rcond=1e-10)
    assert_allclose(fit.slopes[:, rank - 1 :].T, np.tile(expected, (p + 3 - rank, 1)), atol=1e-9)
    assert fit.rss.shape == (p + 3,)


@pytest.mark.parametrize("max_exponent", [3, 8, 100])
def test_unscaled_components_are_accurate_for_graded_columns(method, max_exponent):
    x, y = make_problem(50, 7)
    units = np.logspace(-max_exponent, max_exponent, 7)[[3, 0, 6, 2, 5, 1, 4]]
    fit = run_fit(x * units, y, method=method, ncomp=7)
    expected = np.linalg.lstsq(x - x.mean(axis=0), y)[0]
    assert_allclose(fit.slopes[:, -1] * units, expected, rtol=1e-8)


def test_components_of_raw_powers_reach_least_squares(method):
    t = np.linspace(1, 3, 50)
    x = t[:, None] ** np.arange(1, 9)
    y = np.sin(5 * t)
    expected = np.polynomial.Legendre.fit(t, y, 8)(t) - y
    fit = run_fit(x, y, method=method, ncomp=8, scale=True)
    assert fit.rss[-1] == pytest.approx(expected @ expected, rel=1e-6)


@pytest.mark.parametrize("scale", [True, False])
def test_components_are_invariant_to_units_offsets_and_column_order(method, scale):
    x, y = make_problem(30, 7)
    x = np.round(x * 64) / 64
    units = 2.0 ** (np.linspace(-498, 498, 7) if scale else np.full(7, -498))
    transformed = ((x + 1.7e9) * units)[:, ::-1]
    transformed.flags.writeable = False
    expected = run_fit(x, y, method=method, ncomp=5, scale=scale)
    fit = run_fit(transformed, y * 1e-140, method=method, ncomp=5, scale=scale)
    assert_allclose(fit.slopes[::-1] * units[:, None] * 1e140, expected.slopes, rtol=1e-9)


def test_components_handle_degenerate_problems(method):
    x = np.array([[1.0, 5], [3, 5]])
    y = np.array([2.0, 8])
    options = {"method": method, "ncomp": 2, "scale": True}
    assert_allclose(run_fit(x, y, **options).slopes, [[3, 3], [0, 0]])
    for columns, response in (x[:1], y[:1]), (x, np.ones(2)), (x[:, 1:], y):
        assert not run_fit(columns, response, **options).slopes.any()
    x = hadamard(8)[:, 1:5] * 1.0
    fit = run_fit(x, x @ [1, 2, 0, 3], method=method, ncomp=4)
    assert_allclose(fit.slopes[:, -1], [1, 2, 0, 3], atol=1e-13)


@pytest.mark.parametrize("case", ["plain", "scaled", "uncentered", "wide"])
def test_components_match_pls(method, case):
    expected = load_answers("components")[method][case]
    cars = r.data("mtcars").to_numpy()
    cars = cars[:8] if case == "wide" else cars
    options = {"scale": case != "plain", "center": case != "uncentered"}
    fit = run_fit(cars[:, 1:], cars[:, 0], method=method, ncomp=5, **options)
    signs = np.sign((fit.loadings * expected["loadings"]).sum(axis=0)) if method == "pcr" else 1
    for field in ("loadings", "projection"):
        assert_allclose(getattr(fit, field) * signs, expected[field], atol=1e-9)
    for field in ("slopes", "x_variance", "x_total"):
        assert_allclose(getattr(fit, field), expected[field], rtol=1e-8)
    assert_allclose(fit.rss[1:], expected["rss"], rtol=1e-9)
