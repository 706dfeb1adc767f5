"""Sphinx configuration. It also writes the reference pages, from the public names."""

import inspect
from pathlib import Path

import pyregs

project = "pyregs"
release = pyregs.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
html_theme = "furo"
html_show_copyright = False
default_role = "py:obj"
myst_heading_anchors = 3
myst_enable_extensions = ["colon_fence"]
autodoc_typehints = "none"
autosummary_generate = False
numpydoc_show_class_members = False

# The title of each reference page, and the modules whose public names it documents.
PAGES = {
    "Generics": ["_generics", "_base"],
    "Linear models": ["_models.linear", "_core"],
    "Penalized regression": ["_models.penalized"],
    "Selection and components": ["_models"],
    "Resampling": ["_resampling"],
    "Inference": ["_inference"],
    "Diagnostics": ["_diagnostics"],
    "Distributions and tests": ["_stats"],
    "Graphics": ["_graphics"],
    "Data and base R": ["_data", "_demo", "_formula", "_display"],
    "Errors and warnings": ["_exceptions"],
}
GENERICS = [
    "coef",
    "summary",
    "predict",
    "plot",
    "confint",
    "vcov",
    "anova",
    "fitted",
    "resid",
    "tidy",
]


def find_page(name):
    module = getattr(pyregs, name).__module__.removeprefix("pyregs.")
    return next(title for title, prefixes in PAGES.items() if module.startswith(tuple(prefixes)))


def format_directive(name):
    member = getattr(pyregs, name)
    if not inspect.isclass(member):
        return f".. autofunction:: {name}"
    methods = [
        f"   .. automethod:: {method}"
        for method in GENERICS
        if getattr(getattr(member, method, None), "__module__", "").startswith("pyregs.")
    ]
    # The empty signature hides the constructor, which is not public.
    return "\n\n".join([f".. autoclass:: {name}()", *methods])


def write_reference_pages():
    directory = Path(__file__).parent / "reference"
    directory.mkdir(exist_ok=True)
    names = sorted([*pyregs.__all__, "df", "dt"], key=str.lower)
    for number, title in enumerate(PAGES):
        page_names = [name for name in names if find_page(name) == title]
        table = "\n   ".join([".. autosummary::", ":signatures: none", "", *page_names])
        parts = [f"{title}\n{'=' * len(title)}", ".. currentmodule:: pyregs", table]
        parts += map(format_directive, page_names)
        file_name = f"{number:02}-{title.lower().replace(' ', '-')}.rst"
        (directory / file_name).write_text("\n\n".join(parts) + "\n", "utf-8")


write_reference_pages()
