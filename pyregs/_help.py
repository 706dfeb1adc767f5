"""Complete each generic's signature and docstring from the methods that it calls.

An option is documented once, on its method. IPython reads the results for `predict?` and for the
completion of argument names.
"""

import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from inspect import Parameter
from typing import Any

from pyregs._data.bases import Basis
from pyregs._data.description import summarize_data
from pyregs._graphics.scatter import plot_data
from pyregs._inference.aov import AovFit
from pyregs._inference.coefficient_tests import CoefficientTests
from pyregs._inference.tukey import TukeyComparisons
from pyregs._models.linear.glm_fit import GlmFit
from pyregs._models.linear.glm_nb import GlmNbFit
from pyregs._models.linear.lm_fit import LmFit
from pyregs._models.linear.mlm_fit import MlmFit
from pyregs._models.linear.rlm_fit import RlmFit
from pyregs._models.loess.fit import LoessFit
from pyregs._models.penalized.cv_glmnet_result import GlmnetCrossValidation
from pyregs._models.penalized.glmnet_fit import GlmnetFit
from pyregs._models.penalized.group_lasso_fit import GroupFit
from pyregs._models.penalized.lars_fit import LarsFit
from pyregs._models.penalized.ridge_fit import RidgeFit
from pyregs._models.penalized.survival_curves import SurvivalCurves
from pyregs._models.pls.errors import ErrorCurve
from pyregs._models.pls.fit import ComponentsFit
from pyregs._models.prcomp import PrcompFit
from pyregs._models.selection.criteria import Criteria
from pyregs._models.selection.subsets_fit import SubsetsFit
from pyregs._resampling.bias_variance import BiasVariance
from pyregs._resampling.bootstrap import Boot
from pyregs._resampling.cv_result import CrossValidation
from pyregs._resampling.selection import BootSelection
from pyregs._stats.htest import HTest

# The kinds of result that the help lists, under the names of the functions that make them.
_RESULT_CLASSES = frozendict(
    {
        "lm": LmFit,
        "lm of several responses": MlmFit,
        "glm": GlmFit,
        "glm_nb": GlmNbFit,
        "rlm": RlmFit,
        "aov": AovFit,
        "lm_ridge": RidgeFit,
        "glmnet": GlmnetFit,
        "cv_glmnet": GlmnetCrossValidation,
        "cross_validate": CrossValidation,
        "lars": LarsFit,
        "gglasso": GroupFit,
        "regsubsets": SubsetsFit,
        "criteria": Criteria,
        "pcr and plsr": ComponentsFit,
        "MSEP": ErrorCurve,
        "prcomp": PrcompFit,
        "loess": LoessFit,
        "boot": Boot,
        "boot_selection": BootSelection,
        "bias_variance": BiasVariance,
        "TukeyHSD": TukeyComparisons,
        "coeftest": CoefficientTests,
        "a test": HTest,
        "survfit": SurvivalCurves,
        "a basis": Basis,
    }
)
_DATA_FUNCTIONS = frozendict(plot=plot_data, summary=summarize_data)

_PARAMETERS_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=^\w[\w ]*\n-{3}|\Z)", re.M | re.S)
_PARAMETER_ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?\n((?:(?:    .*)?\n)*)", re.M)
_LINE_WIDTH = 96
_GRAPHICAL_OPTIONS = frozendict(
    main="The title.",
    xlab="The title of the x axis.",
    ylab="The title of the y axis.",
    xlim="The limits of the x axis.",
    ylim="The limits of the y axis.",
    log='The logarithmic axes: "x", "y" or "xy".',
    type='"p" for points, "l" for lines, or "b" for both.',
    col="Colors, as R's names or palette numbers.",
    pch="Symbols, as R's numbers or characters.",
    cex="The relative size of the symbols.",
    lwd="The relative width of the lines.",
    lty="Line types, as R's numbers or names.",
)


class _Varying:
    """The default of an option whose default depends on the kind of fit."""

    def __repr__(self) -> str:
        return "..."


