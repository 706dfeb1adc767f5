"""glmnet's global settings, and their combination with the arguments of one call."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypedDict, Unpack

from pyregs._core.elastic_net.problem import PathControls
from pyregs._models.penalized.base import MAX_LAMBDA_COUNT
from pyregs._models.penalized.glmnet_families import GlmnetFamily
from pyregs._validation import (
    check_integer,
    check_option,
    check_scalar,
    format_items,
    format_suggestion,
)

__all__ = ["glmnet_control"]

MIN_BIG = 1e15  # `big` stands for an infinite limit in R, so a smaller one would change the fit.

_check_positive = partial(check_scalar, low=0, inclusive=False)
_check_fraction = partial(check_scalar, low=0, high=1)
_check_count = partial(check_integer, low=1)

# Each setting's factory value and its validator.
_SETTINGS: frozendict[str, tuple[Any, Callable[[str, Any], Any]]] = frozendict(
    fdev=(1e-5, _check_fraction),
    eps=(1e-6, _check_fraction),
    big=(9.9e35, partial(check_scalar, low=MIN_BIG)),
    mnlam=(5, _check_count),
    devmax=(0.999, partial(check_scalar, low=0)),
    pmin=(1e-9, _check_fraction),
    exmx=(250.0, _check_positive),
    itrace=(0, check_integer),
    prec=(1e-10, _check_positive),
    mxit=(100, _check_count),
    epsnr=(1e-6, _check_positive),
    mxitnr=(25, _check_count),
    thresh=(None, _check_positive),
    maxit=(100_000, _check_count),
    dfmax=(None, check_integer),
    pmax=(None, check_integer),
    trace_it=(0, check_integer),
)
_FACTORY_SETTINGS = frozendict({name: value for name, (value, _) in _SETTINGS.items()})
_SOLVER_SETTINGS = ("dfmax", "pmax", "maxit", "fdev", "devmax", "mnlam", "eps", "big", "pmin")

_settings = dict(_FACTORY_SETTINGS)

UNCHANGED: Any = sentinel("UNCHANGED")


class GlmnetSettings(TypedDict, total=False):
    fdev: float
    devmax: float
    eps: float
    big: float
    mnlam: int
    pmin: float
    exmx: float
    prec: float
    mxit: int
    itrace: int
    epsnr: float
    mxitnr: int
    maxit: int
    dfmax: int | None
    pmax: int | None
    trace_it: int


def glmnet_control(
    thresh: float | None = UNCHANGED, factory: bool = False, **settings: Unpack[GlmnetSettings]
) -> dict[str, Any]:
    """View or change the settings of every later `glmnet` call, as R's ``glmnet.control`` does.

    ``glmnet(control={...})`` takes the same settings for one call.

    Parameters
    ----------
    thresh : float or None
        With 1e-7, run R's coordinate descent and get R's digits. None gives the optimum.
    factory : bool
        First reset every setting.
    **settings
        `fdev` (1e-5) ends the default grid when the gain in deviance explained is this small, and
        0 turns that off. `devmax` (0.999) ends it at this fraction of deviance explained. Neither
        applies before `mnlam` (5) lambdas. `eps` (1e-6) is the floor of `lambda_min_ratio`.
        `maxit`, `dfmax` and `pmax` are defaults for `glmnet`. R's tolerances and guards (`epsnr`,
        `mxitnr`, `prec`, `mxit`, `pmin`, `exmx`, `big`) do not move the optimum, and are accepted,
        as are `itrace` and `trace_it`.

    Returns
    -------
    dict
        All the settings, after the change.

    See Also
    --------
    glmnet, cv_glmnet

    Examples
    --------
    >>> glmnet_control(thresh=1e-7, fdev=0)["thresh"]
    1e-07
    >>> glmnet_control(factory=True)["fdev"]
    1e-05
    """
    changes = dict(settings) if thresh is UNCHANGED else {**settings, "thresh": thresh}
    checked = _check_settings(changes, TypeError)
    if factory:
        _settings.update(_FACTORY_SETTINGS)
    _settings.update(checked)
    return dict(_settings)


def _check_settings(changes: Mapping[str, Any], error_type: type[Exception]) -> dict[str, Any]:
    checked = {}
    for name, value in changes.items():
        if name not in _SETTINGS:
            hint = format_suggestion(name, _SETTINGS) or f" It has {format_items(_SETTINGS, 20)}."
            raise error_type(f"glmnet's control has no setting {name!r}.{hint}")
        factory_value, check = _SETTINGS[name]
        checked[name] = factory_value if value is None else check(name, value)
    return checked


def build_controls(arguments: Mapping[str, Any], family: GlmnetFamily) -> PathControls:
    """Combine the global settings, the arguments of `glmnet` and its `control`, in that order."""
    control = arguments["control"] or {}
    if not isinstance(control, Mapping):
        raise TypeError(f"control must be a dict of settings, not {type(control).__name__}.")
    names = ("thresh", "maxit", "dfmax", "pmax", "trace_it", "type_gaussian")
    changes = {name: arguments[name] for name in names}
    changes |= {str(name).replace(".", "_"): value for name, value in control.items()}
    changes = {name: value for name, value in changes.items() if value is not None}
    type_gaussian = changes.pop("type_gaussian", None)
    if type_gaussian is not None:
        type_gaussian = check_option("type_gaussian", type_gaussian, ("covariance", "naive"))
    settings = _settings | _check_settings(changes, ValueError)

    thresh = settings["thresh"] if family.has_sweeps else None
    type_logistic = check_option(
        "type_logistic", arguments["type_logistic"], ("Newton", "modified.Newton")
    )
    if thresh is not None:
        _check_sweep_options(settings, type_logistic)
    ratio = arguments["lambda_min_ratio"]
    if ratio is not None:
        ratio = check_scalar("lambda_min_ratio", ratio, 0, 1, inclusive=False)
    return PathControls(
        nlambda=check_integer("nlambda", arguments["nlambda"], 1, MAX_LAMBDA_COUNT),
        lambda_min_ratio=ratio,
        thresh=thresh,
        type_gaussian=type_gaussian,
        zero_limit_disables_fdev=family.zero_limit_disables_fdev,
        **{name: settings[name] for name in _SOLVER_SETTINGS},
    )


def _check_sweep_options(settings: Mapping[str, Any], type_logistic: str) -> None:
    unsupported = {}
    if settings["exmx"] != _FACTORY_SETTINGS["exmx"]:
        unsupported["exmx"] = settings["exmx"]
    if type_logistic != "Newton":
        unsupported["type_logistic"] = type_logistic
    for name, value in unsupported.items():
        raise ValueError(
            f"thresh reproduces R's sweeps only with the default {name}, not {value!r}. Drop "
            f"{name}, or drop thresh to get the optimum, which does not depend on it."
        )
