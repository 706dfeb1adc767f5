import io

import numpy as np
import pytest

import pyregs as r
from pyregs._display import progress

cars = r.data("mtcars")


def test_printouts_wrap_to_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    fit = r.lm("mpg ~ .", cars)
    for result in (r.coef(fit), r.vcov(fit)):
        assert max(map(len, repr(result).splitlines())) <= 40


def test_tables_print_with_an_added_text_column():
    fit = r.lm("mpg ~ wt", cars)
    interval = r.boot_ci(r.boot(cars["mpg"], lambda x, index: x.iloc[index].mean(), 50))
    path = r.coef(r.glmnet("mpg ~ wt + hp", cars, nlambda=2))
    for table in (r.anova(fit), r.confint(fit), r.summary(fit).coefficients, interval, path):
        table["note"] = "retained"
        assert "retained" in repr(table)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_in_a_terminal_and_propagates_an_interrupt(is_terminal, monkeypatch):
    calls = []

    def raise_on_fourth_call(x, index):
        calls.append(index)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return 0

    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        r.boot(np.arange(30), raise_on_fourth_call, R=7)
    assert ("1/7" in stream.getvalue()) == is_terminal


def test_tidy_gives_anova_tables_broom_columns():
    fit = r.lm("mpg ~ wt + hp", cars)
    sequential = r.tidy(r.anova(fit))
    assert sequential.columns.tolist() == ["term", "df", "sumsq", "meansq", "statistic", "p_value"]
    assert sequential["term"].tolist() == ["wt", "hp", "Residuals"]
    larger = r.lm("mpg ~ . + I(wt^2)", cars)
    comparison = r.tidy(r.anova(fit, larger))
    assert comparison["term"].tolist() == [r.formula(fit), r.formula(larger)]
    assert comparison["df_residual"].tolist() == [29, 20]
