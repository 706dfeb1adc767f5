"""The arguments, attributes and plots of gglasso, sqrt_lasso and cv_gglasso."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyregs as r

CARSEATS = r.data("Carseats")
FORMULA = "Sales ~ ShelveLoc + Price + Urban"


def test_group_labels_each_column_by_its_term():
    fit = r.gglasso(FORMULA, CARSEATS, nlambda=4)
    assert fit.group.to_dict() == {
        "ShelveLocGood": "ShelveLoc",
        "ShelveLocMedium": "ShelveLoc",
        "Price": "Price",
        "UrbanYes": "Urban",
    }
    assert fit.dim == (4, 4)


def test_convergence_controls_change_no_coefficient():
    actual = r.gglasso(FORMULA, CARSEATS, lambda_=0.1, eps=1e-3, maxit=1e6)
    expected = r.gglasso(FORMULA, CARSEATS, lambda_=0.1)
    assert r.coef(actual).tolist() == r.coef(expected).tolist()


def test_logit_on_counts_equals_fit_on_repeated_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 4))
    counts = rng.integers(1, 4, (30, 2))
    rows = np.tile(np.arange(30), 2).repeat(counts.T.ravel())
    classes = np.repeat([0, 1], counts.sum(axis=0))
    actual = r.gglasso(x, counts, [1, 1, 2, 2], "logit", lambda_=0.003)
    expected = r.gglasso(x[rows], classes, [1, 1, 2, 2], "logit", lambda_=0.003)
    assert r.coef(expected).all()
    assert_allclose(r.coef(actual), r.coef(expected), atol=1e-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"group": [1, 2]}, "each of the 4 columns, but has 2"),
        ({"pf": [1, 2]}, "each of the 3 groups, but has 2"),
        ({"pf": [0, 0, 0]}, "pf is 0 for every group"),
        ({"loss": "hsvm"}, "loss"),
        ({"lambda_factor": 1}, "lambda_factor"),
        ({"eps": -1}, "eps"),
    ],
)
def test_invalid_argument_raises(arguments, message):
    with pytest.raises(ValueError, match=message):
        r.gglasso(FORMULA, CARSEATS, **arguments)


def test_group_plot_draws_norms_against_lambda():
    fit = r.gglasso(FORMULA, CARSEATS, nlambda=10, standardize=True)
    axis = r.plot(fit, group=True, log_l=False, label=False)
    expected = np.linalg.norm(fit.beta.iloc[:2], axis=0)
    curves = [line.get_xydata() for line in axis.lines if len(line.get_xdata()) == 10]
    assert len(curves) == 3
    assert_allclose(curves[0], np.column_stack([fit.lambda_, expected]))


def test_update_repeats_cross_validation():
    foldid = np.arange(len(CARSEATS)) % 4
    squared = r.cv_gglasso(FORMULA, CARSEATS, nlambda=5, foldid=foldid)
    actual = r.update(squared, pred_loss="L1")
    expected = r.cv_gglasso(FORMULA, CARSEATS, nlambda=5, foldid=foldid, pred_loss="L1")
    assert_allclose(actual.cvm, expected.cvm)
    assert_allclose(actual.cvupper, expected.cvm + expected.cvsd)


@pytest.mark.parametrize("function", [r.gglasso, r.sqrt_lasso])
def test_unpickled_fit_solves_new_lambda(function):
    fit = pickle.loads(pickle.dumps(function(FORMULA, CARSEATS, nlambda=3)))
    expected = r.coef(function(FORMULA, CARSEATS, lambda_=0.3))
    assert_allclose(r.coef(fit, s=0.3), expected, rtol=1e-6)
