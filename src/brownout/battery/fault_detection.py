"""Detect a failed, slow or implausible current sensor, and a loose connection, once for each window."""

from itertools import pairwise

from .constants import MIN_LOAD_CURRENT, NOMINAL_VOLTAGE, WINDOW_DURATION
from .sample_buffer import BUFFER_SIZE, LOOKBACK_SIZE
from .voltage_model import LoadLine

CURRENT_DEADBAND = 2.5  # A: a failed or idle panel may still toggle by one 2 A step
# A voltage step is the response to this current, which no working sensor misses. A sum of motor currents
# does miss the unmeasured loads, which reach about 40 A.
VOLTAGE_STEP_CURRENT = 70.0  # A
FAILURE_STEP_COUNT = 3  # steps in one reading with no response in the other
STUCK_TIMEOUT = 1.5  # s: some working panels refresh only once a second
SETTLING_TIME = 1.2  # s: a voltage that is steady for this long after one step means the battery changed
STEP_TIMEOUT = 3.0  # s: that one step then no longer counts against the sensor
CURRENT_STEP = 15.0  # A
MIN_STEP_RESPONSE = 0.003  # V for each A of such a step
MIN_SAG_RATIO, MAX_SAG_RATIO = 0.3, 2.0  # of the expected sag

SLOW_REFRESH_SAMPLES = 7  # 0.14 s; a PDH refreshes every 3 or 4 samples
SLOW_CHANGE_COUNT = 5  # steps in the reading at least that far apart
MIN_VARIATION_RATIO = 2.5  # the voltage's total variation over its largest step; a step load has 1 or 2

MIN_PLAUSIBLE_RESISTANCE = 0.0105  # ohm: a new battery alone has about 0.012, before cables and breaker
SAG_TOLERANCE = 0.2  # V
# The sag missing at each window's peak adds to a score, in V, that decays in the others. No one window
# can reach IMPLAUSIBLE_SCORE. Of 435 real matches, only those of two events with a faulty current do.
MAX_SCORE_STEP, IMPLAUSIBLE_SCORE, PLAUSIBLE_SCORE, MAX_SCORE, SCORE_DECAY = 1.0, 1.5, 0.2, 2.5, 0.97

LOAD_CHANGE = 10.0  # A
BASELINE_WARMUP_TIME = 2.0  # s under load before a rise counts
BASELINE_GAIN = WINDOW_DURATION / 20.0  # 20 s under load: discharge is slower, and a loose bolt faster
MAX_DISCHARGE_RISE = 0.0002  # ohm in one loaded window: faster than a battery near the end of its charge
# Of the baseline. Under a steady load the filter attributes only about 2/3 of a step to the resistance.
SET_RESISTANCE_RATIO, CLEAR_RESISTANCE_RATIO = 1.3, 1.15
LOOSE_DEBOUNCE_TIME = 0.9  # s
HEALTHY_RESISTANCE = 0.023  # ohm: a robot under this is as good as most, whatever its baseline


class CurrentSensorCheck:
    """Cross-checks the current with the voltage: a step in either must appear in the other."""

    def __init__(self) -> None:
        self.current_changed = False  # in the last window
        self.peak_current = 0.0  # A, in that window
        self.window_valid = True  # whether the estimator may use that window
        self.sensor_failed = False
        self._reference_current: float | None = None  # A at the last change
        self._reference_voltage = 0.0  # V at the last change or voltage step
        self._voltage_step_count = 0  # since the current last changed
        self._current_step_count = 0  # consecutive, with no voltage response
        self._unchanged_duration = self._time_since_voltage_step = self._wrong_sag_duration = 0.0

    @property
    def stuck(self) -> bool:
        return self._unchanged_duration > STUCK_TIMEOUT

    def update(
        self,
        currents: list[float],
        voltages: list[float],
        buffered_voltages: list[float],
        load_line: LoadLine,
    ) -> None:
        """`currents` and `voltages` are the window. `buffered_voltages` also covers the current's delay."""
        if self._reference_current is None:
            self._reference_current, self._reference_voltage = currents[0], voltages[0]
        reference = self._reference_current
        ordered = sorted(currents)  # faster than min() and max()
        self.peak_current = ordered[-1]
        self.current_changed = (
            ordered[-1] - reference > CURRENT_DEADBAND or reference - ordered[0] > CURRENT_DEADBAND
        )
        if self.current_changed:
            self._reference_current, self._reference_voltage = currents[-1], voltages[-1]
            self._check_changed_current(
                max(ordered[-1], reference) - min(ordered[0], reference), buffered_voltages
            )
        else:
            self._check_constant_current(reference, min(voltages), max(voltages), load_line)

    def _check_changed_current(self, current_range: float, voltages: list[float]) -> None:
        if current_range > CURRENT_STEP:
            ordered = sorted(voltages)
            has_response = ordered[-1] - ordered[0] >= MIN_STEP_RESPONSE * current_range
            self._current_step_count = 0 if has_response else self._current_step_count + 1
        self._voltage_step_count, self._unchanged_duration, self._wrong_sag_duration = 0, 0.0, 0.0
        self.window_valid = not self._current_step_count
        self.sensor_failed = self._current_step_count >= FAILURE_STEP_COUNT

    def _check_constant_current(
        self, current: float, min_voltage: float, max_voltage: float, load_line: LoadLine
    ) -> None:
        self._unchanged_duration += WINDOW_DURATION
        voltage_step = load_line.compute_voltage_drop(VOLTAGE_STEP_CURRENT)
        self._count_voltage_steps(min_voltage, max_voltage, voltage_step)
        step_count = self._voltage_step_count

        # No change in the battery explains a heavy load with no sag, or a deep sag with no load.
        expected_sag, no_load_voltage = load_line.compute_voltage_drop(current), load_line.no_load_voltage
        sag_too_small = (
            expected_sag > voltage_step
            and max(no_load_voltage, NOMINAL_VOLTAGE) - min_voltage < MIN_SAG_RATIO * expected_sag
        )
        sag_too_large = (
            step_count > 0 and no_load_voltage - max_voltage > MAX_SAG_RATIO * expected_sag + voltage_step
        )
        self._wrong_sag_duration = (
            self._wrong_sag_duration + WINDOW_DURATION if sag_too_small or sag_too_large else 0.0
        )
        misses_steps = step_count >= FAILURE_STEP_COUNT and self.stuck
        self.sensor_failed = self.sensor_failed or misses_steps or self._wrong_sag_duration > STUCK_TIMEOUT
        is_settled = step_count == 0 or (step_count == 1 and self._time_since_voltage_step > SETTLING_TIME)
        self.window_valid = is_settled and not self._wrong_sag_duration and not self._current_step_count

    def _count_voltage_steps(self, min_voltage: float, max_voltage: float, step: float) -> None:
        self._time_since_voltage_step += WINDOW_DURATION
        has_fallen = self._reference_voltage - min_voltage > step
        if has_fallen or max_voltage - self._reference_voltage > step:
            self._reference_voltage = min_voltage if has_fallen else max_voltage
            self._voltage_step_count += 1
            self._time_since_voltage_step = 0.0
        elif self._voltage_step_count == 1 and self._time_since_voltage_step > STEP_TIMEOUT:
            self._voltage_step_count = 0


