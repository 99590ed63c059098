"""Track which of one controller's limits are the team's, and which are the budget's overrides."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ...budget import ControllerError
from .controller import Controller, Limit, Limits
from .recovery_file import RecoveryFile, RecoveryRecord

MAX_UNCONFIRMED_OVERRIDES = 4  # keeps the record within the recovery file's fixed size


class LimitState:
    """Any limit found on the controller is the team's, unless it is a known override.

    Every override is saved to the recovery file before it is written. So no override is taken for the
    team's limit, in this run or the next, and the limits cannot ratchet down.
    """

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self.configured: Limits = {}  # empty until the controller has responded
        self.recovery_file = RecoveryFile(controller.description)
        self._recovered, self._overrides = self.recovery_file.load() or RecoveryRecord({}, {})
        self._applied: Limits = {}  # what the controller was last known to hold
        self._unconfirmed: Limits = {}  # a write that may have failed, wholly or in some fields
        self._persisted: dict[str, list[float]] = {}  # overrides that a power cycle may bring back
        self._overridden_kinds = set(self._recovered)  # limits that a marked value may have come from

    def record_read(self, limits: Limits) -> None:
        """Adopt each limit that has changed on the controller, unless it is an override."""
        is_first_read = not self.configured
        self._adopt_limits({kind: limit for kind, limit in limits.items() if self._is_new(kind, limit)})
        self._overrides = {
            kind: [limit.current] for kind, limit in limits.items() if self._is_override(kind, limit)
        }
        self._applied, self._unconfirmed = limits, {}
        if is_first_read:
            self._overridden_kinds = set(self._overrides)
            self._persisted = self._overrides if self.controller.has_volatile_limits else {}

    def record_team_write(self, limits: Limits, succeeded: bool) -> None:
        self._adopt_limits(limits)
        if succeeded:
            self.record_read(limits)
        else:
            self._unconfirmed = limits

    def set_configured_limit(self, kind: str, current: float) -> None:
        limit = self.configured[kind]._replace(current=current, enabled=True)
        self.configured = self.configured | {kind: limit}

    def write_limits(self, caps: Mapping[str, float]) -> None:
        """Make the controller hold the configured limits, each lowered to its entry in `caps`, if any."""
        overrides = {}
        for kind, cap in caps.items():
            limit = self.configured[kind]
            override = self.controller.create_override(limit, cap)
            if not limit.enabled or max(cap, override.current) < limit.current:
                overrides[kind] = override
        targets = self.configured | overrides
        changes = {
            kind: limit
            for kind, limit in targets.items()
            if kind in self._unconfirmed or limit != self._applied.get(kind)
        }

        if new_kinds := overrides.keys() & changes.keys():
            self._overrides = self._overrides | {
                kind: [*self._overrides.get(kind, [])[-MAX_UNCONFIRMED_OVERRIDES:], overrides[kind].current]
                for kind in new_kinds
            }
            self._overridden_kinds |= new_kinds
            self._save_record()
        if changes:
            self._unconfirmed = changes
            self.controller.write_limits(changes)
            self._applied, self._unconfirmed = targets, {}
        self._overrides = {kind: [limit.current] for kind, limit in overrides.items()}
        with suppress(ControllerError):  # a disk that cannot be written prevents no restore
            self._save_record()

    def record_disabled(self) -> None:
        """Many robots persist a Spark's whole configuration as they are disabled, an override included."""
        if self.controller.has_volatile_limits and self._overrides not in ({}, self._persisted):
            self._persisted = self._overrides
            self._save_record()
            self.recovery_file.flush(force=True)
        self.recovery_file.delete_if_unused()

    def _save_record(self) -> None:
        overrides = {
            kind: self._overrides.get(kind, []) + self._persisted.get(kind, [])
            for kind in self._overrides | self._persisted
        }
        self.recovery_file.save(RecoveryRecord(self.configured, overrides))

    def _adopt_limits(self, limits: Limits) -> None:
        configured = dict(self.configured or self._recovered)
        for kind, limit in limits.items():
            if not self._is_override(kind, limit):
                configured[kind] = limit
            elif not limit.enabled:  # the team read an override back, and disabled the limit
                configured[kind] = configured[kind]._replace(enabled=False)
            elif configured[kind].enabled:  # such an override keeps the team's lower_time
                configured[kind] = configured[kind]._replace(lower_time=limit.lower_time)
        self.configured = configured

    def _is_new(self, kind: str, limit: Limit) -> bool:
        """Return whether any field is neither the last known value nor that of an unconfirmed write."""
        if (applied := self._applied.get(kind)) is None:
            return True
        fields = zip(limit, applied, self._unconfirmed.get(kind, applied), strict=True)
        return any(value not in known_values for value, *known_values in fields)

    def _is_override(self, kind: str, limit: Limit) -> bool:
        return kind in self._overridden_kinds and (
            limit.current in self._overrides.get(kind, ()) or self.controller.is_marked_as_override(limit)
        )
