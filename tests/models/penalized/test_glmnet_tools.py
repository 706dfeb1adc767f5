"""The tools around glmnet: assessment, survival responses and curves, and makeX."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyregs as r

cars = r.data("mtcars")
x = cars[["wt", "hp"]]
transmission = cars["am"].map({0: "automatic", 1: "manual"})
binomial_fit = r.glmnet(x, transmission, "binomial", lambda_=[1, 0.05])


def test_assessment_uses_the_classes_of_the_fit():
    is_manual = transmission == "manual"
    actual = r.assess_glmnet(binomial_fit, x[is_manual], transmission[is_manual], s=0.05)
    predicted = r.predict(binomial_fit, x[is_manual], s=0.05, type="class")
    assert actual.class_ == actual["class"] == pytest.approx((predicted != "manual").mean())
    with pytest.raises(AttributeError, match="no field 'C'"):
        _ = actual.C


def test_assessment_of_a_cbind_formula_takes_successes_first():
    groups = r.data("menarche")
    fit = r.glmnet("cbind(Menarche, Total - Menarche) ~ Age", groups, "binomial", lambda_=0)
    counts = np.column_stack([groups["Menarche"], groups["Total"] - groups["Menarche"]])
    assert r.assess_glmnet(fit, groups, counts).auc > 0.9


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"newx": x}, TypeError, "newy is required"),
        ({"newx": x, "newy": transmission[:5]}, r.DataError, "newy has 5 rows"),
        ({"newx": x, "newy": transmission[::-1]}, r.DataError, "another order"),
        ({"newx": x, "newy": cars["am"]}, ValueError, "'0'|'1'"),
        ({"newx": x, "newy": transmission, "family": "poisson"}, ValueError, "fit is binomial"),
        ({"newx": x, "newy": transmission, "type": "response"}, TypeError, "type cannot be set"),
    ],
)
def test_assessment_rejects_invalid_test_data(arguments, error, message):
    with pytest.raises(error, match=message):
        r.assess_glmnet(binomial_fit, **arguments)


def test_confusion_is_right_when_a_class_is_never_predicted():
    table = r.confusion_glmnet(np.ones(32), newy=transmission)
    assert table.to_dict("index") == {"manual": {"automatic": 19, "manual": 13}}
    assert repr(table).endswith("Percent Correct:  0.4062")


def test_confusion_tables_of_a_path_print_under_their_labels():
    tables = r.confusion_glmnet(binomial_fit, x, transmission)
    assert repr(tables).strip() == f"$s0\n{tables[0]!r}\n\n$s1\n{tables[1]!r}"


def test_glance_takes_a_fit_and_its_cross_validation():
    cv = r.cv_glmnet(x, cars["mpg"], nlambda=5, foldid=np.arange(32) % 4)
    assert r.glance(cv).iloc[0].tolist() == [cv.lambda_min, cv.lambda_1se, 32]
    assert r.glance(cv.glmnet_fit)["nulldev"].item() == pytest.approx(31 * cars["mpg"].var())


def test_roc_curve_encloses_the_auc():
    curves = r.roc_glmnet(binomial_fit, x, transmission)
    actual = [np.trapezoid([0, *curve["TPR"]], [0, *curve["FPR"]]) for curve in curves]
    assert_allclose(actual, r.assess_glmnet(binomial_fit, x, transmission).auc)


def test_survival_response_selects_rows_with_their_strata():
    y = r.stratifySurv(r.Surv([1, 2, 3], [4, 5, 6], [1, 0, 1]), ["b", "a", "b"])
    assert_allclose(y[[2, 1]], [[3, 6, 1, 1], [2, 5, 0, 0]])
    assert repr(y[1:]).split() == ["(2,5+]", "(3,6]"]


def test_survival_response_must_line_up_with_x():
    y = r.Surv(cars["qsec"][::-1], cars["am"][::-1])
    with pytest.raises(r.DataError, match="index"):
        r.glmnet(x, y, "cox")


def test_survfit_of_the_null_model_is_the_nelson_aalen_estimate():
    y = r.Surv([1, 2, 3, 4], [1, 0, 1, 1])
    curves = r.survfit(r.glmnet(np.eye(4), y, "cox", lambda_=9))
    assert_allclose(curves.cumhaz, np.cumsum([1 / 4, 0, 1 / 2, 1]))
    assert curves.n_risk.tolist() == [4, 3, 2, 1]
    assert r.summary(curves)["time"].tolist() == [1, 3, 4]
    assert_allclose(r.plot(curves).lines[0].get_ydata(), [1, *curves.surv])


def test_make_x_shares_levels_and_training_means():
    train = pd.DataFrame({"a": [1, None, 5], "g": pd.Categorical(["v", "u", None], ["v", "u"])})
    test = pd.DataFrame({"g": pd.Categorical(["w"]), "a": [np.nan]})
    actual = r.makeX(train, test, na_impute=True)
    assert actual["x"].columns.tolist() == ["a", "gv", "gu", "gw"]
    assert_allclose(actual["x"], [[1, 1, 0, 0], [3, 0, 1, 0], [5, 0.5, 0.5, 0]])
    assert_allclose(actual["xtest"], [[3, 0, 0, 1]])
    assert_allclose(r.makeX(train, sparse=True).toarray(), r.makeX(train))
