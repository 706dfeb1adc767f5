"""The text of a factor's levels: R's spelling and order, and checks for mistyped values."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyregs._exceptions import FormulaError, emit_warning
from pyregs._numbers import format_number
from pyregs._validation import format_items

# A whole number in the range of 64-bit identifiers is written in full. R's 15 digits merge them.
_MAX_IDENTIFIER = 2.0**64
# A spelling is rare if another is at least this many times as frequent.
_RARE_SPELLING_RATIO = 3

_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_NUMBER = re.compile(r"\s*[-+]?[$€£]?\s*[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s*[%$€£]?\s*")
_GENOTYPE = re.compile(r"(?:([a-z])/?\1)+")  # In AA, Aa and aa, the case is the information.


def format_label(value: Any) -> str:
    """Format one value as R's ``as.character`` does."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        return _format_float(float(str(value)))  # `str` gives a float32 its shortest decimal.
    if isinstance(value, datetime.datetime):
        value = value.replace(tzinfo=None)
    return str(value).removesuffix(" 00:00:00")


def _format_float(value: float) -> str:
    if value.is_integer() and abs(value) <= _MAX_IDENTIFIER:
        return str(int(value))
    return format_number(value, 15)


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Sort as R does in en_US: punctuation, digits, letters; then accents; then lower case."""
    return sorted(labels, key=_compute_collation_key)


def _compute_collation_key(label: str) -> tuple[list[tuple[int, int]], str, str]:
    decomposed = unicodedata.normalize("NFD", label)
    folded = decomposed.casefold()
    ranks = [
        (0, _PUNCTUATION.find(character)) if character in _PUNCTUATION else (1, ord(character))
        for character in folded
        if not unicodedata.combining(character)
    ]
    return ranks, folded, decomposed.swapcase()


def parse_numbers(labels: Sequence[str]) -> np.ndarray:
    """Parse each label as a float; NaN where it is not a number."""
    return pd.to_numeric(np.array(labels, dtype=object), errors="coerce").astype(float)


def reject_numeric_text(levels: Sequence[str], counts: np.ndarray, name: str) -> None:
    """Raise if the text column `name` holds numbers, each of which would get a coefficient."""
    is_numeric = np.array([bool(_NUMBER.fullmatch(level)) for level in levels], dtype=bool)
    if 2 * counts[is_numeric].sum() <= counts.sum():
        return
    unparsed = [level for level, number in zip(levels, parse_numbers(levels)) if np.isnan(number)]
    if unparsed:
        cause = f"mostly numbers, but is text because of {format_items(unparsed, 3)}"
    elif 2 * len(levels) > counts.sum():
        cause = f"numbers stored as text, such as {format_items(levels, 3)}"
    else:
        return  # A few repeated codes, such as "4", "6" and "8", are levels.
    raise FormulaError(
        f"{name} is {cause}. Read the file with na_strings= or dec= (in pandas, na_values=, "
        "decimal= or thousands=), or convert it with pd.to_numeric. "
        "If these are categories, use factor() or a Categorical."
    )


def check_distinct_levels(levels: Sequence[str], counts: np.ndarray, name: str) -> None:
    """Raise if two levels print alike, and warn if a rare one differs from another only in case."""
    level_by_appearance: dict[str, str] = {}
    spellings: dict[str, list[tuple[int, str]]] = {}
    for level, count in zip(levels, counts.tolist()):
        appearance = _normalize_appearance(level)
        duplicate = level_by_appearance.setdefault(appearance, level)
        if duplicate != level:
            raise FormulaError(
                f"{name} has the values {duplicate!a} and {level!a}, which look the same. Merge "
                'them with .str.strip(), .str.normalize("NFKC") or .replace(), or keep both with '
                "factor()."
            )
        if count:
            spellings.setdefault(appearance.casefold(), []).append((count, level))
    for folded, variants in spellings.items():
        rare_count, rare = min(variants)
        common_count, common = max(variants)
        if _RARE_SPELLING_RATIO * rare_count <= common_count and not _GENOTYPE.fullmatch(folded):
            emit_warning(
                f"{name} has {rare!r} in {rare_count:,} of its rows and {common!r} in "
                f"{common_count:,}, which differ only in case and are fitted as two levels. Merge "
                "them with .str.lower(), or keep both with factor()."
            )


def _normalize_appearance(label: str) -> str:
    """Remove differences in whitespace, Unicode form and invisible characters."""
    normalized = " ".join(unicodedata.normalize("NFKC", label).split())
    if normalized.isprintable():
        return normalized
    return " ".join("".join(filter(str.isprintable, normalized)).split())
