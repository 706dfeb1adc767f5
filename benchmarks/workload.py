"""The description of one job, written for pyregs, for R and for the Python peers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.problems import Problem


@dataclass
class Workload:
    area: str
    name: str
    """Ends in † if no tuning has used this data."""
    make_problem: Callable[[], Problem] | None
    """R gets the problem as `x` and `y`, and as the frame `d` with the columns V1, V2, ..., y."""
    run: Callable[[Any], Any]
    """The timed pyregs call, which takes the problem."""
    r_code: str
    """The timed R code, or "" if R has no counterpart. Its value is stored as `result`."""
    extract_answer: Callable[[Any], Any]
    """Maps pyregs' result to the numbers that are compared with `r_answer`."""
    r_answer: str
    tolerance: float = 1e-8
    """The limit on the largest difference between the answers, relative to the largest value."""
    peers: dict[str, Callable[[Problem, Any], Any]] = field(default_factory=dict)
    """Each takes the problem and pyregs' result, and returns its own answer."""
    compute_violation: Callable[[Problem, Any], float] | None = None
    """For a penalized path: see `optimality.build_violation_check`."""
    accurate_r_code: str = ""
    """`r_code` with a tolerance that gives pyregs' accuracy."""
    adelie: dict[str, Any] | None = None
    """The family, alpha and group_size with which to time adelie."""
    prepare: tuple[Callable[[Problem], Any], str] | None = None
    """Untimed work in Python and in R. `run` takes the Python result in place of the problem."""
    measures_memory: bool = False
