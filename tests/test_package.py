"""The layers of the package, its metadata, and the cost of importing it."""

import ast
import builtins
import configparser
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import pyregs as r

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "pyregs"
# From the bottom. A module may import its own layer and those before it.
LAYERS = [
    "_exceptions",
    "_typing",
    "_numbers",
    "_validation",
    "_core",
    "_plotting",
    "_display",
    "_frames",
    "_formula",
    "_design",
    "_base",
    "_stats",
    "_resampling",
    "_models",
    "_inference",
    "_graphics",
    "_diagnostics",
    "_data",
    "_help",
    "_generics",
    "_demo",
    "__init__",
    "__main__",
]
SOLE_IMPORTERS = {
    "formulaic": "_formula",
    "narwhals": "_frames",
    "matplotlib": "_plotting",
    "tabulate": "_display",
    "tqdm": "_display",
    "threadpoolctl": "_core",
}
CORE_LIBRARIES = {"numpy", "scipy", "threadpoolctl", "pyregs"}


def get_module_name(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def get_layer(module):
    return [*module.split("."), "__init__"][1]


TREES = {
    get_module_name(file): ast.parse(file.read_text("utf-8")) for file in PACKAGE.rglob("*.py")
}


def iter_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "Imports are absolute."
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in TREES else node.module


IMPORTS = {module: set(iter_imports(tree)) for module, tree in TREES.items()}
INTERNAL_IMPORTS = {module: imports & TREES.keys() for module, imports in IMPORTS.items()}


def test_every_module_belongs_to_a_known_layer():
    assert {get_layer(module) for module in TREES} == set(LAYERS)


def test_imports_point_down():
    upward_imports = [
        (module, imported)
        for module, imports in INTERNAL_IMPORTS.items()
        for imported in imports
        if LAYERS.index(get_layer(imported)) > LAYERS.index(get_layer(module))
    ]
    assert upward_imports == []


def test_imports_have_no_cycle():
    order = graphlib.TopologicalSorter(INTERNAL_IMPORTS).static_order()
    assert set(order) == TREES.keys()


def test_functions_contain_no_import():
    locations = [
        (module, node.lineno)
        for module, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert locations == []


def test_modules_import_no_private_name():
    private_imports = [
        (module, alias.name)
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.name.startswith("_") and f"{node.module}.{alias.name}" not in TREES
    ]
    assert private_imports == []


@pytest.mark.parametrize(("library", "expected"), SOLE_IMPORTERS.items())
def test_library_has_one_importing_layer(library, expected):
    actual = {
        get_layer(module)
        for module, imports in IMPORTS.items()
        if any(imported.partition(".")[0] == library for imported in imports)
    }
    assert actual == {expected}


def test_core_imports_only_numerical_libraries():
    libraries = {
        imported.partition(".")[0]
        for module, imports in IMPORTS.items()
        if get_layer(module) == "_core"
        for imported in imports
    }
    assert libraries - sys.stdlib_module_names == CORE_LIBRARIES


def test_wheel_lists_every_subpackage():
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg")
    expected = {get_module_name(file) for file in PACKAGE.rglob("__init__.py")}
    expected |= {"pyregs._datasets", "pyregs._examples"}
    assert set(settings["options"]["packages"].split()) == expected


def test_star_import_shadows_no_builtin_or_common_variable():
    assert not set(r.__all__) & {*dir(builtins), "df", "dt"}


def test_import_loads_no_slow_library():
    slow_modules = {"matplotlib", "scipy.stats", "scipy.optimize", "tqdm"}
    code = f"import sys; from pyregs import *; print({slow_modules} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert result.stdout.strip() == "set()"
