"""The group lasso keeps a factor's dummies together; the square-root lasso can fit exactly."""

import matplotlib.pyplot as plt
import numpy as np

from pyregs import coef, cv_gglasso, data, plot, resid, rnorm, set_seed, sqrt_lasso

# Each term of the formula is a group, so both dummies of ShelveLoc enter at once.
set_seed(1)
cv = cv_gglasso("Sales ~ .", data("Carseats"), standardize=True)
plot(cv.fit, standardize=True)
plot(cv)
print(coef(cv))

# With 30 rows and no noise, a small lambda recovers three coefficients among 200 exactly.
x = rnorm(30 * 200).reshape(30, 200)
y = x[:, :3] @ [3, -2, 1]
exact = sqrt_lasso(x, y, lambda_=0.1, intercept=False)
print(coef(exact).loc[lambda b: b.abs() > 1e-9])
print(f"Largest residual: {np.abs(resid(exact)).max():.0e}")

if __name__ == "__main__":
    plt.show()
