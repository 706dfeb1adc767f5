source("tests/reference/record.R")
cars <- transform(mtcars,
  cyl = factor(cyl), gear = ordered(gear), manual = am == 1, shape = ifelse(vs == 1, "V", "straight"),
  day = as.Date("2020-01-01") + carb * 7, moment = as.POSIXct("2020-01-01", tz = "UTC") + hp * 1000,
  gap = ifelse(carb == 3, NA, qsec)
)
cars$shape <- factor(cars$shape, c("straight", "V"))
written <- c(
  "~ I(wt^-1) + I(-wt^2) + I(2^-wt * 3) + I(hp %% 7) + I(hp %/% 7) + I((wt + 1) / 2)",
  "~ I(!manual & wt > 3 | hp < 100) + I(wt * !manual) + I(cyl %in% c(4, 8)) + I(gear >= 4)",
  "~ I(hp * 1e5) + I(hp * 123456) + I(hp * 0.0001) + I(hp * .5) + log(hp, 2) + exp(-wt)",
  "~ poly(wt, hp, degree = 2) + poly(qsec, 1) + poly(drat, 5)",
  "~ bs(wt) + bs(hp, df = 6, degree = 2, intercept = TRUE) + bs(carb, df = 8, degree = 1)",
  "~ ns(wt, knots = quantile(wt, c(0.3, 0.6))) + ns(hp, 3, Boundary.knots = c(80, 250)) + ns(carb, 6)",
  "~ cut(disp * 10, 3) + cut(hp, c(52, 110, Inf), include.lowest = TRUE) + cut(wt, 0:6, right = FALSE)",
  "~ cut(wt, 2, labels = c('light', 'heavy')) + cut(hp, seq(0, 400, by = 200), ordered_result = TRUE)",
  "~ interaction(am, vs) + relevel(cyl, '6') + relevel(factor(carb), 2) + ordered(carb)",
  "~ cbind(wt, square = hp^2) + scale(hp, scale = FALSE) + scale(cbind(wt, qsec), center = FALSE)",
  "~ as.numeric(cyl) + as.numeric(manual) + as.numeric(as.character(cyl)) + pmin(wt, 3, qsec / 6)",
  "~ factor(wt > 3) + factor(am, labels = c('no', 'yes')) + factor(carb / 4) + factor(cyl, levels = c(8, 4, 6))",
  "~ day + is.na(gap) + ifelse(is.na(gap), mean(gap, na.rm = TRUE), gap)",
  "~ I((wt - median(wt)) / sd(wt)) + abs(sin(hp)) + log1p(carb) + log2(disp) + cos(pi * wt) + round(wt / 3, 1)",
  "~ poly(wt, deg = 2) + I(wt / max(wt, hp, 0)) + I(wt %in% seq(3)) + cut(wt, seq(to = 6, by = 2, length = 4))",
  "~ I(day > '2020-01-20') + I(day == as.Date('2020-01-15')) + I(moment > '2020-01-03') + factor(day) + as.Date(moment)",
  "~ C(cyl, contr.sum) * C(factor(am), helmert) + C(factor(carb), SAS) + C(gear, treatment) + C(shape)",
  "~ C(cyl, base = 2) + C(factor(carb), poly, 2) + C(cyl, contr.treatment(3, base = 3)) + C(cyl, 'contr.helmert')",
  "~ C(factor(carb), c(1, 1, 1, -1, -1, -1)) + C(cyl, cbind(a = c(2, -1, -1), b = c(0, 1, -1))) + C(cyl, contr.poly, scores = c(4, 6, 12))",
  "~ polym(wt, hp, degree = 2, raw = TRUE) + poly(x = qsec, 3)[, 2:3] + cbind(wt, hp, disp)[, -1] + I(wt - wt[1])",
  "~ factor(gap > 18, exclude = NULL) + factor(am, labels = 'L') + I(hp - mean(hp[manual]))",
  "~ wt[-1] + hp[1:31] + cyl[2:length(cyl)]", "~ wt[hp > 100] + cbind(wt, hp)[hp > 100, 'hp'] + shape[which(hp > 100)]",
  "~ gap + shape * manual", "~ -1 + wt:cyl + manual", "~ 0 + cyl:wt + cyl:hp + shape", "~ wt - 0", "~ -wt + hp"
)

# Random term algebra, on numbers, factors, an ordered factor and a logical.
set.seed(1)
generate_formula <- function(depth) {
  if (depth == 0) return(sample(c("wt", "hp", "cyl", "shape", "gear", "manual"), 1))
  operator <- sample(c("+", "+", "-", "*", ":", "/", "%in%", "^"), 1)
  if (operator == "^") return(sprintf("(%s)^2", generate_formula(depth - 1)))
  sprintf(sample(c("%s %s %s", "(%s %s %s)"), 1), generate_formula(sample(depth, 1) - 1), operator, generate_formula(depth - 1))
}
random <- unique(replicate(120, paste0("~ ", generate_formula(3), sample(c("", " - 1"), 1))))
random <- random[!grepl("\\^2\\^", random)]

# Each column is summarized by one weighted sum.
answers <- lapply(c(written, random), function(text) {
  x <- model.matrix(as.formula(text), cars)
  list(formula = jsonlite::unbox(text), names = as.character(colnames(x)), sums = unname(drop(sqrt(seq_len(nrow(x))) %*% x)))
})
rows <- vapply(answers, jsonlite::toJSON, "", digits = I(11))
writeLines(c("[", paste(rows, collapse = ",\n"), "]"), "tests/reference/formulas.json")
