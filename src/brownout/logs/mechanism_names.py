"""Derive a mechanism's name, such as "Shooter Pivot", from the name of one of its motors' signals."""

import re
from functools import lru_cache

from .signal_names import NAME_CACHE_SIZE

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")  # splits camelCase, and drops digits and punctuation
CONTEXT_WORDS = """
    nt smart dashboard smartdashboard shuffleboard live window ungrouped advantage kit real replay outputs
    inputs input robot container telemetry log logger energy subsystem subsystems io data m phoenix urcl
    current currents amps amp a supply stator torque output draw meas measured act actual pdp pdh get
"""  # where the signal was logged, and what it measures
MOTOR_WORDS = """
    motor motors talon fx fxs srx spark max flex neo kraken falcon can id leader follower master slave
    main primary secondary left right front back rear top bottom upper lower l r fl fr bl br lf lb rf rb rl rr
"""  # which of the mechanism's motors it is
IGNORED_WORDS = frozenset((CONTEXT_WORDS + MOTOR_WORDS).split())
DRIVETRAIN_WORDS = frozenset(
    ("drive", "drivetrain", "drivebase", "swerve", "module", "modules", "chassis", "dt")
)
STEER_WORDS = frozenset(("turn", "turning", "steer", "steering", "azimuth", "angle", "rotation"))


@lru_cache(NAME_CACHE_SIZE)
def derive_mechanism_name(signal_name: str) -> str | None:
    """Return a name that the motors of one mechanism share, or None if `signal_name` gives only a device."""
    words = dict.fromkeys(word.lower() for word in WORD.findall(signal_name))
    words = dict.fromkeys(word for word in words if word not in IGNORED_WORDS)
    if not words:
        return None
    if next(iter(words)) in DRIVETRAIN_WORDS | {"steer"}:  # but "Intake/DriveCurrent" is the intake's
        return "Drive" if STEER_WORDS.isdisjoint(words) else "Steer"
    return " ".join(word.capitalize() for word in words)
