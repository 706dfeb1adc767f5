"""R's family functions, and the lookup that turns a `family` argument into a `Family`."""

from collections.abc import Callable
from typing import Literal

from pyregs._core import families
from pyregs._core.families import Family
from pyregs._core.links import LINKS, Link, make_link
from pyregs._core.variances import VARIANCES, NegativeBinomialVariance
from pyregs._validation import check_option, check_scalar, format_items

__all__ = [
    "Gamma",
    "binomial",
    "gaussian",
    "inverse_gaussian",
    "negative_binomial",
    "poisson",
    "quasi",
    "quasibinomial",
    "quasipoisson",
]

type FamilyLike = str | Family | Callable[[], Family]
"""What `family=` accepts: ``"binomial"``, ``binomial`` or ``binomial("probit")``."""


def _resolve_link(link: str | Link, family_name: str, is_probability: bool = False) -> Link:
    """Return `link`. A name must suit the family; a `Link` object is accepted as it is."""
    if isinstance(link, Link):
        return link
    names = [
        name
        for name, candidate in LINKS.items()
        if (candidate.is_for_probabilities if is_probability else candidate.is_for_unbounded_means)
    ]
    if isinstance(link, str) and link in LINKS and link not in names:
        raise ValueError(
            f"The link {link!r} is not available for the {family_name} family. Use one of "
            f"{format_items(names)}, or pass link=make_link({link!r}) to override this check."
        )
    return LINKS[check_option("link", link, names)]


def gaussian(link: str | Link = "identity") -> Family:
    """Return the normal family, with constant variance, as R's ``gaussian``.

    Parameters
    ----------
    link : str or Link, optional
        ``"identity"``, ``"log"``, ``"sqrt"``, ``"inverse"``, ``"1/mu^2"``, or a `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    Gamma : A variance that grows with the mean.

    Examples
    --------
    >>> gaussian("log").link
    'log'
    """
    link = _resolve_link(link, "gaussian")
    return families.GaussianFamily("gaussian", link, VARIANCES["constant"])


def binomial(link: str | Link = "logit") -> Family:
    """Return the binomial family, with variance mu (1 - mu), as R's ``binomial``.

    Parameters
    ----------
    link : str or Link, optional
        ``"logit"``, ``"probit"``, ``"cauchit"``, ``"cloglog"``, ``"log"``, ``"identity"``, or a
        `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    quasibinomial : The same, with an estimated dispersion.

    Examples
    --------
    >>> float(binomial("probit").linkinv(0))
    0.5
    """
    link = _resolve_link(link, "binomial", is_probability=True)
    return families.BinomialFamily("binomial", link, VARIANCES["mu(1-mu)"])


def quasibinomial(link: str | Link = "logit") -> Family:
    """Return the binomial family with an estimated dispersion, as R's ``quasibinomial``.

    Parameters
    ----------
    link : str or Link, optional
        ``"logit"``, ``"probit"``, ``"cauchit"``, ``"cloglog"``, ``"log"``, ``"identity"``, or a
        `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    binomial : The same, with a dispersion of 1.

    Examples
    --------
    >>> quasibinomial().dispersion
    nan
    """
    link = _resolve_link(link, "quasibinomial", is_probability=True)
    return families.QuasibinomialFamily("quasibinomial", link, VARIANCES["mu(1-mu)"])


def poisson(link: str | Link = "log") -> Family:
    """Return the Poisson family, with variance mu, as R's ``poisson``.

    Parameters
    ----------
    link : str or Link, optional
        ``"identity"``, ``"log"``, ``"sqrt"``, ``"inverse"``, ``"1/mu^2"``, or a `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    quasipoisson, negative_binomial : Families for overdispersed counts.

    Examples
    --------
    >>> poisson().link
    'log'
    """
    link = _resolve_link(link, "poisson")
    return families.PoissonFamily("poisson", link, VARIANCES["mu"])


def quasipoisson(link: str | Link = "log") -> Family:
    """Return the Poisson family with an estimated dispersion, as R's ``quasipoisson``.

    Parameters
    ----------
    link : str or Link, optional
        ``"identity"``, ``"log"``, ``"sqrt"``, ``"inverse"``, ``"1/mu^2"``, or a `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    poisson : The same, with a dispersion of 1.

    Examples
    --------
    >>> quasipoisson().dispersion
    nan
    """
    link = _resolve_link(link, "quasipoisson")
    return families.QuasipoissonFamily("quasipoisson", link, VARIANCES["mu"])


