"""A real process ends while a Talon is limited. Phoenix's simulator keeps its configuration in a file."""

from .processes import needs_vendors, run_python

IMPORTS = """
import atexit, os, time
from tests.frc.vendors.phoenix_devices import *
# These run last, in reverse order. Phoenix's own threads sometimes abort the rest of the shutdown.
atexit.register(os._exit, 0)
atexit.register(lambda: print("at exit", read_limits(get_talon(1)), flush=True))
from tests.frc.vendors.robot_harness import WEAK_BATTERY, RobotHarness
from tests.frc.vendors.isolated_talon_robot import TalonMechanism
"""
RUN_UNTIL_LIMITED = """
robot = RobotHarness(WEAK_BATTERY)
drive = TalonMechanism([1, 2, 3, 4], create_configuration(85, 110))  # set in Tuner, not by this program
robot.add_mechanism("drive", drive)
drive.leader.set_control(controls.DutyCycleOut(1))
robot.run(0.4, on_loop=lambda: wait_for_firmware(drive.motors))
print("lowered", read_limits(drive.leader)[0] < 85, flush=True)
"""
CRASH = """
time.sleep(1)  # for the simulated flash
os._exit(0)
"""
RESTART = """
print("lowered", read_limits(get_talon(1))[0] < 85)
RobotHarness(None).monitor.add_motors("drive", get_talon(1))
"""


@needs_vendors
def test_restart_after_crash_restores_limits_set_in_tuner(tmp_path):
    run_python(["-c", IMPORTS + RUN_UNTIL_LIMITED + CRASH], tmp_path)
    output = run_python(["-c", IMPORTS + RESTART], tmp_path)
    assert "lowered True" in output and "at exit (85.0, 110.0)" in output


@needs_vendors
def test_exit_while_limited_restores_limits(tmp_path):
    output = run_python(["-c", IMPORTS + RUN_UNTIL_LIMITED], tmp_path)
    assert "lowered True" in output and "at exit (85.0, 110.0)" in output


def test_import_loads_no_vendor_package(tmp_path):
    code = "import sys, brownout.frc.vendors; assert not {'phoenix6', 'rev'} & sys.modules.keys()"
    run_python(["-c", code], tmp_path)
