"""Simulated matches that compare ways of preventing brownouts: `python -m benchmarks.prevention`."""
