"""The simulated battery that a team adds to its own robot's simulation."""

from __future__ import annotations

import math
import sys
import time
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsFloat, TypeVar

from .. import compat
from ..battery.constants import NOMINAL_VOLTAGE
from ..numeric import SAMPLE_PERIOD
from .battery import BATTERY_PRESETS, Battery, BatterySpec
from .breaker import Breaker
from .circuit import TIME_STEP, Circuit
from .hal_sensors import HalSensors
from .panel import PANEL_PRESETS, PanelSpec
from .roborio import DEFAULT_RIPPLE, RoboRio
from .robot_model import apply_robot_model
from .sampled_loads import DeviceLoad, FunctionLoad, MotorDevice

if TYPE_CHECKING:
    from os import PathLike

    from .spark import SparkDevice

# Loads are sampled about once per robot loop, however short the step, so that each sample has had time to
# respond to the voltage that the one before caused. The margin is for a loop that runs early.
MIN_SAMPLE_INTERVAL = 0.875 * SAMPLE_PERIOD  # s
MAX_TIME_STEP = 60.0  # s: a larger `dt` is milliseconds, or a timestamp

Spec = TypeVar("Spec", BatterySpec, PanelSpec)


class BatterySimulation:
    """A battery that drives WPILib's simulated voltage, panel and brownout flag. Call `update` each loop.

    `battery` is "fresh", "used", "worn", "weak" or a `BatterySpec`. `panel` is the robot's own
    `wpilib.PowerDistribution`, and `panel_type` ("pdh" or "pdp") sets its latency and resolution. `model` is
    the path of a file from `brownout fit`: that robot's resistance, panel latency and dip margin then
    replace the preset's. `seed` fixes the sensor noise.
    """

    _flag_owner: weakref.finalize[..., Any] | None = None  # of the instance that last set the brownout flag

    def __init__(
        self,
        battery: str | BatterySpec = "worn",
        panel: Any = None,
        *,
        panel_type: str | PanelSpec = "pdh",
        model: str | PathLike[str] | None = None,
        seed: int = 0,
    ) -> None:
        if compat.is_real_robot():
            raise RuntimeError("BatterySimulation runs only in simulation: create it in physics.py or a test")
        self.circuit = Circuit(roborio=RoboRio(seed=seed))
        self._panel_spec = _get_spec("panel_type", panel_type, PANEL_PRESETS)
        self.browned_out = False  # also after a step that contains a whole brownout
        self._sensors = HalSensors(self.circuit, panel)
        self._loads: list[DeviceLoad | FunctionLoad] = []
        self._devices: dict[Any, MotorDevice] = {}  # by motor controller
        self._sparks_by_id: dict[int, SparkDevice] = {}
        self._time_since_sample = SAMPLE_PERIOD  # s
        self._has_talons = False
        self._last_update_time = -math.inf  # s, on the wall clock
        self.set_battery(battery, model=model)
        self._set_brownout_flag()

    @property
    def voltage(self) -> float:
        """The true bus voltage. The simulated robot controller reads it filtered, and with noise."""
        return self.circuit.battery.voltage

    @property
    def current(self) -> float:
        """The true total current in amps, negative while motors charge the battery."""
        return self.circuit.battery.current

    @property
    def min_voltage(self) -> float:
        """The lowest voltage so far, including dips between updates."""
        return min(self.circuit.roborio.min_voltage, self.voltage)

    @property
    def brownout_count(self) -> int:
        """Brownouts less than 1 s apart count as one."""
        return self.circuit.roborio.brownout_count

    @property
    def breaker_tripped(self) -> bool:
        return self.circuit.breaker.tripped

    def set_battery(self, battery: str | BatterySpec, *, model: str | PathLike[str] | None = None) -> None:
        """Replace the battery with an unused one. Reset the breaker, `min_voltage` and `brownout_count`."""
        self.circuit.battery = Battery(_get_spec("battery", battery, BATTERY_PRESETS))
        self.circuit.panel.spec, self.circuit.roborio.ripple = self._panel_spec, DEFAULT_RIPPLE
        if model is not None:
            apply_robot_model(self.circuit, model)
        self.circuit.breaker, self._breaker_trip_reported = Breaker(), False
        self.circuit.roborio.reset_statistics()
        self._sensors.update_channel_specs()
        self._sensors.set_controller_voltage(self.voltage)

    def add_motors(self, motors: Iterable[Any], *, motor: Any = None, channels: Sequence[int] = ()) -> None:
        """Supply each TalonFX, TalonFXS, SparkMax or SparkFlex in `motors`, and disable it in a brownout.

        `motor` is the `DCMotor` on each Spark; the default is a NEO, or a NEO Vortex on a Spark Flex.
        `channels` gives each one's panel channel.
        """
        if not isinstance(motors, Iterable):
            raise TypeError(
                f"motors must be a list of motor controllers, as in [left, right], not {motors!r}"
            )
        controllers = list(motors)
        if channels and len(channels) != len(controllers):
            raise ValueError(f"channels has {len(channels)} entries, but motors has {len(controllers)}")
        self._sensors.validate_channels(channels)
        devices = {controller: self._create_device(controller, motor) for controller in controllers}
        if len(devices) < len(controllers) or devices.keys() & self._devices.keys():
            raise ValueError("motors has a controller that is already in this simulation")
        self._devices |= devices
        for index, device in enumerate(devices.values()):
            self._connect_load(DeviceLoad(device), channels[index] if channels else None)
            device.write_inputs(self.voltage, True)

    def add_swerve(self, drivetrain: Any) -> None:
        """Supply the drive and steer motors of a CTRE `SwerveDrivetrain`."""
        if not hasattr(drivetrain, "modules"):
            raise TypeError(f"drivetrain must be a CTRE SwerveDrivetrain, not {drivetrain!r}: use add_motors")
        self.add_motors(
            motor for module in drivetrain.modules for motor in (module.drive_motor, module.steer_motor)
        )

    def add_load(self, get_total_current: Callable[[], float | None], *, channel: int | None = None) -> None:
        """Supply any other load. The function returns its supply current in amps, also in a brownout."""
        if not callable(get_total_current):
            raise TypeError(
                f"get_total_current must be a function that returns amps, not {get_total_current!r}: "
                "write lambda: 10.0"
            )
        self._sensors.validate_channels([] if channel is None else [channel])
        self._connect_load(FunctionLoad(get_total_current, self.circuit), channel)

    def update(self, dt: float = SAMPLE_PERIOD) -> None:
        """Advance by `dt` seconds. With a Talon connected, this slows a stepped test to real time."""
        if not isinstance(dt, SupportsFloat) or not 0.0 <= dt <= MAX_TIME_STEP:
            raise ValueError(f"dt must be the seconds since the last update, such as 0.02, not {dt!r}")
        if self._has_talons:
            self._wait_for_real_time(dt)
        circuit, roborio = self.circuit, self.circuit.roborio
        roborio.brownout_voltage, roborio.recovery_voltage = compat.get_simulated_brownout_voltages()
        self._time_since_sample += dt
        if self._time_since_sample >= MIN_SAMPLE_INTERVAL:
            for load in self._loads:
                load.sample_current(self.voltage, self._time_since_sample)
            self._time_since_sample = 0.0

        previous_trip_count = roborio.trip_count
        step_count = max(1, round(dt / TIME_STEP))
        for _ in range(step_count):
            circuit.step(dt / step_count)
            self._sensors.step_channels(dt / step_count)
        self.browned_out = roborio.browned_out or roborio.trip_count > previous_trip_count

        outputs_enabled = roborio.outputs_enabled and not self.browned_out and not self.breaker_tripped
        for device in self._devices.values():
            device.write_inputs(self.voltage, outputs_enabled)
        self._sensors.write_readings()
        self._set_brownout_flag()
        if self.breaker_tripped and not self._breaker_trip_reported:
            self._breaker_trip_reported = True
            compat.send_driver_station_warning("The simulated main breaker tripped. Motors stay disabled.")

    def close(self) -> None:
        """Enable the motors, clear the brownout flag and restore WPILib's constant 12 V."""
        for device in self._devices.values():
            device.write_inputs(NOMINAL_VOLTAGE, True)
        self._sensors.set_controller_voltage(NOMINAL_VOLTAGE)
        self.browned_out = False
        self._set_brownout_flag()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def _create_device(self, controller: Any, motor: Any) -> MotorDevice:
        """A vendor's package is imported only if the robot has imported it."""
        if "phoenix6" in sys.modules:
            from phoenix6.hardware.core import CoreTalonFX, CoreTalonFXS

            if isinstance(controller, CoreTalonFX | CoreTalonFXS):
                from .talon import TalonDevice

                self._has_talons = True
                return TalonDevice(controller)
        if "rev" in sys.modules and isinstance(controller, sys.modules["rev"].SparkBase):
            from .spark import SparkDevice

            device = SparkDevice(controller, motor, self._sparks_by_id)
            self._sparks_by_id.setdefault(device.device_id, device)
            return device
        raise TypeError(
            f"motors has a {type(controller).__name__}, not a TalonFX, TalonFXS, SparkMax or SparkFlex: "
            "pass the motor controller itself, or pass a function for its current to add_load"
        )

    def _connect_load(self, load: DeviceLoad | FunctionLoad, channel: int | None) -> None:
        self._loads.append(self.circuit.add_motor(load))
        if channel is not None:
            self._sensors.connect_load(load, channel)

    def _wait_for_real_time(self, dt: float) -> None:
        """Phoenix's firmware ignores simulated time. In a real-time simulation this does not sleep."""
        elapsed_time = time.monotonic() - self._last_update_time
        if elapsed_time < dt / 2:
            time.sleep(dt - elapsed_time)
        self._last_update_time = time.monotonic()

    def _set_brownout_flag(self) -> None:
        """The flag is process-wide, so a test that ends in a brownout must not leave it set for the next."""
        if BatterySimulation._flag_owner is not None:
            BatterySimulation._flag_owner.detach()
        compat.set_simulated_brownout(self.browned_out)
        BatterySimulation._flag_owner = (
            weakref.finalize(self, compat.set_simulated_brownout, False) if self.browned_out else None
        )


def _get_spec(parameter_name: str, value: str | Spec, presets: Mapping[str, Spec]) -> Spec:
    if isinstance(value, str) and value in presets:
        return presets[value]
    if type(value) is type(next(iter(presets.values()))) and not isinstance(value, str):
        return value
    hint = ". Pass a model file as model=" if str(value).endswith(".json") else ""
    raise ValueError(f"{parameter_name} must be one of {', '.join(presets)}, not {value!r}{hint}")
