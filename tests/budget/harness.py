"""A small robot on the simulator's circuit, whose controllers take their limits a loop or more late."""

import math
from collections import deque
from types import SimpleNamespace

from brownout import PowerBudget, Predictor
from brownout.battery.breaker import DEFAULT_BREAKER_LEVEL
from brownout.simulation.battery import Battery, BatterySpec
from brownout.simulation.circuit import Circuit
from brownout.simulation.roborio import RoboRio
from sim.motor import KRAKEN_X60, Motor

KRAKEN = SimpleNamespace(R=12 / 366, Kv=52.6476)  # as in WPILib's DCMotor.krakenX60(1)
DRIVE_INERTIA = 60.0 / 124.0**2  # kg m^2: a 60 kg robot, at 124 rad of its motors per metre


class Mechanism:
    """`interface` is "supply", "stator", "polled" or "command": how its limits reach its controllers."""

    def __init__(self, robot, name, spec, count, inertia, limits, interface, getters, options):
        supply_limit, stator_limit = limits
        self.motor = robot.circuit.add_motor(Motor(spec, stator_limit, supply_limit or math.inf), count)
        self.count, self.inertia, self.interface = count, inertia, interface
        self.kv = self.motor.back_emf_constant
        self.position = self.gravity_current = 0.0
        self.drag = 0.3  # 1/s
        self.supply_factor = self.speed_factor = 1.0  # sensor faults
        self.calls = []  # (time, supply, stator)
        self._robot = robot
        self._limits = (supply_limit or math.inf, stator_limit)
        self._limit_queue = deque(maxlen=robot.limit_delay + 1)
        self._speeds = deque([0.0], maxlen=robot.speed_delay + 1)
        arguments = {"stator_limit": stator_limit, "supply_limit": supply_limit}
        if interface == "supply":
            arguments["set_limits"] = self.set_limits
        elif interface == "stator":
            arguments["set_stator_limit"] = lambda current: self.set_limits(math.inf, current)
        if getters:
            arguments["get_supply_current"] = lambda: self.supply_factor * self.motor.supply_current
            arguments["get_stator_current"] = lambda: self.motor.stator_current
            arguments["get_speed"] = self.get_speed
        data_sheet = SimpleNamespace(R=12.0 / spec.stall_current, Kv=1.0 / self.kv)
        self.load = robot.budget.add(name, data_sheet, count, **{**arguments, **options})

    def set_limits(self, supply, stator):
        self._limits = (supply, stator)
        self.calls.append((self._robot.time, supply, stator))

    def get_speed(self):
        return self.speed_factor * self._speeds[0]

    def set_velocity(self, back_emf, feedback_gain=3.0):
        self.motor.set_velocity(back_emf / self.kv, self.kv, feedback_gain * self.kv)

    def set_position(self, position):
        back_emf = max(-7.0, min(7.0, 10.0 * self.kv * (position - self.position)))
        feedforward = self.gravity_current * self.motor.resistance
        self.set_velocity(back_emf + feedforward / 4.0)

    def send_request(self, mode, stick):
        """Pass a stick from -1 to 1 through the load's `limit_` method."""
        load, speed = self.load, self.get_speed()
        if mode == "duty":
            self.motor.set_duty(load.limit_duty(stick, speed))
        elif mode == "volts":
            self.motor.set_voltage(load.limit_volts(12.0 * stick, speed))
        else:
            target = load.limit_velocity(10.5 * stick / self.kv, speed, self.kv, 2.0 * self.kv)
            self.motor.set_velocity(target, self.kv, 2.0 * self.kv)

    def close_loop(self):
        if self.interface == "polled":
            self._limits = (self.load.supply_limit, self.load.stator_limit)
        self._limit_queue.append(self._limits)
        self.motor.supply_limit, self.motor.stator_limit = self._limit_queue[0]

    def record_speed(self):
        self._speeds.append(self.motor.speed)

    def step(self, dt):
        motor = self.motor
        torque = self.count * motor.torque_constant * (motor.stator_current - self.gravity_current)
        motor.speed += (torque / self.inertia - self.drag * motor.speed) * dt
        self.position += motor.speed * dt


class RobotHarness:
    def __init__(
        self, resistance=0.028, threshold=6.75, enabled=True, limit_delay=1, speed_delay=0, **options
    ):
        self.circuit = Circuit(Battery(BatterySpec(12.5, resistance)), roborio=RoboRio(threshold))
        self.predictor = Predictor(
            threshold, breaker_level=options.pop("breaker_level", DEFAULT_BREAKER_LEVEL)
        )
        self.budget = PowerBudget(self.predictor, **options)
        self.budget.enabled = enabled
        self.limit_delay, self.speed_delay = limit_delay, speed_delay
        self.time, self.has_panel, self.constant_voltage = 0.0, True, None
        self.circuit.step()

    def add(
        self,
        name,
        spec=KRAKEN_X60,
        count=1,
        inertia=0.004,
        limits=(60, 80),
        interface="supply",
        getters=True,
        **options,
    ):
        mechanism = Mechanism(self, name, spec, count, inertia, limits, interface, getters, options)
        self.circuit.mechanisms.append(mechanism)
        return mechanism

    def add_drive(self, spec=KRAKEN_X60, limits=(70, 120), **options):
        return self.add("drive", spec, 4, DRIVE_INERTIA, limits, **options)

    def set_enabled(self, enabled):
        self.circuit.enabled = self.budget.robot_enabled = enabled

    def run_loops(self, duration, send_commands=lambda: None):
        circuit = self.circuit
        for _ in range(round(duration / 0.02)):
            self.time += 0.02
            send_commands()
            current = circuit.panel.current if self.has_panel else None
            voltage = self.constant_voltage or circuit.roborio.read_voltage()
            self.predictor.update(self.time, current, voltage, None, circuit.roborio.browned_out)
            self.budget.update()
            self.budget.wait_for_limits()
            for mechanism in circuit.mechanisms:
                mechanism.close_loop()
            for _ in range(4):
                circuit.step(0.005)
            for mechanism in circuit.mechanisms:
                mechanism.record_speed()

    def run_reversals(self, count, send_stick, period=1.5):
        self.run_loops(0.2, lambda: send_stick(0.0))
        for index in range(count):
            self.run_loops(period, lambda stick=(-1.0) ** index: send_stick(stick))

    @property
    def brownout_count(self):
        return self.circuit.roborio.brownout_count
