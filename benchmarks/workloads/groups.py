"""The group penalties, glmnet's grouped families, and glmnet on large sparse data."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

import pyregs as r
from benchmarks.optimality import build_violation_check
from benchmarks.problems import Problem, format_shape, simulate_problem, simulate_response
from benchmarks.workload import Workload

# R stops early, so its answers differ from the optimum by up to this fraction.
R_TOLERANCE = 0.02
ACCURATE_CONTROL = "control = list(thresh = 1e-21, maxit = 1e8)"

# n, p, the correlation, whether no tuning has used the shape, and the group size.
GROUP_SHAPES = [
    (4_000, 120, 0.4, False, 6),
    (400, 360, 0.4, False, 4),
    (150, 3_000, 0.4, False, 10),
    (70, 300, 0.3, False, 5),
    (900, 240, 0.55, True, 3),
]
RESPONSE_COUNT = 4

ZIPF_EXPONENT = 1.1
MEAN_DOCUMENT_LENGTH = 50
DOCUMENT_LENGTH_SHAPE = 2  # of the gamma distribution
SIGNAL_COUNT = 12
SIGNAL_CANDIDATE_COUNT = 250  # The signal is in the first columns: the most frequent words.


def simulate_sparse_response(x: sparse.csc_array, family: str, rng: np.random.Generator) -> Problem:
    """Give a few columns an effect that is inversely proportional to their standard deviation."""
    columns = x[:, rng.choice(SIGNAL_CANDIDATE_COUNT, SIGNAL_COUNT, replace=False)].toarray()
    slopes = rng.normal(size=SIGNAL_COUNT) / columns.std(axis=0)
    return Problem(x, simulate_response(columns @ slopes, family, rng))


def simulate_documents(n: int, p: int, family: str) -> Problem:
    """Simulate word counts: a few dense columns, and many that are rare, equal or empty."""
    rng = np.random.default_rng([n, p])
    scale = MEAN_DOCUMENT_LENGTH / DOCUMENT_LENGTH_SHAPE
    lengths = np.ceil(rng.gamma(DOCUMENT_LENGTH_SHAPE, scale, n)).astype(int)
    cumulative_frequencies = np.cumsum(np.arange(1.0, p + 1) ** -ZIPF_EXPONENT)
    draws = rng.uniform(0, cumulative_frequencies[-1], lengths.sum())
    words = cumulative_frequencies.searchsorted(draws)
    documents = np.arange(n).repeat(lengths)
    x = sparse.coo_array((np.ones(len(words)), (documents, words)), (n, p)).tocsc()
    return simulate_sparse_response(x, family, rng)


def simulate_flags(n: int, p: int, family: str, density: float) -> Problem:
    """Simulate independent 0/1 columns."""
    rng = np.random.default_rng([n, p])
    pattern = sparse.random_array((n, p), density=density, rng=rng, format="csc")
    return simulate_sparse_response(pattern.sign(), family, rng)


def simulate_responses(n: int, p: int, rho: float) -> Problem:
    """Simulate RESPONSE_COUNT responses that depend on the same columns."""
    x = simulate_problem(n, p, rho).x
    rng = np.random.default_rng([n, p, RESPONSE_COUNT])
    columns = x[:, rng.choice(p, SIGNAL_COUNT, replace=False)]
    signals = columns @ rng.normal(size=(SIGNAL_COUNT, RESPONSE_COUNT))
    responses = [simulate_response(signal, "gaussian", rng) for signal in signals.T]
    return Problem(x, np.column_stack(responses))


def iter_workloads() -> Iterator[Workload]:
    yield from _iter_group_lasso_workloads()
    yield from _iter_multiresponse_workloads()
    yield from _iter_sparse_workloads()


def _iter_group_lasso_workloads() -> Iterator[Workload]:
    for loss, family, r_response in (("ls", "gaussian", "y"), ("logit", "binomial", "2 * y - 1")):
        for n, p, rho, is_untuned, size in GROUP_SHAPES:
            groups = np.arange(p) // size
            yield Workload(
                area="gglasso",
                name=f"{loss}, groups of {size}, {format_shape(n, p, rho, is_untuned)}",
                make_problem=partial(simulate_problem, n, p, rho, family),
                run=partial(_fit_gglasso, groups=groups, loss=loss),
                r_code=f'gglasso(x, {r_response}, (seq_len({p}) - 1) %/% {size} + 1, "{loss}")',
                extract_answer=lambda fit: r.coef(fit).iloc[:, 30],
                r_answer="coef(result)[, 31]",
                tolerance=R_TOLERANCE,
                compute_violation=build_violation_check(family, group_size=size),
                adelie={"family": family, "alpha": 1.0, "group_size": size},
            )
    yield Workload(
        area="gglasso",
        name=f"cv_gglasso, groups of 3, {format_shape(400, 60, 0.4)}",
        make_problem=partial(simulate_problem, 400, 60, 0.4),
        run=lambda problem: r.cv_gglasso(
            problem.x, problem.y, np.arange(60) // 3, foldid=np.arange(400) % 5
        ),
        r_code="cv.gglasso(x, y, rep(1:20, each = 3), foldid = rep_len(1:5, 400))",
        extract_answer=lambda cv: cv.cvm,
        r_answer="result$cvm",
        tolerance=R_TOLERANCE,
    )
    yield Workload(
        area="sqrt_lasso",
        name=f"{format_shape(150, 600, 0.3, True)} (R has none)",
        make_problem=partial(simulate_problem, 150, 600, 0.3),
        run=lambda problem: r.sqrt_lasso(problem.x, problem.y),
        r_code="",
        extract_answer=r.coef,
        r_answer="",
    )


def _fit_gglasso(problem: Problem, groups: np.ndarray, loss: str) -> r.GroupFit:
    return r.gglasso(problem.x, problem.y, groups, loss)


def _iter_multiresponse_workloads() -> Iterator[Workload]:
    for shape in ((4_000, 200, 0.4), (150, 2_000, 0.3)):
        yield _build_glmnet_workload(
            area="mgaussian",
            name=f"{RESPONSE_COUNT} responses, {format_shape(*shape, True)}",
            make_problem=partial(simulate_responses, *shape),
            family="mgaussian",
        )
    for shape in ((2_000, 80, 0.4), (150, 2_000, 0.3)):
        yield _build_glmnet_workload(
            area="multinomial",
            name=f"grouped, 3 classes, {format_shape(*shape)}",
            make_problem=partial(simulate_problem, *shape, "multinomial"),
            family="multinomial",
            type_multinomial="grouped",
        )


def _iter_sparse_workloads() -> Iterator[Workload]:
    common_flags = partial(simulate_flags, density=0.01)
    rare_flags = partial(simulate_flags, density=0.004)
    for family, name, simulate, n, p in (
        ("gaussian", "word counts, {} †", simulate_documents, 2_950, 9_100),
        ("gaussian", "word counts, {}, the slowest draw found", simulate_documents, 3_200, 9_500),
        ("gaussian", "indicators, {} †", common_flags, 20_500, 1_480),
        ("gaussian", "indicators, {} †", rare_flags, 3_400, 8_200),
        ("binomial", "word counts, {} †", simulate_documents, 4_050, 14_800),
        ("binomial", "indicators, {} †", rare_flags, 5_200, 9_300),
    ):
        workload = _build_glmnet_workload(
            area="lasso" if family == "gaussian" else family,
            name="sparse " + name.format(f"{n:,} x {p:,}"),
            make_problem=partial(simulate, n, p, family),
            family=family,
        )
        workload.compute_violation = build_violation_check(family)
        yield workload


def _build_glmnet_workload(
    area: str, name: str, make_problem: Callable[[], Problem], family: str, **options: str
) -> Workload:
    r_options = "".join(f', {key.replace("_", ".")} = "{value}"' for key, value in options.items())
    r_arguments = f'x, y, "{family}"{r_options}'
    # At pyregs' accuracy, R's grouped multinomial takes minutes.
    accurate_r_code = f"glmnet({r_arguments}, {ACCURATE_CONTROL})"
    return Workload(
        area=area,
        name=name,
        make_problem=make_problem,
        run=lambda problem: r.glmnet(problem.x, problem.y, family, **options),
        r_code=f"glmnet({r_arguments})",
        extract_answer=lambda fit: fit.dev_ratio[1:40],
        r_answer="result$dev.ratio[2:40]",
        tolerance=R_TOLERANCE,
        accurate_r_code="" if family == "multinomial" else accurate_r_code,
    )
