"""Generate the configuration lines that set the recommended limits."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from ..analysis.limits import MechanismLimit

MAX_NAME_WORDS = 6
COMMENT_MARKERS = {"Java": "//", "Python": "#"}
CTRE_TEMPLATES = {
    "Java": (
        "{config}.CurrentLimits.SupplyCurrentLimit = {limit};",
        "{config}.CurrentLimits.SupplyCurrentLimitEnable = true;",
    ),
    "Python": (
        "{config}.current_limits.supply_current_limit = {limit}",
        "{config}.current_limits.supply_current_limit_enable = True",
    ),
}
REV_TEMPLATES = {
    "Java": "{config}.smartCurrentLimit({limit});",
    "Python": "{config}.smartCurrentLimit({limit})",
}
CTRE_HEADER = (
    "Phoenix 6. Edit the TalonFXConfiguration that you already apply to each motor, followers",
    "included: a new one would reset the stator limit. Keep any limit of yours that is lower.",
    "Leave the supply current lower limit (40 A after 1 s, by default): it can only reduce the current.",
)
REV_HEADER = (
    "REVLib. Edit the SparkMaxConfig or SparkFlexConfig that you already pass to each configure().",
    "A Spark has only a stator limit, so these are a separate estimate. Keep any limit that is lower.",
)


class CodeSample(NamedTuple):
    vendor: str  # CTRE or REV
    language: str  # Java or Python
    lines: list[str]


def generate_code(limits: Sequence[MechanismLimit]) -> list[CodeSample]:
    """Return a sample for each vendor and language, or none if no limit needs to change."""
    if not any(limit.is_needed for limit in limits):
        return []
    return [
        CodeSample(vendor, language, list(generate_lines(limits, language)))
        for vendor, generate_lines in (("CTRE", generate_ctre_lines), ("REV", generate_rev_lines))
        for language in COMMENT_MARKERS
    ]


def generate_ctre_lines(limits: Sequence[MechanismLimit], language: str) -> Iterator[str]:
    yield from (f"{COMMENT_MARKERS[language]} {line}" for line in CTRE_HEADER)
    for limit, config in zip(limits, build_variable_names(limits, language), strict=True):
        if limit.is_needed:
            for template in CTRE_TEMPLATES[language]:
                yield template.format(config=config, limit=limit.supply_limit)


def generate_rev_lines(limits: Sequence[MechanismLimit], language: str) -> Iterator[str]:
    marker = COMMENT_MARKERS[language]
    yield from (f"{marker} {line}" for line in REV_HEADER)
    for limit, config in zip(limits, build_variable_names(limits, language), strict=True):
        if limit.smart_current_limit is not None:
            yield REV_TEMPLATES[language].format(config=config, limit=limit.smart_current_limit)
        elif limit.is_needed and limit.may_hold_load:
            yield f"{marker} {config}: keep its limit. If it holds a load, a lower one could drop it."
        elif limit.is_needed:
            yield f"{marker} {config}: keep its limit."


def build_variable_names(limits: Sequence[MechanismLimit], language: str) -> list[str]:
    """Return a distinct identifier for each mechanism. No other text from a file or log goes into code."""
    names: list[str] = []
    for limit in limits:
        ascii_name = normalize("NFKD", limit.name).encode("ascii", "ignore").decode()
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", ascii_name)[:MAX_NAME_WORDS]
        if not words or words[0].isdigit():
            words.insert(0, "mechanism")
        name = "_".join([*words, "config"]).lower()
        if language == "Java":  # an underscore stays between two numbers
            name = re.sub(r"_([a-z])|(?<=[a-z])_", lambda match: (match[1] or "").upper(), name)
        names.append(f"{name}{len(names) + 1}" if name in names else name)
    return names
