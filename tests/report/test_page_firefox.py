"""A smoke test in the system's Firefox. Playwright drives only its own build, so this uses Marionette."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from tests.report.page_builder import MARKUP, analyze, build_markup_trace, write_report

TIMEOUT = 120  # s: generous, for a loaded machine
POLL_INTERVAL = 0.1  # s
# With port 0, Firefox picks a free port, and writes it to the file MarionetteActivePort.
PREFERENCES = 'user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n'


def wait_until(get_value):
    """Return the first truthy result of `get_value`."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := get_value()):
        assert time.monotonic() < deadline, f"no result within {TIMEOUT} s"
        time.sleep(POLL_INTERVAL)
    return value


def read_message(stream):
    """A Marionette message is its length in bytes, a colon, and JSON."""
    length = b""
    while (character := stream.read(1)) != b":":
        assert character, "Firefox closed the connection"
        length += character
    return json.loads(stream.read(int(length)))


@pytest.fixture
def send_command(tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("needs firefox-esr or firefox on PATH")
    profile_directory = tmp_path / "profile"
    profile_directory.mkdir()
    (profile_directory / "user.js").write_text(PREFERENCES)
    port_path = profile_directory / "MarionetteActivePort"
    arguments = ["--headless", "--offline", "--no-remote", "--marionette", "--profile", profile_directory]
    process = subprocess.Popen([executable, *arguments], stdout=subprocess.DEVNULL)
    try:
        port = int(wait_until(lambda: port_path.exists() and port_path.read_text()))
        with socket.create_connection(("127.0.0.1", port), TIMEOUT) as connection:
            stream = connection.makefile("rb")
            read_message(stream)  # the protocol version

            def send(name, **parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                connection.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = read_message(stream)
                assert error is None
                return result.get("value")

            send("NewSession")
            yield send
    finally:
        process.terminate()
        process.wait(TIMEOUT)


def test_page_in_firefox_draws_charts_and_jumps_to_brownout(send_command, tmp_path):
    def evaluate(expression):
        return send_command("ExecuteScript", script=f"return {expression}", args=[])

    path = write_report(tmp_path / "report.html", [analyze(build_markup_trace())])
    send_command("Navigate", url=path.as_uri())
    wait_until(lambda: evaluate("document.querySelectorAll('.plot:has(.trace path)').length == 4"))
    assert evaluate("document.querySelector('.selected h2').textContent") == MARKUP
    assert evaluate("document.querySelector('.voltage .trace:last-child .js-line').getBBox().width") > 300

    evaluate("document.querySelector('.timeline .brownout button').click()")
    assert evaluate("document.querySelector('.legend data.voltage').textContent") == "6.60 V"
    assert evaluate("document.querySelector('.plot').layout.xaxis.range") == pytest.approx([12, 16])
