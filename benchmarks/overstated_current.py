"""Score IMPLAUSIBLE_CURRENT on real logs: `python -m benchmarks.overstated_current`.

Each log is replayed as recorded. Some are replayed again with their current divided by a simulated duty
cycle, which gives the stator current.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np

from brownout.analysis.replay import Replay, replay_trace
from brownout.battery.constants import MIN_LOAD_CURRENT
from brownout.battery.current_limit import MIN_TRUSTED_RESISTANCE
from brownout.battery.status import IMPLAUSIBLE_CURRENT, NOT_LEARNED
from brownout.errors import InputError
from brownout.numeric import SAMPLE_PERIOD
from rebuild.corpus import Match, add_logs_option, load_seasons, load_traces

SUPPLY_CURRENTS, DUTY_CYCLES = (10.0, 160.0), (0.9, 0.35)  # A: the heaviest loads come at low speed
MATCH_STRIDE = 8  # one match in this many is replayed with stator current


def measure_overstated_current(match: Match, control: Replay) -> tuple[float, float]:
    """Return the enabled time until the flag, and the median ratio of `current_limit` to `control`'s."""
    trace = match.trace
    stator_current = trace.current / np.interp(trace.current, SUPPLY_CURRENTS, DUTY_CYCLES)
    replay = replay_trace(replace(trace, current=stator_current), match.brownout_voltage)
    has_flagged = np.maximum.accumulate(replay.status & IMPLAUSIBLE_CURRENT > 0)
    delay = np.count_nonzero(trace.enabled & ~has_flagged) * SAMPLE_PERIOD if has_flagged[-1] else np.inf
    return delay, np.median((replay.current_limit / control.current_limit)[trace.enabled])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.overstated_current", description=__doc__)
    add_logs_option(parser)
    directory = parser.parse_args().logs
    try:
        matches = load_seasons(directory) + load_traces(directory)
    except InputError as error:
        raise SystemExit(str(error)) from None

    flagged_counts, loaded_resistances, results = Counter[str](), [], []
    for index, match in enumerate(matches):
        replay = replay_trace(match.trace, match.brownout_voltage)
        if (replay.status & IMPLAUSIBLE_CURRENT).any():
            flagged_counts[match.group] += 1
            continue
        is_loaded = (match.trace.current > MIN_LOAD_CURRENT) & (replay.status & NOT_LEARNED == 0)
        loaded_resistances.append(replay.resistance[is_loaded])
        if index % MATCH_STRIDE == 0 and is_loaded.any():
            results.append(measure_overstated_current(match, replay))

    low_fraction = np.mean(np.concatenate(loaded_resistances) < MIN_TRUSTED_RESISTANCE)
    delays, limit_ratios = np.transpose(results)
    median_delay, long_delay, max_delay = np.quantile(delays, [0.5, 0.9, 1.0], method="higher")
    print(f"Flagged as recorded, of {len(matches)} logs: {dict(flagged_counts)}")
    print(f"The others read under {MIN_TRUSTED_RESISTANCE} ohm in {low_fraction:.2%} of their loaded time")
    print(f"With simulated stator current, {np.isfinite(delays).sum()} of {len(delays)} logs are flagged")
    print(f"  enabled time: median {median_delay:.1f} s, 90% {long_delay:.1f} s, maximum {max_delay:.1f} s")
    print(f"  median current_limit over that of the recorded log: at most {limit_ratios.max():.2f}")


if __name__ == "__main__":
    main()
