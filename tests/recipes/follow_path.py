"""Follow a PathPlanner path on CTRE's simulated swerve, and write what happened to result.json."""

import json
import os
from contextlib import closing
from pathlib import Path

from pathplannerlib.commands import FollowPathCommand
from pathplannerlib.config import ModuleConfig, PIDConstants, RobotConfig
from pathplannerlib.controller import PPHolonomicDriveController
from pathplannerlib.path import GoalEndState, IdealStartingState, PathConstraints, PathPlannerPath
from phoenix6.swerve import requests
from wpimath.geometry import Pose2d, Rotation2d
from wpimath.system.plant import DCMotor

from recipes.tuner_constants import TunerConstants
from tests.frc.vendors.phoenix_devices import read_limits, wait_for_firmware
from tests.frc.vendors.robot_harness import LOOP_PERIOD, WEAK_BATTERY, RobotHarness

GOAL = Pose2d(5, 1, Rotation2d())
DURATION = 3.6  # s: the path takes 1.9 with a fresh battery


def create_command(drivetrain, forces):
    """Return the command, with the output function of CTRE's PathPlanner example."""
    request = requests.ApplyRobotSpeeds()

    def apply_output(speeds, feedforwards):
        forces.extend(feedforwards.robotRelativeForcesXNewtons)
        drivetrain.set_control(
            request.with_speeds(speeds)
            .with_wheel_force_feedforwards_x(feedforwards.robotRelativeForcesXNewtons)
            .with_wheel_force_feedforwards_y(feedforwards.robotRelativeForcesYNewtons)
        )

    path = PathPlannerPath(
        PathPlannerPath.waypointsFromPoses([Pose2d(), GOAL]),
        PathConstraints(4, 7, 6, 12),
        IdealStartingState(0.0, Rotation2d()),
        GoalEndState(0.0, Rotation2d()),
    )
    module_config = ModuleConfig(0.0508, 4.7, 1.2, DCMotor.krakenX60(1).withReduction(6.75), 120, 1)
    return FollowPathCommand(
        path,
        lambda: drivetrain.get_state().pose,
        lambda: drivetrain.get_state().speeds,
        apply_output,
        PPHolonomicDriveController(PIDConstants(10), PIDConstants(7)),
        RobotConfig(65, 6, module_config, list(drivetrain.module_locations)),
        lambda: False,
    )


def follow_path(drivetrain, budget_enabled):
    with closing(RobotHarness(WEAK_BATTERY)) as robot:
        robot.budget.enabled = budget_enabled
        load = robot.monitor.add_swerve(drivetrain)
        robot.battery.add_swerve(drivetrain)
        robot.battery.add_load(lambda: 40.0)  # the rest of the robot
        motors = [module.drive_motor for module in drivetrain.modules]
        forces, limits = [], []
        command = create_command(drivetrain, forces)

        def step_physics():
            for _ in range(4):
                drivetrain.update_sim_state(LOOP_PERIOD / 4, robot.battery.voltage)

        def run_command():
            command.execute()
            wait_for_firmware(motors)
            step_physics()
            limits.append(load.shown_limits[0])

        robot.run(0.5, enabled=False, on_loop=step_physics)
        drivetrain.reset_pose(Pose2d())
        command.initialize()
        robot.run(DURATION, on_loop=run_command)
        result = {
            "brownout_count": robot.battery.brownout_count,
            "end_error": drivetrain.get_state().pose.translation().distance(GOAL.translation()),
            "max_force": max(forces),
            "min_limit": min(limits),
            "problems": sorted(robot.alerts),
        }
        drivetrain.set_control(requests.Idle())
    return result | {"restored_limits": [read_limits(motor)[0] for motor in motors]}


if __name__ == "__main__":
    drivetrain = TunerConstants.create_drivetrain()
    results = {"on": follow_path(drivetrain, True), "off": follow_path(drivetrain, False)}
    Path("result.json").write_text(json.dumps(results))
    os._exit(0)  # Phoenix's swerve thread can abort an orderly exit in stepped time
