"""The vectorized samplers against the scalar ones."""

import numpy as np
import pytest

from pyregs._core.rng import lookahead
from pyregs._core.rng.continuous import draw_gamma
from pyregs._core.rng.poisson import draw_noncentral_chi_squared
from pyregs._core.rng.stream import RandomStream

CASES = [
    *((draw_gamma, (shape,)) for shape in (0.001, 0.5, 1.0, 5.0, 1e6)),
    *((draw_noncentral_chi_squared, pair) for pair in ((3.0, 2.0), (1.0, 20.0), (30.0, 1e4))),
]


@pytest.mark.parametrize(("sampler", "parameters"), CASES)
def test_lookahead_has_the_draws_and_final_state_of_the_scalar_sampler(
    sampler, parameters, monkeypatch
):
    count = 40_000
    monkeypatch.setattr(lookahead, "MIN_DRAW_COUNT", 10_000)
    actual_stream = RandomStream(1)
    expected_stream = RandomStream(1)
    actual = lookahead.draw_with_lookahead(actual_stream, sampler, count, *parameters)
    expected = expected_stream.draw_each(sampler, count, *parameters)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(actual_stream.draw_words(5), expected_stream.draw_words(5))
