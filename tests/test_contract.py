"""Every fitting function against each awkward input, and every result against each generic."""

import pickle
import warnings
from copy import deepcopy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

import pyregs as r

rng = np.random.default_rng(1)
N = 40
X = pd.DataFrame(rng.integers(0, 20, (N, 3)).astype(float), columns=list("abc"))
Y = (X @ [1, -2, 0.5] + rng.normal(0, 3, N)).rename("y")
DATA = X.assign(y=Y)
FOLDS = np.arange(N) % 4


def wrap_formula_fitter(function, **options):
    """lm and glm take only a formula."""

    def fit_model(x, y):
        if isinstance(x, str):
            return function(x, data=y, **options)
        frame = pd.DataFrame(x.to_dict(as_series=False) if isinstance(x, pl.DataFrame) else x)
        return function("y ~ .", data=frame.assign(y=np.ravel(y)), **options)

    return fit_model


# Each is set so that it does not depend on the units of the columns.
FITTERS = {
    "lm": wrap_formula_fitter(r.lm),
    "glm": wrap_formula_fitter(r.glm),
    "lm_ridge": lambda x, y: r.lm_ridge(x, y, lambda_=[5, 0.1]),
    "glmnet": lambda x, y: r.glmnet(x, y, nlambda=5),
    "glmnet sweeps": lambda x, y: r.glmnet(x, y, nlambda=5, alpha=0.5, thresh=1e-22),
    "regsubsets": r.regsubsets,
    "lars": r.lars,
    "pcr": lambda x, y: r.pcr(x, y, scale=True),
    "plsr": lambda x, y: r.plsr(x, y, scale=True),
    "gglasso": lambda x, y: r.gglasso(x, y, nlambda=5, standardize=True),
    "sqrt_lasso": lambda x, y: r.sqrt_lasso(x, y, nlambda=5, standardize=True),
}
VALIDATORS = {
    "cv_glmnet": lambda x, y: r.cv_glmnet(x, y, foldid=FOLDS, nlambda=5),
    "cv_gglasso": lambda x, y: r.cv_gglasso(x, y, foldid=FOLDS, nlambda=5, standardize=True),
    "cv_lars": lambda x, y: (r.set_seed(1), r.cv_lars(x, y, K=4))[1],
}
FUNCTIONS = FITTERS | VALIDATORS
every_fitter = pytest.mark.parametrize("fit", FITTERS.values(), ids=FITTERS)
every_function = pytest.mark.parametrize("fit", FUNCTIONS.values(), ids=FUNCTIONS)
pytestmark = pytest.mark.filterwarnings("ignore::pyregs.RankDeficiencyWarning")


def assert_close(actual, expected, rtol=1e-7):
    actual = np.asarray(actual, dtype=float)
    expected = np.asarray(expected, dtype=float)
    np.testing.assert_allclose(actual, expected, rtol, rtol * np.nanmax(np.abs(expected)))


def get_last_column(predictions):
    """The least constrained fit of a path."""
    return np.asarray(predictions).reshape(len(predictions), -1)[:, -1]


def make_read_only(array):
    array.flags.writeable = False
    return array


CONTAINERS = {
    "C array": lambda: (np.ascontiguousarray(X), Y.to_numpy()),
    "Fortran array": lambda: (np.asfortranarray(X), Y.to_numpy()),
    "strided view": lambda: (np.repeat(X.to_numpy(), 2, axis=1)[:, ::2], Y.to_numpy()),
    "read-only": lambda: (make_read_only(np.array(X)), make_read_only(np.array(Y))),
    "integers": lambda: (X.to_numpy().astype(np.int8), Y),
    "float32": lambda: (X.astype(np.float32), Y),
    "nullable": lambda: (X.astype("Int64"), Y.astype("Float64")),
    "objects": lambda: (X.astype(object), Y.astype(object)),
    "lists": lambda: (X.to_numpy().tolist(), Y.tolist()),
    "dict": lambda: (X.to_dict("list"), Y.tolist()),
    "polars": lambda: (pl.DataFrame(X.to_dict("list")), pl.Series(Y.tolist())),
    "one-column response": lambda: (X, Y.to_frame()),
    "column vector": lambda: (X.to_numpy(), Y.to_numpy()[:, None]),
    "non-text labels": lambda: (X.set_axis([0, 1.5, (2, 3)], axis=1), Y),
    "repeated row labels": lambda: (X.set_axis([7] * N), Y.set_axis([7] * N)),
    "formula": lambda: ("y ~ .", DATA),
    "formula on polars": lambda: ("y ~ .", pl.DataFrame(DATA.to_dict("list"))),
    "formula on a dict": lambda: ("y ~ a + b + c", DATA.to_dict("list")),
    "empty rows": lambda: ("y ~ .", DATA.reindex([*range(N), 98, 99])),
}


