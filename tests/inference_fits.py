"""The data and the fits of reference/inference.R, for the tests of inference and diagnostics."""

from functools import cache

import numpy as np
import pandas as pd
from recorded import load_answers

import pyregs as r

ANSWERS = load_answers("inference")


def load_cars():
    cars = r.data("mtcars")
    return cars.assign(
        g=r.factor(cars["cyl"]),
        h=r.factor(cars["am"]),
        double_wt=2 * cars["wt"],
        partial_hp=cars["hp"].where(np.arange(32) != 2),
        w=cars["gear"].where(~np.isin(np.arange(32), [1, 4]), 0),
    )


CARS = load_cars()

_BUILDERS = {
    "plain": lambda: r.lm("mpg ~ wt + hp + g", CARS),
    "interaction": lambda: r.lm("mpg ~ g * h + wt * h", CARS),
    "awkward": lambda: r.lm(
        "mpg ~ wt + double_wt + partial_hp + g + offset(qsec / 4)", CARS, weights="gear"
    ),
    "aliased": lambda: r.lm(
        "mpg ~ wt + double_wt + g * h + offset(qsec / 4)", CARS, weights="gear"
    ),
    "excluded": lambda: r.lm("mpg ~ wt + partial_hp", CARS, na_action="exclude"),
    "no intercept": lambda: r.lm("mpg ~ 0 + g + wt", CARS),
    "stepped": lambda: r.step(r.lm("mpg ~ wt + qsec + h + drat + vs", CARS), trace=0),
    "poisson": lambda: r.glm("carb ~ wt * h + g + offset(log(gear))", r.poisson, CARS),
    "binomial": lambda: r.glm("cbind(carb, gear) ~ wt + g", r.binomial("probit"), CARS),
    "Gamma": lambda: r.glm("mpg ~ wt + partial_hp + g", r.Gamma, CARS, weights="gear"),
    "quasipoisson": lambda: r.glm("carb ~ wt + g", r.quasipoisson, CARS),
    "inverse gaussian": lambda: r.glm("mpg ~ wt + g", r.inverse_gaussian("log"), CARS),
    "gaussian": lambda: r.glm("mpg ~ wt + g", r.gaussian, CARS),
    "glm_nb": lambda: r.glm_nb("hp ~ wt + g", CARS, control=r.glm_control(epsilon=1e-13)),
    "rlm": lambda: r.rlm("mpg ~ wt + g", CARS, acc=1e-10, maxit=100),
}


@cache
def get_fit(name):
    return _BUILDERS[name]()


def list_fits(topic):
    """Return the names of the fits for which R's answer on `topic` is recorded."""
    names = [name for name in _BUILDERS if f"{topic}: {name}" in ANSWERS]
    assert names, topic
    return names


def fit_with_zero_weights():
    """Return a fit with two rows of zero weight, and the same fit without those rows."""
    formula = "mpg ~ wt + hp + g"
    return r.lm(formula, CARS, weights="w"), r.lm(formula, CARS[CARS["w"] > 0], weights="w")


def get_first_rows(values):
    return pd.DataFrame(values).iloc[:4]
