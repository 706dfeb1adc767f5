"""prcomp against R's recorded answers, its definition, and invalid input."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

ANSWERS = load_answers("prcomp")
ARRESTS = r.data("USArrests")
CARS = r.data("mtcars")
AIR = r.data("airquality")
CASES = {
    "scaled": ([ARRESTS], {"scale": True}, ARRESTS.iloc[:2, ::-1]),
    "uncentered": ([ARRESTS[:15]], {"center": False, "scale": True, "rank": 2}, ARRESTS[:2]),
    "vectors": ([ARRESTS[:15], True, [1, 2, 3, 4], [4, 3, 2, 1]], {"tol": 0.05}, ARRESTS[:2]),
    "wide": ([CARS.iloc[:4, :6]], {"center": False}, CARS[4:6]),
    "formula": (
        ["~ Ozone + Wind + Temp", AIR],
        {"subset": "Day > 1", "na_action": "exclude", "scale": True},
        AIR[3:5],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_prcomp_matches_r(name):
    positional, keywords, newdata = CASES[name]
    fit = r.prcomp(*positional, **keywords)
    summary = r.summary(fit)
    actual = [fit.sdev, fit.rotation.abs(), fit.x.iloc[:6].abs(), r.predict(fit, newdata).abs()]
    assert_numbers([*actual, summary.importance, fit.center, fit.scale], ANSWERS[name])
    assert_printout(repr(summary), ANSWERS[f"{name} summary"])


def test_prcomp_printout_matches_r_up_to_signs():
    fit = r.prcomp(CARS, scale=True, rank=3)
    axes = fit.rotation.to_numpy()
    aligned = replace(fit, _axes=axes * np.sign(axes[0]) * ANSWERS["printout signs"])
    assert_printout(repr(aligned), ANSWERS["printout"])


@pytest.mark.parametrize("shape", [(40, 5), (6, 5), (4, 9), (1, 3), (7, 1)])
def test_scores_are_uncorrelated_and_reconstruct_data(shape):
    x = np.random.default_rng(0).normal(size=shape) + 1e6
    original = x.copy()
    fit = r.prcomp(x)
    assert_allclose(fit.x.T @ fit.x / max(len(x) - 1, 1), np.diag(fit.sdev**2), atol=1e-12)
    assert_allclose(fit.x @ fit.rotation.to_numpy().T + fit.center.to_numpy(), x, rtol=1e-14)
    assert (x == original).all()


@pytest.mark.parametrize("convert", [dict, pl.DataFrame])
def test_prcomp_accepts_other_tables(convert):
    actual = r.prcomp(convert(ARRESTS.to_dict("list")))
    assert_allclose(actual.sdev, r.prcomp(ARRESTS).sdev)
    assert actual.rotation.index.tolist() == ARRESTS.columns.tolist()


def test_plot_draws_variances():
    fit = r.prcomp(CARS, scale=True)
    assert_allclose([bar.get_height() for bar in r.plot(fit).patches], fit.sdev[:10] ** 2)
    assert_allclose(r.plot(fit, 3, "l", col="red").lines[0].get_ydata(), fit.sdev[:3] ** 2)


@pytest.mark.parametrize(
    ("positional", "keywords", "message"),
    [
        ([r.data("iris")], {}, "Species is text or a factor"),
        ([AIR], {}, "Ozone.*missing"),
        ([CARS.assign(wt=0.1)], {"scale": True}, "unit variance to 'wt'"),
        (["mpg ~ wt + hp", CARS], {}, "cannot have a response"),
        ([CARS], {"center": [1, 2]}, "each of the 11 columns"),
        ([CARS], {"rank": 0}, "rank must be"),
        ([], {}, "needs numeric columns"),
    ],
)
def test_prcomp_rejects_invalid_arguments(positional, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        r.prcomp(*positional, **keywords)
