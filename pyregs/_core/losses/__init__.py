"""The losses that the elastic-net and group solvers minimize. `base` states the interface."""
