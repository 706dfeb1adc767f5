"""What `?` and completion show for the public names."""

import inspect
import re
from annotationlib import Format

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from numpydoc.validate import validate

import pyregs as r

PUBLIC = {name: getattr(r, name) for name in [*r.__all__, "df", "dt"]}
FUNCTIONS = [name for name, member in PUBLIC.items() if not inspect.isclass(member)]
CLASSES = [name for name, member in PUBLIC.items() if inspect.isclass(member)]
GENERICS = "coef summary predict plot confint vcov anova fitted resid tidy"
METHODS = [
    f"{name}.{generic}"
    for name in CLASSES
    for generic in GENERICS.split()
    if inspect.isfunction(method := getattr(PUBLIC[name], generic, None))
    and method.__module__.startswith("pyregs.")
]
# The summary is on the first line and may be all the text; a return value needs no name.
IGNORED_CHECKS = {"GL01", "GL02", "ES01", "SS06", "SA04", "RT02"}


def list_errors(name, *ignored_checks):
    errors = validate(f"pyregs.{name}")["errors"]
    return [
        (name, *error) for error in errors if error[0] not in {*IGNORED_CHECKS, *ignored_checks}
    ]


def test_function_docstrings_pass_numpydoc_validation():
    assert [error for name in FUNCTIONS for error in list_errors(name)] == []


def test_method_docstrings_pass_numpydoc_validation():
    # See Also and Examples are on the generic.
    assert [error for name in METHODS for error in list_errors(name, "SA01", "EX01")] == []


def test_class_docstrings_pass_numpydoc_validation():
    # Constructors are not public.
    assert [error for name in CLASSES for error in list_errors(name, "PR01", "SA01", "EX01")] == []


def test_fewer_than_a_tenth_of_public_parameters_are_typed_any():
    annotations = [
        annotation
        for name in FUNCTIONS
        for parameter, annotation in inspect.get_annotations(
            inspect.unwrap(PUBLIC[name]), format=Format.STRING
        ).items()
        if parameter != "return"
    ]
    assert annotations.count("Any") < len(annotations) / 10


@pytest.mark.parametrize(
    ("generic", "kind", "option"),
    [
        (r.predict, "lm", "interval"),
        (r.predict, "glmnet", "s"),
        (r.coef, "regsubsets", "id"),
        (r.summary, "glm", "dispersion"),
        (r.plot, "lars", "xvar"),
        (r.plot, "every plot", "pch"),
    ],
)
def test_generic_help_lists_the_options_of_each_kind_of_fit(generic, kind, option):
    assert option in inspect.signature(generic).parameters
    entry = re.search(rf"(?m)^{option} : .*\n((?:(?:    .*)?\n)+)", generic.__doc__)
    assert re.search(rf"For [^:]*\b{kind}\b", entry[1])


def test_ipython_completes_the_options_of_a_generic():
    shell = InteractiveShell(user_ns={"predict": r.predict, "fit": None})
    line = "predict(fit, int"
    with provisionalcompleter():
        completions = [item.text for item in shell.Completer.completions(line, len(line))]
    assert "interval=" in completions
