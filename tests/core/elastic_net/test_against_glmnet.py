"""The elastic-net core against glmnet's answers, recorded by reference/elastic_net.R."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from core.elastic_net.support import build_problem

from pyregs import data
from pyregs._core.elastic_net.path import fit_path
from pyregs._core.elastic_net.problem import PathControls

ROOT = Path(__file__).parents[3]
CASES = json.loads((ROOT / "tests/reference/elastic_net.json").read_text())
HITTERS = data("Hitters").dropna().select_dtypes("number")
SALARY = HITTERS.pop("Salary").to_numpy()
X = HITTERS.to_numpy(float)
N, P = X.shape
RESPONSES = {
    "gaussian": SALARY,
    "binomial": 1.0 * (SALARY > 425),
    "poisson": SALARY // 150,
    "multinomial": np.eye(3)[np.digitize(SALARY, [200, 700])],
}
EXTRAS = {
    "weights": {"weights": np.arange(1.0, N + 1) % 4},
    "offset": {"offset": np.arange(1, N + 1) % 5 / 10},
    "factors": {"penalty_factor": np.array([0, 2, np.inf] + [1] * (P - 3))},
    "limits": {"lower": np.full(P, -0.002), "upper": np.full(P, 0.01)},
    "positive": {"lower": np.zeros(P)},
    "raw": {"standardize": False},
    "origin": {"intercept": False},
}


def format_case_id(case):
    words = [case["family"], str(case["alpha"]), *case["options"]]
    return "-".join(words + [flag for flag in ("exact", "wide") if case[flag]])


@pytest.mark.parametrize("case", CASES, ids=format_case_id)
def test_fit_path_agrees_with_glmnet(case):
    x = X
    y = RESPONSES[case["family"]]
    options = case["options"]
    if case["wide"]:
        x = X[:40, list(combinations(range(P), 3))].prod(axis=2)
        y = y[:40]
    extras = {key: value for name in options for key, value in EXTRAS.get(name, {}).items()}
    fit = fit_path(
        build_problem(x, y, case["family"], alpha=float(case["alpha"]), **extras),
        np.array([0.3, 0.1, 0.1, 0.02]) if "given" in options else None,
        PathControls(
            thresh=None if case["exact"] else 1e-7,
            type_gaussian="naive" if "naive" in options else None,
        ),
    )
    assert len(fit.lambdas) == case["count"]
    if not case["exact"]:
        assert fit.npasses == case["npasses"]
    indices = case["at"]
    tolerance = 1e-6 if case["exact"] else 1e-9
    assert fit.nulldev == pytest.approx(case["nulldev"], rel=1e-9)
    np.testing.assert_allclose(fit.lambdas[indices], case["lambdas"], rtol=tolerance)
    np.testing.assert_allclose(fit.dev_ratio[indices], case["dev_ratio"], atol=tolerance)
    scales = np.append(1, x[:, :P].std(axis=0))[:, None]
    for intercepts, slopes, recorded in zip(fit.intercepts, fit.slopes, case["coefs"]):
        expected = scales * recorded
        actual = scales * np.vstack([intercepts[indices], slopes[:P, indices]])
        np.testing.assert_allclose(
            actual, expected, rtol=0, atol=tolerance * np.abs(expected).max()
        )
        np.testing.assert_array_equal(actual == 0, expected == 0)
