"""The result of `regsubsets`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Unpack

import numpy as np
import pandas as pd

from pyregs._base.call import ModelCall
from pyregs._base.path_fit import PathFit
from pyregs._base.tuning import TuningParameter
from pyregs._core.best_subset.search import Subsets, SubsetSettings, search_subsets
from pyregs._core.float_errors import ignore_float_errors
from pyregs._core.linalg.least_squares import solve_least_squares
from pyregs._core.path import Path
from pyregs._design.design import Design
from pyregs._design.response import Response, build_numeric_response
from pyregs._display.blocks import format_matrix
from pyregs._display.labeled import NamedMatrix, NamedVector
from pyregs._display.progress import track_progress
from pyregs._display.report import Block, wrap_call
from pyregs._models.selection.subsets_statistics import SubsetStatistics
from pyregs._models.selection.subsets_summary import SubsetsSummary
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import Axes, get_axes, label_axes, show_figure
from pyregs._plotting.choices import draw_subsets
from pyregs._typing import MatrixLike, Numbers, VectorLike
from pyregs._validation import (
    check_option,
    check_scalar,
    check_vector,
    choose_new_rows,
    reject_position,
)

__all__ = ["SubsetsFit"]

METHOD_TITLES = frozendict(
    exhaustive="exhaustive",
    backward="backward",
    forward="forward",
    seqrep="'sequential replacement'",
)
# By the `scale` of the plot, the field of the summary, and the sign that makes smaller better.
_PLOT_SCALES = frozendict(bic=("bic", 1), Cp=("cp", 1), adjr2=("adjr2", -1), r2=("rsq", -1))
# With more columns, the plot omits those that no model includes.
_MAX_PLOTTED_COLUMNS = 60


@dataclass(frozen=True, eq=False, repr=False)
class SubsetsFit(PathFit):
    """The best subsets of each size, from `regsubsets`. `summary` has their criteria.

    Attributes
    ----------
    nvmax : int
        The largest size that was found.
    method : str
        The search.
    """

    _subsets: Subsets
    _best_rss: np.ndarray
    """Of the best model of each size, starting with the forced columns alone."""
    _settings: SubsetSettings

    tuning_parameter: ClassVar[TuningParameter] = TuningParameter("size", "Number of predictors")
    _hints: ClassVar[dict[str, str]] = dict.fromkeys(
        ("which", "rsq", "rss", "adjr2", "cp", "bic", "outmat"), " It is a field of summary(fit)."
    )

    @classmethod
    def from_design(cls, call: ModelCall, design: Design, settings: SubsetSettings) -> SubsetsFit:
        response = build_numeric_response(design)
        x, y, weights = select_weighted_rows(design, response)
        with track_progress("nodes") as report_progress:
            subsets = search_subsets(x, y, weights, settings, report_progress)
        forced = list(settings.force_in)
        base = solve_least_squares(x[:, forced], y, weights, design.intercept)
        base_slopes = np.zeros(x.shape[1])
        base_slopes[forced] = base.slopes
        sizes, best_indices = np.unique(subsets.sizes, return_index=True)
        path = Path(
            np.append(len(forced), sizes),
            np.append(base.intercept, subsets.intercepts[best_indices]),
            np.column_stack([base_slopes, subsets.slopes[:, best_indices]]),
        )
        best_rss = np.append(base.rss, subsets.rss[best_indices])
        return cls(call, design, response, path, subsets, best_rss, settings)

    @property
    def nvmax(self) -> int:
        return int(self.tuning_values[-1])

    @property
    def method(self) -> str:
        return self._settings.method

    def coef(self, id: Numbers | None = None) -> pd.Series | list[pd.Series] | pd.DataFrame:
        """Return the coefficients of the best model of a size.

        Parameters
        ----------
        id : int or array-like, optional
            The sizes. In R this is a row of the summary, which differs if `nbest` > 1.

        Returns
        -------
        Series, list of Series or DataFrame
            The coefficients of the model's columns; a list for several sizes. Without `id`, a
            table with a column for each size, and zeros for the omitted columns.
        """
        path = self.select_path(id)
        if id is None:
            return self.label_coefficients(path, self.design.intercept)
        labels = self.design.get_labels(True)
        models = []
        for index, size in enumerate(path.steps):
            values = np.append(path.intercepts[index], path.slopes[:, index])
            is_included = np.append(self.design.intercept, self._get_column_mask(size))
            models.append(NamedVector(values[is_included], labels[is_included]))
        return models[0] if len(models) == 1 else models

    def predict(
        self,
        newdata: MatrixLike | None = None,
        id: Numbers | None = None,
        *,
        newx: MatrixLike | None = None,
    ) -> pd.Series | pd.DataFrame | np.ndarray:
        """Predict from the best model of a size. R has no counterpart.

        Parameters
        ----------
        newdata : DataFrame or array-like, optional
            The new rows. The default is the fitted rows.
        id : int or array-like, optional
            The sizes. The default is all.
        newx : DataFrame or array-like, optional
            Another name for `newdata`.

        Returns
        -------
        Series, DataFrame or ndarray
            A column for each of several sizes.
        """
        return self.predict_path(self.select_path(id), choose_new_rows(newx, newdata))

    @ignore_float_errors
    def vcov(self, id: Numbers) -> pd.DataFrame | list[pd.DataFrame]:
        """Compute the covariance that `lm` would give the best model of a size.

        Parameters
        ----------
        id : int or array-like
            The sizes.

        Returns
        -------
        DataFrame or list of DataFrame
            A list for several sizes.
        """
        self.design.check_unchanged()
        x, y, weights = select_weighted_rows(self.design, self.response)
        intercept = self.design.intercept
        covariances = []
        for size in self._check_sizes(id):
            mask = self._get_column_mask(size)
            solution = solve_least_squares(x[:, mask], y, weights, intercept)
            covariance = solution.root @ solution.root.T * solution.rss / (len(y) - solution.rank)
            labels = self.design.get_labels(True)[np.append(intercept, mask)]
            covariances.append(NamedMatrix(covariance, labels, labels))
        return covariances[0] if len(covariances) == 1 else covariances

    def summary(
        self,
        all_best: bool = True,
        matrix: bool = True,
        matrix_logical: bool = False,
        df: float | None = None,
    ) -> SubsetsSummary:
        """Tabulate the columns of each model, and its RSS, R², Cp and BIC.

        Parameters
        ----------
        all_best : bool
            If False, list only the best model of each size.
        matrix, matrix_logical : bool
            Print the matrix of columns; with TRUE and FALSE in place of stars.
        df : float, optional
            The total degrees of freedom in the criteria. The default is n − 1 with an intercept.

        Returns
        -------
        SubsetsSummary
            The fields of R's summary.
        """
        subsets = self._subsets
        intercept = self.design.intercept
        rows = slice(None) if all_best else np.unique(subsets.sizes, return_index=True)[1]
        row_count: float = self.nobs
        if df is not None:
            total_df = check_scalar("df", df, 1)
            row_count = total_df + 1 if intercept else total_df
        statistics = SubsetStatistics(
            subsets, subsets.rss[rows], subsets.sizes[rows], row_count, intercept
        )
        order = self._settings.order_columns(self.design.x.shape[1])
        masks = subsets.which[rows][:, order]
        return SubsetsSummary(
            self, masks, order, statistics, self._build_blocks, bool(matrix), bool(matrix_logical)
        )

    def plot(
        self,
        scale: Literal["bic", "Cp", "adjr2", "r2"] = "bic",
        ax: Axes | None = None,
        *,
        labels: VectorLike | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> Axes:
        """Draw the columns of each model, with the best model on top.

        Parameters
        ----------
        scale : {"bic", "Cp", "adjr2", "r2"}
            The criterion that ranks the models.
        ax : Axes, optional
            The Axes to draw on.
        labels : array-like, optional
            A name for each column of ``summary(fit).which``.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        criterion = check_option("scale", scale, tuple(_PLOT_SCALES))
        field, sign = _PLOT_SCALES[criterion]
        summary = self.summary()
        scores = getattr(summary, field).to_numpy()
        order = np.argsort(sign * scores, kind="stable")
        which = summary.which.iloc[order]
        if labels is not None:
            if len(labels) != which.shape[1]:
                raise ValueError(f"labels has {len(labels)} values for {which.shape[1]} columns.")
            which.columns = [str(label) for label in labels]
        if which.shape[1] > _MAX_PLOTTED_COLUMNS:
            which = which.loc[:, which.any().to_numpy()]
        score_labels = [f"{score:.4g}" for score in scores[order]]
        (axis,) = axes = get_axes(ax, graphical=graphical)
        draw_subsets(axis, which.to_numpy(), which.columns.tolist(), score_labels)
        label_axes(axis, "", criterion)
        return show_figure(axes)

    def get_best_statistics(self) -> SubsetStatistics:
        """Return the statistics of the best model of each of `tuning_values`."""
        return SubsetStatistics(
            self._subsets, self._best_rss, self.tuning_values, self.nobs, self.design.intercept
        )

    def select_path(self, id: Any = None) -> Path:
        return self.path if id is None else self.get_path(self._check_sizes(id))

    def get_path(self, steps: np.ndarray) -> Path:
        # A fold of lower rank has fewer sizes; its largest model replaces the larger ones.
        indices = np.searchsorted(self.tuning_values, steps)
        return self.path.take_steps(indices.clip(max=len(self.tuning_values) - 1))

    def get_selection_arguments(self, step: Any) -> dict[str, Any]:
        return {"id": step}

    def refit_design(self, design: Design) -> SubsetsFit:
        return SubsetsFit.from_design(self.model_call, design, self._settings)

    def _check_sizes(self, id: Numbers) -> np.ndarray:
        reject_position("id", id, "a model's size")
        sizes = check_vector("id", id)
        is_unknown = ~np.isin(sizes, self.tuning_values)
        if is_unknown.any():
            raise ValueError(
                f"id is a model's size, from {self.tuning_values[0]} to {self.nvmax} here, not "
                f"{sizes[is_unknown][0]:g}. For larger models, raise nvmax."
            )
        return sizes

    def _get_column_mask(self, size: int) -> np.ndarray:
        if size == self.tuning_values[0]:
            return np.isin(np.arange(self.design.x.shape[1]), self._settings.force_in)
        return self._subsets.which[np.searchsorted(self._subsets.sizes, size)]

    def _build_blocks(self) -> list[Block]:
        settings = self._settings
        order = settings.order_columns(self.design.x.shape[1])
        flags = {
            "Forced in": np.isin(order, settings.force_in),
            "Forced out": np.isin(order, settings.force_out),
        }
        intercept_note = " (and intercept)" if self.design.intercept else ""
        return [
            f"Subset selection object\nCall: {wrap_call(self.call)}\n"
            f"{len(order)} Variables {intercept_note}",
            *format_matrix(pd.DataFrame(flags, self.design.get_labels(False)[order])),
            f"{settings.nbest} subsets of each size up to {self.nvmax}\n"
            f"Selection Algorithm: {METHOD_TITLES[self.method]}",
        ]


def select_weighted_rows(
    design: Design, response: Response
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return x, y minus the offset, and the weights, for the rows of positive weight."""
    y = design.subtract_offset(response.y)
    if design.weights is None or design.weights.all():
        return design.x, y, design.weights
    is_used = design.weights > 0
    return design.x[is_used], y[is_used], design.weights[is_used]
