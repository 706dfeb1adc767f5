"""Run a bundled example, printing each statement and then its output."""

import ast
import itertools
import os
from pathlib import Path
from typing import Any

from pyregs._data.datasets import get_bundled_directory
from pyregs._models.penalized.glmnet_control import glmnet_control
from pyregs._plotting.device import list_open_figures, save_or_show_figures
from pyregs._validation import check_option

__all__ = ["demo"]

DEMOS = frozendict(
    state=["state"],
    shrinkage=["credit", "simulations", "high_dimensions"],
    hitters=["hitters"],
    resampling=["resampling"],
    classification=["classification"],
    groups=["groups"],
    diagnostics=["diagnostics"],
    anova=["anova"],
    glms=["glms"],
)


def demo(name: str | None = None, plots: str | os.PathLike[str] | None = None) -> list[str] | None:
    """Run an example, showing each call and its output, as R's ``demo`` does.

    Parameters
    ----------
    name : str, optional
        The demo to run. Without it, the demos are listed.
    plots : path, optional
        A directory in which to save the plots. By default they open in windows.

    Returns
    -------
    list of str or None
        The names of the demos, if `name` is omitted.

    See Also
    --------
    data : The data sets that the demos use.

    Examples
    --------
    >>> demo()[:3]
    ['state', 'shrinkage', 'hitters']
    """
    if name is None:
        return list(DEMOS)
    scripts = DEMOS[check_option("name", name, tuple(DEMOS))]
    figures: dict[str, Any] = {}
    settings = glmnet_control()
    glmnet_control(factory=True)
    try:
        for script in scripts:
            figures |= _collect_figures(script)
    finally:
        glmnet_control(factory=True)
        glmnet_control(**settings)
    if plots is not None:
        print(f"\nSaving {len(figures)} plots in {plots}.")
    if not save_or_show_figures(figures, None if plots is None else Path(plots)):
        print("\nThere is no display for the plots. Save them with --plots DIR, or plots=.")
    return None


def _collect_figures(script: str) -> dict[str, Any]:
    """Run a script, and return its figures by their file names."""
    old_figures = list_open_figures()
    _run_script(get_bundled_directory("examples") / f"{script}.py")
    new_figures = [figure for figure in list_open_figures() if figure not in old_figures]
    return {
        figure.get_label() or f"{script}-{number}": figure
        for number, figure in enumerate(new_figures, 1)
    }


def _run_script(path: Path) -> None:
    source = path.read_text(encoding="utf-8")
    lines = source.splitlines()
    tree = ast.parse(source)
    print(ast.get_docstring(tree))
    namespace: dict[str, Any] = {"__name__": path.stem}
    # The last statement only keeps the windows open when the script is run alone.
    for previous, statement in itertools.pairwise(tree.body[:-1]):
        gap_lines = lines[previous.end_lineno : statement.lineno - 1]
        if gap_lines:
            comments = "\n".join(gap_lines).lstrip("\n")
            print(f"\n{comments}" if comments else "")
        print(">>> " + "\n... ".join(lines[statement.lineno - 1 : statement.end_lineno]))
        exec(compile(ast.Module([statement], []), path, "exec"), namespace)
