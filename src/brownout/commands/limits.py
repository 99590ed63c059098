"""Estimate the supply current limits that would have avoided the brownouts in a robot's logs."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ._options import (
    add_channels_option,
    add_json_option,
    add_read_options,
    add_replay_options,
    validate_replay_options,
)
from ._season import load_season, print_skipped_inputs

if TYPE_CHECKING:
    from ..analysis.limits import LimitAdvice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="one robot's logs, or directories of them")
    add_channels_option(parser)
    add_json_option(parser)
    add_replay_options(parser)
    add_read_options(parser)


def format_advice(advice: "LimitAdvice") -> Iterator[str]:
    """Yield lines for the summary, the limits, the trade-off, the notes and the code."""
    from ..report.limit_code import generate_code
    from ..report.limit_text import build_level_table, format_limit_table
    from ..report.mechanism_text import format_table
    from ..report.terminal import wrap_text

    yield from wrap_text(advice.summary)
    if advice.has_changes:
        yield from ("", *format_limit_table(advice), "", *format_table(*build_level_table(advice)))
    if advice.notes:
        yield ""
    for note in advice.notes:
        yield from wrap_text(note)
    for sample in generate_code(advice.mechanisms):
        yield from ("", f"{sample.vendor}, {sample.language}:")
        yield from (f"  {line}" for line in sample.lines)


def run(args: argparse.Namespace) -> None:
    from ..report.channel_template import offer_channel_file
    from ..report.limit_text import serialize_advice
    from ..report.output_paths import collect_log_paths
    from ..report.terminal import print_lines, wrap_text

    validate_replay_options(args)
    season = load_season(args, *collect_log_paths(args.paths))
    print_skipped_inputs(season)
    advice = season.limits
    if not advice.mechanisms:
        raise InputError(advice.summary)
    if args.json:
        print(json.dumps(serialize_advice(advice), indent=2))
        return
    print_lines(format_advice(advice))
    mechanisms = (match.mechanisms for match in season.matches)
    if not args.channels and (message := offer_channel_file(mechanisms, Path())):
        print_lines(["", *wrap_text(message)])
