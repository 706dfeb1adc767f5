"""Timings beside R and the Python peers. Run `python -m benchmarks.run`."""
