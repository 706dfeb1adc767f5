"""A design built from a formula."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyregs._design.design import Design, NewRows, reject_infinite
from pyregs._design.frame import ModelFrame, get_variable_name
from pyregs._design.from_arrays import label_response, match_model_columns
from pyregs._design.model_frame import extend_model_frame
from pyregs._design.new_data import (
    align_value,
    create_evaluator,
    evaluate_new_data,
    open_new_data,
)
from pyregs._exceptions import DataError
from pyregs._formula.calls import get_function_name
from pyregs._formula.columns import (
    CodedTerm,
    build_column_names,
    build_matrix,
    code_terms,
    count_columns,
)
from pyregs._formula.contrasts import get_default_contrast_name
from pyregs._formula.evaluate import Evaluator
from pyregs._formula.resolver import Resolver, UnknownVariableError, is_reference
from pyregs._formula.state import TransformState, collect_nodes
from pyregs._formula.terms import Formula, Term
from pyregs._formula.user_functions import UserCall
from pyregs._frames.scope import Scope
from pyregs._frames.table import Table, is_table
from pyregs._frames.values import Factor, Value, is_text, to_numeric

# Beside an intercept, the columns of these span the same space whichever rows they learn from.
_AFFINE_BASES = ("poly", "polym", "scale")


@dataclass(frozen=True, eq=False)
class FormulaDesign(Design):
    frame: ModelFrame
    coded: list[CodedTerm]

    @cached_property
    def names(self) -> list[str]:
        return build_column_names(self.frame.terms, self.coded, self.frame.values)

    @cached_property
    def groups(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.coded)), count_columns(self.coded, self.frame.values))

    @property
    def group_names(self) -> list[str]:
        return self.frame.terms.labels

    @property
    def needs_new_offset(self) -> bool:
        return self.frame.offset is not None

    @property
    def has_transformations(self) -> bool:
        return not all(map(is_reference, self.frame.required_nodes))

    @property
    def xlevels(self) -> dict[str, list[str]]:
        """The levels of each factor that is not a logical, as R's ``fit$xlevels``."""
        return {
            name: list(factor.levels) for name, factor in self._factors.items() if is_text(factor)
        }

    @property
    def contrasts(self) -> dict[str, str | pd.DataFrame]:
        """The name or matrix of each factor's contrasts, as R's ``fit$contrasts``."""
        result: dict[str, str | pd.DataFrame] = {}
        for name, factor in self._factors.items():
            matrix = factor.contrasts
            if matrix is None:
                result[name] = get_default_contrast_name(factor)
            else:
                result[name] = matrix.function_name or pd.DataFrame(
                    matrix.values, list(factor.levels), list(matrix.names)
                )
        return result

    @property
    def _factors(self) -> dict[str, Factor]:
        terms = self.frame.terms
        return {
            get_variable_name(terms.variables[index]): value
            for index in terms.term_variables
            if isinstance(value := self.frame.values[index], Factor)
        }

    def build_new_rows(self, data: Any) -> NewRows:
        table = open_new_data(self.frame, self.names, data)
        if table is None:
            return match_model_columns(self, data, has_names=True)
        values, index = evaluate_new_data(self.frame, table)
        x = build_matrix(self.coded, values, len(index))
        reject_infinite(x, self.names)
        return NewRows(x, _sum_offsets(self.frame, values), index)

    def evaluate_offset(self, data: Any) -> np.ndarray:
        node = self.frame.offset_node
        if node is not None and is_table(data):
            evaluator = create_evaluator(self.frame, Table(data, "The new data"))
            with suppress(UnknownVariableError):
                return to_numeric(evaluator.evaluate_node(node), node.text)
        return super().evaluate_offset(data)

    def evaluate_response(self, data: Any) -> np.ndarray:
        node = self.frame.terms.response
        if node is None or data is None:
            return super().evaluate_response(data)
        evaluator = create_evaluator(self.frame, Table(data, "The new data"))
        return to_numeric(evaluator.evaluate_node(node), node.text)

    def get_used_arguments(self) -> dict[str, Any]:
        frame = self.frame
        arguments: dict[str, Any] = {
            "weights": frame.weights,
            "offset": frame.offset,
            "subset": None,
        }
        # C() sets its contrasts again, and not every fitting function has the argument.
        inline_names = {
            node.text for node in frame.required_nodes if get_function_name(node) == "C"
        }
        contrasts = {
            name: source
            for name, source in self.contrasts.items()
            if self._factors[name].contrasts is not None and name not in inline_names
        }
        if contrasts:
            arguments["contrasts"] = contrasts
        if frame.terms.response is None and self.y is not None:
            return arguments | {"x": frame.to_stored_data(), "y": label_response(self)}
        formula = Formula(frame.terms.format_formula(), frame.formula.captured)
        return arguments | {"formula": formula, "data": frame.to_stored_data()}

    def select_rows(self, rows: np.ndarray) -> FormulaDesign:
        return self._replace_rows(self.frame.select_rows(rows), self.x[rows])

    def select_terms(self, terms: Sequence[Term]) -> FormulaDesign:
        """Build the design with only `terms`, on the same rows and with the same variables."""
        frame = replace(self.frame, terms=replace(self.frame.terms, terms=tuple(terms)))
        return build_formula_design(frame, self.intercept)

    def _replace_rows(self, frame: ModelFrame, x: np.ndarray) -> FormulaDesign:
        design = _assemble_design(frame, self.coded, x, self.intercept)
        return replace(design, response_name=self.response_name)

    @cached_property
    def _learning_variables(self) -> list[int]:
        """The variables that learn from the rows. A factor does not: its columns must stay."""
        frame = self.frame
        return [
            index
            for index in frame.terms.required_variables
            if not is_text(frame.values[index])
            and frame.state.find_learning_nodes(frame.terms.variables[index])
        ]

    def _list_user_calls(self) -> list[UserCall]:
        if not self.frame.user_calls:
            return []
        nodes = collect_nodes(self.frame.required_nodes)
        return [call for node, call in self.frame.user_calls.items() if node in nodes]

    @property
    def is_data_dependent(self) -> bool:
        return bool(self._learning_variables or self._list_user_calls())

    @property
    def has_fixed_span(self) -> bool:
        """Whether least squares gives the same fit whichever rows the terms learn from."""
        terms = self.frame.terms
        crossed = {index for term in terms.terms if len(term) > 1 for index in term}
        for index in self._learning_variables:
            node = terms.variables[index]
            is_affine = get_function_name(
                node
            ) in _AFFINE_BASES and self.frame.state.find_learning_nodes(node) == {node}
            if not (is_affine and self.intercept and index not in crossed):
                return False
        return not self._list_user_calls()

    def split_rows(self, train: np.ndarray, test: np.ndarray) -> tuple[Design, NewRows]:
        for call in self._list_user_calls():
            call[train].check_row_wise()
            call[test].check_row_wise()
        if not self._learning_variables:
            return super().split_rows(train, test)
        variables = [self.frame.terms.variables[index] for index in self._learning_variables]
        state = self.frame.state.reset_variables(variables)
        train_frame = self._evaluate_rows(train, state)
        test_frame = self._evaluate_rows(test, state)
        design = self._replace_rows(
            train_frame, build_matrix(self.coded, train_frame.values, len(train))
        )
        test_x = build_matrix(self.coded, test_frame.values, len(test))
        test_offset = _sum_offsets(test_frame, test_frame.values, test_frame.offset)
        return design, NewRows(test_x, test_offset, None)

    def _evaluate_rows(self, rows: np.ndarray, state: TransformState) -> ModelFrame:
        """Evaluate the learning variables on `rows`. What `state` lacks is learned from them."""
        frame = self.frame.select_rows(rows)
        evaluator = Evaluator(Resolver(None), state, frame.get_inputs())
        values = list(frame.values)
        for index in self._learning_variables:
            node = frame.terms.variables[index]
            values[index] = align_value(values[index], evaluator.evaluate_node(node), node.text)
        return replace(frame, values=values, state=state)

    def check_levels_seen(self, train: np.ndarray) -> None:
        """Raise if a level has no row in `train`, since least squares cannot estimate it."""
        for name, factor in self._factors.items():
            is_lost = (factor[train].count_levels() == 0) & (factor.count_levels() > 0)
            if is_lost.any():
                raise DataError(
                    f"No training row has the level {factor.levels[is_lost.argmax()]!r} of "
                    f"{name}. Merge rare levels, or choose other folds."
                )


