source("tests/reference/record.R")
pdf(NULL)
run_example <- function(name) invisible(capture.output(source(sprintf("examples/%s.R", name))))

run_example("diagnostics")
numbers(
  "diagnostics", coef(summary(linear)), leverage, criteria, inflation, variance_test$p.value,
  normality_test$p.value, unclass(robust_table), coef(trimmed), profile$y, power
)
run_example("anova")
numbers(
  "anova", variance_test$p.value, comparisons$tension, coef(summary(trend)), limits, sequential,
  marginal, partial, equality_test
)
run_example("glms")
numbers(
  "glms", criteria, proportions, dispersion, deletions, coef(negative), negative$theta,
  deviance_table, coef(summary(times)), ratios, zero_counts
)
save_answers("ports")
