# Records lars' answers. From the top of the repository: Rscript tests/reference/lars.R
library(lars)
record <- function(x, y, ...) {
  fit <- lars(x, y, ...)
  list(
    actions = lapply(fit$actions, function(a) I(unname(a))), lambdas = fit$lambda,
    slopes = matrix(fit$beta, nrow(fit$beta)), rss = unname(fit$RSS), df = unname(fit$df),
    norms = unname(fit$normx)
  )
}
d <- read.csv("datasets/diabetes.csv")
cars <- as.matrix(read.csv("datasets/mtcars.csv", row.names = 1))
answers <- list()
for (type in c("lasso", "lar", "forward.stagewise", "stepwise")) {
  answers[[type]] <- list(
    diabetes = record(as.matrix(d[names(d) != "y"]), d$y, type = type),
    raw = record(cars[, -1], cars[, 1], type = type, normalize = FALSE),
    no_intercept = record(cars[, -1], cars[, 1], type = type, intercept = FALSE),
    wide = record(cars[c(1, 5, 8, 17, 20, 29, 30), -1], cars[c(1, 5, 8, 17, 20, 29, 30), 1], type = type)
  )
}
jsonlite::write_json(answers, "tests/reference/lars.json", digits = I(11), auto_unbox = TRUE)
