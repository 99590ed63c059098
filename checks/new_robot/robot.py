"""A team's own robot, with a Talon FX drive and a Spark arm. It uses only what the docs show."""

import rev
import wpilib
from phoenix6 import controls, hardware

from brownout.frc import BatteryMonitor

ARM_GEARING = 50.0
ARM_TARGET = 0.15 * ARM_GEARING  # motor rotations above horizontal


class Robot(wpilib.TimedRobot):
    def robotInit(self):
        self.drive_motors = [hardware.TalonFX(can_id) for can_id in (2, 3, 4, 5)]
        self.arm_motor = rev.SparkMax(6, rev.SparkMax.MotorType.kBrushless)
        config = rev.SparkMaxConfig()
        config.smartCurrentLimit(40).closedLoop.P(0.3)
        self.arm_motor.configure(
            config, rev.ResetMode.kResetSafeParameters, rev.PersistMode.kPersistParameters
        )
        self.controller = wpilib.XboxController(0)

        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)
        self.battery.add_motors("drive", self.drive_motors)
        self.battery.add_motors("arm", [self.arm_motor], priority=1)

    def robotPeriodic(self):
        self.battery.update()

    def teleopPeriodic(self):
        for motor in self.drive_motors:
            motor.set_control(controls.DutyCycleOut(-self.controller.getLeftY()))
        self.arm_motor.getClosedLoopController().setSetpoint(ARM_TARGET, rev.SparkMax.ControlType.kPosition)
