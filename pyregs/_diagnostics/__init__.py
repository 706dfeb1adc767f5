"""Diagnostics of an lm or glm fit: influence, collinearity, residual tests and plots."""
