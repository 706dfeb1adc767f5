"""`PathFit`: a `Fit` that holds a sequence of linear fits.

A model builds its `coef` from `select_path` and `label_coefficients`, its `predict` from
`predict_path`, and its `plot` from `draw_path`. It inherits `fitted`, `resid`, `summary` and
`tidy`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._base.fit import Fit, compute_linear_predictor
from pyregs._base.response_model import ClassModel
from pyregs._core.path import Path, to_dense
from pyregs._design.design import NewRows
from pyregs._display.labeled import NamedMatrix, NamedVector, SparseMatrix, SparseVector
from pyregs._plotting.canvas import AxesLike, add_count_axis, get_axes, label_axes, show_figure
from pyregs._plotting.paths import draw_paths
from pyregs._validation import check_vector, reject_position

MAX_DENSE_CELLS = 2_000_000  # A larger table of sparse coefficients keeps sparse columns.


@dataclass(frozen=True, eq=False, repr=False)
class PathFit(Fit):
    """A fit at each of several values of a tuning parameter."""

    path: Path

    @property
    def tuning_values(self) -> np.ndarray:
        return self.path.steps

    def summary(self) -> Any:
        """Tabulate the path.

        Returns
        -------
        DataFrame
            A row for each fit, indexed by the tuning parameter.
        """
        index = pd.Index(self.tuning_values, name=self.tuning_parameter.name)
        return NamedMatrix(self.get_summary_columns(), index)

    def fitted(self, *args: Any, **kwargs: Any) -> Any:
        """Return the fitted means.

        Parameters
        ----------
        *args, **kwargs
            The arguments of `coef` that select fits.

        Returns
        -------
        Series, DataFrame or ndarray
            Shaped as by `predict`.
        """
        return self.predict_path(self.select_path(*args, **kwargs), None, "response")

    def resid(self, *args: Any, **kwargs: Any) -> Any:
        """Return the response minus the fitted means; for a Cox model, martingale residuals.

        Parameters
        ----------
        *args, **kwargs
            The arguments of `coef` that select fits.

        Returns
        -------
        Series, DataFrame or ndarray
            Shaped as by `predict`.
        """
        path = self.select_path(*args, **kwargs)
        rows = self.prepare_rows(None)
        residuals = self.response_model.compute_residuals(
            self.response.y, compute_linear_predictor(path, rows), self.response.weights
        )
        return self.label_steps(residuals, path, rows, None)

    def tidy(self, return_zeros: bool = False) -> pd.DataFrame:
        """List the coefficients in broom's long form.

        Parameters
        ----------
        return_zeros : bool
            Include the coefficients that are 0.

        Returns
        -------
        DataFrame
            A row for each coefficient at each step. Steps count from 0.
        """
        has_intercept = self.response_model.has_intercept
        values = _get_coefficients(self.path, has_intercept).T
        if return_zeros:
            fit_indices, term_indices = np.indices(values.shape).reshape(2, -1)
            estimates = to_dense(values).ravel()
        else:
            cells = sparse.coo_array(values)
            fit_indices, term_indices = cells.coords
            estimates = cells.data
        steps, class_indices = np.divmod(fit_indices, self.path.class_count)
        table = {"term": self.design.get_labels(has_intercept)[term_indices], "step": steps}
        if self.path.class_count > 1 and self.response.classes is not None:
            table[self.response_model.predictor_name] = self.response.classes[class_indices]
        table["estimate"] = estimates
        table |= {name: column[steps] for name, column in self.get_tuning_columns().items()}
        return pd.DataFrame(table)

    def get_path_labels(self, path: Path) -> Sequence[Any]:
        """Return a label for each fit of `path`."""
        return path.steps.tolist()

    def get_summary_columns(self) -> dict[str, Any]:
        """Return the columns of `summary`."""
        return {"df": self.compute_df()}

    def get_tuning_columns(self) -> dict[str, np.ndarray]:
        """Return the columns of `tidy` that describe a step."""
        return {self.tuning_parameter.name: self.path.steps}

    def compute_df(self) -> np.ndarray:
        """Return the degrees of freedom at each step."""
        return self.path.count_nonzero()[:, 0]

    def select_path(self, s: Any = None) -> Path:
        """Return the fits that the user's argument `s` selects; all of them if it is None."""
        if s is None:
            return self.path
        if isinstance(s, str):
            raise TypeError(
                f"s={s!r} needs a cross-validated fit, from cv_glmnet or cross_validate."
            )
        reject_position("s", s, f"a value of {self.tuning_parameter.name}")
        return self.get_path(check_vector("s", s, 0))

    def label_coefficients(self, path: Path, intercept: bool = True, dots: bool = False) -> Any:
        """Return a Series for one fit, or a column for each. `dots` prints zeros as glmnet does."""
        values = _get_coefficients(path, intercept)
        index = self.design.get_labels(intercept)
        labels = self.get_path_labels(path)
        if len(labels) == 1:
            column = to_dense(values)[:, 0].copy()
            if dots:
                return SparseVector(column, index, name=labels[0], copy=False)
            return NamedVector(column, index, copy=False)
        table_type = SparseMatrix if dots else NamedMatrix
        if sparse.issparse(values) and values.shape[0] * len(labels) > MAX_DENSE_CELLS:
            columns = {
                step: pd.arrays.SparseArray.from_spmatrix(values[:, [step]])
                for step in range(len(labels))
            }
            return table_type(pd.DataFrame(columns, index).set_axis(labels, axis=1))
        return table_type(to_dense(values), index, labels, copy=not intercept)

    def predict_path(
        self, path: Path, newdata: Any, kind: str = "link", newoffset: Any = None
    ) -> Any:
        """Return labeled predictions of the `kind` "link", "response" or "class"."""
        rows = self.prepare_rows(newdata, newoffset)
        values = compute_linear_predictor(path, rows)
        if kind == "response":
            values = self.response_model.compute_mean(values)
        elif kind == "class":
            values = self._predict_classes(values)
        return self.label_steps(values, path, rows, newdata)

    def _predict_classes(self, eta: np.ndarray) -> np.ndarray:
        model = self.response_model
        if not isinstance(model, ClassModel) or self.response.classes is None:
            raise ValueError(f'type="class" needs classes, and this {model.name} fit has none.')
        classes = self.response.classes[model.predict_class_indices(eta)]
        is_missing = np.isnan(eta).reshape(*classes.shape, -1).any(axis=2)
        if is_missing.any():
            classes = classes.astype(object)
            classes[is_missing] = None
        return classes

    def label_steps(self, values: np.ndarray, path: Path, rows: NewRows, newdata: Any) -> Any:
        """Label (rows, steps) or (rows, steps, K) values. A single step loses its axis.

        Several steps of several classes give R's (rows, K, steps) array.
        """
        if len(path.steps) == 1:
            return self.label_predictions(values[:, 0], rows, newdata, self.response.classes)
        if values.ndim > 2:
            return values.transpose(0, 2, 1)
        return self.label_predictions(values, rows, newdata, self.get_path_labels(path))

    def draw_path(
        self,
        ax: AxesLike | None,
        path: Path,
        x: np.ndarray,
        x_name: str,
        label: bool,
        scales: np.ndarray | None = None,
        df: np.ndarray | None = None,
        graphical: Mapping[str, Any] = frozendict(),
        y_name: str = "Coefficients",
    ) -> Any:
        """Draw the slopes, times `scales` if given, against `x`, in a panel for each class."""
        columns, slopes = path.get_active_slopes()
        if scales is not None:
            slopes = slopes * scales[columns, None]
            y_name = f"Standardized {y_name.lower()}"
        names = [self.design.names[column] for column in columns]
        classes = self.response.classes if path.class_count > 1 else None
        axes = get_axes(ax, path.class_count, graphical=graphical)
        for index, axis in enumerate(axes):
            draw_paths(axis, x, slopes[:, index :: path.class_count], names, label)
            counts = path.count_nonzero()[:, index] if df is None else df
            add_count_axis(axis, x, counts, "Degrees of freedom")
            label_axes(axis, x_name, y_name if classes is None else f"{y_name}: {classes[index]}")
        return show_figure(axes)


def _get_coefficients(path: Path, intercept: bool) -> Any:
    """Return the slopes, below a row of intercepts if `intercept`."""
    if not intercept:
        return path.slopes
    if sparse.issparse(path.slopes):
        return sparse.vstack([sparse.csc_array(path.intercepts[None]), path.slopes], format="csc")
    return np.vstack([path.intercepts, path.slopes])
