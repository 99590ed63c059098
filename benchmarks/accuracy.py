"""Score the voltage prediction and its peers on real logs: `python -m benchmarks.accuracy`.

The peers are other projects' battery models. They are stored with the logs, in referee/peers.py.
"""

import argparse
import runpy
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from brownout import Predictor
from brownout.analysis.evaluation import (
    EvaluationWindows,
    build_evaluation_windows,
    compute_rms,
    shift_samples,
)
from brownout.analysis.replay import compute_prediction_errors, iter_readings
from brownout.battery.parameters import load_parameters
from brownout.errors import InputError
from brownout.numeric import SAMPLE_PERIOD, FloatArray
from rebuild.corpus import HELD_OUT_DIRECTORY, Match, add_logs_option, load_traces
from rebuild.estimator_fit import HEAVY_CURRENT, MIN_HEAVY_WINDOW_COUNT, WINDOW_STRIDE

from .scoring import print_table

Log = tuple[Match, EvaluationWindows]


def compute_our_errors(match: Match, windows: EvaluationWindows, held_out: bool) -> FloatArray:
    parameters = load_parameters(HELD_OUT_DIRECTORY / f"{match.group}.json" if held_out else None)
    predictor = Predictor(match.brownout_voltage, parameters=parameters)
    return compute_prediction_errors(predictor, iter_readings(match.trace), windows)


def compute_peer_errors(match: Match, windows: EvaluationWindows, peer: type, aligned: bool) -> FloatArray:
    """With `aligned`, the peer's voltage is delayed by the log's true lag, which we have to estimate."""
    current, voltage = fill_gaps(match.trace.current), fill_gaps(match.trace.voltage)
    if aligned:
        voltage = shift_samples(voltage, -match.lag / SAMPLE_PERIOD)
    return compute_prediction_errors(peer(), zip(current.tolist(), voltage.tolist(), strict=True), windows)


def fill_gaps(values: FloatArray) -> FloatArray:
    """Replace each NaN with the previous reading, or with the first if there is none."""
    is_finite = np.isfinite(values)
    return values[np.maximum.accumulate(np.where(is_finite, np.arange(len(values)), is_finite.argmax()))]


def score_model(logs: Sequence[Log], compute_errors: Callable[..., FloatArray]) -> dict[str, float]:
    """Return the mean of the teams' RMS errors, over all loads and over heavy ones, and each team's own."""
    errors = np.concatenate([compute_errors(*log) for log in logs])
    teams = np.concatenate([np.full(len(windows.current), match.group) for match, windows in logs])
    is_heavy = np.concatenate([windows.current >= HEAVY_CURRENT for _, windows in logs])
    by_team = {team: compute_rms(errors[teams == team]) for team in dict.fromkeys(teams.tolist())}
    heavy_masks = [(teams == team) & is_heavy for team in by_team]
    heavy = [compute_rms(errors[mask]) for mask in heavy_masks if mask.sum() >= MIN_HEAVY_WINDOW_COUNT]
    return {"all": np.mean(list(by_team.values())), "heavy": np.mean(heavy), **by_team}


def select_best(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {column: min(row[column] for row in rows) for column in rows[0]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add_logs_option(parser)
    directory = parser.parse_args().logs
    try:
        matches = [match for match in load_traces(directory) if match.lag is not None]
    except InputError as error:
        raise SystemExit(str(error)) from None
    logs = [(match, build_evaluation_windows(match.trace, match.lag, WINDOW_STRIDE)) for match in matches]
    peers = runpy.run_path(str(directory / "referee" / "peers.py"))["PEERS"]

    as_logged, aligned = (
        {
            peer.__name__: score_model(logs, partial(compute_peer_errors, peer=peer, aligned=aligned))
            for peer in peers
        }
        for aligned in (False, True)
    )
    best = {
        "Best peer": select_best(list(as_logged.values())),
        "Best peer, voltage delayed by the true lag": select_best(list(aligned.values())),
    }
    brownout_rows = {
        "Brownout, as shipped": score_model(logs, partial(compute_our_errors, held_out=False)),
        "Brownout, team left out": score_model(logs, partial(compute_our_errors, held_out=True)),
    }
    print_table("RMS error, V. The best peer is chosen for each column", as_logged | best | brownout_rows)
    for our_name, our_row in brownout_rows.items():
        ratios = {
            name: {column: row[column] / our_row[column] for column in row} for name, row in best.items()
        }
        print_table(f"Error as a multiple of: {our_name}", ratios)


if __name__ == "__main__":
    main()
