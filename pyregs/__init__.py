"""R's regression toolkit for Python. Start with ``demo("state")``."""

from pyregs._base.update import update
from pyregs._core.families import Family
from pyregs._core.family_functions import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    negative_binomial,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from pyregs._core.irls import GlmControl
from pyregs._core.links import Link, make_link, power
from pyregs._data.bases import Basis, PolynomialBasis, SplineBasis, bs, ns, poly, polym
from pyregs._data.construction import cbind, rep, seq
from pyregs._data.contrasts import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    contrasts,
)
from pyregs._data.datasets import data
from pyregs._data.description import FrameSummary, VectorSummary
from pyregs._data.factors import cut, factor, ordered, relevel
from pyregs._data.files import read_csv, read_table
from pyregs._data.indexing import complement, which_max, which_min
from pyregs._data.moments import cor, cov, sd, var
from pyregs._data.transformations import make_names, na_omit, scale
from pyregs._demo import demo
from pyregs._diagnostics.added_variable import avPlot, avPlots
from pyregs._diagnostics.boxcox import BoxCoxProfile, boxcox
from pyregs._diagnostics.collinearity import vif
from pyregs._diagnostics.component_plots import crPlot, crPlots
from pyregs._diagnostics.durbin_watson import dwtest
from pyregs._diagnostics.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    rstandard,
    rstudent,
)
from pyregs._diagnostics.influence_plots import infIndexPlot, influencePlot
from pyregs._diagnostics.influence_tables import (
    Influence,
    InfluenceMeasures,
    InfluenceSummary,
    influence,
    influence_measures,
    lm_influence,
)
from pyregs._diagnostics.outliers import OutlierTest, outlierTest
from pyregs._diagnostics.quantile_plot import qqPlot
from pyregs._diagnostics.residual_plots import residualPlot, residualPlots
from pyregs._diagnostics.termplot import termplot
from pyregs._diagnostics.variance_tests import NcvTest, bptest, ncvTest
from pyregs._display.labeled import AnovaTable
from pyregs._exceptions import (
    ConvergenceError,
    ConvergenceWarning,
    DataError,
    DataWarning,
    FormulaError,
    InferenceWarning,
    RankDeficiencyWarning,
    SeparationWarning,
)
from pyregs._generics import (
    anova,
    coef,
    confint,
    deviance,
    fitted,
    formula,
    nobs,
    plot,
    predict,
    resid,
    residuals,
    summary,
    tidy,
    vcov,
)
from pyregs._graphics.additions import abline, lines, points
from pyregs._graphics.autocorrelation import Autocorrelation, acf
from pyregs._graphics.boxplots import BoxplotStatistics, boxplot
from pyregs._graphics.curves import curve, matplot
from pyregs._graphics.histograms import Histogram, hist
from pyregs._graphics.interaction import interaction_plot
from pyregs._graphics.legends import legend
from pyregs._graphics.parameters import par
from pyregs._graphics.quantiles import halfnorm, qqline, qqnorm
from pyregs._graphics.scatter_matrix import pairs
from pyregs._graphics.smoothing import Coordinates, lowess
from pyregs._inference.aov import AovFit, AovSummary, aov
from pyregs._inference.coefficient_tests import CoefficientTests, coefci, coeftest
from pyregs._inference.comparisons import lrtest, waldtest
from pyregs._inference.ellipse import ellipse
from pyregs._inference.hypothesis import HypothesisTable, linearHypothesis
from pyregs._inference.marginal_anova import Anova
from pyregs._inference.model_tables import ModelTables, model_tables
from pyregs._inference.sandwich import vcovCL, vcovHC
from pyregs._inference.tukey import TukeyComparisons, TukeyHSD
from pyregs._models.linear.accessors import (
    coefficients,
    df_residual,
    fitted_values,
    model_frame,
    model_matrix,
    sigma,
)
from pyregs._models.linear.base import LinearModelFit
from pyregs._models.linear.broom import augment, glance
from pyregs._models.linear.coefficients import confint_default
from pyregs._models.linear.cv_glm import CvGlm, cv_glm
from pyregs._models.linear.glm import glm
from pyregs._models.linear.glm_fit import GlmFit
from pyregs._models.linear.glm_inputs import glm_control
from pyregs._models.linear.glm_nb import GlmNbFit, GlmNbSummary, glm_nb
from pyregs._models.linear.likelihood import AIC, BIC, LogLik, extractAIC, logLik
from pyregs._models.linear.lm import lm
from pyregs._models.linear.lm_fit import LmFit
from pyregs._models.linear.mlm_fit import MlmFit, MlmSummary
from pyregs._models.linear.prediction import Prediction
from pyregs._models.linear.psi import psi_bisquare, psi_hampel, psi_huber
from pyregs._models.linear.rlm import rlm
from pyregs._models.linear.rlm_fit import RlmFit, RlmSummary
from pyregs._models.linear.simulate import simulate
from pyregs._models.linear.sumary import sumary
from pyregs._models.linear.summaries import GlmSummary, LmSummary
from pyregs._models.loess.fit import LoessFit, LoessSummary
from pyregs._models.loess.functions import loess, loess_control
from pyregs._models.penalized.cv_glmnet import cv_glmnet
from pyregs._models.penalized.cv_glmnet_result import GlmnetCrossValidation, RelaxedCrossValidation
from pyregs._models.penalized.glmnet import bigGlm, glmnet, relax_glmnet
from pyregs._models.penalized.glmnet_assessment import (
    Assessment,
    Cindex,
    assess_glmnet,
    glmnet_measures,
)
from pyregs._models.penalized.glmnet_classification import (
    ConfusionTable,
    confusion_glmnet,
    roc_glmnet,
)
from pyregs._models.penalized.glmnet_control import glmnet_control
from pyregs._models.penalized.glmnet_fit import GlmnetFit
from pyregs._models.penalized.group_lasso import cv_gglasso, gglasso, sqrt_lasso
from pyregs._models.penalized.group_lasso_fit import GroupCrossValidation, GroupFit
from pyregs._models.penalized.lars import LarsCrossValidation, cv_lars, lars
from pyregs._models.penalized.lars_fit import LarsFit
from pyregs._models.penalized.one_hot import makeX
from pyregs._models.penalized.ridge import lm_ridge, posterior, select
from pyregs._models.penalized.ridge_fit import RidgeFit
from pyregs._models.penalized.ridge_results import Posterior, RidgeSelection
from pyregs._models.penalized.survival import Surv, SurvivalResponse, stratifySurv
from pyregs._models.penalized.survival_curves import SurvivalCurves, survfit
from pyregs._models.pls.coefplot import coefplot
from pyregs._models.pls.errors import MSEP, RMSEP, ErrorCurve, ErrorCurves, validationplot
from pyregs._models.pls.fit import ComponentsFit
from pyregs._models.pls.functions import pcr, plsr
from pyregs._models.pls.selection import selectNcomp
from pyregs._models.pls.summary import ComponentsSummary
from pyregs._models.pls.validation import ComponentsValidation
from pyregs._models.prcomp import PrcompFit, PrcompSummary, prcomp
from pyregs._models.selection.add_drop import add1, drop1
from pyregs._models.selection.criteria import Criteria, criteria
from pyregs._models.selection.leaps import LeapsResult, leaps
from pyregs._models.selection.regsubsets import regsubsets
from pyregs._models.selection.step import step, stepAIC
from pyregs._models.selection.subsets_fit import SubsetsFit
from pyregs._models.selection.subsets_summary import SubsetsSummary
from pyregs._resampling.bias_variance import BiasVariance, bias_variance
from pyregs._resampling.bootstrap import Boot, boot
from pyregs._resampling.cross_validation import cross_validate
from pyregs._resampling.cv_result import CrossValidation
from pyregs._resampling.intervals import BootIntervals, boot_ci
from pyregs._resampling.selection import BootSelection, boot_selection
from pyregs._stats.classical.chi_squared import chisq_test
from pyregs._stats.classical.correlation import cor_test
from pyregs._stats.classical.fisher import fisher_test
from pyregs._stats.classical.goodness_of_fit import ks_test, shapiro_test
from pyregs._stats.classical.location import kruskal_test, t_test
from pyregs._stats.classical.multiplicity import p_adjust
from pyregs._stats.classical.variance import bartlett_test, var_test
from pyregs._stats.densities import (
    dbeta,
    dbinom,
    dcauchy,
    dchisq,
    dexp,
    dgamma,
    dlnorm,
    dlogis,
    dnorm,
    dpois,
    dunif,
)
from pyregs._stats.densities import df as df
from pyregs._stats.densities import dt as dt
from pyregs._stats.htest import HTest
from pyregs._stats.multivariate import mahalanobis, mvrnorm
from pyregs._stats.probabilities import (
    pbeta,
    pbinom,
    pcauchy,
    pchisq,
    pexp,
    pf,
    pgamma,
    plnorm,
    plogis,
    pnorm,
    ppois,
    pt,
    ptukey,
    punif,
)
from pyregs._stats.quantiles import (
    qbeta,
    qbinom,
    qcauchy,
    qchisq,
    qexp,
    qf,
    qgamma,
    qlnorm,
    qlogis,
    qnorm,
    qpois,
    qt,
    qtukey,
    qunif,
)
from pyregs._stats.random import (
    rbeta,
    rbinom,
    rcauchy,
    rchisq,
    rexp,
    rf,
    rgamma,
    rlnorm,
    rlogis,
    rnbinom,
    rnorm,
    rpois,
    rt,
    runif,
)
from pyregs._stats.sampling import sample
from pyregs._stats.seed import set_seed
from pyregs._stats.transforms import ilogit, inv_logit, logit, ppoints

