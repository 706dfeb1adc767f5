"""Every family of glmnet: the KKT conditions of its objective, its inputs, and its folds."""

import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special, stats

import pyregs as r

ROW_COUNT = 60
COMPLEX_STEP = 1e-20


def compute_cox_loss(y, weights, eta, has_efron_ties=False):
    risks = weights * np.exp(eta)
    codes = np.zeros(len(y)) if y.strata is None else y.strata.codes
    start = np.zeros(len(y)) if y.start is None else y.start
    loss = -(weights * y.status) @ eta
    for time, stratum in set(zip(y.time[y.status == 1], codes[y.status == 1])):
        is_at_risk = (codes == stratum) & (start < time) & (time <= y.time)
        is_tied = is_at_risk & (y.time == time) & (y.status == 1)
        fractions = (
            np.arange(is_tied.sum()) / is_tied.sum() if has_efron_ties else 0 * y.time[is_tied]
        )
        sums = risks[is_at_risk].sum() - fractions * risks[is_tied].sum()
        loss += weights[is_tied].mean() * np.log(sums).sum()
    return loss


def compute_efron_loss(y, weights, eta):
    return compute_cox_loss(y, weights, eta, has_efron_ties=True)


def compute_probit_loss(y, weights, eta):
    return -weights @ np.log(special.ndtr(np.where(y == 1, eta, -eta)))


def compute_gamma_loss(y, weights, eta):
    return weights @ (y * np.exp(-eta) + eta)


def compute_negative_binomial_loss(y, weights, eta):
    return weights @ ((y + 2) * np.log(np.exp(eta) + 2) - y * eta)


def compute_squared_loss(y, weights, eta):
    return weights @ ((y - eta) ** 2).sum(axis=1) / 2


def compute_softmax_loss(y, weights, eta):
    return weights @ (np.log(np.exp(eta).sum(axis=1)) - eta[np.arange(len(y)), y])


def simulate_survival(signal, rng):
    return r.Surv(np.ceil(6 * rng.exponential(np.exp(-signal))), rng.random(len(signal)) < 0.7)


def simulate_stratified_survival(signal, rng):
    y = simulate_survival(signal, rng)
    late = r.Surv(y.time * rng.uniform(0, 0.5, len(y)), y.time, y.status)
    return r.stratifySurv(late, rng.choice(["a", "b"], len(y)))


@dataclass
class Case:
    options: dict[str, Any]
    simulate: Any
    compute_loss: Any
    offset_shape: tuple[int, ...] = (ROW_COUNT,)


