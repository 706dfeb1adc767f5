source("tests/reference/record.R")
suppressMessages({library(car); library(lmtest); library(sandwich)})
pdf(NULL)
d <- transform(mtcars, g = factor(cyl), h = factor(am), double_wt = 2 * wt,
               partial_hp = replace(hp, 3, NA))

fits <- list(
  plain = lm(mpg ~ wt + hp + g, d),
  interaction = lm(mpg ~ g * h + wt * h, d),
  awkward = lm(mpg ~ wt + double_wt + partial_hp + g + offset(qsec / 4), d, weights = gear),
  excluded = lm(mpg ~ wt + partial_hp, d, na.action = na.exclude),
  `no intercept` = lm(mpg ~ 0 + g + wt, d),
  stepped = step(lm(mpg ~ wt + qsec + h + drat + vs, d), trace = 0),
  poisson = glm(carb ~ wt * h + g + offset(log(gear)), poisson, d),
  binomial = glm(cbind(carb, gear) ~ wt + g, binomial("probit"), d),
  Gamma = glm(mpg ~ wt + partial_hp + g, Gamma, d, weights = gear),
  quasipoisson = glm(carb ~ wt + g, quasipoisson, d),
  `inverse gaussian` = glm(mpg ~ wt + g, inverse.gaussian("log"), d),
  gaussian = glm(mpg ~ wt + g, gaussian, d),
  glm_nb = glm.nb(hp ~ wt + g, d),
  rlm = rlm(mpg ~ wt + g, d, acc = 1e-10, maxit = 100)
)
linear <- names(fits)[1:6]
generalized <- names(fits)[7:13]
# R's residual tests ignore an offset, and mishandle weights.
unweighted <- c("plain", "interaction", "excluded", "stepped")

# `compute` returns a list of the numbers for one fit.
record <- function(topic, names, compute) {
  for (name in names) {
    invisible(capture.output(parts <- suppressMessages(compute(fits[[name]]))))
    do.call(numbers, c(paste0(topic, ": ", name), unname(parts)))
  }
}
get_first_rows <- function(values) head(as.matrix(values), 4)

record("deletion", names(fits), function(m) {
  i <- lm.influence(m)
  lapply(list(hatvalues(m), rstudent(m), dffits(m), dfbeta(m)[, 1:2], dfbetas(m)[, 1:2], i$sigma,
              i$wt.res), get_first_rows)
})
record("standardized", c(linear, generalized), function(m) {
  other <- rstandard(m, type = if (inherits(m, "glm")) "pearson" else "predictive")
  lapply(list(rstandard(m), other, cooks.distance(m), covratio(m)), get_first_rows)
})
record("measures", c(linear, generalized), function(m) {
  measures <- influence.measures(m)
  list(measures$infmat[3, ], colSums(measures$is.inf, na.rm = TRUE))
})
record("vif", setdiff(names(fits), "awkward"), function(m) list(vif(m)))
record("vif by predictor", "interaction", function(m) list(vif(m, type = "predictor")[1:3]))
record("outlierTest", names(fits), function(m) outlierTest(m, Inf, 3)[1:3])

