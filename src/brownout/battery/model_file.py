"""One robot's initial parameters, and the versioned JSON file in which `brownout fit` stores them."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..numeric import SAMPLE_PERIOD
from .brownout_detector import MAX_DIP_MARGIN
from .constants import MAX_DELAY_SAMPLES

if TYPE_CHECKING:
    from os import PathLike

    from .parameters import EstimatorConfig

FORMAT, VERSION = "brownout-model", 2
MAX_FILE_SIZE = 100_000  # bytes; a real file has under 1000

# The stored keys never change. This maps each to the field of EstimatorConfig that it sets, in layer order.
WEIGHT_FIELDS = {
    "amps": "current_weight",
    "celsius": "temperature_weight",
    "knee": "saturation_weight",
    "worked_amps": "interaction_weight",
    "recent_volts": "voltage_ema_weight",
    "slow_amps": "current_ema_weight",
}
# The valid range of each stored value. Those of the weights are several times the widest in real logs.
WEIGHT_RANGES = {
    "amps": (-0.2, 0.0),  # V per A
    "celsius": (-0.2, 0.2),  # V per degree
    "knee": (-5.0, 0.0),  # V
    "worked_amps": (-0.002, 0.002),  # V per A per A
    "recent_volts": (-0.9, 0.9),  # V per V
    "slow_amps": (-0.1, 0.1),  # V per A
}
RANGES = {"lag": (0.0, MAX_DELAY_SAMPLES * SAMPLE_PERIOD), "margin": (0.0, MAX_DIP_MARGIN)}  # s, V
MAX_RISK_OFFSET = 3.0  # log odds: a factor of 20
RISK_OFFSET_RANGES = dict.fromkeys(  # since version 2
    ("first_risk_offset", "repeat_risk_offset"), (-MAX_RISK_OFFSET, MAX_RISK_OFFSET)
)


class InitialParameters(NamedTuple):
    """The contents of a model file, under their stored keys."""

    weights: dict[str, float]  # of the voltage layer
    lag: float  # s
    margin: float  # V
    first_risk_offset: float = 0.0  # added to the log odds of a first brownout
    repeat_risk_offset: float = 0.0  # and of a repeat

    def apply_to(self, config: EstimatorConfig) -> EstimatorConfig:
        """Return `config` with this robot's weights and current delay."""
        fields = {field: self.weights[key] for key, field in WEIGHT_FIELDS.items()}
        return config._replace(**fields, current_delay=self.lag)

    def as_json(self) -> str:
        import json  # deferred, to keep the library's import time low

        return json.dumps({"format": FORMAT, "version": VERSION, **self._asdict()}, indent=2) + "\n"


def load_model(path: str | PathLike[str]) -> InitialParameters:
    """Read a model file. Raises InputError, a ValueError, that names the file and the cause."""
    import json
    from pathlib import Path

    try:
        with Path(path).open("rb") as file:
            return _parse_model(json.loads(file.read(MAX_FILE_SIZE)))
    except OSError as error:
        cause = f"cannot be read ({error.strerror}). On a robot, give its full path in the deploy directory"
    except InputError as error:
        cause = str(error)
    except (ValueError, RecursionError) as error:
        cause = f"is damaged, or is not a model file ({error}). Create it again with `brownout fit`"
    raise InputError(f"{path} {cause}")


def _parse_model(stored: Any) -> InitialParameters:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f'it has no "format": "{FORMAT}"')
    version = _read_numbers(stored, {"version": (1, inf)})["version"]
    if version > VERSION:
        raise InputError(
            f"has format version {version:g}, and this library reads up to {VERSION}: update the library"
        )
    values = _read_numbers(stored, RANGES | RISK_OFFSET_RANGES if version >= 2 else RANGES)
    return InitialParameters(_read_numbers(stored.get("weights"), WEIGHT_RANGES), **values)


def _read_numbers(stored: Any, ranges: dict[str, tuple[float, float]]) -> dict[str, float]:
    for key, (minimum, maximum) in ranges.items():
        value: Any = stored.get(key) if isinstance(stored, dict) else None
        if type(value) not in (int, float) or not minimum <= value <= maximum:
            raise ValueError(f'"{key}" must be a number from {minimum:g} to {maximum:g}, not {value!r:.40}')
    return {key: stored[key] for key in ranges}
