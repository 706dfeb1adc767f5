"""Cross-validation of any fitted model."""

from typing import Literal

from pyregs._base.call import capture_call
from pyregs._base.fit import Fit
from pyregs._resampling.cv_result import CrossValidation
from pyregs._resampling.fold_scoring import ErrorUnit, score_folds
from pyregs._resampling.folds import assign_validation_set, choose_partition
from pyregs._resampling.metrics import select_metric
from pyregs._typing import VectorLike
from pyregs._validation import check_integer

__all__ = ["cross_validate"]

type MeasureName = Literal["default", "mse", "deviance", "class", "auc", "mae", "C"]


def cross_validate(
    fit: Fit,
    nfolds: int = 10,
    foldid: VectorLike | None = None,
    holdout: float | None = None,
    repeats: int = 1,
    *,
    type_measure: MeasureName = "default",
) -> CrossValidation:
    """Cross-validate any fit, by repeating its whole call on each training part.

    Scaling, knots and selection see the training rows alone. The folds, the weighting and the
    one-standard-error rule are those of R's ``cv.glmnet``.

    Parameters
    ----------
    fit : Fit
        The result of any fitting function. A relaxed `glmnet` fit is scored at gamma = 1.
    nfolds : int
        The number of folds. The number of rows gives leave-one-out.
    foldid : array_like, optional
        A label for each row, in place of random folds.
    holdout : float, optional
        The fraction of the rows in one validation set, in place of folds.
    repeats : int
        Draw the folds, or the validation set, this many times.
    type_measure : str
        As in `cv_glmnet`.

    Returns
    -------
    CrossValidation
        The error at each lambda or model size, and the chosen ones.

    See Also
    --------
    cv_glmnet, cv_glm, cv_lars, cv_gglasso : Cross-validation with each R package's conventions.

    Examples
    --------
    >>> set_seed(1)
    >>> cv = cross_validate(regsubsets("Life.Exp ~ .", data("state.x77")), nfolds=5)
    >>> cv.best, cv.best_1se
    (4, 3)
    """
    call, _ = capture_call(cross_validate, locals())
    if not isinstance(fit, Fit):
        raise TypeError(f"cross_validate needs a fitted model, not {type(fit).__name__}.")
    metric = select_metric(type_measure, fit.response_model)
    repeats = check_integer("repeats", repeats, 1)
    if foldid is not None and (holdout is not None or repeats > 1):
        raise ValueError("foldid fixes the folds, so it cannot go with holdout or repeats.")
    error_unit: ErrorUnit = "folds"
    fold_labels = None
    if holdout is None:
        partitions = [choose_partition(fit.design, nfolds, foldid) for _ in range(repeats)]
        if repeats == 1:
            fold_labels = partitions[0].get_foldid()
    else:
        partitions = [assign_validation_set(len(fit.response.y), holdout) for _ in range(repeats)]
        if repeats == 1:
            error_unit = "rows"
    scores = score_folds(fit, partitions, metric, error_unit)
    return CrossValidation(str(call), fit, scores, metric, fold_labels)
