"""Which mechanism used the battery."""

from .channel_file import ChannelAssignment, is_channel_file, read_channel_file
from .selection import ChannelGroup
from .usage import (
    MatchMechanisms,
    MechanismUsage,
    ModeUsage,
    compute_mechanism_currents,
    measure_mechanisms,
    summarize_mechanisms,
)

__all__ = [
    "ChannelAssignment",
    "ChannelGroup",
    "MatchMechanisms",
    "MechanismUsage",
    "ModeUsage",
    "compute_mechanism_currents",
    "is_channel_file",
    "measure_mechanisms",
    "read_channel_file",
    "summarize_mechanisms",
]
