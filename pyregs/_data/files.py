"""R's readers of delimited text files. pandas does the parsing."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from typing import IO, Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from pyregs._data.transformations import make_names
from pyregs._exceptions import DataError, emit_warning
from pyregs._frames.values import to_factor
from pyregs._validation import (
    check_integer,
    check_option,
    format_items,
    format_suggestion,
    resolve_indices,
)

__all__ = ["read_csv", "read_table"]

type File = str | os.PathLike[str] | IO[str] | IO[bytes]

_SEPARATORS = ";,\t|"
_COLUMN_CLASSES = frozendict(
    character="str", factor="str", Date="str", NULL="str", numeric="float64", integer="Int64"
) | {"logical": "boolean"}
_LAYOUT_HINT = "Check sep=, dec= and header=, and pass skip= for any lines above the header."


class ReadOptions(TypedDict, total=False):
    """The further arguments of R's ``read.table``."""

    row_names: int | str | None
    col_names: Sequence[str] | None
    na_strings: str | Sequence[str]
    colClasses: str | Sequence[str | None] | Mapping[str, str] | None
    nrows: int
    skip: int
    check_names: bool
    strip_white: bool
    comment_char: str
    stringsAsFactors: bool
    fileEncoding: str
    text: str | None


_DEFAULTS = frozendict(
    row_names=None,
    col_names=None,
    na_strings="NA",
    colClasses=None,
    nrows=-1,
    skip=0,
    check_names=True,
    strip_white=False,
    comment_char="#",
    stringsAsFactors=False,
    fileEncoding="",
    text=None,
)


