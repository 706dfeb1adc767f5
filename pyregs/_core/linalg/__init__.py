"""Linear algebra shared by the solvers: scaling, row reduction and least squares."""
