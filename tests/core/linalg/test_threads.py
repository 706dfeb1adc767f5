"""Limits on the BLAS thread pools end with the fit that set them."""

import os
import subprocess
import sys

PROGRAM = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits
from pyregs._core.linalg.threads import limit_all_threads, limit_scipy_threads

def get_thread_counts():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

def multiply_under_limit(limit):
    with limit():
        np.ones((30, 30)) @ np.ones((30, 30))

expected = get_thread_counts()
with ThreadPoolExecutor(6) as executor:
    list(executor.map(multiply_under_limit, [limit_scipy_threads, limit_all_threads] * 500))
    assert get_thread_counts() == expected
    with threadpool_limits(1):
        assert set(get_thread_counts()) == {1}
assert get_thread_counts() == expected
"""


def test_limits_in_worker_threads_are_restored_and_released():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    actual = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, timeout=60
    )
    assert actual.returncode == 0, actual.stderr
