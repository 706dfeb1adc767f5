"""Inference from an lm or glm fit: robust covariances, hypotheses and analysis of variance."""
