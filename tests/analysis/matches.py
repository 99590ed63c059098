"""Build Match objects with chosen metrics, without a replay for each."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from tests.synthetic_logs import analyze_match, build_trace


@cache
def analyze_healthy_match():
    return analyze_match(build_trace())


def build_match(path="q1.dslog", battery=None, milliohms=22, start_voltage=12.6, **match_fields):
    metrics = replace(
        analyze_healthy_match().metrics,
        resistance=milliohms and milliohms / 1000,
        start_voltage=start_voltage,
    )
    return replace(analyze_healthy_match(), path=Path(path), battery=battery, metrics=metrics, **match_fields)


def get_verdicts(match):
    return [finding.verdict for finding in match.findings]
