# Records leaps' answers. From the top of the repository: Rscript tests/reference/subsets.R
library(leaps)
d <- read.csv("datasets/diabetes.csv")
x <- as.matrix(d[names(d) != "y"])
w <- rep_len(1:4, nrow(x))

record <- function(...) {
  fit <- regsubsets(x, d$y, nvmax = 10, ...)
  s <- summary(fit)
  models <- lapply(seq_along(s$rss), function(i) I(unname(which(s$which[i, colnames(x)])) - 1))
  list(models = models, rss = s$rss, fourth = unname(coef(fit, 4)))
}
answers <- list(
  exhaustive = record(),
  forward = record(method = "forward"),
  backward = record(method = "backward"),
  nbest = record(nbest = 3),
  weights = record(weights = w),
  no_intercept = record(intercept = FALSE),
  force_in = record(force.in = 1)
)
jsonlite::write_json(answers, "tests/reference/subsets.json", digits = I(15), auto_unbox = TRUE)
