"""Read the logs that teams already have.

`dslog` decodes a .dslog directly into a Trace. `wpilog` and `csv` first produce a Recording of named signals,
from which `trace_builder` selects those that match `signal_patterns`.
"""

from .collection import read_logs
from .csv.timestamps import TIME_UNITS
from .discovery import find_logs
from .events import Event, EventKind, OutageCause, classify_outage
from .reader import read
from .trace import EmptyLogError, LoadCurrent, LoadTestResult, MatchId, Trace

__all__ = [
    "TIME_UNITS",
    "EmptyLogError",
    "Event",
    "EventKind",
    "LoadCurrent",
    "LoadTestResult",
    "MatchId",
    "OutageCause",
    "Trace",
    "classify_outage",
    "find_logs",
    "read",
    "read_logs",
]
