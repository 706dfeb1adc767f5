"""Each loss against finite differences, and the Cox loss against its definition."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyregs as r
from pyregs._core.losses import canonical
from pyregs._core.losses.base import to_solver_layout
from pyregs._core.losses.cox import CoxLoss
from pyregs._core.losses.family import FamilyLoss

ROW_COUNT = 40
STEP = 1e-6


def simulate_cox_response(rng, stratum_count=3):
    """Return times with many ties, late entry, and strata of very different sizes."""
    stop = rng.integers(1, 9, ROW_COUNT)
    start = rng.integers(0, stop)
    strata = np.minimum(*rng.integers(0, stratum_count, (2, ROW_COUNT)))
    return np.column_stack([start, stop, rng.random(ROW_COUNT) < 0.7, strata]).astype(float)


def make_losses():
    rng = np.random.default_rng(1)
    weights = rng.uniform(0.5, 2, ROW_COUNT)
    weights[:3] = 0
    proportions = rng.choice([0, 0.25, 1], ROW_COUNT)
    counts = rng.poisson(2, ROW_COUNT).astype(float)
    survival = simulate_cox_response(rng)
    return {
        "gaussian": canonical.GaussianLoss(rng.normal(size=ROW_COUNT), weights),
        "mgaussian": canonical.MultiGaussianLoss(rng.normal(size=(ROW_COUNT, 2)), weights),
        "binomial": canonical.BinomialLoss(proportions, weights),
        "poisson": canonical.PoissonLoss(counts, weights),
        "multinomial": canonical.MultinomialLoss(rng.dirichlet([1, 1, 1], ROW_COUNT), weights),
        "probit": FamilyLoss(proportions, weights, r.binomial("probit")),
        "Gamma": FamilyLoss(counts + 1, weights, r.Gamma()),
        "negative binomial": FamilyLoss(counts, weights, r.negative_binomial(2)),
        "breslow": CoxLoss(survival, weights, "breslow"),
        "efron": CoxLoss(survival, weights, "efron"),
    }


LOSSES = make_losses()


@pytest.fixture(params=LOSSES)
def loss(request):
    return LOSSES[request.param]


def draw_eta(loss, seed=0):
    """Return eta for two lambdas, inside the domain of every link."""
    return np.random.default_rng(seed).uniform(0.2, 2, (loss.predictor_count, 2, ROW_COUNT))


def test_score_is_minus_half_the_derivative_of_the_deviance(loss):
    eta = draw_eta(loss)
    step = STEP * draw_eta(loss, 1)
    expected = (loss.compute_deviance(eta - step) - loss.compute_deviance(eta + step)) / 4
    actual = (loss.compute_score(eta) * step).sum(axis=(0, 2))
    assert_allclose(actual, expected, rtol=1e-6)


def test_hessian_product_is_minus_the_derivative_of_the_score(loss):
    eta = draw_eta(loss)
    direction = draw_eta(loss, 1)
    change = loss.compute_score(eta - STEP * direction) - loss.compute_score(eta + STEP * direction)
    actual = loss.compute_hessian(eta).multiply_directions(direction)
    assert_allclose(actual, change / (2 * STEP), atol=1e-7)


def test_gram_equals_products_with_the_hessian(loss):
    eta = draw_eta(loss)
    x = np.random.default_rng(2).normal(size=(ROW_COUNT, 3))
    directions = np.kron(np.eye(loss.predictor_count)[:, :, None], x.T[None])
    products = loss.compute_hessian(eta[:, 1:].copy()).multiply_directions(directions.copy())
    expected = np.einsum("cin,cjn->ij", directions, products)
    actual = loss.compute_hessian(eta).compute_gram([x] * loss.predictor_count, lambda_index=1)
    assert_allclose(actual, expected, atol=1e-11)


def test_derivatives_together_equal_the_separate_ones(loss):
    score, hessian = loss.compute_derivatives(draw_eta(loss))
    expected = loss.compute_hessian(draw_eta(loss)).multiply_directions(draw_eta(loss, 1))
    assert_allclose(hessian.multiply_directions(draw_eta(loss, 1)), expected, atol=1e-13)
    assert_allclose(score, loss.compute_score(draw_eta(loss)), atol=1e-13)


def test_rows_of_zero_weight_have_no_effect(loss):
    eta = draw_eta(loss)
    is_used = loss.weights > 0
    actual = loss.take_rows(is_used).compute_deviance(eta[..., is_used])
    assert_allclose(actual, loss.compute_deviance(eta))


def test_deviance_is_proportional_to_the_weights(loss):
    eta = draw_eta(loss)
    expected = 3 * loss.compute_deviance(eta)
    assert_allclose(loss.replace_weights(3 * loss.weights).compute_deviance(eta), expected)


def test_score_keeps_single_precision(loss):
    eta = draw_eta(loss)
    actual = loss.cast_arrays(np.float32).compute_score(eta.astype(np.float32))
    assert actual.dtype == np.float32
    assert_allclose(actual, loss.compute_score(eta), atol=1e-4)


def test_null_intercepts_have_zero_score_under_an_offset(loss):
    offset = to_solver_layout(3 * draw_eta(loss)[:, 0].T)
    eta = offset + loss.compute_null_intercepts(offset)[:, None, None]
    assert_allclose(loss.compute_score(eta).sum(axis=2), 0, atol=1e-9)


def test_pickle_keeps_the_parameters(loss):
    eta = draw_eta(loss)
    expected = loss.compute_deviance(eta)
    assert_allclose(pickle.loads(pickle.dumps(loss)).compute_deviance(eta), expected)


def test_family_loss_is_infinite_only_at_the_lambdas_outside_its_domain():
    loss = LOSSES["Gamma"]
    eta = draw_eta(loss)
    eta[0, 1, 5] = -1
    assert np.isinf(loss.compute_deviance(eta)).tolist() == [False, True]
    assert np.isnan(loss.compute_score(eta)).any(axis=(0, 2)).tolist() == [False, True]


def compute_partial_log_likelihood(y, weights, eta, ties):
    start, stop, status, strata = y.T
    risks = weights * np.exp(eta)
    total = (weights * status) @ eta
    for time, stratum in set(zip(stop[status == 1], strata[status == 1])):
        is_at_risk = (strata == stratum) & (start < time) & (time <= stop)
        is_tied = is_at_risk & (stop == time) & (status == 1)
        count = is_tied.sum()
        fractions = np.arange(count) / count if ties == "efron" else np.zeros(count)
        sums = risks[is_at_risk].sum() - fractions * risks[is_tied].sum()
        total -= weights[is_tied].mean() * np.log(sums).sum()
    return total


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@pytest.mark.parametrize("stratum_count", [1, 3, 25])
def test_cox_deviance_follows_the_partial_likelihood(ties, stratum_count):
    rng = np.random.default_rng(stratum_count)
    y = simulate_cox_response(rng, stratum_count)
    weights = rng.uniform(0.5, 2, ROW_COUNT)
    eta = rng.normal(size=(2, ROW_COUNT))
    expected = -2 * np.diff([compute_partial_log_likelihood(y, weights, row, ties) for row in eta])
    assert_allclose(np.diff(CoxLoss(y, weights, ties).compute_deviance(eta[None])), expected)


def test_cox_strata_do_not_lose_digits_to_one_another():
    rng = np.random.default_rng(3)
    loss = CoxLoss(simulate_cox_response(rng))
    eta = draw_eta(loss)
    shifted = eta + 100 * loss.y[:, 3]
    assert_allclose(loss.compute_score(shifted), loss.compute_score(eta), atol=1e-11)


def test_cox_loss_without_events_is_flat():
    y = simulate_cox_response(np.random.default_rng(4)) * [1, 1, 0, 1]
    loss = CoxLoss(y)
    assert not loss.compute_deviance(draw_eta(loss)).any()
    assert not loss.compute_score(draw_eta(loss)).any()
