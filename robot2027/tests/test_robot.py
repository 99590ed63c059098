"""Run by `robotpy test`, and before every deploy. WPILib provides the `robot` and `control` fixtures."""

from wpilib import GenericHID
from wpilib.simulation import XboxControllerSim
from wpilib.testing.robot_tests import test_practice  # noqa: F401  # a whole match without a crash


def drive_reversals(robot, control, controller):
    """Reverse at full stick three times, with the flywheel on."""
    controller.set_a_button(True)
    for stick in -1, 1, -1, 1:
        controller.set_left_y(stick)
        control.step_timing(seconds=1.1, autonomous=False, enabled=True)
        assert robot.world.chassis.motors[0].speed * -stick > 50  # rad/s


def test_full_stick_reversals_with_budget_do_not_brown_out(robot, control):
    controller = XboxControllerSim(0)
    with control.run_robot():
        control.step_timing(seconds=1, autonomous=False, enabled=False)
        drive_reversals(robot, control, controller)
        assert robot.simulation.brownout_count == robot.battery.predictor.brownouts == 0


def test_full_stick_with_budget_switched_off_browns_out_and_rumbles(robot, control):
    controller = XboxControllerSim(0)
    with control.run_robot():
        control.step_timing(seconds=1, autonomous=False, enabled=False)
        controller.set_view_button(True)
        control.step_timing(seconds=1, autonomous=False, enabled=True)
        assert controller.get_rumble(GenericHID.RumbleType.LEFT_RUMBLE) == 0
        controller.set_left_y(-1)
        controller.set_a_button(True)
        control.step_timing(seconds=0.1, autonomous=False, enabled=True)
        assert robot.simulation.brownout_count == robot.battery.predictor.brownouts == 1
        assert controller.get_rumble(GenericHID.RumbleType.LEFT_RUMBLE) == 1
