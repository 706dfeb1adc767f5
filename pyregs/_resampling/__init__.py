"""Folds, losses, the one cross-validation loop, the bootstrap, and bias against variance."""
