"""REV's Spark Max and Spark Flex, through REVLib."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import rev

from ... import compat
from ...budget import ControllerError
from ...compat import get_attribute
from .controller import STATOR, Limit, LimitListener, Limits, MotorGroup
from .regeneration import RegenerationDetector

RADIANS_PER_SECOND_PER_RPM = math.tau / 60
ROUND_LIMIT_STEP = 5  # A: teams choose multiples of this, so an override never is one
MAX_STATUS_PERIOD = 40  # ms: with older currents, a lowered limit is restored too late for a stop
MAX_SPEED_PERIOD = 100  # ms: about the hall sensor's own latency. An older speed hides regeneration

OK = get_attribute(rev.REVLibError, "kOk", "OK")
BRUSHLESS = get_attribute(rev.SparkLowLevel.MotorType, "kBrushless", "BRUSHLESS")
NO_RESET = get_attribute(rev.ResetMode, "kNoResetSafeParameters", "NO_RESET_SAFE_PARAMETERS")
NO_PERSIST = get_attribute(rev.PersistMode, "kNoPersistParameters", "NO_PERSIST_PARAMETERS")


def create_group(sparks: Sequence[Any], motor: Any) -> MotorGroup:
    is_brushless = {get_attribute(spark, "getMotorType")() == BRUSHLESS for spark in sparks}
    if len(is_brushless) > 1:
        raise ValueError("motors has both brushed and brushless Sparks: call add_motors once for each type")
    if is_brushless == {False}:  # the smart current limit acts only on brushless motors
        readers = [bind_output_reader(spark) for spark in sparks]

        def get_supply_current() -> float | None:
            outputs = [output for read_output in readers if (output := read_output()) is not None]
            return compute_mean([abs(duty) * current for duty, current, _ in outputs])

        return MotorGroup([], None, get_supply_current, lambda: None, lambda: None)

    controllers = [SparkController(spark, motor) for spark in sparks]
    readings = SparkReadings(controllers)
    return MotorGroup(
        controllers,
        controllers[0].motor,
        readings.get_supply_current,
        readings.get_stator_current,
        readings.get_speed,
    )


def describe_device(spark: Any) -> str:
    model = "Spark Flex" if isinstance(spark, rev.SparkFlex) else "Spark Max"
    bus = f" on {spark.get_can_port().name}" if compat.IS_2027 else ""
    return f"{model} {get_attribute(spark, 'getDeviceId')()}{bus}"


def compute_mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None


def bind_signal(owner: Any, getter_name: str) -> Callable[[], float]:
    """In 2027 a getter returns a signal object, whose value becomes NaN here if it is stale."""
    getter: Callable[[], Any] = get_attribute(owner, getter_name)
    return (lambda: getter().get(math.nan)) if compat.IS_2027 else getter


def bind_output_reader(spark: Any) -> Callable[[], tuple[float, float, float] | None]:
    """Return a function that gives (duty cycle, output current, bus voltage), or None if they are stale."""
    get_duty, get_current = bind_signal(spark, "getAppliedOutput"), bind_signal(spark, "getOutputCurrent")
    get_bus_voltage = bind_signal(spark, "getBusVoltage")
    get_last_error = (lambda: OK) if compat.IS_2027 else spark.getLastError

    def read_output() -> tuple[float, float, float] | None:
        bus_voltage = get_bus_voltage()  # the three share one status frame
        if bus_voltage > 0 and get_last_error() == OK:
            return get_duty(), abs(get_current()), bus_voltage
        return None

    return read_output


class SparkController:
    """Overrides are never persisted, so a power cycle also restores the team's limits."""

    default_limits: Limits = {STATOR: Limit(80, True, 20, 10_000)}  # noqa: RUF012
    has_volatile_limits = True

    def __init__(self, spark: Any, motor: Any) -> None:
        self.description = describe_device(spark)
        default_motor_name = "neoVortex" if isinstance(spark, rev.SparkFlex) else "NEO"
        self.motor = compat.create_dc_motor(default_motor_name) if motor is None else motor
        self.detector = RegenerationDetector(get_attribute(self.motor, "R"), get_attribute(self.motor, "Kv"))
        self.read_output = bind_output_reader(spark)
        self._spark = spark  # its encoder and accessors do not keep it alive
        self._get_velocity = bind_signal(get_attribute(spark, "getEncoder")(), "getVelocity")
        self._get_bus_voltage = bind_signal(spark, "getBusVoltage")
        self._speed_scale = RADIANS_PER_SECOND_PER_RPM
        self.device_id: int = get_attribute(spark, "getDeviceId")()
        self.leader_id = 0  # 0 unless it is a follower
        self.status_period = 0  # ms between the frames that carry its output and current
        self.warning: str | None = None
        self._accessor = get_attribute(spark, "configAccessor")
        self._last_limit: Limit | None = None  # as last read or written

    def get_speed(self) -> float:
        """Return the motor's speed in rad/s, or NaN if it is stale."""
        return self._get_velocity() * self._speed_scale

    def read_limits(self) -> Limits:
        limit = self._read_limit()
        # A failed read returns 0, and the robot's loop can overwrite its error code. So confirm a change.
        if limit != self._last_limit and limit != self._read_limit():
            raise ControllerError(f"{self.description} does not respond")
        if self._last_limit is None:
            self._read_signal_settings()
        self._last_limit = limit
        return {STATOR: limit}

    def write_limits(self, limits: Limits) -> None:
        limit = limits[STATOR]
        config = rev.SparkBaseConfig()
        current = int(limit.current)
        # With one argument, smartCurrentLimit would erase a speed-dependent limit.
        get_attribute(config, "smartCurrentLimit")(current, limit.free_speed_current, limit.ramp_start_rpm)
        # Not configureAsync: it hides failures, and a later read could return an older override.
        self._last_limit = None
        self._check_status(self._spark.configure(config, NO_RESET, NO_PERSIST))
        self._last_limit = limit

    def poll(self, robot_enabled: bool) -> Limits:
        self._check_connection()
        limits = self.read_limits()
        self._read_signal_settings()
        return limits

    def read_limits_before_write(self) -> Limits:
        """While an override stands, one parameter shows it: a team's call would have set all three."""
        self._check_connection()
        if (last := self._last_limit) is not None and last.current % ROUND_LIMIT_STEP != 0:
            current = self._read_parameter(self._accessor, "getSmartCurrentLimit")
            if current == last.current:
                return {STATOR: last}
        return self.read_limits()

    def set_listener(self, listener: LimitListener) -> None:
        """REVLib's calls cannot be intercepted. Its reads are quick, so one precedes each write."""

    def create_override(self, configured: Limit, current: float) -> Limit:
        whole_current = max(round(current), 1)
        if whole_current % ROUND_LIMIT_STEP == 0:
            whole_current += 1  # upward, because the budget's value may be what holds an arm
        free_speed_current = min(configured.free_speed_current, whole_current)
        return configured._replace(current=whole_current, free_speed_current=free_speed_current)

    def is_marked_as_override(self, limit: Limit) -> bool:
        return False

    def _read_limit(self) -> Limit:
        return Limit(
            current=self._read_parameter(self._accessor, "getSmartCurrentLimit"),
            free_speed_current=self._read_parameter(self._accessor, "getSmartCurrentFreeLimit"),
            ramp_start_rpm=self._read_parameter(self._accessor, "getSmartCurrentRPMLimit"),
        )

    def _read_signal_settings(self) -> None:
        self.leader_id = self._read_parameter(self._accessor, "getFollowerModeLeaderId")
        self.status_period = self._read_parameter(self._accessor.signals, "getOutputCurrentPeriodMs")
        speed_period = self._read_parameter(self._accessor.signals, "getPrimaryEncoderVelocityPeriodMs")
        is_slow = self.status_period > MAX_STATUS_PERIOD or speed_period > MAX_SPEED_PERIOD
        self.warning = (
            f"it is not limited, because {self.description} has slow status frames. Set "
            f"outputCurrentPeriodMs ({self.status_period}) to at most {MAX_STATUS_PERIOD}, and "
            f"primaryEncoderVelocityPeriodMs ({speed_period}) to at most {MAX_SPEED_PERIOD}"
            if is_slow and not self.leader_id
            else None
        )
        if compat.IS_2027:  # it has no conversion factors
            return
        if factor := self._read_parameter(self._accessor.encoder, "getVelocityConversionFactor"):
            self._speed_scale = RADIANS_PER_SECOND_PER_RPM / factor

    def _read_parameter(self, accessor: Any, getter_name: str) -> Any:
        value = get_attribute(accessor, getter_name)()
        self._check_status(get_attribute(self._spark, "getLastError")())
        return value

    def _check_connection(self) -> None:
        """A call to an absent Spark would block the other loads' limits until it timed out."""
        if not self._get_bus_voltage() > 0:
            raise ControllerError(f"{self.description} does not respond")

    def _check_status(self, status: Any) -> None:
        if status != OK:
            raise ControllerError(f"{self.description} does not respond ({status.name})")


