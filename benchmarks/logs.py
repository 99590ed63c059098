"""Time the log readers and the commands that use them: python -m benchmarks.logs [DIRECTORY]

DIRECTORY holds real logs (default: ../shared/logs). Without it, synthetic logs replace them.
The jobs of each comparison are interleaved in one process, and the least CPU time of each counts.
Needs the `bench` dependency group.
"""

import argparse
import io
import sys
import tempfile
import time
import tracemalloc
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from dslogparser import DSLogParser

from brownout import Predictor, cli, compat
from brownout.analysis.replay import iter_readings
from brownout.logs import find_logs, read, read_logs
from tests.logs import writers

ROOT = Path(__file__).resolve().parents[1]
SUFFIXES = ".dslog", ".wpilog", ".csv"
MATCH_DURATION = 160.0  # s
MAX_REAL_LOG_COUNT = 4  # of each format, which keeps the benchmark short
OTHER_SIGNAL_COUNT = 8  # in a synthetic .wpilog or CSV, beside those that the reader needs
MAX_REPORT_RATIO, MAX_LIMITS_RATIO, MAX_GROWTH_RATIO = 3, 2, 12
GROWTH_FACTOR = 10


def time_interleaved(repeat_count, *jobs):
    """Return the least CPU time of each job, in seconds."""
    durations = np.empty((repeat_count, len(jobs)))
    for repeat, index in np.ndindex(durations.shape):
        start = time.process_time()
        jobs[index]()
        durations[repeat, index] = time.process_time() - start
    return durations.min(axis=0)


def repeat_job(job, count):
    for _ in range(count):
        job()


def measure_peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def format_ratio(ratio, max_ratio):
    return f"{ratio:4.1f} times ({'met' if ratio <= max_ratio else 'NOT MET'}: at most {max_ratio})"


def write_synthetic_log(directory, suffix, duration=MATCH_DURATION, seed=0):
    enabled, voltage, current = writers.simulate_match(seed, duration)
    path = directory / f"synthetic-{duration:.0f}-{seed}{suffix}"
    if suffix == ".dslog":
        blocks = {total: writers.encode_rev_block([total / 4] * 4) for total in set(current)}
        statuses = np.where(enabled, writers.TELEOP, writers.DISABLED).tolist()
        path.write_bytes(
            writers.encode_dslog(
                map(writers.encode_dslog_record, voltage, map(blocks.get, current), statuses)
            )
        )
        return path
    generator = np.random.default_rng(seed)
    columns = {"BatteryVoltage": voltage, "TotalCurrent": current, "Enabled": enabled}
    columns |= {f"Other{index}": generator.random(len(voltage)) for index in range(OTHER_SIGNAL_COUNT)}
    if suffix == ".wpilog":
        path.write_bytes(writers.encode_wpilog({name: values.tolist() for name, values in columns.items()}))
    else:
        table = np.column_stack([np.arange(len(voltage)) / 50, *columns.values()])
        np.savetxt(path, table, "%.3f", ",", header=",".join(["time", *columns]), comments="")
    return path


