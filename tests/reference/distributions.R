# Records R's d, p and q functions in distributions.json. Run from the repository root:
#   Rscript tests/reference/distributions.R
# Numbers are stored as text, so that infinite values survive.
options(warn = -1)
cases <- list()
encode <- function(x) paste(sprintf("%.13g", x), collapse = " ")
record <- function(distribution, x, ..., log_p = c(-1e-20, -0.1, -30, -900),
                   p = c(0, 0.001, 0.3, 0.5, 0.975, 1)) {
  evaluate <- function(prefix, values, ...) {
    name <- paste0(prefix, distribution)
    if (exists(name)) encode(do.call(name, c(list(values), parameters, list(...)))) else ""
  }
  parameters <- list(...)
  cases[[length(cases) + 1]] <<- list(
    distribution = distribution, parameters = encode(unlist(parameters)),
    x = encode(x), p = encode(p), log_p = encode(log_p),
    density = c(evaluate("d", x), evaluate("d", x, log = TRUE)),
    lower = c(evaluate("p", x), evaluate("p", x, log.p = TRUE),
              evaluate("q", p), evaluate("q", log_p, log.p = TRUE)),
    upper = c(evaluate("p", x, lower.tail = FALSE), evaluate("p", x, lower.tail = FALSE, log.p = TRUE),
              evaluate("q", p, lower.tail = FALSE), evaluate("q", log_p, lower.tail = FALSE, log.p = TRUE))
  )
}
real <- c(-Inf, -1e5, -45, -1, 0, 1, 2.5, 60, 1e100, Inf, NaN)
positive <- c(-1, 0, 1e-200, 1e-5, 0.7, 1, 9, 3000, 1e7, Inf, NaN)
unit <- c(-1, 0, 1e-200, 0.01, 0.5, 0.999, 1, 2, NaN)
counts <- c(-1, 0, 1, 2.5, 3, 10, 400, 1000, 5000, Inf, NaN)

record("norm", real, 1, 2)
for (df in c(1, 7.5, 3000, Inf)) record("t", real, df, log_p = c(-1e-20, -0.1, -30, -690))
record("logis", real, 1, 2)
record("cauchy", real, 1, 2)
record("unif", real, -1, 3)
record("lnorm", positive, 1, 0.5)
record("exp", positive, 2)
for (df in c(1, 2, 7, 3000)) record("chisq", positive, df)
record("gamma", positive, 0.3, 2)
record("gamma", c(1, 9.97e6, 1e7, 2e7), 1e7)
for (df in list(c(1, 9), c(2, 5), c(6, 300), c(3, Inf), c(Inf, 8))) {
  record("f", c(-1, 0, 1e-100, 0.7, 1, 9, 3000, 1e7, NaN), df[1], df[2], log_p = c(-0.1, -5))
}
for (shape in list(c(0.5, 1), c(2, 7), c(900, 30))) record("beta", unit, shape[1], shape[2])
record("binom", counts, 10, 0.3)
record("binom", counts, 5000, 0.2)
for (mean in c(0, 2.5, 1000)) record("pois", counts, mean)
record("pois", 1e10 + c(-1e5, 0, 3e5), 1e10)

# Point masses.
record("norm", real, 1, 0, p = 0.3)
record("chisq", c(-1, 1), 0, p = 0.3)
for (prob in 0:1) record("binom", counts, 10, prob, p = 0.3)

# R computes these less precisely, so they avoid the far tails.
moderate <- c(-0.1, -3)
record("t", c(-1, 0, 1, 4), 7, 2, log_p = moderate)
record("t", c(-1, 0, 1), Inf, -1, log_p = moderate)
record("chisq", c(-1, 0, 1, 20), 3, 2, log_p = moderate)
record("f", c(-1, 0, 1, 9), 3, 10, 2, log_p = moderate)
record("beta", c(0, 0.2, 0.9, 1), 2, 1, 3, log_p = moderate)

rows <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE)
writeLines(c("[", paste(rows, collapse = ",\n"), "]"), "tests/reference/distributions.json")
