"""The topics of the battery and the budget.

Publishing one value costs about as much as a forward pass of the dense layer, so each topic has one of
three rates: `publish_each_cycle`, `publish_fast` (0.1 s) or `publish_slow` (0.5 s).
"""

from math import nan

from ..battery.predictor import Predictor
from ..battery.status import Status
from ..budget import Load, PowerBudget
from .current_selector import CurrentSelector
from .publishers import DashboardControls, Publishers

PUBLISH_DEADBAND = 0.01  # V: a dashboard's last digit. On real matches it saves four updates in five


class BatteryTelemetry:
    """The predictor's readings, and the outputs that can change in one loop."""

    def __init__(self, publishers: Publishers, predictor: Predictor) -> None:
        create_double, create_boolean = (
            publishers.create_double_publisher,
            publishers.create_boolean_publisher,
        )
        self._predictor = predictor
        self._publish_voltage = create_double("Voltage", "volts")
        self._publish_current = create_double("Current", "amps")
        self._publish_temperature = create_double("Temperature", "celsius")
        self._publish_predicted_voltage = create_double("PredictedVoltage", "volts")
        self._publish_margin = create_double("Margin", "volts")
        self._publish_risk = create_double("Risk")
        self._publish_brownout_count = publishers.create_integer_publisher("Brownouts")
        self._publish_status = publishers.create_string_publisher("Status")
        self._publish_warning = create_boolean("Warning")
        self._publish_brownout_flag = create_boolean("BrownedOut")
        self._publish_in_brownout = create_boolean("InBrownout")
        self.publish_enabled = create_boolean("Enabled")
        # The last published values. NaN equals nothing, so the first value is always published.
        self._last_voltage: float | None = nan
        self._last_current: float | None = nan
        self._last_temperature: float | None = nan
        self._last_risk = nan
        self._deadband_low = self._deadband_high = nan  # V, around the last published prediction
        self._last_brownout_flag: bool | None = None
        self._last_warning: bool | None = None
        self._last_in_brownout: bool | None = None
        self._last_status: Status | None = None

    def publish_each_cycle(self, brownout_flag: bool) -> None:
        """Publish each value that has changed. A log replay needs every reading.

        The comparisons are inline because a function call would cost more than each of them.
        """
        predictor = self._predictor
        voltage, current, temperature = predictor.voltage, predictor.current, predictor.temperature
        risk, in_brownout = predictor.risk, predictor.browned_out
        if voltage != self._last_voltage:
            self._last_voltage = voltage
            self._publish_voltage(nan if voltage is None else voltage)
        if current != self._last_current:
            self._last_current = current
            self._publish_current(nan if current is None else current)
        if temperature != self._last_temperature:
            self._last_temperature = temperature
            self._publish_temperature(nan if temperature is None else temperature)
        if brownout_flag is not self._last_brownout_flag:
            self._last_brownout_flag = brownout_flag
            self._publish_brownout_flag(brownout_flag)
        if not self._deadband_low < predictor.predicted_voltage < self._deadband_high:
            self.publish_prediction()
        if risk != self._last_risk:
            self._last_risk = risk
            self._publish_risk(risk)
        if predictor.warning is not self._last_warning:
            self._last_warning = predictor.warning
            self._publish_warning(predictor.warning)
        if in_brownout is not self._last_in_brownout:
            self._last_in_brownout = in_brownout
            self._publish_in_brownout(in_brownout)
            self._publish_brownout_count(predictor.brownouts)  # it changes only when a brownout begins
        if predictor.status is not self._last_status:
            self._last_status = predictor.status
            self._publish_status(predictor.status.name or "OK")

    def publish_prediction(self) -> None:
        voltage = self._predictor.predicted_voltage
        self._deadband_low, self._deadband_high = voltage - PUBLISH_DEADBAND, voltage + PUBLISH_DEADBAND
        self._publish_predicted_voltage(voltage)
        self._publish_margin(self._predictor.margin)


class EstimateTelemetry:
    """The predictor's estimates and settings, which change slowly."""

    def __init__(self, publishers: Publishers, predictor: Predictor) -> None:
        create_double = publishers.create_double_publisher
        self._predictor = predictor
        self._publish_current_limit = create_double("CurrentLimit", "amps")
        self._publish_resistance = create_double("Resistance", "ohms")
        self._publish_resting_voltage = create_double("RestingVoltage", "volts")
        self._publish_brownout_voltage = create_double("BrownoutVoltage", "volts")
        self._publish_recovery_voltage = create_double("RecoveryVoltage", "volts")
        self._publish_lag = create_double("Lag", "seconds")
        self._publish_breaker_heat = create_double("BreakerHeat")
        self._publish_breaker_least_heat = create_double("BreakerLeastHeat")
        self._last_thresholds: tuple[float, float | None] = (nan, nan)
        self._last_lag = nan

    def publish_slow(self) -> None:
        predictor = self._predictor
        self._publish_current_limit(predictor.current_limit)
        self._publish_resistance(predictor.resistance)
        self._publish_resting_voltage(predictor.resting_voltage)
        if (thresholds := (predictor.brownout_voltage, predictor.recovery_voltage)) != self._last_thresholds:
            self._last_thresholds = thresholds
            self._publish_brownout_voltage(predictor.brownout_voltage)
            self._publish_recovery_voltage(predictor.recovery_voltage or nan)
        if (lag := predictor.lag) != self._last_lag:
            self._last_lag = lag
            self._publish_lag(lag)
        self._publish_breaker_heat(predictor.breaker.heat)
        self._publish_breaker_least_heat(predictor.breaker.least_heat)


