"""Statistics of the Kalman filter's normalized innovations: measurement errors in standard deviations."""

INNOVATION_CLIP = 3.0  # standard deviations: a larger innovation has the influence of one this size

NOISE_AVERAGING_WINDOWS = 150.0  # windows of driving over which the noise scale is averaged
MIN_NOISE_SCALE, MAX_NOISE_SCALE = 0.2, 4.0  # multiples of the configured measurement variance
MISMATCH_NOISE_SCALE = 2.0  # above this, the model has fitted badly for a long time,
MISMATCH_AVERAGING_WINDOWS = 40.0  # and a shorter average detects the recovery sooner

# A change in the battery is CHANGE_RUN_LENGTH innovations of one sign, each beyond CHANGE_THRESHOLD,
# with none between them that is under RUN_RESET_THRESHOLD in that direction.
CHANGE_THRESHOLD, RUN_RESET_THRESHOLD, CHANGE_RUN_LENGTH = 1.2, 0.3, 3


class NoiseEstimator:
    """Scales the configured measurement variance to this robot's."""

    def __init__(self) -> None:
        self.noise_scale = 1.0
        # Whether the current fails to explain the voltage, as with a slow panel or a missing channel.
        self.model_mismatch = False

    def update(self, clipped_innovation: float) -> None:
        window_count = MISMATCH_AVERAGING_WINDOWS if self.model_mismatch else NOISE_AVERAGING_WINDOWS
        scale = self.noise_scale * (1.0 + (clipped_innovation * clipped_innovation - 1.0) / window_count)
        if MIN_NOISE_SCALE < scale < MAX_NOISE_SCALE:
            self.noise_scale, self.model_mismatch = scale, scale > MISMATCH_NOISE_SCALE


class ChangeDetector:
    """A run test: detects consecutive innovations of one sign."""

    def __init__(self) -> None:
        self.parameters_before_run: list[float] = []
        self._sign = self._run_length = 0

    def cancel_run(self) -> None:
        self._run_length = 0

    def detect_change(self, normalized_innovation: float, parameters: "memoryview[float]") -> bool:
        """Return whether this innovation completes a run."""
        if normalized_innovation * self._sign < RUN_RESET_THRESHOLD:
            self._run_length = 0
        if -CHANGE_THRESHOLD < normalized_innovation < CHANGE_THRESHOLD:
            return False
        if not self._run_length:
            self._sign = 1 if normalized_innovation > 0.0 else -1
            self.parameters_before_run = list(parameters)
        self._run_length = (self._run_length + 1) % CHANGE_RUN_LENGTH
        return not self._run_length
