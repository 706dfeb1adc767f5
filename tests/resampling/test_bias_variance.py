import numpy as np
import pandas as pd
import pytest

import pyregs as r


def test_bias_and_variance_match_the_closed_form_of_ridge():
    r.set_seed(1)
    x = pd.DataFrame(r.rnorm(120).reshape(40, 3), columns=list("abc"))
    beta = [2, -1, 0.5]
    result = r.bias_variance(lambda x, y: r.lm_ridge(x, y, lambda_=30), x, beta, 1.5, nsim=1500)
    fit = r.lm_ridge(x, x["a"], lambda_=30)
    assert result.coef_bias2 == pytest.approx(np.sum(fit.bias(beta).iloc[1:] ** 2), rel=0.02)
    assert result.coef_variance == pytest.approx(np.diag(r.vcov(fit, 1.5**2))[1:].sum(), rel=0.06)
    assert result.mse == pytest.approx(result.bias2 + result.variance + 1.5**2)


def test_slopes_on_other_columns_are_not_compared_with_beta():
    x = r.data("mtcars")[["wt", "hp"]]
    result = r.bias_variance(lambda x, y: r.lm("y ~ poly(wt, 2)", x), x, [1, 0], 1, nsim=3)
    assert np.isnan(result.coef_bias2)
    assert result.bias2 < 1


def test_method_that_rescales_x_raises():
    x = np.random.default_rng(0).normal(5, 10, (30, 2))
    with pytest.raises(ValueError, match="the x that it is given"):
        r.bias_variance(lambda x, y: r.lm_ridge(r.scale(x), y), x, [1, 2], 1, nsim=2)
