"""The short summary of Faraway's textbooks."""

from pyregs._display.blocks import format_coefficients
from pyregs._display.report import Block
from pyregs._models.linear.base import LinearModelFit, check_linear_fit
from pyregs._models.linear.glm_fit import GlmFit
from pyregs._models.linear.lm_fit import LmFit
from pyregs._models.linear.summaries import GlmSummary, LmSummary
from pyregs._numbers import format_number

__all__ = ["sumary"]


def _format_rounded(value: float) -> str:
    """Format with 5 decimals, unless R prefers scientific notation."""
    text = format_number(round(value, 5))
    return text if "e" in text else f"{value:.5f}"


class _ShortLmSummary(LmSummary):
    def _build_blocks(self) -> list[Block]:
        rank, residual_df, _ = self.df
        return [
            *format_coefficients(self.coefficients, digits=5, has_stars=False),
            f"\nn = {rank + residual_df}, p = {rank}, Residual SE = {_format_rounded(self.sigma)}, "
            f"R-Squared = {round(self.r_squared, 2):g}",
        ]


class _ShortGlmSummary(GlmSummary):
    def _build_blocks(self) -> list[Block]:
        rank, residual_df, _ = self.df
        difference = self.null_deviance - self.deviance
        lines = [
            f"n = {rank + residual_df} p = {rank}",
            f"Deviance = {_format_rounded(self.deviance)} "
            f"Null Deviance = {_format_rounded(self.null_deviance)} "
            f"(Difference = {_format_rounded(difference)})",
        ]
        if self.dispersion != 1:
            lines.insert(0, f"Dispersion parameter = {_format_rounded(self.dispersion)}")
        table = format_coefficients(self.coefficients, digits=5, has_stars=False)
        return [*table, "\n" + "\n".join(lines)]


def sumary(fit: LinearModelFit, dispersion: float | None = None) -> LmSummary | GlmSummary:
    """Return a summary with a short printout, as faraway's ``sumary``.

    Parameters
    ----------
    fit : LinearModelFit
        A fit from `lm`, `glm` or `glm_nb`.
    dispersion : float, optional
        For a glm, a known dispersion.

    Returns
    -------
    LmSummary or GlmSummary
        It has the fields of `summary`.

    See Also
    --------
    summary : The full printout.

    Examples
    --------
    >>> sumary(lm("mpg ~ wt", data("mtcars")))
                Estimate Std. Error t value  Pr(>|t|)
    (Intercept)  37.2851     1.8776  19.858 < 2.2e-16
    wt           -5.3445     0.5591  -9.559 1.294e-10
    <BLANKLINE>
    n = 32, p = 2, Residual SE = 3.04588, R-Squared = 0.75
    """
    if not check_linear_fit(fit, "sumary").is_maximum_likelihood:
        raise TypeError("sumary does not apply to a fit from rlm. Use summary.")
    if isinstance(fit, GlmFit):
        return _ShortGlmSummary(**vars(GlmFit.summary(fit, dispersion)))
    if dispersion is not None:
        raise ValueError("dispersion applies only to a glm.")
    assert isinstance(fit, LmFit)
    return _ShortLmSummary(**vars(LmFit.summary(fit)))