CASES = {
    "cox": Case({"family": "cox"}, simulate_survival, compute_cox_loss),
    "stratified cox": Case(
        {"family": "cox", "cox_ties": "efron"}, simulate_stratified_survival, compute_efron_loss
    ),
    "probit": Case(
        {"family": r.binomial("probit")},
        lambda signal, rng: rng.binomial(1, stats.norm.cdf(signal)),
        compute_probit_loss,
    ),
    "Gamma": Case(
        {"family": r.Gamma("log")},
        lambda signal, rng: rng.gamma(2, np.exp(signal)),
        compute_gamma_loss,
    ),
    "negative binomial": Case(
        {"family": r.negative_binomial(2)},
        lambda signal, rng: rng.poisson(rng.gamma(2, np.exp(signal))),
        compute_negative_binomial_loss,
    ),
    "mgaussian": Case(
        {"family": "mgaussian"},
        lambda signal, rng: rng.normal(np.outer(signal, [1, -3])),
        compute_squared_loss,
        (ROW_COUNT, 2),
    ),
    "grouped multinomial": Case(
        {"family": "multinomial", "type_multinomial": "grouped"},
        lambda signal, rng: np.digitize(rng.normal(signal), [-0.5, 0.5]),
        compute_softmax_loss,
        (ROW_COUNT, 3),
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def simulate_data(case, column_count=5):
    rng = np.random.default_rng(column_count)
    x = rng.normal(size=(ROW_COUNT, column_count)) * (rng.random((ROW_COUNT, column_count)) < 0.7)
    y = case.simulate(x[:, 0] - x[:, 1] / 2, rng)
    options = case.options | {
        "weights": rng.uniform(0.5, 2, ROW_COUNT),
        "offset": rng.normal(0, 0.2, case.offset_shape),
        "penalty_factor": np.append(0, rng.uniform(0.5, 2, column_count - 1)),
    }
    return x * rng.uniform(0.1, 10, column_count), y, options


def get_slopes(fit, **selection):
    """Return the (p, K) slopes at one lambda."""
    coefficients = r.coef(fit, **selection)
    columns = coefficients.values() if isinstance(coefficients, dict) else [coefficients]
    return np.column_stack([column.drop("(Intercept)", errors="ignore") for column in columns])


def compute_gradient(case, y, weights, eta):
    """Differentiate the mean loss with respect to eta by complex steps. The result is (n, K)."""
    steps = 1j * COMPLEX_STEP * np.eye(eta.size).reshape(-1, *eta.shape)
    losses = np.array([case.compute_loss(y, weights / weights.sum(), eta + step) for step in steps])
    return losses.imag.reshape(len(eta), -1) / COMPLEX_STEP


@pytest.mark.parametrize(("column_count", "alpha"), [(5, 1), (5, 0), (90, 1), (90, 0.4)])
def test_fit_satisfies_the_kkt_conditions(case, column_count, alpha):
    x, y, options = simulate_data(case, column_count)
    weights = options["weights"]
    fit = r.glmnet(x, y, alpha=alpha, nlambda=6, lambda_min_ratio=0.1, **options)
    scales = np.sqrt(np.cov(x.T, aweights=weights, ddof=0).diagonal())
    factors = options["penalty_factor"] / options["penalty_factor"].mean()
    for s in (fit.lambda_[-1], 0.9 * fit.lambda_[1]):
        gradient = compute_gradient(case, y, weights, np.asarray(r.predict(fit, s=s)))
        slopes = get_slopes(fit, s=s) * scales[:, None]
        score = -(x / scales).T @ gradient - s * (1 - alpha) * factors[:, None] * slopes
        norms = np.linalg.norm(slopes, axis=1)
        thresholds = s * alpha * factors
        is_active = norms > 0
        expected = slopes[is_active] * (thresholds[is_active] / norms[is_active])[:, None]
        assert_allclose(gradient.sum(axis=0), 0, atol=1e-8)
        assert_allclose(score[is_active], expected, atol=1e-7 * s)
        assert (np.linalg.norm(score, axis=1) <= thresholds + 1e-7 * s).all()


def test_relaxed_fit_is_stationary_on_its_active_set(case):
    x, y, options = simulate_data(case)
    fit = r.glmnet(x, y, nlambda=5, lambda_min_ratio=0.1, relax=True, **options)
    for s in (fit.lambda_[1], 0.9 * fit.lambda_[2]):
        active = r.predict(fit, s=s, type="nonzero")
        eta = np.asarray(r.predict(fit.relaxed, s=s))
        gradient = compute_gradient(case, y, options["weights"], eta)
        assert_allclose(x[:, active].T @ gradient, 0, atol=1e-7)
        assert r.predict(fit.relaxed, s=s, type="nonzero").tolist() == active.tolist()
        expected = 0.25 * get_slopes(fit, s=s) + 0.75 * get_slopes(fit.relaxed, s=s)
        assert_allclose(get_slopes(fit, s=s, gamma=0.25), expected)


def test_sparse_matrix_and_frame_give_the_fit_of_an_array(case):
    x, y, options = simulate_data(case)
    expected = get_slopes(r.glmnet(x, y, lambda_=0.03, **options))
    for matrix in (sparse.csr_array(x), pd.DataFrame(x, columns=list("abcde"))):
        actual = get_slopes(r.glmnet(matrix, y, lambda_=0.03, **options))
        assert_allclose(actual, expected, atol=1e-8)


def test_formula_gives_the_fit_of_an_array(case):
    x, y, options = simulate_data(case)
    actual = r.glmnet("y ~ .", pd.DataFrame(x, columns=list("abcde")), lambda_=0.03, **options)
    assert_allclose(get_slopes(actual), get_slopes(r.glmnet(x, y, lambda_=0.03, **options)))


def test_prevalidated_predictions_come_from_the_other_folds(case):
    x, y, options = simulate_data(case)
    foldid = np.arange(ROW_COUNT) % 3
    cv = r.cv_glmnet(x, y, lambda_=[0.1, 0.03], foldid=foldid, keep=True, **options)
    train = foldid != 1
    fit = r.glmnet(x, y, lambda_=[0.1, 0.03], subset=train, **options)
    expected = r.predict(fit, x[~train], newoffset=options["offset"][~train])
    assert_allclose(cv.fit_preval[~train], expected, atol=1e-7)
    assert_allclose(r.cross_validate(cv.glmnet_fit, foldid=foldid).cvm, cv.cvm)


def test_pickled_result_solves_other_lambdas_and_updates(case):
    x, y, options = simulate_data(case)
    cv = r.cv_glmnet(x, y, lambda_=[0.1, 0.03], foldid=np.arange(ROW_COUNT) % 3, **options)
    restored = pickle.loads(pickle.dumps(cv))
    assert_allclose(get_slopes(restored, s=0.05), get_slopes(cv, s=0.05))
    assert_allclose(r.update(restored).cvm, cv.cvm)


def test_cox_formula_omits_the_response_from_the_dot():
    patients = r.data("Melanoma")[["time", "status", "sex", "thickness", "ulcer"]]
    formula = "stratifySurv(Surv(time, status == 1), sex) ~ ."
    y = r.stratifySurv(r.Surv(patients["time"], patients["status"] == 1), patients["sex"])
    expected = r.glmnet(patients[["thickness", "ulcer"]], y, "cox", lambda_=0.01)
    actual = r.glmnet(formula, patients, "cox", lambda_=0.01)
    pd.testing.assert_series_equal(r.coef(actual), r.coef(expected))
    assert actual.a0 is None


def test_cox_takes_named_columns_in_any_order():
    x, y, _ = simulate_data(CASES["cox"])
    frame = pd.DataFrame({"status": y.status, "time": y.time})
    expected = r.coef(r.glmnet(x, r.Surv(y.time, y.status + 1), "cox", lambda_=0.05))
    assert_allclose(r.coef(r.glmnet(x, frame, "cox", lambda_=0.05)), expected)


def test_cox_martingale_residuals_sum_to_zero():
    x, y, _ = simulate_data(CASES["stratified cox"])
    residuals = r.resid(r.glmnet(x, y, "cox", lambda_=0.05))
    assert_allclose(np.bincount(y.strata.codes, residuals), 0, atol=1e-10)
    assert (residuals <= y.status).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (r.Surv([1, 2, 0, 4], [1, 1, 0, 1]), "must be positive: row 2 has 0"),
        (r.Surv(pd.Series([1, -2, 3, 4], list("abcd"))), "row 'b' has -2"),
        (r.Surv([0, 1, 2, 5], [1, 2, 3, 4], [1, 1, 0, 1]), "after its start time: row 3"),
        (r.Surv([1, 2, 3, 4], [1, 3, 0, 1]), "status must be 0 or 1: row 1"),
        (r.Surv([1, 2, 3, 4], [0, 0, 0, 0]), "no event"),
        (r.Surv([1, 2, np.nan, 4]), "missing"),
        ([1, 2, 3, 4], r"Surv\(time, status\)"),
    ],
    ids=range(7),
)
def test_cox_rejects_an_invalid_response(y, message):
    with pytest.raises(r.DataError, match=message):
        r.glmnet(np.eye(4), y, "cox")


