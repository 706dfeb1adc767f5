"""Each module here has an `iter_workloads` function, which the runner discovers."""
