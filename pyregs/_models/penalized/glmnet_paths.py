"""Operations on glmnet's paths: conversion, R's interpolation, and relaxation."""

from dataclasses import replace

import numpy as np

from pyregs._core.elastic_net.problem import ElasticNetProblem, ElasticNetResult
from pyregs._core.path import Path
from pyregs._core.relaxation import Refits, refit_active_sets
from pyregs._models.penalized.glmnet_setup import GlmnetSetup
from pyregs._stats.random import rnorm
from pyregs._validation import check_vector

MIN_GAMMA = 1e-5  # R's substitute for gamma = 0. It breaks the ties between equal active sets.
RESIDUAL_ROW_COUNT = 3  # By default, a refit has at most n minus this many slopes.


def to_path(solution: ElasticNetResult) -> Path:
    """Convert the solver's result."""
    return Path.from_classes(solution.lambdas, solution.intercepts, solution.slopes)


def interpolate_lambdas(path: Path, lambdas: np.ndarray) -> Path:
    """Interpolate linearly in lambda, and clamp to the ends of `path`."""
    # R maps the grid to [0, 1] first, and the rounding of that shows in published digits.
    top = path.steps[0]
    span = np.ptp(path.steps) or 1
    interpolated = path.interpolate_steps((top - path.steps) / span, (top - lambdas) / span)
    return replace(interpolated, steps=lambdas)


def refit_path(setup: GlmnetSetup, path: Path, maxp: int | None) -> Refits:
    """Refit each active set of `path` of at most `maxp` columns, without the penalty."""
    unpenalized = setup.replace_lambdas(np.zeros(1))
    controls = replace(unpenalized.controls, allow_separation=True)

    def solve_unpenalized(problem: ElasticNetProblem) -> ElasticNetResult:
        return replace(unpenalized, problem=problem, controls=controls).solve_problem()

    if maxp is None:
        maxp = np.count_nonzero(setup.problem.loss.weights) - RESIDUAL_ROW_COUNT
    # R's sweeps stop early in the refits too, and standardized responses have another deviance.
    allows_fast_solver = not setup.uses_sweeps and not setup.family.standardizes_response
    return refit_active_sets(
        setup.problem,
        path,
        max(maxp, 0),
        solve_unpenalized,
        allows_fast_solver,
        center_on_median=setup.problem.alpha == 1 and not setup.family.is_grouped,
    )


def advance_random_stream(setup: GlmnetSetup) -> None:
    """Draw what R draws for one relaxed fit, so that later random numbers agree with R's."""
    rnorm(setup.design.x.shape[1])


def align_refits(path: Path, *refits: Refits) -> Path:
    """Return a refit at each step of `path`. As in R, a missing one is interpolated or clamped."""
    paths = [refit.path for refit in refits if refit.path is not None]
    if not paths:
        return path
    merged = Path.from_paths(paths)
    _, indices = np.unique(-merged.steps, return_index=True)
    return interpolate_lambdas(merged.take_steps(indices), path.steps)


def check_gammas(gamma: object) -> np.ndarray:
    """Return the argument `gamma` as a vector in [0, 1]."""
    gammas = check_vector("gamma", gamma, 0)
    if gammas.max() > 1:
        raise ValueError(f"gamma must be between 0 and 1, but holds {gammas.max():g}.")
    return gammas
