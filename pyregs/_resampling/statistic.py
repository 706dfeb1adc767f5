"""The user's bootstrap statistic: its calls, and the checks on what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyregs._frames.values import take_snapshot
from pyregs._validation import format_items

_VARYING_TERMS_HINT = "For a model whose terms vary, use boot_selection."


@dataclass(frozen=True, eq=False)
class Statistic:
    """A function that gets its own copy of its arguments in each call, as it does in R."""

    function: Callable[..., Any]
    data: Any
    keyword_arguments: dict[str, Any]
    stype: str
    strata: np.ndarray

    def evaluate_data(self, data: Any, *args: Any) -> Any:
        return self.function(take_snapshot(data), *args, **take_snapshot(self.keyword_arguments))

    def evaluate_rows(self, indices: np.ndarray) -> Any:
        """Pass the rows `indices` in the form that `stype` names."""
        if self.stype == "i":
            return self.evaluate_data(self.data, indices)
        frequencies = np.bincount(indices, minlength=len(self.strata))
        if self.stype == "f":
            return self.evaluate_data(self.data, frequencies)
        stratum_totals = np.bincount(self.strata, frequencies)
        return self.evaluate_data(self.data, frequencies / stratum_totals[self.strata])


def _flatten_result(result: Any) -> np.ndarray:
    """A matrix is read by columns, as in R."""
    return np.array(result, dtype=float).ravel(order="F")


@dataclass(frozen=True, eq=False)
class Original:
    """The statistic of the whole data, whose shape and names every replicate must have."""

    values: np.ndarray
    names: pd.Index | None

    @classmethod
    def from_result(cls, result: Any) -> Original:
        if np.asarray(result).dtype.kind not in "fiub":
            raise TypeError(
                f"statistic must return numbers, such as coef(fit), not {type(result).__name__}."
            )
        names = result.index if isinstance(result, pd.Series) else None
        return cls(_flatten_result(result), names)

    def check_replicate(self, result: Any, data: Any) -> np.ndarray:
        """Return the values of `result` in the order of the original's names."""
        if np.size(result) != self.values.size:
            raise ValueError(
                f"statistic returned {np.size(result)} values, but {self.values.size} for the "
                f"whole data. {_VARYING_TERMS_HINT}"
            )
        if not isinstance(result, pd.Series):
            return _flatten_result(result)
        if self.names is not None and not result.index.equals(self.names):
            result = self._align_names(result, self.names, data)
        return result.to_numpy(dtype=float, copy=True)

    @staticmethod
    def _align_names(result: pd.Series, names: pd.Index, data: Any) -> pd.Series:
        if names.is_unique and set(result.index) == set(names):
            return result[names]  # As from value_counts, which sorts by frequency.
        if isinstance(data, pd.Series | pd.DataFrame) and result.index.isin(data.index).all():
            return result  # Row labels, as on the largest values, name no quantity.
        raise ValueError(
            f"statistic returned the names {format_items(result.index)}, but "
            f"{format_items(names)} for the whole data. {_VARYING_TERMS_HINT} If the names "
            "have no meaning, return .to_numpy()."
        )
