source("tests/reference/record.R")
arrests <- USArrests[1:15, ]

record_fit <- function(name, fit, newdata) {
  numbers(name, fit$sdev, abs(fit$rotation), abs(head(fit$x, 6)), abs(predict(fit, newdata)),
          summary(fit)$importance, fit$center, fit$scale)
  printout(paste(name, "summary"), summary(fit))
}
record_fit("scaled", prcomp(USArrests, scale. = TRUE), arrests[1:2, 4:1])
record_fit("uncentered", prcomp(arrests, center = FALSE, scale. = TRUE, rank. = 2), arrests[1:2, ])
record_fit("vectors", prcomp(arrests, center = 1:4, scale. = 4:1, tol = 0.05), arrests[1:2, ])
record_fit("wide", prcomp(mtcars[1:4, 1:6], center = FALSE), mtcars[5:6, ])
record_fit("formula", prcomp(~ Ozone + Wind + Temp, airquality, Day > 1, na.exclude, scale. = TRUE), airquality[4:5, ])
fit <- prcomp(mtcars, scale. = TRUE, rank. = 3)
printout("printout", fit)
numbers("printout signs", sign(fit$rotation[1, ]))
save_answers("prcomp")
