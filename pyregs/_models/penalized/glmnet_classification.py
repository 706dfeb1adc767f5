"""glmnet's tools for predicted classes: confusion tables and ROC curves."""

from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.response_model import BinaryModel, ClassModel
from pyregs._core.family_functions import FamilyLike
from pyregs._display.labeled import NamedMatrix
from pyregs._display.report import Block, Printable
from pyregs._exceptions import DataError
from pyregs._models.penalized.glmnet_scored_sample import FitOrPredictions, build_scored_sample
from pyregs._numbers import format_number, format_numbers
from pyregs._typing import MatrixLike

__all__ = ["ConfusionTable", "confusion_glmnet", "roc_glmnet"]


class ConfusionTable(NamedMatrix):
    """Counts with a row for each predicted class and a column for each true class."""

    def _build_blocks(self) -> list[Block]:
        counts = self.to_numpy()
        totals = np.column_stack([counts, counts.sum(axis=1)])
        totals = np.vstack([totals, totals.sum(axis=0)])
        row_labels = [*map(str, self.index), "Total"]
        label_width = max(map(len, row_labels))
        margin = max(len("Predicted"), label_width + 2)
        lines = ["Predicted".ljust(margin)]
        lines += [label.ljust(label_width).rjust(margin) for label in row_labels]
        for header, column in zip([*map(str, self.columns), "Total"], totals.T):
            cells = [header, *format_numbers(column)]
            width = max(map(len, cells))
            lines = [f"{line} {cell.rjust(width)}" for line, cell in zip(lines, cells)]
        correct = sum(self.at[name, name] for name in self.index.intersection(self.columns))
        fraction = format_number(round(correct / counts.sum(), 4))
        return ["\n".join([" " * margin + "True", *lines, f"\n Percent Correct:  {fraction}"])]


class _ConfusionTables(Printable, list[ConfusionTable]):
    """A table for each lambda. It prints as R's list does."""

    def __init__(self, tables: list[ConfusionTable], labels: list[Any]) -> None:
        super().__init__(tables)
        self.labels = labels

    def _build_blocks(self) -> list[Block]:
        return [f"${label}\n{table!r}\n" for label, table in zip(self.labels, self)]


def confusion_glmnet(
    object: FitOrPredictions,
    newx: MatrixLike | None = None,
    newy: MatrixLike | None = None,
    family: FamilyLike | None = None,
    **kwargs: Any,
) -> ConfusionTable | list[ConfusionTable]:
    """Tabulate predicted against true classes, as R's ``confusion.glmnet`` does.

    Parameters
    ----------
    object : GlmnetFit, CrossValidation or array_like
        A fit, or linear predictors such as `fit_preval`.
    newx, newy : array_like
        The test rows, for a fit; and their classes.
    family : {"binomial", "multinomial"}, optional
        The family of given linear predictors; by default "binomial".
    **kwargs
        Arguments of `predict`, such as `s`, `gamma` and `newoffset`.

    Returns
    -------
    ConfusionTable or list of ConfusionTable
        A table for each lambda. As in R, it omits a class that is never predicted from its rows.

    See Also
    --------
    assess_glmnet, roc_glmnet

    Examples
    --------
    >>> cars = data("mtcars")
    >>> confusion_glmnet(glmnet("am ~ wt", cars, "binomial", lambda_=0.01), cars, cars["am"])
             True
    Predicted  0  1 Total
        0     18  2    20
        1      1 11    12
        Total 19 13    32
    <BLANKLINE>
     Percent Correct:  0.9062
    """
    sample = build_scored_sample(object, newx, newy, None, family, "binomial", kwargs)
    model = sample.model
    classes = sample.response.classes
    if not isinstance(model, ClassModel) or classes is None:
        raise ValueError(f"confusion_glmnet needs a model of classes, not a {model.name} one.")
    true_counts = model.to_class_proportions(sample.response.y) * sample.weights[:, None]
    tables = []
    for predicted in model.predict_class_indices(sample.eta).T:
        counts = (predicted == np.arange(len(classes))[:, None]) @ true_counts
        if np.allclose(counts, counts.round()):
            counts = counts.round().astype(int)
        rows = counts.any(axis=1)
        columns = counts.any(axis=0)
        index = pd.Index(classes[rows], name="Predicted")
        header = pd.Index(classes[columns], name="True")
        tables.append(ConfusionTable(counts[np.ix_(rows, columns)], index, header))
    return tables[0] if len(tables) == 1 else _ConfusionTables(tables, sample.step_labels)


def roc_glmnet(
    object: FitOrPredictions,
    newx: MatrixLike | None = None,
    newy: MatrixLike | None = None,
    **kwargs: Any,
) -> pd.DataFrame | list[pd.DataFrame]:
    """Compute the ROC curve of a binomial fit, as R's ``roc.glmnet`` does.

    Parameters
    ----------
    object : GlmnetFit, CrossValidation or array_like
        A fit, or linear predictors such as `fit_preval`.
    newx, newy : array_like
        The test rows, for a fit; and their classes.
    **kwargs
        Arguments of `predict`, such as `s`, `gamma` and `newoffset`.

    Returns
    -------
    DataFrame or list of DataFrame
        For each lambda, the columns FPR and TPR, indexed by decreasing threshold on the link scale.

    See Also
    --------
    assess_glmnet, confusion_glmnet

    Examples
    --------
    >>> roc_glmnet([0.5, 2, -1, 0], newy=[0, 1, 0, 1])["TPR"].tolist()
    [0.5, 0.5, 1.0, 1.0]
    """
    sample = build_scored_sample(object, newx, newy, None, None, "binomial", kwargs)
    if not isinstance(sample.model, BinaryModel):
        raise ValueError(f"roc_glmnet needs a binomial fit, not a {sample.model.name} one.")
    counts = sample.model.to_class_proportions(sample.response.y) * sample.weights[:, None]
    if not counts.any(axis=0).all():
        raise DataError("newy has only one class, so there is no ROC curve.")
    rates = pd.DataFrame(counts / counts.sum(axis=0), columns=["FPR", "TPR"])
    curves = [rates.groupby(eta).sum().iloc[::-1].cumsum() for eta in sample.eta.T]
    return curves[0] if len(curves) == 1 else curves
