source("tests/reference/record.R")
x <- as.matrix(mtcars[c("wt", "hp", "qsec", "am", "drat")])
y <- mtcars$mpg
printout("default", leaps(x, y))
printout("weighted", leaps(x, y, mtcars$carb, method = "adjr2", nbest = 2, names = letters[1:5]))
printout("no intercept", leaps(x, y, int = FALSE, nbest = 1, strictly.compatible = FALSE))
printout("r2", leaps(as.matrix(mtcars[-1]), y, method = "r2", nbest = 1))

fit <- regsubsets(x, y, nbest = 2)
printout("logical summary", summary(fit, all.best = FALSE, matrix.logical = TRUE))
# R's summary with matrix = FALSE prints this, and then NULL.
printout("no matrix", fit)
for (intercept in c(TRUE, FALSE)) {
  result <- summary(regsubsets(x, y, intercept = intercept), df = 20)
  numbers(paste("summary with df", intercept), result$cp, result$bic, result$adjr2)
}
save_answers("leaps")
