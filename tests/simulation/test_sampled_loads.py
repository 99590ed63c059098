"""Loads whose current was computed at an earlier voltage, against the exact operating point."""

import random
from collections import deque

import pytest

from brownout.simulation.battery import Battery
from brownout.simulation.circuit import Circuit
from brownout.simulation.sampled_loads import DeviceLoad
from tests.frc.harness import only_2026
from tests.simulation.test_battery_simulation import IDEAL, RobotController, record_voltages

BASE_CURRENT = 2.0  # A
each_time_step = pytest.mark.parametrize("dt", [0.001, 0.005, 0.013, 0.02, 0.05])
each_delay = pytest.mark.parametrize("is_delayed", [False, True], ids=["latest_voltage", "one_loop_older"])


def solve_voltage(compute_current):
    return Battery(IDEAL).supply_load(lambda voltage: BASE_CURRENT + compute_current(voltage), 0.0)


def create_voltage_delay(dt, is_delayed):
    """Return a queue of voltages whose first element is the one that a load responds to."""
    return deque([IDEAL.open_circuit_voltage], maxlen=1 + is_delayed * max(1, round(0.02 / dt)))


@pytest.mark.parametrize(("current", "loop_count"), [(10.0, 1), (140.0, 1), (260.0, 3), (400.0, 5)])
def test_update_constant_current_is_exact(create_simulation, current, loop_count):
    simulation = create_simulation(IDEAL)
    simulation.add_load(lambda: current)
    voltages, expected = record_voltages(simulation, 0.4), 12.6 - 0.020 * (current + BASE_CURRENT)
    assert voltages[loop_count - 1 :] == pytest.approx([expected] * (21 - loop_count), abs=0.002)
    assert min(voltages) > expected - 0.002


@each_time_step
def test_update_700_amp_load_gives_positive_voltage_and_one_brownout(create_simulation, dt):
    simulation = create_simulation("fresh")
    simulation.add_load(lambda: 700.0)
    record_voltages(simulation, 5 * max(dt, 0.026), dt)
    assert simulation.browned_out
    assert all(0.0 < voltage < 6.75 for voltage in record_voltages(simulation, 0.5, dt))
    assert simulation.brownout_count == 1


def test_update_10_milliohm_load_falls_to_4_2_volts_without_oscillation(create_simulation):
    simulation = create_simulation(IDEAL)
    simulation.add_load(lambda: simulation.voltage / 0.010)
    voltages = record_voltages(simulation, 0.5)
    assert voltages[:5] == pytest.approx(sorted(voltages[:5], reverse=True), abs=0.01)
    assert voltages[4:] == pytest.approx([4.19] * 21, abs=0.02)
    assert simulation.current == pytest.approx(420, abs=1)


def test_update_10_milliohm_load_draws_420_amps_before_cutout(create_simulation):
    simulation = create_simulation(IDEAL)
    simulation.add_load(lambda: 0.0 if simulation.browned_out else simulation.voltage / 0.010)
    record_voltages(simulation, 0.1)
    assert simulation.browned_out
    assert (simulation.voltage, simulation.current) == pytest.approx((4.2, 420), rel=0.01)


