# Which wool and tension break the least yarn? Analysis of variance, with contrasts.
library(car)

boxplot(breaks ~ tension, data = warpbreaks, col = "lightblue")
interaction.plot(warpbreaks$tension, warpbreaks$wool, warpbreaks$breaks)
variance_test <- bartlett.test(log(breaks) ~ tension, data = warpbreaks)
print(variance_test)

factorial <- aov(log(breaks) ~ wool * tension, data = warpbreaks)
print(summary(factorial))
comparisons <- TukeyHSD(factorial, "tension")
print(comparisons)
plot(comparisons)

# The tensions are equally spaced, so split their effect into a linear and a quadratic part.
trend <- lm(log(breaks) ~ wool + tension, warpbreaks, contrasts = list(tension = "contr.poly"))
print(coef(summary(trend)))

# Planned contrasts: low against the other two, then medium against high.
planned <- cbind(c(2, -1, -1), c(0, 1, -1))
custom <- lm(log(breaks) ~ wool + tension, warpbreaks, contrasts = list(tension = planned))
limits <- confint(custom)
print(limits)

# Without its first five rows the design is unbalanced, and the three types of table differ.
sum_to_zero <- list(wool = "contr.sum", tension = "contr.sum")
unbalanced <- lm(log(breaks) ~ wool * tension, warpbreaks[-(1:5), ], contrasts = sum_to_zero)
sequential <- anova(unbalanced)
print(sequential)
marginal <- Anova(unbalanced)
print(marginal)
partial <- Anova(unbalanced, type = 3)
print(partial)
equality_test <- linearHypothesis(unbalanced, "tension1 = tension2")
print(equality_test)
