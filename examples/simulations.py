"""Why shrinkage helps, and why the lasso gives zeros: figures 6.5, 6.7, 6.9 and 6.13."""

import matplotlib.pyplot as plt
import numpy as np

from pyregs import (
    bias_variance,
    coef,
    cv_glmnet,
    glmnet,
    lars,
    lm,
    lm_ridge,
    plot,
    rnorm,
    scale,
    set_seed,
)


def panels(name):
    return plt.subplots(1, 2, num=name, figsize=(10, 4.2), layout="constrained")[1]


def ridge(x, y):
    return lm_ridge(x, y, lambda_=np.logspace(-2, 3.5, 60))


def lasso(x, y):
    return glmnet(x, y, lambda_=np.logspace(-2, 0.8, 60))


# 6.5: with 45 predictors and 50 rows, a little bias buys a large fall in variance.
set_seed(1)
x, x_test = rnorm(50 * 45).reshape(50, 45), rnorm(500 * 45).reshape(500, 45)
dense = rnorm(45)
result = bias_variance(ridge, x, dense, sigma=5, x_test=x_test)
left, right = panels("figure-6.5")
plot(result, ax=left)
y = x @ dense + rnorm(50, sd=5)
norms = np.linalg.norm(ridge(x, y).scaled_coef, axis=0)
share = norms / np.linalg.norm(lm_ridge(x, y).scaled_coef)
plot(result, x=share, ax=right).set_xlabel("‖β‖₂ / ‖least-squares β‖₂")

# 6.9: when only two predictors matter, the lasso beats ridge at the same training R².
sparse = np.r_[5, -4, np.zeros(43)]
y = x @ sparse + rnorm(50, sd=5)
by_lasso = bias_variance(lasso, x, sparse, sigma=5, x_test=x_test)
by_ridge = bias_variance(ridge, x, sparse, sigma=5, x_test=x_test)
left, right = panels("figure-6.9")
plot(by_lasso, ax=left)
plot(by_lasso, x=lasso(x, y).dev_ratio, ax=right).set_xlabel("R² on the training data")
ridge_r2 = 1 - ridge(x, y).summary()["RSS"] / np.sum((y - y.mean()) ** 2)
right.plot(ridge_r2, by_ridge.mse, color="black", linestyle=":", label="Test MSE of ridge")
right.legend(fontsize="small")
print(f"Least test MSE: lasso {by_lasso.mse.min():.1f}, ridge {by_ridge.mse.min():.1f}")

# 6.13: cross-validation finds those two predictors.
cv = cv_glmnet(x, y, lambda_min_ratio=0.01)
left, right = panels("figure-6.13")
plot(cv, ax=left)
plot(cv.glmnet_fit, ax=right).axvline(-np.log(cv.lambda_1se), color="grey", linestyle="--")
print(coef(cv).loc[lambda b: b != 0])

# 6.7: the contours of the RSS meet the lasso's diamond at a corner, and ridge's disc anywhere.
z = scale(rnorm(200).reshape(100, 2) @ [[1, -0.4], [0, 1]])
y = z @ [1.25, 2.4] + rnorm(100)
least_squares = coef(lm("y ~ z")).to_numpy()[1:]
in_diamond = coef(lars(z, y, normalize=False), s=1, mode="norm").to_numpy()
in_disc = coef(lm_ridge(z, y, bound=1, standardize=False)).to_numpy()[1:]
b1, b2 = np.meshgrid(*[np.linspace(-1.5, 4.5, 400)] * 2)
grid = np.stack([b1, b2], axis=-1)


def extra_rss(b):
    return np.einsum("...i,ij,...j", b - least_squares, z.T @ z, b - least_squares)


for ax, name, b, order in zip(
    panels("figure-6.7"), ["Lasso", "Ridge"], [in_diamond, in_disc], [1, 2]
):
    ax.contourf(b1, b2, np.linalg.norm(grid, order, axis=-1), [0, 1], colors="#56B4E9")
    levels = extra_rss(b) * np.array([0.1, 0.45, 1])
    ax.contour(b1, b2, extra_rss(grid), levels, colors="#D55E00")
    ax.plot(*least_squares, "k+", *b, "ko")
    ax.set(title=f"{name}: β = ({b[0]:.2f}, {b[1]:.2f})", xlabel="β₁", ylabel="β₂", aspect=1)

if __name__ == "__main__":
    plt.show()
