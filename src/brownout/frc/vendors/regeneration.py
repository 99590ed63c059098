"""Tell whether a motor draws or returns power, when its controller reports a current with no sign."""

from __future__ import annotations

# Above MOTORING_DROP_RATIO * I * R + MOTORING_MARGIN, the motor must turn in the direction of its voltage.
MOTORING_DROP_RATIO = 1.5  # allows for a hot winding and the wiring
MOTORING_MARGIN = 1.0  # V
BACK_EMF_TOLERANCE = 0.25  # of the motor voltage: a NEO's and a NEO Vortex's constants differ by 0.16
MAX_MISMATCH_COUNT = 15  # consecutive loops: about three times the latency of the hall sensor's velocity
MAX_KV_RATIO = 2.5  # a NEO 550 turns 1.9 times as fast as a NEO. A larger mismatch is an encoder fault


class RegenerationDetector:
    """A motor regenerates while its back EMF exceeds its voltage. The encoder is checked against both."""

    def __init__(self, resistance: float, kv: float) -> None:
        self.is_regenerating = self.encoder_failed = False
        self.speed_correction = 1.0  # the assumed motor's Kv over the real one's
        self._resistance, self._kv = resistance, kv  # ohms, rad/s per volt
        self._mismatch_count = 0

    def update(self, motor_voltage: float, current: float, speed: float) -> None:
        """`current` is the magnitude of the output current. `speed` is in rad/s, and may be 0.1 s late."""
        voltage, drop = abs(motor_voltage), current * self._resistance
        speed_along_voltage = speed if motor_voltage >= 0 else -speed
        back_emf = speed_along_voltage * self.speed_correction / self._kv
        if voltage > MOTORING_DROP_RATIO * drop + MOTORING_MARGIN:
            self._check_encoder(back_emf / voltage, drop / voltage)
        else:
            self._mismatch_count = 0
        self.is_regenerating = back_emf > voltage

    def _check_encoder(self, back_emf_fraction: float, drop_fraction: float) -> None:
        """Both arguments are fractions of the motor voltage. With a working encoder, they add up to 1."""
        if abs(back_emf_fraction - 1) <= drop_fraction + BACK_EMF_TOLERANCE:
            self._mismatch_count, self.encoder_failed = 0, False
            return
        self._mismatch_count += 1
        if self._mismatch_count >= MAX_MISMATCH_COUNT:
            self._mismatch_count = 0
            kv_ratio = back_emf_fraction / (1 - drop_fraction) / self.speed_correction
            self.encoder_failed = not 1 / MAX_KV_RATIO < kv_ratio < MAX_KV_RATIO
            if not self.encoder_failed:
                self.speed_correction = 1 / kv_ratio
