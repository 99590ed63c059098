"""Checks too slow for .ci/run. Each is one command: `python run.py checks.NAME`."""
