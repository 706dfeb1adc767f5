"""Validation sets, cross-validation and the bootstrap, on the Auto and Portfolio data.

The analysis is that of chapter 5's lab in An Introduction to Statistical Learning, 2nd edition.
"""

import matplotlib.pyplot as plt
import numpy as np

from pyregs import (
    boot,
    boot_ci,
    boot_selection,
    coef,
    complement,
    cv_glm,
    data,
    glm,
    lm,
    plot,
    predict,
    sample,
    set_seed,
    step,
)

auto = data("Auto")

# A validation set. The seed picks the same rows as in R.
set_seed(1)
train = sample(392, 196)
for degree in [1, 2, 3]:
    fit = lm("mpg ~ poly(horsepower, degree)", auto, subset=train)
    errors = (auto["mpg"] - predict(fit, auto)).iloc[complement(train, 392)]
    print(f"Degree {degree}: validation MSE {np.mean(errors**2):.5f}")

# Leave-one-out, then ten folds.
for degree in [1, 2, 3]:
    fit = glm("mpg ~ poly(horsepower, degree)", data=auto)
    print(f"Degree {degree}: leave-one-out {cv_glm(auto, fit).delta[0]:.5f}")
set_seed(17)
print(cv_glm(auto, glm("mpg ~ horsepower", data=auto), K=10))

# The straight line misses the curve, as its residuals show.
plot(lm("mpg ~ horsepower", auto))


# The share of X in the portfolio of least variance, and its standard error.
def alpha(returns, index):
    (xx, xy), (_, yy) = np.cov(returns.to_numpy()[index].T)
    return (yy - xy) / (xx + yy - 2 * xy)


set_seed(7)
shares = boot(data("Portfolio"), alpha, R=1000)
print(shares)
print(boot_ci(shares))
plot(shares)

set_seed(1)
print(boot(auto, lambda d, index: coef(lm("mpg ~ horsepower", d, subset=index)), R=1000))

# Standard errors printed after selection take the model as given. Repeat the selection instead.
chosen = boot_selection(data("state.x77"), lambda d: step(lm("Life.Exp ~ .", d), trace=0), R=200)
print(chosen)
plot(chosen)

if __name__ == "__main__":
    plt.show()
