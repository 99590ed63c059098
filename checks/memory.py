"""Measure the memory that the library adds to a robot program: python run.py checks.memory

Linux only. Each value is the growth of the resident memory of one new interpreter, run with -O.
"""

import sys

from .common import run_command

MAX_LIBRARY_MEMORY_MB = 5.0  # for the library itself: 2% of a roboRIO 1
MEASUREMENT_SCRIPT = """
import os
def print_resident_memory():
    with open("/proc/self/statm") as file:
        print(int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)

import wpilib, wpilib.simulation as simulation
from wpimath.system.plant import DCMotor
simulation.pauseTiming()
simulation.DriverStationSim.setEnabled(True)
simulation.DriverStationSim.notifyNewData()
power_distribution = wpilib.PowerDistribution()
power_distribution_sim = simulation.PowerDistributionSim(power_distribution)
wpilib.SmartDashboard.putNumber("any", 0.0)
print_resident_memory()
import numpy
print_resident_memory()
from brownout.frc import BatteryMonitor
print_resident_memory()
battery = BatteryMonitor(power_distribution)
loads = [battery.budget.add(f"load {n}", DCMotor.krakenX60(1), stator_limit=60) for n in range(8)]
for cycle in range(7500):
    current = 120.0 if cycle // 25 % 2 else 20.0
    power_distribution_sim.setCurrent(0, current)
    simulation.RoboRioSim.setVInVoltage(12.6 - 0.02 * current)
    simulation.stepTimingAsync(0.02)
    for load in loads:
        load.limit_duty(current / 120.0, 100.0)
    battery.update()
print_resident_memory()
"""


def main():
    # The first run compiles the library, as a robot does only at its first start; the second is measured.
    for _ in range(2):
        output = run_command(
            sys.executable, "-O", "-c", MEASUREMENT_SCRIPT, env={"PYTHONDONTWRITEBYTECODE": ""}, capture=True
        )
    wpilib_mb, numpy_mb, import_mb, match_mb = map(float, output.split()[-4:])
    print(f"Python and WPILib                        {wpilib_mb:5.1f} MB")
    print(f"numpy                                    {numpy_mb - wpilib_mb:+5.1f} MB")
    print(f"import brownout.frc                      {import_mb - numpy_mb:+5.1f} MB")
    print(f"a monitor and eight loads, after a match {match_mb - import_mb:+5.1f} MB")
    if match_mb - numpy_mb > MAX_LIBRARY_MEMORY_MB:
        sys.exit(f"FAILED: the library adds more than {MAX_LIBRARY_MEMORY_MB:g} MB")
    print(f"OK: the library adds {match_mb - numpy_mb:.1f} MB, or {match_mb - wpilib_mb:.1f} MB with numpy")


if __name__ == "__main__":
    main()
