"""Numerics: arrays in, frozen dataclasses out, on numpy and scipy alone."""
