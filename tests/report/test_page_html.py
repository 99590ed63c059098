"""The parts of the page that need no browser."""

from dataclasses import replace

import numpy as np
import pytest

from brownout.analysis.limits import LimitAdvice
from brownout.report.html_report import assign_anchors
from brownout.report.series import MAX_LAYER_COUNT, build_layers
from brownout.report.timeline import build_timeline
from tests.report.page_builder import LIMIT_ADVICE, analyze_logs, write_report
from tests.synthetic_logs import analyze_match, build_stall_trace


def test_pack_series_long_match_takes_few_bytes_per_sample():
    _, series = analyze_logs()["dip"]
    assert len(series["packed"]) < 6 * series["endTime"] / series["samplePeriod"]


def test_build_layers_many_channels_merges_smallest_and_keeps_total():
    trace = build_stall_trace()
    trace.channels = {f"channel {n}": trace.current * (n + 10) / 186 for n in range(12)}
    layers = build_layers(trace, analyze_match(trace))
    assert len(layers) == MAX_LAYER_COUNT
    assert (layers[0][0], layers[-1][0]) == ("channel 11", "5 others")
    assert np.sum([current for _, current in layers], axis=0) == pytest.approx(trace.current)


def test_build_timeline_driver_station_brownout_event_listed_only_if_unmatched():
    match, _ = analyze_logs()["brownouts"]
    title = match.events[0].kind.value
    assert title not in [entry.title for entry in build_timeline(match)]
    without_brownouts = replace(match, metrics=replace(match.metrics, brownouts=[]))
    assert title in [entry.title for entry in build_timeline(without_brownouts)]


def test_build_timeline_warning_on_since_previous_brownout_gives_no_lead_time():
    match, _ = analyze_logs()["brownouts"]
    brownouts = [  # 3 s apart
        brownout._replace(warning_lead_time=lead_time)
        for brownout, lead_time in zip(match.metrics.brownouts, [0.5, 3.5, 1.0, None], strict=False)
    ]
    timeline = build_timeline(replace(match, metrics=replace(match.metrics, brownouts=brownouts), events=[]))
    assert [entry.details.partition("A. ")[2] for entry in timeline] == [
        "Would have warned 0.50 s early.",
        "Would still have been warning.",
        "Would have warned 1.00 s early.",
        "Would not have warned.",
    ]


def test_assign_anchors_equal_identifiers_get_distinct_anchors():
    match, _ = analyze_logs()["dip"]
    assert list(assign_anchors([match, replace(match)]).values()) == [
        match.identifier,
        f"{match.identifier}-2",
    ]


def test_write_html_report_undecodable_file_name_is_replaced(tmp_path):
    match, series = analyze_logs()["dip"]
    path = write_report(tmp_path / "report.html", [(replace(match, name="q\udcff1"), series)])
    assert "<h2>q?1</h2>" in path.read_text(encoding="utf-8")


def test_write_html_report_no_limit_to_change_shows_only_summary(tmp_path):
    unchanged = [replace(limit, limited_fraction=0.0) for limit in LIMIT_ADVICE.mechanisms]
    advice = LimitAdvice("No new limit is needed.", unchanged)
    html = write_report(tmp_path / "report.html", limit_advice=advice).read_text(encoding="utf-8")
    assert "<p>No new limit is needed.</p>" in html
    assert "Set supply current limits" not in html
    assert "Configuration lines" not in html


@pytest.mark.parametrize(("breaker_heat", "is_explained"), [(0.5, False), (1.08, True)])
def test_write_html_report_high_breaker_heat_is_explained(tmp_path, breaker_heat, is_explained):
    match, series = analyze_logs()["dip"]
    match = replace(match, metrics=replace(match.metrics, breaker_heat=breaker_heat))
    pairs = [analyze_logs()["discharged"], (match, series)]
    html = write_report(tmp_path / "report.html", pairs).read_text(encoding="utf-8")
    assert ("ran hot in 1 log, up to 108%. Breaker heat of 100% is" in html) == is_explained


def test_write_html_report_overload_advice_names_no_command(tmp_path):
    match, series = analyze_logs()["dip"]
    match = replace(match, findings=analyze_match(build_stall_trace()).findings)
    html = write_report(tmp_path / "report.html", [(match, series)]).read_text(encoding="utf-8")
    assert "lower their supply current limits" in html
    assert "brownout limits" not in html