record("vcovHC", names(fits), function(m) {
  types <- c("const", "HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5")
  c(lapply(types, function(type) vcovHC(m, type)[2, 1:2]), list(vcovHC(m, sandwich = FALSE)[2, ]))
})
record("vcovCL", names(fits), function(m) lapply(list(
  vcovCL(m, d$carb), vcovCL(m, d$carb, "HC1", cadjust = FALSE), vcovCL(m, d[c("carb", "gear")]),
  vcovCL(m, d[c("carb", "gear")], multi0 = TRUE), vcovCL(m, d[c("carb", "gear")], fix = TRUE)
), function(v) v[2, 1:2]))
# With unequal working weights, sandwich's HC3 is not the jackknife.
record("vcovCL with leverage", c(unweighted, "no intercept", "gaussian"), function(m) {
  lapply(c("HC2", "HC3"), function(type) vcovCL(m, rep(1:8, 4), type)[2, 1:2])
})
record("coeftest", names(fits), function(m) {
  list(coeftest(m)[2, ], coeftest(m, vcovHC, type = "HC1")[2, ], coefci(m, 2, 0.9, vcovHC))
})
record("linearHypothesis", names(fits), function(m) {
  list(linearHypothesis(m, "2 * wt = -1", singular.ok = TRUE),
       linearHypothesis(m, "wt", vcov. = vcovHC(m), singular.ok = TRUE))
})
# lmtest cannot refit these without the variable that has a missing value.
comparable <- setdiff(c(linear, generalized), c("awkward", "no intercept"))
record("waldtest", comparable, function(m) {
  list(waldtest(m, length(labels(terms(m))), vcov = vcovHC), waldtest(m, test = "Chisq"))
})
record("lrtest", setdiff(comparable, "quasipoisson"), function(m) list(lrtest(m)))
# car cannot compare the models of an aliased fit that has dropped a row.
fits$aliased <- lm(mpg ~ wt + double_wt + g * h + offset(qsec / 4), d, weights = gear)
record("Anova", setdiff(names(fits), "awkward"), function(m) {
  list(Anova(m), Anova(m, type = 3, singular.ok = TRUE))
})
record("Anova with vcov", setdiff(linear, "awkward"), function(m) {
  list(Anova(m, white.adjust = "hc1"), Anova(m, type = 3, vcov. = vcovHC(m)))
})
record("Anova of a glm", generalized, function(m) {
  list(Anova(m, test.statistic = "Wald"), Anova(m, test.statistic = "F"),
       Anova(m, type = 3, test.statistic = "F", error.estimate = "deviance"))
})

record("variance tests", unweighted, function(m) {
  c(bptest(m)[1:2], bptest(m, studentize = FALSE)[c(1, 4)], ncvTest(m)[3:5], ncvTest(m, ~ qsec + g)[3:5])
})
record("weighted ncvTest", c("rlm", "awkward", "no intercept"), function(m) ncvTest(m)[3:5])
record("dwtest", c(unweighted, "no intercept"), function(m) {
  c(dwtest(m, iterations = 500)[c(1, 4)], dwtest(m, alternative = "less", exact = FALSE)[4])
})
numbers("dwtest ordered", dwtest(mpg ~ wt, ~ qsec, "two.sided", 500, data = d)$p.value)
numbers("dwtest small tail", dwtest(lm(Employed ~ Unemployed, longley), iterations = 500)$p.value)
numbers("bptest varformula", bptest(mpg ~ wt, ~ qsec + g, data = d)$statistic)
record("boxcox", c(unweighted, "no intercept"), function(m) {
  list(boxcox(m, c(-1, 0, 0.01, 2), FALSE)$y, boxcox(m)$y[c(2, 50, 99)])
})

record("avPlot", c("plain", "interaction", "excluded", "Gamma", "quasipoisson"), function(m) {
  list(get_first_rows(avPlot(m, "wt")))
})
record("crPlot", c("plain", "excluded", "no intercept", "binomial", "Gamma"), function(m) {
  list(get_first_rows(crPlot(m, "wt")))
})
numbers("crPlot quadratic", get_first_rows(crPlot(fits$plain, "wt", order = 2)))
record("residualPlots", c(unweighted, "no intercept", "poisson", "binomial"), function(m) {
  list(residualPlots(m))
})
# Two rows of the fit with interactions tie in leverage.
record("influencePlot", c(linear[-2], generalized), function(m) list(influencePlot(m)))
record("qqPlot", c("plain", "excluded"), function(m) {
  set.seed(1)
  list(qqPlot(m) - 1, runif(1))
})
numbers("qqPlot vector", qqPlot(d$qsec, "chisq", df = 3, id = list(n = 3)) - 1)
record("termplot", c("plain", "no intercept", "binomial"), function(m) {
  list(get_first_rows(termplot(m, plot = FALSE, se = TRUE)$wt))
})
curved <- termplot(lm(mpg ~ log(wt) + poly(qsec, 2), d), plot = FALSE)
numbers("termplot inputs", get_first_rows(curved$wt), get_first_rows(curved$qsec))

