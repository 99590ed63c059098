"""The example robots' physics, for both RobotPy years: a battery, motors and mechanisms."""

import random
from typing import Any

from brownout.compat import bind_controller_getters
from brownout.simulation import BatterySimulation
from brownout.simulation.circuit import TIME_STEP

from .mechanisms import Chassis, Flywheel
from .motor import NEO, Motor
from .ports import Port, PwmPort, SparkPort

WIRING_RESISTANCE = 0.012  # ohms for each motor, which the robot program does not know
# A: the limits of a robot with PWM controllers, which only REV's Hardware Client can set
PWM_DRIVE_LIMIT, PWM_FLYWHEEL_LIMIT = 60.0, 40.0
COMPRESSOR_CURRENT, COMPRESSOR_CHANNEL = 10.0, 12  # A, and its channel on the panel
COMPRESSOR_PERIOD, COMPRESSOR_ON_TIME = 20.0, 6.0  # s
MAX_TIME_STEP = 0.1  # s: after a pause, such as a breakpoint, the simulation advances by at most this
LIMIT_TIMEOUT = 60.0  # s for the budget's worker thread, which a loaded computer can stall


class World:
    """Call `step` after each robot loop. The other arguments are those of `BatterySimulation`."""

    def __init__(self, robot: Any, battery: str, panel_type: str = "pdh", seed: int = 0) -> None:
        self.simulation = BatterySimulation(battery, robot.panel, panel_type=panel_type, seed=seed)
        circuit = self.simulation.circuit
        left, right = (
            circuit.add_motor(
                Motor(NEO, PWM_DRIVE_LIMIT, wiring_resistance=WIRING_RESISTANCE, brake_mode=True), 2
            )
            for _ in range(2)
        )
        shooter = circuit.add_motor(Motor(NEO, PWM_FLYWHEEL_LIMIT, wiring_resistance=WIRING_RESISTANCE))
        self.chassis, self.flywheel = Chassis(left, right), Flywheel(shooter)
        circuit.mechanisms += [self.chassis, self.flywheel]
        self._ports = _create_ports(robot, left, right, shooter)

        self._compressor_time = random.Random(seed).uniform(0.0, COMPRESSOR_PERIOD)  # s
        self.simulation.add_load(self._get_compressor_current, channel=COMPRESSOR_CHANNEL)
        self._is_enabled = bind_controller_getters().is_enabled
        self._wait_for_limits = robot.battery.budget.wait_for_limits
        self.step(TIME_STEP)

    def step(self, dt: float) -> None:
        simulation, dt = self.simulation, min(dt, MAX_TIME_STEP)
        self._wait_for_limits(LIMIT_TIMEOUT)  # a worker thread applies them, and stepped time would outrun it
        self._compressor_time += dt
        simulation.circuit.enabled = self._is_enabled()
        for port in self._ports:
            port.read_command(simulation.voltage, dt)
        simulation.update(dt)
        for port in self._ports:
            port.write_sensors(simulation.voltage)

    def _get_compressor_current(self) -> float:
        is_running = self._compressor_time % COMPRESSOR_PERIOD < COMPRESSOR_ON_TIME
        return COMPRESSOR_CURRENT if is_running and self.simulation.circuit.enabled else 0.0


def _create_ports(robot: Any, left: Motor, right: Motor, shooter: Motor) -> list[Port]:
    drivetrain, flywheel = robot.drivetrain, robot.flywheel
    if hasattr(drivetrain, "left_encoder"):  # PWM controllers, which need external encoders
        return [
            PwmPort(left, drivetrain.left, drivetrain.left_encoder),
            PwmPort(right, drivetrain.right, drivetrain.right_encoder),
            PwmPort(shooter, flywheel.motor, flywheel.encoder),
        ]
    return [
        SparkPort(left, drivetrain.left_motors),
        SparkPort(right, drivetrain.right_motors),
        SparkPort(shooter, [flywheel.motor]),
    ]
