"""The validation, selection and plots of pcr and plsr, against R's recorded answers."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

ANSWERS = load_answers("pls")
CARS = r.data("mtcars")
STATE = r.data("state")
FIT = r.plsr("mpg ~ .", CARS, 4, validation="LOO")
SEGMENT_CASES = {
    "random": (r.plsr, {"scale": True, "length_seg": 8}),
    "consecutive": (r.pcr, {"segments": 5, "segment_type": "consecutive"}),
    "interleaved": (r.plsr, {"segments": 5, "segment_type": "inter", "method": "oscorespls"}),
    "list": (r.plsr, {"segments": [range(22, 32), range(22)]}),
}


def assert_validation_matches_r(name, fit):
    validation = fit.validation
    actual = [r.RMSEP(fit, "all"), validation.PRESS, validation.adj, validation.pred[:3]]
    assert_numbers(actual, ANSWERS[name])
    assert repr(fit).splitlines()[:3] == ANSWERS[f"{name} printout"][:3]


@pytest.mark.parametrize("name", SEGMENT_CASES)
def test_validation_matches_r_for_each_kind_of_segments(name):
    function, arguments = SEGMENT_CASES[name]
    r.set_seed(1)
    assert_validation_matches_r(name, function("mpg ~ .", CARS, 4, validation="CV", **arguments))


def test_validation_matches_r_with_factor_subset_and_missing_rows():
    formula = "log(Salary) ~ Hits + Years + I(Years^2) + League"
    fit = r.pcr(formula, r.data("Hitters"), subset=range(60), scale=True, validation="LOO")
    assert_validation_matches_r("awkward", fit)


@pytest.mark.parametrize(
    ("name", "result"),
    {
        "two estimates": r.RMSEP(FIT, ["CV", "adjCV"]),
        "one estimate": r.MSEP(FIT, "adjCV"),
        "selected counts": r.RMSEP(FIT, ["train", "test"], CARS[:9], [2, 3], intercept=False),
        "validation summary": r.summary(FIT, "validation", digits=6, print_gap=3),
        "training summary": r.summary(FIT, "training"),
    }.items(),
)
def test_printout_matches_r(name, result):
    assert_printout(repr(result), ANSWERS[name])
    assert_printout(repr(pickle.loads(pickle.dumps(result))), ANSWERS[name])


def test_simpls_scores_match_r():
    fit = r.plsr("mpg ~ .", CARS, 3, method="simpls", scale=True)
    new_scores = r.predict(fit, CARS[4:6], [2, 3], type="scores")
    assert_numbers([fit.scores[:3], fit.loadings, fit.projection, new_scores], ANSWERS["simpls"])


@pytest.mark.parametrize("response", STATE.columns)
def test_select_ncomp_matches_r_and_its_random_stream(response):
    r.set_seed(2)
    fit = r.pcr(f"{response} ~ .", STATE, scale=True, validation="CV")
    actual = [
        r.selectNcomp(fit, "onesigma"),
        r.selectNcomp(fit, "onesigma", ncomp=3),
        r.selectNcomp(fit),
        r.selectNcomp(fit, nperm=19, alpha=0.2),
        r.runif(1),
    ]
    assert_numbers(actual, ANSWERS[f"selectNcomp {response}"])


def test_select_ncomp_marks_selection():
    ax = r.plot([0], [0])
    count = r.selectNcomp(FIT, "onesigma", ax=ax)
    assert f"Selection: {count}" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_validationplot_draws_both_estimates():
    cv, adjusted, _ = r.validationplot(FIT, "MSEP", legendpos="topright", lty=[1, 3]).lines
    assert_allclose(cv.get_ydata(), r.MSEP(FIT))
    assert_allclose(adjusted.get_ydata(), r.MSEP(FIT, "adjCV"))
    assert adjusted.get_linestyle() != cv.get_linestyle()


def test_validationplot_r2_matches_r_and_marks_maximum():
    curve, mark = r.validationplot(FIT, "R2").lines
    assert_numbers([curve.get_ydata()], ANSWERS["R2"])
    assert mark.get_ydata()[0] == curve.get_ydata().max()


def test_r2_of_newdata_omits_rows_with_missing_predictors():
    air = r.data("airquality")
    curve, _ = r.validationplot(r.pcr("Ozone ~ .", air, 2), "R2", newdata=air[:60]).lines
    assert_numbers([curve.get_ydata()], ANSWERS["R2 of incomplete rows"])


def test_error_curve_has_plot():
    assert_allclose(r.plot(r.RMSEP(FIT)).lines[0].get_ydata(), r.RMSEP(FIT).val)


def test_coefplot_draws_curve_for_each_ncomp():
    ax = r.coefplot(FIT, [1, 3], intercept=True, labels="names", legendpos="left")
    expected = r.coef(FIT, [1, 3], intercept=True)
    assert_allclose([line.get_ydata() for line in ax.lines[1:]], expected.T)
    assert [label.get_text() for label in ax.get_xticklabels()] == expected.index.tolist()
    panels = r.coefplot(FIT, [1, 2], separate=True)
    assert [panel.get_title() for panel in panels] == ["mpg, 1 comps", "mpg, 2 comps"]


def test_coefplot_reads_coordinates_from_names():
    spectra = CARS[["wt", "hp", "qsec"]].set_axis(["900 nm", "902 nm", "910.5 nm"], axis=1)
    ax = r.coefplot(r.pcr(spectra, CARS["mpg"]), labels="numbers")
    assert_allclose(ax.lines[1].get_xdata(), [900, 902, 910.5])


def test_arguments_without_numerical_effect_are_accepted():
    actual = r.plsr("mpg ~ .", CARS, 4, model=False, x=True, y=True, jackknife=True, trace=True)
    assert_allclose(r.coef(actual), r.coef(FIT))


@pytest.mark.parametrize(
    "call",
    [
        lambda position: r.coef(FIT, position),
        lambda position: r.predict(FIT, CARS, position),
        lambda position: r.MSEP(FIT, ncomp=position),
        lambda position: r.selectNcomp(FIT, ncomp=position),
        lambda position: r.pcr("mpg ~ .", position, data=CARS),
    ],
)
def test_position_from_which_min_is_rejected_as_ncomp(call):
    with pytest.raises(ValueError, match="position from which_min"):
        call(r.which_min(np.array([3.0, 2.0, 1.0])))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.selectNcomp(r.pcr("mpg ~ .", CARS)), "not cross-validated"),
        (lambda: r.selectNcomp(FIT, nperms=9), "nperms"),
        (lambda: r.RMSEP(r.lm("mpg ~ wt", CARS)), "pcr or plsr"),
        (lambda: r.RMSEP(FIT, "test"), "newdata"),
        (lambda: r.RMSEP(FIT, newdata=CARS.assign(wt=np.nan)), "Every row of newdata"),
        (lambda: r.validationplot(FIT, "R2", "adjCV"), "estimate must be"),
        (lambda: r.coefplot(FIT, 5), "from 0 to 4"),
        (lambda: r.coefplot(FIT, labels="numbers"), "'cyl' has none"),
        (lambda: r.pcr("mpg ~ .", CARS, method="simpls"), "method must be"),
        (lambda: r.pcr("mpg ~ .", CARS, scale=np.ones(10)), "True or False"),
        (lambda: r.pcr("mpg ~ .", CARS, validation="CV", segments=[[0], [1]]), "each of the 32"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
