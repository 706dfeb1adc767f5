source("tests/reference/record.R")
pdf(NULL)
x <- mtcars$wt
y <- mtcars$mpg

numbers("lowess", lowess(x, y)$y)
numbers("lowess narrow", lowess(x, y, f = 0.3, iter = 1, delta = 0)$y)
numbers("lowess interpolated", lowess(x, y, f = 1.5, iter = 0, delta = 0.5)$y)
numbers("lowess ties", lowess(mtcars$carb, y, f = 0.2)$y)

record_hist <- function(name, ...) {
  h <- hist(..., plot = FALSE)
  numbers(paste("hist", name), h$breaks, h$counts, h$density, h$mids, h$equidist)
}
record_hist("default", x)
record_hist("count", mtcars$disp, 15)
record_hist("Scott", mtcars$hp, "Scott")
record_hist("FD", mtcars$hp, "FD")
record_hist("left-closed", mtcars$carb, right = FALSE)
record_hist("unequal", y, c(10, 15, 21, 35))
record_hist("constant", rep(1234.5, 3))
record_hist("zero", c(0, 0))

b <- boxplot(qsec ~ cyl + vs, mtcars, range = 0.5)
numbers("boxplot", b$stats, b$n, b$conf, b$out, b$group - 1)
answers[["boxplot names"]] <- b$names

with_missing <- replace(y, c(3, 10), NA)
numbers("qqnorm", qqnorm(with_missing)$x)
numbers("qqnorm small", qqnorm(y[1:8])$x)
numbers("quartiles", sapply(1:9, function(type) quantile(x[1:30], c(0.25, 0.75), type = type)))

for (type in c("correlation", "covariance", "partial")) {
  numbers(paste("acf", type), acf(y, type = type)$acf)
  printout(paste("acf printout", type), print(acf(y, 6, type, plot = FALSE)))
}
numbers("acf missing", acf(with_missing, 5, na.action = na.pass)$acf)
numbers("acf uncentered", acf(y, 5, demean = FALSE)$acf)

color_names <- c(colors()[seq(1, 657, 11)], "grey50", "green", "purple", "red3", palette())
answers[["color names"]] <- color_names
numbers("colors", col2rgb(color_names))
save_answers("graphics")
