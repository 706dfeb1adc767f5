"""lm_ridge against its normal equations, and invalid input."""

import numpy as np
import pytest

import pyregs as r


def make_problem(seed, n, p):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return x, x[:, 0] + rng.normal(size=n), rng


def build_difference_penalty(p, order):
    differences = np.diff(np.eye(p), order, axis=0)
    return differences.T @ differences


@pytest.mark.parametrize("shape", [(30, 6), (8, 20), (10, 10)])
@pytest.mark.parametrize("order", [None, 0, 1, 2])
@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_satisfies_its_normal_equations(shape, order, intercept):
    x, y, rng = make_problem(1, *shape)
    weights = rng.integers(1, 4, len(y))
    p = shape[1]
    penalty = None if order is None else build_difference_penalty(p, order)
    fit = r.lm_ridge(x, y, lambda_=3, penalty=penalty, weights=weights, intercept=intercept)
    model_matrix = np.column_stack([np.ones(len(y)), x]) if intercept else x
    scaled_penalty = np.zeros((model_matrix.shape[1],) * 2)
    scaled_penalty[-p:, -p:] = build_difference_penalty(p, order or 0) * np.outer(
        fit.scales, fit.scales
    )
    gram = model_matrix.T @ (weights[:, None] * model_matrix)
    inverse = np.linalg.inv(gram + 3 * scaled_penalty)
    beta = rng.normal(size=p)
    true_coefficients = np.append(0, beta) if intercept else beta
    for actual, expected in [
        (r.coef(fit), inverse @ model_matrix.T @ (weights * y)),
        (fit.df + 1 if intercept else fit.df, np.trace(inverse @ gram)),
        (r.vcov(fit, sigma2=2), 2 * inverse @ gram @ inverse),
        (r.posterior(fit, sigma2=2).cov, 2 * inverse),
        (fit.bias(beta), inverse @ gram @ true_coefficients - true_coefficients),
    ]:
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-10)


def test_ridge_meets_requested_bound_and_df():
    x, y, _ = make_problem(2, 30, 6)
    assert np.sum(r.lm_ridge(x, y, bound=0.1).scaled_coef ** 2) == pytest.approx(0.1)
    assert r.lm_ridge(x, y, bound=1e6).lambda_ == 0
    np.testing.assert_allclose(r.lm_ridge(x, y, df=[0.5, 3, 6]).df, [0.5, 3, 6])


def test_unstandardized_ridge_is_accurate_in_extreme_units():
    x, y, _ = make_problem(3, 30, 4)
    units = np.array([1e-100, 1, 1e100, 1e-20])
    actual = r.coef(r.lm_ridge(x * units, y, standardize=False)).iloc[1:] * units
    np.testing.assert_allclose(actual, r.coef(r.lm_ridge(x, y)).iloc[1:], rtol=1e-9)


def test_duplicate_columns_share_coefficient_at_lambda_zero():
    x, y, _ = make_problem(4, 20, 1)
    slope = r.coef(r.lm_ridge(x, y)).iloc[1]
    np.testing.assert_allclose(r.coef(r.lm_ridge(np.hstack([x, x]), y)).iloc[1:], slope / 2)


def test_lambda_converts_between_the_functions_as_documented():
    x, y, _ = make_problem(5, 30, 4)
    np.testing.assert_allclose(
        r.coef(r.glmnet(x, y, alpha=0, lambda_=0.2)),
        r.coef(r.lm_ridge(x, y, lambda_=30 * 0.2 / y.std())),
    )
    lasso = r.coef(r.glmnet(x, y, lambda_=0.1))
    np.testing.assert_allclose(lasso.iloc[1:], r.coef(r.lars(x, y), s=0.1 * 30**0.5, mode="lambda"))
    np.testing.assert_allclose(
        lasso, r.coef(r.gglasso(x, y, lambda_=0.1, standardize=True)), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lambda_": -1}, "lambda_ cannot be negative"),
        ({"lambda_": 1, "df": 1}, "only one"),
        ({"lambda_": r.which_min(np.ones(2))}, "position from which_min"),
        ({"df": 3}, "between 0 and 2"),
        ({"penalty": [[1, 2], [2, 1]]}, "positive semi-definite"),
        ({"penalty": [[1, 1], [0, 1]]}, "symmetric"),
        ({"penalty": np.eye(3)}, "2 x 2"),
        ({"weights": np.r_[-1, np.ones(9)]}, "weights cannot be negative"),
    ],
)
def test_ridge_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        r.lm_ridge(*make_problem(6, 10, 2)[:2], **arguments)


def test_ridge_accepts_r_arguments():
    cars = r.data("mtcars")
    contrasts = {"factor(cyl)": "contr.sum"}
    actual = r.lm_ridge("mpg ~ factor(cyl)", cars, model=True, x=True, y=True, contrasts=contrasts)
    expected = r.lm("mpg ~ factor(cyl)", cars, contrasts=contrasts)
    np.testing.assert_allclose(r.coef(actual), r.coef(expected))


def test_ridge_plot_applies_graphical_arguments():
    x, y, _ = make_problem(7, 20, 3)
    assert r.plot(r.lm_ridge(x, y, lambda_=[1, 10]), "df", main="Trace").get_title() == "Trace"
