"""The result of a hypothesis test: R's `htest`."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyregs._base.result import Result
from pyregs._display.blocks import format_vector
from pyregs._display.labeled import NamedVector
from pyregs._display.report import Block
from pyregs._numbers import format_number, format_numbers, format_p_values

__all__ = ["HTest"]

type NamedNumbers = Mapping[str, float]

# R's line length and significant digits in the printout.
MAX_LINE_LENGTH = 71
STATISTIC_DIGITS = 5
P_VALUE_DIGITS = 4

_RELATIONS = frozendict(
    {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
)


class HTest(Result):
    """The result of a hypothesis test, as R's ``htest``.

    A field with one value is a float, and a field with several is a Series with R's names. A field
    that the test does not define is None. A test's own docstring lists any further fields.

    Attributes
    ----------
    statistic : float or None
        The test statistic.
    parameter : float, Series or None
        The degrees of freedom of its null distribution.
    p_value : float
        The p-value.
    estimate : float, Series or None
        The sample estimates.
    conf_int : ndarray or None
        The lower and upper confidence limits.
    conf_level : float or None
        The confidence level of `conf_int`.
    null_value : float, Series or None
        The value of the parameter under the null hypothesis.
    alternative : str or None
        The alternative hypothesis.
    method : str
        The name of the test.
    data_name : str
        A description of the data.
    """

    def __init__(
        self,
        *,
        method: str,
        data_name: str,
        p_value: float,
        statistic: NamedNumbers | None = None,
        parameter: NamedNumbers | None = None,
        estimate: NamedNumbers | None = None,
        null_value: NamedNumbers | None = None,
        conf_int: Sequence[float] | np.ndarray | None = None,
        conf_level: float | None = None,
        alternative: str | None = None,
        **extra_fields: Any,
    ) -> None:
        self.method = method
        self.data_name = data_name
        self.p_value = float(p_value)
        self.statistic = _unwrap_numbers(statistic)
        self.parameter = _unwrap_numbers(parameter)
        self.estimate = _unwrap_numbers(estimate)
        self.null_value = _unwrap_numbers(null_value)
        self.conf_int = None if conf_int is None else np.array(conf_int, dtype=float)
        self.conf_level = conf_level
        self.alternative = alternative
        self._statistics = dict(statistic or {})
        self._parameters = dict(parameter or {})
        self._estimates = dict(estimate or {})
        self._null_values = dict(null_value or {})
        vars(self).update(extra_fields)

    def tidy(self) -> pd.DataFrame:
        """Return the fields as one row, with the columns of broom's ``tidy``.

        Returns
        -------
        DataFrame
            Of ``estimate``, ``statistic``, ``p_value``, ``parameter``, ``conf_low``,
            ``conf_high``, ``method`` and ``alternative``, those that the test defines. Two means
            are ``estimate1`` and ``estimate2``, and ``estimate`` is their difference.
        """
        row: dict[str, Any] = {}
        if len(self._estimates) == 2:
            first, second = self._estimates.values()
            row |= {"estimate": first - second, "estimate1": first, "estimate2": second}
        else:
            row["estimate"] = self.estimate
        if len(self._parameters) > 1:
            for name, value in self._parameters.items():
                row[name.replace("denom", "den").replace(" ", "_")] = value
        row |= {"statistic": self.statistic, "p_value": self.p_value}
        if len(self._parameters) == 1:
            row["parameter"] = self.parameter
        if self.conf_int is not None:
            row |= {"conf_low": self.conf_int[0], "conf_high": self.conf_int[1]}
        row |= {"method": self.method, "alternative": self.alternative}
        return pd.DataFrame([{name: value for name, value in row.items() if value is not None}])

    def _build_blocks(self) -> list[Block]:
        title = textwrap.indent(_wrap_text(self.method), "\t")
        lines = ["", title, "", f"data:  {self.data_name}", _wrap_text(self._format_statistics())]
        tables: list[Block] = []
        if self.alternative is not None:
            lines.append(f"alternative hypothesis: {self._format_alternative()}")
        if len(self._null_values) > 1:
            tables += ["null values:", *format_vector(pd.Series(self._null_values))]
        if self.conf_int is not None and self.conf_level is not None:
            tables.append(_format_interval(self.conf_int, self.conf_level))
        if self._estimates:
            tables += ["sample estimates:", *format_vector(pd.Series(self._estimates))]
        return ["\n".join(lines), *tables, ""]

    def _format_statistics(self) -> str:
        parts = []
        for numbers, missing in ((self._statistics, "NaN"), (self._parameters, "NA")):
            cells = format_numbers(numbers.values(), STATISTIC_DIGITS, missing)
            parts += [f"{name} = {cell}" for name, cell in zip(numbers, cells)]
        [p_value] = format_p_values([self.p_value], P_VALUE_DIGITS)
        parts.append(f"p-value {p_value}" if p_value.startswith("<") else f"p-value = {p_value}")
        return ", ".join(parts)

    def _format_alternative(self) -> str:
        if len(self._null_values) != 1 or self.alternative not in _RELATIONS:
            return str(self.alternative)
        [(name, value)] = self._null_values.items()
        return f"true {name} is {_RELATIONS[self.alternative]} {format_number(value)}"


def _unwrap_numbers(numbers: NamedNumbers | None) -> Any:
    """Return a float for one value, a Series for several, and None for none."""
    if not numbers:
        return None
    if len(numbers) > 1:
        return NamedVector(dict(numbers), dtype=float)
    [value] = numbers.values()
    return float(value)


def _wrap_text(text: str) -> str:
    return textwrap.fill(text, MAX_LINE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _format_interval(limits: np.ndarray, level: float) -> str:
    cells = format_numbers(limits, missing="NaN")
    width = max(map(len, cells))
    row = " ".join(cell.rjust(width) for cell in cells)
    return f"{format_number(100 * level)} percent confidence interval:\n {row}"
