"""One robot's mechanisms on the simulator's circuit, with the metrics of a match."""

import math
from collections import deque

from brownout.simulation.battery import Battery
from brownout.simulation.breaker import Breaker
from brownout.simulation.circuit import TIME_STEP, Circuit
from brownout.simulation.panel import Panel
from brownout.simulation.roborio import RoboRio
from sim.motor import Motor

from .robots import LoadSpec, RobotSpec
from .scenario import LOOP_PERIOD, LoadInput, Scenario

STEP_COUNT = round(LOOP_PERIOD / TIME_STEP)
DEFAULT_TRIP_CURVE_FRACTION = 0.5  # the middle of the breaker's data sheet band
POSITION_GAIN = 12.0  # 1/s
DECELERATION_FRACTION = 0.4  # of the stator limit, with which a motion profile plans to stop
SPEED_TOLERANCE, POSITION_TOLERANCE = 0.05, 0.03  # of the target speed, and of the travel
DROP_DISTANCE = 0.05  # of the travel


class DelayedSignal:
    """A value that is sampled every `period` loops and arrives `delay` loops later."""

    def __init__(self, delay: int, period: int, value) -> None:
        self._history, self._period = deque([value], maxlen=delay + 1), period
        self.value = value

    def record_sample(self, value, loop_index: int) -> None:
        self._history.append(value)
        if loop_index % self._period == 0:
            self.value = self._history[0]


class Mechanism:
    """A load's motors, controllers and inertia.

    `output` is the rad that a drive or an intake turns as requested, and otherwise the s spent at the target.
    """

    def __init__(self, spec: LoadSpec, scenario: Scenario) -> None:
        self.spec = spec
        self.motor = Motor(spec.motor, spec.stator_limit, spec.supply_limit, scenario.wiring_resistance)
        self.kv = self.motor.back_emf_constant
        self.kp, self.max_speed = spec.feedback_gain * self.kv, spec.max_back_emf / self.kv
        scales = {"duty": 1.0, "volts": 12.0, "velocity": self.max_speed, "position": spec.travel}
        self.request_scale = scales[spec.control_mode]
        self.supply_current = DelayedSignal(*scenario.status_timing, 0.0)
        self.stator_current = DelayedSignal(*scenario.status_timing, 0.0)
        self.speed = DelayedSignal(*scenario.speed_timing, 0.0)
        self.position = self.output = 0.0
        self.drop_count = 0
        self._input, self._retention = LoadInput(), 1.0
        self._target_position = self._peak_position = 0.0
        self._has_dropped = False

    def send_command(self, command: float) -> None:
        mode = self.spec.control_mode
        if mode == "position":
            if command != self._target_position:
                self._target_position, self._peak_position, self._has_dropped = command, 0.0, False
        elif mode == "duty":
            self.motor.set_duty(command)
        elif not command and self.spec.name != "drive":
            self.motor.set_coast()
        elif mode == "volts":
            self.motor.set_voltage(command)
        else:
            self.motor.set_velocity(command, self.kv, self.kp)

    def begin_loop(self, load_input: LoadInput, loop_index: int) -> None:
        """Take this loop's input, and send the status frames."""
        motor, self._input = self.motor, load_input
        self._retention = load_input.speed_retention ** (1.0 / STEP_COUNT) - self.spec.damping * TIME_STEP
        self.supply_current.record_sample(motor.supply_current, loop_index)
        self.stator_current.record_sample(motor.stator_current, loop_index)
        self.speed.record_sample(motor.speed, loop_index)

    def step(self, dt: float) -> None:
        spec, motor = self.spec, self.motor
        speed_per_amp = spec.acceleration * dt
        speed = self._retention * motor.speed + (motor.stator_current - spec.gravity_current) * speed_per_amp
        friction = (spec.friction_current + self._input.friction_current) * speed_per_amp
        motor.speed = speed - friction if speed > friction else speed + friction if speed < -friction else 0.0
        self.position += motor.speed * dt
        if spec.travel:
            if self.position < 0.0:  # the hard stop
                self.position = motor.speed = 0.0
            self._run_position_loop()

    def _run_position_loop(self) -> None:
        """Follow a trapezoidal profile in the controller, with a feedforward for gravity."""
        spec, error = self.spec, self._target_position - self.position
        deceleration = DECELERATION_FRACTION * spec.stator_limit * spec.acceleration
        speed = min(self.max_speed, POSITION_GAIN * abs(error), math.sqrt(2.0 * deceleration * abs(error)))
        feedforward = spec.gravity_current * self.motor.resistance / (self.kv + self.kp)
        self.motor.set_velocity(math.copysign(speed, error) + feedforward, self.kv, self.kp)

    def record_metrics(self) -> None:
        spec, request, speed = self.spec, self._input.request, self.motor.speed
        if spec.travel:
            error = abs(self._target_position - self.position)
            self.output += LOOP_PERIOD * (request > 0.0 and error < POSITION_TOLERANCE * spec.travel)
            self._peak_position = max(self._peak_position, min(self.position, self._target_position))
            if self.position < self._peak_position - DROP_DISTANCE * spec.travel and not self._has_dropped:
                self.drop_count, self._has_dropped = self.drop_count + 1, True
        elif spec.name == "flywheel":
            self.output += LOOP_PERIOD * (request > 0.0 and speed > (1.0 - SPEED_TOLERANCE) * self.max_speed)
        elif request:
            self.output += LOOP_PERIOD * (speed if request > 0.0 else -speed)


class Plant:
    def __init__(
        self, robot: RobotSpec, scenario: Scenario, trip_curve_fraction: float = DEFAULT_TRIP_CURVE_FRACTION
    ) -> None:
        self.robot, self.scenario = robot, scenario
        self.mechanisms = [Mechanism(spec, scenario) for spec in robot.loads]
        self.circuit = Circuit(
            Battery(scenario.battery),
            Panel(scenario.panel),
            RoboRio(robot.brownout_voltage, scenario.seed),
            Breaker(trip_curve_fraction),
            [(mechanism.motor, mechanism.spec.count) for mechanism in self.mechanisms],
            list(self.mechanisms),
        )
        self.circuit.step()
