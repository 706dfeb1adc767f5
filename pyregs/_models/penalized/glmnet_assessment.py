"""glmnet's measures of a fit on test data."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyregs._base.fit import unwrap_scalar
from pyregs._base.result import Result
from pyregs._core.family_functions import FamilyLike, gaussian
from pyregs._display.blocks import format_matrix
from pyregs._display.report import Block
from pyregs._models.penalized.glmnet_families import (
    FAMILY_NAMES,
    FamilyOptions,
    resolve_glmnet_family,
)
from pyregs._models.penalized.glmnet_scored_sample import (
    FitOrPredictions,
    ResponseLike,
    build_scored_sample,
)
from pyregs._resampling.metrics import PartialDeviance, select_metric
from pyregs._typing import MatrixLike, VectorLike
from pyregs._validation import check_option

__all__ = ["Assessment", "Cindex", "assess_glmnet", "glmnet_measures"]


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Result):
    """The measures of a fit on test data. ``result["class"]`` is ``result.class_``.

    Attributes
    ----------
    deviance, class_, auc, mse, mae, C : float or Series
        A value for each lambda. Only the measures of the fit's family exist.
    """

    table: pd.DataFrame

    def __getitem__(self, name: str) -> Any:
        column = self.table[name]
        return unwrap_scalar(column.to_numpy(), column.index)

    def keys(self) -> list[str]:
        """Return R's names of the measures."""
        return self.table.columns.tolist()

    def __getattr__(self, name: str) -> Any:
        if name != "table" and name.removesuffix("_") in self.table.columns:
            return self[name.removesuffix("_")]
        return super().__getattr__(name)  # type: ignore[misc]

    def _build_blocks(self) -> list[Block]:
        return format_matrix(self.table)


def assess_glmnet(
    object: FitOrPredictions,
    newx: MatrixLike | None = None,
    newy: ResponseLike | None = None,
    weights: VectorLike | None = None,
    family: FamilyLike | None = None,
    **kwargs: Any,
) -> Assessment:
    """Compute every measure of `cv_glmnet` on test data, as R's ``assess.glmnet`` does.

    Parameters
    ----------
    object : GlmnetFit, CrossValidation or array_like
        A fit, or linear predictors such as `fit_preval`.
    newx, newy : array_like
        The test rows, for a fit; and their response.
    weights : array_like, optional
        The weights of the test rows.
    family : str or Family, optional
        The family of given linear predictors; by default "gaussian".
    **kwargs
        Arguments of `predict`, such as `s`, `gamma` and `newoffset`.

    Returns
    -------
    Assessment
        Each measure at each lambda. As in R, the Cox deviance is a total, and the others are means.

    See Also
    --------
    confusion_glmnet, roc_glmnet, Cindex, glmnet_measures

    Examples
    --------
    >>> cars = data("mtcars")
    >>> fit = glmnet("am ~ wt + hp", cars[:24], "binomial", lambda_=0.1)
    >>> float(assess_glmnet(fit, cars[24:], cars["am"][24:]).auc)
    1.0
    """
    sample = build_scored_sample(object, newx, newy, weights, family, "gaussian", kwargs)
    measures = {}
    for name in sample.model.metric_names:
        metric = select_metric(name, sample.model)
        measures[name] = metric.score_sample(sample.response.y, sample.eta, sample.weights)
        if isinstance(metric, PartialDeviance):
            measures[name] *= len(sample.weights)
    return Assessment(pd.DataFrame(measures, sample.step_labels))


def Cindex(pred: MatrixLike, y: ResponseLike, weights: VectorLike | None = None) -> Any:
    """Compute Harrell's concordance of predicted risks, as glmnet's ``Cindex`` does.

    Parameters
    ----------
    pred : array_like
        The risk of each row, on any increasing scale; or a column of risks for each lambda.
    y : SurvivalResponse or array_like
        The result of `Surv`, or the columns time and status. As in R, strata are ignored.
    weights : array_like, optional
        The weights of the rows.

    Returns
    -------
    float or Series
        The fraction of comparable pairs in which the earlier event has the higher risk.

    See Also
    --------
    Surv, assess_glmnet

    Examples
    --------
    >>> float(Cindex([3, 1, 2, 0], Surv([1, 2, 3, 4], [1, 1, 0, 1])))
    0.8
    """
    sample = build_scored_sample(pred, None, y, weights, None, "cox", {})
    metric = select_metric("C", sample.model)
    values = metric.score_sample(sample.response.y, sample.eta, sample.weights)
    return unwrap_scalar(values, sample.step_labels)


def glmnet_measures(family: str = "all") -> list[str] | dict[str, list[str]]:
    """List the values of `type_measure` for a family, as R's ``glmnet.measures`` does.

    Parameters
    ----------
    family : str
        A family name of `glmnet`, "GLM" for a family object, or "all".

    Returns
    -------
    list of str or dict
        The measures, the default first; for "all", a dict by family.

    See Also
    --------
    cv_glmnet, assess_glmnet

    Examples
    --------
    >>> glmnet_measures("cox")
    ['deviance', 'C']
    """
    families = {name: name for name in FAMILY_NAMES} | {"GLM": gaussian}
    measures = {
        name: list(resolve_glmnet_family(value, FamilyOptions()).response_model.metric_names)
        for name, value in families.items()
    }
    return measures.get(check_option("family", family, ("all", *measures)), measures)
