# Proportions, counts and positive times: generalized linear models.
library(MASS)

# The proportion of girls past menarche, by age, under two links.
logit <- glm(cbind(Menarche, Total - Menarche) ~ Age, binomial, menarche)
probit <- update(logit, family = binomial("probit"))
criteria <- AIC(logit, probit)
print(criteria)
ages <- data.frame(Age = seq(9, 18, 0.25))
proportions <- predict(probit, ages, type = "response")
plot(I(Menarche / Total) ~ Age, menarche, pch = 19, ylab = "Proportion")
lines(ages$Age, proportions, col = "red", lwd = 2)

# Days absent from school vary far more than a Poisson count does.
counts <- glm(Days ~ Eth + Sex + Age + Lrn, poisson, quine)
dispersion <- sum(resid(counts, "pearson")^2) / df.residual(counts)
print(dispersion)
deletions <- drop1(update(counts, family = quasipoisson), test = "F")
print(deletions)
negative <- glm.nb(Days ~ Eth + Sex + Age + Lrn, quine)
print(summary(negative))

# Insurance claims as a rate, with the number of policy holders as an offset.
claims <- glm(Claims ~ District + Group + Age + offset(log(Holders)), poisson, Insurance)
deviance_table <- anova(claims, test = "Chisq")
print(deviance_table)

# Survival times are positive and skewed.
times <- glm(time ~ ag + log(wbc), Gamma("log"), leuk)
print(summary(times))
ratios <- exp(confint.default(times))
print(ratios)

# Does the negative binomial reproduce the number of children who were never absent?
set.seed(1)
zero_counts <- colSums(simulate(negative, 20) == 0)
print(c(sum(quine$Days == 0), mean(zero_counts)))
