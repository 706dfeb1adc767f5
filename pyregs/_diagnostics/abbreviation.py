"""Short unique names, by the rules on the help page of R's ``abbreviate``."""

from collections import Counter
from collections.abc import Callable, Sequence

MIN_LENGTH = 4

# The characters that each pass removes, and whether it removes them only from the ends of words.
_PASSES: tuple[tuple[Callable[[str], bool], bool], ...] = (
    ("aeiou".__contains__, True),
    ("aeiou".__contains__, False),
    (str.islower, True),
    (str.islower, False),
    (str.isprintable, False),
)


def abbreviate_names(names: Sequence[str]) -> list[str]:
    """Shorten each name to four characters, or to as many more as keep distinct names distinct."""
    abbreviations: dict[str, str] = {}
    pending = list(dict.fromkeys(names))
    for length in range(MIN_LENGTH, max([MIN_LENGTH, *map(len, names)]) + 1):
        abbreviations |= {name: _shorten_name(name, length) for name in pending}
        counts = Counter(abbreviations.values())
        pending = [name for name, short in abbreviations.items() if counts[short] > 1]
    return [abbreviations[name] for name in names]


def _shorten_name(name: str, length: int) -> str:
    """Remove characters from right to left. The first character of a word stays."""
    if len(name) <= length:
        return name
    words = [list(word) for word in name.split()]
    excess = sum(map(len, words)) - length
    for is_removable, is_end_only in _PASSES:
        for word in reversed(words):
            for index in range(len(word) - 1, 0, -1):
                is_eligible = index == len(word) - 1 or not is_end_only
                if excess > 0 and is_eligible and is_removable(word[index]):
                    del word[index]
                    excess -= 1
    return "".join(map("".join, words))
