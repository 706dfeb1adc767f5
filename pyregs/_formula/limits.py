"""Limits on the size of a formula. Each is checked before the memory is allocated."""

from pyregs._exceptions import FormulaError

MAX_NESTING = 100
MAX_TERMS = 100_000
MAX_CROSSINGS = 1_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 1_000_000_000
MAX_BASIS_COLUMNS = 1_000
MAX_SPLINE_DEGREE = 25
MAX_SEQUENCE_LENGTH = 10_000_000


def check_limit(unit: str, size: float, limit: int) -> None:
    if size > limit:
        raise FormulaError(
            f"The formula is too large: it needs {min(size, 1e300):,.12g} {unit}, and the limit "
            f"is {limit:,}. Write a smaller formula, or pass x and y."
        )


def check_matrix_size(row_count: int, column_count: float) -> None:
    check_limit("columns", column_count, MAX_COLUMNS)
    check_limit("matrix cells", row_count * column_count, MAX_CELLS)
