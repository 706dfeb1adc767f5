"""Which wool and tension break the least yarn? A port of anova.R."""

import matplotlib.pyplot as plt

from pyregs import (
    Anova,
    TukeyHSD,
    anova,
    aov,
    bartlett_test,
    boxplot,
    cbind,
    coef,
    confint,
    data,
    interaction_plot,
    linearHypothesis,
    lm,
    plot,
    summary,
)

warpbreaks = data("warpbreaks")
boxplot("breaks ~ tension", data=warpbreaks, col="lightblue")
interaction_plot(warpbreaks["tension"], warpbreaks["wool"], warpbreaks["breaks"])
variance_test = bartlett_test("log(breaks) ~ tension", data=warpbreaks)
print(variance_test)

factorial = aov("log(breaks) ~ wool * tension", data=warpbreaks)
print(summary(factorial))
comparisons = TukeyHSD(factorial, "tension")
print(comparisons)
plot(comparisons)

# The tensions are equally spaced, so split their effect into a linear and a quadratic part.
trend = lm("log(breaks) ~ wool + tension", warpbreaks, contrasts={"tension": "contr.poly"})
print(coef(summary(trend)))

# Planned contrasts: low against the other two, then medium against high.
planned = cbind([2, -1, -1], [0, 1, -1])
custom = lm("log(breaks) ~ wool + tension", warpbreaks, contrasts={"tension": planned})
limits = confint(custom)
print(limits)

# Without its first five rows the design is unbalanced, and the three types of table differ.
sum_to_zero = {"wool": "contr.sum", "tension": "contr.sum"}
unbalanced = lm("log(breaks) ~ wool * tension", warpbreaks.iloc[5:], contrasts=sum_to_zero)
sequential = anova(unbalanced)
print(sequential)
marginal = Anova(unbalanced)
print(marginal)
partial = Anova(unbalanced, type=3)
print(partial)
equality_test = linearHypothesis(unbalanced, "tension1 = tension2")
print(equality_test)

if __name__ == "__main__":
    plt.show()
