"""Distinguish generated files from logs: they are skipped as inputs, and only they may be overwritten."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..files import validate_output_path
from ..logs import find_logs
from ..logs.discovery import LOG_SUFFIXES
from .csv_export import is_exported_csv
from .wpilog_export import is_exported_wpilog


def is_generated_file(path: Path) -> bool:
    try:
        return path.is_file() and (is_exported_wpilog(path) or is_exported_csv(path))
    except OSError:  # the log reader reports the error
        return False


def collect_log_paths(arguments: Iterable[str], exclude: Path | None = None) -> tuple[list[Path], list[str]]:
    """Return the logs that `arguments` name, without generated files, and an error per invalid argument."""
    paths, errors = [], []
    for argument in arguments:
        try:
            paths += find_logs([argument])
        except InputError as error:
            errors.append(str(error))
    excluded = exclude and exclude.resolve()
    log_paths = [
        path for path in find_logs(paths) if not is_generated_file(path) and path.resolve() != excluded
    ]
    return log_paths, errors


def validate_output_option(
    path: Path | None, option: str, suffixes: tuple[str, ...], input_paths: Iterable[Path | None]
) -> None:
    """Raise InputError if `path` has none of `suffixes`, or is a log, as in `-o a.wpilog b.wpilog`."""
    if path is None:
        return
    validate_output_path(path, filter(None, input_paths))
    suffix = path.suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"{option} needs a name that ends in {' or '.join(suffixes)}, not {path}")
    if suffix in LOG_SUFFIXES and path.exists() and path.stat().st_size and not is_generated_file(path):
        raise InputError(
            f"{path} exists and this command did not write it, so it is kept: give {option} another name"
        )
