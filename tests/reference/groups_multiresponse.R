# Records glmnet's converged paths with a grouped penalty in groups_multiresponse.json.
source("tests/reference/record.R")
x <- as.matrix(Carseats[c("Price", "Income", "Advertising", "Population", "CompPrice")])
responses <- as.matrix(Carseats[c("Sales", "Age")])

record_path <- function(name, y, ...) {
  fit <- glmnet(x, y, weights = Carseats$Education, control = list(thresh = 1e-22, maxit = 1e8), ...)
  coefficients <- sapply(coef(fit), function(matrix) matrix[, 21])
  numbers(name, length(fit$lambda), fit$lambda[2], tail(fit$dev.ratio, 1), coefficients)
  numbers(paste(name, "nulldev"), fit$nulldev)
}

record_path("mgaussian", responses, family = "mgaussian")
record_path(
  "mgaussian standardized", responses,
  family = "mgaussian", alpha = 0.5, standardize.response = TRUE
)
record_path(
  "mgaussian no intercept", responses,
  family = "mgaussian", alpha = 0.5, intercept = FALSE, standardize = FALSE
)
record_path(
  "multinomial", factor(Carseats$Sales %/% 5.5),
  family = "multinomial", type.multinomial = "grouped", alpha = 0.5,
  penalty.factor = c(1, 0, 2, 1, Inf)
)
save_answers("groups_multiresponse")
