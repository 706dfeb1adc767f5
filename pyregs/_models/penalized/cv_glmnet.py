"""Cross-validation of the elastic net."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from pyregs._base.call import ModelCall, capture_call
from pyregs._exceptions import emit_warning
from pyregs._models.penalized.cv_glmnet_result import GlmnetCrossValidation
from pyregs._models.penalized.glmnet import add_default_arguments, fit_setup, glmnet
from pyregs._models.penalized.glmnet_folds import GlmnetFoldPredictor, make_fold_solver
from pyregs._models.penalized.glmnet_paths import check_gammas
from pyregs._models.penalized.glmnet_setup import build_setup
from pyregs._models.penalized.survival import SurvivalResponse
from pyregs._resampling.cross_validation import MeasureName
from pyregs._resampling.fold_scoring import ErrorUnit, score_folds
from pyregs._resampling.folds import choose_partition
from pyregs._resampling.metrics import AreaUnderCurve, Metric, PartialDeviance, select_metric
from pyregs._typing import MatrixLike, Numbers, RowValues, VectorLike
from pyregs._validation import check_option

__all__ = ["cv_glmnet"]

DEFAULT_GAMMAS = (0, 0.25, 0.5, 0.75, 1)
# R's limits on the mean number of rows in a fold.
MIN_GROUPED_FOLD_SIZE = 3  # Below it, the standard error is over the rows.
MIN_RANKING_FOLD_SIZE = 10  # Below it, a fold alone gives no usable AUC or partial likelihood.

_CV_ARGUMENTS = frozenset(
    ("type_measure", "nfolds", "foldid", "alignment", "grouped", "keep", "parallel", "gamma")
)


def cv_glmnet(
    x: MatrixLike | str | None = None,
    y: MatrixLike | SurvivalResponse | None = None,
    weights: RowValues | None = None,
    offset: RowValues | MatrixLike | None = None,
    lambda_: Numbers | None = None,
    type_measure: MeasureName = "default",
    nfolds: int = 10,
    foldid: VectorLike | None = None,
    alignment: Literal["lambda", "fraction"] = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    gamma: Numbers | None = None,
    relax: bool = False,
    trace_it: int = 0,
    control: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> GlmnetCrossValidation:
    """Choose lambda for `glmnet` by cross-validation, as R's ``cv.glmnet`` does.

    Parameters
    ----------
    x, y, weights, offset, lambda_ : array_like
        As in `glmnet`.
    type_measure : {"default", "mse", "deviance", "class", "auc", "mae", "C"}
        The measure; by default the deviance. `glmnet_measures` lists those of each family.
    nfolds : int
        The number of random folds. After `set_seed` they are R's.
    foldid : array_like, optional
        Any label for each row, in place of random folds.
    alignment : {"lambda", "fraction"}
        Compare the folds at equal lambdas, or at equal positions of their own default grids.
    grouped : bool
        Take the standard error over the folds; if False, over the rows. For the Cox deviance,
        score a fold by the full deviance minus the training deviance; if False, on its own rows.
    keep : bool
        Keep each row's held-out linear predictor, as `fit_preval`.
    parallel : bool
        Accepted. The folds share work, and run in turn.
    gamma : array_like, optional
        The values to compare for a relaxed fit; by default 0, 0.25, 0.5, 0.75 and 1.
    relax : bool
        Choose gamma too, for the relaxed fit.
    trace_it : int
        Accepted. A long run always shows a progress bar.
    control : dict, optional
        Settings of `glmnet_control`, for this call.
    **kwargs
        Other arguments of `glmnet`, such as `family` and `alpha`.

    Returns
    -------
    GlmnetCrossValidation
        The measure at each lambda, the chosen lambdas, and the fit to all the rows.

    See Also
    --------
    glmnet, cross_validate, assess_glmnet

    Notes
    -----
    Each fold is solved exactly, on the grid of the full fit. With ``thresh=1e-7`` each has its own
    grid and is interpolated, which gives R's digits.

    Examples
    --------
    >>> set_seed(1)
    >>> cv = cv_glmnet("Life.Exp ~ .", data("state.x77"))
    >>> round(cv.lambda_min, 4), int((coef(cv, s="lambda.min") != 0).sum())
    (0.0332, 5)
    """
    call, scope = capture_call(cv_glmnet, locals())
    fit_call = _to_glmnet_call(call)
    setup = build_setup(fit_call.arguments, scope)
    metric = select_metric(type_measure, setup.family.response_model)
    aligns_by_index = _check_alignment(alignment, lambda_)
    gammas = _check_relaxation(gamma, relax)
    partition = choose_partition(setup.design, nfolds, foldid)
    metric, error_unit = _adapt_to_folds(
        metric, grouped, len(partition.codes) / len(partition.labels)
    )

    solver = make_fold_solver(setup, partition.codes)
    solution = solver.fit(None, setup.lambdas, setup.controls) if solver else None
    fit = fit_setup(fit_call, setup, solution)
    # The penalized fit, gamma = 1, is always scored, and comes last.
    scored_gammas = None if gammas is None else np.union1d(gammas, [1.0])
    predictor = GlmnetFoldPredictor(
        fit, partition.codes, setup, solver, aligns_by_index, scored_gammas, fit.maxp
    )
    scores = score_folds(fit, [partition], metric, error_unit, predictor, bool(keep))
    return GlmnetCrossValidation.from_scores(call, fit, scores, metric, partition, gammas)


def _to_glmnet_call(call: ModelCall) -> ModelCall:
    def select[T](items: dict[str, T]) -> dict[str, T]:
        return {name: value for name, value in items.items() if name not in _CV_ARGUMENTS}

    arguments = add_default_arguments(select(call.arguments))
    return replace(call, function=glmnet, arguments=arguments, described=select(call.described))


def _check_alignment(alignment: str, lambda_: Numbers | None) -> bool:
    """Return whether the folds have their own grids, paired by position."""
    if check_option("alignment", alignment, ("lambda", "fraction")) == "lambda":
        return False
    if lambda_ is not None:
        emit_warning('With lambda_ every fold has the same grid, so alignment is "lambda".')
    return lambda_ is None


def _check_relaxation(gamma: Numbers | None, relax: bool) -> np.ndarray | None:
    """Return the gammas to compare, in increasing order; None if the fit is not relaxed."""
    if relax:
        return np.unique(check_gammas(DEFAULT_GAMMAS if gamma is None else gamma))
    if gamma is not None:
        raise ValueError("gamma mixes a fit with its unpenalized refit, so it needs relax=True.")
    return None


def _adapt_to_folds(metric: Metric, grouped: bool, fold_size: float) -> tuple[Metric, ErrorUnit]:
    """Apply `grouped`, and R's rules for small folds."""
    is_small = fold_size < MIN_RANKING_FOLD_SIZE
    prefix = f"With fewer than {MIN_RANKING_FOLD_SIZE} rows in a fold,"
    if isinstance(metric, PartialDeviance):
        if is_small and not grouped:
            emit_warning(f"{prefix} its own risk sets are too small: grouped is now True.")
        return replace(metric, is_grouped=bool(grouped) or is_small), "folds"
    if isinstance(metric, AreaUnderCurve) and is_small:
        emit_warning(f'{prefix} AUC is too coarse: type_measure is now "deviance".')
        metric = select_metric("deviance", metric.model)
    return metric, "folds" if grouped and fold_size >= MIN_GROUPED_FOLD_SIZE else "rows"