class LoadTelemetry:
    """One load's current, demand, allocation and limits, in amps per motor."""

    def __init__(self, publishers: Publishers, load: Load) -> None:
        prefix, create_double = f"Loads/{load.name}", publishers.create_double_publisher
        self._load = load
        self._publish_supply_current = create_double(f"{prefix}/SupplyCurrent", "amps")
        self._publish_amp_hours = create_double(f"{prefix}/AmpHours")
        self._publish_asked = create_double(f"{prefix}/Asked", "amps")
        self._publish_granted = create_double(f"{prefix}/Granted", "amps")
        self._publish_limited = publishers.create_boolean_publisher(f"{prefix}/Limited")
        self._publish_supply_limit = create_double(f"{prefix}/SupplyLimit", "amps")
        self._publish_stator_limit = create_double(f"{prefix}/StatorLimit", "amps")
        publishers.create_integer_publisher(f"{prefix}/MotorCount")(load.count)
        self._last_current: float | None = None
        self._last_amp_hours = self._last_asked = self._last_granted = nan
        self._last_limited: bool | None = None
        self._last_limits = (nan, nan)

    def publish_fast(self) -> bool:
        """Return whether the load is limited. If it is not, its allocation waits for `publish_slow`."""
        load = self._load
        # The identity test covers the NaN of a load with no reading.
        if (current := load.supply_current) is not self._last_current and current != self._last_current:
            self._last_current = current
            self._publish_supply_current(current)
        limited = load.limited
        if limited is not self._last_limited:
            self._last_limited = limited
            self._publish_limited(limited)
            self._publish_allocation()
        elif limited:
            self._publish_allocation()
        return limited

    def publish_slow(self) -> None:
        if (amp_hours := self._load.amp_hours) != self._last_amp_hours:
            self._last_amp_hours = amp_hours
            self._publish_amp_hours(amp_hours)
        if not self._last_limited:
            self._publish_allocation()

    def _publish_allocation(self) -> None:
        load = self._load
        if (asked := load.asked) != self._last_asked:
            self._last_asked = asked
            self._publish_asked(asked)
        if (granted := load.granted) != self._last_granted:
            self._last_granted = granted
            self._publish_granted(granted)
        if (limits := load.shown_limits) != self._last_limits:
            self._last_limits = limits
            self._publish_supply_limit(limits[0])
            self._publish_stator_limit(limits[1])


class BudgetTelemetry:
    """The driver's switch, and the allocation."""

    def __init__(
        self,
        publishers: Publishers,
        controls: DashboardControls,
        budget: PowerBudget,
        selector: CurrentSelector,
    ) -> None:
        self._selector = selector
        self._publishers = publishers
        self._budget = budget
        self._loads: list[LoadTelemetry] = []
        self._publish_available = publishers.create_double_publisher("Budget/Available", "amps")
        self._publish_limited = publishers.create_boolean_publisher("Budget/Limited")
        self._publish_unmanaged_current = publishers.create_double_publisher(
            "Budget/UnmanagedCurrent", "amps"
        )
        self._publish_unmanaged_amp_hours = publishers.create_double_publisher("Budget/UnmanagedAmpHours")
        self._publish_watch_only = publishers.create_boolean_publisher("Budget/WatchOnly")
        self._last_limited: bool | None = None
        self._last_watch_only: bool | None = None
        self.last_switch_value = budget.enabled
        self._switch = controls.budget_switch

    def synchronize_switch(self, switch_value: bool) -> None:
        """The dashboard and the team's code can both switch the budget. The later change wins."""
        budget = self._budget
        if switch_value != self.last_switch_value:
            budget.enabled = self.last_switch_value = switch_value
        elif budget.enabled != switch_value:
            self.last_switch_value = bool(budget.enabled)
            self._switch.set(self.last_switch_value)

    def publish_fast(self) -> None:
        budget = self._budget
        while len(self._loads) < len(budget.loads):
            self._loads.append(LoadTelemetry(self._publishers, budget.loads[len(self._loads)]))
            self._loads[-1].publish_slow()
        self._publish_available(budget.available)
        limited = False
        for load in self._loads:
            limited |= load.publish_fast()
        if limited is not self._last_limited:
            self._last_limited = limited
            self._publish_limited(limited)
        # With the loads' sum as the total, the rest is unknown and not zero.
        self._publish_unmanaged_current(nan if self._selector.uses_loads else budget.unmanaged_current)

    def publish_slow(self) -> None:
        if (watch_only := self._budget.watch_only) != self._last_watch_only:
            self._last_watch_only = watch_only
            self._publish_watch_only(watch_only)
        if self._budget.loads:
            self._publish_unmanaged_amp_hours(
                nan if self._selector.uses_loads else self._budget.unmanaged_amp_hours
            )
            for load in self._loads:
                load.publish_slow()
