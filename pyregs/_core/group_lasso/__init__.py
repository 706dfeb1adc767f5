"""Penalties on the Euclidean norms of groups of coefficients.

`path` fits the group lasso and the square-root lasso, and `multiresponse` fits glmnet's families
with one group for each column of x. Both call `solver`, which alternates between `descent` and
`newton` on a `datafit` and a `penalty`.
"""
