"""Expand the files, directories and patterns on a command line into a list of logs."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError

LOG_SUFFIXES = (".dslog", ".wpilog", ".csv")
HIDDEN_PREFIXES = (".", "$", "~$", "__MACOSX")  # .git, macOS's ._ copies, $RECYCLE.BIN, Excel's lock files


def find_logs(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return each log once, in the order given. A directory is searched recursively, in natural order.

    Raises InputError for a path that does not exist, and for a directory with no logs.
    """
    logs_by_real_path: dict[str, Path] = {}
    for argument in paths:
        logs = [log for path in _expand_pattern(os.fspath(argument)) for log in _list_logs(path)]
        if not logs:
            raise InputError(f"{argument}: there is no .dslog, .wpilog or .csv file in it")
        for log in logs:
            logs_by_real_path.setdefault(os.path.normcase(os.path.realpath(log)), log)
    return list(logs_by_real_path.values())


def _expand_pattern(argument: str) -> list[Path]:
    """Expand * and ~, which Windows shells do not. They also turn "C:\\my logs\\" into C:\\my logs"."""
    if os.path.lexists(argument):
        return [Path(argument)]
    pattern = os.path.expanduser(argument.rstrip('"'))  # noqa: PTH111  (Path's raises for an unknown user)
    matches = glob.glob(pattern.replace("[", "[[]"))  # noqa: PTH207  (Path's takes no absolute pattern)
    if not matches:
        raise InputError(f"{argument}: there is no such file or directory")
    return sorted(map(Path, matches), key=_get_natural_sort_key)


def _list_logs(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(_walk_directory(path), key=_get_natural_sort_key)
    if path.suffix.lower() == ".dsevents":  # it is read with its .dslog, as in `brownout report *`
        return [next(filter(Path.exists, map(path.with_suffix, (".dslog", ".DSLOG"))), path)]
    return [path]


def _walk_directory(root: Path) -> Iterator[Path]:
    for directory, subdirectories, file_names in os.walk(root):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(HIDDEN_PREFIXES)]
        for name in file_names:
            if name.lower().endswith(LOG_SUFFIXES) and not name.startswith(HIDDEN_PREFIXES):
                yield Path(directory, name)


def _get_natural_sort_key(path: Path) -> str:
    """Return a key that sorts q7 before q10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix().casefold())
