"""Python's other packages on the same jobs, with tolerances set to reach the optimum.

Run as a script, this times adelie, which needs an environment of its own.
"""

import sys
import time
import warnings

import numpy as np


def _sample_path(lambdas, intercepts, slopes):
    """Take the fits at a third, two thirds and the end, as `optimality` reads them."""
    indices = [len(lambdas) // 3, 2 * len(lambdas) // 3, -1]
    return np.vstack([lambdas[indices], intercepts[indices], slopes[:, indices]])


def fit_sklearn_path(x, y, lambdas, alpha):
    from sklearn.linear_model import enet_path

    means, scales, y_scale = x.mean(axis=0), x.std(axis=0), y.std()
    z = np.asfortranarray((x - means) / scales)
    with warnings.catch_warnings(action="ignore"):
        scaled = enet_path(
            z,
            (y - y.mean()) / y_scale,
            l1_ratio=alpha,
            alphas=lambdas / y_scale,
            tol=1e-10,
            max_iter=100_000,
        )[1]
    slopes = scaled * y_scale / scales[:, None]
    return _sample_path(lambdas, y.mean() - means @ slopes, slopes)


def _fit_adelie_path(x, y, lambdas, alpha, family, group_size):
    import adelie

    z, means, scales, y_scale = x, 0 * x[0], 1 + 0 * x[0], 1
    if not group_size:
        means, scales = x.mean(axis=0), x.std(axis=0)
        z, y_scale = (x - means) / scales, y.std() if family == "gaussian" else 1
    state = adelie.grpnet(
        np.asfortranarray(z),
        getattr(adelie.glm, family)(y / y_scale),
        groups=np.arange(0, x.shape[1], group_size or 1),
        alpha=alpha,
        lmda_path=lambdas / y_scale,
        tol=1e-16,
        irls_tol=1e-14,
        max_iters=10**7,
        early_exit=False,
        progress_bar=False,
    )
    slopes = state.betas.toarray().T * y_scale / scales[:, None]
    return _sample_path(
        lambdas[: slopes.shape[1]], state.intercepts * y_scale - means @ slopes, slopes
    )


if __name__ == "__main__":
    job = {
        name: array.item() if not array.ndim else array
        for name, array in np.load(sys.argv[1]).items()
    }
    _fit_adelie_path(**job | {"lambdas": job["lambdas"][:3]})
    times = []
    while len(times) < 3 and sum(times) < 1.5:
        start = time.perf_counter()
        fits = _fit_adelie_path(**job)
        times.append(time.perf_counter() - start)
    np.savez(sys.argv[1], seconds=min(times), fits=fits)
