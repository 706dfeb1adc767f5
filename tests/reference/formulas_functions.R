source("tests/reference/record.R")
x <- mtcars$hp
new <- c(60, 150, 300)
sums <- function(basis) sqrt(seq_len(nrow(basis))) %*% basis

basis <- poly(x, 4)
numbers("poly", sums(basis), predict(basis, new), unlist(attr(basis, "coefs")), attr(basis, "degree"))
basis <- polym(x, mtcars$wt, degree = 2)
numbers("polym", sums(basis), predict(basis, cbind(new, 2:4)), attr(basis, "degree"))
splines <- list(
  bs = bs(x, df = 6), "bs linear" = bs(x, knots = c(100, 200), degree = 1, intercept = TRUE),
  ns = ns(x, df = 4), "ns bounded" = ns(x, knots = 120, intercept = TRUE, Boundary.knots = c(80, 250))
)
for (name in names(splines)) {
  basis <- splines[[name]]
  numbers(name, sums(basis), predict(basis, new), attr(basis, "knots"), attr(basis, "Boundary.knots"))
}

factors <- list(
  cut = cut(x, 4), "cut left" = cut(x, c(52, 110, 335), include.lowest = TRUE, right = FALSE),
  "cut digits" = cut(x * 100, 3, dig.lab = 5), "cut constant" = cut(c(2, 2), 3),
  "factor merged" = factor(mtcars$gear, labels = c("few", "many", "many")),
  "factor levels" = factor(mtcars$cyl, levels = c(8, 4, 5)), "factor excluded" = factor(mtcars$carb, exclude = c(6, 8)),
  relevel = relevel(factor(mtcars$cyl), "6")
)
for (name in names(factors)) {
  answers[[paste(name, "labels")]] <- levels(factors[[name]])
  numbers(name, table(factors[[name]]))
}

numbers(
  "contrast matrices", contr.treatment(4, base = 3), contr.sum(4), contr.helmert(4), contr.poly(5), contr.SAS(4),
  contr.poly(3, scores = c(1, 2, 10)), contr.poly(3, contrasts = FALSE), contr.sum(2, contrasts = FALSE)
)
options <- list(
  names = list(wool = "contr.sum", tension = "contr.helmert"), functions = list(wool = contr.SAS, tension = contr.poly),
  vector = list(tension = c(2, -1, -1)), column = list(tension = cbind(low = c(2, -1, -1)))
)
for (name in names(options)) {
  fit <- lm(breaks ~ wool * tension, warpbreaks, contrasts = options[[name]])
  answers[[paste(name, "labels")]] <- names(coef(fit))
  numbers(name, coef(fit), predict(fit, warpbreaks[c(1, 54), ]))
}
save_answers("formulas_functions")