def read_table(
    file: File | None = None,
    header: bool | None = None,
    sep: str = "",
    quote: str = '"',
    dec: str = ".",
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a table from a text file, as R's ``read.table`` does.

    Only ``NA`` and empty cells are missing, so a level ``None`` or ``N/A`` survives. Column names
    pass through `make_names`, so that R's formulas work.

    Parameters
    ----------
    file : path, URL or file object
        What to read.
    header : bool, optional
        Whether the first line holds the names. By default it does if it has one field fewer than
        the next, in which case the first column holds the row names.
    sep : str
        The separator. The default is any white space.
    quote : str
        The one quoting character, or "" for none. R also takes ``'`` by default.
    dec : str
        The decimal mark.
    **options : dict
        R's further arguments. `row_names` is a column's name, or its position from 0. `col_names`
        replaces the names, and ``check_names=False`` keeps them as they are. `na_strings` lists
        the texts that are missing. `colClasses` gives "numeric", "integer", "logical",
        "character", "factor", "Date" or "NULL" for all columns, in order, or by name.
        `stringsAsFactors` makes factors of text. `skip` and `nrows` limit the lines.
        `comment_char`, `strip_white`, `fileEncoding` (default UTF-8) and `text` are as in R.

    Returns
    -------
    DataFrame
        The table.

    See Also
    --------
    read_csv : The same, with the defaults for comma-separated files.

    Examples
    --------
    >>> read_table(text="u v\\n1 2.5", header=True).to_dict("list")
    {'u': [1], 'v': [2.5]}
    """
    for name in options.keys() - _DEFAULTS.keys():
        raise TypeError(f"There is no argument {name!r}.{format_suggestion(name, _DEFAULTS)}")
    settings: dict[str, Any] = {**_DEFAULTS, **options, "sep": sep, "quote": quote, "dec": dec}
    source = _check_source(file, settings["text"])
    # The header decides whether there is one, and which columns colClasses refers to.
    first_rows = _parse_source(source, settings, header=header is not False, nrows=1, dtype=str)
    has_row_names = not isinstance(first_rows.index, pd.RangeIndex)
    if header is None and not has_row_names:
        first_rows = _parse_source(source, settings, header=False, nrows=1, dtype=str)
    has_header = has_row_names or bool(header)
    names = _choose_names(first_rows.columns, has_header, settings)
    classes = _check_classes(settings["colClasses"], names)
    row_limit = check_integer("nrows", settings["nrows"], -np.inf)
    table = _parse_source(
        source,
        settings,
        header=has_header,
        nrows=None if row_limit < 0 else row_limit,
        dtype={first_rows.columns[index]: _COLUMN_CLASSES[kind] for index, kind in classes.items()},
    )
    _check_layout(table, sep, has_header)
    table = _convert_columns(table.set_axis(names, axis=1), classes, settings)
    return _set_row_names(table, settings["row_names"])


def read_csv(
    file: File | None = None,
    header: bool = True,
    sep: str = ",",
    quote: str = '"',
    dec: str = ".",
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a comma-separated file, as R's ``read.csv`` does.

    Only ``NA`` and empty cells are missing, so a level ``None`` or ``N/A`` survives. Column names
    pass through `make_names`, so that R's formulas work.

    Parameters
    ----------
    file : path, URL or file object
        What to read.
    header : bool
        Whether the first line holds the names.
    sep, quote, dec : str
        The separator, the quoting character and the decimal mark.
    **options : dict
        As in `read_table`, such as `row_names`, `na_strings`, `skip` and `stringsAsFactors`. There
        is no comment character by default.

    Returns
    -------
    DataFrame
        The table.

    See Also
    --------
    read_table : The same, for fields separated by white space.

    Examples
    --------
    >>> read_csv(text="Crop yield,pest\\n4.5,None").to_dict("list")
    {'Crop.yield': [4.5], 'pest': ['None']}
    """
    options.setdefault("comment_char", "")
    return read_table(file, header, sep, quote, dec, **options)


def _check_source(file: Any, text: str | None) -> Any:
    if (file is None) == (text is None):
        raise TypeError("Pass one of file and text.")
    if hasattr(file, "read"):
        content = file.read()  # The source is parsed more than once.
        return io.BytesIO(content) if isinstance(content, bytes) else io.StringIO(content)
    return io.StringIO(text) if file is None else file


def _parse_source(source: Any, settings: dict[str, Any], header: bool, **more: Any) -> pd.DataFrame:
    label = "the text"
    if isinstance(source, io.IOBase):
        source.seek(0)
    else:
        label = repr(str(source))
    missing = [str(text) for text in np.atleast_1d(settings["na_strings"])]
    # R ignores a space before a number, and reads NaN as one.
    missing = [prefix + text for text in (*missing, "NaN") for prefix in ("", " ")]
    quote = settings["quote"]
    try:
        return pd.read_csv(
            source,
            sep=settings["sep"] or r"\s+",
            header=0 if header else None,
            decimal=settings["dec"],
            **({"quotechar": quote[0]} if quote else {"quoting": csv.QUOTE_NONE}),
            comment=settings["comment_char"] or None,
            skiprows=check_integer("skip", settings["skip"]),
            skipinitialspace=settings["strip_white"],
            encoding=settings["fileEncoding"].removesuffix("-BOM") or None,
            keep_default_na=False,
            # Between white space there is no empty cell, only a line with too few fields.
            na_values=[*missing, "", " "] if settings["sep"] else missing,
            true_values=["T"],
            false_values=["F"],
            low_memory=False,
            **more,
        )
    except UnicodeError as error:
        raise DataError(
            f'Cannot decode {label}: {error}. Pass its encoding, as in fileEncoding="latin1".'
        ) from None
    except ValueError as error:
        raise DataError(f"Cannot read {label}: {str(error).strip()}. {_LAYOUT_HINT}") from None


def _choose_names(columns: pd.Index, has_header: bool, settings: dict[str, Any]) -> list[str]:
    names = [f"V{index + 1}" for index in range(len(columns))]
    if settings["col_names"] is not None:
        names = list(settings["col_names"])
        if len(names) != len(columns):
            raise ValueError(f"col_names has {len(names)} names for {len(columns)} columns.")
    elif has_header:
        names = [re.sub(r"^Unnamed: \d+$", "", name).strip() for name in columns]
        if names.count("") > 1:
            emit_warning(
                f"The header {format_items(names)} has {names.count('')} empty names, so it may "
                "be a title. Pass skip= for any lines above the real header."
            )
    return make_names(names, unique=True) if settings["check_names"] else names


def _check_classes(classes: Any, names: list[str]) -> dict[int, str]:
    """Return the class of each column that has one, by its index."""
    if isinstance(classes, Mapping):
        indices = resolve_indices("colClasses", list(classes), len(names), names).tolist()
        by_index = dict(zip(indices, classes.values()))
    elif classes is None or isinstance(classes, str):
        by_index = dict.fromkeys(range(len(names)), classes)
    elif len(classes) == len(names):
        by_index = dict(enumerate(classes))
    else:
        raise ValueError(f"colClasses has {len(classes)} classes for {len(names)} columns.")
    return {
        index: check_option("colClasses", kind, tuple(_COLUMN_CLASSES))
        for index, kind in by_index.items()
        if kind is not None
    }


def _check_layout(table: pd.DataFrame, sep: str, has_header: bool) -> None:
    """Raise where pandas has parsed a file whose separator or header was not as stated."""
    if table.shape[1] == 1 and has_header:
        name = table.columns[0]
        for separator in _SEPARATORS.replace(sep, ""):
            if separator in name and separator in table.head(1).to_csv(header=False, sep="\0"):
                raise DataError(f"The file has the one column {name!r}. Pass sep={separator!r}.")
    if table.index.nlevels > 1:
        raise DataError(
            f"The header has {table.shape[1]} fields, but the next line has "
            f"{table.shape[1] + table.index.nlevels}. {_LAYOUT_HINT}"
        )
    has_row_names = not table.index.equals(pd.RangeIndex(len(table)))
    if has_row_names and (not table.index.is_unique or table.iloc[:, -1].isna().all()):
        raise DataError(
            f"The lines have one field more than the header {format_items(table.columns)}, but "
            f"they hold no row names. {_LAYOUT_HINT} Remove any separator at the end of a line."
        )
    if not sep and (is_short := table.iloc[:, -1].eq("")).any():
        raise DataError(
            f"Row {is_short.argmax() + 1} has fewer than {table.shape[1]} fields. {_LAYOUT_HINT}"
        )


def _convert_columns(
    table: pd.DataFrame, classes: dict[int, str], settings: dict[str, Any]
) -> pd.DataFrame:
    for index, (name, column) in enumerate(table.items()):
        is_text = isinstance(column.dtype, pd.StringDtype)
        if is_text and settings["strip_white"]:
            column = column.str.strip()
        kind = classes.get(index, "factor" if is_text and settings["stringsAsFactors"] else "")
        if kind == "factor":
            column = _convert_to_categorical(column, str(name))
        elif kind == "Date":
            column = pd.to_datetime(column, format="ISO8601")
        table.isetitem(index, column)
    return table.iloc[:, [classes.get(index) != "NULL" for index in range(table.shape[1])]]


def _convert_to_categorical(column: pd.Series, name: str) -> pd.Series:
    factor = to_factor(column, name)
    return pd.Series(pd.Categorical.from_codes(factor.codes, factor.levels), column.index)


def _set_row_names(table: pd.DataFrame, row_names: int | str | None) -> pd.DataFrame:
    if row_names is None:
        return table
    (index,) = resolve_indices("row_names", row_names, table.shape[1], table.columns.tolist())
    labels = pd.Index(table.iloc[:, index].to_numpy())
    if not labels.is_unique or labels.hasnans:
        raise DataError(
            f"row_names={row_names!r} selects the column {table.columns[index]!r}, which has "
            "repeated or missing values. Positions count from 0: R's row.names = 1 is row_names=0."
        )
    if labels.dtype.kind == "f":
        raise DataError(
            f"row_names={row_names!r} selects the column {table.columns[index]!r}, which holds "
            "fractions. Positions count from 0: R's row.names = 1 is row_names=0."
        )
    return table.drop(columns=table.columns[index]).set_axis(labels)
