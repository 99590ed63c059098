"""A command-based swerve on SPARK MAXes, with each velocity loop closed in the controller."""

import math

import commands2
import wpilib
from rev import FeedbackSensor, PersistMode, ResetMode, SparkMax, SparkMaxConfig
from wpimath.geometry import Rotation2d, Translation2d
from wpimath.kinematics import ChassisSpeeds, SwerveDrive4Kinematics

from brownout.frc import BatteryMonitor

RADIANS_PER_METRE = 4.71 / 0.0381  # of a drive motor: a MAXSwerve's gearing over its wheel's radius
MAX_SPEED = 4.8  # m/s
MAX_ANGULAR_RATE = 6.3  # rad/s
KV, KP = 12.0 / MAX_SPEED, 0.04  # REV's units: kV is volts per m/s, but kP is duty per m/s
MODULE_LOCATIONS = [Translation2d(x, y) for x in (0.3, -0.3) for y in (0.3, -0.3)]  # m


class Module:
    def __init__(self, drive_id: int, steer_id: int) -> None:
        self.drive = SparkMax(drive_id, SparkMax.MotorType.kBrushless)
        config = SparkMaxConfig()
        config.smartCurrentLimit(60)
        config.encoder.velocityConversionFactor(math.tau / 60 / RADIANS_PER_METRE)  # RPM to m/s
        config.closedLoop.P(KP).outputRange(-1, 1).feedForward.kV(KV)
        self.drive.configure(config, ResetMode.kResetSafeParameters, PersistMode.kPersistParameters)

        self.steer = SparkMax(steer_id, SparkMax.MotorType.kBrushless)
        config = SparkMaxConfig()
        config.smartCurrentLimit(20)
        config.absoluteEncoder.positionConversionFactor(math.tau)
        config.closedLoop.setFeedbackSensor(FeedbackSensor.kAbsoluteEncoder).P(1.0).outputRange(-1, 1)
        config.closedLoop.positionWrappingEnabled(True).positionWrappingInputRange(0, math.tau)
        self.steer.configure(config, ResetMode.kResetSafeParameters, PersistMode.kPersistParameters)


class Swerve(commands2.Subsystem):
    def __init__(self, battery: BatteryMonitor) -> None:
        super().__init__()
        self.modules = [Module(drive_id, drive_id + 1) for drive_id in (1, 3, 5, 7)]
        self.kinematics = SwerveDrive4Kinematics(*MODULE_LOCATIONS)
        battery.add_motors("drive", [module.drive for module in self.modules])  # Brownout

    def set_speeds(self, speeds: ChassisSpeeds) -> None:
        states = self.kinematics.toSwerveModuleStates(speeds)
        states = self.kinematics.desaturateWheelSpeeds(states, MAX_SPEED)
        for module, state in zip(self.modules, states, strict=True):
            state.optimize(Rotation2d(module.steer.getAbsoluteEncoder().getPosition()))
            module.drive.getClosedLoopController().setSetpoint(state.speed, SparkMax.ControlType.kVelocity)
            module.steer.getClosedLoopController().setSetpoint(
                state.angle.radians(), SparkMax.ControlType.kPosition
            )


class Robot(commands2.TimedCommandRobot):
    def robotInit(self) -> None:
        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)  # Brownout
        self.swerve = Swerve(self.battery)
        self.controller = wpilib.XboxController(0)
        self.swerve.setDefaultCommand(
            self.swerve.run(lambda: self.swerve.set_speeds(self.get_driver_speeds()))
        )

    def robotPeriodic(self) -> None:
        self.battery.update()  # Brownout

    def get_driver_speeds(self) -> ChassisSpeeds:
        return ChassisSpeeds(
            -MAX_SPEED * self.controller.getLeftY(),
            -MAX_SPEED * self.controller.getLeftX(),
            -MAX_ANGULAR_RATE * self.controller.getRightX(),
        )
