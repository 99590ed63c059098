"""Run by `robotpy test`, and before every deploy. pyfrc provides the `robot` and `control` fixtures."""

import json
from pathlib import Path

import pytest
import wpilib
from ntcore import NetworkTableInstance
from pyfrc.tests import test_practice  # noqa: F401  # pyfrc's own: a whole match without a crash
from wpilib.simulation import XboxControllerSim

PHYSICS_PATH = Path(__file__).resolve().parents[1] / "physics.py"
needs_physics = pytest.mark.skipif(not PHYSICS_PATH.exists(), reason="needs physics.py to move the robot")


@needs_physics
def test_full_stick_reversals_with_budget_do_not_brown_out(robot, control):
    controller = XboxControllerSim(0)
    with control.run_robot():
        control.step_timing(seconds=1, autonomous=False, enabled=False)
        controller.setAButton(True)
        limited = False
        for stick in -1, 1, -1, 1:
            controller.setLeftY(stick)
            for _ in range(6):
                control.step_timing(seconds=0.1, autonomous=False, enabled=True)
                limited |= robot.battery.budget.limited
            assert robot.drivetrain.left_motors[0].getEncoder().getVelocity() * -stick > 1000  # RPM
        assert limited
        assert robot.flywheel.encoder.getVelocity() > 2000
        assert robot.simulation.brownout_count == robot.battery.predictor.brownouts == 0


@needs_physics
def test_full_stick_with_budget_switched_off_browns_out_and_rumbles(robot, control):
    controller = XboxControllerSim(0)
    with control.run_robot():
        control.step_timing(seconds=1, autonomous=False, enabled=False)
        controller.setBackButton(True)
        control.step_timing(seconds=1, autonomous=False, enabled=True)
        assert controller.getRumble(robot.controller.RumbleType.kLeftRumble) == 0
        controller.setLeftY(-1)
        controller.setAButton(True)
        control.step_timing(seconds=0.1, autonomous=False, enabled=True)
        assert robot.simulation.brownout_count == robot.battery.predictor.brownouts == 1
        assert controller.getRumble(robot.controller.RumbleType.kLeftRumble) == 1


def test_elastic_layout_widgets_match_published_topics(control):
    layout = json.loads((Path(wpilib.getDeployDirectory()) / "elastic-layout.json").read_text())
    with control.run_robot():
        control.step_timing(seconds=1, autonomous=False, enabled=True)
        topics = {
            topic.getName(): topic.getTypeString() for topic in NetworkTableInstance.getDefault().getTopics()
        }
    for tab in layout["tabs"]:
        for widget in tab["grid_layout"]["containers"]:
            properties = widget["properties"]
            if "data_type" in properties:
                assert topics[properties["topic"]] == properties["data_type"]
            else:
                assert f"{properties['topic']}/.type" in topics
