from wpilib.simulation import XboxControllerSim


def test_full_stick_reversals_on_weak_battery_do_not_brown_out(robot, control):
    controller, speeds = XboxControllerSim(0), []
    with control.run_robot():
        control.step_timing(seconds=2, autonomous=False, enabled=False)
        for stick in -1, 1, -1, 1:
            controller.setLeftY(stick)
            control.step_timing(seconds=1.5, autonomous=False, enabled=True)
            speeds.append(-stick * robot.drive_motors[0].get_velocity().value)

        assert robot.battery.predictor.brownouts == robot.simulation.brownout_count
        assert robot.simulation.brownout_count == 0, "the robot browned out"
        assert min(speeds) > 40  # rotations per second, in the commanded direction
        assert robot.arm_motor.getEncoder().getPosition() > 6  # the arm is up
