"""The object that a team adds to its robot: read the sensors, predict, allocate current and publish."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import compat
from ..battery.breaker import DEFAULT_BREAKER_LEVEL
from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE
from ..battery.predictor import Predictor
from ..budget import PowerBudget
from .alerts import MonitorAlerts
from .current_selector import CurrentSelector
from .current_source import create_current_source
from .debounced_alert import AlertGroup
from .fault_handler import FaultHandler
from .inputs import InputReader, MonitorInputs, pad_load_readings
from .load_test_runner import LoadTestRunner
from .publishers import DashboardControls, Publishers
from .telemetry import BatteryTelemetry, BudgetTelemetry, EstimateTelemetry
from .thresholds import BrownoutThresholds

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from os import PathLike

    from wpilib import PowerDistribution

    from ..budget import Load
    from .channels import ChannelReader
    from .current_source import CurrentFunction
    from .load_test import LoadTest

FAST_INTERVAL = 5  # loops: 0.1 s, a dashboard's default subscription period
SLOW_INTERVAL = 25  # loops: 0.5 s


class BatteryMonitor:
    """Monitors the battery. Construct one with the robot, and call `update()` in its periodic method.

    `panel` is your own `wpilib.PowerDistribution`, a function that returns the robot's total amps, or None.
    `brownout_voltage` and `recovery_voltage` override the controller's values for the monitor only; to
    change both, use `set_brownout_voltages`. `model` is the path of a file from `brownout fit`.
    `breaker_level` is the breaker heat at which the alert is raised and the budget limits the current.
    """

    def __init__(
        self,
        panel: PowerDistribution | CurrentFunction | None = None,
        *,
        brownout_voltage: float | None = None,
        recovery_voltage: float | None = None,
        model: str | PathLike[str] | None = None,
        breaker_level: float = DEFAULT_BREAKER_LEVEL,
    ) -> None:
        self._source = create_current_source(panel)
        self.predictor = predictor = Predictor(
            DEFAULT_BROWNOUT_VOLTAGE if brownout_voltage is None else brownout_voltage,
            model=model,
            breaker_level=breaker_level,
        )
        self._publishers = publishers = Publishers("Brownout")
        controls = DashboardControls(publishers)
        self._reader = InputReader(self._source, controls)
        self._thresholds = BrownoutThresholds(predictor, follows_controller=brownout_voltage is None)
        self._thresholds.follow_controller(self._reader.inputs.brownout_voltage)
        if recovery_voltage is not None:
            predictor.recovery_voltage = recovery_voltage
        self.budget = budget = PowerBudget(predictor)
        self._selector = CurrentSelector(budget, self._source)
        self._channel_readers: dict[str, ChannelReader] = {}

        self._battery_telemetry = BatteryTelemetry(publishers, predictor)
        self._estimate_telemetry = EstimateTelemetry(publishers, predictor)
        self._budget_telemetry = BudgetTelemetry(publishers, controls, budget, self._selector)
        self._load_test_runner = LoadTestRunner(publishers, controls, predictor)
        self._alert_group = group = AlertGroup()
        self._alerts = MonitorAlerts(group, predictor, budget, self._source, self._selector, self._thresholds)
        self._fault_handler = FaultHandler(group, predictor, budget)

        self._is_real_robot = compat.is_real_robot()
        self._replaying = False
        self._enabled: bool | None = None
        self._cycle_countdown = self._slow_countdown = 0  # loops, so the first one publishes everything

    def add_motors(self, name: str, motors: Sequence[Any], priority: int = 0, motor: Any = None) -> Load:
        """Add one mechanism's TalonFX, TalonFXS, SparkMax or SparkFlex controllers to the budget.

        A higher `priority` is served first. `motor` is a `DCMotor`, where the controller cannot report it.
        """
        from . import vendors

        return vendors.add_motors(self.budget, name, motors, priority, motor)

    def add_swerve(self, drivetrain: Any, name: str = "drive", priority: int = 0, motor: Any = None) -> Load:
        """Add CTRE's generated swerve drivetrain, and return the load of its drive motors."""
        from . import vendors

        return vendors.add_swerve(self.budget, drivetrain, name, priority, motor)

    def add_channels(self, name: str, channels: Iterable[int]) -> Load:
        """Add a load that is measured on the panel's `channels`, and never limited."""
        from .channels import create_channel_reader

        reader = create_channel_reader(self._source, channels, self._channel_readers)
        load = self.budget.add_measured(name, reader.read_total_current, len(reader.channels))
        self._channel_readers[name] = reader
        return load

    def set_brownout_voltages(self, brownout_voltage: float, recovery_voltage: float | None = None) -> None:
        """Set the voltages at which outputs are disabled and enabled again, in the controller and here.

        `recovery_voltage` defaults to 0.5 V higher. A roboRIO's is fixed, so there it is ignored.
        """
        self._thresholds.set_voltages(brownout_voltage, recovery_voltage)
        self._reader.read_settings()  # a roboRIO 1 keeps its fixed 6.3 V
        self._follow_controller(self._reader.inputs)

    def start_load_test(self) -> LoadTest:
        """Start a pit test, or return the running one. It moves nothing: the team runs any mechanism."""
        return self._load_test_runner.start_test()

    def read_inputs(self) -> MonitorInputs:
        """Read everything that `update` needs, for a logging framework to record or to replace."""
        self._reader.read_sensors()
        if not self._cycle_countdown:
            self._reader.read_settings()
        inputs = MonitorInputs(**vars(self._reader.inputs))  # dataclasses.replace is several times slower
        inputs.load_readings = self.budget.read_loads()
        return inputs

    def update(self, inputs: MonitorInputs | None = None) -> None:
        """Call once per loop. It never raises: an exception becomes an alert.

        Given `inputs`, it reads nothing. If another monitor recorded them, it sets no limits in hardware.
        """
        # Each step has its own handler, so that an exception in one does not skip the others.
        load_readings = None
        try:
            if inputs is None:
                inputs = self._reader.inputs
                self._reader.read_sensors()
                if not self._cycle_countdown:
                    self._reader.read_settings()
                if self._replaying:
                    self._set_replaying(False)
            else:
                load_readings = pad_load_readings(inputs.load_readings, len(self.budget.loads))
                is_own = inputs.monitor_id == self._reader.inputs.monitor_id
                self._set_replaying(not (is_own or self._is_real_robot))
            if inputs.current_read_failed:
                self._fault_handler.report_fault("Reading the current", self._reader.pop_error())
        except Exception as error:
            inputs = self._reader.inputs
            self._fault_handler.report_fault("Reading the inputs", error)
        try:
            predictor, selector = self.predictor, self._selector
            voltage, temperature = inputs.voltage, inputs.temperature
            healthy = inputs.has_current and selector.source_healthy
            current = inputs.current if healthy else selector.select_current(inputs)
            if inputs.brownout_voltage != self._thresholds.last_setting:
                self._follow_controller(inputs)
            predictor.update(
                inputs.timestamp,
                current,
                voltage,
                temperature if temperature == temperature else None,
                inputs.browned_out,
            )
        except Exception as error:
            self._fault_handler.report_fault("The battery predictor", error)
        try:
            if inputs.enabled is not self._enabled:
                self._set_robot_enabled(inputs.enabled)
            if self._cycle_countdown:
                self._cycle_countdown -= 1
            else:
                self._run_dashboard_cycle(inputs)
            self._battery_telemetry.publish_each_cycle(inputs.browned_out)
            if (test := self._load_test_runner.active_test) is not None:
                self._load_test_runner.update(test, inputs)
        except Exception as error:
            self._fault_handler.report_fault("The battery dashboard", error)
        try:
            # Last, because it wakes the worker thread, which would take the interpreter lock at each publish.
            if self.budget.loads:
                self.budget.update(load_readings)
        except Exception as error:
            self._fault_handler.report_fault("The power budget", error)

    def close(self) -> None:
        """Restore the team's limits, and remove the topics and alerts. A robot need not call this."""
        self.budget.close()
        self._publishers.close()
        self._alert_group.close()

    def _set_replaying(self, replaying: bool) -> None:
        if replaying != self._replaying:
            self._replaying = replaying
            self.budget.hardware_enabled = not replaying

    def _set_robot_enabled(self, enabled: bool) -> None:
        self.budget.robot_enabled = self._enabled = enabled
        self._battery_telemetry.publish_enabled(enabled)
        self._alerts.set_robot_enabled(enabled)

    def _follow_controller(self, inputs: MonitorInputs) -> None:
        self._thresholds.follow_controller(inputs.brownout_voltage)
        self._slow_countdown = 0  # so that the next dashboard cycle publishes it

    def _run_dashboard_cycle(self, inputs: MonitorInputs) -> None:
        """Only the budget's switch and topics need the fast rate."""
        budget, runner = self.budget, self._load_test_runner
        interval = FAST_INTERVAL if budget.loads else SLOW_INTERVAL
        self._cycle_countdown = interval - 1
        if not (inputs.budget_enabled is budget.enabled is self._budget_telemetry.last_switch_value):
            self._budget_telemetry.synchronize_switch(inputs.budget_enabled)
        if inputs.load_test_requested or runner.active_test:
            runner.apply_button(inputs.load_test_requested)
        self._slow_countdown -= interval
        if self._slow_countdown <= 0:
            self._run_slow_cycle()
        if budget.loads:
            self._budget_telemetry.publish_fast()

    def _run_slow_cycle(self) -> None:
        self._slow_countdown = SLOW_INTERVAL
        self._fault_handler.check_recovery()
        self._selector.check_source(self.predictor.status)
        self._battery_telemetry.publish_prediction()  # a change within the deadband, or a new threshold
        self._estimate_telemetry.publish_slow()
        self._budget_telemetry.publish_slow()
        self._alerts.check_conditions()