def test_cox_error_counts_rows_before_the_subset():
    y = r.Surv([1, 2, 3, 0, 5])
    with pytest.raises(r.DataError, match="row 3 has 0"):
        r.glmnet(np.eye(5), y, "cox", subset=[2, 3, 4])


def test_cox_cv_concordance_includes_the_offset():
    x, y, _ = simulate_data(CASES["cox"])
    foldid = np.arange(ROW_COUNT) % 2
    cv = r.cv_glmnet(x, y, None, x[:, 0], 99, "C", foldid=foldid, family="cox")
    expected = [r.Cindex(x[foldid == fold, 0], y[foldid == fold]) for fold in range(2)]
    assert_allclose(cv.errors, expected)


def test_other_family_rejects_survival_times():
    with pytest.raises(r.DataError, match='family="cox"'):
        r.glmnet(np.eye(4), r.Surv([1, 2, 3, 4], [1, 1, 0, 1]), "binomial")


@pytest.mark.parametrize("family", ["binomial", r.binomial])
def test_cbind_in_a_formula_has_successes_first(family):
    groups = r.data("menarche")
    formula = "cbind(Menarche, Total - Menarche) ~ Age"
    expected = r.coef(r.glm(formula, "binomial", groups))
    assert_allclose(r.coef(r.glmnet(formula, groups, family, lambda_=0)), expected, rtol=1e-7)


def test_matrix_of_counts_has_successes_second():
    groups = r.data("menarche")
    counts = np.column_stack([groups["Total"] - groups["Menarche"], groups["Menarche"]])
    assert r.coef(r.glmnet(groups[["Age"]], counts, "binomial", lambda_=0))["Age"] > 0


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize("family", [r.Gamma(), r.Gamma("identity"), r.gaussian("log")], ids=repr)
def test_family_object_path_does_not_depend_on_the_units_of_y(family, scale):
    trees = r.data("trees")
    x = trees[["Girth", "Height"]]
    expected = r.fitted(r.glmnet(x, trees["Volume"], family, nlambda=6))
    actual = r.fitted(r.glmnet(x, scale * trees["Volume"], family, nlambda=6))
    assert_allclose(actual / scale, expected, rtol=1e-6)


def test_link_without_a_valid_start_needs_an_intercept():
    with pytest.raises(ValueError, match="intercept=False"):
        r.glmnet("Volume ~ .", r.data("trees"), r.Gamma(), intercept=False)
