"""Set-up errors, the worker thread, and errors in the loop."""

import gc
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

from brownout import PowerBudget, Predictor
from brownout.budget import ControllerError, cycle, dispatcher
from tests.budget.harness import KRAKEN, RobotHarness


def add_callback_load(budget, callback, name="drive", **options):
    return budget.add(name, KRAKEN, 4, stator_limit=120, supply_limit=70, set_limits=callback, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": " "}, "name must be some text"),
        ({"name": "drive"}, "already a load named"),
        ({"motor": "kraken"}, "must be a DCMotor"),
        ({"motor": type(KRAKEN)(R=KRAKEN.R / 4, Kv=KRAKEN.Kv)}, "count=4 for four"),
        ({"count": 0}, "count must be"),
        ({"priority": "high"}, "priority must be"),
        ({"stator_limit": -1}, "stator_limit must be"),
        ({"speed_scale": 0}, "speed_scale must be"),
        ({"set_limits": lambda supply, stator: None}, "needs your own stator_limit and supply_limit"),
        ({"set_limits": lambda amps: None}, r"takes \(supply, stator\)"),
        ({"set_stator_limit": lambda amps: None}, "needs your own stator_limit"),
        ({"get_supply_current": 3.0}, "get_supply_current must be a function"),
        ({"get_speed": lambda index: 0.0}, r"get_speed must be a function that takes \(\)"),
    ],
)
def test_add_invalid_argument_names_the_fix(options, message):
    budget = PowerBudget(Predictor())
    budget.add("drive", KRAKEN)
    with pytest.raises((TypeError, ValueError), match=message):
        budget.add(**{"name": "arm", "motor": KRAKEN, **options})
    assert len(budget.loads) == 1


def test_power_budget_without_predictor_raises():
    with pytest.raises(TypeError, match="needs a Predictor"):
        PowerBudget(None)


def test_update_textbook_predictor_lowers_limits():
    predictor, calls = Predictor.textbook(), []
    budget = PowerBudget(predictor)
    add_callback_load(budget, lambda *limits: calls.append(limits), minimum=1).set_configured_limits(
        supply=200
    )
    predictor.update(0.0, 2.0, 12.5)
    budget.update()
    budget.wait_for_limits()
    assert calls[0][0] < 100 and budget.problems == ()


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError("CAN"), "drive: the function that sets or checks its limits raised OSError('CAN')."),
        (ControllerError("Spark 3 does not respond"), "drive: Spark 3 does not respond."),
    ],
)
def test_callback_error_is_reported_and_retried_until_it_clears(error, expected):
    robot, errors = RobotHarness(), [error, error]

    def set_limits(supply, stator):
        if errors:
            raise errors.pop()

    add_callback_load(robot.budget, set_limits)
    robot.run_loops(0.02)
    assert robot.budget.problems == (expected,)
    robot.run_loops(3.0)
    assert robot.budget.problems == ()


def test_callback_that_blocks_delays_neither_the_loop_nor_other_loads(monkeypatch):
    monkeypatch.setattr(dispatcher, "CALLBACK_TIMEOUT", 0.0)
    predictor, started, release, called = Predictor(), threading.Event(), threading.Event(), threading.Event()
    budget = PowerBudget(predictor)
    add_callback_load(budget, lambda supply, stator: (started.set(), release.wait(30.0)))
    add_callback_load(budget, lambda supply, stator: called.set(), "arm")
    for index in range(60):
        predictor.update(0.02 * index, 2.0, 12.5)
        budget.update()
        assert started.wait(10.0)
    assert called.wait(10.0)
    assert "drive: the function that sets or checks its limits has not returned." in budget.problems
    release.set()


def test_check_limits_runs_off_the_loop_with_the_robot_mode():
    robot, calls = RobotHarness(), []
    robot.add_drive(check_limits=lambda enabled: calls.append((enabled, threading.current_thread())))
    robot.run_loops(1.0)
    robot.set_enabled(False)
    robot.run_loops(1.0)
    assert [enabled for enabled, _ in calls] == [True, True, False, False]
    assert calls[0][1] is not threading.current_thread()


def test_callback_bound_to_robot_lets_robot_and_thread_end():
    class Robot:
        def __init__(self):
            self.budget = PowerBudget(Predictor())
            add_callback_load(self.budget, self.set_limits)

        def set_limits(self, supply, stator):
            threads.append(threading.current_thread())

    threads, robot = [], Robot()
    robot.budget.update()
    robot.budget.wait_for_limits()
    reference = weakref.ref(robot)
    del robot
    gc.collect()
    threads[0].join(10.0)
    assert reference() is None and not threads[0].is_alive()


@pytest.mark.parametrize("last_line", ["pass", "1 / 0"], ids=["exit", "crash"])
def test_process_end_waits_for_callback_and_restores_limits(last_line):
    program = f"""
import time, types
from brownout import PowerBudget, Predictor
predictor = Predictor()
budget = PowerBudget(predictor)
def set_limits(supply, stator):
    time.sleep(0.2)
    print(supply)
motor = types.SimpleNamespace(R=0.033, Kv=52.6)
budget.add("drive", motor, 4, 0, 200, supply_limit=150, set_limits=set_limits)
predictor.update(0.0, 2.0, 12.5)
budget.update()
time.sleep(0.1)
{last_line}
"""
    output = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    ).stdout
    assert output.split()[-1] == "150.0"


def test_internal_error_restores_limits_and_is_reported(monkeypatch):
    robot = RobotHarness()
    drive = robot.add_drive()
    robot.run_loops(0.5)
    monkeypatch.setattr(cycle, "allocate_current", lambda *arguments: 1 / 0)
    robot.run_loops(0.5)
    assert drive.calls[0][1] < 70 and drive.calls[-1][1:] == (70, 120)
    assert robot.budget.problems == ("The power budget has a bug and is off: ZeroDivisionError.",)


def test_update_with_recorded_readings_repeats_limits_and_sets_none():
    live, replay, rows = RobotHarness(), RobotHarness(), []
    drive, replayed_drive = live.add_drive(), replay.add_drive()
    replay.budget.hardware_enabled, update_budget = False, live.budget.update

    def update_and_record():
        readings, predictor = live.budget.read_loads(), live.predictor
        update_budget(readings)
        rows.append(((live.time, predictor.current, predictor.voltage), readings, drive.load.shown_limits))

    live.budget.update = update_and_record
    live.run_reversals(4, lambda stick: drive.set_velocity(10.5 * stick))
    for inputs, readings, expected_limits in rows:
        replay.predictor.update(*inputs)
        replay.budget.update(np.array(readings))
        assert replayed_drive.load.shown_limits == expected_limits
    assert replayed_drive.calls == [] and len(drive.calls) > 1


def test_callback_that_returns_after_its_timeout_is_called_again_with_the_restored_limits(monkeypatch):
    monkeypatch.setattr(dispatcher, "CALLBACK_TIMEOUT", 0.0)
    predictor, started, release, restored = Predictor(), *(threading.Event() for _ in range(3))
    budget = PowerBudget(predictor)

    def set_limits(supply, stator):
        started.set()
        release.wait(30.0)
        if supply == 70:
            restored.set()

    add_callback_load(budget, set_limits)
    for index in range(3000):
        budget.robot_enabled = index < 50
        predictor.update(0.02 * index, 2.0, 12.5)
        budget.update()
        assert started.wait(10.0)
        if index == 200:
            assert budget.wait_for_limits()
            release.set()
        if index > 200 and restored.wait(0.002):
            break
    assert restored.is_set()
