"""The summary of a `regsubsets` fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyregs._base.path_fit import PathFit
from pyregs._base.result import Result
from pyregs._display.blocks import MAX_ITEMS
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block, Grid
from pyregs._models.selection.subsets_statistics import SubsetStatistics

__all__ = ["SubsetsSummary"]


@dataclass(frozen=True, eq=False, repr=False)
class SubsetsSummary(Result):
    """The models of a `regsubsets` fit. Each field is indexed by the size of the model.

    Attributes
    ----------
    which : DataFrame
        A mask of each model's columns, the intercept included.
    outmat : DataFrame
        The same as "*" and " ", without the intercept.
    rss, rsq, adjr2, cp, bic : Series
        The residual sum of squares, R², adjusted R², Mallows' Cp, and BIC on leaps' scale,
        n log(rss / null RSS) + k log(n).
    obj : SubsetsFit
        The fit.
    """

    obj: PathFit
    _masks: np.ndarray
    """(models, p), in the order of `_column_order`."""
    _column_order: np.ndarray
    _statistics: SubsetStatistics
    _build_fit_blocks: Callable[[], list[Block]]
    _has_matrix: bool
    _is_matrix_logical: bool

    @property
    def which(self) -> pd.DataFrame:
        masks = self._masks
        indices = self._column_order + 1
        if self._statistics.intercept:
            masks = np.insert(masks, 0, True, axis=1)
            indices = np.append(0, indices)
        return NamedMatrix(masks, self._index, self.obj.design.get_labels(True)[indices], copy=True)

    @property
    def outmat(self) -> pd.DataFrame:
        cells = self._masks if self._is_matrix_logical else np.where(self._masks, "*", " ")
        return pd.DataFrame(cells, self._index, self._column_labels, copy=True)

    @property
    def rss(self) -> pd.Series:
        return pd.Series(self._statistics.rss, self._index, copy=True)

    @property
    def rsq(self) -> pd.Series:
        return pd.Series(self._statistics.compute_r2(), self._index)

    @property
    def adjr2(self) -> pd.Series:
        return pd.Series(self._statistics.compute_adjusted_r2(), self._index)

    @property
    def cp(self) -> pd.Series:
        return pd.Series(self._statistics.compute_cp(), self._index)

    @property
    def bic(self) -> pd.Series:
        return pd.Series(self._statistics.compute_bic(), self._index)

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self._statistics.sizes, name="size")

    @property
    def _column_labels(self) -> pd.Index:
        return self.obj.design.get_labels(False)[self._column_order]

    def _build_blocks(self) -> list[Block]:
        blocks = self._build_fit_blocks()
        if not self._has_matrix:
            return blocks
        masks = self._masks
        labels = self._column_labels
        if len(labels) > MAX_ITEMS:
            is_used = masks.any(axis=0)
            masks = masks[:, is_used]
            labels = labels[is_used]
        sizes = self._statistics.sizes
        ranks = np.arange(len(sizes)) - np.searchsorted(sizes, sizes) + 1
        rows = [f"{size}  ( {rank} )" for size, rank in zip(sizes, ranks)]
        if self._is_matrix_logical:
            grid = Grid(rows, labels.tolist(), np.where(masks.T, "TRUE", "FALSE").tolist())
        else:
            grid = Grid(rows, labels.tolist(), np.where(masks.T, '"*"', '" "').tolist(), "left")
        return [*blocks, grid]
