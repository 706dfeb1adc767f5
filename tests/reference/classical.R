# Records R's classical tests in classical.json. Run from the repository root:
#   Rscript tests/reference/classical.R
source("tests/reference/record.R")
d <- data.frame(
  x = c(1, 2, 0.5, 2, NA, 3, 1, 0, 4.5, 2, 1, 6),
  y = c(2, 1.5, 3, 7, 1, 4, 3, NA, 8, 3, 0.5, 5),
  g = factor(c(rep(c("c", "b", "a"), length.out = 11), NA), c("c", "unused", "b", "a")),
  h = c(0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1)
)
x <- c(1.2, -0.4, 3.1, 0.7, 2.2, 5, 0.1)
y <- c(2.5, 0.3, 1.9, 4.4, 3.6, 6.1, -1)
u <- sin(1:60)
v <- cos((1:60)^2) + u / 5
one <- 2.5
samples <- list(x, d$x, u)
counts <- c(8, 3, 12, 9)
square <- rbind(c(12, 5), c(3, 9))
sparse <- rbind(c(2, 0, 1), c(0, 0, 0), c(1, 4, 0), c(0, 1, 1))
wide <- rbind(c(5, 1, 0, 7, 3, 2), c(2, 4, 3, 4, 9, 1))
large <- rbind(c(1, 3, 6, 6), c(2, 3, 7, 2), c(1, 6, 4, 9), c(0, 1, 5, 3))

# Each test has its printout, its numbers, whether it warned, and the uniform that follows it.
record <- function(name, expression) {
  set.seed(1)
  has_warned <- FALSE
  result <- withCallingHandlers(expression, warning = function(w) has_warned <<- TRUE)
  printout(paste(name, "printout"), print(result))
  fields <- c("statistic", "parameter", "p.value", "estimate", "conf.int", "stderr", "stdres")
  values <- unlist(lapply(result[fields], as.numeric))
  numbers(name, atan(values), has_warned, runif(1))
}
record("t_one", t.test(d$x, mu = 1.5, conf.level = 0.9))
record("t_welch", t.test(x, y, "less"))
record("t_pooled", t.test(d$x, d$y, "g", 0.25, var.equal = TRUE))
record("t_pooled_single", t.test(x, one, var.equal = TRUE))
record("t_paired", t.test(d$x, d$y, paired = TRUE))
record("t_formula", t.test(log(y) ~ g, d, subset = g != "b"))
record("t_logical_group", t.test(formula = y ~ x > 1, data = d, var.equal = TRUE))
record("t_intercept", t.test(y ~ 1, d))
record("pearson", cor.test(d$x, d$y, "greater", conf.level = 0.8))
record("pearson_three", cor.test(~ x + y, d, subset = 1:3))
record("kendall_exact", cor.test(x, y, "less", "kendall"))
record("kendall_ties", cor.test(d$x, d$y, method = "k"))
record("kendall_continuity", cor.test(u, v, method = "k", continuity = TRUE))
record("spearman_enumerated", cor.test(x, y, method = "s"))
record("spearman_greater", cor.test(x, y, "g", "s"))
record("spearman_series", cor.test(u, v, method = "s"))
record("spearman_series_greater", cor.test(u, v, "g", "s"))
record("spearman_ties", cor.test(d$x, d$y, "l", "s", continuity = TRUE))
record("variance", var.test(x, u, 2, "less", 0.9))
record("variance_formula", var.test(x ~ h, d))
record("bartlett", bartlett.test(y ~ g, d))
record("bartlett_vectors", bartlett.test(d$x, d$g))
record("kruskal", kruskal.test(x ~ g, d))
record("kruskal_list", kruskal.test(samples))
record("shapiro", shapiro.test(d$x))
record("shapiro_small", shapiro.test(y))
record("ks_exact", ks.test(x, "pnorm", 1, sd = 2))
record("ks_less", ks.test(u, pnorm, alternative = "l"))
record("ks_ties", ks.test(d$y, "pexp", 0.3))
record("ks_two", ks.test(x, u, alternative = "l"))
record("ks_two_ties", ks.test(x ~ h, d))
record("ks_asymptotic", ks.test(d$x, d$y, alternative = "g", exact = FALSE))
record("chisq_yates", chisq.test(square))
record("chisq_uncorrected", chisq.test(square, correct = FALSE))
record("chisq_factors", chisq.test(d$g, d$h))
record("chisq_empty_row", chisq.test(sparse))
record("chisq_fit", chisq.test(counts, p = 1:4, rescale.p = TRUE))
record("chisq_fit_simulated", chisq.test(counts, simulate.p.value = TRUE, B = 500))
record("chisq_simulated", chisq.test(wide, simulate.p.value = TRUE, B = 500))
record("fisher_wide", fisher.test(wide))
record("fisher_large", fisher.test(large))
record("fisher_empty_row", fisher.test(sparse))
record("fisher_factors", fisher.test(d$g, d$h))
record("fisher_simulated", fisher.test(sparse, simulate.p.value = TRUE, B = 500))

for (alternative in c("two.sided", "less", "greater")) {
  result <- fisher.test(square, or = 2, alternative = alternative, conf.level = 0.9)
  numbers(paste("fisher", alternative), result$p.value, atan(c(result$estimate, result$conf.int)))
}
p <- c(0.04, NA, 0.001, 0.3, 0.04, 0.012, 0.9, 0.02, 0.051)
for (method in p.adjust.methods) numbers(method, p.adjust(p, method), p.adjust(p, method, 12))
save_answers("classical")
