"""A differential drive with followers, and a Motion Magic elevator, on Talon FXs."""

import wpilib
from phoenix6.configs import TalonFXConfiguration
from phoenix6.controls import Follower, MotionMagicVoltage
from phoenix6.hardware import TalonFX
from phoenix6.signals import InvertedValue, MotorAlignmentValue
from wpilib.drive import DifferentialDrive

from brownout.frc import BatteryMonitor

ELEVATOR_TOP = 40.0  # rotations of the motor


class Robot(wpilib.TimedRobot):
    def robotInit(self) -> None:
        self.drive_motors = [TalonFX(can_id) for can_id in (1, 2, 3, 4)]
        left, left_follower, right, right_follower = self.drive_motors
        config = TalonFXConfiguration()
        config.current_limits.with_stator_current_limit(100).with_supply_current_limit(70)
        for leader, follower in (left, left_follower), (right, right_follower):
            leader.configurator.apply(config)
            follower.configurator.apply(config)
            follower.set_control(Follower(leader.device_id, MotorAlignmentValue.ALIGNED))
            config.motor_output.inverted = InvertedValue.CLOCKWISE_POSITIVE  # for the right side
        self.drive = DifferentialDrive(left.set, right.set)  # type: ignore[arg-type]

        self.elevator = TalonFX(5)
        config = TalonFXConfiguration()
        config.slot0.with_k_g(0.3).with_k_v(0.12).with_k_p(2.0)
        config.motion_magic.with_motion_magic_cruise_velocity(80).with_motion_magic_acceleration(300)
        self.elevator.configurator.apply(config)
        self.controller = wpilib.XboxController(0)

        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)  # Brownout
        self.battery.add_motors("drive", self.drive_motors)  # Brownout
        self.battery.add_motors("elevator", [self.elevator], priority=1)  # Brownout

    def robotPeriodic(self) -> None:
        self.battery.update()  # Brownout

    def teleopPeriodic(self) -> None:
        self.drive.arcadeDrive(-self.controller.getLeftY(), -self.controller.getRightX())
        self.elevator.set_control(MotionMagicVoltage(ELEVATOR_TOP if self.controller.getAButton() else 0.0))
