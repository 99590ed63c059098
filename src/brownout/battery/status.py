"""Fault flags for the readings and the battery."""

from enum import Flag


class Status(Flag):
    """Several flags can be set at once: test with `Status.NO_CURRENT in predictor.status`."""

    OK = 0
    NO_CURRENT = 1  # this loop has no current reading; the current is inferred from the voltage
    DEAD_CURRENT = 2  # the current does not follow the voltage, and is inferred likewise
    NO_VOLTAGE = 4  # this loop has no voltage reading; the prediction replaces it
    BAD_READING = 8  # an invalid value was dropped within the last 0.5 s
    BAD_TIME = 16  # the timestamp decreased, repeated or was not a number within the last 0.5 s
    NOT_LEARNED = 32  # the resistance is unmeasured: the load has varied too little, or the model fits badly
    LOOSE_CONNECTION = 64  # the resistance jumped while the robot ran
    INTERNAL_FAULT = 128  # an internal error: see `Predictor.fault`
    IMPLAUSIBLE_CURRENT = 256  # too large for the voltage sag, as stator current is; it is inferred instead


# Combining Flags takes a microsecond, so the loop uses their integer values.
(
    NO_CURRENT, DEAD_CURRENT, NO_VOLTAGE, BAD_READING, BAD_TIME, NOT_LEARNED, LOOSE_CONNECTION,
    INTERNAL_FAULT, IMPLAUSIBLE_CURRENT,
) = (flag.value for flag in Status)  # fmt: skip
UNTRUSTED_CURRENT = DEAD_CURRENT | IMPLAUSIBLE_CURRENT
TRANSIENT_FLAGS = BAD_READING | BAD_TIME | INTERNAL_FAULT
LATCH_TIME = 0.5  # s: long enough for a dashboard to sample a transient flag


class StatusLatch:
    """Converts each loop's flag bits to a Status, and holds transient flags for LATCH_TIME."""

    def __init__(self) -> None:
        self.steady_flags = -1  # `update` would return its last result for these bits; -1 while latched
        self._latched_flags, self._release_time = 0, 0.0

    def update(self, time: float, flags: int) -> Status:
        if flags & TRANSIENT_FLAGS:
            self._latched_flags |= flags & TRANSIENT_FLAGS
            self._release_time = time + LATCH_TIME
        elif time > self._release_time:
            self._latched_flags = 0
        self.steady_flags = -1 if self._latched_flags else flags
        return Status(flags | self._latched_flags)
