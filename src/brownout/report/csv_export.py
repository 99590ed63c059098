"""Write the table of matches as a CSV."""

import csv
import re
from pathlib import Path

from ..analysis.match import Match
from .formatting import COLUMNS, format_date, replace_unprintable

TEXT_HEADERS = ["Log", "Match", "Played", "Battery", "Verdict"]
# A spreadsheet evaluates a cell that begins with - = + or @. In many locales a semicolon begins a cell too.
FORMULA_PATTERN = re.compile(r'(^|;)(?=[ "]*[-=+@])')


def is_exported_csv(path: Path) -> bool:
    """Return whether `write_csv` wrote `path`, even if it was saved again with another delimiter."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return "".join(filter(str.isalpha, file.readline(200))).startswith("".join(TEXT_HEADERS))


def escape_formula(text: str) -> str:
    return FORMULA_PATTERN.sub(r"\1'", replace_unprintable(text))


def write_csv(matches: list[Match], path: Path) -> None:
    # Excel decodes UTF-8 only if the file has a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        headers = [f"{column.title} ({column.unit})" if column.unit else column.title for column in COLUMNS]
        writer.writerow([*TEXT_HEADERS, *headers, "Brownout voltage (V)", "Evidence"])
        for match in matches:
            verdict = match.findings[0].verdict
            texts = [match.file_label, match.name, format_date(match), match.battery or "", verdict]
            values = [
                *(column.format_value(match) for column in COLUMNS),
                f"{match.metrics.brownout_voltage:g}",
            ]
            evidence = " ".join(finding.evidence for finding in match.findings)
            writer.writerow([*map(escape_formula, texts), *values, escape_formula(evidence)])
