"""The coordinates of a main effect: its variable, and its contribution to the linear predictor."""

from dataclasses import dataclass

import numpy as np

from pyregs._frames.values import Factor, Matrix
from pyregs._inference.projection import find_used_rows
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.prediction import compute_term_contributions


@dataclass(frozen=True, eq=False)
class MainEffect:
    """A term with one variable, on the rows of positive weight."""

    label: str
    x_name: str
    x: np.ndarray | Factor
    contribution: np.ndarray
    standard_errors: np.ndarray
    is_linear: bool
    """Whether x is the term's only column."""


def is_main_effect(fit: LinearModelFit, index: int) -> bool:
    return len(fit.design.frame.terms.terms[index]) == 1


def build_main_effect(fit: LinearModelFit, index: int, prefers_input: bool = False) -> MainEffect:
    """Describe the term at `index`. If `prefers_input`, x is z for a term such as log(z).

    A basis such as poly(z, 2) always has its input as x; a matrix without one has its contribution.
    """
    frame = fit.design.frame
    [variable] = frame.terms.terms[index]
    label = fit.term_labels[index]
    rows = fit.design.get_fitted_rows()
    contributions, errors = compute_term_contributions(fit, rows, np.array([index]))
    x = frame.values[variable]
    if isinstance(x, Matrix) and len(x.names) == 1:
        x = x.values[:, 0]
    if isinstance(x, np.ndarray):
        x = x.astype(float, copy=False)
    x_name = label
    is_linear = isinstance(x, np.ndarray)
    if isinstance(x, Matrix) or (is_linear and prefers_input):
        node = frame.terms.variables[variable]
        inputs = frame.get_inputs()
        while node not in inputs and node.args:
            node = node.args[0]
        if isinstance(values := inputs.get(node), np.ndarray):
            x_name = node.text
            x = values
            is_linear = False
    if isinstance(x, Matrix):
        x_name = f"Linear part of {label}"
        x = contributions[:, 0]
    used = find_used_rows(fit)
    standard_errors = fit.residual_scale * errors[used, 0]
    return MainEffect(label, x_name, x[used], contributions[used, 0], standard_errors, is_linear)
