import numpy as np
import pytest
from recorded import assert_numbers, assert_printout, load_answers

import pyregs as r

R = load_answers("resampling")
state = r.data("state")
mtcars = r.data("mtcars")
Carseats = r.data("Carseats")


def fit_line(data, index):
    return r.coef(r.lm("Life.Exp ~ Murder", data, subset=index))


def test_boot_and_its_intervals():
    r.set_seed(1)
    b = r.boot(state, fit_line, R=200)
    assert_numbers([r.boot_ci(b, 0.9, 1).T, r.runif(1)], R["intervals"])
    assert_printout(repr(b), R["boot"], without_call=True)
    assert_printout(repr(r.boot_ci(b, index="Murder")), R["boot.ci"], without_call=True)
    three = r.boot_ci(b, 0.8, type=["norm", "basic", "perc"])
    assert_printout(repr(three), R["boot.ci large"], without_call=True)


def test_boot_with_strata_permutation_and_simulation_matches_r():
    r.set_seed(3)
    b = r.boot(mtcars, lambda d, index: r.sd(d["mpg"].iloc[index]), 300, strata=mtcars["carb"])
    assert_numbers([b.t[:5], r.boot_ci(b).loc["bca"], r.runif(1)], R["strata"])
    assert_printout(repr(b), R["boot strata"], without_call=True)

    b = r.boot(mtcars["mpg"], lambda x, weights: x @ weights, 5, stype="w", strata=[1, 2] * 16)
    assert_numbers([[b.t0], b.t], R["weights"])

    def correlate_permuted(table, index):
        return r.cor(table["mpg"], table["wt"].to_numpy()[index])

    b = r.boot(mtcars, correlate_permuted, 5, "permutation", strata=mtcars["cyl"])
    assert_numbers([[b.t0], b.t, r.runif(1)], R["permutation"])
    assert_printout(repr(b), R["boot permutation"], without_call=True)

    def simulate_normal(x, mean):
        return r.rnorm(len(x), mean)

    b = r.boot(mtcars["mpg"], np.median, 99, "parametric", ran_gen=simulate_normal, mle=20)
    limits = r.boot_ci(b)
    assert limits.index.tolist() == ["norm", "basic", "perc"]
    assert_numbers([b.t[:5], limits.loc["basic"], r.runif(1)], R["parametric"])
    assert_printout(repr(b), R["boot parametric"], without_call=True)


@pytest.mark.filterwarnings("ignore:Some values lie outside the boundary knots")
def test_cv_glm_matches_r():
    r.set_seed(2)
    logit = r.glm("US ~ Advertising + Price", "binomial", Carseats)
    cv = r.cv_glm(Carseats, logit, lambda y, p: np.mean(abs(y - p) > 0.5), K=7)
    assert_numbers([cv.delta, r.runif(1)], R["cv.glm cost"])
    assert_numbers(
        [r.cv_glm(mtcars, r.glm("mpg ~ ns(wt, 3) + hp", mtcars)).delta], R["cv.glm knots"]
    )
    with pytest.warns(UserWarning, match="K is 11"):
        snapped = r.cv_glm(mtcars, r.glm("mpg ~ bs(wt, 4)", mtcars), K=13)
    assert_numbers([snapped.delta], R["cv.glm snapped"])
    weighted = r.glm("mpg ~ wt", mtcars, weights="carb")
    assert_numbers([r.cv_glm(mtcars, weighted).delta], R["cv.glm weights"])


def test_parameters_recycle_and_draw_as_in_r():
    r.set_seed(-7)
    draws = [
        r.rnorm(5, [1, 2], [1, 0, 2]),
        r.runif(4, [0, 1], 1),
        r.rbinom(6, [3, 10], [0.2, 0.9, 0.5]),
    ]
    assert_numbers([*draws, r.sample([2.5, 7, 9]), r.runif(1)], R["recycling"])
