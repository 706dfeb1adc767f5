"""Suppression of numpy's warnings where NaN or infinity is the intended result."""

import numpy as np

ignore_float_errors = np.errstate(divide="ignore", invalid="ignore", over="ignore")
