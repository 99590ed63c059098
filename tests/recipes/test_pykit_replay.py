"""recipes/pykit_replay.py on the real PyKit: record a simulated match in one process, replay it in another.

PyKit's logger is a singleton, so this file is also the script that those processes run.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from brownout.battery.constants import WINDOW_SIZE

pytest.importorskip("pykit", reason="needs robotpy-pykit, which exists only for RobotPy 2026")

ROOT = Path(__file__).resolve().parents[2]
LOOP_COUNT = 1500
DRIVE_MOTOR_COUNT, DRIVE_DEMAND = 4, 70.0  # A per motor


def run_robot(mode, directory):
    """Run a LoggedRobot's own loop. Write the limits that reached the hardware to `mode`.json."""
    import ntcore
    from pykit.inputs.loggablepowerdistribution import LoggedPowerDistribution
    from pykit.loggedrobot import LoggedRobot
    from pykit.logger import Logger
    from pykit.wpilog.wpilogreader import WPILOGReader
    from pykit.wpilog.wpilogwriter import WPILOGWriter
    from wpilib import simulation

    from brownout import compat
    from brownout.simulation import BatterySimulation
    from recipes.pykit_replay import LoggedBattery

    applied_limits = []

    class Robot(LoggedRobot):
        def robotInit(self):
            self.useTiming, self.loop_index, self.drive_current = False, 0, 0.0
            if mode == "replay":
                Logger.setReplaySource(WPILOGReader(str(directory / "record.wpilog")))
            Logger.addDataReciever(WPILOGWriter(str(directory / f"{mode}.wpilog")))
            Logger.start()
            self.battery = LoggedBattery()
            self.battery.monitor.budget.add(
                "drive",
                compat.create_dc_motor("krakenX60"),
                DRIVE_MOTOR_COUNT,
                stator_limit=120,
                supply_limit=DRIVE_DEMAND,
                set_limits=lambda supply, _stator: applied_limits.append(supply),
                get_supply_current=lambda: self.drive_current,
            )
            if mode == "record":
                self.simulation = BatterySimulation(
                    "weak", LoggedPowerDistribution.getInstance().distribution
                )
                self.simulation.add_load(lambda: DRIVE_MOTOR_COUNT * self.drive_current)
                self.simulation.add_load(lambda: 250.0 * (self.loop_index % 400 > 390))  # an unmanaged stall

        def robotPeriodic(self):
            self.battery.update()
            assert self.battery.monitor.budget.wait_for_limits(30)
            self.loop_index += 1
            if mode == "record":
                self.step_match()

        def step_match(self):
            if self.loop_index > LOOP_COUNT:
                Logger.end()
                raise SystemExit
            enabled = self.loop_index > 25
            simulation.DriverStationSim.setDsAttached(True)
            simulation.DriverStationSim.setEnabled(enabled)
            simulation.DriverStationSim.notifyNewData()
            demand = DRIVE_DEMAND if self.loop_index // 40 % 2 else 5.0
            self.drive_current = min([demand, *applied_limits[-1:]]) * enabled
            self.simulation.update(0.02)
            simulation.stepTimingAsync(0.02)

    ntcore.NetworkTableInstance.getDefault().startLocal()  # so that the robot starts no server
    simulation.pauseTiming()
    simulation.stepTimingAsync(0.02)
    robot = Robot()
    with suppress(SystemExit):
        robot.startCompetition()
    robot.battery.monitor.close()
    (directory / f"{mode}.json").write_text(json.dumps(applied_limits))


def read_outputs(path, prefix):
    """Return {name: [(timestamp, raw value), ...]} for the recipe's outputs."""
    from wpiutil.log import DataLogReader

    names, outputs = {}, {}
    for record in DataLogReader(str(path)):
        if record.isStart():
            names[record.getStartData().entry] = record.getStartData().name
        elif not record.isControl() and (name := names[record.getEntry()]).startswith(prefix):
            outputs.setdefault(name.removeprefix(prefix), []).append((record.getTimestamp(), record.getRaw()))
    return outputs


def test_pykit_replay_gives_identical_outputs_and_sets_no_limits(tmp_path):
    # PyKit writes a file for AdvantageScope in the temporary directory.
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)}
    for mode in ("record", "replay"):
        result = subprocess.run(
            [sys.executable, "-P", __file__, mode],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stdout + result.stderr

    recorded = read_outputs(tmp_path / "record.wpilog", "/RealOutputs/Battery/")
    replayed = read_outputs(tmp_path / "replay.wpilog", "/ReplayOutputs/Battery/")
    # PyKit logs only changes. With a constant current, the prediction changes once per window.
    assert len(recorded["PredictedVoltage"]) > LOOP_COUNT / WINDOW_SIZE
    assert len(recorded["Brownouts"]) > 2 and len(recorded["Limits/drive"]) > 2
    recorded_inputs = read_outputs(tmp_path / "record.wpilog", "/Battery/")
    last_timestamp = recorded_inputs["timestamp"][-1][0]  # PyKit's reader drops a log's last cycle
    assert replayed == {
        name: [record for record in records if record[0] < last_timestamp]
        for name, records in recorded.items()
    }
    assert min(json.loads((tmp_path / "record.json").read_text())) < DRIVE_DEMAND
    assert json.loads((tmp_path / "replay.json").read_text()) == []


if __name__ == "__main__":
    run_robot(sys.argv[1], Path.cwd())