@each_time_step
@each_delay
@pytest.mark.parametrize(
    ("conductance", "back_emf", "max_current"),
    [
        pytest.param(160.0, 9.0, 9999.0, id="four_krakens"),
        pytest.param(160.0, 5.6, 9999.0, id="four_krakens_near_brownout"),
        pytest.param(320.0, 11.0, 9999.0, id="eight_krakens"),
        pytest.param(320.0, 7.0, 9999.0, id="eight_krakens_near_brownout"),
        pytest.param(320.0, 7.0, 480.0, id="eight_krakens_supply_limited"),
        pytest.param(160.0, 13.5, 9999.0, id="regeneration"),
        pytest.param(160.0, 16.0, 9999.0, id="overvoltage"),
    ],
)
def test_update_stiff_load_converges_without_brownout(
    create_simulation, dt, is_delayed, conductance, back_emf, max_current
):
    def compute_current(voltage):
        return min(conductance * (voltage - back_emf), max_current)

    simulation, voltages, history = create_simulation(IDEAL), create_voltage_delay(dt, is_delayed), []
    simulation.add_load(lambda: compute_current(voltages[0]))
    for _ in range(round(1.5 / dt)):
        simulation.update(dt)
        voltages.append(RobotController.getBatteryVoltage())
        history.append(simulation.voltage)
    settled = history[-len(history) // 3 :]
    assert settled == pytest.approx([solve_voltage(compute_current)] * len(settled), abs=0.06)
    assert simulation.brownout_count == 0
    assert max(history) <= 14.501


@each_time_step
@each_delay
def test_update_random_commands_brown_out_only_on_overload(create_simulation, dt, is_delayed):
    """Each command is an operating point above the brownout voltage, until the last."""
    simulation, voltages, rng = (
        create_simulation(IDEAL),
        create_voltage_delay(dt, is_delayed),
        random.Random(0),
    )
    conductance = back_emf = 0.0
    simulation.add_load(lambda: conductance * (voltages[0] - back_emf))
    for true_voltage in [rng.uniform(7.2, 13.0) for _ in range(20)] + [6.5]:
        assert simulation.brownout_count == 0
        conductance = rng.choice([35.0, 80.0, 160.0, 320.0])
        back_emf = true_voltage - ((12.6 - true_voltage) / 0.020 - BASE_CURRENT) / conductance
        for _ in range(round(8 * max(dt, 0.02) / dt)):
            simulation.update(dt)
            voltages.append(simulation.voltage)
    assert simulation.brownout_count == 1


@only_2026
@pytest.mark.parametrize("dt", [0.001, 0.02, 0.05])
@pytest.mark.parametrize(
    ("initial_speed", "expected_count"), [(330.0, 0), (0.0, 1)], ids=["spinning", "at_rest"]
)
def test_update_dc_motor_sim_at_full_duty_browns_out_only_from_rest(
    create_simulation, dt, initial_speed, expected_count
):
    from wpilib.simulation import DCMotorSim
    from wpimath.system.plant import DCMotor, LinearSystemId

    simulation, gearbox = create_simulation(IDEAL), DCMotor.krakenX60(4)
    motor_sim = DCMotorSim(LinearSystemId.DCMotorSystem(gearbox, 0.04, 1.0), gearbox)
    motor_sim.setAngularVelocity(initial_speed)
    simulation.add_load(motor_sim.getCurrentDraw)
    for _ in range(round(1.0 / dt)):
        motor_sim.setInputVoltage(0.0 if simulation.browned_out else simulation.voltage)
        motor_sim.update(dt)
        simulation.update(dt)
    assert simulation.brownout_count == expected_count


def test_update_small_constant_load_adds_to_brownout_at_once(create_simulation):
    simulation = create_simulation(IDEAL)
    simulation.circuit.roborio.ripple = 0.0
    simulation.add_load(lambda: 10.0)
    record_voltages(simulation, 0.1)
    simulation.circuit.base_current = 290.0  # 6.8 V on its own
    simulation.update()
    assert simulation.voltage == pytest.approx(6.6, abs=0.002)


class FilteredTalons:
    """Four spinning Krakens. As in Phoenix's simulator, the current is a moving average over 22 ms."""

    winding_resistance = 0.025 / 4

    def __init__(self, duty):
        self.duty, self.voltages = duty, deque([12.6] * 22, maxlen=22)  # one for each ms

    def compute_current(self, voltage):
        return self.duty * (self.duty * voltage - 10.5) / self.winding_resistance

    def read_output(self, dt):
        return self.compute_current(sum(self.voltages) / len(self.voltages)), self.duty


@pytest.mark.parametrize("interval_ms", [18, 20, 50])
@pytest.mark.parametrize("duty", [1.0, 0.7], ids=["driving", "regenerating"])
def test_device_load_filtered_current_settles_in_400_ms(interval_ms, duty):
    circuit, device, history = Circuit(Battery(IDEAL)), FilteredTalons(duty), []
    load, dt = circuit.add_motor(DeviceLoad(device)), interval_ms / 1000
    for _ in range(round(0.6 / dt)):
        load.sample_current(circuit.battery.voltage, dt)
        circuit.step(dt)
        device.voltages.extend([circuit.battery.voltage] * interval_ms)
        history.append(circuit.battery.voltage)
    expected, settled = solve_voltage(device.compute_current), history[round(0.4 / dt) :]
    assert settled == pytest.approx([expected] * len(settled), abs=0.01)
    assert min(history) > expected - 0.3
