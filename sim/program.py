"""Runs any robot program in stepped time, with no window and no network.

WPILib's simulated hardware belongs to the whole process, so a process can run one program.
"""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from hal.simulation import getProgramStarted
from ntcore import NetworkTableInstance
from wpilib.simulation import DriverStationSim, pauseTiming, restartTiming, stepTimingAsync


@contextmanager
def start_program(create_robot: Callable[[], Any]) -> Iterator[Any]:
    """Start the robot on a thread of its own, disabled. Each `stepTiming(0.02)` then runs one loop.

    An exception in the robot is raised again here.
    """
    pauseTiming()
    restartTiming()
    NetworkTableInstance.getDefault().startLocal()  # opens no port
    DriverStationSim.setDsAttached(True)
    DriverStationSim.notifyNewData()
    robot = create_robot()
    stopped = threading.Event()

    def run_competition() -> None:
        try:
            robot.startCompetition()
        finally:
            robot.endCompetition()  # or stepTiming() would block on a robot that has crashed
            stopped.set()

    with ThreadPoolExecutor(1) as pool:
        program = pool.submit(run_competition)
        try:
            while not getProgramStarted():
                if stopped.wait(0.002):
                    program.result()
            yield robot
        finally:
            robot.endCompetition()
            stepTimingAsync(1.0)  # a MagicRobot checks for the end at its next loop
        program.result()


@contextmanager
def capture_console() -> Iterator[None]:
    """Redirect file descriptors 1 and 2, which WPILib's C++ writes to. An exception gets their last lines."""
    saved_descriptors = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with tempfile.TemporaryFile("w+", errors="replace") as console:
        for descriptor in saved_descriptors:
            os.dup2(console.fileno(), descriptor)
        try:
            yield
        except Exception as error:
            sys.stdout.flush()
            console.seek(0)
            error.add_note(f"The robot's console:\n{console.read()[-2000:]}")
            raise
        finally:
            sys.stdout.flush()
            for descriptor, original in saved_descriptors.items():
                os.dup2(original, descriptor)
                os.close(original)
