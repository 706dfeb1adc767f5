"""The functions `pcr` and `plsr`."""

from dataclasses import replace
from typing import Literal

import numpy as np

from pyregs._base.call import ModelCall, accept_positional_data, capture_call
from pyregs._core.components import ComponentSettings
from pyregs._design.inputs import build_design
from pyregs._frames.scope import Scope
from pyregs._models.pls.fit import ALGORITHM_NAMES, ComponentsFit
from pyregs._models.pls.validation import (
    Segments,
    SegmentType,
    assign_segments,
    cross_validate_components,
)
from pyregs._typing import DataLike, MatrixLike, RowValues, VectorLike
from pyregs._validation import check_integer, check_option, reject_position

__all__ = ["pcr", "plsr"]


@accept_positional_data
def pcr(
    formula: str | MatrixLike | None = None,
    ncomp: int | None = None,
    *,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    method: Literal["svdpc"] = "svdpc",
    scale: bool = False,
    center: bool = True,
    validation: Literal["none", "CV", "LOO"] = "none",
    segments: Segments = 10,
    segment_type: SegmentType = "random",
    length_seg: int | None = None,
    jackknife: bool = False,
    trace: bool = False,
    model: bool = True,
    x: MatrixLike | bool | None = None,
    y: VectorLike | bool | None = None,
) -> ComponentsFit:
    """Regress on the first principal components, as pls's ``pcr`` does.

    It fits one response. The sign of each component makes its largest loading positive.

    Parameters
    ----------
    formula : str
        An R formula. The first two arguments may be a formula and its data, or x and y.
    ncomp : int, optional
        The largest number of components. The default is all; validation can lower it.
    data : DataFrame or dict, optional
        The variables of the formula.
    subset, na_action : optional
        As in `lm`.
    method : {"svdpc"}
        The only method.
    scale, center : bool
        Divide each column by its standard deviation, and subtract its mean.
    validation : {"none", "CV", "LOO"}
        Cross-validate in `segments`, or leave out one row at a time. `MSEP` gives the result.
    segments : int or list of array-like
        The number of segments, or the row indices of each, from 0.
    segment_type : {"random", "consecutive", "interleaved"}
        How the rows are assigned to a number of segments.
    length_seg : int, optional
        The number of rows in a segment, in place of their number.
    jackknife, trace, model : bool
        Have no effect.
    x, y : array-like, optional
        The columns and the response, in place of a formula. R's True and False have no effect.

    Returns
    -------
    ComponentsFit
        The fits with 0 to `ncomp` components.

    See Also
    --------
    plsr : Components that use the response.
    selectNcomp : Choose the number of components.

    Examples
    --------
    >>> fit = pcr("mpg ~ wt + hp + disp", data("mtcars"), scale=True)
    >>> coef(fit, ncomp=1).round(3)
        wt     hp   disp
    -1.949 -1.860 -2.050
    """
    call, scope = capture_call(pcr, locals())
    return _fit_call("pcr", call, scope)


@accept_positional_data
def plsr(
    formula: str | MatrixLike | None = None,
    ncomp: int | None = None,
    *,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    method: Literal["kernelpls", "widekernelpls", "simpls", "oscorespls"] = "kernelpls",
    scale: bool = False,
    center: bool = True,
    validation: Literal["none", "CV", "LOO"] = "none",
    segments: Segments = 10,
    segment_type: SegmentType = "random",
    length_seg: int | None = None,
    jackknife: bool = False,
    trace: bool = False,
    model: bool = True,
    x: MatrixLike | bool | None = None,
    y: VectorLike | bool | None = None,
) -> ComponentsFit:
    """Fit partial least squares to one response, as pls's ``plsr`` does.

    Parameters
    ----------
    formula, ncomp, data, subset, na_action : optional
        As in `pcr`.
    method : {"kernelpls", "widekernelpls", "simpls", "oscorespls"}
        All give the same coefficients. With "simpls", the scores have norm 1.
    scale, center, validation, segments, segment_type, length_seg : optional
        As in `pcr`.
    jackknife, trace, model, x, y : optional
        As in `pcr`.

    Returns
    -------
    ComponentsFit
        The fits with 0 to `ncomp` components.

    See Also
    --------
    pcr : Components that ignore the response.
    selectNcomp : Choose the number of components.

    Examples
    --------
    >>> plsr("mpg ~ .", data("mtcars"), ncomp=2).ncomp
    2
    """
    call, scope = capture_call(plsr, locals())
    return _fit_call("plsr", call, scope)


def _fit_call(
    function_name: Literal["pcr", "plsr"], call: ModelCall, scope: Scope
) -> ComponentsFit:
    arguments = call.arguments
    method = check_option("method", arguments["method"], tuple(ALGORITHM_NAMES[function_name]))
    validation = check_option("validation", arguments["validation"], ("none", "CV", "LOO"))
    if np.ndim(arguments["scale"]):
        raise TypeError("scale must be True or False. For other divisors, scale the columns first.")
    design = build_design(arguments, scope)
    n, p = design.x.shape
    ncomp = max(1, min(p, n - 1))
    if arguments["ncomp"] is not None:
        reject_position("ncomp", arguments["ncomp"], "a number of components")
        ncomp = check_integer("ncomp", arguments["ncomp"], 1, ncomp)
    settings = ComponentSettings(
        function_name, ncomp, scale=bool(arguments["scale"]), center=bool(arguments["center"])
    )
    if validation == "none":
        return ComponentsFit.from_design(call, design, settings, method)

    partition, segment_type = assign_segments(
        n, validation, arguments["segments"], arguments["segment_type"], arguments["length_seg"]
    )
    min_training_count = n - max(map(len, partition.test_rows))
    settings = replace(settings, ncomp=max(1, min(ncomp, min_training_count - 1)))
    fit = ComponentsFit.from_design(call, design, settings, method)
    return replace(fit, validation=cross_validate_components(fit, partition, segment_type))
