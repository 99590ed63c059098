"""Command-line options shared by the commands that read and replay logs."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE
from ..battery.predictor import Predictor
from ..errors import InputError
from ..logs import TIME_UNITS

if TYPE_CHECKING:
    from ..analysis.mechanisms import ChannelAssignment

SIGNAL_OPTIONS = ("voltage", "current", "enabled", "time", "time_unit")


def add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "signal selection", "Only needed if an error message asks for one. A suffix of the name is enough."
    )
    group.add_argument("--voltage", metavar="NAME", help="the battery voltage signal")
    group.add_argument(
        "--current",
        metavar="NAME",
        action="append",
        help='the total current signal; repeat it, or use * as in "*SupplyCurrent", to sum several',
    )
    group.add_argument("--enabled", metavar="NAME", help="the signal that is true while the robot is enabled")
    group.add_argument("--time", metavar="NAME", help="a CSV's time column")
    group.add_argument("--time-unit", choices=list(TIME_UNITS), help="the unit of that column")


def get_read_options(
    args: argparse.Namespace, assignments: "Sequence[ChannelAssignment]" = ()
) -> dict[str, Any]:
    """Return the keyword arguments for `logs.read`, which include the signals that `assignments` name."""
    options = {name: getattr(args, name) for name in SIGNAL_OPTIONS}
    return options | {"loads": [row.channel for row in assignments if isinstance(row.channel, str)]}


def add_replay_options(parser: argparse.ArgumentParser, include_model: bool = True) -> None:
    parser.add_argument(
        "--brownout-voltage",
        type=float,
        metavar="V",
        help="the brownout threshold (default: as logged, else 6.75 unless the logs show less)",
    )
    parser.set_defaults(model=None)
    if include_model:
        parser.add_argument("--model", type=Path, metavar="FILE", help="a model.json from brownout fit")


def add_channels_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--channels",
        type=Path,
        metavar="FILE",
        help="a CSV that names the mechanisms, with the columns channel, name and optionally priority",
    )


def read_channels_option(args: argparse.Namespace) -> "list[ChannelAssignment]":
    from ..analysis.mechanisms import read_channel_file

    return read_channel_file(args.channels) if args.channels else []


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def validate_replay_options(args: argparse.Namespace) -> None:
    """Raise InputError for an invalid --brownout-voltage or --model once, before any log is read."""
    try:
        Predictor(
            DEFAULT_BROWNOUT_VOLTAGE if args.brownout_voltage is None else args.brownout_voltage, args.model
        )
    except ValueError as error:
        raise InputError(str(error).replace("brownout_voltage", "--brownout-voltage")) from None