def _sum_offsets(
    frame: ModelFrame, values: Sequence[Value], argument: np.ndarray | None = None
) -> np.ndarray | None:
    """Add the formula's offset terms to the `offset=` argument."""
    offsets = [to_numeric(values[index], "offset") for index in frame.terms.offsets]
    if argument is not None and argument.ndim == 2:
        offsets = [offset[:, None] for offset in offsets]
    return sum(offsets, 0 if argument is None else argument) if offsets else argument


def _assemble_design(
    frame: ModelFrame, coded: list[CodedTerm], x: np.ndarray, intercept: bool
) -> FormulaDesign:
    return FormulaDesign(
        x=x,
        y=frame.response,
        response_name=frame.terms.response.text if frame.terms.response else "",
        intercept=intercept,
        weights=frame.weights,
        offset=_sum_offsets(frame, frame.values, frame.offset),
        rows=frame.rows,
        frame=frame,
        coded=coded,
    )


def _find_variable_columns(
    frame: ModelFrame, widths: list[int], x: np.ndarray
) -> dict[int, np.ndarray]:
    """Return the column of `x` for each numeric variable that is a term, to save a second copy."""
    starts = itertools.accumulate(widths, initial=0)
    return {
        term[0]: x[:, start]
        for term, start in zip(frame.terms.terms, starts)
        if len(term) == 1 and isinstance(frame.values[term[0]], np.ndarray)
    }


def build_formula_design(
    frame: ModelFrame, intercept: bool = True, contrasts: Any = None
) -> FormulaDesign:
    """Build the design. `intercept=False` acts as a `- 1` in the formula.

    `contrasts` is the user's argument. It is stored with the factors of the design's frame.
    """
    if contrasts is not None:
        frame = frame.apply_contrasts(contrasts)
    intercept = intercept and frame.terms.intercept
    coded = code_terms(frame.terms.terms, frame.values, intercept)
    widths = count_columns(coded, frame.values)
    x = build_matrix(coded, frame.values, len(frame), widths)
    if frame.shares_memory:
        frame = frame.copy_values(_find_variable_columns(frame, widths, x))
    design = _assemble_design(frame, coded, x, intercept)
    design.check_values(np.vdot(x.T, x.T))
    return design


def extend_design(design: FormulaDesign, formula: str, data: Any, scope: Scope) -> FormulaDesign:
    """Build the design of `formula`, which has further terms, on the rows of `design`."""
    frame = extend_model_frame(design.frame, formula, data, scope)
    return build_formula_design(frame, design.intercept)
