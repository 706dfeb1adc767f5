# Every family and link against every generic, with weights and an offset.
source("tests/reference/record.R")
set.seed(1)
n <- 60
d <- data.frame(x = rnorm(n), z = rnorm(n), u = rnorm(n), g = rep(c("a", "b", "c"), n / 3), w = rep(1:2, n / 2))
signal <- exp(0.15 * d$x + 0.15 * (d$g == "b"))
d$positive <- 4 * signal * rgamma(n, 20, 20)
d$count <- rpois(n, 12 * signal)
d$success <- rbinom(n, 30, 0.3 * signal)
d$failure <- 30 - d$success
d$proportion <- d$success / 30

cases <- list()
add_cases <- function(name, response, constructor, links) {
  for (link in links) cases[[paste(name, link)]] <<- list(response, do.call(constructor, list(link = link)))
}
probability_links <- c("logit", "probit", "cauchit", "cloglog", "log", "identity")
add_cases("gaussian", "positive", gaussian, c("identity", "log", "inverse"))
add_cases("binomial", "cbind(success, failure)", binomial, probability_links)
add_cases("quasibinomial", "cbind(success, failure)", quasibinomial, probability_links)
add_cases("poisson", "count", poisson, c("log", "identity", "sqrt"))
add_cases("quasipoisson", "count", quasipoisson, c("log", "identity", "sqrt"))
add_cases("Gamma", "positive", Gamma, c("inverse", "identity", "log"))
add_cases("inverse_gaussian", "positive", inverse.gaussian, c("1/mu^2", "inverse", "identity", "log"))
add_cases("negative_binomial", "count", function(link) do.call(negative.binomial, list(5, link)), c("log", "identity", "sqrt"))
cases[["quasi constant"]] <- list("positive", quasi("sqrt", "constant"))
cases[["quasi mu(1-mu)"]] <- list("proportion", quasi("logit", "mu(1-mu)"))
cases[["quasi mu"]] <- list("count", quasi(power(1 / 3), "mu"))
cases[["quasi mu^2"]] <- list("positive", quasi("log", "mu^2"))
cases[["quasi mu^3"]] <- list("positive", quasi("inverse", "mu^3"))

for (name in names(cases)) {
  response <- cases[[name]][[1]]
  family <- cases[[name]][[2]]
  # The offset is on the scale of the link.
  level <- if (response %in% c("positive", "count")) mean(d[[response]]) else 0.3
  d$o <- 0.03 * family$linkfun(level) * sin(seq_len(n))
  fit <- glm(as.formula(paste(response, "~ x + g + z + offset(o)")), family, d, weights = w)
  fit$call$formula <- formula(fit)
  record <- function(generic, ...) {
    numbers(paste(name, generic), ...)
    answers[[paste(name, generic)]] <<- signif(answers[[paste(name, generic)]], 8)
  }
  record("summary", coef(summary(fit))[c(1, 5), ], summary(fit)$dispersion, deviance(fit), fit$null.deviance,
         fit$iter, AIC(fit), BIC(fit), sigma(fit), vcov(fit)[2, 3])
  record("anova", anova(fit, test = "F")[3, ], anova(fit, test = "Rao")[3, 5:6], anova(fit)[4, ],
         anova(update(fit, . ~ . - g), fit, test = "Chisq")[2, ])
  record("drop1", drop1(fit, test = "Chisq")["g", ], drop1(fit, test = "F")["z", ], drop1(fit, test = "Rao")["g", ])
  # With an offset, R's add1 has a wrong Rao statistic, so the statistic is taken from anova.
  record("add1", add1(fit, ~ . + u, test = "Chisq")[2, ], add1(fit, ~ . + x:g, test = "F")[2, ],
         pchisq(anova(fit, update(fit, . ~ . + u), test = "Rao")$Rao[2] / summary(fit)$dispersion, 1, lower.tail = FALSE))
  record("confint", suppressMessages(confint(fit, 1:2)))
  record("predict", confint.default(fit, 2), unlist(predict(fit, d[2, ], "response", TRUE)[1:2]),
         unlist(predict(fit, d[2, ], "terms", TRUE)[1:2]))
  record("residuals", sapply(c("deviance", "pearson", "working", "response"), function(type) resid(fit, type)[2]),
         resid(fit, "partial")[2, ], broom::augment(fit)[2, c(".fitted", ".hat", ".sigma", ".cooksd", ".std.resid")])
  set.seed(2)
  record("cv_glm", cv.glm(d, fit, K = 3)$delta)
  if (!startsWith(name, "quasi")) record("step", step(fit, ~ . + u, trace = 0)$anova$AIC)
  if (!startsWith(name, "quasi") && !startsWith(name, "inverse")) {
    record("simulate", head(as.matrix(simulate(fit, 2, seed = 3)$sim_2), 3))
  }
}
save_answers("linear_families")
