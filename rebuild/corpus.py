"""The real logs. They are other teams' data, so they are stored outside the project."""

import csv
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brownout.errors import InputError
from brownout.logs import Trace, read
from brownout.numeric import SAMPLE_PERIOD

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"
HELD_OUT_DIRECTORY = Path(__file__).with_name("without")  # parameters fitted without one team or season
# A log with a dead panel, which can score the warning but not the voltage: its team and brownout voltage.
VOLTAGE_ONLY_LOGS = {"1257-20240201.wpilog": ("1257", 6.75)}
SEASON_SCALES = np.array([[256], [8], [8]])  # stored counts for each V, A and degree; -1 is no reading


class Match(NamedTuple):
    group: str  # the unit of cross-validation: a team, or a season of the one team that has whole seasons
    brownout_voltage: float
    trace: Trace
    lag: float | None = None  # s; None if it is unknown, or if the current does not explain the voltage

    @property
    def has_brownout(self) -> bool:
        return bool((self.trace.browned_out & self.trace.enabled).any())


def add_logs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--logs",
        type=Path,
        default=DATA_DIRECTORY,
        help="the directory with traces/ and seasons/",
    )


def load_traces(directory: Path) -> list[Match]:
    """Return the logs of several teams, which fit the voltage estimator and test the risk model."""
    return [
        Match(
            row["team"],
            float(row["brownout_voltage"]),
            read(directory / "traces" / row["trace"]),
            float(row["current_lag_samples"]) * SAMPLE_PERIOD if row["steady"] == "1" else None,
        )
        for row in _read_index(directory / "traces")
    ]


def load_voltage_only_logs(directory: Path) -> list[Match]:
    return [Match(*details, read(directory / "logs" / name)) for name, details in VOLTAGE_ONLY_LOGS.items()]


def load_seasons(directory: Path) -> list[Match]:
    """Return team 3847's official matches, which train the risk model."""
    matches = []
    index = _read_index(directory / "seasons")
    for season in sorted({row["season"] for row in index}):
        with np.load(directory / "seasons" / f"3847-{season}.npz") as archive:
            for row in (row for row in index if row["season"] == season):
                counts = archive[row["name"]]
                readings = np.where(counts[:3] < 0, np.nan, counts[:3] / SEASON_SCALES)
                trace = Trace(np.arange(counts.shape[1]) * SAMPLE_PERIOD, *readings, *(counts[3:] > 0))
                matches.append(Match(season, float(row["brownout_voltage"]), trace))
    return matches


def _read_index(directory: Path) -> list[dict[str, str]]:
    path = directory / "index.csv"
    if not path.is_file():
        raise InputError(f"{path} is missing: docs/benchmarks/accuracy.md lists the data that it needs")
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
