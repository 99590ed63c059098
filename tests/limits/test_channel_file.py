import pytest

from brownout.analysis.mechanisms import is_channel_file, read_channel_file
from brownout.errors import InputError

EXPECTED_ROWS = [(0, "drive", None), (1, "drive", None), (12, "arm", 2)]


@pytest.fixture
def read_text(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "channels.csv"
        path.write_bytes(text.encode(encoding))
        return read_channel_file(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "channel,name,priority\n0,drive,\n1,drive\n12,arm,2\n",
        "\ufeffChannel;Name;Priority\r\n0;drive;\r\n1;drive;\r\n12,00;arm;2,00\r\n;;\r\n",
        "Our robot,,\n\nPriority,Mechanism,PDH Channel #\n,drive,0\n,Drive ,1.0\n2,arm,12\n",
        "0\tdrive\n1\tdrive\n12\tarm\t2",
        "channel,name,priority\n0 \u2013 1,drive\n# 5,old\n7,\nchannel 12,arm,+2\n12,arm,\n",
        "channel,name,priority\n0,drive\nPDH channel 1,drive\n/PowerDistribution/ChannelCurrent/12,arm,2\n",
        'channel,name,priority,note\n"0, 1",drive,,both sides\nchannel,name,priority\n12,arm,2,\n',
    ],
    ids=[
        "plain",
        "european",
        "title_and_order",
        "no_header",
        "range_and_comment",
        "panel_signal",
        "list_and_second_header",
    ],
)
def test_read_channel_file_saved_variants_give_same_rows(read_text, text):
    assert [(row.channel, row.name, row.priority) for row in read_text(text)] == EXPECTED_ROWS


def test_read_channel_file_one_priority_applies_to_whole_mechanism(read_text):
    assert [row.priority for row in read_text("channel,name,priority\n0,arm,\n1,arm,3\n")] == [3, 3]


def test_read_channel_file_optional_columns_are_parsed(read_text):
    (row,) = read_text("channel,name,motors,breaker (A)\n/Arm/SupplyCurrent,arm,2,30A\n")
    assert (row.channel, row.motor_count, row.breaker_rating) == ("/Arm/SupplyCurrent", 2, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("channel,name\n24,arm\n", 'line 2: channel must be from 0 to 23, not "24"'),
        ("channel,name\n-1,arm\n", "channel must be from 0 to 23"),
        ("channel,name\n1.5,arm\n", "channel must be from 0 to 23"),
        ("channel,name\n,arm\n", 'line 2: "arm" has no channel'),
        ("channel,name\n0,arm\n0,drive\n", 'lines 2 and 3 give channel "0" different names'),
        ("channel,name,priority\n0,arm,1\n1,arm,2\n", 'lines 2 and 3 give "arm" different priorities'),
        ("channel,name,priority\n0,arm,high\n", 'line 2: priority must be a whole number, not "high"'),
        ('channel,name\n0,"arm\n1,drive\n', "spans several lines"),
        ("channel,name\n0,\n", "names no channel"),
        ("drive,0\narm,1\n", "the channel comes first"),
        ("channel,name\n0,1,drive\n", "line 2: it has more cells than the header"),
        ("channel,priority\n0,1\n/Arm/Current,2\n", "needs the header channel,name"),
        ("", "needs the header channel,name"),
    ],
)
def test_read_channel_file_invalid_content_names_the_cause(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_is_channel_file_distinguishes_a_log(tmp_path):
    (tmp_path / "names.csv").write_text("channel,name\n0,drive\n")
    (tmp_path / "log.csv").write_text("Timestamp,Name,Value\n0,voltage,12\n")
    assert is_channel_file(tmp_path / "names.csv")
    assert not is_channel_file(tmp_path / "log.csv")


def test_read_channel_file_scientific_numbers_and_decomposed_accents_are_normalized(tmp_path):
    path = tmp_path / "channels.csv"
    path.write_text(
        "channel,name\n0E+00,\u00e9l\u00e9vateur\n1.40E+01,e\u0301le\u0301vateur\n", encoding="utf-8"
    )
    assert [(row.channel, row.name) for row in read_channel_file(path)] == [
        (0, "élévateur"),
        (14, "élévateur"),
    ]


@pytest.mark.parametrize("cell", ["#REF!", "#N/A", "#DIV/0!", "#NAME?"])
def test_read_channel_file_spreadsheet_error_is_not_a_comment(tmp_path, cell):
    path = tmp_path / "channels.csv"
    path.write_text(f"channel,name\n0,drive\n{cell},drive\n")
    with pytest.raises(InputError, match="line 3: channel is the spreadsheet error"):
        read_channel_file(path)