@every_function
@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_fit_is_the_same_for_each_container_and_does_not_modify_it(fit, container):
    inputs = container()
    before = deepcopy(inputs)
    assert_close(r.fitted(fit(*inputs)), r.fitted(fit(X, Y)))
    for actual, expected in zip(inputs, before):
        assert repr(np.asarray(actual, dtype=object).tolist()) == repr(
            np.asarray(expected, dtype=object).tolist()
        )


@every_function
@pytest.mark.parametrize(
    "x",
    [X + 1.7e9, X * [1e-150, 1e150, 1], X * 1e150, X * 1e-150],
    ids=["timestamps", "mixed", "huge", "tiny"],
)
def test_fit_is_invariant_to_units_and_offsets(fit, x):
    transformed, plain = fit(x, Y), fit(X, Y)
    assert_close(r.predict(transformed, x), r.predict(plain, X), 1e-6)
    if hasattr(plain, "cvm"):
        assert_close(transformed.cvm, plain.cvm, 1e-6)
    else:
        assert_close(*(r.cross_validate(m, foldid=FOLDS).cvm for m in (transformed, plain)), 1e-6)


@every_function
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_fit_is_equivariant_to_the_units_of_the_response(fit, unit):
    assert_close(r.fitted(fit(X, Y * unit)) / unit, r.fitted(fit(X, Y)))


@every_function
@pytest.mark.parametrize("column", [7.0, np.resize([0.3, 0.1 + 0.2], N)], ids=["exactly", "nearly"])
def test_constant_column_changes_nothing(fit, column):
    x = X.assign(k=column)[["a", "k", "b", "c"]]
    assert_close(get_last_column(r.fitted(fit(x, Y))), get_last_column(r.fitted(fit(X, Y))))


