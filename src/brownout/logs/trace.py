"""A log, reduced to what the battery tools need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numeric import SAMPLE_PERIOD, BoolArray, FloatArray
from .events import Event

MIN_UNIX_TIME, MAX_UNIX_TIME = 1.42e9, 4.1e9  # s: 2015 to 2099. A clock that was never set reads earlier
CHANNEL_PREFIX = "channel "  # a panel channel's name is this and its number

LoadSource = Literal["monitor", "subsystem", "supply", "motor"]


class EmptyLogError(InputError):
    """The file is a valid log with no readings, as a Driver Station writes when no robot is connected."""


class MatchId(NamedTuple):
    event: str  # the event code, or ""
    match_type: str  # Practice, Qualification or Elimination
    number: int
    replay_number: int  # 1 for the first play

    def __str__(self) -> str:
        """Return a name such as "NCPEM Qualification 10"."""
        name = f"{self.event} {self.match_type} {self.number}".strip()
        return f"{name} (play {self.replay_number})" if self.replay_number > 1 else name


class LoadTestResult(NamedTuple):
    """One pit test, as BatteryMonitor logged it."""

    time: float  # s, on the clock of `Trace.time`
    resistance: float  # ohms, or NaN if the test measured none
    verdict: str
    battery: str | None  # the battery's name when the test finished


@dataclass(eq=False)
class LoadCurrent:
    """The current of one motor or mechanism that the robot program logged by name.

    `source` says what was logged, from the most reliable to the least:
    "monitor" is a BatteryMonitor load, "subsystem" is a subsystem total from an energy logger,
    "supply" is one motor controller's supply current, and "motor" is any other motor current.
    A "motor" current may be a stator current, which can be much larger than the draw from the battery.
    """

    name: str  # the signal's name, as logged
    current: FloatArray  # A, summed over all of the load's motors
    source: LoadSource
    mechanism: str | None = None  # derived from `name`. Loads with the same value are one mechanism
    motor_count: int | None = None  # the number of motors in `current`, if known
    amp_hours: FloatArray | None = (
        None  # drawn since the enable, as BatteryMonitor integrated it on the robot
    )


@dataclass(eq=False)
class PanelChannels(Mapping[str, FloatArray]):
    """A panel's channel currents, stored as raw counts, which take a quarter of the memory of floats."""

    counts: NDArray[np.uint16]  # one row per channel
    scale: FloatArray  # A per count for each sample, or NaN for a sample with no reading

    def __post_init__(self) -> None:
        self._rows = {f"{CHANNEL_PREFIX}{number}": row for number, row in enumerate(self.counts)}

    def __getitem__(self, name: str) -> FloatArray:
        current: FloatArray = self._rows[name] * self.scale
        return current

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


@dataclass
class Trace:
    """Arrays of equal length on a 20 ms grid. NaN means no reading."""

    time: FloatArray  # s, on the log's own clock. It skips the middle of a data gap of several minutes
    voltage: FloatArray  # V
    current: FloatArray  # A: the total, with the latency that it was logged with
    temperature: FloatArray  # degrees Celsius
    enabled: BoolArray
    browned_out: BoolArray  # the robot controller's flag
    name: str = ""  # the match, or else the file name without its suffix
    start: datetime | None = None  # the UTC time at which `time` was 0, if logged
    channels: Mapping[str, FloatArray] = field(default_factory=dict)  # A, per panel channel, or else per load
    battery: str | None = None  # the battery's name, if logged
    brownout_voltage: float | None = None  # V, if logged and valid
    notices: list[str] = field(default_factory=list)  # what the reader selected, dropped or could not find
    has_brownout_flag: bool = False  # the log contains the flag, even if it was never set
    slow_current: bool = False  # the current updates only about once a second, so it misses peaks

    autonomous: BoolArray | None = None  # enabled in autonomous. None if the mode was not logged
    panel_voltage: FloatArray | None = None  # V at the panel, if `voltage` comes from another sensor
    loads: list[LoadCurrent] = field(default_factory=list)  # no motor is in two, unless it was requested
    unmanaged_current: FloatArray | None = None  # A that the power budget attributed to no load
    events: list[Event] = field(default_factory=list)  # in time order
    load_tests: list[LoadTestResult] = field(default_factory=list)
    match_id: MatchId | None = None
    sample_interval: float = SAMPLE_PERIOD  # s between the logged voltage samples, and at least SAMPLE_PERIOD
    is_driver_station_log: bool = False  # a data gap is then lost communication, and not a stopped program
    is_simulation: bool = False  # no battery was connected: the voltage is a simulator's constant default
    has_monitor: bool = False  # the robot ran BatteryMonitor
    recovery_voltage: float | None = None  # V at which a brownout ends, if logged (Systemcore has one)
    paths: tuple[Path, ...] = ()  # the files that were read, the one that gave `voltage` first

    @property
    def has_panel_channels(self) -> bool:
        return any(name.startswith(CHANNEL_PREFIX) for name in self.channels)

    def get_panel_channels(self) -> dict[int, FloatArray]:
        """Return the current of each panel channel by number. It is empty if no panel was logged."""
        numbers = {name: name.removeprefix(CHANNEL_PREFIX) for name in self.channels}
        return {int(number): self.channels[name] for name, number in numbers.items() if number.isdecimal()}

    def slice_samples(self, span: slice) -> "Trace":
        """Return a trace of the samples in `span`, whose arrays are views of this trace's.

        `events` and `load_tests` are not filtered.
        """
        channels: Mapping[str, FloatArray]
        if isinstance(self.channels, PanelChannels):
            channels = PanelChannels(self.channels.counts[:, span], self.channels.scale[span])
        else:
            channels = {name: current[span] for name, current in self.channels.items()}
        loads = [replace(load, **_slice_arrays(load, span)) for load in self.loads]
        return replace(self, channels=channels, loads=loads, **_slice_arrays(self, span))


def _slice_arrays(record: Trace | LoadCurrent, span: slice) -> dict[str, Any]:
    return {name: value[span] for name, value in vars(record).items() if isinstance(value, np.ndarray)}


def to_datetime(unix_time: float) -> datetime | None:
    """Return the UTC date of `unix_time` (seconds since 1970), or None if it is implausible."""
    return datetime.fromtimestamp(unix_time, UTC) if MIN_UNIX_TIME < unix_time < MAX_UNIX_TIME else None
