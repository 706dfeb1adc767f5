"""The function `regsubsets`. `subsets_fit` has its result."""

from typing import cast

import numpy as np

from pyregs._base.call import capture_call
from pyregs._core.best_subset.exhaustive import MAX_NODES
from pyregs._core.best_subset.search import SearchMethod, SubsetSettings
from pyregs._design.design import Design
from pyregs._design.inputs import build_design
from pyregs._models.selection.subsets_fit import METHOD_TITLES, SubsetsFit
from pyregs._typing import DataLike, MatrixLike, RowValues, Selector, VectorLike
from pyregs._validation import check_integer, check_option, format_items, reject_position

__all__ = ["regsubsets"]


def regsubsets(
    x: MatrixLike | str | None = None,
    y: VectorLike | DataLike | None = None,
    weights: RowValues | None = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Selector | None = None,
    force_out: Selector | None = None,
    intercept: bool = True,
    method: SearchMethod = "exhaustive",
    really_big: bool = False,
    nested: bool = True,
    *,
    max_nodes: int = MAX_NODES,
    formula: str | None = None,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
) -> SubsetsFit:
    """Find the subsets of columns with the least RSS, size by size, as leaps' ``regsubsets`` does.

    The exhaustive search is exact, and is practical to about 60 columns. Unlike in R, dependent
    columns get correct results, and ``coef(fit, k)`` is always the model of size k.

    Parameters
    ----------
    x, y : array-like
        The columns and the response, or a formula and its data.
    weights : array-like or str, optional
        As in `lm`.
    nbest : int
        The number of models of each size.
    nvmax : int or None
        The largest size; None for all sizes.
    force_in, force_out : array-like, optional
        The names, or indices from 0, of columns that every model includes or excludes.
    intercept : bool
        If False, the models have no intercept.
    method : {"exhaustive", "backward", "forward", "seqrep"}
        The search. "seqrep" swaps columns until no swap lowers the RSS.
    really_big : bool
        Has no effect.
    nested : bool
        Forward and backward selection refuse False, with which R also tries the leading columns.
    max_nodes : int
        An exhaustive search that needs more nodes raises `ConvergenceError`.
    formula, data, subset, na_action : optional
        As in `lm`.

    Returns
    -------
    SubsetsFit
        The models. Its `summary` has their criteria.

    See Also
    --------
    criteria : Cp, AIC and BIC on the textbook's scale.
    leaps : The older interface.
    step : Add and drop whole terms.

    Examples
    --------
    >>> fit = regsubsets("Life.Exp ~ .", data("state.x77"))
    >>> coef(fit, which_min(summary(fit).bic)).index.tolist()
    ['(Intercept)', 'Population', 'Murder', 'HS.Grad', 'Frost']
    """
    call, scope = capture_call(regsubsets, locals())
    search_method = cast(SearchMethod, check_option("method", method, tuple(METHOD_TITLES)))
    if not nested and search_method in ("forward", "backward"):
        raise ValueError(
            f'nested=False is not supported with method="{search_method}", which ranks only the '
            'models on its own path. Use method="exhaustive" to consider the others.'
        )
    design = build_design(call.arguments, scope)
    included = _resolve_forced_columns("force_in", force_in, design)
    excluded = _resolve_forced_columns("force_out", force_out, design)
    conflicting_names = [design.names[column] for column in included if column in excluded]
    if conflicting_names:
        raise ValueError(f"{format_items(conflicting_names)} is in force_in and in force_out.")
    max_size = design.x.shape[1]
    if nvmax is not None:
        reject_position("nvmax", nvmax, "a model's size")
        max_size = check_integer("nvmax", nvmax, max(1, len(included)))
    settings = SubsetSettings(
        method=search_method,
        nvmax=max_size,
        nbest=check_integer("nbest", nbest, 1),
        intercept=design.intercept,
        force_in=included,
        force_out=excluded,
        max_nodes=check_integer("max_nodes", max_nodes, 1),
    )
    return SubsetsFit.from_design(call, design, settings)


def _resolve_forced_columns(
    argument: str, selector: Selector | None, design: Design
) -> tuple[int, ...]:
    if selector is None:
        return ()
    return tuple(np.unique(design.resolve_column_indices(argument, selector)).tolist())