@every_function
def test_duplicated_column_fits_as_well(fit):
    errors = [
        np.mean((get_last_column(r.fitted(fit(x, Y))) - Y) ** 2)
        for x in (X.assign(again=X["a"]), X)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


@every_function
@pytest.mark.filterwarnings("ignore:The fit is essentially perfect")
def test_constant_response_is_fitted_exactly(fit):
    result = fit(X, Y * 0 + 0.1)
    np.testing.assert_allclose(r.predict(result, X + 1), 0.1, rtol=1e-14)
    assert repr(result) and repr(r.summary(result))


@every_fitter
def test_one_predictor_gives_its_line(fit):
    line = np.polyval(np.polyfit(X["b"], Y, 1), X["b"])
    assert_close(get_last_column(r.fitted(fit(X[["b"]], Y))), line, 0.03)


@every_fitter
def test_one_row_gives_its_response(fit):
    np.testing.assert_allclose(r.predict(fit(X[:1], Y[:1]), X[:1]), Y[0])


@every_fitter
def test_more_columns_than_rows_are_nearly_interpolated(fit):
    x = pd.DataFrame(np.random.default_rng(2).normal(size=(8, 12))).add_prefix("x")
    assert np.std(get_last_column(r.fitted(fit(x, Y[:8]))) - Y[:8]) < 0.2 * Y[:8].std()


def predict_last_step(fit, reference, x):
    """Predict at the last value of the tuning parameter that cross-validation compares."""
    return r.predict(fit, x, **reference.get_selection_arguments(reference.tuning_values[-1]))


@every_fitter
def test_cross_validation_with_an_outlier_equals_refitting_in_every_fold(fit):
    y = Y.mask(Y.index == 0, 1e9)
    result = fit(X, y)
    actual = r.cross_validate(result, foldid=FOLDS).errors
    expected = []
    for fold in range(4):
        is_test = fold == FOLDS
        refit = fit(X[~is_test], y[~is_test])
        residuals = predict_last_step(refit, result, X[is_test]) - y[is_test]
        expected.append(np.mean(residuals**2))
    np.testing.assert_allclose(get_last_column(actual), expected, rtol=1e-7)


@every_function
def test_factors_text_logicals_and_dates_become_columns(fit):
    kinds = X.assign(
        a=pd.Categorical(np.where(X["a"] > 9, "hi", "lo"), ["lo", "hi"]),
        b=pd.Timestamp("2020-01-01") + pd.to_timedelta(X["b"], "D"),
        c=X["c"] > 9,
        d=pd.array(np.resize(["u", "v"], N), "string"),
    )
    numbers = X.assign(a=1.0 * (X["a"] > 9), c=1.0 * (X["c"] > 9), d=np.resize([0.0, 1], N))
    assert_close(r.predict(fit(kinds, Y), kinds[::-1]), r.predict(fit(numbers, Y), numbers[::-1]))


@every_function
def test_new_columns_are_matched_by_name_and_keep_their_index(fit):
    result, new = fit(X, Y), X[["c", "a", "b"]].assign(extra="?").iloc[[5, 2]]
    predicted = r.predict(result, new)
    assert predicted.index.tolist() == [5, 2]
    assert_close(predicted, np.asarray(r.fitted(result))[[5, 2]])
    with pytest.raises(ValueError, match="'b'"):
        r.predict(result, new.drop(columns="b"))


@every_function
def test_missing_value_in_new_data_keeps_its_row(fit):
    predicted = get_last_column(r.predict(fit(X, Y), X[:3].assign(b=[1, np.nan, 2])))
    assert np.isnan(predicted).tolist() == [False, True, False]


@every_function
@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("y ~ a + bb", DATA, "Did you mean 'b'"),
        ("y ~ .", DATA.assign(b=X["b"].mask(X.index == 3, np.inf)), "b holds an infinite"),
        ("y ~ .", DATA.assign(y=Y.mask(Y.index == 3, -np.inf)), "y holds an infinite"),
        ("y ~ .", DATA.assign(b=[*map(str, X["b"][1:]), "?"]), r"b is mostly numbers.*'\?'"),
        ("y ~ .", DATA.assign(b=[f"{v},5" for v in range(N)]), "b is mostly numbers.*'0,5'"),
        ("y ~ .", DATA.assign(b=np.resize(["u", "v", "u "], N)), "'u' and 'u ', which look"),
        ("y ~ a", DATA.assign(y=np.resize(["u", "v"], N)), "y must be numbers"),
        ("y ~ a", pd.DataFrame({"a;b;y": ["1;2;3"]}), "sep=.*'a;b;y'"),
        ("y ~ .", DATA.set_axis(list("aacy"), axis=1), "2 columns named 'a'"),
        ("y ~ .", DATA.assign(blank=np.nan), "'blank'"),
        ("y ~ .", DATA[:0], "no rows"),
    ],
)
def test_bad_frames_name_the_cause(fit, formula, data, message):
    with pytest.raises(ValueError, match=message):
        fit(formula, data)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name not in ("lm", "glm")])
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X, Y[:-1], "x has 40 rows, and y has 39"),
        (X, Y.sort_values(), "index of y"),
        (X.assign(b=X["b"].mask(X.index == 3)), Y, "b holds a missing"),
        (X, Y.mask(Y.index == 3), "y holds a missing"),
        (X.assign(b=[*map(str, X["b"][1:]), "n/a"]), Y, "b is mostly numbers.*'n/a'"),
    ],
)
def test_bad_matrices_name_the_cause(name, x, y, message):
    with pytest.raises(ValueError, match=message):
        FUNCTIONS[name](x, y)


@every_function
def test_fit_does_not_change_with_its_inputs_or_its_outputs(fit):
    x, y = np.array(X), np.array(Y)
    result = fit(x, y)
    expected = np.array(r.fitted(result))
    x[:], y[:] = 0, 0
    for output in (r.coef(result), r.fitted(result), r.resid(result)):
        (output.iloc if hasattr(output, "iloc") else output)[:] = 0
    assert_close(r.fitted(result), expected)
    assert_close(r.resid(result), (Y.to_numpy() - expected.T).T)


def test_modified_array_that_was_too_large_to_copy_raises():
    x = np.random.default_rng(3).normal(size=(110_000, 20))
    fit = r.glmnet(x, x[:, 0] + x[:, 1], nlambda=3)
    assert r.coef(fit, s=0.123)["V1"] > 0
    x[[5, 6]] = x[[6, 5]]
    for use_fit in (
        lambda: r.coef(fit, s=0.123),
        lambda: r.fitted(fit),
        lambda: r.cross_validate(fit),
    ):
        with pytest.raises(ValueError, match="x has changed"):
            use_fit()


