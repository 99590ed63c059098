"""Write one page that compares matches, gives each a verdict, and says which battery to retire."""

import argparse
from pathlib import Path

from ..files import write_atomically
from ._options import add_channels_option, add_read_options, add_replay_options, validate_replay_options
from ._season import load_season, print_skipped_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="logs, or directories of them")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("report.html"),
        metavar="FILE.html",
        help="the page (default: report.html)",
    )
    parser.add_argument("--csv", type=Path, metavar="FILE.csv", help="also save the table for a spreadsheet")
    parser.add_argument(
        "--batteries", type=Path, metavar="FILE", help="a CSV of two columns: log and battery"
    )
    add_channels_option(parser)
    add_replay_options(parser)
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    from ..analysis.battery_assignments import assign_batteries, read_assignments
    from ..analysis.battery_health import assess_batteries
    from ..report.channel_template import offer_channel_file
    from ..report.csv_export import write_csv
    from ..report.html_report import write_html_report
    from ..report.output_paths import collect_log_paths, validate_output_option
    from ..report.series import pack_series
    from ..report.terminal import format_season, print_lines, wrap_text

    validate_replay_options(args)
    assignments = read_assignments(args.batteries) if args.batteries else []
    log_paths, path_errors = collect_log_paths(args.paths, exclude=args.batteries)
    input_paths = [*log_paths, args.batteries, args.channels, args.model]
    validate_output_option(args.output, "-o", (".html", ".htm"), input_paths)
    validate_output_option(args.csv, "--csv", (".csv",), input_paths)

    season = load_season(args, log_paths, path_errors, pack_series)
    if assignments:
        season.errors += assign_batteries(season.matches, assignments, args.batteries, log_paths)
    batteries = assess_batteries(season.matches)

    with write_atomically(args.output) as temporary_page_path:
        write_html_report(season, batteries, temporary_page_path)
        if args.csv:
            with write_atomically(args.csv) as temporary_csv_path:
                write_csv(season.matches, temporary_csv_path)
    print_skipped_inputs(season)
    print_lines(format_season(season, batteries))
    if not args.channels:
        mechanisms = (match.mechanisms for match in season.matches)
        print_lines(wrap_text(offer_channel_file(mechanisms, args.output.parent) or ""))
    print_lines(f"Wrote {path}" for path in (args.output, args.csv) if path)
