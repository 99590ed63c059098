"""`add_swerve` on CTRE's simulated drivetrain, under either RobotPy year. test_isolated.py runs this file."""

from brownout.frc import vendors
from recipes.tuner_constants import TunerConstants

from .phoenix_devices import read_limits, wait_until


def test_add_swerve_limits_the_drive_motors_and_only_measures_the_steer_motors(stub_budget):
    drivetrain = TunerConstants.create_drivetrain()
    modules = drivetrain.modules
    wait_until(lambda: all(module.drive_motor.is_connected for module in modules))
    load = vendors.add_swerve(stub_budget, drivetrain)
    assert [(each.name, each.count) for each in stub_budget.loads] == [("drive", 4), ("drive steering", 4)]

    steer_limits = [read_limits(module.steer_motor) for module in modules]
    load.set_limits(20, 120)
    assert [read_limits(module.drive_motor) for module in modules] == [(19.9, 120)] * 4
    assert [read_limits(module.steer_motor) for module in modules] == steer_limits
    wait_until(stub_budget.loads[1].get_total_current, 0)
