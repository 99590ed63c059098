from brownout.analysis.replay import replay_trace
from brownout.report.csv_export import escape_formula
from brownout.report.wpilog_export import write_wpilog
from tests.commands.outputs import read_topics
from tests.synthetic_logs import build_trace


def test_write_wpilog_negative_times_are_shifted_to_zero(tmp_path):
    trace = build_trace()
    trace.time -= 5
    write_wpilog([(trace, replay_trace(trace))], tmp_path / "out.wpilog")
    assert read_topics(tmp_path / "out.wpilog")["DS:enabled"] == {
        0: False,
        2_000_000: True,
        14_000_000: False,
    }


def test_escape_formula_after_whitespace_or_semicolon():
    assert [escape_formula(name) for name in ("\t=1", "a; =1", "a-1; b")] == ["' =1", "a;' =1", "a-1; b"]
