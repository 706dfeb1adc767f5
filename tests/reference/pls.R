source("tests/reference/record.R")
record_errors <- function(name, fit) {
  numbers(name, RMSEP(fit, "all")$val, fit$validation$PRESS, fit$validation$adj, fit$validation$pred[1:3, , ])
  printout(paste(name, "printout"), fit)
}
set.seed(1)
record_errors("random", plsr(mpg ~ ., 4, data = mtcars, scale = TRUE, validation = "CV", length.seg = 8))
record_errors("consecutive", pcr(mpg ~ ., 4, data = mtcars, validation = "CV", segments = 5, segment.type = "consecutive"))
record_errors("interleaved", plsr(mpg ~ ., 4, data = mtcars, method = "oscorespls", validation = "CV", segments = 5, segment.type = "interleaved"))
record_errors("list", plsr(mpg ~ ., 4, data = mtcars, validation = "CV", segments = list(23:32, 1:22)))
record_errors("awkward", pcr(log(Salary) ~ Hits + Years + I(Years^2) + League, data = Hitters, subset = 1:60, scale = TRUE, validation = "LOO"))

fit <- plsr(mpg ~ ., 4, data = mtcars, validation = "LOO")
printout("two estimates", RMSEP(fit))
printout("one estimate", MSEP(fit, "adjCV"))
printout("selected counts", RMSEP(fit, c("train", "test"), mtcars[1:9, ], 2:3, intercept = FALSE))
printout("validation summary", summary(fit, "validation", digits = 6, print.gap = 3))
printout("training summary", summary(fit, "training"))
numbers("R2", R2(fit)$val)
numbers("R2 of incomplete rows", R2(pcr(Ozone ~ ., 2, data = airquality), newdata = airquality[1:60, ])$val)
fit <- plsr(mpg ~ ., 3, data = mtcars, method = "simpls", scale = TRUE)
numbers("simpls", fit$scores[1:3, ], unclass(fit$loadings), fit$projection, predict(fit, mtcars[5:6, ], 2:3, type = "scores"))

# The last number shows that the randomization tests consume the same random numbers.
for (response in names(state)) {
  set.seed(2)
  fit <- pcr(reformulate(".", response), data = state, scale = TRUE, validation = "CV")
  numbers(paste("selectNcomp", response), selectNcomp(fit, "onesigma"), selectNcomp(fit, "onesigma", ncomp = 3),
          selectNcomp(fit), selectNcomp(fit, nperm = 19, alpha = 0.2), runif(1))
}
save_answers("pls")
