"""Runs the example robot's commands in a subprocess, as users run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_python(*arguments, cwd=ROOT, stdout=subprocess.PIPE):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=600
    )


def copy_directories(destination, *names):
    """Tests run on a copy, because a robot writes logs beside itself."""
    for name in names:
        shutil.copytree(
            ROOT / name, destination / name, ignore=shutil.ignore_patterns("*.wpilog", "__pycache__")
        )
