"""glmnet's coefficients: pandas objects whose printout ends with the mode of the fit."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pyregs._display.blocks import format_sparse
from pyregs._display.labeled import SparseMatrix, SparseVector
from pyregs._display.report import Block, Printable


class CoefficientVector(SparseVector):
    """The coefficients at one lambda."""

    _metadata: ClassVar[list[str]] = [*SparseVector._metadata, "footnotes"]
    footnotes: Sequence[str] = ()

    def _build_blocks(self) -> list[Block]:
        return [*super()._build_blocks(), *self.footnotes]


class CoefficientMatrix(SparseMatrix):
    """The coefficients, with a column for each lambda."""

    _metadata: ClassVar[list[str]] = ["footnotes"]
    footnotes: Sequence[str] = ()

    def _build_blocks(self) -> list[Block]:
        return [*super()._build_blocks(), *self.footnotes]


class CoefficientsByClass(Printable, dict[Any, CoefficientVector | CoefficientMatrix]):
    """The coefficients of each class or response. It prints as R's list does."""

    def _build_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        footnotes: Sequence[str] = ()
        for name, coefficients in self.items():
            table = coefficients.to_frame() if coefficients.ndim == 1 else coefficients
            blocks += [f"${name}", *format_sparse(table), ""]
            footnotes = getattr(coefficients, "footnotes", ())
        return [*blocks, *footnotes]


def add_footnotes(
    coefficients: SparseVector | SparseMatrix, footnotes: Sequence[str]
) -> CoefficientVector | CoefficientMatrix:
    """Return the same values, with `footnotes` at the end of their printout."""
    result_type = CoefficientVector if coefficients.ndim == 1 else CoefficientMatrix
    result = result_type(coefficients)
    result.footnotes = footnotes
    return result
