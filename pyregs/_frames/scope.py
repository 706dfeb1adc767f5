"""The variables that are visible where the user called a public function."""

import inspect
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType, FrameType, FunctionType, LazyImportType
from typing import Any

from pyregs._exceptions import FormulaError

type ScopeIdentity = tuple[int, str, int]
"""The id of a module's globals, and a function's qualified name and first line."""

_INTERNAL_FILE_PREFIX = str(Path(__file__).parents[1] / "_")
# These packages call a function on the user's behalf, as DataFrame.pipe does.
_FORWARDING_PACKAGES = frozenset(
    {"pandas", "polars", "narwhals", "numpy", "contextlib", "functools"}
)


class Scope:
    """The variables of the user's call site. It holds a frame, so no result may store it."""

    def __init__(self) -> None:
        frame = sys._getframe(1)
        while frame.f_back and _is_library_frame(frame):
            frame = frame.f_back
        self._frame = frame

    @property
    def identity(self) -> ScopeIdentity:
        """The function or module of the call. It is picklable, and refers to no frame."""
        return _get_identity(self._frame)

    def contains_scope(self, identity: ScopeIdentity) -> bool:
        """Return whether `identity` is this function, a running enclosing one, or their module."""
        module_identity = (id(self._frame.f_globals), "", 0)
        return identity == module_identity or identity in map(_get_identity, self._frames)

    def find_values(self, name: str) -> Iterator[Any]:
        """Yield the values of `name`, innermost first.

        A dot is an underscore (my.x) or an attribute access (np.log). Raise `FormulaError` on
        reaching a variable of an enclosing function that has returned.
        """
        name = unicodedata.normalize("NFKC", name)  # Python stores identifiers in this form.
        frames = {frame.f_code: frame for frame in self._frames}
        yield from _find_in_namespace(name, self._frame.f_locals)
        for code in self._enclosing_codes:
            if code in frames:
                yield from _find_in_namespace(name, frames[code].f_locals)
            elif _is_function_code(code):
                _reject_local_variable(name, code)
        yield from _find_in_namespace(name, self._frame.f_globals)

    def find_name(self, value: Any) -> str | None:
        """Return the name of a variable that holds `value`, for printing the call."""
        for namespace in (self._frame.f_locals, self._frame.f_globals):
            for name, candidate in namespace.items():
                if candidate is value and name[0] != "_":
                    return name
        return None

    def iter_variables(self) -> Iterator[tuple[str, Any]]:
        """Yield the caller's local and then global variables, except those named with _."""
        for namespace in (self._frame.f_locals, self._frame.f_globals):
            yield from [(name, value) for name, value in namespace.items() if name[0] != "_"]

    @cached_property
    def _frames(self) -> list[FrameType]:
        """The caller's frame, then the running frames of the code that encloses it."""
        # A closure does not capture a name that it mentions only inside a formula's text.
        frames = [self._frame]
        outer = self._frame.f_back
        while outer and _is_function_code(frames[-1].f_code):
            is_same_module = outer.f_globals is self._frame.f_globals
            if is_same_module and _find_code_path(outer.f_code, frames[-1].f_code):
                frames.append(outer)
            outer = outer.f_back
        return frames

    @cached_property
    def _enclosing_codes(self) -> list[CodeType]:
        """The code objects around the caller's, innermost first, whether or not they run."""
        outermost = self._frames[-1].f_code
        path = _find_code_path(outermost, self._frame.f_code)
        if "<locals>" in outermost.co_qualname:
            for root in _iter_function_codes(self._frame.f_globals):
                if outer_path := _find_code_path(root, outermost):
                    return path + outer_path
        return path


def _is_library_frame(frame: FrameType) -> bool:
    if frame.f_code.co_filename.startswith(_INTERNAL_FILE_PREFIX):
        return True
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _FORWARDING_PACKAGES


def _is_function_code(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_OPTIMIZED)


def _get_identity(frame: FrameType) -> ScopeIdentity:
    code = frame.f_code
    if _is_function_code(code):
        return id(frame.f_globals), code.co_qualname, code.co_firstlineno
    return id(frame.f_globals), "", 0


def _find_code_path(outer: CodeType, inner: CodeType) -> list[CodeType]:
    """List the code objects that enclose `inner`, up to `outer`; none if `outer` does not."""
    for constant in outer.co_consts:
        if constant is inner:
            return [outer]
        if isinstance(constant, CodeType) and (path := _find_code_path(constant, inner)):
            return [*path, outer]
    return []


def _iter_function_codes(namespace: Mapping[str, Any]) -> Iterator[CodeType]:
    """Yield the code of each function and method of a module, without its decorators."""
    for value in list(namespace.values()):
        for member in vars(value).values() if isinstance(value, type) else (value,):
            function = inspect.unwrap(member) if callable(member) else None
            if isinstance(function, FunctionType) and function.__globals__ is namespace:
                yield function.__code__


def _reject_local_variable(name: str, code: CodeType) -> None:
    spellings = {name.replace(".", "_"), name.partition(".")[0]}
    if not spellings.isdisjoint(code.co_varnames + code.co_cellvars):
        raise FormulaError(
            f"{name!r} is a variable of {code.co_qualname}, which is not running, and Python does "
            "not capture a name that only a formula mentions. Make it a default argument of the "
            "inner function, or write its value into the formula with an f-string."
        )


def _find_in_namespace(name: str, namespace: Mapping[str, Any]) -> Iterator[Any]:
    for key in dict.fromkeys((name, name.replace(".", "_"))):
        if key in namespace:
            yield _resolve_import(namespace[key])
    head, *attributes = name.split(".")
    if attributes and head in namespace and not any(part.startswith("_") for part in attributes):
        value = _resolve_import(namespace[head])
        for attribute in attributes:
            value = getattr(value, attribute, None)
        if value is not None:
            yield value


def _resolve_import(value: Any) -> Any:
    return value.resolve() if isinstance(value, LazyImportType) else value
