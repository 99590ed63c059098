"""Keep a team's own limits on disk while a controller holds lowered ones, for a restart after a crash."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ... import compat
from ...budget import ControllerError
from .controller import Limit, Limits

FORMAT_VERSION = 1
FILE_SIZE = 512  # bytes: one sector, so that an in-place update is never seen half done


class RecoveryRecord(NamedTuple):
    configured: Limits
    overrides: dict[str, list[float]]  # A: the lowered values that the controller may hold


def get_recovery_directory() -> Path:
    """A deploy replaces the program's directory, so a real robot uses the home directory."""
    return (Path.home() if compat.is_real_robot() else Path.cwd()) / ".brownout"


class RecoveryFile:
    """One controller's record."""

    def __init__(self, description: str) -> None:
        self._path = get_recovery_directory() / f"{quote(description, safe=' ')}.json"
        self._saved: RecoveryRecord | None = None
        self._flushed_limits: Limits | None = None

    def load(self) -> RecoveryRecord | None:
        """Return the record that an earlier run left, or None if there is no valid one."""
        try:
            fields = json.loads(self._path.read_bytes())
            self._saved = RecoveryRecord(
                {kind: Limit(*values) for kind, values in fields["configured"].items()},
                {kind: list(currents) for kind, currents in fields["overrides"].items()},
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        return self._saved

    def save(self, record: RecoveryRecord) -> None:
        """Store `record` so that it survives a crash of the process. It does not wait for the disk."""
        if record == self._saved or (self._saved is None and not record.overrides):
            return
        text = json.dumps({"version": FORMAT_VERSION, **record._asdict()})
        try:
            if not self._path.exists():
                self._create()
            with self._path.open("r+b") as file:
                file.write(text.encode().ljust(FILE_SIZE))
        except OSError as error:
            raise ControllerError(
                f"limits are not lowered, because the configured limits cannot be saved: {error}"
            ) from error
        self._saved = record

    def flush(self, force: bool = False) -> None:
        """Make the saved limits survive a power loss. Unless forced, it acts only if they have changed."""
        if self._saved is not None and (force or self._saved.configured != self._flushed_limits):
            with suppress(OSError), self._path.open("r+b") as file:
                os.fsync(file.fileno())
            self._flushed_limits = self._saved.configured

    def delete_if_unused(self) -> None:
        if self._saved is not None and not self._saved.overrides:
            self._path.unlink(missing_ok=True)
            self._saved = self._flushed_limits = None

    def _create(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        (self._path.parent / ".gitignore").write_text("*\n")  # in simulation it is in the team's project
        self._path.touch()
        self._flushed_limits = None
