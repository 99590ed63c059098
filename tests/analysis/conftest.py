import pytest

from brownout.logs import read
from tests.synthetic_logs import (
    analyze_match,
    save_csv,
)


@pytest.fixture
def analyze_csv(tmp_path):
    """Return a function that saves a trace as a CSV, reads it back and analyzes it."""
    return lambda trace: analyze_match(read(save_csv(trace, tmp_path / "match.csv")))