plain <- fits$plain
poisson_fit <- fits$poisson
small <- lm(mpg ~ wt + g, d[c(1:8, 16), ])
unbalanced <- aov(mpg ~ g * h, d)
aliased <- aov(mpg ~ g + wt + double_wt + partial_hp, d)
balanced <- aov(breaks ~ wool * tension, warpbreaks)
printouts <- alist(
  aov = unbalanced,
  `aov aliased` = aliased,
  `aov balanced` = aov(yield ~ N * P, npk, contrasts = list(N = "contr.sum", P = "contr.sum")),
  `aov summary` = summary(aliased, intercept = TRUE),
  `aov split` = summary(balanced, split = list(tension = list(L = 1, Q = 2))),
  `aov saturated` = summary(aov(breaks ~ wool * tension, warpbreaks[seq(1, 54, 9), ])),
  TukeyHSD = TukeyHSD(balanced, 2:3, TRUE),
  `effects unbalanced` = model.tables(unbalanced),
  `means unbalanced` = model.tables(aov(hp ~ g * h, d), "means"),
  `effects balanced` = model.tables(balanced, se = TRUE),
  `means balanced` = model.tables(balanced, "means", se = TRUE),
  `means of three factors` = model.tables(aov(yield ~ N * P * K, npk), "means", cterms = "N:P:K"),
  Anova = Anova(plain, type = 3),
  `Anova aliased` = Anova(fits$aliased),
  `Anova F` = Anova(poisson_fit, test.statistic = "F"),
  linearHypothesis = linearHypothesis(plain, c("-wt = 2*hp - 1", "g6 + 0.5 g8")),
  `linearHypothesis with vcov` = linearHypothesis(plain, c(1, -1, 0, 0, 3), 2, white.adjust = TRUE),
  `linearHypothesis verbose` = linearHypothesis(plain, c("wt - 2*hp=3", "g6"), verbose = TRUE),
  `linearHypothesis verbose scalar` = linearHypothesis(plain, "wt = 2*hp + 3", verbose = TRUE),
  boxcox = MASS::boxcox(plain, plotit = FALSE),
  coeftest = coeftest(fits$awkward),
  `coeftest z` = coeftest(poisson_fit, vcovHC),
  waldtest = waldtest(plain, "g", . ~ . - hp),
  lrtest = lrtest(plain, "g"),
  dwtest = dwtest(plain),
  ncvTest = ncvTest(plain, ~ wt + g),
  outlierTest = outlierTest(plain),
  `outlierTest significant` = outlierTest(plain, 2),
  influence_measures = influence.measures(small),
  `influence summary` = invisible(summary(influence.measures(small))),
  residualPlots = invisible(residualPlots(plain))
)
for (name in names(printouts)) printout(paste("printout:", name), eval(printouts[[name]]))

numbers("vcovHC default rlm", vcovHC(rlm(mpg ~ wt, d)))
partial <- resid(glm(carb ~ wt + hp, poisson, d), "partial")[, "wt"]
smoother <- loess(partial ~ wt, d, span = 0.8, degree = 1, family = "symmetric")
numbers("smoother", predict(smoother, seq(min(d$wt), max(d$wt), length = 50))[c(1, 20, 50)])
numbers("TukeyHSD empty cell", TukeyHSD(aov(mpg ~ g * factor(gear), d), conf.level = 0.9)[[3]][1:9, ])
numbers("TukeyHSD covariate", TukeyHSD(aov(mpg ~ g + wt + h, d), "h")$h)
answers[["long names"]] <- c("ShelveLocGood", "ShelveLocMedium", "Speciesversicolor", "HS.Grad",
                             "Speciesvirginica", "poly(x, 2)1", "poly(x, 2)2", "I(x * y + zed)",
                             "log(income)", "aeiouae", "`my var x`", "a b", "ab cde")
answers[["abbreviations"]] <- unname(abbreviate(answers[["long names"]]))
record("ellipse", c(linear, generalized), function(m) {
  # R takes the radius of glm.nb from the F distribution, though its dispersion is fixed at 1.
  if (inherits(m, "negbin")) {
    return(list(ellipse::ellipse(m, which = 1:2, t = sqrt(qchisq(0.9, 2)), npoints = 6)))
  }
  list(ellipse::ellipse(m, which = 1:2, level = 0.9, npoints = 6))
})
numbers("ellipse of a matrix", ellipse::ellipse(cov(d[1:3]), which = c(1, 3), npoints = 6))
save_answers("inference")
