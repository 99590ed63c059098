"""Run each isolated_*.py file in a process of its own."""

from pathlib import Path

import pytest

from .processes import needs_vendors, run_python

PATHS = sorted(Path(__file__).parent.glob("isolated_*.py"))
# Phoenix's own threads sometimes abort the interpreter's shutdown, also in a program without Brownout.
RUN_PYTEST = "import os, sys, pytest; status = pytest.main(); sys.stdout.flush(); os._exit(status)"


@needs_vendors
@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_isolated_file_passes(path, tmp_path):
    run_python(["-c", RUN_PYTEST, "-q", "-p", "no:cacheprovider", "--basetemp=temporary", path], tmp_path)
