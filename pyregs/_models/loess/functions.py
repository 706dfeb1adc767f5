"""The function `loess`, and the checks of its arguments."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from pyregs._base.call import capture_call
from pyregs._core.loess.fit import LoessSettings
from pyregs._design.inputs import build_design
from pyregs._exceptions import DataError, emit_warning
from pyregs._models.loess.fit import LoessFit
from pyregs._models.numeric_predictors import check_numeric_predictors
from pyregs._typing import DataLike, MatrixLike, RowValues, VectorLike
from pyregs._validation import check_integer, check_option, check_scalar, format_items

__all__ = ["loess", "loess_control"]

_DEFAULT_SPAN = 0.75
# The equivalent number of parameters is about this times the number of local terms, over the span.
_ENP_FACTOR = 1.2


class LoessControl(TypedDict, total=False):
    """The arguments of `loess_control`."""

    surface: Literal["interpolate", "direct"]
    statistics: Literal["approximate", "exact", "none"]
    trace_hat: Literal["exact", "approximate"]
    cell: float
    iterations: int
    iterTrace: bool


def loess_control(
    surface: Literal["interpolate", "direct"] = "interpolate",
    statistics: Literal["approximate", "exact", "none"] = "approximate",
    trace_hat: Literal["exact", "approximate"] = "exact",
    cell: float = 0.2,
    iterations: int = 4,
    iterTrace: bool = False,
) -> dict[str, Any]:
    """Check the computational settings of `loess`, as R's ``loess.control`` does.

    Parameters
    ----------
    surface : {"interpolate", "direct"}
        Blend the local fits at a few vertices, or fit at every point. Only "direct" extrapolates,
        and its time is quadratic in the number of rows.
    statistics : {"approximate", "exact", "none"}
        How the residual degrees of freedom are computed.
    trace_hat : {"exact", "approximate"}
        How the trace of the smoother matrix is computed, for an interpolated surface with
        approximate statistics.
    cell : float
        A cell of the k-d tree is split if it has more than n * span * `cell` rows.
    iterations : int
        The number of fits for ``family="symmetric"``.
    iterTrace : bool
        Has no effect.

    Returns
    -------
    dict
        The settings, for ``loess(control=)``.

    See Also
    --------
    loess : Takes these settings directly too.

    Examples
    --------
    >>> fit = loess("dist ~ speed", data("cars"), control=loess_control(surface="direct"))
    >>> predict(fit, {"speed": [30]}).round(2).tolist()
    [168.19]
    """
    return {
        "surface": check_option("surface", surface, ("interpolate", "direct")),
        "statistics": check_option("statistics", statistics, ("approximate", "exact", "none")),
        "trace_hat": check_option("trace_hat", trace_hat, ("exact", "approximate")),
        "cell": check_scalar("cell", cell, 0, inclusive=False),
        "iterations": check_integer("iterations", iterations, 1),
    }


def loess(
    formula: str | MatrixLike | None = None,
    data: DataLike | VectorLike | None = None,
    weights: RowValues | None = None,
    subset: RowValues | None = None,
    na_action: str | None = None,
    model: bool = False,
    span: float = _DEFAULT_SPAN,
    enp_target: float | None = None,
    degree: Literal[0, 1, 2] = 2,
    parametric: Literal[False] = False,
    drop_square: Literal[False] = False,
    normalize: bool = True,
    family: Literal["gaussian", "symmetric"] = "gaussian",
    method: Literal["loess"] = "loess",
    control: Mapping[str, Any] | None = None,
    *,
    x: MatrixLike | None = None,
    y: VectorLike | None = None,
    **kwargs: Unpack[LoessControl],
) -> LoessFit:
    """Fit a local polynomial regression on one predictor, as R's ``loess`` does.

    The fit at x₀ minimizes::

        Σ wᵢ T(|xᵢ − x₀| / h) (yᵢ − q(xᵢ))²

    over polynomials q, where T is the tricube function and h is the distance that includes the
    fraction `span` of the rows. Unlike in R, time and memory are linear in the rows, standard
    errors included, and a neighborhood with no positive weight is an error.

    Parameters
    ----------
    formula : str
        A response and one numeric predictor. The first two arguments may be x and y.
    data : DataFrame or dict, optional
        The variables of the formula.
    weights, subset, na_action : optional
        As in `lm`.
    model : bool
        Has no effect.
    span : float
        The share of the rows in each neighborhood. Above 1, h is √span times the largest distance.
    enp_target : float, optional
        The approximate equivalent number of parameters, in place of `span`.
    degree : {0, 1, 2}
        The degree of the local polynomials.
    parametric, drop_square : False
        These need several predictors.
    normalize : bool
        Has no effect with one predictor.
    family : {"gaussian", "symmetric"}
        Least squares, or a robust fit with Tukey's biweight.
    method : {"loess"}
        The only method.
    control : dict, optional
        The result of `loess_control`.
    x, y : array-like, optional
        The predictor and the response, in place of a formula.
    **kwargs
        Arguments of `loess_control`, which override `control`.

    Returns
    -------
    LoessFit
        The fitted curve.

    See Also
    --------
    lowess : The older smoother, which returns points to draw.

    Examples
    --------
    >>> loess("dist ~ speed", data("cars"), span=0.5)
    Call:
    loess(formula = dist ~ speed, data = <DataFrame>, span = 0.5)
    <BLANKLINE>
    Number of Observations: 50
    Equivalent Number of Parameters: 6.51
    Residual Standard Error: 14.85
    """
    call, scope = capture_call(loess, locals())
    check_option("method", method, ("loess",))
    for name, value in (("parametric", parametric), ("drop_square", drop_square)):
        if np.any(value):
            raise ValueError(f"{name} needs several predictors, and loess fits only one.")
    is_robust = check_option("family", family, ("gaussian", "symmetric")) == "symmetric"
    checked_degree = check_integer("degree", degree, 0, 2)
    options = _merge_control(control or {}, kwargs)
    if not is_robust:
        options["iterations"] = 1
    settings = LoessSettings(
        _choose_span(span, enp_target, checked_degree), checked_degree, **options
    )

    design = check_numeric_predictors(build_design(call.arguments, scope), "loess")
    if len(design.names) != 1:
        raise DataError(
            f"loess fits one predictor, but has {len(design.names)}: {format_items(design.names)}."
        )
    return LoessFit.from_design(call, design, settings, is_robust)


def _merge_control(control: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(control, Mapping):
        raise TypeError(f"control must be the result of loess_control, not {control!r:.80}.")
    options = {name.replace(".", "_"): value for name, value in control.items()} | dict(overrides)
    unknown_names = sorted(options.keys() - LoessControl.__optional_keys__)
    if unknown_names:
        raise TypeError(f"loess and loess_control have no argument {format_items(unknown_names)}.")
    return loess_control(**options)


def _choose_span(span: float, enp_target: float | None, degree: int) -> float:
    if enp_target is not None:
        if span == _DEFAULT_SPAN:
            target = check_scalar("enp_target", enp_target, 0, inclusive=False)
            return _ENP_FACTOR * (degree + 1) / target
        emit_warning(f"Both span and enp_target were given, so span={span} is used.")
    return check_scalar("span", span, 0, inclusive=False)
