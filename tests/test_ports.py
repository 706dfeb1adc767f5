"""The Python port of each R script in examples/ gives that script's recorded numbers."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from recorded import assert_numbers, load_answers

import pyregs as r

EXAMPLES = Path(__file__).parents[1] / "examples"
R = load_answers("ports")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def run_example(name):
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def test_diagnostics_port_matches_r():
    port = run_example("diagnostics")
    actual = [
        r.coef(r.summary(port.linear)),
        port.leverage,
        port.criteria,
        port.inflation,
        port.variance_test.p_value,
        port.normality_test.p_value,
        port.robust_table,
        r.coef(port.trimmed),
        port.profile.y,
        port.power,
    ]
    assert_numbers(actual, R["diagnostics"], rtol=1e-6)


def test_anova_port_matches_r():
    port = run_example("anova")
    actual = [
        port.variance_test.p_value,
        port.comparisons["tension"],
        r.coef(r.summary(port.trend)),
        port.limits,
        port.sequential,
        port.marginal,
        port.partial,
        port.equality_test,
    ]
    # R's studentized range distribution is accurate to about six digits.
    assert_numbers(actual, R["anova"], rtol=1e-5)


def test_glms_port_matches_r():
    port = run_example("glms")
    actual = [
        port.criteria,
        port.proportions,
        port.dispersion,
        port.deletions,
        r.coef(port.negative),
        port.negative.theta,
        port.deviance_table,
        r.coef(r.summary(port.times)),
        port.ratios,
        port.zero_counts,
    ]
    # R stops the iterations of glm.nb at about five digits.
    assert_numbers(actual, R["glms"], rtol=1e-4)
