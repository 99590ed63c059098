"""Read one log of any format."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from .csv.dialect import SAVE_AS_CSV
from .csv.reader import read_csv
from .csv.timestamps import TIME_UNITS
from .dslog import read_dslog
from .signal_patterns import build_name_filter
from .trace import Trace
from .trace_builder import build_trace
from .wpilog import read_wpilog

MAX_FILE_SIZE = 2 * 2**30  # bytes
DSLOG_SIGNATURES = tuple(version.to_bytes(4, "big") for version in range(1, 10))
UNSUPPORTED_SIGNATURES = {  # the error message for a file that starts with each
    b"PK\x03\x04": f"it is a zip or a spreadsheet: unpack it, or {SAVE_AS_CSV}",
    b"\xd0\xcf\x11\xe0": f"it is a spreadsheet: {SAVE_AS_CSV}",
    b"\xff\xfe": f"it is UTF-16 text: {SAVE_AS_CSV}",
    b"\xfe\xff": f"it is UTF-16 text: {SAVE_AS_CSV}",
    b"\x1f\x8b": "it is compressed: unpack it first",
    b"version https://git-lfs": "it is only a Git LFS pointer: fetch the log with git lfs pull",
    b"<!DOCTYPE": "it is a web page: if it came from GitHub, download the raw file",
}
UNSUPPORTED_SUFFIXES = {
    ".dsevents": "it holds only messages: the readings are in the .dslog of the same name",
    ".hoot": "CTRE's format is closed: convert it to .wpilog with Phoenix Tuner X",
    ".revlog": "export it as .wpilog with AdvantageScope",
    ".rlog": "export it as .wpilog with AdvantageScope",
}


def read(
    path: str | os.PathLike[str],
    voltage: str | None = None,
    current: str | Sequence[str] | None = None,
    *,
    enabled: str | None = None,
    time: str | None = None,
    time_unit: str | None = None,
    loads: Sequence[str] = (),
) -> Trace:
    """Read a .dslog, a .wpilog or a CSV. The content determines the format, not the suffix.

    `voltage`, `current` and `enabled` name the signals where automatic selection fails. Several currents, or
    a name with *, are summed. `time` and `time_unit` (s, ms, us, ns or min) describe a CSV's time column.
    `loads` names further currents to keep in `Trace.loads`, if the log has them.
    A .dslog needs none of these, and ignores them.

    Raises InputError, with one line that starts with the file name, if the log cannot be used.
    """
    path = Path(path)
    current_names = [current] if isinstance(current, str) else list(current or ())
    try:
        if time_unit is not None and time_unit not in TIME_UNITS:
            raise InputError(f"time_unit must be one of {', '.join(TIME_UNITS)}, not {time_unit!r}")
        signature = _read_signature(path)
        with np.errstate(all="ignore"):  # an invalid value such as 1e308 overflows before it is dropped
            if signature.startswith(DSLOG_SIGNATURES):
                trace = read_dslog(path)
            else:
                name_filter = build_name_filter(filter(None, (voltage, enabled, *current_names, *loads)))
                if signature.startswith(b"WPILOG"):
                    recording = read_wpilog(path, name_filter)
                else:
                    recording = read_csv(path, name_filter, time, time_unit)
                trace = build_trace(recording, path.stem, voltage, current_names, enabled, loads)
    except InputError as error:
        raise type(error)(f"{path.name or path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except MemoryError:
        raise InputError(f"{path.name}: there is not enough free memory to read it") from None
    trace.paths = (path,)
    return trace


def _read_signature(path: Path) -> bytes:
    """Return the file's first bytes. Raises InputError if its size or type rules out a log."""
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(
            "it is a directory: name one log in it" if path.is_dir() else "it is not a regular file"
        )
    if size > MAX_FILE_SIZE:
        raise InputError(f"it is {size / 2**30:.1f} GB, and the limit is {MAX_FILE_SIZE // 2**30} GB")
    if not size:
        raise InputError("the file is empty")
    with path.open("rb") as file:
        signature = file.read(64)
    if signature.startswith(b"WPILOG"):
        return signature
    for prefix, message in UNSUPPORTED_SIGNATURES.items():
        if signature.lstrip().startswith(prefix):
            raise InputError(message)
    if path.suffix.lower() in UNSUPPORTED_SUFFIXES:
        raise InputError(UNSUPPORTED_SUFFIXES[path.suffix.lower()])
    if b"\0" in signature[:16] and not signature.startswith(DSLOG_SIGNATURES):  # a CSV starts with text
        raise InputError("it does not start like a .dslog, a .wpilog or a CSV, so it is damaged or no log")
    return signature