class RefreshRateCheck:
    """Detects a sensor that repeats each reading for SLOW_REFRESH_SAMPLES or more while the load varies."""

    def __init__(self) -> None:
        self.is_slow = False
        self._slow_change_count = 0

    def update(self, currents: list[float], voltages: list[float]) -> int | None:
        """Both lists are the whole buffer. Return the index of the window's last change, if it has one."""
        for index in range(BUFFER_SIZE - 1, LOOKBACK_SIZE - 1, -1):
            if change := abs(currents[index] - currents[index - 1]):
                if len(set(currents[index - SLOW_REFRESH_SAMPLES : index])) > 1:
                    self.is_slow, self._slow_change_count = False, 0
                elif change > CURRENT_STEP:
                    self._count_change(voltages[index - LOOKBACK_SIZE : index + 1])
                return index
        return None

    def _count_change(self, voltages: list[float]) -> None:
        """A load that really changed in one step moved the voltage in one step too, and is no evidence."""
        steps = [abs(after - before) for before, after in pairwise(voltages)]
        count = self._slow_change_count + (1 if sum(steps) > MIN_VARIATION_RATIO * max(steps) else -1)
        self._slow_change_count = count = min(max(count, 0), 2 * SLOW_CHANGE_COUNT)
        self.is_slow = count > 0 if self.is_slow else count >= SLOW_CHANGE_COUNT


class PlausibilityCheck:
    """Detects a current that no battery could deliver with so little sag, such as stator current."""

    def __init__(self) -> None:
        self.is_implausible = False
        self._score = 0.0

    def update(self, current: float, min_voltage: float, no_load_voltage: float) -> bool:
        """Return whether `current` is plausible. `min_voltage` is the lowest at any delay of `current`."""
        sag = (no_load_voltage if no_load_voltage > NOMINAL_VOLTAGE else NOMINAL_VOLTAGE) - min_voltage
        missing_sag = MIN_PLAUSIBLE_RESISTANCE * current - SAG_TOLERANCE - sag
        if is_plausible := missing_sag <= 0.0:
            self._score *= SCORE_DECAY
        else:
            self._score = min(self._score + min(missing_sag, MAX_SCORE_STEP), MAX_SCORE)
        self.is_implausible = self._score > (PLAUSIBLE_SCORE if self.is_implausible else IMPLAUSIBLE_SCORE)
        return is_plausible


class ConnectionCheck:
    """Detects a fast rise of the resistance over its baseline.

    A load that is held at the brownout threshold, as by a current limit on a weak battery, yields no
    measurement while it discharges the battery. The estimate then catches up in one step, which is no fault.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.loose = False
        self._baseline_resistance = 0.0  # ohm
        self._unobserved_rise = 0.0  # ohm that discharge may have added in skipped windows
        self._previous_current = self._loaded_duration = self._high_duration = 0.0

    def skip_window(self, current: float) -> None:
        if current > MIN_LOAD_CURRENT:
            self._unobserved_rise += MAX_DISCHARGE_RISE

    def update(self, current: float, resistance: float, converged: bool) -> None:
        # Until the estimate has converged, a new load moves it with no change in the battery.
        if not converged and not self.loose and abs(current - self._previous_current) > LOAD_CHANGE:
            self._loaded_duration = 0.0
        self._previous_current = current
        if current < MIN_LOAD_CURRENT:
            return
        self._loaded_duration += WINDOW_DURATION
        self._unobserved_rise *= 1.0 - BASELINE_GAIN
        max_resistance = (
            CLEAR_RESISTANCE_RATIO * self._baseline_resistance
            if self.loose
            else SET_RESISTANCE_RATIO * self._baseline_resistance + self._unobserved_rise
        )
        if self._loaded_duration < BASELINE_WARMUP_TIME:
            self._baseline_resistance = resistance
        elif resistance > HEALTHY_RESISTANCE and resistance > max_resistance:
            self._high_duration += WINDOW_DURATION
            self.loose = self._high_duration > LOOSE_DEBOUNCE_TIME
        else:
            self.loose, self._high_duration = False, 0.0
            self._baseline_resistance += BASELINE_GAIN * (resistance - self._baseline_resistance)
