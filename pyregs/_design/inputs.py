"""The entry point of the fitting functions: (formula, data) or (x, y) in, a `Design` out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pyregs._design.design import Design, check_weights
from pyregs._design.frame import StoredData
from pyregs._design.from_arrays import build_array_design, is_numeric_frame
from pyregs._design.from_formula import build_formula_design
from pyregs._design.model_frame import build_model_frame
from pyregs._design.rows import Rows, check_offset, check_row_vector, convert_mask, resolve_subset
from pyregs._exceptions import DataError
from pyregs._frames.labels import check_distinct_levels
from pyregs._frames.scope import Scope
from pyregs._frames.table import RowLabels, Table, is_table
from pyregs._frames.values import Factor, copy_value, to_value


def build_design(arguments: Mapping[str, Any], scope: Scope, allow_sparse: bool = False) -> Design:
    """Build a design from a fitting function's arguments, any of which may be absent.

    The keys are x or formula, y or data, subset, weights, offset, na_action, intercept, contrasts.
    """
    first = _get_aliased_argument(arguments, "x", "formula")
    second = _get_aliased_argument(arguments, "y", "data")
    subset = arguments.get("subset")
    if isinstance(first, str):
        weights, offset, na_action = map(arguments.get, ("weights", "offset", "na_action"))
        frame = build_model_frame(
            first, second, scope, subset, weights, offset, na_action, allow_matrix_offset=True
        )
        if not frame.terms.terms:
            raise DataError("The formula has no predictors. For the mean alone, use lm.")
        intercept = bool(arguments.get("intercept", True))
        return build_formula_design(frame, intercept, arguments.get("contrasts"))
    if first is None or second is None:
        raise TypeError("Pass a formula and its data, or x and y.")
    if arguments.get("na_action") is not None:
        raise TypeError("na_action goes with a formula. For x and y, drop incomplete rows first.")
    if sparse.issparse(first) and not allow_sparse:
        raise TypeError("x is sparse, which only glmnet and cv_glmnet take. Pass x.toarray().")
    design = _build_from_x_and_y(first, second, arguments, scope)
    if subset is None:
        return design
    if isinstance(subset, pd.Series) and convert_mask(subset) is not None:
        RowLabels(design.rows.index, "x").check_index(subset, "subset")
    design = design.select_rows(resolve_subset(subset, design.x.shape[0], design.rows.index))
    if design.weights is not None:
        check_weights(design.weights)
    return design


def _get_aliased_argument(arguments: Mapping[str, Any], name: str, alias: str) -> Any:
    value = arguments.get(name)
    if isinstance(value, bool):  # R's flags x=TRUE and y=TRUE
        value = None
    if value is not None and arguments.get(alias) is not None:
        raise TypeError(f"Pass a formula and its data, or x and y: not {name} and {alias}.")
    return arguments.get(alias) if value is None else value


def _build_from_x_and_y(x: Any, y: Any, arguments: Mapping[str, Any], scope: Scope) -> Design:
    x = _convert_predictors(x)
    weights, offset, contrasts = map(arguments.get, ("weights", "offset", "contrasts"))
    intercept = bool(arguments.get("intercept", True))
    labels = RowLabels()
    for name, value in (("x", x), ("y", y), ("weights", weights), ("offset", offset)):
        labels.check_index(value, name)
    is_stored = isinstance(x, StoredData)
    row_count = len(x) if is_stored else np.shape(x)[0]
    response = copy_value(to_value(y, "y"))
    if len(response) != row_count:
        raise DataError(f"The lengths differ: x has {row_count} rows, and y has {len(response)}.")
    response_name = y.name if isinstance(getattr(y, "name", None), str) else "y"
    if isinstance(response, Factor) and response.kind == "text":
        check_distinct_levels(response.levels, response.count_levels(), response_name)
    if weights is not None:
        weights = check_row_vector("weights", to_value(weights, "weights"), row_count)
    if offset is not None:
        offset = check_offset(to_value(offset, "offset"), row_count)
    if is_stored or (isinstance(x, pd.DataFrame) and not is_numeric_frame(x)):
        # Factors, text and dates become columns as they do in a formula.
        frame = build_model_frame("~ .", x, scope, na_action="fail", keep_levels=is_stored)
        frame = replace(frame, response=response, weights=weights, offset=offset)
        design = build_formula_design(frame, intercept, contrasts)
        return replace(design, response_name=response_name)
    if contrasts:
        raise DataError("contrasts= was given, but x has no factor or text column.")
    rows = Rows(labels.index)
    return build_array_design(x, response, response_name, intercept, weights, offset, rows)


def _convert_predictors(x: Any) -> Any:
    """Convert any table or named column to a pandas frame."""
    if isinstance(x, pd.Series):
        return x.to_frame("V1" if x.name is None else x.name)
    if isinstance(x, pd.DataFrame | StoredData):
        return x
    if is_table(x):
        return Table(x, "x").to_frame()
    if np.ndim(x) == 0:
        raise TypeError(f"x must be a matrix or a formula, not {type(x).__name__}.")
    return x