@dataclass
class _Option:
    """One argument name, over all the methods that take it."""

    types: list[str] = field(default_factory=list)
    defaults: list[Any] = field(default_factory=list)
    kinds_by_description: dict[str, list[str]] = field(default_factory=dict)

    def add_method(self, kind: str, type_text: str, default: Any, description: str) -> None:
        self.types.append(type_text)
        self.defaults.append(default)
        self.kinds_by_description.setdefault(description, []).append(kind)

    def format_entry(self, name: str) -> str:
        types = list(dict.fromkeys(filter(None, self.types)))
        lines = [f"{name} : {types[0] if len(types) == 1 else 'optional'}"]
        for description, kinds in self.kinds_by_description.items():
            lines += [_wrap_text(f"For {', '.join(kinds)}: {description}"), ""]
        return "\n".join(lines[:-1])

    @property
    def default(self) -> Any:
        default = self.defaults[0]
        is_shared = all(repr(other) == repr(default) for other in self.defaults)
        return default if is_shared and default is not Parameter.empty else _Varying()


def _wrap_text(text: str, indent: str = "    ") -> str:
    return textwrap.fill(
        text, _LINE_WIDTH, initial_indent="    ", subsequent_indent=indent, break_on_hyphens=False
    )


@cache
def _list_parameters(function: Callable[..., Any]) -> list[Parameter]:
    """List the parameters without their annotations, which would resolve lazy imports."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    return [item.replace(annotation=Parameter.empty) for item in signature.parameters.values()]


def _iter_documented_parameters(method: Callable[..., Any]) -> Iterator[tuple[str, str, str]]:
    """Yield the name, type and description of each entry in the section Parameters."""
    section = _PARAMETERS_SECTION.search((inspect.getdoc(method) or "") + "\n")
    for names, type_text, description in _PARAMETER_ENTRY.findall(section[1] if section else ""):
        first_name, *other_names = names.split(", ")
        yield first_name, type_text, " ".join(description.split())
        for name in other_names:
            yield name, type_text, f"See `{first_name}`."


def _find_methods(name: str) -> dict[str, Callable[..., Any]]:
    members = {kind: getattr(cls, name, None) for kind, cls in _RESULT_CLASSES.items()}
    members["data"] = _DATA_FUNCTIONS.get(name)
    return {kind: member for kind, member in members.items() if inspect.isfunction(member)}


def extend_generic_help[F: Callable[..., Any]](generic: F) -> F:
    """Add the options of each kind of fit to a function of the form f(fit, *args, **kwargs)."""
    first, positional, keywords = _list_parameters(generic)
    options: dict[str, _Option] = {}
    kinds_by_usage: dict[str, list[str]] = {}
    for kind, method in _find_methods(generic.__name__).items():
        receiver, *parameters = _list_parameters(method)
        if receiver.name == "self":
            receiver = receiver.replace(name=first.name)
        usage = f"{generic.__name__}{inspect.Signature([receiver, *parameters])}"
        kinds_by_usage.setdefault(usage, []).append(kind)
        defaults = {parameter.name: parameter.default for parameter in parameters}
        for name, type_text, description in _iter_documented_parameters(method):
            if name in defaults:
                option = options.setdefault(name, _Option())
                option.add_method(kind, type_text, defaults[name], description)
    if generic.__name__ == "plot":
        for name, description in _GRAPHICAL_OPTIONS.items():
            options.setdefault(name, _Option()).add_method("every plot", "", None, description)
    named = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=option.default)
        for name, option in options.items()
    ]
    generic.__signature__ = inspect.Signature([first, positional, *named, keywords])  # type: ignore[attr-defined]
    entries = [option.format_entry(name) for name, option in options.items()]
    generic.__doc__ = _extend_docstring(inspect.getdoc(generic) or "", entries, kinds_by_usage)
    return generic


def _extend_docstring(text: str, entries: list[str], kinds_by_usage: dict[str, list[str]]) -> str:
    usages = [
        f"    # {', '.join(kinds)}\n{_wrap_text(usage, ' ' * 8)}"
        for usage, kinds in kinds_by_usage.items()
    ]
    usage_text = "\n".join(["The arguments depend on the kind of fit::", "", *usages])
    text = text.replace("\nParameters\n", f"\n{usage_text}\n\nParameters\n", 1)
    positional_entry = "*args : tuple\n    The options, in the order shown above."
    keywords_entry = "**kwargs : dict\n    The further keywords shown above."
    parameters = "\n".join([positional_entry, *entries, keywords_entry])
    return text.replace("\n\nReturns\n", f"\n{parameters}\n\nReturns\n", 1)
