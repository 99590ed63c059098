"""Read and analyze the logs of a command that takes many."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ._options import get_read_options, read_channels_option

if TYPE_CHECKING:
    from ..analysis.season import Season, SeriesPacker


def load_season(
    args: argparse.Namespace,
    log_paths: Sequence[Path],
    path_errors: Sequence[str] = (),
    pack_series: "SeriesPacker | None" = None,
) -> "Season":
    """Analyze `log_paths` with a progress bar. Raise InputError if none of them can be used.

    `args` has the options of `add_replay_options`, `add_channels_option` and `add_read_options`.
    """
    from tqdm import tqdm

    from ..analysis.season import analyze_season
    from ..report.terminal import format_skipped_inputs, print_lines

    assignments = read_channels_option(args)
    log_paths = [
        path for path in log_paths if not (assignments and path.resolve() == args.channels.resolve())
    ]
    track = partial(tqdm, total=len(log_paths), unit="log", leave=False, disable=None)  # only on a terminal
    season = analyze_season(
        log_paths,
        pack_series,
        args.brownout_voltage,
        args.model,
        assignments,
        track,
        **get_read_options(args, assignments),
    )
    season.errors[:0] = path_errors
    if not season.matches:
        *messages, last_message = [*format_skipped_inputs(season)] or ["those paths contain no robot log"]
        print_lines((f"brownout: {message}" for message in messages), sys.stderr)
        raise InputError(last_message)
    return season


def print_skipped_inputs(season: "Season") -> None:
    from ..report.terminal import format_skipped_inputs, print_lines

    print_lines((f"Left out: {message}" for message in format_skipped_inputs(season)), sys.stderr)
