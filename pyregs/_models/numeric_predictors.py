"""The check for methods that are defined only for numeric variables."""

from pyregs._design.design import Design
from pyregs._design.from_formula import FormulaDesign
from pyregs._exceptions import DataError
from pyregs._frames.values import Factor


def check_numeric_predictors(design: Design, function_name: str) -> Design:
    """Return `design`, unless it has an offset or codes a factor. A logical counts as 0 or 1."""
    if design.offset is not None:
        raise DataError(f"{function_name} takes no offset. Remove it from the formula.")
    if not isinstance(design, FormulaDesign):
        return design
    terms = design.frame.terms
    for index in terms.term_variables:
        value = design.frame.values[index]
        if isinstance(value, Factor) and value.kind != "logical":
            raise DataError(
                f"{function_name} needs numeric variables, but {terms.variables[index].text} is "
                "text or a factor. Leave it out, or convert it to numbers."
            )
    return design
