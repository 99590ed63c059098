"""The pyfrc physics engine, for `robotpy --main robot sim` and `robotpy --main robot test`."""

from typing import TYPE_CHECKING, Any

from wpilib import SendableChooser, SmartDashboard
from wpimath.geometry import Pose2d

from brownout.simulation.battery import BATTERY_PRESETS

from .world import World

if TYPE_CHECKING:
    from pyfrc.physics.core import PhysicsInterface

INITIAL_BATTERY = "weak"  # the preset that browns out


class PhysicsEngine:
    """Steps the world, draws the robot on the field, and offers a choice of battery on the dashboard."""

    def __init__(self, physics_controller: "PhysicsInterface", robot: Any) -> None:
        self._field: Any = physics_controller.field
        self._world = World(robot, INITIAL_BATTERY)
        robot.simulation = self._world.simulation  # for the robot's tests
        self._battery_name = INITIAL_BATTERY
        self._chooser = SendableChooser()
        for name in BATTERY_PRESETS:
            self._chooser.addOption(name, name)
        self._chooser.setDefaultOption(INITIAL_BATTERY, INITIAL_BATTERY)
        SmartDashboard.putData("Simulated battery", self._chooser)

    def update_sim(self, now: float, tm_diff: float) -> None:
        if (selected_name := self._chooser.getSelected()) not in (None, self._battery_name):
            self._battery_name = selected_name
            self._world.simulation.set_battery(selected_name)
        self._world.step(tm_diff)
        chassis = self._world.chassis
        self._field.setRobotPose(Pose2d(chassis.x, chassis.y, chassis.heading))
