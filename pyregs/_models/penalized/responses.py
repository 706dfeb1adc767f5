"""The response of each penalized family, converted from a `Design` and checked.

A `build_*` function takes the `classes` of the full data when `design` holds only some of its rows.
A `check_*` function raises if the response, under its weights, leaves nothing to estimate.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from pyregs._core.families import Family
from pyregs._core.losses.cox import START, STATUS, STOP, STRATUM
from pyregs._design.design import Design
from pyregs._design.response import (
    Response,
    build_matrix_response,
    build_numeric_response,
    encode_classes,
)
from pyregs._design.rows import Rows
from pyregs._exceptions import DataError
from pyregs._frames.labels import format_label
from pyregs._frames.table import make_default_names
from pyregs._frames.values import Factor, Matrix, to_factor
from pyregs._models.penalized.survival import SurvivalResponse
from pyregs._validation import format_items

SURVIVAL_COLUMNS = frozendict(
    {"start": START, "stop": STOP, "time": STOP, "status": STATUS, "strata": STRATUM}
)
# The meaning of the columns of a survival matrix that does not have the names above, by count.
DEFAULT_SURVIVAL_NAMES = frozendict(
    {
        2: ("time", "status"),
        3: ("start", "stop", "status"),
        4: ("start", "stop", "status", "strata"),
    }
)
ALWAYS_PLAUSIBLE_CLASS_COUNT = 3  # More classes than this need two rows each, on average.


def build_family_response(design: Design, classes: np.ndarray | None, family: Family) -> Response:
    """Build one numeric response in the range of `family`; for a binomial family, as glm does."""
    if family.has_proportion_response and isinstance(design.y, Matrix | Factor):
        return build_two_class_response(design, classes, is_success_first=True)
    response = build_numeric_response(design)
    family.check_response(response.y, design.response_name)
    if family.has_proportion_response:
        return replace(response, classes=np.array([0, 1]))
    return response


def build_multiple_response(design: Design, classes: np.ndarray | None = None) -> Response:
    """Build several numeric responses. Their names are stored as the classes."""
    response = build_matrix_response(design)
    if not isinstance(design.y, Matrix) or response.y.shape[1] < 2:
        raise DataError(
            f"The mgaussian family needs several response columns, but {design.response_name} has "
            'one. Use family="gaussian".'
        )
    names = list(design.y.names)
    if names == list(make_default_names(len(names))):
        names = [""] * len(names)
    names = [name or f"y{number}" for number, name in enumerate(names, 1)]
    _check_distinct_names(names, design)
    return replace(response, classes=np.array(names, dtype=object))


def build_multinomial_response(design: Design, classes: np.ndarray | None = None) -> Response:
    """Build (n, K) proportions, from labels or from counts by class."""
    name = design.response_name
    if isinstance(design.y, Matrix):
        _check_distinct_names(list(design.y.names), design)
    elif design.y is not None:
        factor = to_factor(design.y, name)
        _check_labels(factor, classes, name)
        design = replace(design, y=factor)
    response = encode_classes(design, classes)
    if response.classes is not None and len(response.classes) < 2:
        raise DataError(
            f"This family needs at least two classes, but the response {name} has 1: "
            f"{format_items(response.classes)}."
        )
    return response


def _check_labels(factor: Factor, classes: np.ndarray | None, name: str) -> None:
    """Raise if the labels are not among `classes`, or if they look like a continuous variable."""
    if classes is not None:
        unknown = sorted(set(factor.levels) - set(map(format_label, classes.tolist())))
        if unknown:
            raise DataError(
                f"The response {name} holds {format_items(unknown)}, but the classes of the fit "
                f"are {format_items(classes)}."
            )
    elif len(factor.levels) > max(ALWAYS_PLAUSIBLE_CLASS_COUNT, len(factor) / 2):
        raise DataError(
            f"The response {name} has {len(factor.levels)} distinct values in {len(factor)} rows, "
            'but this family needs classes. Did you mean family="gaussian"?'
        )


def build_two_class_response(
    design: Design, classes: np.ndarray | None = None, is_success_first: bool = False
) -> Response:
    """Build the proportion of the second class, or of the first column if `is_success_first`."""
    response = build_multinomial_response(design, classes)
    assert response.classes is not None
    if len(response.classes) != 2:
        raise DataError(
            f"The binomial family needs two classes, but the response {design.response_name} has "
            f'{response.y.shape[1]}: {format_items(response.classes)}. Use family="multinomial".'
        )
    if is_success_first and isinstance(design.y, Matrix):
        return replace(response, y=response.y[:, 0].copy(), classes=response.classes[::-1])
    return replace(response, y=response.y[:, 1].copy())


def build_binary_response(design: Design, classes: np.ndarray | None = None) -> Response:
    """Build a two-class response in which both classes occur."""
    return check_classes_present(build_two_class_response(design, classes))


def build_survival_response(design: Design, classes: np.ndarray | None = None) -> Response:
    """Build the (n, 4) response of `CoxLoss`."""
    name = design.response_name
    if not isinstance(design.y, Matrix) or len(design.y.names) not in DEFAULT_SURVIVAL_NAMES:
        raise DataError(
            f"The cox family needs times and a status, but the response {name} does not have them. "
            "Pass Surv(time, status) or Surv(start, stop, status)."
        )
    names = _get_survival_names(design.y)
    values = build_matrix_response(design).y
    y = np.zeros((len(values), 4))
    y[:, [SURVIVAL_COLUMNS[column] for column in names]] = values
    y[:, STRATUM] = np.unique(y[:, STRATUM], return_inverse=True)[1]

    def check_rows(is_valid: np.ndarray, rule: str, column: int) -> None:
        if not is_valid.all():
            index = int(is_valid.argmin())
            row = _format_row(design.rows, index)
            raise DataError(f"In the response {name}, {rule}: row {row} has {y[index, column]:g}.")

    check_rows(np.isin(y[:, STATUS], (0, 1)), "the status must be 0 or 1", STATUS)
    check_rows(y[:, STOP] > 0, "each survival time must be positive", STOP)
    check_rows(y[:, STOP] > y[:, START], "each stop time must be after its start time", STOP)
    return Response(y, design.weights)


def _format_row(rows: Rows, index: int) -> str:
    """Name a fitted row by its label, or else by its position among the rows that were given."""
    if rows.labels is not None:
        return format_items([rows.labels[index]])
    return str(index if rows.used is None else rows.used[index])


def list_strata(design: Design, user_response: object) -> list[Any] | None:
    """Return the strata of a survival response in the order of their codes, or None if it has none.

    Only a response from `stratifySurv` keeps its labels; otherwise they are the column's numbers.
    """
    if not isinstance(design.y, Matrix) or "strata" not in _get_survival_names(design.y):
        return None
    values = np.unique(design.y.values[:, _get_survival_names(design.y).index("strata")])
    if isinstance(user_response, SurvivalResponse) and user_response.strata is not None:
        return user_response.strata.categories[values.astype(int)].tolist()
    return values.tolist()


def _get_survival_names(matrix: Matrix) -> tuple[str, ...]:
    if has_survival_names(matrix):
        return tuple(matrix.names)
    return DEFAULT_SURVIVAL_NAMES[len(matrix.names)]


def has_survival_names(matrix: Matrix) -> bool:
    """Test whether the columns of `matrix` are those of `Surv` or `stratifySurv`, in any order."""
    return set(matrix.names) - {"strata"} in ({"time", "status"}, {"start", "stop", "status"})


def _check_distinct_names(names: list[str], design: Design) -> None:
    if len(set(names)) < len(names):
        raise DataError(
            f"The columns of the response {design.response_name} need distinct names, not "
            f"{format_items(names)}."
        )


def _sum_weighted(response: Response, values: np.ndarray) -> np.ndarray:
    return values.sum(axis=0) if response.weights is None else response.weights @ values


def check_classes_present(response: Response) -> Response:
    """Raise if a class has no weight, so that its intercept is not finite."""
    y = response.y
    totals = _sum_weighted(response, np.column_stack([1 - y, y]) if y.ndim == 1 else y)
    if response.classes is not None and not totals.all():
        raise DataError(
            f"No training row has the class {format_items(response.classes[totals == 0])}. Drop or "
            "merge rare classes, or spread them over the folds with foldid=."
        )
    return response


def check_counts_present(response: Response) -> Response:
    """Raise if the response is 0 throughout, so that its intercept is not finite."""
    if not _sum_weighted(response, response.y):
        raise DataError("Every count in the response is 0, so this family has no finite fit.")
    return response


def check_events_present(response: Response) -> Response:
    """Raise if a survival response has no event."""
    if not _sum_weighted(response, response.y[:, STATUS]):
        raise DataError(
            "The response has no event: the status is 0 in every row of positive weight, so "
            "there is no partial likelihood. Code an event as 1 or True."
        )
    return response
