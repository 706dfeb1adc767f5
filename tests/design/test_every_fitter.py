"""Each kind of input fault, for every fitter: in the fit, in prediction and in resampling."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pyregs as r

ROW_COUNT = 24
RNG = np.random.default_rng(1)
DATA = pd.DataFrame(RNG.normal(size=(ROW_COUNT, 3)), columns=["y", "a", "b"]).assign(
    g=np.resize(["pine", "oak", "ash"], ROW_COUNT),
    t=pd.date_range("2020-01-01", periods=ROW_COUNT, tz="Asia/Tokyo"),
)
FOLDS = np.arange(ROW_COUNT) % 2
OPTIONS = {
    r.lm: {},
    r.glm: {},
    r.lm_ridge: {"lambda_": [5, 0.1]},
    r.glmnet: {"lambda_": [0.1, 0.01]},
    r.regsubsets: {},
    r.lars: {},
    r.pcr: {},
    r.plsr: {},
    r.gglasso: {"lambda_": [0.1, 0.01]},
    r.sqrt_lasso: {"lambda_": [1, 0.1]},
}


@pytest.fixture(params=OPTIONS, ids=lambda function: function.__name__)
def fit_model(request):
    def call_fitter(formula, data, **arguments):
        return request.param(formula, data=data, **OPTIONS[request.param], **arguments)

    return call_fitter


def compute_cv_error(fit):
    return r.cross_validate(fit, foldid=FOLDS).cvm


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-8)


def square_values(values):
    return values**2


def subtract_minimum(values):
    return values - values.min()


def encode_target(groups, y):
    return pd.Series(y).groupby(groups).transform("mean")


def accumulate_values(values):
    return np.cumsum(values)


def shuffle_values(values):
    return r.sample(values)


def test_variable_is_evaluated_once(fit_model):
    r.set_seed(4)
    actual = fit_model("shuffle_values(y) ~ a + b", DATA)
    next_draw = r.runif(1)
    r.set_seed(4)
    expected = fit_model("y ~ a + b", DATA.assign(y=r.sample(DATA["y"])))
    assert r.runif(1) == next_draw
    assert_close(r.fitted(actual), r.fitted(expected))


@pytest.mark.parametrize("name", ["T", "pi", "FOLDS"])
def test_new_data_must_supply_every_column(fit_model, name):
    fit = fit_model(f"y ~ I({name} * 2) + b", DATA.rename(columns={"a": name}))
    with pytest.raises(r.FormulaError, match=f"'{name}' is not a column of the new data"):
        r.predict(fit, DATA)


def test_row_wise_function_predicts_and_resamples(fit_model):
    actual = fit_model("y ~ square_values(a) + b", DATA)
    expected = fit_model("y ~ I(a^2) + b", DATA)
    assert_close(r.predict(actual, DATA[:1]), r.predict(expected, DATA[:1]))
    assert_close(compute_cv_error(actual), compute_cv_error(expected))


@pytest.mark.parametrize(
    "term", ["subtract_minimum(a)", "encode_target(g, y)", "factor(accumulate_values(a) > 0)"]
)
def test_function_of_other_rows_is_refused_on_other_rows(fit_model, term):
    fit = fit_model(f"y ~ {term} + b", DATA)
    with pytest.raises(r.FormulaError, match="depends on the other rows"):
        r.predict(fit, DATA.nlargest(4, "a"))
    with pytest.raises(r.FormulaError, match="depends on the other rows"):
        compute_cv_error(fit)


def test_prediction_reuses_summaries_on_reordered_rows(fit_model):
    fit = fit_model("y ~ c(scale(a)) + I(b/np.max(b)) + I(t > median(t)) + I(a %in% b)", DATA)
    assert_close(r.predict(fit, DATA[::-5]), np.asarray(r.fitted(fit))[::-5])


@pytest.mark.parametrize(
    "column",
    [DATA["a"], DATA["t"].dt.tz_localize(None), DATA["t"] - DATA["t"][0], DATA["t"].astype(str)],
    ids=["numbers", "naive", "durations", "text"],
)
def test_new_data_of_another_type_names_the_column(fit_model, column):
    with pytest.raises(r.DataError, match=r"new data, t holds .* held times with a time zone"):
        r.predict(fit_model("y ~ a + t", DATA), DATA.assign(t=column))


def test_times_in_new_data_are_refused_for_numbers(fit_model):
    with pytest.raises(r.DataError, match=r"new data, a holds times.*held numbers"):
        r.predict(fit_model("y ~ log(a + 9) + b", DATA), DATA.assign(a=DATA["t"]))


def test_time_unit_is_days_for_any_values(fit_model):
    data = DATA.assign(t=DATA["t"] + pd.to_timedelta(FOLDS, "h"))
    days = data.assign(t=(data["t"] - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
    actual = fit_model("y ~ a + t", data)
    expected = fit_model("y ~ a + t", days)
    new_data = data.assign(t=data["t"].dt.tz_convert("Europe/Paris"))[::2]
    assert_close(r.predict(actual, new_data), r.predict(expected, days[::2]))
    assert_close(compute_cv_error(actual), compute_cv_error(expected))


def test_large_identifiers_stay_distinct(fit_model):
    data = DATA.assign(id=2024010112000001123 + pd.Categorical(DATA["g"]).codes.astype(np.int64))
    actual = fit_model("y ~ a + factor(id)", data)
    expected = fit_model("y ~ a + g", data)
    assert_close(r.predict(actual, data[:2]), r.predict(expected, data[:2]))
    assert_close(compute_cv_error(actual), compute_cv_error(expected))


def test_array_like_the_fitted_one_is_read_as_data(fit_model):
    array = DATA[["y", "a", "b"]].to_numpy()
    fit = fit_model("V1 ~ V2 * V3", array)
    assert_close(r.predict(fit, array), r.fitted(fit))
    with pytest.raises(r.DataError, match="ambiguous"):
        r.predict(fit_model("y ~ a * b", DATA[["y", "a", "b"]]), array)


def test_table_is_a_model_matrix_only_without_the_variables(fit_model):
    fit = fit_model("y ~ a + g", DATA)
    matrix = r.model_matrix("~ a + g", DATA)
    assert_close(r.predict(fit, matrix), r.fitted(fit))
    assert_close(r.predict(fit, DATA.assign(goak=0, gpine=0)), r.fitted(fit))
    with pytest.raises(r.FormulaError, match="'g' is not a column"):
        r.predict(fit, matrix.assign(b=0))


def test_dropping_most_rows_warns(fit_model):
    with pytest.warns(r.DataWarning, match=r"16 of 24 rows .* in b \(16\)"):
        fit_model("y ~ a + b", DATA.assign(b=DATA["b"].where(DATA["g"] == "oak")))


def test_identifier_column_under_a_dot_is_refused(fit_model):
    data = DATA[["y", "a", "b"]].assign(name=[f"tree {index}" for index in range(ROW_COUNT)])
    with pytest.raises(r.FormulaError, match=r"name is text with 24 different.*factor\(name\)"):
        fit_model("y ~ .", data, subset=[0, 0, 1, 2, 3, 4, 5])
    assert r.nobs(fit_model("y ~ . - name", data)) == ROW_COUNT


def test_mistyped_level_is_reported(fit_model):
    with pytest.warns(r.DataWarning, match="'Pine' in 1 of its rows and 'pine' in 7"):
        fit_model("y ~ a + g", DATA.assign(g=["Pine", *DATA["g"][1:]]))
    with pytest.raises(r.FormulaError, match="look the same"):
        fit_model("y ~ a + g", DATA.assign(g=["pine\u200b", *DATA["g"][1:]]))


@pytest.mark.parametrize("convert", [list, pd.array, pl.Series, pa.array])
def test_null_in_a_mask_drops_its_row(fit_model, convert):
    mask = convert([None, False, *[True] * (ROW_COUNT - 2)])
    assert r.nobs(fit_model("y ~ a + b", frozendict(DATA.items()), subset=mask)) == ROW_COUNT - 2


def test_fit_does_not_follow_the_buffer_of_its_frame(fit_model):
    buffer = DATA[["y", "a", "b"]].to_numpy(copy=True)
    formula = "y ~ a + a:b + I(b - mean(b)) + square_values(b)"
    actual = fit_model(formula, pd.DataFrame(buffer, columns=["y", "a", "b"], copy=False))
    expected = fit_model(formula, DATA)
    buffer[:] = 99
    assert_close(r.resid(actual), r.resid(expected))
    assert_close(r.predict(actual, DATA), r.predict(expected, DATA))
    assert_close(compute_cv_error(actual), compute_cv_error(expected))


PRIVATE_NUMBER = 7777.125
PRIVATE_DATA = DATA.assign(
    a=[PRIVATE_NUMBER, *DATA["a"][1:]],
    g=pd.Categorical(["PRIVATE level", *DATA["g"][1:]]),
    note=[f"PRIVATE {index}" for index in range(ROW_COUNT)],
).set_axis(["PRIVATE label", *map(str, range(1, ROW_COUNT))])


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ . - note - t",
        "y ~ square_values(a) + I(b - mean(b)) + C(relevel(factor(g), 'oak'), sum)",
        "y ~ PRIVATE_DATA$a + PRIVATE_DATA[, 'g']",
    ],
)
def test_pickle_holds_only_the_fitted_rows_and_columns(fit_model, formula):
    fit = fit_model(formula, PRIVATE_DATA, subset="note != note[1]")
    serialized = pickle.dumps(fit)
    assert b"PRIVATE " not in serialized
    assert np.float64(PRIVATE_NUMBER).tobytes() not in serialized
    assert_close(r.fitted(r.update(pickle.loads(serialized))), r.fitted(fit))


@pytest.mark.parametrize("fitter", [r.lm_ridge, r.glmnet, r.lars, r.pcr, r.regsubsets, r.gglasso])
def test_new_rows_cannot_be_passed_twice(fitter):
    fit = fitter("y ~ a + b", DATA)
    with pytest.raises(TypeError, match="not both"):
        fit.predict(newx=DATA, newdata=DATA)


def test_missing_offset_in_new_data_predicts_nan():
    fit = r.lm("y ~ a", DATA, offset="b")
    predictions = r.predict(fit, {"a": [0.0, 0.0], "b": [1.0, np.nan]})
    assert predictions.isna().tolist() == [False, True]


def test_float32_equals_a_literal_after_a_change_of_sign():
    frame = DATA.assign(dose=np.resize(np.float32([-0.1, 0.1, 0.3]), ROW_COUNT))
    assert r.nobs(r.lm("y ~ a", frame, subset="abs(dose) == 0.1")) == 16
    assert r.nobs(r.lm("y ~ a", frame, subset="-dose == 0.1")) == 8


def test_rounded_anova_table_claims_no_significance():
    table = r.anova(r.lm("mpg ~ qsec", r.data("mtcars"))).round(1)
    assert table.loc["qsec", "Pr(>F)"] == 0
    assert "e-16" not in str(table)


def test_large_identifiers_stay_apart_as_classes_and_groups():
    frame = DATA.assign(id=2**60 + np.arange(ROW_COUNT) % 3)
    fit = r.glmnet("id ~ a + b", frame, "multinomial", lambda_=0.1)
    assert list(r.coef(fit)) == [2**60, 2**60 + 1, 2**60 + 2]
    assert r.kruskal_test("y ~ id", frame).parameter == 2
    assert len(r.boxplot("y ~ id", frame).names) == 3


def test_large_integers_do_not_overflow_in_an_interaction():
    frame = DATA.assign(a=2**55 * np.arange(ROW_COUNT), b=2**54 * (np.arange(ROW_COUNT) % 5))
    expected = r.coef(r.lm("y ~ a * b", frame.astype({"a": float, "b": float})))
    assert r.coef(r.lm("y ~ a * b", frame)).equals(expected)
