"""CTRE's generated swerve, driven by FieldCentric. No generated file and no request changes."""

import commands2
import wpilib
from phoenix6.swerve import SwerveModule, requests
from wpimath.geometry import Rotation2d

from brownout.frc import BatteryMonitor

from .tuner_constants import TunerConstants  # in your project, from generated.tuner_constants

MAX_SPEED = TunerConstants.speed_at_12_volts  # m/s
MAX_ANGULAR_RATE = 4.7  # rad/s


class Robot(commands2.TimedCommandRobot):
    def robotInit(self) -> None:
        self.drivetrain = TunerConstants.create_drivetrain()
        self.request = (
            requests.FieldCentric()
            .with_deadband(0.1 * MAX_SPEED)
            .with_rotational_deadband(0.1 * MAX_ANGULAR_RATE)
            .with_drive_request_type(SwerveModule.DriveRequestType.VELOCITY)
        )
        self.controller = wpilib.XboxController(0)

        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)  # Brownout
        self.battery.add_swerve(self.drivetrain)  # Brownout

    def robotPeriodic(self) -> None:
        self.battery.update()  # Brownout

    def teleopInit(self) -> None:
        is_red = wpilib.DriverStation.getAlliance() == wpilib.DriverStation.Alliance.kRed
        self.drivetrain.set_operator_perspective_forward(Rotation2d.fromDegrees(180 if is_red else 0))

    def teleopPeriodic(self) -> None:
        self.drivetrain.set_control(
            self.request.with_velocity_x(-MAX_SPEED * self.controller.getLeftY())
            .with_velocity_y(-MAX_SPEED * self.controller.getLeftX())
            .with_rotational_rate(-MAX_ANGULAR_RATE * self.controller.getRightX())
        )
