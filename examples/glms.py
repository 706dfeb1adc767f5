"""Proportions, counts and positive times: generalized linear models. A port of glms.R."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyregs import (
    AIC,
    Gamma,
    anova,
    binomial,
    confint_default,
    data,
    df_residual,
    drop1,
    glm,
    glm_nb,
    lines,
    plot,
    poisson,
    predict,
    quasipoisson,
    resid,
    seq,
    set_seed,
    simulate,
    summary,
    update,
)

# The proportion of girls past menarche, by age, under two links.
menarche = data("menarche")
logit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, menarche)
probit = update(logit, family=binomial("probit"))
criteria = AIC(logit, probit)
print(criteria)
ages = pd.DataFrame({"Age": seq(9, 18, 0.25)})
proportions = predict(probit, ages, type="response")
plot("I(Menarche / Total) ~ Age", menarche, pch=19, ylab="Proportion")
lines(ages["Age"], proportions, col="red", lwd=2)

# Days absent from school vary far more than a Poisson count does.
quine = data("quine")
counts = glm("Days ~ Eth + Sex + Age + Lrn", poisson, quine)
dispersion = sum(resid(counts, "pearson") ** 2) / df_residual(counts)
print(dispersion)
deletions = drop1(update(counts, family=quasipoisson), test="F")
print(deletions)
negative = glm_nb("Days ~ Eth + Sex + Age + Lrn", quine)
print(summary(negative))

# Insurance claims as a rate, with the number of policy holders as an offset.
insurance = data("Insurance")
claims = glm("Claims ~ District + Group + Age + offset(log(Holders))", poisson, insurance)
deviance_table = anova(claims, test="Chisq")
print(deviance_table)

# Survival times are positive and skewed.
times = glm("time ~ ag + log(wbc)", Gamma("log"), data("leuk"))
print(summary(times))
ratios = np.exp(confint_default(times))
print(ratios)

# Does the negative binomial reproduce the number of children who were never absent?
set_seed(1)
zero_counts = (simulate(negative, 20) == 0).sum()
print(sum(quine["Days"] == 0), zero_counts.mean())

if __name__ == "__main__":
    plt.show()
