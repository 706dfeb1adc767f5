"""The examples, and the code in the README and the manual, run and give the books' digits."""

import doctest
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import pyregs as r
from pyregs._demo import DEMOS

ROOT = Path(__file__).parents[1]
EXPECTED = {
    "state": (4, ["3.467775e-02  3.370716e-02", "70.55067", "2.786869e-05", "p-value: 2.534e-10"]),
    "shrinkage": (13, ["figure-6.24"]),
    "hitters": (
        3,
        ["142199.2", "326.0828", "9.286955", "143673.6", "1.27479059", "142811.8", "151995.3"],
    ),
    "resampling": (3, ["23.26601", "24.23151", "0.5758321"]),
    "classification": (2, ["Residual deviance: 168.56"]),
    "diagnostics": (3, ["general.managers", "0.3350"]),
    "anova": (3, ["Tukey multiple comparisons"]),
    "glms": (1, ["9 5.7"]),
    "groups": (2, ["V2   -2.0"]),
}


@pytest.mark.parametrize("name", DEMOS)
def test_demo(name, tmp_path, capsys):
    r.glmnet_control(thresh=0.5)
    r.demo(name, plots=tmp_path)
    plots, digits = EXPECTED[name]
    printed = capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == plots
    assert [text for text in digits if text not in printed] == []
    assert r.glmnet_control()["thresh"] == 0.5


def test_every_example_belongs_to_a_demo():
    scripts = {script for scripts in DEMOS.values() for script in scripts}
    assert scripts == {file.stem for file in (ROOT / "examples").glob("*.py")}


def test_command_line_runs_the_lecture(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["pyregs"])
    runpy.run_module("pyregs", run_name="__main__")
    assert "Life.Exp ~ ." in capsys.readouterr().out


PAGES = [
    page
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    if "```py" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_in_the_docs(page):
    scope = {}
    for kind, code in re.findall(
        r"```(python|pycon)\n(.*?)```", page.read_text("utf-8"), re.DOTALL
    ):
        if kind == "python":
            exec(code, scope)
        else:
            examples = doctest.DocTestParser().get_doctest(code, scope, page.name, None, 0)
            assert (
                not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
                .run(examples, clear_globs=False)
                .failed
            )
            scope = examples.globs


def test_notebook_shows_each_table_and_each_plot_once(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # It would replace the kernel's inline backend.
    cells = [
        "from pyregs import *\nd = data('state')",
        "summary(lm('Life.Exp ~ .', d))",
        "coef(glmnet('Life.Exp ~ .', d, lambda_=0.1))",
        "plot(cv_glmnet('Life.Exp ~ .', d))",
        "lm('Life.Exp ~ .', d).plot();",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": ROOT}}).execute()

    def count_outputs(cell, kind):
        return sum(kind in output.get("data", {}) for output in cell.outputs)

    assert [count_outputs(cell, "text/html") for cell in notebook.cells] == [0, 1, 1, 0, 0]
    assert [count_outputs(cell, "image/png") for cell in notebook.cells] == [0, 0, 0, 1, 1]
    assert not any(
        output.output_type == "stream" for cell in notebook.cells for output in cell.outputs
    )
