"""Linear models by least squares."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from pyregs._base.call import capture_call
from pyregs._design.from_formula import build_formula_design
from pyregs._design.model_frame import build_model_frame
from pyregs._design.response import build_numeric_response
from pyregs._frames.values import Matrix
from pyregs._models.linear.base import check_rank
from pyregs._models.linear.lm_fit import LmFit, solve_design
from pyregs._models.linear.mlm_fit import MlmFit, fit_each_response
from pyregs._typing import DataLike, RowValues
from pyregs._validation import check_option

__all__ = ["lm"]

type Contrasts = Mapping[str, str | Callable[..., pd.DataFrame] | np.ndarray | pd.DataFrame]
"""For each factor, the name of a contrast function, the function, or a matrix."""


def lm(
    formula: str,
    data: DataLike | None = None,
    subset: RowValues | None = None,
    weights: RowValues | None = None,
    na_action: str | None = None,
    method: Literal["qr"] = "qr",
    model: bool = True,
    x: bool = False,
    y: bool = False,
    qr: bool = True,
    singular_ok: bool = True,
    contrasts: Contrasts | None = None,
    offset: RowValues | None = None,
) -> LmFit | MlmFit:
    """Fit a linear model, as R's ``lm``.

    It minimizes Σ wᵢ (yᵢ − offsetᵢ − xᵢ′β)² by QR. Unlike R, it keeps a column unless rounding
    error could explain it, so timestamps and high raw powers are not aliased.

    Parameters
    ----------
    formula : str
        An R formula. Names that `data` lacks are looked up in the caller's variables.
        ``cbind(a, b) ~ x`` fits several responses.
    data : DataFrame or dict, optional
        A pandas or polars DataFrame, or a dict of columns.
    subset : str or array_like, optional
        A mask, indices from 0 (repeats allowed), a condition such as ``"Year < 2005"``, or row
        labels as a pandas Index.
    weights : str or array_like, optional
        A number for each row, or an expression such as ``"1/x^2"``.
    na_action : str, optional
        ``"omit"`` (the default), ``"exclude"`` to pad results for dropped rows, or ``"fail"``.
    method, model, x, y, qr : str or bool, optional
        Have no effect. The fields `model`, `x` and `y` are always available.
    singular_ok : bool, optional
        If False, an aliased column is an error.
    contrasts : dict, optional
        For each factor, a name such as ``"contr.sum"``, a function or a matrix.
    offset : str or array_like, optional
        A number for each row, or an expression, that is added to the linear predictor.

    Returns
    -------
    LmFit or MlmFit
        An `MlmFit` if there are several responses.

    See Also
    --------
    glm : Generalized linear models.
    rlm : Robust linear models.

    Examples
    --------
    >>> fit = lm("Life.Exp ~ Murder + HS.Grad", data("state.x77"))
    >>> coef(fit).round(4)
    (Intercept)      Murder     HS.Grad
        70.2971     -0.2371      0.0439
    >>> round(summary(fit).r_squared, 4)
    0.6628
    """
    call, scope = capture_call(lm, locals())
    check_option("method", method, ("qr",))
    frame = build_model_frame(formula, data, scope, subset, weights, offset, na_action)
    design = build_formula_design(frame, contrasts=contrasts)
    if isinstance(design.y, Matrix) and len(design.y.names) > 1:
        multivariate_fit = fit_each_response(call, design)
        check_rank(next(iter(multivariate_fit.fits.values())), singular_ok)
        return multivariate_fit
    response = build_numeric_response(design)
    fit = LmFit(call, design, response, solve_design(design, response))
    check_rank(fit, singular_ok)
    return fit
