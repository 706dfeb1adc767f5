"""R's fields and printout of a solved elastic-net path."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.fit import unwrap_scalar
from pyregs._base.response_model import ResponseModel
from pyregs._core.elastic_net.problem import ElasticNetResult
from pyregs._core.path import Path
from pyregs._core.relaxation import Refits
from pyregs._display.blocks import format_anova
from pyregs._display.report import Block, wrap_call
from pyregs._models.penalized.base import PenalizedFit
from pyregs._models.penalized.glmnet_coefficients import CoefficientsByClass, add_footnotes
from pyregs._models.penalized.glmnet_setup import GlmnetSetup
from pyregs._numbers import format_number, round_significant


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetReport(PenalizedFit):
    """The part of `GlmnetFit` that only reads the solution. `GlmnetFit` documents the fields."""

    setup: GlmnetSetup
    solution: ElasticNetResult
    refits: Refits | None = None

    @property
    def response_model(self) -> ResponseModel:
        return self.setup.family.response_model

    @property
    def a0(self) -> Any:
        if not self.response_model.has_intercept:
            return None
        labels = self.get_path_labels(self.path)
        if self.path.class_count == 1:
            return unwrap_scalar(self.path.intercepts, labels)
        return self._label_by_class(self.path.intercepts.reshape(len(labels), -1))

    @property
    def df(self) -> Any:
        return unwrap_scalar(self.compute_df())

    @property
    def dfmat(self) -> Any:
        return self._label_by_class(self.path.count_nonzero())

    @property
    def dev_ratio(self) -> Any:
        return unwrap_scalar(self.solution.dev_ratio)

    @property
    def deviance(self) -> Any:
        return unwrap_scalar((1 - self.solution.dev_ratio) * self.nulldev)

    @property
    def nulldev(self) -> float:
        return self.solution.nulldev

    @property
    def npasses(self) -> int:
        return self.solution.npasses

    @property
    def dim(self) -> tuple[int, int]:
        return self.design.x.shape[1], len(self.tuning_values)

    @property
    def offset(self) -> bool:
        return self.design.offset is not None

    @property
    def classnames(self) -> np.ndarray | None:
        return None if self.response.classes is None else self.response.classes.copy()

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row, as broom does.

        Returns
        -------
        DataFrame
            The columns `nulldev`, `npasses` and `nobs`.
        """
        return pd.DataFrame([{"nulldev": self.nulldev, "npasses": self.npasses, "nobs": self.nobs}])

    def compute_df(self) -> np.ndarray:
        if self.path.class_count == 1:
            return super().compute_df()
        return self.path.find_active_sets()[1].sum(axis=0)

    def label_coefficients(self, path: Path, intercept: bool = True, dots: bool = False) -> Any:
        if path.class_count == 1 or self.response.classes is None:
            coefficients = super().label_coefficients(path, intercept, dots=True)
            return add_footnotes(coefficients, self.format_footnotes())
        return CoefficientsByClass(
            (name, self.label_coefficients(path.take_class(index), intercept))
            for index, name in enumerate(self.response.classes.tolist())
        )

    def get_summary_columns(self) -> dict[str, Any]:
        return {"df": self.compute_df(), "dev_ratio": self.solution.dev_ratio}

    def get_tuning_columns(self) -> dict[str, np.ndarray]:
        return super().get_tuning_columns() | {"dev_ratio": self.solution.dev_ratio}

    def format_footnotes(self) -> list[str]:
        if self.setup.controls.thresh is not None:
            thresh = format_number(self.setup.controls.thresh)
            return [f"R's coordinate descent, stopped at thresh={thresh}."]
        if self.setup.family.has_sweeps:
            return ["Exact optimum. R stops earlier: for its digits, pass thresh=1e-7."]
        return ["Exact optimum. R stops earlier, and approaches it with a smaller thresh."]

    def _label_by_class(self, values: np.ndarray) -> Any:
        """Label (lambdas, K) values with a row for each class."""
        classes = self.classnames if self.path.class_count > 1 else None
        table = pd.DataFrame(values.T, classes, self.get_path_labels(self.path), copy=True)
        return table.squeeze(axis=1)

    def _build_blocks(self) -> list[Block]:
        heading = f"\nCall:  {wrap_call(self.call)}\n"
        columns = {"Df": self.compute_df(), "%Dev": np.round(100 * self.solution.dev_ratio, 2)}
        if self.refits is not None:
            heading += "Relaxed\n"
            columns["%Dev R"] = np.round(100 * self.refits.dev_ratio, 2)
        columns["Lambda"] = np.array([round_significant(step, 4) for step in self.tuning_values])
        table = pd.DataFrame(columns, range(1, len(self.tuning_values) + 1))
        return [heading, *format_anova(table), *self.format_footnotes()]
