"""The conditions that the drive team is alerted to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..battery.constants import LOW_BATTERY_VOLTAGE
from ..battery.status import BAD_READING, DEAD_CURRENT, IMPLAUSIBLE_CURRENT, LOOSE_CONNECTION, NO_VOLTAGE
from ..compat import AlertLevel, get_periodic_method_name

if TYPE_CHECKING:
    from ..battery.predictor import Predictor
    from ..budget import PowerBudget
    from .current_selector import CurrentSelector
    from .current_source import CurrentSource
    from .debounced_alert import AlertGroup, DebouncedAlert
    from .thresholds import BrownoutThresholds

LOW_BATTERY_CLEAR_VOLTAGE = LOW_BATTERY_VOLTAGE + 0.1  # V: hysteresis
RELAXATION_TIME = 30.0  # s after a disable, during which even a charged battery reads low
MAX_IDLE_CURRENT = 40.0  # A: some PDPs read 38 A on an idle robot


class MonitorAlerts:
    """Checks the predictor, the current source and the budget about twice a second."""

    def __init__(
        self,
        group: AlertGroup,
        predictor: Predictor,
        budget: PowerBudget,
        source: CurrentSource,
        selector: CurrentSelector,
        thresholds: BrownoutThresholds,
    ) -> None:
        self._group = group
        self._predictor = predictor
        self._budget = budget
        self._selector = selector
        self._thresholds = thresholds
        self._enabled = False
        self._relaxation_end_time = 0.0  # s
        self._problem_alerts: dict[str, DebouncedAlert] = {}

        create_alert = group.create_alert
        self._low_battery = create_alert("Low battery", debounce_count=1)
        self._browned_out = create_alert("The robot has browned out since it was started.")
        self._breaker_hot = create_alert("The main breaker is hot and may trip. Ease off.", AlertLevel.ERROR)
        self._loose_connection = create_alert(
            "Loose connection? The battery's resistance jumped. "
            "Check the battery's terminals, its connector and the main breaker's nuts."
        )
        self._source_lost = create_alert(source.lost_message)
        self._source_dead = create_alert(
            "The current reading does not follow the battery's voltage, so it is ignored. "
            + source.dead_message
        )
        self._source_implausible = create_alert(
            "The current reading is too high for the voltage sag, so it is ignored. "
            "Add up supply currents, not stator currents, and count each motor once."
        )
        self._no_voltage = create_alert(
            "The robot controller gives no battery voltage. Restart it.", debounce_count=1
        )
        self._invalid_readings = create_alert(
            "Impossible battery readings keep arriving. Check the CAN wiring.", debounce_count=2
        )
        self._budget_off = create_alert(
            "The power budget is switched off: motors are not limited.", AlertLevel.INFO
        )
        self._watch_only = create_alert(
            "The power budget is only watching: motors are not limited.", AlertLevel.INFO
        )
        self._threshold_mismatch = create_alert(
            "The controller's brownout voltages differ from the monitor's, which cannot read them on "
            "Systemcore. Set them with the BatteryMonitor's set_brownout_voltages()."
        )
        self._update_missing = create_alert(
            f"Call the BatteryMonitor's update() in {get_periodic_method_name()}.", AlertLevel.ERROR
        )
        self._update_missing.activate(silent=True)

    def set_robot_enabled(self, enabled: bool) -> None:
        """Called in the first loop, and at each change."""
        self._update_missing.deactivate()
        if enabled:
            self._low_battery.deactivate()
        elif self._enabled:
            self._relaxation_end_time = self._predictor.time + RELAXATION_TIME
        self._enabled = enabled

    def check_conditions(self) -> None:
        predictor, budget, selector = self._predictor, self._budget, self._selector
        flags = predictor.status.value
        source_lost = selector.source_lost or (self._source_lost.active and selector.overdue_count > 0)

        if not self._enabled:
            self._check_charge()
        # One alert for each cause: a missing reading is not also reported as dead or invalid.
        for alert, condition in (
            (self._browned_out, predictor.brownouts > 0),
            (self._breaker_hot, predictor.breaker.warning),
            (self._loose_connection, flags & LOOSE_CONNECTION),
            (self._source_lost, source_lost),
            (self._source_dead, selector.source_fault & DEAD_CURRENT and not source_lost),
            (self._source_implausible, selector.source_fault == IMPLAUSIBLE_CURRENT and not source_lost),
            (self._no_voltage, flags & NO_VOLTAGE),
            (self._invalid_readings, flags & BAD_READING and not flags & NO_VOLTAGE),
            (self._threshold_mismatch, self._thresholds.differs_from_simulator()),
            (self._budget_off, budget.loads and not budget.enabled),
            (self._watch_only, budget.loads and budget.enabled and budget.watch_only),
        ):
            if condition or alert.active or alert.true_count:  # a call for each would double the cost
                alert.update_state(bool(condition))
        if budget.loads:
            self._check_problems(budget.problems)

    def _check_charge(self) -> None:
        """Report a discharged battery before the match, while it can still be swapped."""
        voltage = self._predictor.voltage
        if voltage is None or self._predictor.time < self._relaxation_end_time:
            return
        idle = (self._predictor.current or 0.0) < MAX_IDLE_CURRENT
        threshold = LOW_BATTERY_CLEAR_VOLTAGE if self._low_battery.active else LOW_BATTERY_VOLTAGE
        self._low_battery.update_state(
            idle and voltage < threshold, f"Low battery: {voltage:.1f} V. Swap it before the match."
        )

    def _check_problems(self, problems: tuple[str, ...]) -> None:
        for text in problems:
            if text not in self._problem_alerts:
                self._problem_alerts[text] = self._group.create_alert(text)
        for text, alert in list(self._problem_alerts.items()):
            alert.update_state(text in problems)
            if not alert.active:
                self._problem_alerts.pop(text).close()
