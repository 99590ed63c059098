"""Simulated devices cannot be removed from a process, so each group of tests gets its own."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

needs_vendors = pytest.mark.skipif(
    not (find_spec("phoenix6") and find_spec("rev")), reason="needs phoenix6 and robotpy-rev"
)


def run_python(arguments, working_directory):
    """Return the output of a process that must exit with 0."""
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=working_directory,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
