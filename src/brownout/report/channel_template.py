"""Offer a channels.csv to fill in, with the channels that move together already grouped."""

import csv
from collections.abc import Iterable
from pathlib import Path

from ..analysis.mechanisms import ChannelGroup, MatchMechanisms
from ..analysis.mechanisms.grouping import suggest_groups
from .csv_export import escape_formula

TEMPLATE_NAME = "channels.csv"


def write_channel_template(groups: list[ChannelGroup], path: Path) -> None:
    """Raise FileExistsError rather than overwrite `path`."""
    # Excel decodes UTF-8 only if the file has a byte-order mark.
    with path.open("x", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["channel", "name", "priority", "note"])
        for number, group in enumerate(groups, 1):
            note = f"this group used {group.amp_hours:.2f} Ah"
            writer.writerows(
                [escape_formula(str(channel)), f"group {number}", "", note] for channel in group.channels
            )


def offer_channel_file(matches: Iterable[MatchMechanisms], directory: Path) -> str | None:
    """Write a template in `directory` if a channel has no name. Return a message for the user, or None."""
    groups = suggest_groups(match.samples for match in matches if match.samples)
    if not groups:
        return None
    path = directory / TEMPLATE_NAME
    try:
        write_channel_template(groups, path)
    except FileExistsError:
        return f"{path} exists and was not used. For names in place of channel numbers, add --channels {path}"
    except OSError as error:
        return f"Could not write {path}, a file in which to name the channels: {error.strerror}"
    return (
        f"Wrote {path}, with the channels that move together grouped. "
        f"Type your mechanisms' names in it, and add --channels {path}"
    )
