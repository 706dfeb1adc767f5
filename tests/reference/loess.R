source("tests/reference/record.R")
speeds <- data.frame(speed = c(3.95, 4, 10.5, NA, 25, 30))
temperatures <- data.frame(Temp = c(50, 60, 72.5, 90))
air <- airquality[1:70, ]

record_fit <- function(name, fit, newdata) {
  prediction <- predict(fit, newdata, se = TRUE)
  numbers(name, head(fitted(fit), 12), head(resid(fit), 12), head(fit$robust, 12), fit$enp, fit$s,
          fit$one.delta, fit$two.delta, fit$trace.hat, prediction$fit, prediction$se.fit, prediction$df)
  printout(paste(name, "summary"), summary(fit))
}
record_fit("default", loess(dist ~ speed, cars), speeds)
record_fit("narrow", loess(dist ~ speed, cars, span = 0.5), speeds)
record_fit("linear robust", loess(dist ~ speed, cars, span = 2, degree = 1, family = "sym"), speeds)
record_fit("constant", loess(dist ~ speed, cars, degree = 0, cell = 0.1), speeds)
record_fit("direct", loess(dist ~ speed, cars, surface = "direct"), speeds)
record_fit("direct exact", loess(dist ~ speed, cars, enp.target = 5, surface = "direct", statistics = "exact"), speeds)
record_fit("exact", loess(dist ~ speed, cars, control = loess.control(statistics = "exact")), speeds)
record_fit("approximate trace", loess(dist ~ speed, cars, trace.hat = "approximate"), speeds)
record_fit("awkward", loess(log(Ozone) ~ Temp, air, Wind, Day > 2, na.exclude, span = 0.6, family = "symmetric", iterations = 3), temperatures)
record_fit("transformed", loess(mpg ~ log(hp), mtcars), data.frame(hp = c(60, 200)))
record_fit("singular", loess(mpg ~ carb, mtcars), data.frame(carb = 4:8))

# Vertices of small trees, whose cells end in ties and in single rows.
set.seed(1)
for (index in 1:12) {
  x <- round(rexp(30) * index)
  kd <- loess(seq_along(x) ~ x, span = 1, degree = 0, cell = index %% 6 / 30 + 0.01)$kd
  numbers(paste("x", index), x)
  numbers(paste("vertices", index), sort(c(kd$vert, kd$xi[kd$a != 0])))
}
save_answers("loess")