__version__ = "0.2.0"

# `df` and `dt` are omitted, because users give those names to their own variables.
__all__ = [
    "AIC",
    "BIC",
    "MSEP",
    "RMSEP",
    "Anova",
    "AnovaTable",
    "AovFit",
    "AovSummary",
    "Assessment",
    "Autocorrelation",
    "Basis",
    "BiasVariance",
    "Boot",
    "BootIntervals",
    "BootSelection",
    "BoxCoxProfile",
    "BoxplotStatistics",
    "Cindex",
    "CoefficientTests",
    "ComponentsFit",
    "ComponentsSummary",
    "ComponentsValidation",
    "ConfusionTable",
    "ConvergenceError",
    "ConvergenceWarning",
    "Coordinates",
    "Criteria",
    "CrossValidation",
    "CvGlm",
    "DataError",
    "DataWarning",
    "ErrorCurve",
    "ErrorCurves",
    "Family",
    "FormulaError",
    "FrameSummary",
    "Gamma",
    "GlmControl",
    "GlmFit",
    "GlmNbFit",
    "GlmNbSummary",
    "GlmSummary",
    "GlmnetCrossValidation",
    "GlmnetFit",
    "GroupCrossValidation",
    "GroupFit",
    "HTest",
    "Histogram",
    "HypothesisTable",
    "InferenceWarning",
    "Influence",
    "InfluenceMeasures",
    "InfluenceSummary",
    "LarsCrossValidation",
    "LarsFit",
    "LeapsResult",
    "LinearModelFit",
    "Link",
    "LmFit",
    "LmSummary",
    "LoessFit",
    "LoessSummary",
    "LogLik",
    "MlmFit",
    "MlmSummary",
    "ModelTables",
    "NcvTest",
    "OutlierTest",
    "PolynomialBasis",
    "Posterior",
    "PrcompFit",
    "PrcompSummary",
    "Prediction",
    "RankDeficiencyWarning",
    "RelaxedCrossValidation",
    "RidgeFit",
    "RidgeSelection",
    "RlmFit",
    "RlmSummary",
    "SeparationWarning",
    "SplineBasis",
    "SubsetsFit",
    "SubsetsSummary",
    "Surv",
    "SurvivalCurves",
    "SurvivalResponse",
    "TukeyComparisons",
    "TukeyHSD",
    "VectorSummary",
    "abline",
    "acf",
    "add1",
    "anova",
    "aov",
    "assess_glmnet",
    "augment",
    "avPlot",
    "avPlots",
    "bartlett_test",
    "bias_variance",
    "bigGlm",
    "binomial",
    "boot",
    "boot_ci",
    "boot_selection",
    "boxcox",
    "boxplot",
    "bptest",
    "bs",
    "cbind",
    "chisq_test",
    "coef",
    "coefci",
    "coefficients",
    "coefplot",
    "coeftest",
    "complement",
    "confint",
    "confint_default",
    "confusion_glmnet",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrasts",
    "cooks_distance",
    "cor",
    "cor_test",
    "cov",
    "covratio",
    "crPlot",
    "crPlots",
    "criteria",
    "cross_validate",
    "curve",
    "cut",
    "cv_gglasso",
    "cv_glm",
    "cv_glmnet",
    "cv_lars",
    "data",
    "dbeta",
    "dbinom",
    "dcauchy",
    "dchisq",
    "demo",
    "deviance",
    "dexp",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dgamma",
    "dlnorm",
    "dlogis",
    "dnorm",
    "dpois",
    "drop1",
    "dunif",
    "dwtest",
    "ellipse",
    "extractAIC",
    "factor",
    "fisher_test",
    "fitted",
    "fitted_values",
    "formula",
    "gaussian",
    "gglasso",
    "glance",
    "glm",
    "glm_control",
    "glm_nb",
    "glmnet",
    "glmnet_control",
    "glmnet_measures",
    "halfnorm",
    "hatvalues",
    "hist",
    "ilogit",
    "infIndexPlot",
    "influence",
    "influencePlot",
    "influence_measures",
    "interaction_plot",
    "inv_logit",
    "inverse_gaussian",
    "kruskal_test",
    "ks_test",
    "lars",
    "leaps",
    "legend",
    "linearHypothesis",
    "lines",
    "lm",
    "lm_influence",
    "lm_ridge",
    "loess",
    "loess_control",
    "logLik",
    "logit",
    "lowess",
    "lrtest",
    "mahalanobis",
    "makeX",
    "make_link",
    "make_names",
    "matplot",
    "model_frame",
    "model_matrix",
    "model_tables",
    "mvrnorm",
    "na_omit",
    "ncvTest",
    "negative_binomial",
    "nobs",
    "ns",
    "ordered",
    "outlierTest",
    "p_adjust",
    "pairs",
    "par",
    "pbeta",
    "pbinom",
    "pcauchy",
    "pchisq",
    "pcr",
    "pexp",
    "pf",
    "pgamma",
    "plnorm",
    "plogis",
    "plot",
    "plsr",
    "pnorm",
    "points",
    "poisson",
    "poly",
    "polym",
    "posterior",
    "power",
    "ppoints",
    "ppois",
    "prcomp",
    "predict",
    "psi_bisquare",
    "psi_hampel",
    "psi_huber",
    "pt",
    "ptukey",
    "punif",
    "qbeta",
    "qbinom",
    "qcauchy",
    "qchisq",
    "qexp",
    "qf",
    "qgamma",
    "qlnorm",
    "qlogis",
    "qnorm",
    "qpois",
    "qqPlot",
    "qqline",
    "qqnorm",
    "qt",
    "qtukey",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "qunif",
    "rbeta",
    "rbinom",
    "rcauchy",
    "rchisq",
    "read_csv",
    "read_table",
    "regsubsets",
    "relax_glmnet",
    "relevel",
    "rep",
    "resid",
    "residualPlot",
    "residualPlots",
    "residuals",
    "rexp",
    "rf",
    "rgamma",
    "rlm",
    "rlnorm",
    "rlogis",
    "rnbinom",
    "rnorm",
    "roc_glmnet",
    "rpois",
    "rstandard",
    "rstudent",
    "rt",
    "runif",
    "sample",
    "scale",
    "sd",
    "select",
    "selectNcomp",
    "seq",
    "set_seed",
    "shapiro_test",
    "sigma",
    "simulate",
    "sqrt_lasso",
    "step",
    "stepAIC",
    "stratifySurv",
    "sumary",
    "summary",
    "survfit",
    "t_test",
    "termplot",
    "tidy",
    "update",
    "validationplot",
    "var",
    "var_test",
    "vcov",
    "vcovCL",
    "vcovHC",
    "vif",
    "waldtest",
    "which_max",
    "which_min",
]
