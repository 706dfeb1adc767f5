"""Accuracy, rank deficiency, weights, predictions and plots of linear models."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyregs as r

CARS = r.data("mtcars")
pytestmark = pytest.mark.filterwarnings("ignore:R would drop")


def solve_exactly(x, y):
    """Solve the normal equations in rational arithmetic."""
    augmented = np.vectorize(Fraction)(np.column_stack([x, y]))
    system = augmented[:, :-1].T @ augmented
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        for row in set(range(len(system))) - {pivot}:
            system[row] -= system[row, pivot] * system[pivot]
    return system[:, -1].astype(float)


def iter_ill_conditioned_problems():
    rng = np.random.default_rng(1)
    x = np.linspace(3, 9, 40)
    yield "Employed ~ .", r.data("longley")
    yield "y ~ poly(x, 8, raw = TRUE)", {"x": x, "y": np.sin(x) + rng.normal(size=40) / 100}
    yield "y ~ poly(x, 5, raw = TRUE)", {"x": x * 4, "y": x**5 + 1e7 * rng.normal(size=40)}
    yield "y ~ x", {"x": 1.7e9 + 60 * x, "y": x + rng.normal(size=40)}
    yield "y ~ 0 + x + z", {"x": x, "z": x + 1e-8 * rng.normal(size=40), "y": rng.normal(size=40)}


@pytest.mark.parametrize(("formula", "data"), list(iter_ill_conditioned_problems()), ids=range(5))
def test_lm_has_thirteen_digits_on_ill_conditioned_problem(formula, data):
    fit = r.lm(formula, data)
    expected = solve_exactly(r.model_matrix(fit), data[formula.split()[0]])
    assert_allclose(r.coef(fit), expected, rtol=1e-13)


@pytest.mark.parametrize("seed", range(30))
def test_lm_aliases_later_of_dependent_columns(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(30, 8)) * 10.0 ** rng.integers(-3, 4, 8) + rng.choice([0, 100], 8)
    expected = np.sort(rng.choice(np.arange(1, 8), 3, replace=False))
    for index in expected:
        x[:, index] = x[:, :index] @ rng.normal(size=index) + rng.normal()
    fit = r.lm("y ~ x", {"x": x, "y": rng.normal(size=30)})
    actual = np.flatnonzero(r.coef(fit).iloc[1:].isna())
    assert actual.tolist() == expected.tolist()


def test_lm_satisfies_normal_equations_on_many_row_blocks():
    rng = np.random.default_rng(2)
    data = {"x": rng.normal(5, 1, (50_000, 4)), "y": rng.normal(size=50_000)}
    weights = rng.integers(0, 3, 50_000)
    fit = r.lm("y ~ x", data, weights=weights)
    assert_allclose((weights * r.resid(fit)) @ r.model_matrix(fit), 0, atol=1e-8)


def test_lm_warns_of_column_that_r_would_drop():
    with pytest.warns(r.RankDeficiencyWarning, match="R would drop 'copy'"):
        r.lm("mpg ~ wt + copy", CARS.assign(copy=(CARS["wt"] / 3).round(8)))


@pytest.mark.parametrize("fitter", [r.lm, r.glm])
def test_fitter_rejects_aliased_column_unless_singular_ok(fitter):
    with pytest.raises(r.DataError, match=r"singular: 'I\(2 \* wt\)'"):
        fitter("mpg ~ wt + I(2 * wt)", CARS, singular_ok=False)


def test_lm_ignores_rows_of_zero_weight():
    is_used = CARS["cyl"] > 4
    actual = r.lm("mpg ~ wt", CARS, weights=is_used.astype(float))
    expected = r.lm("mpg ~ wt", CARS[is_used])
    for generic in (r.extractAIC, r.BIC, r.rstudent, r.confint, r.drop1, r.anova):
        assert_allclose(generic(actual), generic(expected))


def test_lm_fields_describe_design():
    fit = r.lm("mpg ~ wt + factor(am)", CARS, method="qr", x=True, y=True, model=False)
    assert fit.term_labels == ["wt", "factor(am)"]
    assert list(fit.xlevels["factor(am)"]) == ["0", "1"]
    assert fit.contrasts == {"factor(am)": "contr.treatment"}
    assert_allclose(fit.x @ r.coefficients(fit), fit.y - fit.residuals)
    assert r.model_matrix(fit).attrs["assign"] == [0, 1, 2]


@pytest.mark.parametrize("generic", [r.summary, r.anova, r.drop1, r.tidy])
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.filterwarnings("error")
def test_generic_warns_only_of_perfect_fit(generic, scale):
    exact = scale * (0.1 * CARS["wt"] + 0.3)
    generic(r.lm("y ~ wt", CARS.assign(y=exact * (1 + 1e-12 * CARS["hp"]))))
    with pytest.warns(r.InferenceWarning, match="perfect"):
        generic(r.lm("y ~ wt", CARS.assign(y=exact)))


def test_predict_flags_only_nonestimable_rows():
    data = CARS.assign(total=CARS["wt"] + CARS["hp"])
    fit = r.lm("mpg ~ wt + hp + total", data)
    newdata = {"wt": [1, 1], "hp": [2, 2], "total": [3, 4]}
    assert_allclose(r.predict(fit, data), r.fitted(fit))
    assert r.predict(fit, newdata, rankdeficient="NA").isna().tolist() == [False, True]
    with pytest.warns(r.RankDeficiencyWarning, match="1 of the new rows"):
        r.predict(fit, newdata)


def test_cross_validate_warns_of_nonestimable_prediction():
    data = CARS.assign(rare=np.where(np.arange(32) == 0, 1.0, 0.0))
    with pytest.warns(r.RankDeficiencyWarning, match="not estimable"):
        r.cross_validate(r.lm("mpg ~ wt + rare", data), nfolds=4)


def test_predict_pairs_newoffset_with_newdata():
    fit = r.lm("mpg ~ wt", CARS, offset=CARS["am"])
    assert_allclose(r.predict(fit, CARS, newoffset=CARS["am"]), r.fitted(fit))
    with pytest.raises(ValueError, match="newoffset"):
        r.predict(fit, CARS)
    with pytest.raises(ValueError, match="newoffset"):
        r.predict(fit, newoffset=CARS["am"])


@pytest.mark.parametrize("argument", ["weights", "pred_var"])
def test_predict_rejects_row_values_in_another_order(argument):
    values = {argument: CARS["hp"].iloc[[1, 0]]}
    with pytest.raises(ValueError, match="index"):
        r.predict(r.lm("mpg ~ wt", CARS), CARS.iloc[:2], interval="prediction", **values)


def test_predict_applies_na_action_to_newdata():
    fit = r.lm("mpg ~ wt", CARS)
    newdata = pd.DataFrame({"wt": [3, np.nan]})
    assert r.predict(fit, newdata).isna().tolist() == [False, True]
    assert len(r.predict(fit, newdata, interval="confidence", na_action="na.omit")) == 1
    with pytest.raises(r.DataError, match="missing"):
        r.predict(fit, newdata, na_action="fail")


def test_predict_accepts_one_row_one_column_or_model_frame():
    seats = r.data("Carseats")
    fit = r.lm("Sales ~ Price * ShelveLoc", seats)
    for newdata in (seats.iloc[0], fit.model[:1]):
        assert r.predict(fit, newdata)[0] == pytest.approx(r.fitted(fit)[0])
    fit = r.lm("Sales ~ log(Price)", seats)
    assert_allclose(r.predict(fit, seats["Price"]), r.fitted(fit))


def test_predicted_terms_sum_to_prediction_under_any_contrasts():
    fit = r.lm("mpg ~ wt * factor(cyl)", CARS, contrasts={"factor(cyl)": "contr.sum"})
    terms = r.predict(fit, type="terms")
    assert_allclose(terms.sum(axis=1) + terms.attrs["constant"], r.fitted(fit))


def test_anova_rejects_fits_of_other_rows_or_responses():
    with pytest.raises(ValueError, match="32 and 20 rows"):
        r.anova(r.lm("mpg ~ wt", CARS), r.lm("mpg ~ wt + hp", CARS[:20]))
    with pytest.raises(ValueError, match="response"):
        r.anova(r.lm("mpg ~ wt", CARS), r.lm("log(mpg) ~ wt + hp", CARS))


def test_augment_selects_fitted_rows_of_data():
    hitters = r.data("Hitters")
    fit = r.lm("Salary ~ Hits", hitters, na_action="exclude")
    actual = r.augment(fit, hitters)
    assert_allclose(actual[".fitted"] + actual[".resid"], hitters["Salary"].dropna())
    assert "League" in actual
    assert ".fitted" not in hitters
    with pytest.raises(r.DataError, match="newdata"):
        r.augment(fit, hitters.iloc[:5])


def test_several_responses_match_separate_fits():
    fit = pickle.loads(pickle.dumps(r.lm("cbind(mpg, qsec) ~ wt", CARS, weights="carb")))
    expected = r.lm("qsec ~ wt", CARS, weights="carb")
    assert_allclose(r.predict(fit, CARS)["qsec"], r.fitted(expected))
    assert r.summary(fit)["Response qsec"].sigma == pytest.approx(r.sigma(expected))
    assert r.tidy(fit)["response"].tolist() == ["mpg", "mpg", "qsec", "qsec"]
    with pytest.raises(TypeError, match=r"fits\[name\]"):
        r.AIC(fit)


def test_plot_draws_panels_by_number():
    axes = r.plot(r.glm("am ~ wt", "binomial", CARS), which=range(1, 7))
    actual = [ax.get_title() for ax in axes][1::2]
    assert actual == ["Q-Q Residuals", "Cook's distance", "Cook's dist vs Leverage"]
    fit = r.lm("mpg ~ wt", CARS)
    ax = r.plot(fit, which=1, xlab="Prediction", add_smooth=False)
    assert_allclose(ax.lines[0].get_xydata(), np.column_stack([r.fitted(fit), r.resid(fit)]))
    assert ax.get_xlabel() == "Prediction"


def test_plot_draws_requested_cook_levels():
    ax = r.plot(r.lm("mpg ~ wt", CARS), which=5, cook_levels=[0.1])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Cook's distance 0.1"]
