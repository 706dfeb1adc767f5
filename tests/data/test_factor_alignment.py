import numpy as np
import pytest

import pyregs as r


@pytest.mark.parametrize(
    "function", [r.factor, r.ordered, lambda x: r.relevel(x, 2), lambda x: r.cut(x, 2)]
)
def test_factor_of_an_array_is_assigned_by_position(function):
    table = r.data("cars").iloc[::-1]
    factor = function(r.rep([1, 2], each=25))
    table["g"] = factor
    np.testing.assert_array_equal(table["g"].cat.codes, factor.cat.codes)
    assert r.nobs(r.lm("dist ~ g", table)) == 50
