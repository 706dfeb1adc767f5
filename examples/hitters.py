"""Baseball salaries by subsets, ridge, the lasso, PCR and PLS.

The analysis is that of chapter 6's lab in An Introduction to Statistical Learning, 2nd edition.
"""

import matplotlib.pyplot as plt
import numpy as np

from pyregs import (
    MSEP,
    coef,
    complement,
    cross_validate,
    cv_glmnet,
    data,
    glmnet,
    glmnet_control,
    model_matrix,
    na_omit,
    pcr,
    plot,
    plsr,
    predict,
    regsubsets,
    sample,
    set_seed,
    summary,
    validationplot,
    which_min,
)

hitters = na_omit(data("Hitters"))
n = len(hitters)

# The best subset of each size. BIC picks six predictors.
best = regsubsets("Salary ~ .", hitters, nvmax=19)
print(coef(best, which_min(summary(best).bic)))
plot(best, scale="bic")

# The greedy searches find other models of size seven.
for method in ["exhaustive", "forward", "backward"]:
    print(method, coef(regsubsets("Salary ~ .", hitters, method=method), 7).index[1:].tolist())

set_seed(1)
folds = sample(np.resize(np.arange(1, 11), n))
print(cross_validate(best, foldid=folds))

# The book prints the digits at which R stops, so follow R's sweeps.
glmnet_control(thresh=1e-7)
x, y = model_matrix("Salary ~ .", hitters).iloc[:, 1:], hitters["Salary"]
grid = 10 ** np.linspace(10, -2, 100)
set_seed(1)
train = sample(n, n / 2)
test = complement(train, n)
x_train, y_train, x_test = x.iloc[train], y.iloc[train], x.iloc[test]


def report(name, predictions):
    print(f"{name}: test MSE {np.mean((predictions - y.iloc[test]) ** 2):.1f}")


ridge = glmnet(x_train, y_train, alpha=0, lambda_=grid, thresh=1e-12)
report("Ridge at s = 4", predict(ridge, x_test, s=4))
set_seed(1)
cv = cv_glmnet(x_train, y_train, alpha=0)
report(f"Ridge at lambda.min = {cv.lambda_min:.7g}", predict(ridge, x_test, s=cv.lambda_min))

lasso = glmnet(x_train, y_train, lambda_=grid)
set_seed(1)
cv = cv_glmnet(x_train, y_train)
plot(cv)
report(f"Lasso at lambda.min = {cv.lambda_min:.7g}", predict(lasso, x_test, s=cv.lambda_min))
print(coef(glmnet(x, y, lambda_=grid), s=cv.lambda_min))
glmnet_control(factory=True)

# Regression on a few components.
set_seed(1)
components = pcr("Salary ~ .", data=hitters, subset=train, scale=True, validation="CV")
validationplot(components, val_type="MSEP")
ncomp = which_min(MSEP(components))
report(f"PCR with {ncomp} components", predict(components, x_test, ncomp=ncomp))

set_seed(1)
partial = plsr("Salary ~ .", data=hitters, subset=train, scale=True, validation="CV")
print(summary(partial))
report("PLS with 1 component", predict(partial, x_test, ncomp=1))

if __name__ == "__main__":
    plt.show()
