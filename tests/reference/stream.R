# Records R's random stream in stream.json. Run from the repository root:
#   Rscript tests/reference/stream.R
# Each case has the first draws, a checksum of all draws, and the uniform that follows them.

format_array <- function(x) jsonlite::toJSON(as.numeric(x), digits = I(17))
cases <- character()
record <- function(generator, ..., seed = length(cases) + 1, kind = "Rejection") {
  suppressWarnings(set.seed(seed, sample.kind = kind))
  draws <- as.numeric(do.call(generator, list(...)))
  if (generator == "sample") draws <- draws - 1
  is_count <- generator %in% c("sample", "rbinom", "rpois", "rnbinom")
  terms <- if (is_count) draws %% 1009 else atan(draws)
  cases <<- c(cases, sprintf(
    '{"function":"%s","seed":%d,"kind":"%s","arguments":%s,"head":%s,"checksum":%.17g,"next":%.17g}',
    generator, seed, kind, jsonlite::toJSON(list(...), digits = I(15), auto_unbox = TRUE),
    format_array(head(draws, 2)), sum(terms * seq_along(draws)), runif(1)
  ))
}
n <- 20000

for (seed in c(0, 1, -1, 2147483647, -2147483647)) record("runif", n = 5, seed = seed)
for (count in c(0, 1, n)) for (name in c("runif", "rnorm", "rexp")) record(name, n = count)
record("runif", n = 50, min = c(-1, 2, 0), max = c(2, 3))
record("rnorm", n = 50, mean = 1:3, sd = c(0, 2))
record("rnorm", n = c(7, 7, 7), mean = 2, sd = 0)
record("rlnorm", n = 50, meanlog = 1:3, sdlog = 2)
record("rexp", n = 50, rate = 1:3)
for (name in c("rlogis", "rcauchy")) record(name, n = 50, location = 1:3, scale = 2)

for (shape in list(0.05, 0.7, 1, 3, 9, 200, c(0, 0.3, 1, 40))) record("rgamma", n = n, shape = shape)
record("rgamma", n = 50, shape = 2, scale = 1:3)
record("rgamma", n = 50, shape = 2, rate = 1:3)
for (ncp in list(0, c(0, 3, 50))) record("rchisq", n = 500, df = c(0, 1, 7, 2), ncp = ncp)
record("rt", n = 500, df = c(1, 7))
record("rt", n = 500, df = c(1, 7), ncp = 0:2)
record("rf", n = 500, df1 = c(1, 7), df2 = 3:5)
record("rf", n = 500, df1 = c(1, 7), df2 = 3:5, ncp = 2)
shapes <- list(c(2, 7), c(7, 2), c(3, 3), c(0.5, 0.7), c(0.7, 0.5), c(0.5, 0.5), c(1, 1), c(9, 1),
               c(0.002, 0.001), c(0, 1), c(1, 0))
for (pair in shapes) record("rbeta", n = n, shape1 = pair[1], shape2 = pair[2])
record("rbeta", n = 500, shape1 = 1:3, shape2 = 2, ncp = 4)

for (mean in list(0, 0.3, 9.9, 10, 37.5, 1e6, c(0, 0.5, 3, 12, 900))) record("rpois", n = n, lambda = mean)
record("rnbinom", n = 2000, size = c(0.5, 3), mu = c(0, 2, 40))
record("rnbinom", n = 2000, size = c(0.5, 3), prob = c(1, 0.5, 0.05))
for (prob in c(0, 0.3, 0.5, 0.9, 1)) for (size in c(0, 1, 59)) record("rbinom", n = 500, size = size, prob = prob)
for (size in c(75, 80, 500, 5000, 1e8)) record("rbinom", n = n, size = size, prob = 0.6)
record("rbinom", n = 0, size = 1, prob = 0.5)
record("rbinom", n = n, size = 1e9, prob = 2.9e-8)
record("rbinom", n = 20, size = 3e9, prob = c(0.25, 0.75))
record("rbinom", n = n, size = c(0, 1, 7, 40, 3), prob = c(0.25, 1, 0.5, 0, 0.875, 0.625, 0.125))
record("rbinom", n = n, size = c(0, 1, 700, 40, 90), prob = c(0.25, 1, 0.5, 0, 0.875, 0.625, 0.125))

for (kind in c("Rejection", "Rounding")) {
  for (x in c(1, 2, 392, 2049, 32768, 32769, 70000)) record("sample", x = x, kind = kind)
  for (x in c(1, 6, 65536, 2^31 - 1, 2^31, 2^32 + 5, 4e15)) {
    record("sample", x = x, size = n, replace = TRUE, kind = kind)
  }
  for (x in c(1e7, 1e7 + 1, 3e9)) record("sample", x = x, size = n, kind = kind)
  for (size in c(0, 1, 2, 3000)) record("sample", x = 5000, size = size, kind = kind)
  record("sample", x = 4, prob = c(1, 4, 2, 3), kind = kind)
  record("sample", x = 210, size = n, replace = TRUE, prob = rep(c(1:6, 9), 30), kind = kind)
}
weights <- list(
  c(0.5, 0.5), c(0.25, 0.25, 0.5), c(0, 1, 0, 1), rep(1, 6), c(1, 2, 3, 2, 1, 0, 3, 3, 1, 2, 2),
  c(0.1, 0.4, 0.2, 0.3), rep(1:4, 50), c(rep(100, 200), rep(1, 20)), rep(0:3, 70), rep(0.1, 201)
)
for (prob in weights) {
  record("sample", x = length(prob), size = 3000, replace = TRUE, prob = prob)
  record("sample", x = length(prob), size = sum(prob > 0), prob = prob)
}
record("sample", x = 5, size = n, replace = TRUE, prob = c(1, 0, 2, 1, 5))
record("sample", x = 3, size = 1, prob = c(1, 1, 2))
record("sample", x = 300, size = 1, prob = rep(1:3, 100))

writeLines(c("[", paste(cases, collapse = ",\n"), "]"), "tests/reference/stream.json")
