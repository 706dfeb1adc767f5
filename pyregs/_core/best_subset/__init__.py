"""The subsets of columns with the least residual sum of squares, size by size."""
