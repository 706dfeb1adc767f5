"""The base class of every printable result."""

from typing import TYPE_CHECKING, Any, ClassVar

from pyregs._display.report import Printable
from pyregs._validation import format_suggestion


class Result(Printable):
    """A result whose error for an unknown field suggests the right one."""

    _hints: ClassVar[dict[str, str]] = {}
    """For fields that users often expect: a sentence that says what to write instead."""

    # Hidden from type checkers, which would otherwise accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if hasattr(type(self), name):
                # A property raised AttributeError. Evaluate it again to propagate that error.
                return object.__getattribute__(self, name)
            message = f"{type(self).__name__} has no field {name!r}."
            if not name.startswith("_"):
                fields = [field for field in dir(self) if not field.startswith("_")]
                message += self._hints.get(name) or format_suggestion(name, fields)
            raise AttributeError(message)
