"""The bundled data sets."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from pyregs._validation import check_option, find_close_names, format_items

__all__ = ["data"]

_ALIASES = frozendict(state="state.x77")
_DEFAULT_PACKAGES = frozendict(Boston="ISLR2", diabetes="lars")
_MAX_SUGGESTIONS = 5


def get_bundled_directory(name: str) -> Path:
    """Return a top-level directory of the repository, which a wheel carries inside the package."""
    package = Path(__file__).parents[1]
    installed = package / f"_{name}"
    return installed if installed.is_dir() else package.parent / name


@cache
def _read_catalog() -> pd.DataFrame:
    return pd.read_csv(get_bundled_directory("datasets") / "catalog.csv")


def data(name: str | None = None, package: str | None = None) -> pd.DataFrame | pd.Series:
    """Load a bundled data set, as R's ``data`` does, or list them.

    The sets are the data frames of R's datasets, MASS, faraway, carData and ISLR2, the ``state.*``
    vectors, and lars' diabetes. "state" is another name for "state.x77".

    Parameters
    ----------
    name : str, optional
        The data set. Without it, the catalog is returned.
    package : str, optional
        The R package. It is needed if two packages have different sets of this name, except that
        Boston defaults to ISLR2's and diabetes to lars'.

    Returns
    -------
    DataFrame or Series
        A new copy of the data. Factors are Categoricals in R's level order, and R's row names are
        the index. The catalog has the columns Package, Item, Title, Rows and Columns.

    See Also
    --------
    read_csv : Read a file with R's defaults.

    Examples
    --------
    >>> data("state.x77").shape
    (50, 8)
    >>> catalog = data()
    >>> catalog[catalog["Title"].str.contains("Baseball Data")]["Item"].tolist()
    ['Hitters']
    """
    catalog = _read_catalog()
    if package is not None:
        package = check_option("package", package, catalog["Package"].unique().tolist())
        catalog = catalog[catalog["Package"] == package]
    if name is None:
        return catalog.reset_index(drop=True)
    if not isinstance(name, str):
        raise TypeError(f"name must be the name of a data set in quotes, not {name!r:.60}.")
    name = _ALIASES.get(name, name)
    packages = catalog["Package"][catalog["Item"] == name].tolist()
    if not packages:
        raise ValueError(_describe_unknown_name(name, package))
    if _DEFAULT_PACKAGES.get(name) in packages:
        packages = [_DEFAULT_PACKAGES[name]]
    first, *others = (_read_data_set(name, package) for package in packages)
    if not all(first.equals(other) for other in others):
        raise ValueError(
            f"The packages {format_items(packages)} have different data sets named {name!r}. "
            f"Choose one, as in data({name!r}, package={packages[0]!r})."
        )
    return first


def _describe_unknown_name(name: str, package: str | None) -> str:
    catalog = _read_catalog()
    if packages := catalog["Package"][catalog["Item"] == name].tolist():
        return f"The data set {name!r} is in {format_items(packages)}, not in {package!r}."
    matches = find_close_names(name, catalog["Item"].unique(), _MAX_SUGGESTIONS)
    hint = f" The nearest names are {format_items(matches)}." if matches else ""
    return (
        f"There is no data set named {name!r}.{hint} data() lists them all, and read_csv reads "
        "your own files."
    )


def _read_data_set(name: str, package: str) -> pd.DataFrame | pd.Series:
    directory = get_bundled_directory("datasets") / package
    description = json.loads((directory / "index.json").read_text(encoding="utf-8"))[name]
    types = dict(description["types"])
    dtypes: dict[str | int, Any] = {
        column: kind
        if isinstance(kind, str)
        else pd.CategoricalDtype(kind["levels"], kind["ordered"])
        for column, kind in types.items()
        if kind != "date"
    }
    has_row_names = description["row_type"] != "none"
    if has_row_names:
        dtypes[0] = description["row_type"]
    table = pd.read_csv(
        directory / f"{name}.csv",
        index_col=0 if has_row_names else None,
        dtype=dtypes,
        parse_dates=[column for column, kind in types.items() if kind == "date"],
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    )
    complete_logicals = table.select_dtypes("boolean").dropna(axis=1).columns
    table = table.astype(dict.fromkeys(complete_logicals, bool)).rename_axis(None)
    # The copy consolidates the columns, which speeds up every later use.
    return table.iloc[:, 0].rename(name) if description["is_vector"] else table.copy()
