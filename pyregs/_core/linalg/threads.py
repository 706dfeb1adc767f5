"""Limits on the BLAS thread pools, where more than one thread would be slower."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path

import scipy.linalg
from threadpoolctl import ThreadpoolController

# A wheel keeps its libraries in scipy/.dylibs or scipy.libs.
_SCIPY_PATH_PREFIX = str(Path(scipy.__file__).resolve().parent)
_LIMIT_LOCK = threading.Lock()


@contextmanager
def limit_scipy_threads() -> Iterator[None]:
    """Limit SciPy's BLAS to one thread, for loops that mix NumPy and SciPy. Also a decorator.

    Each wheel has its own OpenBLAS. Alternating between the two leaves one pool spinning while the
    other works, which is many times slower than a single thread. In a worker thread NumPy's BLAS
    is limited too, because concurrent callers of one pool wait for it in a spin lock.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    with _limit_threads(_SCIPY_PATH_PREFIX if is_main_thread else ""):
        yield


@contextmanager
def limit_all_threads() -> Iterator[None]:
    """Limit every BLAS to one thread, for loops of many small products. Also a decorator."""
    with _limit_threads(""):
        yield


@cache
def _get_blas_paths(path_prefix: str) -> tuple[str, ...]:
    pools = ThreadpoolController().select(user_api="blas").lib_controllers
    return tuple(pool.filepath for pool in pools if pool.filepath.startswith(path_prefix))


@cache
def _get_controller(paths: tuple[str, ...]) -> ThreadpoolController:
    return ThreadpoolController().select(filepath=list(paths))


def _limit_threads(path_prefix: str) -> AbstractContextManager[object]:
    """Limit the BLAS libraries whose file path starts with `path_prefix`."""
    pools = _get_controller(_get_blas_paths(path_prefix)).lib_controllers
    # A pool at 1 may be under another thread's limit. Limiting it again would record 1 as the
    # value to restore, and could restore that after the other limit has ended.
    with _LIMIT_LOCK:
        paths = tuple(pool.filepath for pool in pools if pool.num_threads > 1)
        return _get_controller(paths).limit(limits=1) if paths else nullcontext()
