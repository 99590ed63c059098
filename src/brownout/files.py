"""Validate output paths and write files atomically."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def validate_output_path(path: Path, input_paths: Iterable[Path] = ()) -> None:
    """Raise InputError if `path` is a directory, has no parent directory, or is one of `input_paths`."""
    if path.is_dir():
        raise InputError(f"{path} is a directory: specify an output file")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: directory {path.parent} does not exist")
    if path.exists() and any(source.exists() and path.samefile(source) for source in input_paths):
        raise InputError(f"{path} is an input, and would be overwritten: choose another output path")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds."""
    validate_output_path(path)
    temporary_path = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        temporary_path.unlink(missing_ok=True)
