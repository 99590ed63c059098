"""Explore the layer that the robot runs: boundary, heater, zero-bias or penguins."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import validate_output_path
from ._options import SIGNAL_OPTIONS, add_read_options

IMAGE_SUFFIXES = (".png", ".svg", ".pdf")
COMMAND_ATTRIBUTES = ("run", "create_lesson", "name", "save", "json")  # parsed, but not a lesson's options
MAX_FAILED_SENSOR_FRACTION = 0.5  # of the enabled samples: above it, none of the log's current is used


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_output_options(parser)  # so that they also work before the lesson's name
    subparsers = parser.add_subparsers(dest="name", required=True)

    def add_lesson(name: str, create_lesson: Callable[..., Any], summary: str) -> Callable[..., object]:
        # Each option's `dest` is a parameter of `create_lesson`. An omitted option keeps its default.
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        subparser.set_defaults(create_lesson=create_lesson)
        _add_output_options(subparser)
        return subparser.add_argument

    temperature = _make_number_parser(-50, 100)
    seed = _make_number_parser(0, 2**32 - 1, int)
    number = _make_number_parser(-1000, 1000)
    voltage = _make_number_parser(1, 12)
    current = _make_number_parser(0, 2000)
    step_count = _make_number_parser(0, 1000, int)
    length = _make_number_parser(1, 1000)

    add = add_lesson("boundary", _create_boundary, "Move the decision boundary between safe and brownout.")
    add("--weights", type=number, nargs=2, metavar=("PER_AMP", "PER_DEGREE"), help="the two weights")
    add("--bias", type=number, metavar="VOLTS", help="the bias")
    add("--brownout-voltage", type=voltage, metavar="VOLTS", help="the roboRIO's brownout threshold")
    add("--amps", type=current, help="the current to predict for")
    add("--temperature", type=temperature, metavar="C", help="the temperature to predict for")
    add("--learn", action="store_true", help="fit the weights and the bias to the samples")
    add("--log", type=Path, metavar="FILE", help="your robot's log, instead of a simulated match")
    subparsers.choices["boundary"].argument_default = None
    add_read_options(subparsers.choices["boundary"])

    add = add_lesson("heater", _create_heater, "Remove a neuron's weight, bias or ReLU, then train it.")
    add("--temperature", type=temperature, metavar="C", help="the room's temperature")
    add("--no-weight", dest="use_weight", action="store_false", help="set the weight to 0")
    add("--no-bias", dest="use_bias", action="store_false", help="remove the bias")
    add("--no-gate", dest="use_relu", action="store_false", help="remove the ReLU activation")
    add("--learn", action="store_true", help="fit the weight and the bias to samples")
    add("--no-warm-up", dest="warm_up", action="store_false", help="train with the ReLU from the first step")
    add("--seed", type=seed, metavar="N", help="selects the samples and the initial parameters")

    add = add_lesson("zero-bias", _create_zero_bias, "See what a layer cannot do with no bias.")
    add("--weights", type=number, nargs=4, metavar=("W11", "W12", "W21", "W22"), help="W, row by row")
    add("--input", type=number, nargs=2, metavar=("X1", "X2"), help="x")
    add("--with-bias", dest="use_bias", action="store_true", help="add a bias")

    add = add_lesson("penguins", _create_penguins, "Train a softmax layer to classify three species.")
    add("--rows", dest="train_count", type=int, metavar="N", help="training samples, 3 to 240 (default: 12)")
    add("--seed", type=seed, metavar="N", help="selects the training set and the test set")
    add("--steps", dest="step_count", type=step_count, metavar="N", help="training steps")
    add("--method", choices=("softmax", "no-bias", "nearest-average"), help="the classifier to show")
    add("--bird", type=length, nargs=2, metavar=("BILL", "FLIPPER"), help="lengths to classify, in mm")


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--save", type=Path, metavar="FILE.png", help="save an image; no window")
    parser.add_argument("--json", action="store_true", help="print the results; no window")


def run(args: argparse.Namespace) -> None:
    options = {name: value for name, value in vars(args).items() if name not in COMMAND_ATTRIBUTES}
    if args.save:
        validate_output_path(args.save, [options["log"]] if "log" in options else [])
        if args.save.suffix.lower() not in IMAGE_SUFFIXES:
            raise InputError(
                f"cannot save {args.save}: its suffix must be one of {', '.join(IMAGE_SUFFIXES)}"
            )
    lesson = args.create_lesson(**options)
    results = lesson.compute_results()  # first, so that an invalid option fails before a window opens
    if args.save or not args.json:
        from ..lessons.windows import render_lesson

        render_lesson(lesson, args.save)
    if args.json:
        print(json.dumps({"lesson": args.name, **_round_floats(results)}, indent=2))


def _create_boundary(log: Path | None = None, learn: bool = False, **options: Any) -> object:
    from ..lessons.boundary import BoundaryLesson

    signal_options = {name: options.pop(name) for name in SIGNAL_OPTIONS}
    if learn and ("weights" in options or "bias" in options):
        raise InputError("--learn fits the weights and the bias: omit --weights and --bias")
    if any(signal_options.values()) and not log:
        raise InputError("selecting a signal requires --log FILE. To predict for a current, use --amps")
    _unpack_option(options, "weights", "current_weight", "temperature_weight")
    if "amps" in options:  # not `dest="current"`, which is the --current signal option
        options["current"] = options.pop("amps")
    lesson = BoundaryLesson(**(_read_boundary_log(log, signal_options) if log else {}) | options)
    if learn:
        lesson.fit_parameters()
    return lesson


def _read_boundary_log(path: Path, signal_options: dict[str, Any]) -> dict[str, Any]:
    """Return the log's `brownout_voltage` and its enabled `samples`, with the current's delay removed."""
    import numpy as np

    from ..analysis.evaluation import shift_samples
    from ..analysis.replay import replay_trace
    from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE
    from ..battery.status import UNTRUSTED_CURRENT
    from ..lessons.boundary_data import select_log_samples
    from ..logs import read
    from ..numeric import SAMPLE_PERIOD

    trace = read(path, **signal_options)
    brownout_voltage = trace.brownout_voltage or DEFAULT_BROWNOUT_VOLTAGE
    outputs = replay_trace(trace, brownout_voltage)
    if not trace.enabled.any():
        raise InputError(f"the robot was never enabled in {trace.name}: choose the log of a match")
    current = shift_samples(trace.current, outputs.lag / SAMPLE_PERIOD)
    sensor_failed = outputs.status & UNTRUSTED_CURRENT != 0
    # Fault detection takes time, so a sensor flagged for most of the match had probably failed for all of it.
    always_failed = sensor_failed[trace.enabled].mean() > MAX_FAILED_SENSOR_FRACTION
    current[sensor_failed | always_failed | ~trace.enabled] = np.nan
    samples = select_log_samples(trace.name, current, trace.temperature, trace.voltage, trace.browned_out)
    for notice in trace.notices:
        print(f"{trace.name}: {notice}", file=sys.stderr)
    return {"samples": samples, "brownout_voltage": brownout_voltage}


def _create_heater(learn: bool = False, **options: Any) -> object:
    from ..lessons.heater import HeaterLesson

    lesson = HeaterLesson(**options)
    if learn:
        lesson.fit_parameters()
    return lesson


def _create_zero_bias(**options: Any) -> object:
    from ..lessons.zero_bias import ZeroBiasLesson

    _unpack_option(options, "weights", "w11", "w12", "w21", "w22")
    _unpack_option(options, "input", "x1", "x2")
    return ZeroBiasLesson(**options)


def _create_penguins(**options: Any) -> object:
    from ..lessons.penguins import PenguinLesson

    _unpack_option(options, "bird", "bill_length", "flipper_length")
    return PenguinLesson(**options)


def _unpack_option(options: dict[str, Any], option_name: str, *field_names: str) -> None:
    """Replace the list `options[option_name]`, if present, with one entry for each of `field_names`."""
    if option_name in options:
        options.update(zip(field_names, options.pop(option_name), strict=True))


def _make_number_parser(
    minimum: int, maximum: int, number_type: type[float] = float
) -> Callable[[str], float]:
    def parse_number(text: str) -> float:
        try:
            if minimum <= number_type(text) <= maximum:
                return number_type(text)
        except ValueError:
            pass
        expected = "an integer" if number_type is int else "a number"
        raise argparse.ArgumentTypeError(f"must be {expected} from {minimum} to {maximum}, not {text!r}")

    return parse_number


def _round_floats(value: Any) -> Any:
    """Round every float in `value` to 12 significant digits, so that 9.565000000000001 prints as 9.565."""
    return json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.12g}") + 0)
