"""Set-up shared by the tests and by the examples in docstrings."""

import matplotlib.pyplot as plt
import pytest

import pyregs

plt.switch_backend("Agg")


@pytest.fixture(autouse=True)
def reset_settings(monkeypatch, doctest_namespace):
    monkeypatch.setenv("COLUMNS", "80")
    doctest_namespace.update({name: getattr(pyregs, name) for name in pyregs.__all__})
    yield
    pyregs.glmnet_control(factory=True)
    pyregs.set_seed(0, sample_kind="Rejection")
    pyregs.par(mfrow=(1, 1))
    plt.close("all")