MARKUP_NAMES = ["<b>x</b> & $\\frac$", "a` + stop() + `é", "_50% \\"]


@every_function
def test_names_stay_text(fit):
    x = X.set_axis(MARKUP_NAMES, axis=1)
    result = fit("y ~ .", x.assign(y=Y))
    assert_close(r.predict(result, x), r.fitted(fit(X, Y)))
    for printable in (result, r.summary(result), r.coef(result)):
        assert "<b>" not in printable._repr_html_()
    np.ravel(r.plot(result))[0].figure.canvas.draw()


def build_results():
    frame = DATA.assign(z=Y.median() < Y, k=np.resize(list("uvw"), N))
    r.set_seed(1)
    results = {name: fit(X, Y) for name, fit in FUNCTIONS.items()}
    results |= {
        "logit": r.glm("z ~ a", "binomial", frame),
        "step": r.step(results["lm"], trace=0),
        "one lambda": r.glmnet(X, Y, lambda_=1),
        "one ridge": r.lm_ridge(X, Y, lambda_=1),
        "binomial": r.glmnet(X, frame["z"], "binomial", nlambda=5),
        "multinomial": r.glmnet(X, frame["k"], "multinomial", nlambda=5),
        "group logit": r.gglasso(X, frame["z"], loss="logit", nlambda=5),
        "validated pcr": r.pcr(X, Y, validation="CV"),
        "cv of lm": r.cross_validate(results["lm"]),
        "cv of subsets": r.cross_validate(results["regsubsets"], holdout=0.3, repeats=2),
        "cv of multinomial": r.cv_glmnet(X, frame["k"], family="multinomial", nlambda=3, nfolds=3),
    }
    fits = set(results)
    boot = r.boot(DATA, lambda d, i: d.iloc[i].mean(), R=30)
    results |= {
        "summary of lm": r.summary(results["lm"]),
        "summary of glm": r.summary(results["logit"]),
        "summary of subsets": r.summary(results["regsubsets"]),
        "summary of pcr": r.summary(results["validated pcr"]),
        "anova": r.anova(results["lm"]),
        "criteria": r.criteria(results["regsubsets"]),
        "coefficients": r.coef(results["one lambda"]),
        "standard errors": r.predict(results["lm"], X[:2], se_fit=True),
        "select": r.select(results["lm_ridge"]),
        "posterior": r.posterior(results["one ridge"]),
        "cv_glm": r.cv_glm(DATA, results["glm"]),
        "boot": boot,
        "boot_ci": r.boot_ci(boot),
        "boot_selection": r.boot_selection(DATA, lambda d: r.lm("y ~ .", d), R=5),
        "bias_variance": r.bias_variance(FITTERS["lm_ridge"], X, [1, 0, 0], 1, nsim=3),
    }
    return results, fits


RESULTS, FITS = build_results()
UNIVERSAL = (r.coef, r.summary, r.predict, r.plot, r.fitted, r.resid, r.tidy, r.nobs)
SPECIAL = (r.confint, r.anova, r.deviance, r.formula, r.AIC, r.hatvalues, r.drop1, r.vif, r.glance)


@pytest.mark.parametrize("name", RESULTS)
def test_generic_returns_a_result_or_raises_type_error(name):
    for generic in UNIVERSAL + SPECIAL:
        try:
            assert generic(RESULTS[name]) is not None
        except TypeError as error:
            assert name not in FITS or generic in SPECIAL
            assert generic.__name__ in str(error)
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_prints_and_pickles(name):
    result = RESULTS[name]
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result) == str(result)
    assert copy._repr_html_() == result._repr_html_()
    if name in FITS:
        np.testing.assert_array_equal(r.predict(copy, X), r.predict(result, X))


def is_optional(field, name):
    """Return whether the call that made the result `name` did not ask for `field`."""
    if field in ("lambda_", "lambda_min", "lambda_1se"):
        return name in ("cv of lm", "cv of subsets", "cv_lars")
    return field in ("relaxed", "fit_preval") or (field == "steps" and name != "step")


@pytest.mark.parametrize("name", sorted(FITS))
def test_public_fields_are_read_only(name):
    result = RESULTS[name]
    for field in (field for field in dir(result) if not field.startswith("_")):
        with warnings.catch_warnings(action="error"):
            is_readable = hasattr(result, field)
        assert is_readable or is_optional(field, name)
    with pytest.raises(AttributeError):
        result.call = "other"
