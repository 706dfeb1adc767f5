"""The call that made a result: what a printout shows after "Call:", and what `update` repeats."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from numbers import Real
from typing import Any, cast

from pyregs._core.families import Family
from pyregs._formula.parser import parse_expression
from pyregs._frames.scope import Scope
from pyregs._numbers import format_number

EXPRESSION_ARGUMENTS = ("subset", "weights", "offset")
"""The arguments that may be text, which is evaluated in the data."""
DATA_ARGUMENTS = ("formula", "data", "x", "y", *EXPRESSION_ARGUMENTS, "mustart", "etastart")
"""The arguments that can hold rows or columns which the fit did not use."""

# The design supplies the contrasts again, as matrices in place of the user's functions.
_UNPICKLED_ARGUMENTS = (*DATA_ARGUMENTS, "contrasts")


@dataclass(frozen=True, eq=False)
class ModelCall:
    """A public function and its arguments. `str` gives the text of the call."""

    function: Callable[..., Any]
    arguments: dict[str, Any]
    """The user's own objects, which may have changed since the call."""
    described: dict[str, str]
    """The text of each argument that differs from its default."""
    scope_identity: Any
    has_data: bool = True
    """False after pickling, which drops the DATA_ARGUMENTS."""

    def __str__(self) -> str:
        # The first two arguments take the names of what they turned out to be.
        names = {}
        if "~" in self.described.get("x", ""):
            names = {"x": "formula", "y": "data"}
        elif "~" not in self.described.get("formula", "~"):
            names = {"formula": "x", "data": "y"}
        parts = [f"{names.get(name, name)} = {text}" for name, text in self.described.items()]
        return f"{self.function.__name__}({', '.join(parts)})"

    def __deepcopy__(self, memo: dict[int, Any]) -> ModelCall:
        return self  # Unlike a pickle, a copy still refers to the user's data.

    def get_expressions(self) -> dict[str, str]:
        """Return the EXPRESSION_ARGUMENTS that are text, which a pickle keeps."""
        values = {name: self.arguments.get(name) for name in EXPRESSION_ARGUMENTS}
        return {name: value for name, value in values.items() if isinstance(value, str)}

    def __getstate__(self) -> dict[str, Any]:
        arguments = {
            name: value if name not in _UNPICKLED_ARGUMENTS or isinstance(value, bool) else None
            for name, value in self.arguments.items()
        }
        return self.__dict__ | {"arguments": arguments | self.get_expressions(), "has_data": False}


def capture_call(
    function: Callable[..., Any], arguments: Mapping[str, Any]
) -> tuple[ModelCall, Scope]:
    """Record a call and its caller's scope. The first statement of `function` passes `locals()`."""
    scope = Scope()
    flattened = dict(arguments)
    flattened |= flattened.pop("kwargs", {})
    described = describe_arguments(function, flattened, scope)
    return ModelCall(function, flattened, described, scope.identity), scope


@cache
def _get_defaults(function: Callable[..., Any]) -> dict[str, Any]:
    # Evaluating the annotations would resolve lazy imports.
    signature = inspect.signature(function, annotation_format=Format.STRING)
    return {name: parameter.default for name, parameter in signature.parameters.items()}


def describe_arguments(
    function: Callable[..., Any], arguments: Mapping[str, Any], scope: Scope
) -> dict[str, str]:
    """Return the text of each argument that differs from its default."""
    defaults = _get_defaults(function)
    described = {}
    for name, value in arguments.items():
        default = defaults.get(name)
        is_default = value is default or (type(value) is type(default) and value == default)
        if not is_default:
            described[name] = _describe_value(name, value, scope)
    return described


def _describe_value(argument: str, value: Any, scope: Scope) -> str:
    if isinstance(value, str):
        if argument in ("formula", "x"):
            return parse_expression(str(value)).text
        return '"' + value.replace('"', '\\"') + '"'
    if value is None or isinstance(value, bool):
        return str(value)
    if isinstance(value, int | float):
        return format_number(float(value))
    if name := scope.find_name(value):
        return name
    if isinstance(value, Family):
        return value.describe_call()
    return value.__name__ if inspect.isfunction(value) else f"<{type(value).__name__}>"


def accept_positional_data[F: Callable[..., Any]](function: F) -> F:
    """Let the data come second, where R has a family or a number of components."""

    @wraps(function)
    def call_function(*args: Any, **kwargs: Any) -> Any:
        second = args[1] if len(args) > 1 else None
        if isinstance(second, str | Real | Family | None) or callable(second):
            return function(*args, **kwargs)
        return function(args[0], *args[2:], data=second, **kwargs)

    return cast(F, call_function)
