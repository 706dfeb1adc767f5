"""The documentation that the d, p, q and r functions share."""

import inspect
from collections.abc import Callable
from typing import Any

from pyregs._stats.parameters import PARAMETERS

_COMMON_PARAMETERS = frozendict(
    x=("float or array-like", "The values at which to evaluate the density."),
    q=("float or array-like", "The quantiles."),
    p=("float or array-like", "The probabilities."),
    n=("int or array-like", "The number of draws. For several values, their count."),
    log=("bool", "Whether to return the logarithm of the density."),
    lower_tail=("bool", "Whether a probability is P(X <= x). Otherwise it is P(X > x)."),
    log_p=("bool", "Whether probabilities are given as their logarithms."),
)
_DESCRIPTION = """\
As R's ``{name}``. Shorter arguments are recycled. An impossible parameter raises ValueError,
where R returns NaN with a warning."""
_VALUES = """\
float, ndarray, Series or DataFrame
    A float for scalar arguments. Otherwise the shape and labels of the first longest argument."""
_DRAWS = """\
ndarray
    The draws. After the same seed they are R's, and they consume as much of the stream."""
_SEE_ALSO = frozendict(
    d="p{name} : The distribution function.",
    p="q{name} : The quantile function.",
    q="p{name} : The distribution function.",
    r="set_seed : Seed the random stream.",
)
_TEMPLATE = """\
{summary}

{description}

Parameters
----------
{parameters}

Returns
-------
{returns}

See Also
--------
{see_also}

Examples
--------
{example}
"""


def complete_docstring[F: Callable[..., Any]](function: F) -> F:
    """Expand a docstring of a summary and an example, for a function that is named as in R."""
    if function.__doc__ is None:  # python -OO
        return function
    prefix = function.__name__[0]
    distribution = function.__name__[1:]
    summary, example = inspect.cleandoc(function.__doc__).rsplit("\n\n", 1)
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    function.__doc__ = _TEMPLATE.format(
        summary=summary,
        description=_DESCRIPTION.format(name=function.__name__),
        parameters="\n".join(_format_parameter(distribution, name) for name in names),
        returns=_DRAWS if prefix == "r" else _VALUES,
        see_also=_SEE_ALSO[prefix].format(name=distribution),
        example=example,
    )
    return function


def _format_parameter(distribution: str, name: str) -> str:
    if name in _COMMON_PARAMETERS:
        type_name, description = _COMMON_PARAMETERS[name]
    else:
        parameter = PARAMETERS[distribution][name]
        type_name = "float or array-like"
        description = f"{parameter.description}. It must be {parameter.domain.description}."
    return f"{name} : {type_name}\n    {description}"
