"""Read back the files that the commands write."""

import csv
from pathlib import Path

from wpiutil.log import DataLogReader


def read_csv_rows(path="table.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def snapshot_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def read_topics(path):
    names, values = {}, {}
    reader = DataLogReader(str(path))
    for record in reader:
        if record.isStart():
            start = record.getStartData()
            names[start.entry] = start.name
        elif not record.isControl():
            value = record.getBoolean() if record.getSize() == 1 else record.getDouble()
            values.setdefault(names[record.getEntry()], {})[record.getTimestamp()] = value
    return values
