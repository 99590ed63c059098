"""`python -m sim`: play a simulated match, print a summary, and save a plot and the robot's log."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from brownout.analysis.replay import replay_trace
from brownout.errors import InputError
from brownout.files import validate_output_path, write_atomically
from brownout.simulation.battery import BATTERY_PRESETS
from brownout.simulation.panel import PANEL_PRESETS

from .match import play_match
from .program import capture_console

DEFAULT_OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "sim-output"

SUMMARY_TEMPLATE = """\
{title}
  Brownouts         {brownouts}
  Lowest voltage    {min_voltage:.2f} V (the brownout threshold is {brownout_voltage:.2f} V)
  Prediction error  {rms_error:.2f} V RMS
  Resistance        {milliohms:.1f} milliohms, as the robot estimated it
  Warning           on for {warning_seconds:.1f} s
  Power budget      limited a load for {limited_seconds:.1f} s
  Main breaker      {breaker}
  Result            {distance:.0f} m driven and {shots} balls shot, on {charge_used:.1f} Ah
  Plot              {plot}
  Log               {log}"""


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m sim", description="Play a simulated match, with no window."
    )
    parser.add_argument("--battery", choices=BATTERY_PRESETS, default="worn", help="default: %(default)s")
    parser.add_argument(
        "--panel", choices=PANEL_PRESETS, default="pdh", help="REV's PDH (default) or CTRE's PDP"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same match")
    parser.add_argument("--no-budget", action="store_true", help="disable the power budget")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument(
        "--output",
        type=Path,
        default=DEFAULT_OUTPUT_DIRECTORY,
        metavar="DIRECTORY",
        help="default: sim-output",
    )
    options = parser.parse_args()
    try:
        metrics = run_match(options)
    except (InputError, OSError) as error:
        sys.exit(f"sim: {error}")

    print(json.dumps(metrics, indent=2) if options.json else _format_summary(options, metrics))


def _format_summary(options: argparse.Namespace, metrics: dict[str, Any]) -> str:
    heat = f"{metrics['breaker_heat']:.0%} of its trip heat, at the peak"
    breaker = "tripped" if metrics["breaker_tripped"] else heat
    summary = SUMMARY_TEMPLATE.format(
        **metrics, title=_format_title(options), milliohms=1000 * metrics["resistance"], breaker=breaker
    )
    if not metrics["brownouts"]:
        summary += "\nTo see brownouts, add: --battery weak --no-budget"
    return summary


def run_match(options: argparse.Namespace) -> dict[str, Any]:
    """Play the match, write its plot and log, and return its metrics."""
    name = f"{options.battery}-{options.panel}-seed{options.seed}{'-no-budget' * options.no_budget}"
    plot_path, log_path = options.output / f"{name}.png", options.output / f"{name}.wpilog"
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"--output {options.output} cannot be used as a directory: {error.strerror}"
        ) from error
    validate_output_path(plot_path)
    with write_atomically(log_path) as temporary_path, capture_console():
        match = play_match(
            options.battery, options.panel, options.seed, not options.no_budget, temporary_path
        )

    from brownout.report.plot import plot_replay  # matplotlib is slow to load, and --help needs none

    world, circuit = match.world, match.world.simulation.circuit
    result = replay_trace(match.trace, circuit.roborio.brownout_voltage)
    plot_replay(match.trace, result, plot_path, _format_title(options))
    return {
        "battery": options.battery,
        "panel": options.panel,
        "seed": options.seed,
        "budget": not options.no_budget,
        "brownouts": circuit.roborio.brownout_count,
        "min_voltage": circuit.roborio.min_voltage,
        "brownout_voltage": circuit.roborio.brownout_voltage,
        "rms_error": result.rms_error,
        "resistance": match.resistance,
        "warning_seconds": match.warning_duration,
        "limited_seconds": match.limited_duration,
        "breaker_heat": circuit.breaker.peak_heat,
        "breaker_tripped": circuit.breaker.tripped,
        "distance": world.chassis.distance,
        "shots": world.flywheel.shot_count,
        "charge_used": circuit.battery.charge_used,
        "plot": str(plot_path),
        "log": str(log_path),
    }


def _format_title(options: argparse.Namespace) -> str:
    budget = "off" if options.no_budget else "on"
    return f"Simulated match: {options.battery} battery, budget {budget}, seed {options.seed}"


if __name__ == "__main__":
    try:
        try:
            main()
        finally:
            sys.stdout.flush()  # also after --help, which raises SystemExit
    except BrokenPipeError:  # the reader has exited, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
