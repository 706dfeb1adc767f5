"""The one lookup of glmnet's `family`: its response, its loss, its solver and its metrics."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyregs._base.response_model import (
    BINOMIAL_MODEL,
    GAUSSIAN_MODEL,
    POISSON_MODEL,
    BinaryModel,
    CoxModel,
    GlmModel,
    MultiGaussianModel,
    MultinomialModel,
    ResponseModel,
)
from pyregs._core.elastic_net.problem import ElasticNetResult
from pyregs._core.families import Family
from pyregs._core.family_functions import FamilyLike, resolve_family
from pyregs._core.group_lasso.multiresponse import fit_multiresponse_path
from pyregs._core.losses.base import Loss
from pyregs._core.losses.canonical import (
    BinomialLoss,
    GaussianLoss,
    MultiGaussianLoss,
    MultinomialLoss,
    PoissonLoss,
)
from pyregs._core.losses.cox import CoxLoss, CoxTies
from pyregs._core.losses.family import FamilyLoss
from pyregs._design.design import Design
from pyregs._design.response import Response
from pyregs._models.penalized import responses
from pyregs._validation import check_option

FAMILY_NAMES = ("gaussian", "binomial", "poisson", "multinomial", "cox", "mgaussian")


@dataclass(frozen=True)
class FamilyOptions:
    """The arguments of `glmnet` that select a variant of a family."""

    cox_ties: CoxTies = "breslow"
    is_grouped_multinomial: bool = False
    standardize_response: bool = False
    is_lasso: bool = True
    has_formula: bool = False


@dataclass(frozen=True)
class GlmnetFamily:
    """Everything that depends on the argument `family`."""

    response_model: ResponseModel
    build_response: Callable[[Design, np.ndarray | None], Response]
    make_loss: Callable[[np.ndarray, np.ndarray | None], Loss]
    check_estimable: Callable[[Response], Response] | None = None
    has_sweeps: bool = False
    """Whether `thresh` selects R's coordinate descent."""
    fit_grouped_path: Callable[..., ElasticNetResult] | None = None
    """Replaces the elastic-net solver, where the K slopes of a column form a group."""
    standardizes_response: bool = False
    zero_limit_disables_fdev: bool = True
    """R applies this rule to a family that is given by name, but not to a family object."""

    @property
    def is_grouped(self) -> bool:
        return self.fit_grouped_path is not None


def resolve_glmnet_family(family: FamilyLike, options: FamilyOptions) -> GlmnetFamily:
    """Look up one of FAMILY_NAMES, or anything that `glm` takes as a family."""
    if not isinstance(family, str):
        return _wrap_family_object(resolve_family(family), options)
    try:
        name = check_option("family", family, FAMILY_NAMES)
    except ValueError as error:
        try:
            return _wrap_family_object(resolve_family(family), options)
        except ValueError:
            raise ValueError(
                f"{error} A family object, such as Gamma('log'), also works."
            ) from None
    return _build_named_family(name, options)


def check_same_family(fitted: GlmnetFamily, family: FamilyLike | None) -> None:
    """Raise if the argument `family` is given, and is not the family of the fit."""
    if family is None:
        return
    model = resolve_glmnet_family(family, FamilyOptions()).response_model
    if model.name != fitted.response_model.name:
        raise ValueError(f"family is {model.name}, but the fit is {fitted.response_model.name}.")


def _build_named_family(name: str, options: FamilyOptions) -> GlmnetFamily:
    match name:
        case "gaussian":
            build = partial(responses.build_family_response, family=GAUSSIAN_MODEL.family)
            return GlmnetFamily(GAUSSIAN_MODEL, build, GaussianLoss, has_sweeps=True)
        case "binomial":
            return GlmnetFamily(
                BINOMIAL_MODEL,
                partial(responses.build_two_class_response, is_success_first=options.has_formula),
                BinomialLoss,
                responses.check_classes_present,
                has_sweeps=True,
            )
        case "poisson":
            return GlmnetFamily(
                POISSON_MODEL,
                partial(responses.build_family_response, family=POISSON_MODEL.family),
                PoissonLoss,
                responses.check_counts_present,
                has_sweeps=True,
            )
        case "multinomial":
            return GlmnetFamily(
                MultinomialModel(),
                responses.build_multinomial_response,
                MultinomialLoss,
                responses.check_classes_present,
                fit_grouped_path=fit_multiresponse_path if options.is_grouped_multinomial else None,
            )
        case "cox":
            return GlmnetFamily(
                CoxModel(options.cox_ties),
                responses.build_survival_response,
                partial(CoxLoss, ties=options.cox_ties),
                responses.check_events_present,
            )
    return GlmnetFamily(
        MultiGaussianModel(),
        responses.build_multiple_response,
        MultiGaussianLoss,
        fit_grouped_path=partial(
            fit_multiresponse_path, standardize_response=options.standardize_response
        ),
        standardizes_response=options.standardize_response,
    )


def _wrap_family_object(family: Family, options: FamilyOptions) -> GlmnetFamily:
    faster_losses = {BINOMIAL_MODEL.family: BinomialLoss, POISSON_MODEL.family: PoissonLoss}
    if options.is_lasso:
        # The solver divides the ridge term of a GaussianLoss by the standard deviation of y.
        faster_losses[GAUSSIAN_MODEL.family] = GaussianLoss
    make_loss = faster_losses.get(family) or partial(FamilyLoss, family=family)
    build = partial(responses.build_family_response, family=family)
    model: ResponseModel
    check: Callable[[Response], Response] | None
    if family.has_proportion_response:
        model = BinaryModel(family, GlmModel.deviance_title, min_probability=0, error_factor=1)
        check = responses.check_classes_present
    else:
        model = GlmModel(family)
        check = responses.check_counts_present if family.response_range[0] == 0 else None
    return GlmnetFamily(model, build, make_loss, check, zero_limit_disables_fdev=False)
