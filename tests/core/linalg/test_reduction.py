"""The two reductions of rows, and the test of conditioning that chooses between them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from pyregs._core.linalg import moments
from pyregs._core.linalg.lapack_status import check_lapack_status
from pyregs._core.linalg.moments import compute_moments, pool_moments
from pyregs._core.linalg.reduction import compress_rows, compute_stacked_qr_factor, factor_gram


def make_data(seed=0, n=200, p=5, response_count=2):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)), rng.normal(size=(n, response_count)), rng.uniform(size=n)


@pytest.mark.parametrize("kind", ["plain", "zero column", "collinear", "no columns", "wide"])
def test_compress_rows_preserves_inner_products(kind):
    x, y, _ = make_data(n=4 if kind == "wide" else 200, p=0 if kind == "no columns" else 5)
    if kind == "zero column":
        x[:, 2] = 0
    if kind == "collinear":
        x[:, 1] = x[:, 0] + 1e-9 * x[:, 1]
    joined = np.hstack([x, y])
    actual = np.hstack(compress_rows(x, y))
    assert len(actual) == min(joined.shape)
    assert_allclose(actual.T @ actual, joined.T @ joined, atol=1e-11)
    if kind == "collinear":
        expected = np.linalg.qr(joined, mode="r")
        assert_allclose(abs(actual.diagonal()), abs(expected.diagonal()), rtol=1e-5)


def test_factor_gram_tests_conditioning_regardless_of_units():
    x, _, _ = make_data()
    scaled = x * np.logspace(-40, 40, 5)
    factor = factor_gram(scaled.T @ scaled)
    assert_allclose(factor.T @ factor, scaled.T @ scaled, rtol=1e-10)
    x[:, 1] = x[:, 0] + 1e-4 * x[:, 1]
    assert factor_gram(x.T @ x) is None


def test_stacked_qr_factor_equals_factor_of_all_rows():
    x, _, _ = make_data(n=3000)
    actual = compute_stacked_qr_factor(np.array_split(x, [2, 1500]))
    assert_allclose(abs(actual), abs(np.linalg.qr(x, mode="r")), atol=1e-11)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_pooled_moments_equal_weighted_covariance(convert):
    x, y, weights = make_data()
    weights[::7] = 0
    parts = [compute_moments(convert(x), y, weights, np.arange(fold, 200, 3)) for fold in range(3)]
    joined = np.hstack([x, y])
    for actual in pool_moments(parts), compute_moments(convert(x), y, weights):
        assert_allclose(actual.weight, weights.sum())
        assert_allclose(actual.mean, np.average(joined, axis=0, weights=weights))
        assert_allclose(actual.covariance, np.cov(joined.T, aweights=weights, bias=True))


@pytest.mark.parametrize("empty_columns", [[0, 7, 29], []])
@pytest.mark.parametrize("is_indicator", [False, True])
@pytest.mark.parametrize("density", [0, 0.05, 1])
def test_sparse_moments_equal_dense_moments_across_chunks(
    density, is_indicator, empty_columns, monkeypatch
):
    monkeypatch.setattr(moments, "SPARSE_CHUNK_SIZE", 17)
    monkeypatch.setattr(moments, "MIN_SCATTERED_COLUMNS", 0)
    x, y, _ = make_data(n=40, p=30)
    x[np.random.default_rng(1).random(x.shape) >= density] = 0
    x[:, empty_columns] = 0
    if is_indicator:
        x = (x > np.median(x)).astype(float)
    actual = compute_moments(sparse.csc_array(x), y).covariance
    assert_allclose(actual, compute_moments(x, y).covariance, atol=1e-14)


def test_moments_lose_no_digits_to_an_offset():
    x, y, _ = make_data(response_count=1)
    shifted = x + 1e9
    expected = compute_moments(shifted - 1e9, y[:, 0]).covariance
    assert_allclose(compute_moments(shifted, y[:, 0]).covariance, expected, atol=1e-14)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_moments_are_none_when_squares_are_out_of_range(scale):
    x, y, _ = make_data()
    assert compute_moments(x * scale, y) is None


def test_check_lapack_status_raises_on_failure():
    with pytest.raises(np.linalg.LinAlgError, match=r"The SVD failed.*info=3"):
        check_lapack_status(3, "The SVD")
