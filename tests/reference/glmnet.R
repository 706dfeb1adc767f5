# glmnet's relaxed fits, its other families, and its tools for test data. R runs to convergence.
source("tests/reference/record.R")
suppressMessages(library(survival))
tight <- list(thresh = 1e-18, maxit = 1e6, epsnr = 1e-14, mxitnr = 50)
d <- Carseats[1:120, ]
x <- as.matrix(d[c("Price", "Income", "Advertising", "CompPrice")])
y <- d$Sales
z <- as.numeric(y > 8)
k <- d$ShelveLoc
time <- d$Age %/% 4
S <- stratifySurv(Surv(time / 2, time, z), k)
w <- d$Education / 10
o <- d$Population / 1000
fold <- rep_len(1:4, 120)
l <- c(0.15, 0.04, 0.005)
flat <- function(fit, ...) unlist(lapply(c(coef(fit, ...)), as.matrix))

m <- glmnet(x, y, lambda = 9 * l, relax = TRUE, weights = w, offset = o, control = tight)
numbers("relaxed gaussian", coef(m, gamma = 0.3), m$relaxed$dev.ratio)
m <- glmnet(x, y, lambda = c(3, 9 * l), relax = TRUE, maxp = 2, control = tight)
numbers("relaxed beyond maxp", coef(m, gamma = 0))
printout("relaxed printout", print(m))
numbers("relaxed with limits", coef(glmnet(x, y, lambda = 9 * l, relax = TRUE, upper.limits = 0.05, control = tight), gamma = 0))
numbers("relaxed under thresh", coef(glmnet(x, y, relax = TRUE), s = c(0.9, 0.3), gamma = 0.5))
# R's Cox solver can stall on uncentered columns.
numbers("relaxed binomial", coef(glmnet(scale(x), z, "binomial", lambda = l, relax = TRUE, control = tight), gamma = 0))
numbers("relaxed multinomial", predict(glmnet(x, k, "multinomial", lambda = l / 2, relax = TRUE, control = tight), x[1:2, ], gamma = 0.5, type = "response"))
numbers("relaxed mgaussian", flat(glmnet(x, cbind(y, time), "mgaussian", lambda = 9 * l, relax = TRUE, control = tight), gamma = 0.5))
numbers("relaxed cox", coef(glmnet(scale(x), S, "cox", lambda = l, relax = TRUE, control = list(thresh = 1e-14)), gamma = 0))
set.seed(1)
cv <- cv.glmnet(x, y, relax = TRUE, nfolds = 4, nlambda = 12)
numbers("relaxed cv under thresh", cv$relaxed$statlist[[2]]$cvm, cv$relaxed$statlist[[2]]$cvsd, cv$cvm, coef(cv), coef(cv, s = "lambda.min"), coef(cv, s = 0.1), runif(1))
printout("relaxed cv printout", print(cv))

for (ties in c("breslow", "efron")) {
  m <- glmnet(x, S, "cox", weights = w, offset = o, lambda = l, alpha = 0.7, penalty.factor = 0:3, cox.ties = ties, control = tight)
  numbers(paste("cox", ties), coef(m), m$dev.ratio, m$nulldev)
}
for (grouped in c(TRUE, FALSE)) {
  cv <- cv.glmnet(x, S, w, o, l, foldid = fold, grouped = grouped, family = "cox", cox.ties = "efron", control = tight)
  numbers(paste("cox cv grouped", grouped), cv$cvm, cv$cvsd)
}
cv <- cv.glmnet(x, S, w, lambda = l, type.measure = "C", foldid = fold, family = "cox", control = tight)
numbers("cox cv C", cv$cvm, cv$cvsd, cv$lambda.min, cv$lambda.1se)
numbers("cox assessment", unlist(assess.glmnet(cv, x, S, w, s = l[2])))
numbers("Cindex", Cindex(x[, 3], Surv(time, z), w), Cindex(x[, 3], S))
f <- survfit(cv, s = l[2], x = x, y = S, weights = w, newx = x[1:3, ], newstrata = k[1:3])
numbers("stratified curves", f$time, f$n.risk, f$n.event, f$surv, f$strata)
m <- glmnet(x, Surv(time, z), "cox", lambda = l, control = tight)
numbers("curves of new rows", survfit(m, s = l[2], x = x, y = Surv(time, z), newx = x[1:2, ])$surv)

grid <- function(name, ...) {
  m <- glmnet(scale(x), ..., control = tight)
  numbers(paste("grid", name), length(m$lambda), m$lambda[1], tail(m$dev.ratio, 1), m$nulldev)
}
grid("cox", S, "cox")
grid("mgaussian", cbind(y, time), "mgaussian")
grid("grouped", k, "multinomial", type.multinomial = "grouped")
grid("probit", z, binomial("probit"))
grid("Gamma", time, Gamma())
grid("gaussian object", y, gaussian(), alpha = 0.5)
grid("poisson object", time, poisson(), weights = w)
grid("quasipoisson", time, quasipoisson(), offset = o)
numbers("ridge of a gaussian object", coef(glmnet(x, y, gaussian(), alpha = 0, lambda = 9 * l, control = tight)))
numbers("counts under a family object", coef(glmnet(x, cbind(time, 21 - time), binomial("cloglog"), lambda = l / 9, control = tight)))
cv <- cv.glmnet(x, z, w, lambda = l, foldid = fold, family = binomial("probit"), control = tight)
numbers("probit cv", cv$cvm, cv$cvsd, unlist(assess.glmnet(cv, x, z)))
cv <- cv.glmnet(x, cbind(y, time), w, cbind(o, -o), 9 * l, "mae", foldid = fold, keep = TRUE, family = "mgaussian", control = tight)
numbers("mgaussian cv", cv$cvm, cv$cvsd, cv$fit.preval[1:2, , ])
cv <- cv.glmnet(x, k, lambda = l / 2, foldid = fold, family = "multinomial", type.multinomial = "grouped", control = tight)
numbers("grouped cv", cv$cvm, cv$cvsd, unlist(assess.glmnet(cv, x, k, s = "lambda.min")))

cv <- cv.glmnet(x, z, w, lambda = l, type.measure = "auc", foldid = fold, keep = TRUE, family = "binomial", control = tight)
numbers("prevalidated measures", cv$cvm, cv$cvsd, unlist(assess.glmnet(cv$fit.preval, newy = z, weights = w, family = "binomial")))
numbers("roc", head(roc.glmnet(cv$fit.preval, newy = z)[[2]], 12))
printout("confusion", print(confusion.glmnet(cv, x, z, s = l[3])))
numbers("bigGlm", coef(bigGlm(x, z, family = "binomial", lower.limits = -0.02, control = tight)))
lengths <- function(...) length(glmnet(x, y, control = list(...))$lambda)
numbers("path rules", lengths(fdev = 0.01), lengths(devmax = 0.3), lengths(devmax = 0.01, mnlam = 9), min(glmnet(x, y, control = list(eps = 0.1))$lambda))
save_answers("glmnet")
