"""Life expectancy in the 50 US states: least squares, ridge and the lasso.

The calls follow Jeff Goldsmith's lecture on penalised regression (Columbia P8111, 2016).
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyregs import coef, cross_validate, data, glmnet, lm, lm_ridge, plot, sample, set_seed, summary

# Least squares on all seven predictors.
statedata = data("state.x77")
model_full = lm("Life.Exp ~ .", data=statedata)
print(coef(model_full))
print(summary(model_full))

# A huge ridge penalty leaves only the mean. A tiny one gives least squares again.
print(coef(lm_ridge("Life.Exp ~ .", data=statedata, lambda_=1000000)))
print(coef(lm_ridge("Life.Exp ~ .", data=statedata, lambda_=0.0000001)))

# Five-fold cross-validation picks a lambda in between. The slides do not give their folds;
# these come from the sampler that R had in 2016.
set_seed(12, sample_kind="Rounding")
folds = sample(np.repeat([1, 2, 3, 4, 5], 10))
set_seed(12, sample_kind="Rejection")
ridge_path = lm_ridge("Life.Exp ~ .", data=statedata, lambda_=2 ** np.linspace(-2, 14, 161))
ridge_cv = cross_validate(ridge_path, foldid=folds)
plot(ridge_cv)
plot(ridge_path)
print(round(coef(lm_ridge("Life.Exp ~ .", data=statedata, lambda_=ridge_cv.best)), 5))

# The lasso. R's glmnet stops before it reaches the optimum, so the slides' digits differ from
# the solution. pyregs gives the optimum by default, and R's digits with thresh=1e-7.
X, y = statedata.drop(columns="Life.Exp"), statedata["Life.Exp"]


def lasso(lambda_):
    slide = coef(glmnet(X, y, lambda_=lambda_, thresh=1e-7))
    optimum = coef(glmnet(X, y, lambda_=lambda_))
    table = pd.DataFrame({"slide": slide, "optimum": optimum})
    return table.to_string(float_format=lambda b: f"{b:.6e}" if b else ".")


print(lasso(0.00001))

# A larger lambda sets some coefficients to exactly zero, and in the end all of them.
print(lasso(0.01))
print(lasso(10))

lasso_path = glmnet(X, y, lambda_=2 ** np.linspace(-9, 0, 91))
lasso_cv = cross_validate(lasso_path, foldid=folds)
plot(lasso_cv)
plot(lasso_path, standardize=True)
print(f"Cross-validation picks 2^{np.log2(lasso_cv.lambda_min):.1f}")

# The slides' own folds picked the next value on this grid.
print(lasso(2**-3.5))

if __name__ == "__main__":
    plt.show()