def run_command(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        exit_status = cli.main(list(map(str, arguments)))
    if exit_status:
        sys.exit(errors.getvalue())


def run_report(paths, directory):
    run_command("report", *paths, "-o", directory / "report.html")


def run_predictor(logs):
    for readings in logs:
        update = Predictor().update
        for reading in readings:
            update(*reading)


def read_all(paths):
    return list(read_logs(paths, lambda path, error: None))


def read_with_dslogparser(path):
    parser = DSLogParser(path)
    for _ in parser.read_records():
        pass
    parser.close()


def iterate_with_wpilib(path):
    """Do the least that a program can with WPILib's reader: get each record's entry id."""
    module = import_module("wpilog" if compat.IS_2027 else "wpiutil.log")
    get_entry = compat.get_attribute(module.DataLogRecord, "getEntry")
    for record in module.DataLogReader(str(path)):
        get_entry(record)


def compare_reader(paths, peer_name, read_with_peer):
    peer_duration, duration = time_interleaved(
        2, lambda: list(map(read_with_peer, paths)), lambda: [dict(read(path).channels) for path in paths]
    )
    size = sum(path.stat().st_size for path in paths)
    print(
        f"  {len(paths)} {paths[0].suffix}, {size / 1e6:.1f} MB: {duration * 1e3:.1f} ms, against",
        f"{peer_duration * 1e3:.0f} ms for {peer_name}: {peer_duration / duration:.1f} times as fast",
    )


def compare_report(label, paths, directory):
    logs = [list(iter_readings(trace)) for trace in read_all(paths)]
    jobs = partial(run_predictor, logs), partial(read_all, paths), partial(run_report, paths, directory)
    predictor_duration, read_duration, report_duration = time_interleaved(5, *jobs)
    print(
        f"  {label:20} {report_duration:.3f} s against {predictor_duration:.3f} s:",
        f"{format_ratio(report_duration / predictor_duration, MAX_REPORT_RATIO)}.",
        f"Reading takes {read_duration / predictor_duration:.1f} times",
    )


def compare_limits(label, paths, directory):
    jobs = partial(run_report, paths, directory), partial(run_command, "limits", *paths, "--json")
    report_duration, limits_duration = time_interleaved(2, *jobs)
    print(
        f"  {label:20} {limits_duration:.3f} s against {report_duration:.3f} s:",
        format_ratio(limits_duration / report_duration, MAX_LIMITS_RATIO),
    )


def compare_growth(label, small_job, large_job, traces_memory=False):
    """Repeat `small_job`: the least time of a shorter job is biased low on a CPU whose speed varies."""
    total_duration, large_duration = time_interleaved(
        3, partial(repeat_job, small_job, GROWTH_FACTOR), large_job
    )
    ratio = large_duration / (total_duration / GROWTH_FACTOR)
    line = f"  {label:20} {large_duration:.3f} s: {format_ratio(ratio, MAX_GROWTH_RATIO)}"
    if traces_memory:  # which makes the predictor much slower, so it is only for the readers
        small_memory, large_memory = measure_peak_memory(small_job), measure_peak_memory(large_job)
        line += f". Memory: {large_memory / 1e6:.1f} MB, {large_memory / small_memory:.1f} times"
    print(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "logs", nargs="?", type=Path, default=ROOT.parent / "shared/logs", metavar="DIRECTORY"
    )
    log_directory = parser.parse_args().logs
    real_paths = (
        [trace.paths[0] for trace in read_all(find_logs([log_directory]))] if log_directory.exists() else []
    )
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        real, synthetic = {}, {}
        for suffix in SUFFIXES:
            real[suffix] = [path for path in real_paths if path.suffix.lower() == suffix][:MAX_REAL_LOG_COUNT]
            synthetic[suffix] = [write_synthetic_log(directory, suffix, seed=seed) for seed in range(3)]

        print("Reading, against other readers")
        # dslogparser reads only version 3.
        if version_3_paths := [path for path in real_paths if path.read_bytes().startswith(b"\0\0\0\3")]:
            compare_reader(version_3_paths[:1], "dslogparser", read_with_dslogparser)
        compare_reader(real[".wpilog"] or synthetic[".wpilog"], "WPILib's getEntry()", iterate_with_wpilib)

        print("A report, against the predictor alone")
        for origin, paths_by_suffix in (("real", real), ("synthetic", synthetic)):
            for suffix, paths in paths_by_suffix.items():
                if paths:
                    compare_report(f"{len(paths)} {origin} {suffix}", paths, directory)

        print("`limits`, against a report")
        limits_paths = real[".dslog"] or synthetic[".dslog"]
        compare_limits(f"{len(limits_paths)} .dslog", limits_paths, directory)

        print("Ten times the input, with synthetic logs")
        long_paths = {
            suffix: write_synthetic_log(directory, suffix, GROWTH_FACTOR * MATCH_DURATION)
            for suffix in SUFFIXES
        }
        for suffix, path in long_paths.items():
            compare_growth(
                f"read a {suffix}",
                partial(read, synthetic[suffix][0]),
                partial(read, path),
                traces_memory=True,
            )
        many_paths = [write_synthetic_log(directory, ".dslog", seed=seed) for seed in range(GROWTH_FACTOR**2)]
        report_one = partial(run_report, many_paths[:1], directory)
        compare_growth(
            "report, longer log", report_one, partial(run_report, [long_paths[".dslog"]], directory)
        )
        report_ten = partial(run_report, many_paths[:GROWTH_FACTOR], directory)
        compare_growth("report, 10 logs", report_one, report_ten)
        compare_growth("report, 100 logs", report_ten, partial(run_report, many_paths, directory))


if __name__ == "__main__":
    main()
