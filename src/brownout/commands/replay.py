"""Run the predictor over one log: what went wrong, and how early the warning would have come."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..logs import Trace, find_logs, read_logs
from ._options import (
    add_channels_option,
    add_json_option,
    add_read_options,
    add_replay_options,
    get_read_options,
    read_channels_option,
    validate_replay_options,
)

IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")
MAX_LOG_COUNT = 3  # of one match: the Driver Station's, and the robot's before and after a reboot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="FILE", help="a .dslog, a .wpilog or a CSV, or both logs of one match"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="save a plot of the match")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.wpilog", help="save the predictions for AdvantageScope"
    )
    add_channels_option(parser)
    add_json_option(parser)
    add_replay_options(parser)
    add_read_options(parser)


def read_match(log_paths: list[Path], read_options: dict[str, Any]) -> Trace:
    """Return the one timeline of `log_paths`. Raise InputError if they are of several matches."""

    def raise_error(_path: Path, error: Exception) -> None:
        raise error

    if len(log_paths) <= MAX_LOG_COUNT:
        logs = list(read_logs(log_paths, raise_error, **read_options))
        if len(logs) == 1:
            return logs[0]
    raise InputError(
        f"those are {len(log_paths)} logs, and not of one match: name one, or use brownout report"
    )


def run(args: argparse.Namespace) -> None:
    from ..analysis.limits import recommend_limits
    from ..analysis.match import analyze_log
    from ..analysis.threshold import choose_threshold
    from ..report.channel_template import offer_channel_file
    from ..report.formatting import format_heading
    from ..report.json_export import serialize_log
    from ..report.output_paths import is_generated_file, validate_output_option
    from ..report.terminal import format_limit_summary, format_match, print_lines, wrap_text
    from ..report.wpilog_export import write_wpilog

    log_paths = find_logs(args.paths)
    input_paths = [*log_paths, args.channels, args.model]
    validate_output_option(args.plot, "--plot", IMAGE_SUFFIXES, input_paths)
    validate_output_option(args.output, "-o", (".wpilog",), input_paths)
    validate_replay_options(args)
    if generated_path := next(filter(is_generated_file, log_paths), None):
        raise InputError(f"{generated_path} holds Brownout's own results: give the robot's log")
    if args.plot:
        from ..report.plot import plot_replay

    assignments = read_channels_option(args)
    log = read_match(log_paths, get_read_options(args, assignments))
    threshold = choose_threshold(log, args.brownout_voltage)
    parts = list(analyze_log(log, log.paths[0], threshold, args.model, assignments))
    matches = [match for _, match, _ in parts]
    if args.plot:  # the part with the most brownouts; the last of them in a tie
        trace, match, replay = max(reversed(parts), key=lambda part: len(part[2].episodes))
        primary = match.findings[0]
        plot_replay(trace, replay, args.plot, f"{primary.verdict}: {format_heading(match)}", primary.evidence)
    if args.output:
        write_wpilog([(trace, replay) for trace, _, replay in parts], args.output)
    if args.json:
        print(json.dumps(serialize_log(matches), indent=2))
        return
    lines = [line for _, match, replay in parts for line in ("", *format_match(match, replay.lag))]
    if any(match.metrics.brownouts for match in matches):
        lines += format_limit_summary(recommend_limits(matches))
    if not args.channels:
        lines += wrap_text(offer_channel_file((match.mechanisms for match in matches), Path()) or "")
    print_lines([*lines[1:], *(f"Wrote {path}" for path in (args.plot, args.output) if path)])
