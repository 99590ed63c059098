"""The page in Chromium. The tests wait for states, never for durations."""

import re
import shutil
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from tests.report.page_builder import (
    LONG_NAMES,
    MARKUP,
    analyze,
    analyze_logs,
    build_dip_trace,
    write_report,
)
from tests.synthetic_logs import build_trace, disabled_segment, driving_segment, insert_data_gap

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
BROWSER_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
TIMEOUT = 120_000  # ms: generous, for a loaded machine
DEVICES = {  # the area that a browser leaves for the page
    "laptop": {"viewport": {"width": 1366, "height": 650}},
    "phone": {"viewport": {"width": 390, "height": 660}, "has_touch": True, "is_mobile": True},
}
PRINT_WIDTH = 703  # px: A4, the narrower paper, less the margins
PRIMARY_ROWS = "#overview > .scroll tbody tr"
IS_VISIBLE = """element => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const points = [[left + 2, top + height / 2], [left + width - 2, top + height / 2],
                    [left + width / 2, top + 2], [left + width / 2, top + height - 2]];
    return points.every(point => element.contains(document.elementFromPoint(...point)));
}"""


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
    if not executable:
        pytest.skip("needs Chromium or Chrome on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=BROWSER_ARGUMENTS, timeout=TIMEOUT)


@pytest.fixture(scope="module")
def report_path(tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("page") / "report.html")


@contextmanager
def open_page(browser, path, device="laptop", fragment=""):
    """On exit, assert that the console is empty, and that the page requested nothing but itself."""
    page = browser.new_page(offline=True, **DEVICES[device])
    page.set_default_timeout(TIMEOUT)
    messages, requests = [], set()
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    try:
        page.goto(path.as_uri() + fragment)
        wait_for_charts(page)
        yield page
    finally:
        page.close()
    assert messages == []
    assert requests == {path.as_uri()}


@pytest.fixture(scope="module")
def pages(browser, report_path):
    """One page for each device, shared because loading plotly.js takes longer than most tests."""
    with ExitStack() as stack:
        yield {device: stack.enter_context(open_page(browser, report_path, device)) for device in DEVICES}


@pytest.fixture
def laptop(pages):
    return pages["laptop"]


@pytest.fixture
def phone(pages):
    return pages["phone"]


def wait_for_charts(page, anchor=None):
    page.wait_for_selector(
        f"{f'#{anchor}' if anchor else ''}.selected .frame:last-child .trace", state="attached"
    )


def get_anchor(name):
    return analyze_logs()[name][0].identifier


def select_match(page, name):
    """Show the whole of the match `name`, with its charts in view, whatever an earlier test did."""
    page.evaluate("anchor => { location.hash = anchor }", get_anchor(name))
    wait_for_charts(page, get_anchor(name))
    page.click("text=Show all")
    page.locator(".viewer").evaluate("element => element.scrollIntoView()")


def get_selected_name(page):
    (name,) = page.locator(".match:visible h2").all_text_contents()
    return name


def get_time_range(page):
    """Return the range of the time axis, which must be the same in every chart."""
    ranges = page.locator(".plot").evaluate_all("plots => plots.map(plot => plot.layout.xaxis.range)")
    assert ranges == [ranges[0]] * len(ranges)
    return ranges[0]


def get_position(page, time):
    """Return the viewport coordinates of `time` in the voltage chart."""
    box = page.locator(".frame.voltage .plot").bounding_box()
    start, end = get_time_range(page)
    left, right = page.evaluate("[MARGIN.l, MARGIN.r]")
    return box["x"] + left + (box["width"] - left - right) * (time - start) / (end - start), box["y"] + 40


def get_reading(page, key):
    return page.text_content(f".legend data.{key}")


def get_table(page, selector):
    """Return the cells of a table, by row name and then by column title."""
    (_, *titles), *rows = page.locator(selector).evaluate(
        "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return {name: dict(zip(titles, cells, strict=True)) for name, *cells in rows}


def is_visible(locator):
    """Return whether the element is inside the viewport, and is neither clipped nor covered."""
    return locator.evaluate(IS_VISIBLE)


def test_page_on_opening_leads_with_actions_and_matches(browser, report_path):
    with open_page(browser, report_path) as page:
        assert page.evaluate("scrollY") == 0
        assert is_visible(page.locator("#actions h3", has_text="Too much load"))
        assert is_visible(page.locator(PRIMARY_ROWS).first)
        assert get_selected_name(page) == MARKUP  # not the later log with no driving
        assert page.locator("#other-logs tbody th").all_text_contents() == ["disabled"]
        assert page.locator("#other-logs table").is_hidden()

        page.click("#other-logs summary")
        page.click("#other-logs tbody .badge")
        wait_for_charts(page, get_anchor("disabled"))
        assert is_visible(page.locator(".selected h2"))


def test_page_markup_in_logs_stays_text(laptop):
    select_match(laptop, MARKUP)
    selectors = "#overview th, #actions a, .selected h2, .selected .loads, .legend.stack, .selected .notes li"
    selectors += ", .selected .mechanisms th, .selected .shares li, #mechanisms th, #limits th, #limits li"
    for selector in [*selectors.split(", "), "#batteries h3", "#left-out li"]:
        assert any(MARKUP in text for text in laptop.locator(selector).all_text_contents()), selector
    assert laptop.locator("img").count() == 0
    assert laptop.title() == f"Battery report: {len(analyze_logs())} logs"
    assert "onerror" not in laptop.locator(".plot").evaluate_all(
        "plots => JSON.stringify(plots.map(plot => [plot.data, plot.layout]))"
    )


def test_viewer_mouse_keys_and_buttons_change_time_range(laptop):
    select_match(laptop, MARKUP)
    assert get_time_range(laptop) == pytest.approx([0, 19.98])
    laptop.mouse.move(*get_position(laptop, 5))
    laptop.mouse.down()
    laptop.mouse.move(*get_position(laptop, 10))
    laptop.mouse.up()
    assert get_time_range(laptop) == pytest.approx([5, 10], abs=0.05)
    for key, expected_range in [
        ("ArrowRight", [6.25, 11.25]),
        ("-", [3.75, 13.75]),
        ("ArrowLeft", [1.25, 11.25]),
        ("+", [3.75, 8.75]),
        ("0", [0, 19.98]),
    ]:
        laptop.keyboard.press(key)
        assert get_time_range(laptop) == pytest.approx(expected_range, abs=0.1), key
    laptop.click("text=Zoom in")
    assert get_time_range(laptop) == pytest.approx([5, 15], abs=0.05)
    laptop.mouse.dblclick(*get_position(laptop, 10))
    assert get_time_range(laptop) == pytest.approx([0, 19.98])
    laptop.locator(".charts").dispatch_event("wheel", {"ctrlKey": True, "deltaY": -100})
    assert np.ptp(get_time_range(laptop)) == pytest.approx(19.98 / 2**0.5)


def test_viewer_hover_shows_readings_without_moving_charts(laptop):
    select_match(laptop, MARKUP)
    laptop.mouse.move(0, 0)
    expected_box = laptop.locator(".frame.risk").bounding_box()
    laptop.mouse.move(*get_position(laptop, 15))
    assert (get_reading(laptop, "voltage"), get_reading(laptop, "current")) == ("6.60 V", "300 A")
    assert laptop.locator(".frame.risk").bounding_box() == expected_box


def test_viewer_tap_leaves_readings(phone):
    select_match(phone, MARKUP)
    phone.touchscreen.tap(*get_position(phone, 15))
    assert (get_reading(phone, "voltage"), get_reading(phone, "mechanism0")) == ("6.60 V", "207 A")
    assert is_visible(phone.locator(".legend data.voltage"))


def test_series_decoded_holds_every_sample(laptop):
    select_match(laptop, "dip")
    voltage = np.array(laptop.evaluate("viewer.log.series.voltage.join()").split(","), float)
    np.testing.assert_allclose(voltage, build_dip_trace().voltage, atol=0.0051)


@pytest.mark.parametrize("device", DEVICES)
def test_voltage_chart_zoomed_out_shows_one_sample_dip(pages, device):
    page = pages[device]
    select_match(page, "dip")
    path_data, (bottom, top), width, height = page.locator(".frame.voltage .plot").evaluate("""plot => [
        [...plot.querySelectorAll(".trace:last-child .js-line")].map(path => path.getAttribute("d")).join(),
        plot.layout.yaxis.range,
        plot.clientWidth - MARGIN.l - MARGIN.r,
        plot.clientHeight - MARGIN.t - MARGIN.b,
    ]""")
    points = np.array(re.findall(r"-?[\d.]+", path_data), float).reshape(-1, 2)
    x, y = points[points[:, 1].argmax()]
    assert top - y / height * (top - bottom) == pytest.approx(7.5, abs=0.02)
    assert x / width * get_time_range(page)[1] == pytest.approx(123.46, abs=0.05)


def test_risk_chart_resolves_risk_under_one_percent(laptop):
    select_match(laptop, MARKUP)
    axis_type, risks = laptop.locator(".frame.risk .plot").evaluate(
        "plot => [plot.layout.yaxis.type, plot.data.at(-1).y]"
    )
    assert axis_type == "log"
    assert 0 < min(risks) < 1
    assert max(risks) > 50


def test_stacked_chart_layers_sum_to_channel_total(laptop):
    select_match(laptop, MARKUP)
    laptop.click(".selected .timeline .brownout button")
    assert laptop.locator(".legend.stack i").count() == 3
    peaks = laptop.locator(".frame.stack .plot").evaluate(
        "plot => plot.data.map(trace => [trace.stackgroup, Math.max(...trace.y)])"
    )
    assert peaks == [["current", 207], ["current", 69], ["current", 24]]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("brownout_index", [0, 19])
def test_jump_to_brownout_keeps_entry_toolbar_focus_and_chart_in_view(pages, device, brownout_index):
    page = pages[device]
    select_match(page, "brownouts")
    entry = page.locator(".selected .timeline .brownout").nth(brownout_index)
    entry.locator("button").focus()
    page.keyboard.press("Enter")
    time = 14 + 3 * brownout_index
    assert get_time_range(page) == pytest.approx([time - 2, time + 2], abs=0.03)
    assert entry.locator(":focus").count() == 1
    for locator in (
        entry,
        entry.locator(":focus"),
        page.locator("text=Show all"),
        page.locator(".frame.voltage"),
    ):
        assert is_visible(locator), locator
    page.keyboard.press("0")
    assert np.ptp(get_time_range(page)) > 70


def test_timeline_merged_logs_lists_events_among_brownouts(laptop):
    select_match(laptop, "brownouts")
    assert "robot.wpilog + station.dslog" in laptop.inner_text(".match.selected")
    first, second, third, *_ = laptop.locator(".selected .timeline li > b").all_text_contents()
    assert (first[:8], second, third[:8]) == (
        "Brownout",
        "The robot's radio stopped answering pings",
        "Brownout",
    )
    assert "controller restarted" in laptop.text_content(".selected .other-events")
    assert laptop.locator(".frame.voltage .point").count() == 1


def test_match_warning_is_described_as_replay(laptop):
    select_match(laptop, "brownouts")
    text = laptop.inner_text(".match.selected")
    assert "driver warned" not in text
    assert "would have warned" in laptop.inner_text(".legend.risk")
    note = laptop.inner_text(".selected .replay-note")
    assert "replay" in note
    assert "above" in note


def test_mechanism_tables_show_match_and_season(laptop):
    select_match(laptop, "brownouts")
    drive = get_table(laptop, ".selected .mechanisms table")["Drive"]
    assert (drive["Peak (A)"], drive["Teleop peak (A)"], drive["Brownout share"]) == ("207", "207", "69%")
    assert float(drive["Auto peak (A)"]) < 130 * 0.69
    assert float(drive["Auto (Ah)"]) + float(drive["Teleop (Ah)"]) == pytest.approx(
        float(drive["Used (Ah)"]), abs=0.011
    )
    assert drive["Branch breaker heat"].endswith("%")
    shares = laptop.locator(".selected .shares li").all_text_contents()
    assert len(shares) == 20
    assert shares[0] == f"14.00 s: Drive (69%), {MARKUP} (23%), Other (8%)"
    matches = [match for match, _ in analyze_logs().values() if match.is_primary]
    usages = [usage for match in matches for usage in match.mechanisms.usages]
    expected_charge = sum(usage.amp_hours for usage in usages if usage.name == "Drive")
    assert get_table(laptop, "#mechanisms table")["Drive"]["Used (Ah)"] == f"{expected_charge:.2f}"


def test_limits_section_shows_limits_trade_off_and_code(laptop):
    assert "estimate" in laptop.inner_text("#actions")
    assert "45" in get_table(laptop, "#limits table >> nth=0")["Drive"].values()
    assert get_table(laptop, "#limits table >> nth=1")["Brownouts"] == {"Light": "1", "Recommended": "0"}
    assert laptop.locator("#limits col.emphasized").count() == 2
    assert laptop.locator("#limits pre").count() == 4
    laptop.click("#limits summary:text-is('CTRE, Java')")
    assert "SupplyCurrentLimit = 45;" in laptop.inner_text("#limits pre:visible")


def test_batteries_section_names_logs_left_out(laptop):
    battery = laptop.locator(".battery", has=laptop.locator("h3", has_text=re.compile("^Al ")))
    assert "discharged (not charged)" in battery.locator(".excluded").inner_text()
    assert battery.locator(".trend .point").count() == 1
    assert f"{len(LONG_NAMES) + 1} logs" in laptop.inner_text("#unnamed-logs")
    battery.locator(".excluded a").click()
    wait_for_charts(laptop, get_anchor("discharged"))
    assert laptop.text_content("#overview tr.selected a") == "discharged"


def test_sort_orders_rows_and_scrolls_to_first(laptop):
    container, rows = laptop.locator("#overview > .scroll"), laptop.locator(PRIMARY_ROWS)
    heading = container.locator("thead th", has_text="Brownouts")
    for is_descending in (True, False):
        assert container.evaluate("element => { element.scrollTop = 1e4; return element.scrollTop }") > 0
        heading.dispatch_event("click")
        assert container.evaluate("element => element.scrollTop") == 0
        counts = rows.evaluate_all(
            "rows => rows.map(row => Number(row.querySelector('.number').textContent))"
        )
        assert counts == sorted(counts, reverse=is_descending)
        assert max(counts) == 20


def test_next_row_button_selects_row_below(laptop):
    second_name, third_name = laptop.locator(f"{PRIMARY_ROWS} th").all_text_contents()[1:3]
    select_match(laptop, second_name)
    laptop.click(".selected >> text=Next row")
    wait_for_charts(laptop, get_anchor(third_name))
    assert laptop.text_content(":focus") == "Next row"


def test_phone_legends_fit_width(phone):
    select_match(phone, "brownouts")
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    right_edges = phone.locator(".legend > *").evaluate_all(
        "entries => entries.map(entry => entry.getBoundingClientRect().right)"
    )
    assert len(right_edges) > 15
    assert max(right_edges) <= 390


def test_phone_table_shows_name_beside_every_number(phone):
    row = phone.locator(PRIMARY_ROWS, has_text=LONG_NAMES[-1])
    row.evaluate("row => { row.scrollIntoView({ block: 'center' }); row.closest('.scroll').scrollLeft = 0 }")
    assert is_visible(row.locator("th"))
    assert is_visible(row.locator("td.number").first)
    row.evaluate("row => { row.closest('.scroll').scrollLeft = 1e4 }")
    assert is_visible(row.locator("th"))
    assert is_visible(row.locator("td.number").last)


@pytest.mark.parametrize("device", DEVICES)
def test_table_long_name_is_not_truncated(pages, device):
    cell = pages[device].locator(f"{PRIMARY_ROWS} th", has_text=LONG_NAMES[-1])
    cell.evaluate("cell => cell.scrollIntoView({ block: 'center' })")
    assert cell.evaluate(
        "cell => cell.scrollWidth <= cell.clientWidth && cell.scrollHeight <= cell.clientHeight"
    )


def test_print_shows_whole_tables_and_charts_within_paper(browser, report_path):
    with open_page(browser, report_path, fragment=f"#{get_anchor('brownouts')}") as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        page.set_viewport_size({"width": PRINT_WIDTH, "height": 1000})
        clipped = page.locator(".scroll:visible, .timeline:visible, .frame, .trend, html").evaluate_all(
            """elements => elements.filter(element => element.scrollWidth > element.clientWidth
                || (element.tagName != "HTML" && element.scrollHeight > element.clientHeight + 1))
                .map(element => element.outerHTML.slice(0, 80))"""
        )
        assert clipped == []
        assert page.locator(".selected .shares li").last.is_visible()
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert page.locator(".selected .shares li").last.is_hidden()


def test_page_without_scripts_shows_every_match_and_timeline(browser, report_path):
    with browser.new_page(offline=True, java_script_enabled=False, **DEVICES["laptop"]) as page:
        page.goto(report_path.as_uri(), timeout=TIMEOUT)
        assert page.locator(".match:visible").count() == len(analyze_logs())
        assert page.locator(f"#{get_anchor('brownouts')} .workspace").bounding_box()["height"] > 100


def test_link_after_rebuild_opens_same_match_or_says_it_is_missing(browser, laptop, tmp_path):
    link = laptop.locator(f"{PRIMARY_ROWS} a", has_text="dip").get_attribute("href")
    missing_link = laptop.locator(f"{PRIMARY_ROWS} a", has_text="discharged").get_attribute("href")
    path = write_report(tmp_path / "rebuilt.html", [analyze(build_dip_trace()), analyze_logs()[MARKUP]])
    with open_page(browser, path, fragment=link) as page:
        assert get_selected_name(page) == "dip"
        assert page.locator("#unknown-link").is_hidden()
        page.evaluate("link => { location.hash = link }", missing_link)
        page.wait_for_selector("#unknown-link")


def test_single_log_with_skipped_time_and_no_current_keeps_log_clock(browser, tmp_path):
    trace = insert_data_gap(build_trace(disabled_segment(1), driving_segment(19), name="gap"), 9, 11)
    trace.time[500:] += 600
    trace.voltage[750] = 7.0
    trace.current[:], trace.channels = np.nan, {}
    with open_page(browser, write_report(tmp_path / "gap.html", [analyze(trace)])) as page:
        assert page.title() == "Battery report: gap"
        assert page.locator("#overview, .frame.current, .frame.stack").count() == 0
        page.click(".timeline li:has-text('Lowest voltage')")
        assert (page.text_content("output"), get_reading(page, "voltage")) == (
            "Readings at 615.00 s",
            "7.00 V",
        )


def test_viewer_touch_drag_zooms_and_vertical_swipe_scrolls(phone):
    session = phone.context.new_cdp_session(phone)

    def swipe(start, end):
        first, *others = ([{"x": x, "y": y}] for x, y in np.linspace(start, end, 6).tolist())
        session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": first})
        for points in others:
            session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    select_match(phone, MARKUP)
    swipe(get_position(phone, 5), get_position(phone, 15))
    phone.wait_for_function("() => viewer.timeRange[0] > 0")
    assert get_time_range(phone) == pytest.approx([5, 15], abs=0.1)
    scroll_position = phone.evaluate("scrollY")
    x, y = get_position(phone, 10)
    swipe((x, y), (x, y + 150))
    phone.wait_for_function("position => scrollY < position", arg=scroll_position)
    assert get_time_range(phone) == pytest.approx([5, 15], abs=0.1)
