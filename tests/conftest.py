import atexit
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    """Phoenix's simulator can abort the interpreter's shutdown, even with none of this project loaded."""

    def exit_with_test_status():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(session.exitstatus)

    if "phoenix6" in sys.modules:
        atexit.register(exit_with_test_status)


@pytest.fixture(scope="session")
def shared():
    """Return the directory of other teams' logs, which is not part of the project."""
    data_directory = Path(__file__).resolve().parents[2] / "shared"
    if not (data_directory / "traces").is_dir():
        pytest.skip("needs other teams' logs in ../shared, which are not part of the project")
    return data_directory
