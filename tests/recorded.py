"""R's answers, as the scripts in reference/ recorded them."""

import difflib
import json
import re
from pathlib import Path

import numpy as np

CALL = re.compile(r"\n*^(Call:|CALL :)(\n.*| .*)(\n    .*\))?\n*", re.MULTILINE)


def load_answers(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text("utf-8"))


def assert_numbers(parts, expected, rtol=1e-8):
    """Matrices are read column by column, as R reads them."""
    flat = np.concatenate([np.asarray(part, dtype=float).ravel(order="F") for part in parts])
    np.testing.assert_allclose(flat, np.array(expected, dtype=float), rtol=rtol, atol=1e-12)


def split_lines(text, without_call):
    return (CALL.sub("\n", text) if without_call else text).strip("\n").split("\n")


def assert_printout(text, expected, without_call=False):
    """A call is spelled as in Python, so it can be omitted from the comparison."""
    actual_lines = split_lines(text, without_call)
    expected_lines = split_lines("\n".join(expected), without_call)
    difference = difflib.unified_diff(expected_lines, actual_lines, "R", "pyregs", n=0)
    assert actual_lines == expected_lines, "\n".join(difference)
