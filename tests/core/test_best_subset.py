"""Subset searches against brute force, their definitions, and leaps."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recorded import load_answers
from scipy.linalg import hadamard

import pyregs as r
from pyregs._core.best_subset import exhaustive
from pyregs._core.best_subset.bounds import find_open_targets
from pyregs._core.best_subset.exhaustive import NodeBudget, search_exhaustively
from pyregs._core.best_subset.nodes import BACKWARD, build_root_batch
from pyregs._core.best_subset.ranking import Ranking
from pyregs._core.best_subset.search import SubsetSettings, search_subsets
from pyregs._core.linalg.unit_problem import build_unit_problem
from pyregs._exceptions import ConvergenceError

METHODS = ["exhaustive", "forward", "backward", "seqrep"]
KINDS = ["noise", "correlated", "dependent", "wide", "square", "ties", "exact", "powers", "outlier"]


def run_search(x, y, weights=None, progress=None, **settings):
    return search_subsets(x, y, weights, SubsetSettings(**settings), progress)


def make_problem(kind, seed, p=11):
    rng = np.random.default_rng(seed)
    n = {"wide": p - 3, "square": p + 1, "ties": 16}.get(kind, 40)
    x = rng.normal(size=(n, p))
    noise = rng.normal(size=n)
    beta = rng.normal(size=p)
    beta[rng.random(p) >= 0.6] = 0
    if kind == "noise":
        beta[:] = 0
    elif kind == "correlated":
        x = x @ rng.normal(size=(p, p)) + 3 * rng.normal(size=(n, 1))
        beta /= 10
    elif kind == "dependent":
        x[:, 2] = x[:, 0] + x[:, 1]
        x[:, 5] = -2 * x[:, 3]
        x[:, 7] = 0.3
        x = x[:, rng.permutation(p)]
    elif kind == "ties":
        x = hadamard(16)[:, 1 : p + 1] * 1.0
        beta = rng.integers(3, size=p)
        noise = hadamard(16)[:, -1]
    elif kind == "exact":
        noise = 0
    elif kind == "powers":
        x[:, :9] = rng.uniform(1, 3, size=(n, 1)) ** np.arange(1, 10)
        return x, np.sin(3 * x[:, 0]) + noise / 10
    elif kind == "outlier":
        x[0] *= 1e7
    return x, x @ beta + noise


def compute_residual_norms(x, y, models, weights=None, intercept=True):
    """Use the SVD. Each is relative to the null model, and infinite for dependent columns."""
    joined = np.column_stack([x, y])
    if intercept:
        joined = joined - joined[0]
        joined -= np.average(joined, axis=0, weights=weights)
    if weights is not None:
        joined *= np.sqrt(weights)[:, None]
    joined /= np.maximum(np.linalg.norm(joined, axis=0), 1e-300)
    u, singular, _ = np.linalg.svd(
        joined.T[np.array(models)].transpose(0, 2, 1), full_matrices=False
    )
    residuals = joined[:, -1] - np.einsum("mik,mk->mi", u, joined[:, -1] @ u)
    is_independent = (singular[:, -1] > 1e-13) & (len(models[0]) <= len(x))
    return np.where(is_independent, np.linalg.norm(residuals, axis=1), np.inf)


def assert_optimal(x, y, models, nvmax, nbest, force_in=(), force_out=(), **options):
    free = [j for j in range(x.shape[1]) if j not in (*force_in, *force_out)]
    assert len({tuple(model) for model in models}) == len(models)
    assert all(set(force_in) <= set(model) <= {*force_in, *free} for model in models)
    for size in range(len(force_in) + 1, min(nvmax, len(force_in) + len(free)) + 1):
        candidates = [(*force_in, *added) for added in combinations(free, size - len(force_in))]
        expected = np.sort(compute_residual_norms(x, y, candidates, **options))[:nbest]
        actual = [model for model in models if len(model) == size]
        assert len(actual) == np.isfinite(expected).sum()
        if actual:
            norms = np.sort(compute_residual_norms(x, y, actual, **options))
            assert_allclose(norms, expected[: len(actual)], rtol=1e-8, atol=1e-13)


def list_models(fit):
    return [np.flatnonzero(row).tolist() for row in fit.which]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_exhaustive_search_equals_brute_force(kind, seed):
    x, y = make_problem(kind, seed)
    rng = np.random.default_rng(seed)
    varying = rng.permutation(np.flatnonzero(np.ptp(x, axis=0))).tolist()
    options = [
        {"nvmax": 11, "nbest": 1},
        {"nvmax": 11, "nbest": 4, "weights": rng.uniform(0.1, 5, len(y))},
        {"nvmax": 9, "nbest": 2, "force_in": varying[:1], "force_out": varying[1:2]},
        {"nvmax": 4, "nbest": 3, "intercept": False},
    ][seed % 4]
    assert_optimal(x, y, list_models(run_search(x, y, **options)), **options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_exhaustive_search_is_optimal_from_poor_incumbents(kind, seed, monkeypatch):
    # Split the batches and use the dual bound, as a large search does.
    monkeypatch.setattr(exhaustive, "MAX_UNBOUNDED_WIDTH", 0)
    monkeypatch.setattr(exhaustive, "MAX_BATCH_SIZE", 600)
    x, y = make_problem(kind, 10 + seed)
    problem = build_unit_problem(x, y, None, True).compress_rows()
    nbest = 1 + seed % 3
    ranking = Ranking(problem, range(1, problem.max_rank + 1), nbest)
    for size in ranking.sizes if seed % 2 == 0 else ():
        ranking.record_model(range(size))
    search_exhaustively(ranking, NodeBudget(10**6))
    assert_optimal(x, y, ranking.get_models(), 11, nbest)


@pytest.mark.parametrize("seed", range(8))
def test_dual_bound_never_exceeds_true_cost(seed):
    x, y = make_problem("correlated" if seed else "noise", seed, p=9)
    problem = build_unit_problem(x, y, None, True)
    sizes = np.arange(1, 8)
    batch = build_root_batch(problem, np.arange(9)[None], 0, sizes, use_dual_bounds=True)
    nodes = batch.nodes
    response = nodes.views[0, BACKWARD, 0]
    rows = nodes.views[0, BACKWARD, 1:]
    errors = np.linalg.norm(rows, axis=1)[None]
    for column, fixed in product(range(9), [False, True]):
        models = [[s for s in combinations(range(9), k) if (column in s) == fixed] for k in sizes]
        costs = [compute_residual_norms(x, y, group).min() ** 2 - nodes.rss[0] for group in models]
        arguments = (
            errors,
            rows @ response / errors,
            np.multiply(costs, 1 + 1e-9),
            np.array([column]),
        )
        is_open_if_dropped, is_open_if_fixed = find_open_targets(batch, *arguments, is_root=True)
        assert (is_open_if_fixed if fixed else is_open_if_dropped).all()


@pytest.mark.parametrize("kind", ["orthogonal", "exact", "constant", "unrelated", "copies"])
def test_exhaustive_search_resolves_tied_subsets_within_max_nodes(kind):
    x = hadamard(64)[:, 1:41] * 1.0
    y = x.sum(axis=1) + hadamard(64)[:, -1]
    expected = 64 * (41 - np.arange(1, 41))
    if kind == "exact":
        x = np.random.default_rng(0).normal(size=x.shape)
        y = 3 * x[:, 7]
        expected = np.zeros(40)
    elif kind == "constant":
        y = np.full(64, 0.3)
        expected = np.zeros(40)
    elif kind == "unrelated":
        y = hadamard(64)[:, -1] * 1.0
        expected = np.full(40, 64)
    elif kind == "copies":
        x = np.hstack([x, x])
    fit = run_search(x, y, nvmax=80, max_nodes=20_000)
    assert_allclose(fit.rss, expected, rtol=1e-12, atol=1e-20)
    assert not fit.which[:, 40:].any()


@pytest.mark.parametrize("kind", ["correlated", "dependent", "powers", "outlier"])
@pytest.mark.parametrize("method", ["forward", "backward"])
def test_greedy_search_ranks_neighbors_of_each_model(method, kind):
    x, y = make_problem(kind, 1)
    models = list_models(run_search(x, y, method=method, nvmax=11, nbest=3, force_in=[4]))
    path = list_models(run_search(x, y, method=method, nvmax=11, force_in=[4]))
    for previous in [[4], *path[:-1]] if method == "forward" else path[1:]:
        if method == "forward":
            options = [[*previous, j] for j in range(11) if j not in previous]
        else:
            options = [[i for i in previous if i != j] for j in previous if j != 4]
        expected = np.sort(compute_residual_norms(x, y, options))[:3]
        actual = [model for model in models if len(model) == len(options[0])]
        assert_allclose(
            compute_residual_norms(x, y, actual), expected[np.isfinite(expected)], rtol=1e-8
        )


@pytest.mark.parametrize("kind", KINDS)
def test_seqrep_is_stable_under_swaps_and_no_worse_than_forward(kind):
    x, y = make_problem(kind, 2)
    fit = run_search(x, y, method="seqrep", nvmax=7)
    forward = run_search(x, y, method="forward", nvmax=7)
    assert (fit.rss <= forward.rss * (1 + 1e-8) + 1e-26 * fit.null_rss).all()
    for model in list_models(fit):
        swaps = [[*(set(model) - {i}), j] for i in model for j in range(11) if j not in model]
        model_norm, *swap_norms = compute_residual_norms(x, y, [model, *swaps])
        assert model_norm <= min(swap_norms) * (1 + 1e-8) + 1e-13


@pytest.mark.parametrize("method", METHODS)
def test_search_returns_weighted_least_squares(method):
    x, y = make_problem("dependent", 3)
    weights = np.linspace(0.2, 3, len(y))
    fit = run_search(x, y, weights=weights, method=method, nvmax=11, nbest=2)
    residuals = y[:, None] - fit.intercepts - x @ fit.slopes
    assert_allclose(weights @ residuals**2, fit.rss, rtol=1e-11)
    assert_allclose(weights @ residuals, 0, atol=1e-10)
    assert_allclose((x.T * weights) @ residuals * fit.which.T, 0, atol=1e-10)
    assert not fit.slopes[~fit.which.T].any()
    assert fit.full_rank == fit.which[-1].sum() == 8
    assert fit.full_rss == pytest.approx(fit.rss[-1], rel=1e-11)
    assert fit.null_rss == pytest.approx(weights @ (y - np.average(y, weights=weights)) ** 2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("y_unit", [1e-140, 1e140])
def test_search_is_invariant_to_units_offsets_and_column_order(method, y_unit):
    x, y = make_problem("correlated", 4)
    x = np.round(x * 64) / 64
    units = np.logspace(-150, 150, 11)
    order = np.random.default_rng(0).permutation(11)
    transformed = x * units
    transformed[:, 5] += 1.7e9
    transformed = np.asfortranarray(transformed[:, order])
    transformed.flags.writeable = False
    expected = run_search(x, y, method=method)
    fit = run_search(transformed, y * y_unit, method=method)
    assert_array_equal(fit.which, expected.which[:, order])
    assert_allclose(fit.slopes * units[order, None] / y_unit, expected.slopes[order], rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_search_treats_rescaled_timestamp_as_dependent(method):
    x, y = make_problem("noise", 5, p=4)
    x[:, 0] += 1.7e9
    x[:, 2] = x[:, 0] / 60
    fit = run_search(x, y, method=method, nbest=6)
    assert fit.full_rank == 3
    assert not (fit.which[:, 0] & fit.which[:, 2]).any()


@pytest.mark.parametrize("method", ["exhaustive", "forward", "seqrep"])
def test_search_handles_one_or_two_rows(method):
    x = np.array([[1.0, 5], [3, 5]])
    y = np.array([2.0, 8])
    assert run_search(x[:1], y[:1], method=method).which.shape == (0, 2)
    assert run_search(x, y, method=method, force_out=[0, 1]).which.shape == (0, 2)
    assert run_search(x, y, method=method, force_in=[0]).which.shape == (0, 2)
    assert_allclose(run_search(x[:1], y[:1], method=method, intercept=False).slopes, [[2], [0]])
    for columns in (x, x[:, :1]):
        fit = run_search(columns, y, method=method)
        assert_allclose([fit.intercepts, fit.slopes[0]], [[-1], [3]])


@pytest.mark.parametrize(("method", "p"), [("forward", 5000), ("exhaustive", 300)])
def test_search_recovers_support_in_wide_data(method, p):
    x = np.random.default_rng(6).normal(size=(60, p))
    y = x[:, [5, 70, 299]] @ [5, -4, 3] + np.cos(np.arange(60)) / 10
    fit = run_search(x, y, method=method, nvmax=3)
    assert list_models(fit)[-1] == [5, 70, 299]
    assert fit.full_rank == 59


@pytest.mark.parametrize("offset", [0, 3, 300, 3e6])
def test_search_is_accurate_on_tall_data_with_offset(offset):
    rng = np.random.default_rng(7)
    x = rng.integers(-99, 99, size=(500, 5)) / 64
    y = x @ rng.normal(size=5) + rng.normal(size=500)
    expected = np.linalg.lstsq(x - x.mean(axis=0), y)[0]
    assert_allclose(run_search(x + offset, y).slopes[:, -1], expected, rtol=1e-9)


def test_search_finds_rank_of_nearly_collinear_columns():
    rng = np.random.default_rng(8)
    t = rng.uniform(0, 1, 100)
    x = np.exp(-40 * (t[:, None] - np.linspace(0, 1, 90)) ** 2)
    y = rng.normal(size=100)
    fit = run_search(x, y, method="forward", nvmax=15)
    assert fit.full_rank >= np.linalg.matrix_rank(x - x.mean(axis=0), rtol=1e-10)
    assert fit.full_rss < fit.rss[-1]


def test_search_rejects_infeasible_settings():
    x, y = make_problem("wide", 0)
    with pytest.raises(ValueError, match="degrees of freedom"):
        run_search(x, y, method="backward")
    with pytest.raises(ValueError, match="force_in"):
        run_search(x[:, [0, 1, 0]], y, force_in=[0, 2])


def test_search_reports_progress_in_units_of_max_nodes():
    x, y = make_problem("correlated", 0, p=20)
    counts = []
    run_search(x, y, nvmax=20, progress=counts.append)
    run_search(x, y, nvmax=20, max_nodes=sum(counts) + 1)
    with pytest.raises(ConvergenceError, match=r"nvmax.*forward.*max_nodes"):
        run_search(x, y, nvmax=20, max_nodes=sum(counts) - 1)


@pytest.mark.parametrize(
    ("name", "options"),
    {
        "exhaustive": {},
        "forward": {"method": "forward"},
        "backward": {"method": "backward"},
        "nbest": {"nbest": 3},
        "weights": {"weights": np.arange(442) % 4 + 1.0},
        "no_intercept": {"intercept": False},
        "force_in": {"force_in": [0]},
    }.items(),
)
def test_search_matches_leaps(name, options):
    expected = load_answers("subsets")[name]
    data = r.data("diabetes").to_numpy()
    fit = run_search(data[:, :-1], data[:, -1], nvmax=10, **options)
    assert list_models(fit) == expected["models"]
    assert_allclose(fit.rss, expected["rss"], rtol=1e-11)
    coefficients = fit.slopes[fit.which[3], 3]
    if name != "no_intercept":
        coefficients = np.append(fit.intercepts[3], coefficients)
    assert_allclose(coefficients, expected["fourth"], rtol=1e-9)
