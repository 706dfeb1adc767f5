"""The elastic net along a path of lambdas, with glmnet's objective, grid and stopping rules.

`path.fit_path` and `folds.FoldSolver` are the entry points, and `problem` has their types.
`standardization` rescales the problem, `grid` makes and ends the grid, and `solver_choice` selects
a solver. Every solver's result passes the KKT check of `penalty`, except that of
`coordinate_descent`, which reproduces R's digits.
"""
