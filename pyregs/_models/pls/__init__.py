"""Regression on a few components: pcr and plsr, their validation and their plots."""
