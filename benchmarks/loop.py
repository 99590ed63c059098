"""What the library costs in a robot's loop: python -m benchmarks.loop [--hours 10]

Everything that is compared is timed in alternation in one process, on WPILib's simulated hardware.
"""

import argparse
import gc
import logging
import mmap
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import chdir, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import ntcore
import numpy as np
from wpiutil import DataLogBackgroundWriter

from brownout import Dense

from . import loop_harness as harness

RUN_COUNT = 5
LOOPS_PER_HOUR = 180_000
TIME_IMPORTS = """
from time import perf_counter as now
start = now()
import numpy, wpilib
middle = now()
import brownout.frc
print(middle - start, now() - middle)
"""


def format_result(is_met, aim):
    return f"({'met' if is_met else 'NOT MET'}: {aim})"


def time_dense():
    print("Dense.forward() against W @ x + b")
    for inputs, outputs in ((2, 1), (12, 4)):
        rng = np.random.default_rng(0)
        weights, bias, x = (rng.normal(size=size) for size in ((outputs, inputs), outputs, inputs))
        layer = Dense(weights, bias)
        layer.inputs = x
        names = {"layer": layer, "W": weights, "x": x, "b": bias}
        timers = [timeit.Timer(code, globals=names) for code in ("layer.forward()", "W @ x + b")]
        runs = [[timer.timeit(2000) / 2000 for timer in timers] for _ in range(20 * RUN_COUNT)]
        layer_time, numpy_time = 1e9 * np.min(runs, axis=0)
        print(
            f"  {inputs:2} in, {outputs} out: {layer_time:4.0f} ns against {numpy_time:4.0f} ns,",
            f"{numpy_time / layer_time:.1f} times as fast",
            format_result(numpy_time >= 3 * layer_time, "at least 3"),
        )


def close_monitor(monitor):
    """Code that has stopped after an internal error is fast, and its timings mean nothing."""
    budget = monitor.budget
    faults = [monitor.predictor.fault, budget.suspended, *(text for text in budget.problems if "bug" in text)]
    if any(faults):
        sys.exit(f"An internal error invalidated the run: {faults}")
    monitor.close()


def time_each_loop(create_loop, hardware, match, clock):
    run_loop, monitor = create_loop(hardware)
    durations = []
    for index, readings in enumerate(match):
        if index % 500 == 0:  # at this speed, the server's queue would overflow between its own flushes
            ntcore.NetworkTableInstance.getDefault().flushLocal()
            time.sleep(0.001)
        hardware.step(*readings)
        start = clock()
        run_loop()
        durations.append(clock() - start)
        if monitor:  # a robot's worker thread runs in the rest of the 20 ms
            monitor.budget.wait_for_limits()
    if monitor:
        close_monitor(monitor)
    return durations


def measure_loops(factories, hardware, matches, clock=time.perf_counter_ns):
    """Return each loop's microseconds. A loop does the same work in every run, so its median is taken."""
    runs = [
        [
            [
                time_each_loop(create_loop, hardware, match, clock)
                for create_loop in (harness.create_empty_loop, *factories)
            ]
            for _ in range(RUN_COUNT)
        ]
        for match in matches
    ]
    empty, *loops = np.hstack([np.median(match, axis=0) for match in runs]) / 1000
    return [durations - empty.mean() for durations in loops]


def print_table(title, rows, ratios):
    print(f"{title:42}   mean   99.9%")
    for name, durations in rows.items():
        print(f"  {name:37} {durations.mean():6.2f} us {np.percentile(durations, 99.9):4.1f} us")
    for name, (numerator, denominator, aim) in ratios.items():
        ratio = numerator.mean() / denominator.mean()
        print(f"  {name:37} {ratio:6.2f} {format_result(ratio <= aim, f'at most {aim}')}")


def time_loops(title, hardware, matches):
    factories = (
        harness.create_textbook_loop,
        harness.create_predictor_loop,
        harness.create_monitor_loop,
        harness.create_budget_loop,
        harness.create_request_loop,
    )
    textbook, predictor, monitor, budget, requests = measure_loops(factories, hardware, matches)
    rows = {
        "textbook loop": textbook,
        "monitor": monitor,
        "  of which the predictor": predictor,
        "eight loads add": budget - monitor,
        "eight loads with limit_ calls add": requests - monitor,
    }
    ratios = {
        "monitor / textbook loop": (monitor, textbook, 2),
        "eight loads / monitor": (budget - monitor, monitor, 2),
    }
    print_table(title, rows, ratios)


