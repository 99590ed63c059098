"""Infer from a mechanism's name what it does. `holding` checks a name against the logged current."""

import re
from enum import Enum, auto

from ...logs.mechanism_names import WORD

ELECTRONICS = (
    "compressor|pneumatic|pcm|ph|hub|robo|rio|roborio|systemcore|radio|vrm|mpm|led|light|camera|limelight|"
    "vision|coprocessor|ethernet|switch|sensor|electronic|other|channel|misc|unmanaged|unused|spare"
)
DRIVETRAIN = "drive|drivetrain|drivebase|swerve|chassis"
STEERING = "steer|steering|azimuth|turn|turning"
WHEELS = "flywheel|shooter|launcher|roller|feeder|kicker|indexer|spindexer|conveyor"
QUALIFIERS = (
    "left|right|front|back|rear|top|bottom|upper|lower|main|motor|wheel|module|train|base|tank|[fb]?[lr]|and"
)


class Role(Enum):
    NO_CONTROLLER = auto()  # no motor controller, so no limit can be set
    DRIVE = auto()
    STEER = auto()
    WHEEL = auto()  # it only spins, so less torque cannot drop it
    LOAD_BEARING = auto()  # it may hold a load against gravity


# A name has a role if one of its words matches the first pattern, and each of the others matches either.
ROLE_PATTERNS = {
    Role.NO_CONTROLLER: (ELECTRONICS, QUALIFIERS),
    Role.STEER: (STEERING, f"{QUALIFIERS}|{DRIVETRAIN}"),
    Role.DRIVE: (DRIVETRAIN, QUALIFIERS),
    Role.WHEEL: (WHEELS, QUALIFIERS),
}


def infer_role(name: str) -> Role:
    """Return LOAD_BEARING for a name with any unknown word, such as "shooter pivot" or "arm drive"."""
    words = WORD.findall(name)
    for role, (required, optional) in ROLE_PATTERNS.items():
        other_words = [word for word in words if not re.fullmatch(f"(?:{required})s?", word, re.IGNORECASE)]
        if len(other_words) < len(words) and all(
            re.fullmatch(f"(?:{optional})s?", word, re.IGNORECASE) for word in other_words
        ):
            return role
    return Role.LOAD_BEARING
