"""Each sampler, for a million draws and for 5,000 calls of 50 draws, as lectures simulate."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import pyregs as r
from benchmarks.workload import Workload

# The number of calls, and the number of draws in each.
SHAPES = {"a million draws": (1, 1_000_000), "5,000 calls of 50 draws": (5000, 50)}
# Each sampler's arguments after n. The binomial and the Poisson have two algorithms each.
# The second rchisq, rf and rbeta are noncentral.
SAMPLERS = (
    ("runif", ()),
    ("rnorm", ()),
    ("rlnorm", ()),
    ("rlogis", ()),
    ("rcauchy", ()),
    ("rexp", ()),
    ("rgamma", (2.5,)),
    ("rchisq", (7,)),
    ("rt", (7,)),
    ("rf", (3, 7)),
    ("rbeta", (2, 7)),
    ("rchisq", (3, 2)),
    ("rf", (1, 7, 40)),
    ("rbeta", (2, 7, 2)),
    ("rbinom", (10, 0.3)),
    ("rbinom", (500, 0.4)),
    ("rpois", (3,)),
    ("rpois", (40,)),
    ("rnbinom", (3, 0.4)),
)
WEIGHTS = np.arange(1.0, 1001.0)


def repeat_draws(draw: Callable[[int], np.ndarray], call_count: int, n: int, _: None) -> np.ndarray:
    r.set_seed(1)
    for _call in range(call_count - 1):
        draw(n)
    return draw(n)


def build_sampler(name: str, arguments: tuple[float, ...]) -> Callable[[int], np.ndarray]:
    function = getattr(r, name)
    return lambda n: function(n, *arguments)


def iter_calls() -> Iterator[tuple[str, Callable[[int], np.ndarray], int]]:
    """Yield the R call, its counterpart, and the amount by which R's draws are larger."""
    for name, arguments in SAMPLERS:
        yield f"{name}({', '.join(['n', *map(str, arguments)])})", build_sampler(name, arguments), 0
    yield "sample(n)", r.sample, 1
    yield "sample(n, replace = TRUE)", partial(r.sample, replace=True), 1
    yield "sample(1000, n, TRUE, 1:1000)", lambda n: r.sample(1000, n, True, WEIGHTS), 1


def iter_workloads() -> Iterator[Workload]:
    for description, (call_count, n) in SHAPES.items():
        for r_call, draw, offset in iter_calls():
            yield Workload(
                area="random",
                name=f"{r_call}, {description}",
                make_problem=None,
                run=partial(repeat_draws, draw, call_count, n),
                r_code=f"{{set.seed(1); n <- {n}; for (i in 1:{call_count}) z <- {r_call}; z}}",
                # Any earlier difference in the stream would change the last draws.
                extract_answer=lambda draws: draws[-50:],
                r_answer=f"tail(result, 50) - {offset}",
            )
