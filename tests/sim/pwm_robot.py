"""A robot with PWM controllers and `limit_` calls, as in teams' copies of an earlier example robot."""

from types import SimpleNamespace

import wpilib
from wpimath.system.plant import DCMotor

from brownout.frc import BatteryMonitor


class Robot(wpilib.TimedRobot):
    def robotInit(self):
        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)
        self.drivetrain = SimpleNamespace(
            left=wpilib.PWMSparkMax(0),
            right=wpilib.PWMSparkMax(1),
            left_encoder=wpilib.Encoder(0, 1),
            right_encoder=wpilib.Encoder(2, 3, reverseDirection=True),
        )
        self.drivetrain.right.setInverted(True)
        self.flywheel = SimpleNamespace(motor=wpilib.PWMSparkMax(2), encoder=wpilib.Encoder(4, 5))
        self.drive_load = self.battery.budget.add("drive", DCMotor.NEO(1), count=4, stator_limit=60)
        self.forward = 0.0

    def robotPeriodic(self):
        self.battery.update()

    def teleopPeriodic(self):
        drivetrain = self.drivetrain
        speeds = drivetrain.left_encoder.getRate(), drivetrain.right_encoder.getRate()
        left, right = self.drive_load.limit_duty((self.forward, self.forward), speeds)
        drivetrain.left.set(left)
        drivetrain.right.set(right)
