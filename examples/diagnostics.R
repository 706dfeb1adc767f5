# Does occupational prestige rise in a straight line with income? Diagnostics and transformations.
library(car)
library(lmtest)
library(MASS)
library(sandwich)

jobs <- na.omit(Prestige)
linear <- lm(prestige ~ education + income + type, data = jobs)
print(summary(linear))
plot(linear)

# The partial residuals of income bend, and two high incomes have most of the leverage.
crPlots(linear, terms = ~ education + income)
leverage <- hatvalues(linear)
print(leverage[leverage > 3 * mean(leverage)])

logged <- update(linear, . ~ . - income + log2(income))
criteria <- AIC(linear, logged)
print(criteria)
inflation <- vif(logged)
print(inflation)

# Constant variance, normal errors, and outliers.
variance_test <- bptest(logged)
print(variance_test)
normality_test <- shapiro.test(resid(logged))
print(normality_test)
print(outlierTest(logged))
robust_table <- coeftest(logged, vcov = vcovHC)
print(robust_table)

# Refit without the most influential occupation.
distances <- cooks.distance(logged)
trimmed <- update(logged, subset = distances < max(distances))
print(coef(trimmed))

# With income as the response, Box and Cox's likelihood chooses its power.
profile <- boxcox(lm(income ~ education + women, data = jobs), lambda = seq(-1, 1, 0.05))
power <- profile$x[which.max(profile$y)]
print(power)
