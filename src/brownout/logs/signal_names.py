"""Normalize the names of logged signals, and format them for messages.

A signal's key is its name in lower case, with only letters, digits and slashes, and without its unit or the
prefixes that every name has. The key of "NT:/SmartDashboard/PDH/Total Current (A)" is "pdh/totalcurrent".
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from unicodedata import normalize

MAX_NAME_LENGTH = 300  # characters: real names stay under 150
MAX_LISTED_NAMES = 8  # in one message
NAME_CACHE_SIZE = 8192  # names: one robot's logs repeat the same few thousand

UNIT = re.compile(r"[(\[] ?([^\d()\[\]]{1,15})[)\]]$|[_ ](m[va])$", re.IGNORECASE)
UNIT_ENDINGS = ")", "]", "mv", "ma"
IGNORED_CHARACTERS = re.compile(r"[^\w/*]|_")
COMMON_PREFIXES = re.compile(
    r"(?:(?:nt|smartdashboard|shuffleboard|livewindow|ungrouped|advantagekit|realoutputs|robot|telemetry"
    r"|datatable|log\d+)?/)*"
)


def parse_unit(name: str) -> str:
    """Return the unit at the end of `name`, such as the "ms" of "Time (ms)", or ""."""
    name = normalize("NFKC", name).rstrip().lower()
    match = name.endswith(UNIT_ENDINGS) and UNIT.search(name[-20:])
    return (match[1] or match[2]).strip() if match else ""


@lru_cache(NAME_CACHE_SIZE)
def normalize_name(name: str) -> str:
    name = normalize("NFKC", name).strip().lower()
    if name.endswith(UNIT_ENDINGS):
        name = UNIT.sub("", name)
    return COMMON_PREFIXES.sub("", IGNORED_CHARACTERS.sub("", name.replace(":", "/")), count=1)


@lru_cache(NAME_CACHE_SIZE)
def build_signal_key(name: str, unit: str = "") -> str:
    """Return the normalized name, plus the quantity if only the unit states it, as in "Battery (V)"."""
    key, unit = normalize_name(name), parse_unit(name) or unit
    if not unit:
        return key
    if unit in ("v", "mv", "volts") and not re.search("volt|^v(bat|$)", key):
        return key.removesuffix("v") + "voltage"
    if unit in ("a", "ma", "amps") and not re.search(r"curr|amp|^i$|\d$", key):
        return key + "current"
    return key


def matches_requested_name(name: str, requested_name: str) -> bool:
    """Return whether an option's value selects `name`. It may omit prefixes, and * matches any text."""
    key, pattern = normalize_name(name), normalize_name(requested_name)
    parent_key, _, leaf = key.rpartition("/")
    array_key = parent_key if leaf.isdigit() else key  # the name of an array selects its elements
    return any(fnmatchcase(f"/{candidate}", f"*/{pattern}") for candidate in (key, array_key))


def quote_name(name: str) -> str:
    """Return text from a log, quoted and safe for a one-line message."""
    printable = "".join(character if character.isprintable() else "?" for character in name[:MAX_NAME_LENGTH])
    return f'"{printable}"'


def format_names(names: Iterable[str]) -> str:
    unique_names = list(dict.fromkeys(names))
    omitted_count = len(unique_names) - MAX_LISTED_NAMES
    suffix = f" and {omitted_count} more" if omitted_count > 0 else ""
    return ", ".join(map(quote_name, unique_names[:MAX_LISTED_NAMES])) + suffix
