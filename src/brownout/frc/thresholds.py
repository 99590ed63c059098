"""Keep the predictor's brownout and recovery voltages equal to the robot controller's."""

from __future__ import annotations

from math import isclose, nan
from typing import TYPE_CHECKING

from .. import compat
from ..numeric import to_float

if TYPE_CHECKING:
    from ..battery.predictor import Predictor

MIN_SETTING, MAX_SETTING = 4.0, 12.0  # V: a roboRIO reboots at 4.5, and a battery rests at 12


class BrownoutThresholds:
    """A roboRIO's setting is read and followed. Systemcore's cannot be read, so it is recorded when set."""

    def __init__(self, predictor: Predictor, follows_controller: bool) -> None:
        self._predictor = predictor
        self._follows_controller = follows_controller
        self.last_setting = nan  # V: the last argument of `follow_controller`
        self._is_systemcore = compat.IS_2027
        self._checks_simulator = self._is_systemcore and not compat.is_real_robot()
        if self._is_systemcore:  # its simulator's default gap, which is also the minimum
            predictor.recovery_voltage = predictor.brownout_voltage + compat.MIN_RECOVERY_GAP

    def follow_controller(self, setting: float) -> None:
        """Apply the controller's `setting` if it is valid. It is 0 on Systemcore and some roboRIOs."""
        self.last_setting = setting
        if self._follows_controller and MIN_SETTING <= setting <= MAX_SETTING:
            self._predictor.brownout_voltage = setting

    def set_voltages(self, brownout_voltage: float, recovery_voltage: float | None) -> None:
        """Configure the controller, then the predictor. Invalid values change neither."""
        brownout = to_float(brownout_voltage)
        recovery = (
            brownout + compat.MIN_RECOVERY_GAP if recovery_voltage is None else to_float(recovery_voltage)
        )
        if not (MIN_SETTING <= brownout <= MAX_SETTING and brownout < recovery):
            raise ValueError(
                f"brownout_voltage must be {MIN_SETTING:g} to {MAX_SETTING:g} volts, and recovery_voltage "
                f"higher or None, not {brownout_voltage!r} and {recovery_voltage!r}"
            )
        compat.set_brownout_voltages(brownout, recovery)
        self._follows_controller = True
        self._predictor.brownout_voltage = brownout
        self._predictor.recovery_voltage = recovery if self._is_systemcore else None

    def differs_from_simulator(self) -> bool:
        """Return whether the team's code set Systemcore's voltages directly. Only a simulation can tell."""
        if not (self._checks_simulator and self._follows_controller):
            return False
        brownout, recovery = compat.get_simulated_brownout_voltages()
        return not (
            isclose(brownout, self._predictor.brownout_voltage, abs_tol=0.005)
            and isclose(recovery, self._predictor.recovery_voltage or 0.0, abs_tol=0.005)
        )