def time_talons(hardware, match):
    if find_spec("phoenix6") is None:
        print("Twelve Talons: not measured, because phoenix6 is not installed")
        return
    # Phoenix's simulator writes its devices' configurations into the working directory.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory, chdir(directory):
        mechanisms = harness.create_talons()
        factories = [
            partial(create_loop, mechanisms=mechanisms)
            for create_loop in (harness.create_talon_loop, harness.create_set_control_loop)
        ]
        middle = len(match) // 2
        # Wall time includes waits for the interpreter lock, while the worker thread configures a Talon.
        for name, clock in ("wall time", time.perf_counter_ns), ("the loop's CPU time", time.thread_time_ns):
            library, commands = measure_loops(
                factories, hardware, [match[middle - 500 : middle + 500]], clock
            )
            rows = {"monitor and budget": library, "twelve set_control calls": commands}
            print_table(f"Twelve Talons, {name}", rows, {"library / set_control": (library, commands, 1)})


@contextmanager
def serve_and_log():
    """As on a robot: every value that is published is also queued for the network and for a .wpilog."""
    tables = ntcore.NetworkTableInstance.getDefault()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as output_directory:
        tables.startServer(str(Path(output_directory, "networktables.json")), "127.0.0.1", 0, 5817)
        log = DataLogBackgroundWriter(output_directory, "loop.wpilog")
        logger = tables.startEntryDataLog(log, "", "NT:")
        try:
            yield
        finally:
            tables.stopEntryDataLog(logger)
            log.stop()
            tables.stopServer()


def read_resident_megabytes():
    """WPILib's own memory included. Only Linux reports it."""
    pages = Path("/proc/self/statm")
    return int(pages.read_text().split()[1]) * mmap.PAGESIZE / 1e6 if pages.exists() else np.nan


def run_for_hours(hours, hardware, match):
    """Play one match over and over. The estimates at its end should not drift from hour to hour."""
    loop, monitor = harness.create_budget_loop(hardware)
    predictor = monitor.predictor
    gauges = {
        "Python's blocks of memory": sys.getallocatedblocks,
        "resident memory, MB": read_resident_megabytes,
        "resistance, milliohms": lambda: 1000 * predictor.resistance,
        "resting voltage, V": lambda: predictor.resting_voltage,
        "lag, ms": lambda: 1000 * predictor.lag,
        "current limit, A": lambda: predictor.current_limit,
    }
    repeat_count = max(2, round(hours * LOOPS_PER_HOUR / len(match)))
    samples = np.zeros((repeat_count, len(gauges)))
    collections = []
    gc.collect()
    gc.callbacks.append(lambda phase, _: phase == "start" and collections.append(phase))
    for repeat_index in range(repeat_count):
        for readings in match:
            hardware.step(*readings)
            loop()
        samples[repeat_index] = [gauge() for gauge in gauges.values()]
    gc.callbacks.pop()
    close_monitor(monitor)

    tenth = max(1, repeat_count // 10)  # the first is left out: the robot is still learning
    second, last = samples[tenth : 2 * tenth].mean(axis=0), samples[-tenth:].mean(axis=0)
    print(f"{f'{hours:g} simulated hours with eight loads':37} second tenth last tenth")
    for name, early, late in zip(gauges, second, last, strict=True):
        print(f"  {name:37} {early:10.6g} {late:10.6g} ({late / early - 1:+.2%})")
    print(f"  {'garbage collections':48} {len(collections):10} {format_result(not collections, 'none')}")


def time_import():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    runs = [
        subprocess.check_output([sys.executable, "-c", TIME_IMPORTS], env=environment).split()
        for _ in range(2 * RUN_COUNT + 1)
    ]
    base_time, library_time = (
        1000 * statistics.median(map(float, times)) for times in zip(*runs, strict=True)
    )
    print(
        f"Import: {library_time:.1f} ms after {base_time:.0f} ms for numpy and wpilib,",
        f"{library_time / base_time:.1%} more",
        format_result(library_time <= 0.1 * base_time, "at most 10%"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hours", type=float, default=10.0, help="length of the long run; 0 leaves it out")
    hours = parser.parse_args().hours
    logging.getLogger("brownout").setLevel(logging.ERROR)  # the matches' own alerts

    source, matches = harness.load_matches()
    hardware = harness.Hardware()
    print(f"Python {sys.version.split()[0]}, numpy {np.__version__}, on {source}")
    time_dense()
    time_loops("One loop", hardware, matches)
    with serve_and_log():
        time_loops("With the NetworkTables server and a log", hardware, matches)
    if hours > 0:
        run_for_hours(hours, hardware, matches[0])
    time_import()
    time_talons(hardware, matches[0])


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # Phoenix's simulator can abort the interpreter's shutdown, even with no library loaded
