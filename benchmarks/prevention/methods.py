"""The methods that are compared. Each turns a loop's requests into commands, and may change limits."""

from collections.abc import Sequence
from math import inf
from types import SimpleNamespace

from brownout import PowerBudget, Predictor
from brownout.battery.breaker import DEFAULT_BREAKER_LEVEL
from brownout.budget.config import BudgetConfig

from .plant import DelayedSignal, Mechanism, Plant
from .scenario import LOOP_PERIOD

ORACLE_MARGIN = 0.02  # V over the brownout threshold, at the trough of the ripple
ORACLE_MAX_HEAT, ORACLE_COOLING_CURRENT = 0.995, 110.0  # at this breaker heat, it draws this many amps
ORACLE_RESISTANCE = 0.04  # ohm: over any battery's, so that its iteration converges
ALERT_LOOP_COUNT = 50  # loops between checks of `problems`, which last for 20 s


class Unprotected:
    """The team's configured limits alone."""

    has_alert = False

    def __init__(self, plant: Plant) -> None:
        self.plant = plant

    def run_loop(self, loop_index: int, requests: list[float]) -> list[float]:
        return requests

    def apply_limits(self, loop_index: int) -> None:
        """Runs every 20 ms, even if the robot's loop is slower."""

    def prepare_step(self) -> None:
        """Runs before each step of the circuit."""


class FixedLimits(Unprotected):
    """One constant limit for each load: a supply limit, or a stator limit on controllers with none."""

    def __init__(self, plant: Plant, limits: Sequence[float]) -> None:
        super().__init__(plant)
        for mechanism, limit in zip(plant.mechanisms, limits, strict=True):
            if plant.robot.has_supply_limits:
                mechanism.motor.supply_limit = float(limit)
            else:
                mechanism.motor.stator_limit = float(limit)


class Oracle(Unprotected):
    """Reads the true battery, breaker and demands every 5 ms, and serves the loads in order of priority.

    No robot could do this. It sets supply limits even on controllers that have none.
    """

    def __init__(self, plant: Plant) -> None:
        super().__init__(plant)
        self._mechanisms = sorted(plant.mechanisms, key=lambda mechanism: -mechanism.spec.priority)
        self._max_current = plant.circuit.battery.compute_current(plant.robot.brownout_voltage + 0.5)

    def prepare_step(self) -> None:
        circuit = self.plant.circuit
        battery, roborio = circuit.battery, circuit.roborio
        trough_voltage = battery.compute_voltage(self._max_current) - roborio.ripple * self._max_current
        self._max_current += (trough_voltage - roborio.brownout_voltage - ORACLE_MARGIN) / ORACLE_RESISTANCE
        current = ORACLE_COOLING_CURRENT if circuit.breaker.heat > ORACLE_MAX_HEAT else self._max_current
        voltage, remaining = battery.compute_voltage(current), current - circuit.base_current
        for mechanism in self._mechanisms:
            motor, spec = mechanism.motor, mechanism.spec
            motor.supply_limit = min(max(remaining / spec.count, 0.0), spec.supply_limit)
            remaining -= spec.count * max(motor.compute_supply_current(voltage), 0.0)


class MeasuredBudget(Unprotected):
    """The budget with three getters and a limit callback for each load. Requests do not pass through it."""

    def __init__(
        self, plant: Plant, config: BudgetConfig | None = None, breaker_level: float = DEFAULT_BREAKER_LEVEL
    ) -> None:
        super().__init__(plant)
        self.predictor = Predictor(plant.robot.brownout_voltage, breaker_level=breaker_level)
        self.budget = PowerBudget(self.predictor, config=config)
        self.sent_limits = [(spec.supply_limit, spec.stator_limit) for spec in plant.robot.loads]
        self.write_count = 0
        self._applied_limits = DelayedSignal(plant.scenario.limit_delay, 1, tuple(self.sent_limits))
        self.loads = [
            self.budget.add(
                spec.name,
                SimpleNamespace(R=12.0 / spec.motor.stall_current, Kv=1.0 / plant.mechanisms[index].kv),
                spec.count,
                spec.priority,
                spec.stator_limit,
                supply_limit=spec.supply_limit if plant.robot.has_supply_limits else None,
                **self.create_callbacks(index),
            )
            for index, spec in enumerate(plant.robot.loads)
        ]

    def create_callbacks(self, index: int) -> dict:
        mechanism, sent_limits = self.plant.mechanisms[index], self.sent_limits

        def set_limits(supply: float, stator: float) -> None:
            sent_limits[index] = (supply, stator)
            self.write_count += 1

        callbacks = {
            "get_supply_current": lambda: mechanism.supply_current.value,
            "get_stator_current": lambda: mechanism.stator_current.value,
            "get_speed": lambda: mechanism.speed.value,
        }
        if self.plant.robot.has_supply_limits:
            return {**callbacks, "set_limits": set_limits}
        return {**callbacks, "set_stator_limit": lambda stator: set_limits(inf, stator)}

    def run_loop(self, loop_index: int, requests: list[float]) -> list[float]:
        self.update_budget(loop_index)
        return requests

    def update_budget(self, loop_index: int) -> None:
        panel, roborio = self.plant.circuit.panel, self.plant.circuit.roborio
        current, temperature = self.budget.measured_current, None
        if self.plant.scenario.has_panel:
            current, temperature = panel.current, panel.temperature or None
        time = loop_index * LOOP_PERIOD
        self.predictor.update(time, current, roborio.read_voltage(), temperature, roborio.browned_out)
        self.budget.update()
        self.budget.wait_for_limits()
        if loop_index % ALERT_LOOP_COUNT == 0 and self.budget.problems:
            self.has_alert = True

    def apply_limits(self, loop_index: int) -> None:
        self._applied_limits.record_sample(tuple(self.sent_limits), loop_index)
        for mechanism, limits in zip(self.plant.mechanisms, self._applied_limits.value, strict=True):
            mechanism.motor.supply_limit, mechanism.motor.stator_limit = limits


class CommandBudget(MeasuredBudget):
    """The budget's `limit_` methods alone: no getters, and no limit ever reaches a controller."""

    def create_callbacks(self, index: int) -> dict:
        return {}

    def run_loop(self, loop_index: int, requests: list[float]) -> list[float]:
        if self.plant.scenario.updates_first:
            self.update_budget(loop_index)
        commands = list(map(limit_request, self.loads, self.plant.mechanisms, requests))
        if not self.plant.scenario.updates_first:
            self.update_budget(loop_index)
        return commands


class CommandAndLimitBudget(CommandBudget):
    """The `limit_` methods, and the team's code copies each load's limits to its controllers."""

    def update_budget(self, loop_index: int) -> None:
        super().update_budget(loop_index)
        for index, load in enumerate(self.loads):
            supply_limit = load.supply_limit if self.plant.robot.has_supply_limits else inf
            self.sent_limits[index] = (supply_limit, load.stator_limit)


def limit_request(load, mechanism: Mechanism, request: float) -> float:
    mode, speed = mechanism.spec.control_mode, mechanism.speed.value
    if mode == "position":
        return request  # no `limit_` method takes a position
    if not request and mechanism.spec.name != "drive":
        return load.limit_volts(0.0, speed)  # it coasts
    if mode == "velocity":
        return load.limit_velocity(request, speed, kv=mechanism.kv, kp=mechanism.kp)
    return load.limit_volts(request, speed) if mode == "volts" else load.limit_duty(request, speed)


BUDGET_METHODS = {
    "measured": MeasuredBudget,
    "commands+limits": CommandAndLimitBudget,
    "commands": CommandBudget,
}