class SparkReadings:
    """The means over one load's Sparks, leaving out any whose status frames are stale.

    A Spark does not measure its supply current, which is the duty cycle times the output current.
    A follower takes its speed from its leader: teams slow its frames, and simulations leave it at 0.
    If its current is slow too, it takes its leader's.
    """

    def __init__(self, controllers: Sequence[SparkController]) -> None:
        self._controllers = controllers
        self._by_id = {controller.device_id: controller for controller in controllers if controller.device_id}

    def get_supply_current(self) -> float | None:
        """Return None while an encoder has failed: braking cannot be told from driving without it."""
        currents, encoder_failed = [], False
        for controller in self._controllers:
            if (output := self._select_source(controller).read_output()) is None:
                continue
            duty, current, bus_voltage = output
            if leader := self._by_id.get(controller.leader_id):
                is_regenerating = leader.detector.is_regenerating
            else:
                detector, speed = controller.detector, controller.get_speed()
                # A stale speed is treated as a dead encoder.
                detector.update(duty * bus_voltage, current, 0.0 if math.isnan(speed) else speed)
                is_regenerating = detector.is_regenerating
                encoder_failed |= detector.encoder_failed
            currents.append(-abs(duty) * current if is_regenerating else abs(duty) * current)
        return None if encoder_failed else compute_mean(currents)

    def get_stator_current(self) -> float | None:
        """Return None while a status frame is too slow: the budget then leaves the limit as it is."""
        sources = [self._select_source(controller) for controller in self._controllers]
        if any(source.warning for source in sources):
            return None
        return compute_mean([output[1] for source in sources if (output := source.read_output())])

    def _select_source(self, controller: SparkController) -> SparkController:
        is_slow = controller.status_period > MAX_STATUS_PERIOD
        return self._by_id.get(controller.leader_id, controller) if is_slow else controller

    def get_speed(self) -> float | None:
        leaders = [self._by_id.get(controller.leader_id, controller) for controller in self._controllers]
        speeds = [abs(leader.get_speed()) * leader.detector.speed_correction for leader in leaders]
        return compute_mean([speed for speed in speeds if not math.isnan(speed)])
