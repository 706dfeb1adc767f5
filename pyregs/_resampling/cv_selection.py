"""The two rules that select a step from its scores: the best mean, and one standard error."""

import numpy as np
import pandas as pd

from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block
from pyregs._numbers import round_to_largest
from pyregs._resampling.fold_scoring import CrossValidationScores
from pyregs._resampling.metrics import Metric
from pyregs._validation import check_option

PRINTED_DIGITS = 4
RULE_NAMES = ("min", "1se")
_RULES_BY_OPTION = frozendict(
    {
        "lambda.1se": "1se",
        "lambda.min": "min",
        "best_1se": "1se",
        "best": "min",
        "lambda_1se": "1se",
        "lambda_min": "min",
    }
)
TIE_TOLERANCE = 1e-13  # Scores this close, relatively, differ by rounding: the simpler step wins.


def check_rule(s: str) -> str:
    """Return "min" or "1se", for the option `s`."""
    return _RULES_BY_OPTION[check_option("s", s, tuple(_RULES_BY_OPTION))]


def select_steps(
    scores: CrossValidationScores, metric: Metric, order: np.ndarray
) -> dict[str, int]:
    """Return the index that each rule chooses. `order` lists the steps from the simplest."""
    losses = -scores.mean[order] if metric.is_maximized else scores.mean[order]
    losses = np.where(np.isnan(losses), np.inf, losses)
    threshold = losses.min() + TIE_TOLERANCE * abs(losses.min())
    best = order[np.argmax(losses <= threshold)]
    margin = np.nan_to_num(scores.standard_error[best])
    return {"min": int(best), "1se": int(order[np.argmax(losses <= threshold + margin)])}


def format_choices(table: pd.DataFrame) -> list[Block]:
    """Format the chosen steps as R does: each column to the digits of its largest value."""
    rounded = table.apply(lambda column: round_to_largest(column, PRINTED_DIGITS))
    return format_matrix(rounded, PRINTED_DIGITS)
