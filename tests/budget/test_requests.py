"""What the `limit_` methods return."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brownout import PowerBudget, Predictor
from brownout.budget.config import BudgetConfig
from sim.motor import NEO
from tests.budget.harness import KRAKEN, RobotHarness

KV, KP = 0.019, 0.05  # V per rad/s


class RequestHarness:
    """A budget at a steady 12.5 V. Speeds are whatever the test says."""

    def __init__(self, count=4, **options):
        self.predictor = Predictor()
        self.budget = PowerBudget(self.predictor)
        self.load = self.budget.add("drive", KRAKEN, count, **options)
        self.time = 0.0

    def repeat_request(self, send_request, loop_count=2):
        for _ in range(loop_count):
            result = send_request(self.load)
            self.time += 0.02
            self.predictor.update(self.time, 2.0, 12.5)
            self.budget.update()
        return result

    def get_available_power(self):
        bus_voltage = self.predictor.brownout_voltage + self.predictor.dip_margin
        return BudgetConfig().power_fraction * self.budget.available * bus_voltage


def compute_power(voltage, speed):
    return max(voltage * (voltage - speed / KRAKEN.Kv) / KRAKEN.R, 0.0)


@pytest.mark.parametrize(
    ("send_request", "expected"),
    [
        (lambda load: load.limit_duty(0.1, 20.0), 0.1),
        (lambda load: load.limit_volts(-6.3, -320.0), -6.3),
        (lambda load: load.limit_velocity(300.0, 298.0, KV, KP), 300.0),
        (lambda load: load.limit_velocity(0.0, 600.0, KV, KP), 0.0),
        (lambda load: load.limit_velocity(100.0, 600.0, KV, KP), 100.0),
    ],
    ids=["duty", "volts", "velocity", "stop", "slow_down"],
)
def test_limit_gentle_or_braking_request_passes_unchanged(send_request, expected):
    assert RequestHarness().repeat_request(send_request, 5) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"set_limits": lambda supply, stator: None, "supply_limit": 70},
        {"set_stator_limit": lambda amps: None, "get_supply_current": float, "get_stator_current": float},
    ],
)
def test_limit_with_controller_limit_passes_unchanged(options):
    harness = RequestHarness(stator_limit=120, **options)
    assert harness.repeat_request(lambda load: load.limit_duty(1.0, 0.0), 4) == 1.0
    assert harness.load.shown_limits < harness.load.configured_limits


def test_limit_with_stator_callback_and_no_getters_scales_and_keeps_the_stator_limit():
    """With no measured stator current, a lower stator limit could drop an arm or lengthen a stop."""
    limits = []
    harness = RequestHarness(stator_limit=120, set_stator_limit=limits.append)
    assert harness.repeat_request(lambda load: load.limit_duty(1.0, 0.0), 4) < 0.6
    harness.budget.wait_for_limits()
    assert limits == [120]


def test_limit_volts_hard_request_gets_available_power():
    harness = RequestHarness()
    voltage = harness.repeat_request(lambda load: load.limit_volts(12.0, 100.0))
    assert 4 * compute_power(voltage, 100.0) == pytest.approx(harness.get_available_power(), rel=0.02)
    assert harness.load.limited and harness.load.asked > harness.load.granted


@pytest.mark.parametrize("speed_scale", [1.0, math.tau])
def test_limit_velocity_hard_target_gets_available_power_in_any_unit(speed_scale):
    harness = RequestHarness(speed_scale=speed_scale)
    arguments = (600.0 / speed_scale, 200.0 / speed_scale, KV * speed_scale, KP * speed_scale)
    target = speed_scale * harness.repeat_request(lambda load: load.limit_velocity(*arguments))
    voltage = KV * target + KP * (target - 200.0)
    assert 4 * compute_power(voltage, 200.0) == pytest.approx(harness.get_available_power(), rel=0.02)


@pytest.mark.parametrize("shape", [list, tuple, np.array])
def test_limit_duty_vector_keeps_type_and_ratio(shape):
    duties = RequestHarness().repeat_request(lambda load: load.limit_duty(shape([1.0, 0.6]), shape([0, 0])))
    assert type(duties) is type(shape([1.0]))
    assert duties[0] < 0.8 and duties[1] / duties[0] == pytest.approx(0.6)


def test_limit_volts_opposite_modules_add_up():
    harness = RequestHarness()
    voltages = harness.repeat_request(lambda load: load.limit_volts([12, 12, -12, -12], [0.0] * 4))
    power = sum(compute_power(voltage, 0.0) for voltage in voltages)
    assert power == pytest.approx(harness.get_available_power(), rel=0.02)


def test_limit_volts_one_call_per_module_shares_one_factor():
    requests = (6.0, 12.0, 9.0, 2.0)
    voltages = RequestHarness().repeat_request(
        lambda load: [load.limit_volts(each, 0.0) for each in requests], 3
    )
    assert voltages[1] < 6.0
    assert np.divide(voltages, requests) == pytest.approx([voltages[0] / 6.0] * 4)


@given(st.lists(st.tuples(st.floats(-12, 12), st.floats(-630, 630)), min_size=4, max_size=4))
def test_limit_volts_any_request_is_scaled_by_one_factor_up_to_one(motors):
    requests, speeds = map(list, zip(*motors, strict=True))
    voltages = RequestHarness().repeat_request(lambda load: load.limit_volts(requests, speeds))
    largest = max(range(4), key=lambda index: abs(requests[index]))
    scale = voltages[largest] / requests[largest] if requests[largest] else 1.0
    assert 0.0 <= scale <= 1.0
    assert voltages == pytest.approx([scale * request for request in requests], abs=1e-9)


@given(st.lists(st.tuples(*[st.floats()] * 4), min_size=1, max_size=6))
def test_limit_any_floats_raise_nothing_and_leave_no_internal_error(loops):
    harness = RequestHarness()
    for request, speed, kv, kp in loops:
        duty = harness.repeat_request(lambda load, arguments=(request, speed): load.limit_duty(*arguments))
        target = harness.repeat_request(
            lambda load, arguments=(request, speed, kv, kp): load.limit_velocity(*arguments)
        )
        assert math.isfinite(duty) and math.isfinite(target)
    assert not any("bug" in problem for problem in harness.budget.problems)


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "fast"])
def test_limit_duty_invalid_request_returns_zero(value):
    assert RequestHarness().load.limit_duty(value, 0.0) == 0.0


def test_limit_volts_lost_speed_holds_factor_then_passes():
    harness = RequestHarness()
    voltage = harness.repeat_request(lambda load: load.limit_volts(12.0, 0.0))
    assert harness.repeat_request(lambda load: load.limit_volts(12.0, math.nan), 3) == voltage < 6.0
    assert harness.repeat_request(lambda load: load.limit_volts(12.0, math.nan), 15) == 12.0


@pytest.mark.parametrize(
    ("send_request", "expected", "message"),
    [
        (lambda load: load.limit_velocity(600.0, 0.0, 0.12, 0.3), 600.0, "kv should be near 0.019"),
        (lambda load: load.limit_velocity(600.0, 0.0, 0.0, KP), 600.0, "kv should be near 0.019"),
        (lambda load: load.limit_velocity(600.0, 0.0, KV, -1.0), 600.0, "must be positive numbers"),
        (lambda load: load.limit_duty([1.0] * 3, [0.0] * 3), [1.0] * 3, "one of each for its 4 motors"),
        (lambda load: load.limit_chassis("speeds", None, None, KV, KP), "speeds", "needs two ChassisSpeeds"),
    ],
)
def test_limit_wrong_arguments_pass_unchanged_and_report(send_request, expected, message):
    harness = RequestHarness()
    assert harness.repeat_request(send_request) == expected
    assert message in harness.budget.problems[0]


def test_limit_chassis_hard_request_keeps_direction():
    kinematics = pytest.importorskip("wpimath.kinematics")
    geometry = pytest.importorskip("wpimath.geometry")
    corners = [geometry.Translation2d(x, y) for x in (0.3, -0.3) for y in (0.3, -0.3)]
    arguments = (
        kinematics.ChassisSpeeds(4.0, 2.0, 1.0),
        kinematics.ChassisSpeeds(),
        kinematics.SwerveDrive4Kinematics(*corners),
    )
    speeds = RequestHarness(speed_scale=124.0).repeat_request(
        lambda load: load.limit_chassis(*arguments, 2.4, 2.4)
    )
    assert 0.0 < speeds.vx < 2.0
    assert (speeds.vy, speeds.omega) == pytest.approx((speeds.vx / 2, speeds.vx / 4))
    invalid = kinematics.ChassisSpeeds(math.nan, 1.0, 0.0)
    speeds = RequestHarness(speed_scale=124.0).load.limit_chassis(invalid, *arguments[1:], 2.4, 2.4)
    assert (speeds.vx, speeds.vy, speeds.omega) == (0.0, 0.0, 0.0)


@pytest.mark.parametrize("idle_requests", [False, True], ids=["alone", "after_default_command"])
def test_limit_duty_single_request_to_mechanism_passes_unchanged(idle_requests):
    robot = RobotHarness(0.03)
    drive = robot.add_drive()
    roller = robot.add("roller", NEO, limits=(None, 80), interface="command", getters=False, priority=1)
    robot.run_reversals(
        2,
        lambda stick: (drive.set_velocity(10.5 * stick), idle_requests and roller.send_request("duty", 0.0)),
    )
    assert roller.load.limit_duty(1.0, 0.0) == 1.0


def test_limit_duty_scaled_request_not_repeated_is_reported():
    harness = RequestHarness()
    assert harness.repeat_request(lambda load: load.limit_duty(1.0, 0.0), 3) < 1.0
    harness.repeat_request(lambda load: None, 100)
    assert "not sent again" in harness.budget.problems[0]
