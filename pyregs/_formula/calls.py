"""Calls of R's functions: R's rules for matching arguments to parameters."""

import functools
import inspect
import keyword
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyregs._formula.arguments import (
    State,
)
from pyregs._formula.functions import FUNCTIONS, STATEFUL
from pyregs._formula.nodes import Node
from pyregs._formula.operators import (
    align_times,
)
from pyregs._frames.times import Times
from pyregs._frames.values import (
    TypedValue,
)

_PACKAGE_PREFIXES = ("base::", "stats::", "splines::", "survival::")
# These return times when their data is times.
_TIME_PRESERVING = frozenset(
    {"c", "ifelse", "pmin", "pmax", "floor", "ceiling", "trunc", "round"}
    | {"quantile", "mean", "median", "min", "max", "range"}
)
# These parameters may have a value for each row. The others are options, such as knots.
_DATA_PARAMETERS = frozenset(
    {"x", "variables", "test", "yes", "no", "base", "format", "origin"}
    | {"time", "time2", "event", "y", "strata"}
)


@dataclass(frozen=True)
class Binding:
    """One argument of a call, and the parameter that receives it."""

    parameter: str
    node: Node
    is_variadic: bool = False

    @property
    def is_data(self) -> bool:
        return self.parameter in _DATA_PARAMETERS


def get_function_name(node: Node) -> str:
    """Return the function of a call, without R's package prefix; "" for other nodes."""
    if node.kind != "call":
        return ""
    return node.value.partition("::")[2] if node.value.startswith(_PACKAGE_PREFIXES) else node.value


def to_python_name(argument: str) -> str:
    return argument.replace(".", "_") + ("_" if keyword.iskeyword(argument) else "")


@functools.lru_cache(maxsize=256)
def bind_arguments(call: Node) -> tuple[Binding, ...]:
    """Match as R does: by name or a unique prefix of it first, and the rest by position."""
    name = get_function_name(call)
    parameters = dict(inspect.signature(FUNCTIONS[name]).parameters)
    parameters.pop("state", None)
    named = [key for key, value in parameters.items() if value.kind is not value.VAR_POSITIONAL]
    r_names = ", ".join(key.rstrip("_").replace("_", ".") for key in named)
    usage = f". Here {name} takes {r_names}" if named else ""
    bindings = []
    for argument in call.args:
        if argument.kind == "keyword":
            key = to_python_name(argument.value)
            matches = [key] if key in named else [full for full in named if full.startswith(key)]
            if len(matches) != 1 or matches[0] not in parameters:
                raise ValueError(f"the argument {argument.value!r} is unknown or repeated{usage}")
            bindings.append(Binding(parameters.pop(matches[0]).name, argument.args[0]))
    for argument in call.args:
        if argument.kind != "keyword":
            parameter = next(iter(parameters.values()), None)
            if parameter is None or parameter.kind is parameter.KEYWORD_ONLY:
                raise ValueError(f"the argument {argument.text} is one too many{usage}")
            is_variadic = parameter.kind is parameter.VAR_POSITIONAL
            bindings.append(Binding(parameter.name, argument, is_variadic))
            if not is_variadic:
                del parameters[parameter.name]
    for key, parameter in parameters.items():
        if key in named and parameter.default is parameter.empty:
            raise ValueError(f"the argument {key!r} is missing{usage}")
    return tuple(bindings)


def call_function(
    call: Node, bindings: Sequence[Binding], values: Sequence[Any], states: dict[Node, State]
) -> TypedValue:
    """Call a function of FUNCTIONS, with a value for each of `bindings`."""
    name = get_function_name(call)
    times = None
    if name in _TIME_PRESERVING:
        values = align_times(values)
        times = next((value for value in values if isinstance(value, Times)), None)
    args = [states.setdefault(call, {})] if name in STATEFUL else []
    args += [value for binding, value in zip(bindings, values) if binding.is_variadic]
    kwargs = {
        binding.parameter: value
        for binding, value in zip(bindings, values)
        if not binding.is_variadic
    }
    result = FUNCTIONS[name](*args, **kwargs)
    if times is not None and isinstance(result, np.ndarray):
        return replace(times, days=result)
    return result
