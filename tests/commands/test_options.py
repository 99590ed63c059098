import argparse
from pathlib import Path

from brownout.commands._options import add_read_options, get_read_options
from brownout.logs import read


def parse_read_options(arguments):
    parser = argparse.ArgumentParser()
    add_read_options(parser)
    return get_read_options(parser.parse_args(arguments.split()))


def test_read_options_select_signals():
    Path("log.csv").write_text("n,u,a,b,go\n1000,12,1,2,no\n")
    options = parse_read_options("--voltage u --current a --current b --enabled go --time n --time-unit ms")
    trace = read("log.csv", **options)
    assert (trace.time[0], trace.voltage[0], trace.current[0], trace.enabled[0]) == (1, 12, 3, False)


def test_read_options_omitted_use_automatic_selection():
    Path("log.csv").write_text("time,voltage\n1,12.5\n")
    assert read("log.csv", **parse_read_options("")).voltage[0] == 12.5
