"""Choose the predictor's current: the source's while it works, and otherwise the sum over the loads."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from ..battery.status import IMPLAUSIBLE_CURRENT, UNTRUSTED_CURRENT, Status
from .current_source import LOST_THRESHOLD

if TYPE_CHECKING:
    from ..budget import PowerBudget
    from .current_source import CurrentSource
    from .inputs import MonitorInputs

COMPARISON_SIZE = 100  # readings (2 s) over which a faulty source is compared with the loads
MIN_SOURCE_RANGE = 30.0  # A: a source that varies by less gives no evidence of working
MIN_RANGE_RATIO = 0.5  # a working source varies by at least this times the loads' variation
MAX_RANGE_RATIO = 1.3  # and, if it read too high, by at most this
SETTLING_CHECK_COUNT = 4  # checks (2 s) for the predictor's status to reflect a source that was reselected


class CurrentSelector:
    def __init__(self, budget: PowerBudget, source: CurrentSource) -> None:
        self._budget = budget
        self._has_source, self._normal_gap = source.is_present, source.normal_gap
        self.overdue_count = 0 if source.is_present else LOST_THRESHOLD  # loops since a reading was due
        self.source_fault = 0  # the status bits with which the predictor rejected the source's readings
        self.source_healthy = False  # if True, a reading that is present needs no call to `select_current`
        self._source_replaced = False  # by the loads, because of `source_fault`
        self._settling_countdown = 0
        self._comparison: deque[tuple[float, float]] = deque(maxlen=COMPARISON_SIZE)  # source, loads

    @property
    def source_lost(self) -> bool:
        return self._has_source and self.overdue_count >= LOST_THRESHOLD

    @property
    def uses_loads(self) -> bool:
        return self._source_replaced or self.overdue_count >= LOST_THRESHOLD

    def select_current(self, inputs: MonitorInputs) -> float | None:
        load_current = self._budget.measured_current
        if inputs.has_current:
            self.overdue_count = -self._normal_gap
        elif not inputs.current_read_failed:  # an exception has its own alert
            self.overdue_count += 1
        self.source_healthy = inputs.has_current and not self._source_replaced
        if not self.uses_loads:
            return inputs.current if inputs.has_current else None
        if load_current is not None:
            self._settling_countdown = SETTLING_CHECK_COUNT
        if inputs.has_current:
            self._comparison.append((inputs.current if inputs.current > 0.0 else 0.0, load_current or 0.0))
        return load_current

    def check_source(self, status: Status) -> None:
        """Call about twice a second with the predictor's status."""
        if self._source_replaced:
            if self._has_source_recovered():
                self._source_replaced, self.source_fault = False, 0
        elif self._settling_countdown:
            self._settling_countdown -= 1
        elif self._has_source:
            self.source_fault = status.value & UNTRUSTED_CURRENT
            if self.source_fault and self._budget.measured_current is not None:
                self._source_replaced, self.source_healthy = True, False
                self._comparison.clear()

    def _has_source_recovered(self) -> bool:
        if len(self._comparison) < COMPARISON_SIZE:
            return False
        source_range, load_range = (
            max(values) - min(values) for values in zip(*self._comparison, strict=True)
        )
        if self.source_fault & IMPLAUSIBLE_CURRENT and source_range > MAX_RANGE_RATIO * load_range:
            return False
        return bool(source_range >= max(MIN_SOURCE_RANGE, MIN_RANGE_RATIO * load_range))
