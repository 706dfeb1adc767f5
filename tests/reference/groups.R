# Records gglasso's answers in groups.json. Run from the repository root:
#   Rscript tests/reference/groups.R

library(gglasso)
numbers <- function(x) paste0("[", paste(sprintf("%.12g", as.numeric(x)), collapse = ","), "]")
cars <- read.csv("datasets/mtcars.csv")
columns <- c("cyl", "disp", "hp", "drat", "wt", "qsec", "vs", "am", "gear", "carb")
group <- c(1, 1, 1, 2, 3, 3, 4, 4, 5, 6)

# `options` are the same arguments as `...`, under the names of fit_group_lasso_path.
record <- function(name, options, ..., rows = 32, logit = FALSE, pf = sqrt(tabulate(group))) {
  x <- scale(as.matrix(cars[columns]))[seq_len(rows), ] + 0.25
  y <- if (logit) ifelse(cars$mpg > 21, 1, -1) else cars$mpg
  capture.output(fit <- gglasso(
    x, y[seq_len(rows)], group, loss = if (logit) "logit" else "ls", pf = pf,
    eps = 1e-22, maxit = 2e9, ...
  ))
  lambda_indices <- unique(round(seq(2, length(fit$lambda), length.out = 4)))
  sprintf(
    '"%s":{"rows":%d,"factors":%s,"options":{%s},"lambdas":%s,"lambda_indices":%s,"coef":%s}',
    name, rows, numbers(pf), options, numbers(fit$lambda), numbers(lambda_indices - 1),
    numbers(coef(fit)[, lambda_indices])
  )
}

cases <- c(
  record("default", ""),
  record("wide", '"nlambda":20', nlambda = 20, rows = 8),
  record("no intercept", '"intercept":false,"nlambda":20', intercept = FALSE, nlambda = 20),
  record("unpenalised group", '"nlambda":20', nlambda = 20, pf = c(2, 0, 1, 1, 0.5, 3)),
  record(
    "logit", '"loss":"logit","nlambda":20,"lambda_factor":0.02',
    logit = TRUE, nlambda = 20, lambda.factor = 0.02
  ),
  record("dfmax", '"dfmax":3,"pmax":6', dfmax = 3, pmax = 6),
  record("dfmax alone", '"dfmax":3', dfmax = 3),
  record("pmax", '"pmax":4', pmax = 4)
)
writeLines(c("{", paste(cases, collapse = ",\n"), "}"), "tests/reference/groups.json")
