"""drop1, add1 and step, checked against refitting."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyregs as r

CARS = r.data("mtcars")
STATES = r.data("state")


@pytest.mark.parametrize(
    "terms", ["wt * factor(cyl) + hp", "wt + hp + I(wt + hp) + factor(gear)", "0 + wt + hp"]
)
@pytest.mark.parametrize("family", [None, r.gaussian("log"), r.poisson()])
def test_single_term_aic_equals_aic_of_refit(terms, family):
    arguments = {"data": CARS, "weights": "carb", "offset": "am / 10"}
    formula = f"round(mpg) ~ {terms}"
    fit = r.lm(formula, **arguments) if family is None else r.glm(formula, family, **arguments)
    tables = {"-": r.drop1(fit), "+": r.add1(fit, "~ . + qsec + factor(am) + wt:hp + I(2 * wt)")}
    for sign, table in tables.items():
        for term, actual in table["AIC"].iloc[1:].items():
            expected = r.extractAIC(r.update(fit, f". ~ . {sign} {term}"))[1]
            assert actual == pytest.approx(expected)


def test_step_by_adjusted_r2_ends_at_local_maximum():
    selected = r.step(r.lm("mpg ~ .", CARS), direction="both", criterion="adjR2", trace=0)
    maximum = r.summary(selected).adj_r_squared
    assert selected.steps["adjR2"].iloc[-1] == pytest.approx(maximum)
    for name in CARS.columns[1:]:
        sign = "-" if name in r.coef(selected) else "+"
        assert r.summary(r.update(selected, f". ~ . {sign} {name}")).adj_r_squared < maximum


@pytest.mark.parametrize("terms", ["1", "."])
@pytest.mark.parametrize("family", ["gaussian", "quasipoisson"])
def test_step_by_f_tests_ends_when_no_term_qualifies(terms, family):
    scope = r.formula(r.lm("Life.Exp ~ .", STATES))
    fit = r.glm(f"Life.Exp ~ {terms}", family, STATES)
    selected = r.step(fit, scope, criterion="F", enter=0.03, remove=0.04, trace=0)
    assert r.drop1(selected, test="F")["Pr(>F)"].max() <= 0.04
    assert r.add1(selected, scope, test="F")["Pr(>F)"].min() >= 0.03


def test_step_by_aic_rejects_quasi_family():
    with pytest.raises(ValueError, match="AIC is not defined for the quasipoisson"):
        r.step(r.glm("carb ~ wt", r.quasipoisson, CARS))


def test_step_forward_stops_before_saturated_model():
    data = pd.DataFrame(np.random.default_rng(3).normal(size=(8, 12))).add_prefix("v")
    assert r.step(r.lm("v0 ~ 1", data), list(data.columns[1:]), trace=0).df_residual >= 1


def test_step_rejects_models_of_different_rows():
    data = STATES.assign(Area=STATES["Area"].mask(STATES.index == "AK"))
    with pytest.raises(ValueError, match="na_omit"):
        r.step(r.lm("Life.Exp ~ .", data), trace=0)
    with pytest.raises(ValueError, match="na_omit"):
        r.step(r.lm("Life.Exp ~ Murder", data), "~ . + Area", trace=0)


def test_add1_and_step_read_current_frame():
    data = CARS.copy()
    fit = r.lm("mpg ~ wt + drat", data)
    data["power"] = np.log(data["hp"])
    data["wt"] = np.log(data["wt"])
    expected = r.lm("mpg ~ wt + drat", data)
    assert_allclose(r.add1(fit, "~ . + power"), r.add1(expected, "~ . + power"))
    selected = r.step(fit, "~ . + power", trace=0)
    assert "power" in selected.term_labels
    assert selected.steps["AIC"].iloc[-1] == pytest.approx(r.extractAIC(selected)[1])


def test_pickle_of_selected_fit_omits_unused_rows_and_columns():
    data = CARS.assign(secret="CONFIDENTIAL").rename(index={"Fiat 128": "UNUSED ROW"})
    selected = r.step(r.lm("mpg ~ wt", data, subset="cyl > 4"), "~ . + hp + drat", trace=0)
    serialized = pickle.dumps(selected)
    assert b"CONFIDENTIAL" not in serialized
    assert b"UNUSED ROW" not in serialized
    foldid = np.arange(selected.nobs) % 3
    actual = r.cross_validate(pickle.loads(serialized), foldid=foldid).cvm
    assert_allclose(actual, r.cross_validate(selected, foldid=foldid).cvm)
