"""Penalties on groups of columns: the group lasso and the square-root lasso."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from pyregs._base.call import capture_call
from pyregs._base.response_model import BINOMIAL_MODEL, GAUSSIAN_MODEL
from pyregs._core.group_lasso.path import fit_group_lasso_path, fit_sqrt_lasso_path
from pyregs._design.design import Design
from pyregs._design.inputs import build_design
from pyregs._frames.values import to_factor
from pyregs._models.penalized.base import MAX_LAMBDA_COUNT, check_lambdas
from pyregs._models.penalized.group_lasso_fit import GroupCrossValidation, GroupFit, GroupModel
from pyregs._resampling.fold_scoring import score_folds
from pyregs._resampling.folds import choose_partition
from pyregs._resampling.metrics import Metric, select_metric
from pyregs._typing import DataLike, MatrixLike, Numbers, RowValues, Selector, VectorLike
from pyregs._validation import (
    align_by_name,
    check_integer,
    check_option,
    check_scalar,
    check_vector,
    format_items,
)

__all__ = ["cv_gglasso", "gglasso", "sqrt_lasso"]

# The metric that each value of pred_loss names. The first is the default.
LEAST_SQUARES_METRICS = frozendict({"L2": "mse", "L1": "mae", "loss": "mse"})
LOGIT_METRICS = frozendict({"misclass": "class", "loss": "deviance"})

type GroupLabels = VectorLike | Mapping[str, Any]


def gglasso(
    x: MatrixLike | str | None = None,
    y: MatrixLike | None = None,
    group: GroupLabels | None = None,
    loss: Literal["ls", "logit"] = "ls",
    nlambda: int = 100,
    lambda_factor: float | None = None,
    lambda_: Numbers | None = None,
    pf: Numbers | Mapping[Any, float] | None = None,
    *,
    dfmax: int | None = None,
    pmax: int | None = None,
    eps: float = 1e-8,
    maxit: int = 300_000_000,
    intercept: bool = True,
    standardize: bool = False,
    weights: RowValues | None = None,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: Selector | None = None,
    na_action: str | None = None,
) -> GroupFit:
    """Fit the group lasso along a path of lambdas, as R's ``gglasso`` does.

    Minimizes RSS/(2n) + λ Σ pf_g ‖β_g‖₂, so the slopes of a group are zero or nonzero together.
    With ``loss="logit"``, the mean log loss replaces the first term.

    Parameters
    ----------
    x, y : array_like or DataFrame
        A matrix and a response, or a formula and its data.
    group : array_like or mapping, optional
        Any label for each column, in order or by name. By default each term of a formula is a
        group, and so is each column of a matrix.
    loss : {"ls", "logit"}
        Least squares, or logistic regression on any two classes.
    nlambda : int
        The length of the default grid.
    lambda_factor : float, optional
        The ratio of its last lambda to its first: by default 0.001, or 0.05 if n < p.
    lambda_ : float or array_like, optional
        Lambdas in place of the default grid.
    pf : array_like or mapping, optional
        A penalty factor for each group, in sorted order or by label; 0 leaves a group
        unpenalized. The default is √(group size).
    dfmax, pmax : int, optional
        End the path above this many nonzero groups, or this many groups that were ever nonzero.
    eps, maxit : float and int
        R's convergence controls. They have no effect, since the result is the optimum.
    intercept : bool
        Fit an unpenalized intercept.
    standardize : bool
        Penalize the slopes of the columns scaled to a standard deviation of 1.
    weights : array_like or str, optional
        A nonnegative weight for each row.
    formula, data : str and DataFrame, optional
        Other names for `x` and `y`.
    subset, na_action : optional
        As in `lm`.

    Returns
    -------
    GroupFit
        The coefficients at each lambda.

    See Also
    --------
    cv_gglasso, sqrt_lasso, glmnet

    Notes
    -----
    The KKT conditions hold to 1e-8 of lambda, where R's default leaves an error of about 0.1%. R
    reads only the sizes of the groups from `group`; here a group's columns need not be adjacent.
    R has no `standardize` or `weights`. Its losses "sqsvm", "hsvm" and "wls" are not supported.

    Examples
    --------
    >>> fit = gglasso("Sales ~ ShelveLoc + Urban", data("Carseats"), lambda_=0.2)
    >>> (coef(fit) != 0).tolist()
    [True, True, True, False]
    """
    call, scope = capture_call(gglasso, locals())
    is_logistic = check_option("loss", loss, ("ls", "logit")) == "logit"
    check_scalar("eps", eps, 0)
    check_integer("maxit", maxit, 1)
    design = build_design(call.arguments, scope)
    indices, labels = _resolve_groups(group, design)
    path_solver = partial(
        fit_group_lasso_path,
        groups=indices,
        factors=np.sqrt(np.bincount(indices)) if pf is None else _check_factors(pf, labels),
        loss="logit" if is_logistic else "ls",
        **_check_grid(nlambda, lambda_factor),
    )
    limits: dict[str, Any] = {
        argument: check_integer(argument, value)
        for argument, value in (("dfmax", dfmax), ("pmax", pmax))
        if value is not None
    }
    model = GroupModel(path_solver, indices, labels, is_logistic, bool(standardize))
    return model.fit_design(call, design, check_lambdas(lambda_), **limits)


def sqrt_lasso(
    x: MatrixLike | str | None = None,
    y: MatrixLike | None = None,
    group: GroupLabels | None = None,
    lambda_: Numbers | None = None,
    intercept: bool = True,
    *,
    nlambda: int = 100,
    lambda_factor: float | None = None,
    standardize: bool = False,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: Selector | None = None,
    na_action: str | None = None,
) -> GroupFit:
    """Fit the square-root lasso, or its grouped form, along a path of lambdas.

    Minimizes ‖y − b₀ − Xβ‖₂ + λ Σ ‖β_g‖₂. A good lambda does not depend on the noise level. With
    more columns than rows, a small lambda gives the exact fit of least penalty.

    Parameters
    ----------
    x, y : array_like or DataFrame
        A matrix and a response, or a formula and its data.
    group : array_like or mapping, optional
        As in `gglasso`. Every group has the penalty factor 1.
    lambda_ : float or array_like, optional
        Lambdas in place of the default grid.
    intercept : bool
        Fit an unpenalized intercept.
    nlambda, lambda_factor : int and float
        As in `gglasso`. Without `lambda_factor`, the grid ends early if the fit becomes exact.
    standardize : bool
        Penalize the slopes of the columns scaled to a standard deviation of 1.
    formula, data : str and DataFrame, optional
        Other names for `x` and `y`.
    subset, na_action : optional
        As in `lm`.

    Returns
    -------
    GroupFit
        The coefficients at each lambda.

    See Also
    --------
    gglasso, cross_validate

    Notes
    -----
    R's gglasso and glmnet packages have no counterpart.

    Examples
    --------
    >>> x = [[1, 0, 1], [0, 1, 1]]
    >>> coef(sqrt_lasso(x, [2, 2], lambda_=0.1, intercept=False)).round(8).tolist()
    [0.0, 0.0, 0.0, 2.0]
    """
    call, scope = capture_call(sqrt_lasso, locals())
    design = build_design(call.arguments, scope)
    indices, labels = _resolve_groups(group, design)
    path_solver = partial(
        fit_sqrt_lasso_path,
        groups=indices,
        factors=np.ones(len(labels)),
        **_check_grid(nlambda, lambda_factor),
    )
    model = GroupModel(path_solver, indices, labels, False, bool(standardize))
    return model.fit_design(call, design, check_lambdas(lambda_))


def cv_gglasso(
    x: MatrixLike | str | None = None,
    y: MatrixLike | None = None,
    group: GroupLabels | None = None,
    lambda_: Numbers | None = None,
    pred_loss: Literal["misclass", "loss", "L1", "L2"] | None = None,
    nfolds: int = 5,
    foldid: VectorLike | None = None,
    **kwargs: Any,
) -> GroupCrossValidation:
    """Choose lambda for `gglasso` by cross-validation, as R's ``cv.gglasso`` does.

    Parameters
    ----------
    x, y : array_like or DataFrame
        A matrix and a response, or a formula and its data.
    group, lambda_ : array_like, optional
        As in `gglasso`.
    pred_loss : {"misclass", "loss", "L1", "L2"}, optional
        For least squares, the squared error "L2" (the default, also named "loss") or the absolute
        error "L1". For ``loss="logit"``, the error rate "misclass" (the default) or the deviance
        "loss".
    nfolds : int
        The number of random folds. After `set_seed` they are R's.
    foldid : array_like, optional
        Any label for each row, in place of random folds.
    **kwargs
        Further arguments of `gglasso`.

    Returns
    -------
    GroupCrossValidation
        The measure at each lambda, the chosen lambdas, and the fit to all the rows.

    See Also
    --------
    gglasso, cv_glmnet, cross_validate

    Notes
    -----
    As in R, every fold uses the grid of the full fit, and the standard error is over the rows.

    Examples
    --------
    >>> set_seed(1)
    >>> cv = cv_gglasso("Sales ~ .", data("Carseats"), standardize=True)
    >>> cv.lambda_min < cv.lambda_1se
    True
    """
    call, _ = capture_call(cv_gglasso, locals())
    fit = gglasso(x, y, group, lambda_=lambda_, **kwargs)
    metric = _select_prediction_loss(pred_loss, fit)
    partition = choose_partition(fit.design, nfolds, foldid)
    scores = score_folds(fit, [partition], metric, "rows")
    return GroupCrossValidation(str(call), fit, scores, metric, partition.get_foldid(), call)


def _check_grid(nlambda: int, lambda_factor: float | None) -> dict[str, Any]:
    if lambda_factor is not None:
        lambda_factor = check_scalar("lambda_factor", lambda_factor, 0, 1, inclusive=False)
    nlambda = check_integer("nlambda", nlambda, 1, MAX_LAMBDA_COUNT)
    return {"nlambda": nlambda, "lambda_factor": lambda_factor}


def _resolve_groups(
    group: GroupLabels | None, design: Design
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return each column's group index, and the groups' labels."""
    if group is None:
        return design.groups, tuple(design.group_names)
    factor = to_factor(align_by_name("group", group, design.names), "group")
    column_count = design.x.shape[1]
    if len(factor) != column_count or factor.codes.min() < 0:
        raise ValueError(
            f"group needs a label for each of the {column_count} columns, but has "
            f"{np.count_nonzero(factor.codes >= 0)}. The columns are {format_items(design.names)}."
        )
    return factor.codes, factor.levels


def _check_factors(pf: Numbers | Mapping[Any, float], labels: tuple[str, ...]) -> np.ndarray:
    factors = check_vector("pf", align_by_name("pf", pf, labels), 0)
    if len(factors) != len(labels):
        raise ValueError(
            f"pf needs a factor for each of the {len(labels)} groups, but has {len(factors)}."
        )
    if not factors.any():
        raise ValueError("pf is 0 for every group, so no slope is penalized. Use lm or glm.")
    return factors


def _select_prediction_loss(pred_loss: str | None, fit: GroupFit) -> Metric:
    is_least_squares = fit.response_model == GAUSSIAN_MODEL
    metric_names = LEAST_SQUARES_METRICS if is_least_squares else LOGIT_METRICS
    choices = tuple(metric_names)
    name = metric_names[check_option("pred_loss", pred_loss or choices[0], choices)]
    # Unlike cv.glmnet, cv.gglasso does not clip the probabilities.
    model = GAUSSIAN_MODEL if is_least_squares else replace(BINOMIAL_MODEL, min_probability=0)
    return select_metric(name, model)
