"""leaps, and the arguments of regsubsets' methods, against R's recorded answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

ANSWERS = load_answers("leaps")
CARS = r.data("mtcars")
X = CARS[["wt", "hp", "qsec", "am", "drat"]]
Y = CARS["mpg"]
FIT = r.regsubsets(X, Y, nbest=2)
CALLS = {
    "default": lambda: r.leaps(X, Y),
    "weighted": lambda: r.leaps(X, Y, CARS["carb"], method="adjr2", nbest=2, names=list("abcde")),
    "no intercept": lambda: r.leaps(X, Y, int=False, nbest=1, strictly_compatible=False),
    "r2": lambda: r.leaps(CARS.drop(columns="mpg"), Y, method="r2", nbest=1),
    "logical summary": lambda: r.summary(FIT, all_best=False, matrix_logical=True),
    "no matrix": lambda: r.summary(FIT, matrix=False),
}


@pytest.mark.parametrize("name", CALLS)
def test_printout_matches_r(name):
    assert_printout(repr(CALLS[name]()), ANSWERS[name], without_call=True)


@pytest.mark.parametrize("intercept", [True, False])
def test_summary_with_df_matches_r(intercept):
    summary = r.summary(r.regsubsets(X, Y, intercept=intercept), df=20)
    expected = ANSWERS[f"summary with df {str(intercept).upper()}"]
    assert_numbers([summary.cp, summary.bic, summary.adjr2], expected)


def test_leaps_df_replaces_row_count():
    assert_allclose(r.leaps(X, Y, nbest=2, df=21).Cp, r.summary(FIT, df=20).cp)


def test_leaps_omits_models_with_dependent_columns():
    actual = r.leaps(X.assign(copy=2 * X["wt"]), Y)
    assert not (actual.which["1"] & actual.which["6"]).any()
    assert actual.size.max() == 6


def test_leaps_names_method_of_missing_criterion():
    with pytest.raises(AttributeError, match='method="adjr2"'):
        _ = r.leaps(X, Y).adjr2


def test_vcov_of_several_sizes_equals_that_of_lm():
    for size, actual in zip([1, 3], r.vcov(FIT, [1, 3])):
        terms = " + ".join(r.coef(FIT, size).index[1:])
        assert_allclose(actual, r.vcov(r.lm(f"mpg ~ {terms}", CARS)))


@pytest.mark.parametrize(
    "call",
    [
        lambda position: r.coef(FIT, position),
        lambda position: r.predict(FIT, X, id=[position]),
        lambda position: r.vcov(FIT, position),
        lambda position: r.regsubsets(X, Y, nvmax=position),
    ],
)
def test_position_from_which_min_is_rejected_as_size(call):
    with pytest.raises(ValueError, match="position from which_min"):
        call(r.which_min(np.array([3.0, 2.0, 1.0])))


def test_nested_false_is_rejected_only_where_it_changes_models():
    assert_allclose(r.coef(r.regsubsets(X, Y, nested=False)), r.coef(FIT))
    with pytest.raises(ValueError, match="nested=False"):
        r.regsubsets(X, Y, method="forward", nested=False)


def test_plots_apply_graphical_arguments():
    ax = r.plot(FIT, "Cp", labels=list("uvwxyz"), main="Subsets")
    assert [label.get_text() for label in ax.get_xticklabels()] == list("uvwxyz")
    assert ax.get_title() == "Subsets"
    assert r.plot(r.criteria(FIT), "BIC", xlab="Size").get_xlabel() == "Size"
