import pytest

from brownout.errors import InputError
from brownout.logs.csv.dialect import read_table


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_read_table_any_dialect_gives_same_rows(tmp_path, delimiter, line_ending):
    text = '\ufeffchannel^name\n\n0^ "Drive, left"\n^\n1 ^Arm\n'.replace("^", delimiter)
    (tmp_path / "a.csv").write_bytes(text.replace("\n", line_ending).encode())
    expected_rows = [(1, ["channel", "name"]), (3, ["0", "Drive, left"]), (5, ["1", "Arm"])]
    assert read_table(tmp_path / "a.csv") == expected_rows


def test_read_table_comma_in_every_name_is_not_the_delimiter(tmp_path):
    (tmp_path / "a.csv").write_text("0;Drive, left\n1;Drive, right\n")
    assert [row.cells for row in read_table(tmp_path / "a.csv")] == [
        ["0", "Drive, left"],
        ["1", "Drive, right"],
    ]


@pytest.mark.parametrize(
    ("content", "expected_cause"),
    [
        ("a,b".encode("utf-16"), "CSV UTF-8"),
        (b"a,b\n" * 2**19, "too large"),
        (b'a,"' + b"x" * 2**18, "line 1"),
    ],
    ids=["utf_16", "too_large", "open_quote"],
)
def test_read_table_invalid_file_names_cause(tmp_path, content, expected_cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=expected_cause):
        read_table(tmp_path / "a.csv")