def Gamma(link: str | Link = "inverse") -> Family:
    """Return the gamma family, with variance mu², as R's ``Gamma``.

    Parameters
    ----------
    link : str or Link, optional
        ``"identity"``, ``"log"``, ``"sqrt"``, ``"inverse"``, ``"1/mu^2"``, or a `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    inverse_gaussian : The family with variance mu³.

    Examples
    --------
    >>> Gamma("log").variance(3.0)
    9.0
    """
    link = _resolve_link(link, "Gamma")
    return families.GammaFamily("Gamma", link, VARIANCES["mu^2"])


def inverse_gaussian(link: str | Link = "1/mu^2") -> Family:
    """Return the inverse Gaussian family, with variance mu³, as R's ``inverse.gaussian``.

    Parameters
    ----------
    link : str or Link, optional
        ``"identity"``, ``"log"``, ``"sqrt"``, ``"inverse"``, ``"1/mu^2"``, or a `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    Gamma : The family with variance mu².

    Examples
    --------
    >>> inverse_gaussian().link
    '1/mu^2'
    """
    link = _resolve_link(link, "inverse.gaussian")
    return families.InverseGaussianFamily("inverse.gaussian", link, VARIANCES["mu^3"])


def quasi(
    link: str | Link = "identity",
    variance: Literal["constant", "mu(1-mu)", "mu", "mu^2", "mu^3"] = "constant",
) -> Family:
    """Return the quasi-likelihood family of a link and a variance function, as R's ``quasi``.

    Parameters
    ----------
    link : str or Link, optional
        Any name that `make_link` accepts, or a `Link`.
    variance : str, optional
        The variance as a function of the mean, up to the dispersion.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    power : A power link.

    Examples
    --------
    >>> quasi(link="log", variance="mu^2").variance(3.0)
    9.0
    """
    link = link if isinstance(link, Link) else make_link(link)
    name = variance.replace(" ", "") if isinstance(variance, str) else variance
    return Family("quasi", link, VARIANCES[check_option("variance", name, tuple(VARIANCES))])


def negative_binomial(theta: float, link: str | Link = "log") -> Family:
    """Return the family with variance mu + mu² / `theta`, as MASS's ``negative.binomial``.

    Parameters
    ----------
    theta : float
        The known shape parameter, which is positive.
    link : str or Link, optional
        ``"identity"``, ``"log"``, ``"sqrt"``, ``"inverse"``, ``"1/mu^2"``, or a `Link`.

    Returns
    -------
    Family
        The `family` argument of `glm` and `glmnet`.

    See Also
    --------
    glm_nb : Estimates `theta`.

    Examples
    --------
    >>> negative_binomial(2).family
    'Negative Binomial(2)'
    """
    theta = check_scalar("theta", theta, 0, inclusive=False)
    return families.NegativeBinomialFamily(
        f"Negative Binomial({round(theta, 4):.15g})",
        _resolve_link(link, "negative binomial"),
        NegativeBinomialVariance(theta),
    )


_FAMILY_FUNCTIONS: frozendict[str, Callable[[], Family]] = frozendict(
    {
        "gaussian": gaussian,
        "binomial": binomial,
        "poisson": poisson,
        "Gamma": Gamma,
        "inverse.gaussian": inverse_gaussian,
        "quasibinomial": quasibinomial,
        "quasipoisson": quasipoisson,
        "quasi": quasi,
    }
)


def resolve_family(family: FamilyLike) -> Family:
    """Return the `Family` for a name or its unique prefix, a family function, or an object."""
    if isinstance(family, Family):
        return family
    if isinstance(family, str):
        name = family.replace("_", ".")
        if name != "negative.binomial":
            return _FAMILY_FUNCTIONS[check_option("family", name, tuple(_FAMILY_FUNCTIONS))]()
    if isinstance(family, str) or family is negative_binomial:
        raise ValueError(
            "The negative binomial family needs theta. Pass family=negative_binomial(theta), or "
            "estimate theta with glm_nb."
        )
    result = family() if callable(family) else family
    if not isinstance(result, Family):
        raise TypeError(
            "family must be a name such as 'binomial', a family function, or a Family, not "
            f"{type(family).__name__}."
        )
    return result
