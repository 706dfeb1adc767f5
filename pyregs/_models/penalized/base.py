"""What glmnet and the group penalties share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Unpack

import numpy as np

from pyregs._base.fit import unwrap_scalar
from pyregs._base.path_fit import PathFit
from pyregs._base.tuning import DECREASING_LAMBDA, TuningParameter
from pyregs._core.linalg.scaling import standardize_columns
from pyregs._core.path import Path, to_dense
from pyregs._numbers import format_number
from pyregs._plotting.arguments import GraphicalArguments
from pyregs._plotting.canvas import AxesLike
from pyregs._validation import check_option, check_vector

MAX_LAMBDA_COUNT = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class PenalizedFit(PathFit):
    """A path of decreasing lambdas, which is solved again for any other `s`."""

    tuning_parameter: ClassVar[TuningParameter] = DECREASING_LAMBDA
    _hints: ClassVar[dict[str, str]] = {
        name: f" It comes from cross-validation: write cv_glmnet(x, y).{name}, "
        f"or cross_validate(fit).{name}."
        for name in ("lambda_min", "lambda_1se", "cvm", "cvsd")
    }

    @property
    def lambda_(self) -> Any:
        return unwrap_scalar(self.tuning_values)

    @property
    def beta(self) -> Any:
        """The slopes, in the units of x."""
        return self.label_coefficients(self.path, intercept=False, dots=True)

    @abstractmethod
    def solve_path(self, lambdas: np.ndarray) -> Path:
        """Return the optimum at each of the decreasing `lambdas`."""

    def get_path(self, steps: np.ndarray) -> Path:
        path = self.path
        if steps is path.steps:
            return path
        if not np.isin(steps, path.steps).all():
            self.design.check_unchanged()
            path = self.solve_path(np.unique(steps)[::-1])
        return path.take_steps(np.searchsorted(-path.steps, -steps))

    def get_selection_arguments(self, step: Any) -> dict[str, Any]:
        return {"s": step}

    def get_path_labels(self, path: Path) -> Sequence[Any]:
        if path.steps is self.tuning_values:
            return [f"s{index}" for index in range(len(path.steps))]
        return [f"s={format_number(step)}" for step in path.steps]

    def plot(
        self,
        xvar: Literal["lambda", "norm"] = "lambda",
        label: bool = True,
        sign_lambda: int = -1,
        *,
        standardize: bool = False,
        ax: AxesLike | None = None,
        **graphical: Unpack[GraphicalArguments],
    ) -> AxesLike:
        """Draw the coefficient paths.

        Parameters
        ----------
        xvar : {"lambda", "norm"}
            Plot against log(lambda), or against the L1 norm of the slopes.
        label : bool
            Name the curves.
        sign_lambda : {-1, 1}
            The sign of log(lambda).
        standardize : bool
            Multiply each slope by the standard deviation of its column.
        ax : Axes, optional
            Where to draw.
        **graphical
            R's graphical arguments, such as `main` and `col`; see `par`.

        Returns
        -------
        Axes
            The plot.
        """
        scales = self.compute_column_scales(self.path) if standardize else None
        x, x_name = self.select_axis(self.path, xvar, sign_lambda, scales)
        return self.draw_path(ax, self.path, x, x_name, label, scales, graphical=graphical)

    def compute_column_scales(self, path: Path) -> np.ndarray:
        """Return the standard deviation of each column that `path` uses, and 0 for the others."""
        self.design.check_unchanged()
        columns, _ = path.get_active_slopes()
        scales = np.zeros(self.design.x.shape[1])
        x = to_dense(self.design.x[:, columns])
        scales[columns] = standardize_columns(x, None, True, True)[2]
        return scales

    def select_axis(
        self,
        path: Path,
        xvar: str,
        sign_lambda: int,
        scales: np.ndarray | None,
        extra_axes: Mapping[str, tuple[np.ndarray, str]] = frozendict(),
    ) -> tuple[np.ndarray, str]:
        """Return the coordinates and the title of the axis that `xvar` names."""
        parameter = self.tuning_parameter.apply_sign(sign_lambda)
        columns, slopes = path.get_active_slopes()
        if scales is not None:
            slopes = slopes * scales[columns, None]
        norms = np.abs(slopes).sum(axis=0).reshape(len(path.steps), -1).sum(axis=1)
        axes = {
            "lambda": (parameter.to_coordinates(path.steps), parameter.label),
            "norm": (norms, "L1 norm"),
            **extra_axes,
        }
        return axes[check_option("xvar", xvar, tuple(axes))]


def check_lambdas(lambda_: Any) -> np.ndarray | None:
    """Return the argument `lambda_` in decreasing order."""
    if lambda_ is None:
        return None
    return np.sort(check_vector("lambda_", lambda_, 0))[::-1].copy()
