"""The package's errors and warning categories."""

import contextlib
import warnings
from pathlib import Path

import numpy as np

__all__ = [
    "ConvergenceError",
    "ConvergenceWarning",
    "DataError",
    "DataWarning",
    "FormulaError",
    "InferenceWarning",
    "RankDeficiencyWarning",
    "SeparationWarning",
]

# A warning is attributed to the first frame outside these. numpy and contextlib supply decorators.
_INTERNAL_FILE_PREFIXES = (
    str(Path(__file__).parent / "_"),
    str(Path(np.__file__).parent / "_"),
    contextlib.__file__.removesuffix(".py"),
)


class DataError(ValueError):
    """The data cannot be fitted as it is."""


class FormulaError(DataError):
    """A formula cannot be parsed, names an unknown variable, or exceeds a size limit."""


class ConvergenceError(RuntimeError):
    """A solver could not meet its optimality conditions, so there is no result."""


class DataWarning(UserWarning):
    """Rows were dropped, or the data or an argument is probably not what was intended."""


class ConvergenceWarning(UserWarning):
    """An iteration or a path ended at a limit, before it converged."""


class SeparationWarning(ConvergenceWarning):
    """The likelihood has no finite maximum, so some coefficients diverge."""


class RankDeficiencyWarning(UserWarning):
    """Columns are linearly dependent or nearly so, or a prediction is not estimable."""


class InferenceWarning(UserWarning):
    """A statistic, p-value or interval is undefined or unreliable for this data."""


def emit_warning(message: str, category: type[UserWarning] = DataWarning) -> None:
    """Warn at the user's line, whatever the depth of the call inside the package."""
    warnings.warn(message, category, stacklevel=2, skip_file_prefixes=_INTERNAL_FILE_PREFIXES)
