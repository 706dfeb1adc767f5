"""Local polynomial regression on one predictor."""
