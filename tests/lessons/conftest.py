import json

import pytest

from brownout.cli import main


@pytest.fixture
def run_lesson(capsys):
    """Run `brownout lesson ... --json`, and return the parsed output."""

    def run_command(*arguments):
        assert main(["lesson", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run_command


@pytest.fixture
def get_error_message(capsys):
    """Run `brownout lesson ...`, which must fail with one line, and return that line."""

    def run_command(*arguments):
        assert main(["lesson", *map(str, arguments)]) == 2
        captured = capsys.readouterr()
        assert captured.out == ""
        (line,) = captured.err.splitlines()
        return line

    return run_command
