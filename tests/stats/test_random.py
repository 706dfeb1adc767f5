"""The samplers against draws recorded from R, and the state of the stream."""

import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest
from recorded import load_answers

import pyregs
from pyregs import rbeta, rbinom, rf, rgamma, rnbinom, rnorm, rpois, rt, runif, set_seed
from pyregs._stats.seed import get_stream, use_temporary_seed

COUNT_SAMPLERS = ("sample", "rbinom", "rpois", "rnbinom")
requires_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="The platform has no fork."
)


@pytest.mark.parametrize(
    "case", load_answers("stream"), ids=lambda case: f"{case['function']}-{case['seed']}"
)
def test_sampler_matches_r_and_consumes_as_many_uniforms(case):
    arguments = {name.replace("lambda", "lambda_"): v for name, v in case["arguments"].items()}
    set_seed(case["seed"], sample_kind=case["kind"])
    actual = getattr(pyregs, case["function"])(**arguments)
    is_count = case["function"] in COUNT_SAMPLERS
    assert actual.dtype == (np.int64 if is_count else np.float64)
    np.testing.assert_allclose(actual[:2], case["head"], rtol=0 if is_count else 1e-11)
    terms = actual % 1009 if is_count else np.arctan(actual)
    checksum = terms @ np.arange(1, len(actual) + 1)
    assert checksum == pytest.approx(case["checksum"], rel=0 if is_count else 1e-11)
    assert runif(1)[0] == case["next"]


def test_draws_do_not_depend_on_how_calls_are_split():
    set_seed(2)
    expected = np.concatenate([rgamma(3000, 2), rnorm(40)])
    set_seed(2)
    parts = [rgamma(count, 2) for count in (1, 0, 9, 2900, 90)] + [rnorm(1), rnorm(39)]
    np.testing.assert_array_equal(np.concatenate(parts), expected)


def test_infinite_degrees_of_freedom_give_the_limiting_distribution():
    set_seed(1)
    expected = rnorm(3)
    set_seed(1)
    np.testing.assert_array_equal(rt(3, np.inf), expected)
    np.testing.assert_array_equal(rf(2, np.inf, np.inf), [1, 1])


def test_sampler_returns_an_array_for_a_series_and_leaves_it_unchanged():
    mean = pd.Series([1.0, 2.0], index=["a", "b"])
    assert type(rnorm(2, mean)) is np.ndarray
    assert mean.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: rnorm(2, sd=[1, -3]), "sd must be .* not -3"),
        (lambda: rnorm(2, np.nan), "mean must be finite, not nan"),
        (lambda: rnorm(-1), "n must be at least 0"),
        (lambda: rnorm(2, []), "mean is empty"),
        (lambda: runif(2, [0, 3], 1), "min is 3 and max is 1"),
        (lambda: rbinom(2, 2.5, 0.5), "size must be a whole number .* not 2.5"),
        (lambda: rbinom(2, 2, 1.5), "prob must be from 0 to 1, not 1.5"),
        (lambda: rpois(2, np.inf), "lambda_ must be .* not inf"),
        (lambda: rgamma(2, 1, rate=2, scale=2), "rate or scale"),
        (lambda: rbeta(2, 0, 0), "cannot both be 0"),
        (lambda: rnbinom(2, 1), "one of prob and mu"),
    ],
)
def test_sampler_rejects_an_impossible_parameter(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_temporary_seed_restores_the_stream():
    set_seed(1)
    expected = runif(2)
    set_seed(1)
    with use_temporary_seed(1):
        np.testing.assert_array_equal(runif(2), expected)
    np.testing.assert_array_equal(runif(2), expected)


def test_pickled_stream_continues_from_the_same_state():
    rgamma(5, 2)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(get_stream())).draw_uniforms(99), runif(99)
    )


def draw_in_forked_process():
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    process = context.Process(target=lambda: queue.put(runif(2).tolist()))
    process.start()
    process.join()
    assert process.exitcode == 0
    return queue.get()


@requires_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("seed", [None, 1])
def test_forked_process_reseeds_only_if_no_seed_was_set(seed):
    set_seed(seed)
    is_repeated = draw_in_forked_process() == draw_in_forked_process()
    assert is_repeated == (seed is not None)
