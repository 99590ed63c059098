"""A magicbot component: a shooter on two Talon FXs, with the velocity loop closed in the controllers."""

import magicbot
import wpilib
from phoenix6.configs import TalonFXConfiguration
from phoenix6.controls import VelocityVoltage
from phoenix6.hardware import TalonFX

from brownout.frc import BatteryMonitor

SHOOTING_SPEED = 80.0  # rotations per second


class Shooter:
    battery: BatteryMonitor  # Brownout: magicbot injects the robot's
    target_speed = magicbot.will_reset_to(0.0)

    def setup(self) -> None:
        self.motors = [TalonFX(20), TalonFX(21)]
        config = TalonFXConfiguration()
        config.slot0.with_k_v(0.12).with_k_p(0.4)
        config.current_limits.with_stator_current_limit(160).with_supply_current_limit(110)
        for motor in self.motors:
            motor.configurator.apply(config)
        self.battery.add_motors("shooter", self.motors, priority=1)  # Brownout

    def set_speed(self, speed: float) -> None:
        self.target_speed = speed

    def execute(self) -> None:
        for motor in self.motors:
            motor.set_control(VelocityVoltage(self.target_speed))


class Robot(magicbot.MagicRobot):
    shooter: Shooter

    def createObjects(self) -> None:
        self.controller = wpilib.XboxController(0)
        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)  # Brownout

    def teleopPeriodic(self) -> None:
        self.shooter.set_speed(SHOOTING_SPEED * self.controller.getRightTriggerAxis())

    def robotPeriodic(self) -> None:
        super().robotPeriodic()
        self.battery.update()  # Brownout
