"""The check of the `info` value that a LAPACK routine returns."""

import numpy as np


def check_lapack_status(status: int, operation: str) -> None:
    """Raise LinAlgError unless `status` is 0. `operation` starts the error message."""
    if status:
        raise np.linalg.LinAlgError(
            f"{operation} failed: LAPACK returned info={status}. "
            "Check the data for extreme values, and rescale its columns."
        )
