"""Which colleges are private? Logistic regression, with and without a penalty."""

import matplotlib.pyplot as plt
import pandas as pd

from pyregs import (
    coef,
    complement,
    cv_glmnet,
    data,
    glm,
    glmnet,
    plot,
    predict,
    sample,
    set_seed,
    summary,
)

college = data("College")
set_seed(1)
rows = sample(len(college), 500)
train, test = college.iloc[rows], college.iloc[complement(rows, len(college))]

print(summary(glm("Private ~ Outstate + log(F.Undergrad)", family="binomial", data=train)))

# The lasso chooses among all 17 predictors, by the share of colleges that it gets wrong.
cv = cv_glmnet("Private ~ .", train, family="binomial", type_measure="class")
plot(cv)
print(coef(cv))
print(pd.crosstab(predict(cv, test, type="class").rename("predicted"), test["Private"]))

# More than two classes: where was a car built?
origin = glmnet("factor(origin) ~ . - name", data("Auto"), family="multinomial")
plot(origin, standardize=True)

if __name__ == "__main__":
    plt.show()
