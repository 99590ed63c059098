"""Fit your robot's initial weights, lag, margin and brownout risk to its logs."""

from __future__ import annotations

import argparse
import sys
from math import exp
from pathlib import Path
from typing import TYPE_CHECKING

from ..battery.model_file import FORMAT
from ..battery.predictor import Predictor
from ..errors import InputError
from ..files import write_atomically
from ._options import add_read_options, add_replay_options, get_read_options, validate_replay_options

if TYPE_CHECKING:
    from ..analysis.model_fit import CrossValidationResult, LogEstimate
    from ..battery.model_file import InitialParameters


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="one robot's logs, or directories of them")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("model.json"),
        metavar="FILE.json",
        help="default: model.json",
    )
    add_replay_options(parser, include_model=False)
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ..analysis.model_fit import cross_validate, estimate_logs, fit_model
    from ..report.output_paths import collect_log_paths, validate_output_option
    from ..report.terminal import print_lines

    validate_replay_options(args)
    log_paths, errors = collect_log_paths(args.paths)
    validate_output_option(args.output, "-o", (".json",), log_paths)
    if args.output.exists() and (content := args.output.read_bytes()) and FORMAT.encode() not in content:
        raise InputError(f"{args.output} exists and is not a model, so it is kept: give -o another name")

    with tqdm(log_paths, unit="log", leave=False, disable=None) as progress:  # None: only on a terminal
        estimates, log_errors = estimate_logs(progress, args.brownout_voltage, **get_read_options(args))
    errors += log_errors
    if not estimates:
        print_lines((f"brownout: {error}" for error in errors[:-1]), sys.stderr)
        raise InputError(errors[-1] if errors else "those paths contain no robot log")

    model, validation = fit_model(estimates), cross_validate(estimates)
    with write_atomically(args.output) as temporary_path:
        temporary_path.write_text(model.as_json(), encoding="utf-8")
    print_lines((f"Left out: {error}" for error in errors), sys.stderr)
    conclusions = [format_validation(validation), format_calibration(model)]
    print_lines([*format_model(model, estimates), *conclusions, f"Wrote {args.output}"])


def format_model(model: InitialParameters, estimates: list[LogEstimate]) -> list[str]:
    """Return the lines of a table that compares `model` with the default parameters."""
    fitted, default = Predictor(model=model), Predictor()
    usable_count = sum(estimate.loaded_sample_count > 0 for estimate in estimates)
    brownout_count = sum(estimate.brownout_count for estimate in estimates)
    return [
        f"Logs with a usable current: {usable_count}. Brownouts: {brownout_count}.",
        f"{'':12}{'yours':>8}{'default':>9}",
        f"{'Resistance':12}{fitted.resistance * 1e3:8.1f}{default.resistance * 1e3:9.1f} milliohms, rested",
        f"{'Panel lag':12}{fitted.lag * 1e3:8.0f}{default.lag * 1e3:9.0f} ms",
        f"{'Margin':12}{fitted.dip_margin:8.2f}{default.dip_margin:9.2f} V",
        f"{'First risk':12}{exp(model.first_risk_offset):8.2f}{1:9.2f} times the odds of a first brownout",
        f"{'Repeat risk':12}{exp(model.repeat_risk_offset):8.2f}{1:9.2f} times those of another",
    ]


def format_calibration(model: InitialParameters) -> str:
    offsets = model.first_risk_offset, model.repeat_risk_offset
    if not any(offsets):
        return "The risk is unchanged: no factor predicted the brownouts of held-out logs better."
    line = "Each risk factor other than 1 predicted the brownouts of held-out logs better than the default."
    return f"{line} A factor under 1 also makes the warning later and rarer." if min(offsets) < 0.0 else line


def format_validation(result: CrossValidationResult | None) -> str:
    if result is None:
        return "Not checked against the default: that takes two logs with a usable current."
    detail = (
        f"on held-out logs its error is {result.fitted_error:.3f} V against {result.default_error:.3f} V, "
        f"and lower in {result.improved_count} of {result.log_count}."
    )
    if result.is_better:
        return f"It beats the default: {detail}"
    if result.is_worse:
        return f"It is worse than the default: {detail} Fit more logs, all of one robot, before you use it."
    return f"It does not beat the default by enough to matter: {detail}"
