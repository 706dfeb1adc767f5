"""The function `leaps`, the older interface to the exhaustive search."""

import string
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._core.best_subset.search import SubsetSettings, search_subsets
from pyregs._design.design import INTERCEPT, Design
from pyregs._design.inputs import build_design
from pyregs._design.response import build_numeric_response
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix
from pyregs._display.progress import track_progress
from pyregs._display.report import Block
from pyregs._display.unnamed_vector import format_unnamed_vector
from pyregs._frames.scope import Scope
from pyregs._models.selection.subsets_fit import select_weighted_rows
from pyregs._models.selection.subsets_statistics import SubsetStatistics
from pyregs._numbers import format_numbers
from pyregs._typing import DataLike, MatrixLike, RowValues, VectorLike
from pyregs._validation import check_integer, check_option, check_scalar

__all__ = ["LeapsResult", "leaps"]

_CRITERIA = frozendict(
    Cp=SubsetStatistics.compute_cp,
    adjr2=SubsetStatistics.compute_adjusted_r2,
    r2=SubsetStatistics.compute_r2,
)
_SINGLE_CHARACTER_NAMES = string.digits[1:] + string.ascii_uppercase


def leaps(
    x: MatrixLike | str,
    y: VectorLike | DataLike | None = None,
    wt: RowValues | None = None,
    int: bool = True,
    method: Literal["Cp", "adjr2", "r2"] = "Cp",
    nbest: int = 10,
    names: VectorLike | None = None,
    df: float | None = None,
    strictly_compatible: bool = True,
) -> LeapsResult:
    """Find the best subsets of every size, with one criterion, as leaps' ``leaps`` does.

    Unlike in R, `df` takes effect, and more than 31 columns or dependent columns are fitted.

    Parameters
    ----------
    x, y : array-like
        The columns and the response, or a formula and its data.
    wt : array-like, optional
        The weights of the rows.
    int : bool
        If False, the models have no intercept.
    method : {"Cp", "adjr2", "r2"}
        The criterion to report.
    nbest : int
        The number of models of each size.
    names : array-like, optional
        A name for each column.
    df : float, optional
        Replaces the number of rows in Cp and adjusted R².
    strictly_compatible : bool
        Without `names`, name up to 35 columns 1 to 9 and A to Z. If False, they keep their names.

    Returns
    -------
    LeapsResult
        The models, ordered by size and then by RSS.

    See Also
    --------
    regsubsets : Other searches, coefficients and predictions.

    Examples
    --------
    >>> cars = data("mtcars")
    >>> result = leaps(cars[["wt", "hp", "qsec"]], cars["mpg"], nbest=2, strictly_compatible=False)
    >>> result.which.iloc[which_min(result.Cp)].to_dict()
    {'wt': True, 'hp': True, 'qsec': False}
    """
    criterion = check_option("method", method, tuple(_CRITERIA))
    arguments = {"x": x, "y": y, "formula": None, "data": None, "weights": wt, "intercept": int}
    design = build_design(arguments, Scope())
    column_names = _choose_names(design, names, strictly_compatible)
    columns, response, weights = select_weighted_rows(design, build_numeric_response(design))
    row_count = len(response) if df is None else check_scalar("df", df, 1)
    settings = SubsetSettings(
        nvmax=len(column_names), nbest=check_integer("nbest", nbest, 1), intercept=design.intercept
    )
    with track_progress("nodes") as report_progress:
        subsets = search_subsets(columns, response, weights, settings, report_progress)
    statistics = SubsetStatistics(subsets, subsets.rss, subsets.sizes, row_count, design.intercept)
    return LeapsResult(
        NamedMatrix(subsets.which, subsets.sizes, column_names),
        [INTERCEPT, *column_names] if design.intercept else column_names,
        statistics.coefficient_counts,
        criterion,
        _CRITERIA[criterion](statistics),
    )


def _choose_names(design: Design, names: VectorLike | None, strictly_compatible: bool) -> list[str]:
    p = len(design.names)
    if names is not None:
        if len(names) != p:
            raise ValueError(f"names has {len(names)} values, but x has {p} columns.")
        return [str(name) for name in names]
    if strictly_compatible and p <= len(_SINGLE_CHARACTER_NAMES):
        return list(_SINGLE_CHARACTER_NAMES[:p])
    return list(design.names)


@dataclass(frozen=True, eq=False, repr=False)
class LeapsResult(Result):
    """The models that `leaps` found.

    Attributes
    ----------
    which : DataFrame
        A mask of each model's columns. Select a row by position, with ``iloc``.
    label : list of str
        The names of the intercept and the columns.
    size : ndarray
        The number of coefficients of each model, the intercept included.
    Cp, adjr2, r2 : ndarray
        The criterion of each model. Only the one that `method` named exists.
    """

    which: pd.DataFrame
    label: list[str]
    size: np.ndarray
    _criterion: str
    _values: np.ndarray

    @property
    def Cp(self) -> np.ndarray:
        return self._get_criterion("Cp")

    @property
    def adjr2(self) -> np.ndarray:
        return self._get_criterion("adjr2")

    @property
    def r2(self) -> np.ndarray:
        return self._get_criterion("r2")

    def _get_criterion(self, name: str) -> np.ndarray:
        if name != self._criterion:
            raise AttributeError(
                f'This result has {self._criterion}, not {name}. Call leaps with method="{name}".'
            )
        return self._values.copy()

    def _build_blocks(self) -> list[Block]:
        return [
            "$which",
            *format_matrix(self.which),
            "\n$label",
            *format_unnamed_vector([f'"{name}"' for name in self.label], is_text=True),
            "\n$size",
            *format_unnamed_vector(format_numbers(self.size)),
            f"\n${self._criterion}",
            *format_unnamed_vector(format_numbers(self._values)),
        ]
