"""Conversions of a design's response: to a vector, to a matrix, or to classes."""

from dataclasses import dataclass

import numpy as np

from pyregs._design.design import Design, check_finite
from pyregs._exceptions import DataError
from pyregs._frames.labels import format_label
from pyregs._frames.values import Matrix, Value, to_factor, to_numeric


@dataclass(frozen=True, eq=False)
class Response:
    y: np.ndarray
    """Numbers; for classes, their proportions in each row."""
    weights: np.ndarray | None
    """The design's weights, times `trials` if there are any."""
    classes: np.ndarray | None = None
    trials: np.ndarray | None = None
    """The row sums, if the response was a matrix of counts."""


def _get_response(design: Design) -> Value:
    if design.y is None:
        raise DataError('The formula needs a response on its left side, as in "y ~ x".')
    return design.y


def _describe_response(design: Design) -> str:
    return f"The response {design.response_name}"


def build_matrix_response(design: Design) -> Response:
    """Convert the response to a finite (n, k) matrix. A vector is one column."""
    y = to_numeric(_get_response(design), _describe_response(design))
    check_finite(y, _describe_response(design))
    return Response(y.reshape(len(y), -1), design.weights)


def build_numeric_response(design: Design) -> Response:
    """Convert the response to a finite vector."""
    y = build_matrix_response(design).y
    if y.shape[1] != 1:
        raise DataError(
            f"{_describe_response(design)} has {y.shape[1]} columns. Fit one response at a time."
        )
    if design.offset is not None and design.offset.ndim > 1:
        raise DataError(
            f"offset has {design.offset.shape[1]} columns, but the response has only one."
        )
    return Response(y.reshape(-1), design.weights)


def encode_classes(design: Design, classes: np.ndarray | None = None) -> Response:
    """Convert labels, or a matrix of counts by class, to an (n, K) matrix of proportions.

    A subset of the rows passes the `classes` of the whole, so that it gets the same columns.
    """
    y = _get_response(design)
    name = _describe_response(design)
    if isinstance(y, Matrix):
        check_finite(y.values, name)
        if y.values.min() < 0:
            raise DataError(f"{name} holds the count {y.values.min():g}, which is negative.")
        trials = y.values.sum(axis=1)
        proportions = y.values / np.where(trials > 0, trials, 1)[:, None]
        proportions[trials == 0, 0] = 1
        weights = trials if design.weights is None else trials * design.weights
        return Response(proportions, weights, np.array(y.names, dtype=object), trials)
    factor = to_factor(y, name)
    check_finite(np.where(factor.codes < 0, np.nan, 0), name)
    if classes is not None:
        factor = factor.recode_levels([format_label(label) for label in classes.tolist()])
    labels = np.array(factor.originals) if factor.originals else np.array(factor.levels, object)
    indicators = factor.codes[:, None] == np.arange(len(labels))
    return Response(indicators.astype(float), design.weights, labels)
