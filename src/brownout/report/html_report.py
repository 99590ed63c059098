"""Render the report as one HTML file that makes no network request.

The markup is in `templates/`, where Jinja2 escapes every value. The style sheet and scripts are in `assets/`.
"""

import base64
import hashlib
from collections import Counter
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from .. import __version__
from ..analysis.battery_health import Advice, Battery
from ..analysis.diagnosis.findings import Verdict, pluralize
from ..analysis.diagnosis.thresholds import MAX_HEALTHY_RESISTANCE, MIN_HEALTHY_RESISTANCE
from ..analysis.match import Match
from ..analysis.season import Season
from . import formatting, html_tables, limit_text
from .limit_code import generate_code
from .timeline import build_timeline

PLOTLY_SCRIPT = files("plotly") / "package_data" / "plotly.min.js"  # its Python API is not loaded
ASSET_DIRECTORY = files(__package__) / "assets"
SCRIPT_NAMES = ("series.js", "charts.js", "viewer.js", "page.js")
COLUMN_RANKS = {"Brownouts": -2, "Lowest voltage": -1}  # these two first, since a phone shows no more
# CSS classes. Any other verdict is "bad".
VERDICT_SEVERITIES = {
    Verdict.HEALTHY: "good",
    Verdict.INSUFFICIENT_DATA: "neutral",
    Verdict.LOG_STOPPED: "warn",
}
ADVICE_SEVERITIES = {
    Advice.RETIRE: "bad",
    Advice.WATCH: "warn",
    Advice.KEEP: "good",
    Advice.UNKNOWN: "neutral",
}


def write_html_report(season: Season, batteries: list[Battery], path: Path) -> None:
    primary_set = set(season.primary_matches)
    template = create_environment().get_template("report.html")
    stream = template.stream(
        season=season,
        batteries=batteries,
        primary_matches=season.primary_matches,
        other_matches=[match for match in season.matches if match not in primary_set],
        anchors=assign_anchors(season.matches),
        resistance_range=get_resistance_range(batteries),
    )
    with path.open("wb") as file:
        stream.dump(file, encoding="utf-8", errors="replace")
        for script in read_scripts():  # not in the template, which would copy and encode 5 MB
            file.writelines([b"\n<script>", script, b"</script>"])
        file.write(b"\n</html>\n")


def assign_anchors(matches: list[Match]) -> dict[Match, str]:
    """Return each match's element id: its identifier, with a suffix if an earlier match has the same one."""
    anchors, counts = {}, Counter[str]()
    for match in matches:
        identifier = match.identifier
        counts[identifier] += 1
        anchors[match] = identifier if counts[identifier] == 1 else f"{identifier}-{counts[identifier]}"
    return anchors


def get_resistance_range(batteries: list[Battery]) -> tuple[float, float]:
    """Return the axis range in ohms that all trend charts share."""
    resistances = [point.resistance for battery in batteries for point in battery.trend]
    return min([MIN_HEALTHY_RESISTANCE, *resistances]), max([MAX_HEALTHY_RESISTANCE, *resistances])


def get_severity(verdict: Verdict, match: Match) -> str:
    if verdict == Verdict.INSUFFICIENT_DATA and match.metrics.brownouts:
        return "warn"
    return VERDICT_SEVERITIES.get(verdict, "bad")


def format_number(value: float | None, decimals: int = 0, scale: float = 1.0) -> str:
    """Return `value` times `scale`, or "" if `value` is None."""
    return "" if value is None else f"{value * scale:.{decimals}f}"


@cache
def read_scripts() -> list[bytes]:
    """Return plotly.js and the page's own script, with the LF line endings that a browser hashes."""
    own_script = "\n".join((ASSET_DIRECTORY / name).read_text(encoding="utf-8") for name in SCRIPT_NAMES)
    return [PLOTLY_SCRIPT.read_bytes(), own_script.encode()]


@cache
def create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=format_number, pluralize=pluralize, date=formatting.format_date)
    environment.filters.update(limit_cells=limit_text.format_limit_cells)
    environment.globals.update(
        version=__version__,
        style_sheet=Markup((ASSET_DIRECTORY / "page.css").read_text(encoding="utf-8")),
        script_hashes=[base64.b64encode(hashlib.sha256(each).digest()).decode() for each in read_scripts()],
        columns=sorted(formatting.COLUMNS, key=lambda column: COLUMN_RANKS.get(column.title, 0)),
        healthy_range=(MIN_HEALTHY_RESISTANCE, MAX_HEALTHY_RESISTANCE),
        advice_severities=ADVICE_SEVERITIES,
        formatting=formatting,
        html_tables=html_tables,
        limit_text=limit_text,
        generate_code=generate_code,
        build_timeline=build_timeline,
        get_severity=get_severity,
    )
    return environment
