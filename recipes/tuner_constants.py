"""A stand-in for the file that Tuner X generates, so that ctre_swerve.py runs. Keep your own."""

from typing import Any

from phoenix6 import swerve
from phoenix6.configs import Slot0Configs
from phoenix6.hardware import CANcoder, TalonFX

MODULE_LOCATIONS = (0.3, 0.3), (0.3, -0.3), (-0.3, 0.3), (-0.3, -0.3)  # m


class TunerConstants:
    speed_at_12_volts = 4.7  # m/s

    @classmethod
    def create_drivetrain(cls) -> swerve.SwerveDrivetrain[TalonFX, TalonFX, CANcoder]:
        factory: Any = swerve.SwerveModuleConstantsFactory()
        factory.with_drive_motor_gear_ratio(6.75).with_steer_motor_gear_ratio(21.4).with_wheel_radius(0.0508)
        factory.with_drive_motor_gains(Slot0Configs().with_k_p(0.1).with_k_v(0.124))
        factory.with_steer_motor_gains(Slot0Configs().with_k_p(100).with_k_d(0.5))
        factory.with_slip_current(120).with_speed_at12_volts(cls.speed_at_12_volts)
        factory.with_drive_inertia(0.042)  # kg m^2, for simulation: a quarter of 65 kg at the wheel
        modules = [
            factory.create_module_constants(10 + index, 20 + index, 30 + index, 0, x, y, False, False, False)
            for index, (x, y) in enumerate(MODULE_LOCATIONS)
        ]
        return swerve.SwerveDrivetrain(
            TalonFX, TalonFX, CANcoder, swerve.SwerveDrivetrainConstants(), modules
        )
