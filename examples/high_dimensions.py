"""What goes wrong when the columns are as many as the rows: figures 6.22 to 6.24."""

import matplotlib.pyplot as plt
import numpy as np

from pyregs import fitted, glmnet, lm, predict, resid, rnorm, set_seed, summary


def panels(name, count, **kwargs):
    size = (4.2 * count, 3.8)
    return plt.subplots(1, count, num=name, figsize=size, layout="constrained", **kwargs)[1]


# 6.22: a line through two points fits them perfectly, whatever the truth is.
set_seed(3)
points = {"x": rnorm(20)}
points["y"] = 3 * points["x"] + rnorm(20, sd=3)
for ax, n in zip(panels("figure-6.22", 2, sharex=True, sharey=True), [20, 2]):
    fit = lm("y ~ x", points, subset=range(n))
    ax.plot(points["x"][:n], points["y"][:n], "o", color="#D55E00")
    ax.axline(*np.c_[points["x"][:2], fitted(fit)[:2]], color="#0072B2")
    ax.set(title=f"n = {n}, R² = {summary(fit).r_squared:.2f}", xlabel="X", ylabel="Y")

# 6.23: columns of pure noise drive R² to 1 and the training error to 0. The test error soars.
noise, y = rnorm(1020 * 19).reshape(1020, 19), rnorm(1020)
sizes, scores = range(1, 20), []
for p in sizes:
    fit = lm("y ~ x", {"y": y[:20], "x": noise[:20, :p]})
    errors = y[20:] - predict(fit, {"x": noise[20:, :p]})
    scores.append([summary(fit).r_squared, np.mean(resid(fit) ** 2), np.mean(errors**2)])
axes = panels("figure-6.23", 3)
for ax, name, values in zip(axes, ["R²", "Training MSE", "Test MSE"], np.transpose(scores)):
    ax.plot(sizes, values, "o-", color="#0072B2")
    ax.set(xlabel="Number of variables", ylabel=name, xticks=[1, 5, 10, 15, 19])
axes[2].set_yscale("log")


# 6.24: 20 columns matter. The lasso copes with 30 more, but not with 1,980 more.
def lasso_errors(p, dfs):
    x = rnorm(600 * p).reshape(600, p)
    y = x[:, :20].sum(axis=1) / 3 + rnorm(600)
    fit = glmnet(x[:100], y[:100], lambda_min_ratio=0.001)
    errors = np.mean((predict(fit, x[100:]) - y[100:, None]) ** 2, axis=0)
    # The least lambda at which the model is no larger than each df.
    return [errors[fit.df <= df][-1] for df in dfs]


designs = {20: [1, 16, 20], 50: [1, 28, 50], 2000: [1, 70, 99]}
for ax, (p, dfs) in zip(panels("figure-6.24", 3, sharey=True), designs.items()):
    errors = np.array([lasso_errors(p, dfs) for _ in range(30)])
    ax.boxplot(errors)
    ax.set(title=f"p = {p}", xlabel="Degrees of freedom", ylabel="Test MSE", xticklabels=dfs)
    print(f"p = {p}: median test MSE {np.median(errors, axis=0).round(2)} at df {dfs}")

if __name__ == "__main__":
    plt.show()
