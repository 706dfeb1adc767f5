# Records pls' answers. From the top of the repository: Rscript tests/reference/components.R
library(pls)
cars <- read.csv("datasets/mtcars.csv", row.names = 1)
record <- function(method, rows, ...) {
  fit <- method(mpg ~ ., data = cars[rows, ], ncomp = 5, ...)
  scales <- if (is.null(fit$scale)) 1 else fit$scale
  list(
    slopes = unname(fit$coefficients[, 1, ] / scales), loadings = unname(unclass(fit$loadings)),
    projection = unname(unclass(fit$projection)), x_variance = unname(fit$Xvar),
    x_total = fit$Xtotvar, rss = unname(colSums(fit$residuals[, 1, ]^2))
  )
}
answers <- lapply(list(pcr = pcr, plsr = plsr), function(method) list(
  plain = record(method, 1:32),
  scaled = record(method, 1:32, scale = TRUE),
  uncentered = record(method, 1:32, scale = TRUE, center = FALSE),
  wide = record(method, 1:8, scale = TRUE)
))
jsonlite::write_json(answers, "tests/reference/components.json", digits = I(13), auto_unbox = TRUE)
