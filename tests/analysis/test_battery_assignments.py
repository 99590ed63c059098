import pytest

from brownout.analysis.battery_assignments import assign_batteries, read_assignments
from brownout.errors import InputError
from tests.analysis.matches import build_match


def apply_assignments(tmp_path, text, *matches):
    path = tmp_path / "batteries.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    errors = assign_batteries(list(matches), read_assignments(path), path)
    return [match.battery for match in matches], errors


@pytest.mark.parametrize(
    "text",
    [
        "log,battery\nq1.dslog,Al\nq2.dslog,Zoë\n",
        "q1.dslog,Al\nq2.dslog,Zoë",
        "\ufeffLog File;Battery #\r\nQ1.DSLOG;Al\r\n;\r\nq2;Zoë\r\n",
        "Our batteries, 2026\n\nBATTERY\tlog\nAl\tq1\nZoë\tq2\n",
        "sep=;\nlog;battery;\n week1\\q1.dslog ; Al ;\n./week1/q2;Zoë;\n",
        'Date,Match,Log,Battery,Notes\n3/7,1,q1,Al,"hot,\nthen cold"\n3/7,2,q2,Zoë,\n3/7,3,q3,,\n',
        ",q1,Al\r,Qualification 2,Zoë\r,q1,al\r",
        "Al,q1.dslog\nZoë\xa0,q2.dslog\n",
        "Batteries\nq1,Al\nq2,Zoë\n",
    ],
)
def test_read_assignments_accepts_common_dialects(tmp_path, text):
    matches = (
        build_match("week1/q1.dslog", "as logged"),
        build_match("week1/q2.dslog", name="Qualification 2"),
    )
    assert apply_assignments(tmp_path, text, *matches) == (["Al", "Zoë"], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "each row needs"),
        ("log,battery\n", "each row needs"),
        ("q1\nq2\n", "each row needs"),
        ("q1,Al,x\n", "add a header"),
        ("q1,Al\nq2,Bo\nQ1,Cy\n", "lines 1 and 3"),
        ('q1,"Al\nq2,Bo\n', "left open"),
        ("q1,Al".encode("utf-16"), "CSV UTF-8"),
        ("q1,Al\n" * 200_000, "too large"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_read_assignments_invalid_file_names_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        apply_assignments(tmp_path, text, build_match())


def test_assign_batteries_ambiguous_name_is_reported(tmp_path):
    first, second = build_match("one/q1.dslog"), build_match("two/q1.dslog")
    names, (error,) = apply_assignments(tmp_path, "q1,Al\ntwo/q1,Bo", first, second)
    assert names == [None, "Bo"]
    assert "line 1" in error


def test_assign_batteries_applies_to_both_logs_of_match(tmp_path):
    assert apply_assignments(tmp_path, "q1,Al", build_match("q1.dslog"), build_match("q1.wpilog")) == (
        ["Al", "Al"],
        [],
    )


def test_assign_batteries_unmatched_and_conflicting_rows_are_reported(tmp_path):
    names, errors = apply_assignments(tmp_path, "q1,Al\nq1.dslog,Bo\nq9,Cy", build_match())
    assert names == [None]
    assert "lines 1 and 2" in errors[0]
    assert "q9 on line 3" in errors[1]
