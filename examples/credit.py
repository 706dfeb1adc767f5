"""Subsets, ridge and the lasso on the Credit data.

The numbers are those of the figures in chapter 6 of An Introduction to Statistical Learning,
as Martin Haugh's lecture on shrinkage (Columbia) discusses them.
"""

import matplotlib.pyplot as plt
import numpy as np

from pyregs import (
    criteria,
    cross_validate,
    data,
    glmnet,
    lars,
    lm_ridge,
    plot,
    regsubsets,
    set_seed,
    summary,
)

credit = data("Credit")


def panels(name, count):
    return plt.subplots(1, count, num=name, figsize=(5 * count, 4.2), layout="constrained")[1]


# 6.1: every one of the 2,047 models. The best RSS can only fall as the size grows.
every = summary(regsubsets("Balance ~ .", credit, nvmax=11, nbest=462))
best = regsubsets("Balance ~ .", credit, nvmax=11)
table = criteria(best)
for ax, values, name in zip(panels("figure-6.1", 2), [every.rss, every.rsq], ["RSS", "R2"]):
    ax.plot(values.index, values, ".", color="grey", markersize=2)
    plot(table, which=name, ax=ax)

# 6.2: the criteria charge for size. BIC turns up after four predictors.
print(table.round(3))
plot(table, ax=panels("figure-6.2", 3))

# 6.3: BIC, a validation set and ten folds. The search is repeated on each training part.
set_seed(1)
left, middle, right = panels("figure-6.3", 3)
plot(table, which="BIC", ax=left)
plot(cross_validate(best, holdout=0.25), ax=middle).set_title("Validation set")
plot(cross_validate(best, nfolds=10), ax=right).set_title("Cross-validation")

# 6.4: ridge shrinks every coefficient, and sets none to zero.
ridge = lm_ridge("Balance ~ .", credit, lambda_=np.logspace(-2, 5, 100))
left, right = panels("figure-6.4", 2)
plot(ridge, ax=left)
plot(ridge, xvar="norm", ax=right)

# 6.6: the lasso drops them one after another.
left, right = panels("figure-6.6", 2)
plot(glmnet("Balance ~ .", credit), sign_lambda=1, standardize=True, ax=left)
plot(lars("Balance ~ .", credit), breaks=False, ax=right)

# 6.12: leave-one-out wants little shrinkage here, and its error hardly depends on lambda.
ridge = lm_ridge("Balance ~ .", credit, lambda_=np.logspace(-2.5, 1, 30))
cv = cross_validate(ridge, nfolds=len(credit))
left, right = panels("figure-6.12", 2)
plot(cv, ax=left)
plot(ridge, ax=right).axvline(np.log(cv.best), color="grey", linestyle="--")
print(f"lambda = {cv.best:.2f} gives {cv.cvm.min():.0f}; least squares, {cv.cvm.iloc[0]:.0f}")

if __name__ == "__main__":
    plt.show()
