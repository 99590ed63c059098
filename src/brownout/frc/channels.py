"""Loads that are measured on the power distribution panel's channels."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Integral

from ..compat import get_attribute
from .current_source import CurrentSource, PanelCurrentSource

POLL_INTERVAL = 5  # loops: a channel is a CAN read of about 0.3 ms, and the panel's frames are no faster


class ChannelReader:
    """Sums the currents of some channels. `phase` spreads the loads' CAN reads over the loops."""

    def __init__(self, source: PanelCurrentSource, channels: list[int], phase: int) -> None:
        self.channels = channels
        self._source = source
        self._get_channel_current: Callable[[int], float] = get_attribute(
            source.power_distribution, "getCurrent"
        )
        self._countdown = phase % POLL_INTERVAL
        self._total_current: float | None = None

    def read_total_current(self) -> float | None:
        """Call once per loop. Returns None while the panel is off the bus."""
        if self._source.missed_count:
            self._total_current = None
        elif self._countdown:
            self._countdown -= 1
        else:
            self._countdown = POLL_INTERVAL - 1
            self._total_current = sum(map(self._get_channel_current, self.channels))
        return self._total_current


def create_channel_reader(
    source: CurrentSource, channels: Iterable[int], existing_readers: dict[str, ChannelReader]
) -> ChannelReader:
    """Validate `add_channels`'s arguments. `existing_readers` is keyed by load name."""
    if not isinstance(source, PanelCurrentSource):
        raise ValueError(
            "add_channels reads the power distribution panel: construct BatteryMonitor(panel) with your "
            "wpilib.PowerDistribution"
        )
    values = list(channels) if isinstance(channels, Iterable) else []
    if not values or not all(isinstance(value, Integral) and not isinstance(value, bool) for value in values):
        raise TypeError(f"channels must be a list of channel numbers, such as [12], not {channels!r}")
    channel_count = get_attribute(source.power_distribution, "getNumChannels")()
    for channel in values:
        if not 0 <= channel < channel_count:
            raise ValueError(f"channel {channel} does not exist: this panel has 0 to {channel_count - 1}")
        if values.count(channel) > 1:
            raise ValueError(f"channel {channel} is listed twice in {values}")
        for name, reader in existing_readers.items():
            if channel in reader.channels:
                raise ValueError(f"channel {channel} already belongs to the load {name!r}")
    return ChannelReader(source, [int(channel) for channel in values], phase=len(existing_readers))
