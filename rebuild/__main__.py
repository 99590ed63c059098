"""Fit the parameters that ship in the package, and a set without each team and each season."""

import argparse
import json
from pathlib import Path
from typing import Any

from brownout.battery import parameters
from brownout.battery.parameters import EstimatorConfig
from brownout.errors import InputError
from brownout.files import write_atomically

from .corpus import HELD_OUT_DIRECTORY, Match, add_logs_option, load_seasons, load_traces
from .risk_fit import collect_examples, fit_risk_model

SHIPPED_PATH = Path(parameters.__file__).with_name("weights.json")
SIGNIFICANT_DIGITS = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m rebuild", description=__doc__)
    add_logs_option(parser)
    parser.add_argument("--only", choices=["voltage", "risk"], help="leave the other part unchanged")
    args = parser.parse_args()
    try:
        if args.only != "risk":
            rebuild_voltage(load_traces(args.logs))
        if args.only != "voltage":
            rebuild_risk(load_seasons(args.logs))
    except InputError as error:
        raise SystemExit(str(error)) from None


def rebuild_voltage(matches: list[Match]) -> None:
    from .estimator_fit import fit_estimator_config  # only this part needs scipy

    for team in [None, *sorted({match.group for match in matches})]:
        config = fit_estimator_config([match for match in matches if match.group != team])
        save_part(team, "voltage", config._asdict())


def rebuild_risk(matches: list[Match]) -> None:
    examples = collect_examples(matches, EstimatorConfig(**json.loads(SHIPPED_PATH.read_bytes())["voltage"]))
    seasons = {match.group for match in matches if match.has_brownout}
    for season in [None, *sorted(seasons)]:
        save_part(season, "risk", fit_risk_model(examples, season)._asdict())


def save_part(held_out_group: str | None, part: str, values: dict[str, Any]) -> None:
    path = SHIPPED_PATH if held_out_group is None else HELD_OUT_DIRECTORY / f"{held_out_group}.json"
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    stored[part] = json.loads(
        json.dumps(values), parse_float=lambda text: float(f"{float(text):.{SIGNIFICANT_DIGITS}g}")
    )
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(stored, separators=(",", ":")) + "\n")
    print(f"{part}: {path.name}", flush=True)


if __name__ == "__main__":
    main()
