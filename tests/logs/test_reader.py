"""File discovery, format detection and size limits."""

import tracemalloc

import pytest

from brownout.errors import InputError
from brownout.logs import find_logs, read
from tests.logs.writers import encode_dsevents, encode_dslog, encode_dslog_record, encode_wpilog

LOGS = (
    encode_dslog([encode_dslog_record(12.5)]),
    encode_wpilog({"Voltage": [12.5]}),
    b"time,voltage\n0,12.5\n",
)


@pytest.mark.parametrize("name", ["a.dslog", "a.WPILOG", "a.CSV", "a.txt", "a"])
def test_read_any_suffix_detects_format_from_content(read_content, name):
    assert [read_content(content, name).voltage[0] for content in LOGS] == [12.5] * 3


@pytest.mark.parametrize(
    ("name", "content", "expected_cause"),
    [
        ("a.dslog", b"", "empty"),
        ("a.wpilog", bytes(500), "damaged or no log"),
        ("a.mp4", b"\0\0\0\x18ftyp", "damaged or no log"),
        ("a.csv", b"PK\x03\x04", "spreadsheet"),
        ("a.csv", "time,voltage".encode("utf-16"), "CSV UTF-8"),
        ("a.wpilog", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.wpilog", b"\n\n<!DOCTYPE html>", "web page"),
        ("a.hoot", b"rio\0\0", "Tuner X"),
        ("a.dsevents", encode_dsevents("hello"), ".dslog of the same name"),
    ],
)
def test_read_unsupported_file_names_its_type(get_error_message, name, content, expected_cause):
    assert expected_cause in get_error_message(content, name)


def test_read_missing_file_or_directory_raises(tmp_path):
    with pytest.raises(InputError, match=r"gone\.dslog"):
        read(tmp_path / "gone.dslog")
    with pytest.raises(InputError, match="directory"):
        read(tmp_path)


@pytest.mark.parametrize(("size", "expected_cause"), [(2**31 + 1, "limit is 2 GB"), (2**28, "24 hours")])
def test_read_oversized_file_raises_before_loading(tmp_path, size, expected_cause):
    path = tmp_path / "huge.dslog"
    with path.open("wb") as file:
        file.write(LOGS[0])
        file.truncate(size)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=expected_cause):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()
        path.unlink()


def test_read_too_many_channel_samples_keeps_only_total(read_content):
    motors = {f"/Motor{index}/Current": [1.0, 2.0] for index in range(500)}
    trace = read_content(
        encode_wpilog({"Voltage": {1.0: 12.0, 1500.0: 12.0}, "Current": [3.0, 4.0], **motors})
    )
    assert (trace.channels, trace.current[-1]) == ({}, 4)
    assert any("too long to keep" in notice for notice in trace.notices)


@pytest.fixture
def log_directory(tmp_path):
    directory = tmp_path / "logs [2026]"
    names = "q10.dslog q7.DSLOG q10.dsevents day2/e1.wpilog x.csv notes.txt ._q7.dslog .git/a.csv ~$x.csv"
    for name in names.split():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    return directory


def find_log_names(*paths):
    return [path.name for path in find_logs(paths)]


def test_find_logs_directory_gives_unique_logs_in_natural_order(log_directory):
    assert find_log_names(log_directory) == ["e1.wpilog", "q7.DSLOG", "q10.dslog", "x.csv"]
    assert find_log_names(log_directory / "x.csv", log_directory, log_directory / "day2/../x.csv") == [
        "x.csv",
        *find_log_names(log_directory)[:3],
    ]
    assert find_log_names(log_directory / "notes.txt", log_directory / "q10.dsevents") == [
        "notes.txt",
        "q10.dslog",
    ]


def test_find_logs_windows_shell_arguments_are_expanded(log_directory):
    assert find_log_names(log_directory / "q*") == ["q7.DSLOG", "q10.dslog"]
    assert find_log_names(f'{log_directory}"') == find_log_names(log_directory)


def test_find_logs_no_match_raises(log_directory):
    (log_directory / "empty").mkdir()
    for path, expected_cause in (
        ("empty", r"no \.dslog"),
        ("gone", "no such file"),
        ("*.rlog", "no such file"),
    ):
        with pytest.raises(InputError, match=expected_cause):
            find_logs([log_directory / path])


def test_read_all_options_select_signals(read_content):
    options = {"voltage": "u", "current": ["a", "b"], "enabled": "go", "time": "n", "time_unit": "ms"}
    trace = read_content("n,u,a,b,go\n1000,12,1,2,no\n", **options)
    assert (trace.time[0], trace.voltage[0], trace.current[0], trace.enabled[0]) == (1, 12, 3, False)
    assert read_content(LOGS[0], **options).voltage[0] == 12.5
