"""The arguments, methods and printouts of glmnet and cv_glmnet."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy import sparse

import pyregs as r

state = r.data("state")
x = state.drop(columns="Life.Exp")
y = state["Life.Exp"]
classes = pd.cut(y, 3, labels=["low", "mid", "high"])
foldid = np.arange(50) % 5


def test_predict_types_agree_with_one_another():
    fit = r.glmnet(x, y > 71, "binomial", lambda_=[0.2, 0.05])
    link = r.predict(fit, x, s=0.05)
    assert_allclose(r.predict(fit, x, s=0.05, type="resp"), 1 / (1 + np.exp(-link)))
    assert r.predict(fit, x, s=0.05, type="class").equals(link > 0)
    slopes = r.predict(fit, type="coefficients", s=0.2).iloc[1:]
    assert r.predict(fit, type="nonzero")[0].tolist() == np.flatnonzero(slopes).tolist()
    assert isinstance(r.predict(fit, x.to_numpy()), np.ndarray)


def test_multinomial_results_are_labeled_by_class():
    fit = r.glmnet(x, classes, "multinomial", lambda_=[0.1, 0.02])
    probabilities = r.predict(fit, x, s=0.02, type="response")
    assert list(r.coef(fit)) == probabilities.columns.tolist() == ["low", "mid", "high"]
    assert r.predict(fit, x, s=0.02, type="class").tolist() == probabilities.idxmax(axis=1).tolist()
    assert_allclose(r.predict(fit, x, type="response")[:, :, 1], probabilities)
    assert fit.dfmat.loc["low", "s1"] == np.count_nonzero(fit.beta["low"]["s1"])


def test_nonzero_columns_are_by_class_unless_grouped():
    fit = r.glmnet(x, classes, "multinomial", lambda_=0.1)
    actual = {name: columns.tolist() for name, columns in r.predict(fit, type="nonzero").items()}
    assert actual == {name: np.flatnonzero(slopes).tolist() for name, slopes in fit.beta.items()}
    grouped = r.update(fit, type_multinomial="grouped")
    assert_allclose(r.predict(grouped, type="nonzero"), np.flatnonzero(grouped.beta["low"]))


def test_mgaussian_response_is_the_link():
    fit = r.glmnet("cbind(Life.Exp, Murder) ~ .", state, "mgaussian", lambda_=0.5)
    actual = r.predict(fit, state, type="response")
    pd.testing.assert_frame_equal(actual, r.predict(fit, state))
    assert actual.columns.tolist() == ["Life.Exp", "Murder"]
    with pytest.raises(ValueError, match="needs classes"):
        r.predict(fit, state, type="class")


def test_columns_can_be_selected_by_name():
    factors = pd.Series(range(7), x.columns)[::-1]
    actual = r.coef(r.glmnet(x, y, exclude=["Murder"], penalty_factor=factors))
    expected = r.coef(r.glmnet(x, y, exclude=3, penalty_factor=range(7)))
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize(
    "exclude",
    [
        lambda x: ["Murder"],
        lambda x, weights, **_: x.columns == "Murder",
        lambda *data: [len(data)],
        lambda frame, response: [np.abs(frame.corrwith(pd.Series(response))).argmax()],
    ],
)
def test_exclude_function_gets_the_arguments_that_it_takes(exclude):
    expected = r.coef(r.glmnet(x, y, lambda_=0.1, exclude="Murder"))
    assert_allclose(r.coef(r.glmnet(x, y, lambda_=0.1, exclude=exclude)), expected)


def test_exclude_function_sees_only_copies_of_the_training_rows():
    calls = []

    def record_and_overwrite(x, y):
        calls.append((len(x), set(y)))
        x[:] = 0

    options = {"family": "multinomial", "lambda_": [0.1, 0.05], "foldid": foldid}
    actual = r.cv_glmnet(x.to_numpy(), classes, exclude=record_and_overwrite, **options)
    assert calls == [(count, set(classes)) for count in [50, *[40] * 5]]
    assert_allclose(actual.cvm, r.cv_glmnet(x, classes, **options).cvm)


def test_wide_sparse_fit_stays_sparse_and_prints_briefly():
    wide = sparse.random_array((60, 500_000), density=2e-4, rng=1, format="csr")
    fit = r.glmnet(wide, wide[:, :5000].sum(axis=1), nlambda=10, relax=True)
    table = r.coef(fit, gamma=0.5)
    assert table.shape == (500_001, len(fit.lambda_))
    assert table.memory_usage(index=False).sum() < 1e5
    for printed in (table, r.coef(fit, s=fit.lambda_[3]), fit):
        assert len(repr(printed)) < 20_000
    assert_allclose(r.predict(fit, wide), r.fitted(fit))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lambda_": [1, -1]}, "lambda_ cannot be negative"),
        ({"alpha": 2}, "alpha must be"),
        ({"family": "binomal"}, "Did you mean 'binomial'"),
        ({"family": "binomial"}, "47 distinct values in 50 rows"),
        ({"family": "mgaussian"}, "several response columns"),
        ({"exclude": [7]}, "count from 0"),
        ({"penalty_factor": [1, 2]}, "2 values, but there are 7"),
        ({"lower_limits": 1}, "lower_limits"),
        ({"control": {"tresh": 1}}, "'tresh'"),
        ({"cox_ties": "exact"}, "cox_ties"),
        ({"maxp": 3}, "relax=True"),
        ({"type_logistic": "modified", "thresh": 1e-7}, "default type_logistic"),
    ],
)
def test_glmnet_rejects_an_invalid_argument(arguments, message):
    with pytest.raises(ValueError, match=message):
        r.glmnet(x, y, **arguments)


def test_arguments_that_change_no_number_are_accepted():
    control = {"trace.it": 1, "epsnr": 1e-9, "mxitnr": 50}
    options = {"type_logistic": "modified.Newton", "type_gaussian": "naive", "control": control}
    actual = r.coef(r.glmnet(x, y, nlambda=5, **options), s=0.1, exact=True, x=x, y=y, weights=None)
    assert_allclose(actual, r.coef(r.glmnet(x, y, lambda_=0.1)))


def test_glmnet_control_restores_saved_settings():
    saved = r.glmnet_control()
    try:
        r.glmnet_control(thresh=1e-7, fdev=0)
        assert len(r.glmnet(x, y).lambda_) == 100
        with pytest.raises(ValueError, match="mnlam"):
            r.glmnet_control(fdev=0.5, mnlam=0)
        assert r.glmnet_control()["fdev"] == 0
    finally:
        r.glmnet_control(**saved)
    assert r.glmnet_control() == saved


def test_limit_of_zero_disables_fdev_only_for_a_named_family():
    assert len(r.glmnet(x, y, "gaussian", lower_limits=0).lambda_) == 100
    expected = r.glmnet(x, y, r.gaussian(), lower_limits=-1e-300).lambda_
    assert len(r.glmnet(x, y, r.gaussian(), lower_limits=0).lambda_) == len(expected) < 100


def test_missing_cv_field_says_what_to_write():
    with pytest.raises(AttributeError, match=r"cv_glmnet\(x, y\).lambda_min"):
        _ = r.glmnet(x, y).lambda_min


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "pass thresh=1e-7."), ({"thresh": 1e-7}, "stopped at thresh=1e-07.")],
)
def test_printouts_end_with_the_mode(options, expected):
    cv = r.cv_glmnet(x, y, nlambda=5, foldid=foldid, **options)
    for result in (cv, cv.glmnet_fit, r.coef(cv), r.coef(cv).round(2), r.coef(cv.glmnet_fit)):
        assert repr(result).endswith(expected)


def test_coefficients_by_class_print_the_mode_once():
    text = repr(r.coef(r.glmnet(x, classes, "multinomial", lambda_=0.1, thresh=1e-7)))
    assert text.startswith("$low\n")
    assert text.count("Exact optimum") == 1


def test_newoffset_is_never_ignored():
    fit = r.glmnet(x, y, offset=np.ones(50), lambda_=0.1)
    with pytest.raises(ValueError, match="without new data"):
        r.predict(fit, newoffset=np.zeros(50))
    fit = r.glmnet(x, classes, "multinomial", offset=np.ones((50, 3)), lambda_=0.1)
    with pytest.raises(ValueError, match=r"shape \(50, 3\)"):
        r.predict(fit, x, newoffset=np.zeros(50))


def test_formula_offset_adds_to_each_column_of_newoffset():
    offset = np.column_stack([y, -y]) / 10
    formula = "cbind(Life.Exp, Murder) ~ Frost + offset(Illiteracy)"
    fit = r.glmnet(formula, state, "mgaussian", offset=offset, lambda_=0.1)
    assert_allclose(r.predict(fit, state[:2], newoffset=offset[:2]), r.fitted(fit)[:2])


def test_position_is_not_taken_for_a_lambda():
    cv = r.cv_glmnet(x, y, nlambda=5, foldid=foldid)
    with pytest.raises(ValueError, match="position from which_min"):
        r.coef(cv, s=r.which_min(cv.cvm.to_numpy()))
    assert_allclose(r.coef(cv, s=r.which_min(cv.cvm)), r.coef(cv, s="lambda.min"))


def test_tidy_can_list_the_zeros():
    fit = r.glmnet(x, y, lambda_=[0.5, 0.1])
    complete = r.tidy(fit, return_zeros=True)
    assert_allclose(complete["estimate"], r.coef(fit).to_numpy().ravel(order="F"))
    expected = complete[complete["estimate"] != 0].reset_index(drop=True)
    pd.testing.assert_frame_equal(r.tidy(fit), expected, check_dtype=False)


def test_gamma_needs_a_relaxed_fit():
    with pytest.raises(ValueError, match="relax=True"):
        r.coef(r.glmnet(x, y, lambda_=0.1), gamma=0)
    with pytest.raises(ValueError, match="relax=True"):
        r.cv_glmnet(x, y, gamma=[0, 1])
    with pytest.raises(ValueError, match="between 0 and 1"):
        r.coef(r.glmnet(x, y, lambda_=0.1, relax=True), gamma=2)


@pytest.mark.parametrize("has_duplicate", [False, True])
def test_refit_is_least_squares_on_the_active_set(has_duplicate):
    columns = x.assign(copy=x["Murder"]) if has_duplicate else x
    fit = r.relax_glmnet(r.glmnet(columns, y, alpha=0.5, lambda_=[1, 0.4]), x=columns, y=y)
    active = columns.iloc[:, r.predict(fit, s=0.4, type="nonzero")]
    expected = r.fitted(r.lm("y ~ .", active.drop(columns="copy", errors="ignore")))
    assert_allclose(r.fitted(fit.relaxed, s=0.4), expected)


def test_refit_of_a_separating_active_set_is_finite_and_warns():
    cars = r.data("mtcars")
    with pytest.warns(r.SeparationWarning, match="large coefficients"):
        fit = r.glmnet("am ~ .", cars, "binomial", lambda_=0.02, relax=True)
    assert np.isfinite(r.coef(fit, gamma=0)).all()
    assert_allclose(r.fitted(fit, gamma=0), cars["am"], atol=1e-3)


def test_refit_of_one_separated_class_fits_the_others():
    flowers = r.data("iris")
    with pytest.warns(r.SeparationWarning, match="large coefficients"):
        fit = r.glmnet("Species ~ .", flowers, "multinomial", lambda_=0.002, relax=True)
    others = flowers[50:].assign(is_virginica=flowers["Species"] == "virginica")
    expected = r.fitted(r.glm("is_virginica ~ . - Species", "binomial", others))
    actual = r.fitted(fit.relaxed)
    assert_allclose(actual["virginica"][50:], expected, atol=1e-6)
    assert_allclose(actual["setosa"][:50], 1)


def test_refit_under_the_identity_link_does_not_depend_on_the_units_of_y():
    options = {"family": r.Gamma("identity"), "nlambda": 8, "relax": True}
    expected = r.fitted(r.glmnet(x, y, **options), gamma=0)
    assert_allclose(r.fitted(r.glmnet(x, 1e12 * y, **options), gamma=0) / 1e12, expected)


def test_relaxed_cv_keeps_the_penalized_curve_and_predictions():
    options = {"nlambda": 6, "foldid": foldid, "keep": True}
    cv = r.cv_glmnet(x, y, relax=True, gamma=[0.5, 0], **options)
    penalized = r.cv_glmnet(x, y, **options)
    assert list(cv.relaxed.statlist) == ["g:0", "g:0.5"]
    assert_allclose(cv.cvm, penalized.cvm)
    assert_allclose(cv.fit_preval["g:1"], penalized.fit_preval)
    expected = r.coef(cv.glmnet_fit, s=0.1, gamma=cv.relaxed.gamma_min)
    assert_allclose(r.coef(cv, s=0.1, gamma="gamma.min"), expected)


def test_fraction_alignment_pairs_the_folds_own_grids():
    cv = r.cv_glmnet(x, y, nlambda=5, foldid=foldid, alignment="fraction", keep=True)
    expected = r.predict(r.glmnet(x[foldid != 0], y[foldid != 0], nlambda=5), x[foldid == 0])
    assert_allclose(cv.fit_preval[foldid == 0], expected)


def test_cv_survives_a_separated_fold():
    is_event = y > 71
    indicator = is_event.astype(float)
    indicator.iloc[np.flatnonzero(~is_event & (foldid == 0))[0]] = 1
    indicator.iloc[np.flatnonzero(is_event & (foldid == 0))[0]] = 0
    columns = x[["Area"]].assign(indicator=indicator)
    with pytest.warns(r.SeparationWarning):
        cv = r.cv_glmnet(columns, is_event, family="bin", penalty_factor=[1, 0], foldid=foldid)
    assert np.isfinite(cv.cvm).all()


@pytest.mark.parametrize(
    ("family", "response"),
    [
        ("binomial", foldid == 0),
        ("poisson", 3 * (foldid == 0)),
        ("multinomial", np.where(foldid == 0, "rare", y > 71)),
        ("cox", r.Surv(y, foldid == 0)),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("exclude", [None, lambda x: []], ids=["shared", "separate"])
def test_cv_survives_a_fold_that_holds_every_event(family, response, exclude):
    with pytest.warns(r.SeparationWarning):
        cv = r.cv_glmnet(x, response, family=family, nlambda=4, foldid=foldid, exclude=exclude)
    assert np.isfinite(cv.cvm).all()


@pytest.mark.parametrize("exclude", [None, lambda x: []], ids=["shared", "separate"])
def test_cv_survives_a_fold_whose_first_lambda_is_past_the_link_boundary(exclude):
    births = r.data("birthwt")
    options = {"family": r.binomial("log"), "type_measure": "mse", "exclude": exclude}
    formula = "low ~ age + lwt + smoke + ptl + ht + ui"
    with pytest.warns(r.ConvergenceWarning, match="In a fold.*boundary"):
        cv = r.cv_glmnet(formula, births, lambda_=0.01, foldid=np.arange(189) % 5, **options)
    assert 0 < cv.cvm < births["low"].var() * 1.1


def test_cv_warns_of_a_held_out_mean_outside_the_range():
    column = np.append(np.linspace(1, 2, 19), -20)
    response = np.append(column[:19] + np.cos(np.arange(19)) / 10, 1)
    options = {"family": r.Gamma("identity"), "foldid": np.arange(20) % 2, "lambda_": [99, 0.01]}
    with pytest.warns(r.InferenceWarning, match="NaN for 1 of the 2 fits"):
        cv = r.cv_glmnet(column[:, None], response, **options)
    assert cv.lambda_min == 99


def test_auc_omits_a_fold_of_one_class():
    is_event = (y > 71) & (foldid != 0)
    with pytest.warns(r.InferenceWarning, match="undefined in fold 0"):
        cv = r.cv_glmnet(x, is_event, None, None, [0.1, 0.05], "auc", foldid=foldid, family="bin")
    assert_allclose(cv.cvm, cv.errors.mean())


def test_pickled_cv_holds_no_unused_row_or_column():
    frame = state.assign(note="PRIVATE")
    labels = np.where(np.arange(50) < 45, foldid.astype(str), "PRIVATE").tolist()
    cv = r.cv_glmnet("Life.Exp ~ Murder + Frost", frame, subset=range(45), foldid=labels)
    assert b"PRIVATE" not in pickle.dumps(cv)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("column_count", [6, 150])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alpha": 0},
        {"alpha": 0.4, "intercept": False},
        {"upper_limits": 0.05, "standardize": False},
    ],
    ids=str,
)
def test_warm_start_from_the_path_gives_the_cold_start_fit(family, column_count, options):
    rng = np.random.default_rng(column_count)
    columns = rng.normal(1, 2, (60, column_count))
    signal = columns[:, 0] + 2 * rng.normal(size=60)
    response = np.digitize(signal, [1] if family == "binomial" else [-0.5, 2.5])
    path = r.glmnet(columns, response, family, nlambda=8, lambda_min_ratio=0.05, **options)
    for s in (0.9 * path.lambda_[3], 0.1 * path.lambda_[-1]):
        expected = r.fitted(r.glmnet(columns, response, family, lambda_=s, **options))
        assert_allclose(r.fitted(path, s), expected, atol=1e-7)


def test_plot_labels_do_not_overlap():
    ax = r.plot(r.glmnet("Salary ~ .", r.data("Hitters")))
    ax.figure.canvas.draw()
    boxes = sorted((Text.get_window_extent(text) for text in ax.texts), key=lambda box: box.y0)
    assert len(boxes) == 19
    assert all(below.y1 <= above.y0 for below, above in pairwise(boxes))


def list_curves(ax):
    return [line.get_ydata() for line in ax.lines]


def test_plots_draw_the_relaxed_values():
    cv = r.cv_glmnet(x, y, nlambda=6, foldid=foldid, relax=True)
    expected = cv.relaxed.statlist["g:0.5"]["cvm"]
    assert any(np.array_equal(curve, expected) for curve in list_curves(r.plot(cv)))
    expected = r.coef(cv.glmnet_fit, gamma=0.5).loc["Murder"]
    curves = list_curves(r.plot(cv.glmnet_fit, gamma=0.5))
    assert any(np.array_equal(curve, expected) for curve in curves)


def test_plot_mixes_the_deviance_axis_by_gamma():
    fit = r.glmnet(x, y, lambda_=[0.9, 0.4, 0.1], relax=True)
    actual = r.plot(fit, "dev", gamma=0.25).lines[-1].get_xdata()
    assert_allclose(actual, 0.25 * fit.dev_ratio + 0.75 * fit.relaxed.dev_ratio)


def test_plot_can_draw_the_norm_over_classes():
    fit = r.glmnet(x[["Murder"]], classes, "multinomial", nlambda=5, lambda_min_ratio=0.1)
    expected = np.linalg.norm([slopes.loc["Murder"] for slopes in fit.beta.values()], axis=0)
    assert_allclose(list_curves(r.plot(fit, type_coef="2norm"))[-1], expected)
