# Records glmnet's answers for tests/core/elastic_net/test_against_glmnet.py.
# Run from the repository's root: Rscript tests/reference/elastic_net.R
suppressMessages(library(glmnet))

hitters <- na.omit(ISLR2::Hitters)
x <- as.matrix(hitters[sapply(hitters, is.numeric) & names(hitters) != "Salary"])
storage.mode(x) <- "double"
salary <- hitters$Salary
responses <- list(
  gaussian = salary,
  binomial = as.numeric(salary > 425),
  poisson = floor(salary / 150),
  multinomial = findInterval(salary, c(200, 700))
)
n <- nrow(x)
p <- ncol(x)
extras <- list(
  weights = list(weights = seq_len(n) %% 4),
  offset = list(offset = seq_len(n) %% 5 / 10),
  factors = list(penalty.factor = c(0, 2, Inf, rep(1, p - 3))),
  limits = list(lower.limits = -0.002, upper.limits = 0.01),
  positive = list(lower.limits = 0),
  raw = list(standardize = FALSE),
  origin = list(intercept = FALSE),
  naive = list(type.gaussian = "naive"),
  given = list(lambda = c(0.3, 0.1, 0.1, 0.02))
)

record <- function(family, alpha, options = character(), exact = FALSE, wide = FALSE) {
  design <- x
  y <- responses[[family]]
  if (wide) {
    # All products of three columns, on 40 rows.
    design <- apply(combn(p, 3), 2, function(j) x[1:40, j[1]] * x[1:40, j[2]] * x[1:40, j[3]])
    y <- y[1:40]
  }
  control <- if (exact) list(thresh = if (family == "multinomial") 1e-17 else 1e-24, maxit = 1e7) else list()
  arguments <- list(design, y, family = family, alpha = alpha, control = control)
  fit <- do.call(glmnet, c(arguments, do.call(c, unname(extras[options]))))
  at <- unique(round(seq(2, length(fit$lambda), length.out = 3)))
  coefs <- if (family == "multinomial") coef(fit) else list(coef(fit))
  list(
    family = family, alpha = alpha, options = I(options), exact = exact, wide = wide,
    count = length(fit$lambda), npasses = fit$npasses, nulldev = fit$nulldev, at = at - 1,
    lambdas = fit$lambda[at], dev_ratio = fit$dev.ratio[at],
    coefs = unname(lapply(coefs, function(b) unname(as.matrix(b[seq_len(p + 1), at]))))
  )
}

cases <- list()
add <- function(...) cases[[length(cases) + 1]] <<- record(...)
for (family in c("gaussian", "binomial", "poisson")) {
  for (alpha in c(1, 0.5, 0)) for (exact in c(FALSE, TRUE)) add(family, alpha, exact = exact)
  for (option in setdiff(names(extras), "naive")) add(family, 0.8, option)
  add(family, 1, wide = TRUE)
  add(family, 0.8, c("weights", "offset", "factors", "limits"), exact = TRUE)
  add(family, 0.8, c("raw", "origin"), exact = TRUE)
  add(family, 0.8, "origin", exact = TRUE)
}
add("gaussian", 1, "naive")
# On the whole default grid R does not converge for three classes.
for (alpha in c(1, 0)) add("multinomial", alpha, "given", exact = TRUE)
add("multinomial", 0.8, c("weights", "origin", "given"), exact = TRUE)

lines <- sapply(cases, jsonlite::toJSON, digits = I(12), auto_unbox = TRUE)
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "tests/reference/elastic_net.json")
