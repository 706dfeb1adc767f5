"""The data of a test, from vectors or from a formula, with R's description of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from pyregs._design.model_frame import build_model_frame
from pyregs._exceptions import DataError, FormulaError
from pyregs._frames.scope import Scope
from pyregs._frames.values import Factor, from_other_library, to_factor, to_numeric, to_value
from pyregs._validation import check_option, check_pairing, format_items

type Alternative = Literal["two.sided", "less", "greater"]


@dataclass(frozen=True)
class FormulaArguments:
    """The arguments that only the formula form of a test takes."""

    formula: str | None
    data: Any
    subset: Any
    na_action: str | None


@dataclass(frozen=True)
class Samples:
    values: list[np.ndarray]
    """The samples. Paired samples have equal lengths. No value is missing."""
    names: list[str]
    """A name for each sample, for messages."""
    data_name: str
    is_grouped: bool = False
    """True if a formula split one variable into the samples."""

    def check_sizes(self, min_size: int) -> None:
        for name, sample in zip(self.names, self.values):
            if len(sample) < min_size:
                raise DataError(
                    f"Not enough observations: {name} has {len(sample)} that are not missing, and "
                    f"the test needs at least {min_size}."
                )

    def check_finite(self) -> None:
        for name, sample in zip(self.names, self.values):
            if np.isinf(sample).any():
                raise DataError(f"{name} must be finite, but has {sample[np.isinf(sample)][0]}.")


def check_alternative(alternative: str) -> Alternative:
    choices = ("two.sided", "less", "greater")
    return cast(Alternative, check_option("alternative", alternative, choices))


def select_p_value(alternative: str, lower_tail: float, upper_tail: float) -> float:
    """Return the tail that `alternative` names, or twice the smaller tail."""
    if alternative == "two.sided":
        return np.minimum(2 * np.minimum(lower_tail, upper_tail), 1)
    return lower_tail if alternative == "less" else upper_tail


def get_limit_probabilities(alternative: str, conf_level: float) -> np.ndarray:
    """Return the probabilities whose quantiles are the two confidence limits."""
    if alternative == "two.sided":
        return np.array([1 - conf_level, 1 + conf_level]) / 2
    return np.array([0, conf_level] if alternative == "less" else [1 - conf_level, 1])


def describe_data(**arguments: Any) -> str:
    """Name each argument as R would: by its variable, or as `frame$column`."""
    scope = Scope()
    return " and ".join(
        scope.find_name(value) or _find_column_name(value, scope) or _describe_table(value) or name
        for name, value in arguments.items()
    )


def _describe_table(value: Any) -> str | None:
    if isinstance(value, pd.DataFrame) and value.index.name and value.columns.name:
        return f"table({value.index.name}, {value.columns.name})"
    return None


def _find_column_name(value: Any, scope: Scope) -> str | None:
    if not isinstance(value, pd.Series) or not isinstance(value.name, str):
        return None
    for name, frame in scope.iter_variables():
        if isinstance(frame, pd.DataFrame) and value.equals(frame.get(value.name)):
            return f"{name}${value.name}"
    return None


def convert_to_sample(data: Any, name: str) -> np.ndarray:
    """Return a float vector, with NaN for a missing value."""
    if data is None:
        raise TypeError(f"The argument {name} is required.")
    return _check_one_column(to_numeric(to_value(data, name), name), name)


def _check_one_column(values: np.ndarray, name: str) -> np.ndarray:
    if values.ndim > 1 and values.shape[1] != 1:
        raise DataError(f"{name} must be a vector, but has shape {values.shape}.")
    return values.ravel()


def convert_to_factor(data: Any, name: str) -> Factor:
    return to_factor(to_value(data, name), name)


def check_lengths(**vectors: Any) -> None:
    (first_name, first), (second_name, second) = vectors.items()
    if len(first) != len(second):
        raise DataError(
            f"{first_name} and {second_name} must have the same length, but have {len(first)} "
            f"and {len(second)} values."
        )


def _read_formula(x: Any, second: Any, arguments: FormulaArguments) -> Any:
    """Return the model frame, or None if the call has no formula."""
    formula = arguments.formula
    if formula is None and not isinstance(x, str):
        for name in ("data", "subset", "na_action"):
            if getattr(arguments, name) is not None:
                raise TypeError(f"{name}= applies only to a formula, but x is not one.")
        return None
    candidates = [second, arguments.data] if formula is None else [x, second, arguments.data]
    frames = [candidate for candidate in candidates if candidate is not None]
    if len(frames) > 1:
        raise TypeError("A formula takes one data frame. Pass other arguments by name.")
    data = frames[0] if frames else None
    formula = x if formula is None else formula
    return build_model_frame(
        formula, data, Scope(), subset=arguments.subset, na_action=arguments.na_action
    )


def _split_sample(values: np.ndarray, groups: Factor) -> dict[str, np.ndarray]:
    """Return the values of each level that has any."""
    is_complete = ~np.isnan(values) & (groups.codes >= 0)
    grouped = pd.Series(values[is_complete]).groupby(groups.codes[is_complete])
    return {f"group {groups.levels[code]}": sample.to_numpy() for code, sample in grouped}


def _split_frame(frame: Any) -> Samples:
    terms = frame.terms
    if terms.response is None or len(terms.variables) > 1:
        raise FormulaError('The formula must have a response and one group, as in "y ~ g".')
    name = terms.response.text
    response = _check_one_column(to_numeric(frame.response, name), name)
    if not terms.variables:
        return Samples([response], [name], name)
    group_name = terms.variables[0].text
    groups = _split_sample(response, to_factor(frame.values[0], group_name))
    return Samples(list(groups.values()), list(groups), f"{name} by {group_name}", is_grouped=True)


def _drop_missing(vectors: dict[str, Any], data_name: str) -> Samples:
    samples = [convert_to_sample(vector, name) for name, vector in vectors.items()]
    return Samples([sample[~np.isnan(sample)] for sample in samples], list(vectors), data_name)


def read_one_sample(x: Any) -> Samples:
    return _drop_missing({"x": x}, describe_data(x=x))


def read_samples(x: Any, y: Any, arguments: FormulaArguments) -> Samples:
    """Read one or two independent samples: `x`, `x` and `y`, "y ~ 1" or "y ~ g"."""
    frame = _read_formula(x, y, arguments)
    if frame is None:
        vectors = {"x": x} if y is None else {"x": x, "y": y}
        return _drop_missing(vectors, describe_data(**vectors))
    samples = _split_frame(frame)
    if samples.is_grouped and len(samples.values) != 2:
        raise DataError(
            f"The grouping factor must have exactly 2 levels, but has {len(samples.names)}: "
            f"{format_items(samples.names, 5)}. Select two with subset=."
        )
    return samples


def read_pairs(x: Any, y: Any, arguments: FormulaArguments) -> Samples:
    """Read the complete pairs of `x` and `y`, or of "~ x + y"."""
    frame = _read_formula(x, y, arguments)
    if frame is None:
        check_pairing(x=x, y=y)
        first = convert_to_sample(x, "x")
        second = convert_to_sample(y, "y")
        check_lengths(x=first, y=second)
        is_complete = ~np.isnan(first) & ~np.isnan(second)
        return Samples(
            [first[is_complete], second[is_complete]], ["x", "y"], describe_data(x=x, y=y)
        )
    names = [variable.text for variable in frame.terms.variables]
    if frame.terms.response is not None or len(names) != 2:
        raise FormulaError('The formula must have two variables and no response: "~ x + y".')
    values = [
        _check_one_column(to_numeric(value, name), name) for value, name in zip(frame.values, names)
    ]
    return Samples(values, names, " and ".join(names))


def read_groups(x: Any, g: Any, arguments: FormulaArguments) -> Samples:
    """Read two or more samples: `x` split by `g`, a collection of samples, or "y ~ g"."""
    frame = _read_formula(x, g, arguments)
    if frame is not None:
        samples = _split_frame(frame)
    elif g is None:
        samples = _drop_missing(_name_samples(x), describe_data(x=x))
    else:
        check_pairing(x=x, g=g)
        values = convert_to_sample(x, "x")
        factor = convert_to_factor(g, "g")
        check_lengths(x=values, g=factor)
        groups = _split_sample(values, factor)
        samples = Samples(list(groups.values()), list(groups), describe_data(x=x, g=g))
    if len(samples.values) < 2:
        raise DataError("All observations are in the same group, but the test needs at least 2.")
    return samples


def _name_samples(collection: Any) -> dict[str, Any]:
    collection = from_other_library(collection)
    if isinstance(collection, Mapping | pd.DataFrame):
        return {f"x[{key!r}]": sample for key, sample in collection.items()}
    if isinstance(collection, list | tuple) and all(map(np.ndim, collection)):
        return {f"x[{index}]": sample for index, sample in enumerate(collection)}
    raise TypeError("x must be a formula or a list of samples, or else g must give its groups.")
