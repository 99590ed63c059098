"""Estimate the voltage layer's parameters online, with one Kalman update for each window.

The measurement is the quantity that `voltage_at` predicts: the mean voltage of a 0.24 s window, given
its mean current and the state before it.
"""

from math import exp

from ..numeric import SAMPLE_PERIOD
from .alignment import CurrentAligner
from .constants import FULL_CHARGE_VOLTAGE, MAX_DELAY_SAMPLES, MIN_LOAD_CURRENT, WINDOW_DURATION, WINDOW_SIZE
from .fault_detection import ConnectionCheck, CurrentSensorCheck, PlausibilityCheck, RefreshRateCheck
from .innovation_monitor import INNOVATION_CLIP, ChangeDetector, NoiseEstimator
from .kalman_filter import ParameterKalmanFilter
from .parameters import EstimatorConfig
from .sample_buffer import BUFFER_SIZE, LOOKBACK_SIZE, SampleBuffer
from .status import DEAD_CURRENT, IMPLAUSIBLE_CURRENT, LOOSE_CONNECTION, NOT_LEARNED
from .voltage_model import BIAS, CURRENT, INTERACTION, SATURATION, TEMPERATURE, AdaptiveVoltageModel

BIAS_STD_DEV = 0.5  # V: the spread of batteries' no-load voltages
MIN_NO_LOAD_VOLTAGE, MAX_NO_LOAD_VOLTAGE = 10.5, 14.0  # V: discharged, and just off the charger
MIN_SERIES_RESISTANCE = 0.009  # ohm: a new battery alone has about 0.012, before cables and breaker
CONVERGED_STD_DEV = 0.002  # ohm: the resistance counts as learned under this
IDLE_CURRENT = 3.0  # A: a panel that toggles by its 2 A step carries no information on resistance
HEAVY_CURRENT = 50.0  # A: a varying current under this is too noisy to attribute a change to the resistance
DRIFT_REFERENCE_CURRENT = 100.0  # A: the load at which `resistance_drift` is given
CLAMP_STD_DEVS = 2.0  # the bound on each secondary weight about its prior, while the model fits badly
SECONDARY_WEIGHTS = range(TEMPERATURE, BIAS)  # every weight but the current's

# With no current, the fraction by which the no-load voltage moves toward a window's voltage. On the real
# logs the result is 0.3 V low on average, which is the safe side.
IDLE_GAIN, RISE_GAIN, FALL_GAIN = 0.5, 0.1, 0.003
IDLE_VOLTAGE_RANGE = 0.1  # V: a window that varies by less is an idle robot's

MAX_READING_AGE = 30  # samples: readings up to 0.6 s apart are sparse, and further apart are missing
READING_JITTER_SCALE = 4.0  # the jitter variance of one reading, relative to that of a window's mean
SLOW_SENSOR_NOISE_SCALE = 1.15  # above this, window means fit badly enough to check the refresh rate


class ParameterEstimator:
    def __init__(self, model: AdaptiveVoltageModel, buffer: SampleBuffer, config: EstimatorConfig) -> None:
        self._model, self._buffer, self._config = model, buffer, config
        self._initial_delay = min(config.current_delay / SAMPLE_PERIOD, MAX_DELAY_SAMPLES)
        self.aligner = CurrentAligner(buffer, self._initial_delay)
        self._noise = NoiseEstimator()
        self._sensor_check, self._connection_check = CurrentSensorCheck(), ConnectionCheck()
        self._refresh_check, self._plausibility_check = RefreshRateCheck(), PlausibilityCheck()
        self._change_detectors = ChangeDetector(), ChangeDetector()  # for light loads and for heavy ones
        self._converged = False  # whether the resistance has been measured
        self._prior_means = [*config.get_weights(), FULL_CHARGE_VOLTAGE]
        self._prior_std_devs = [*config.get_std_devs(), BIAS_STD_DEV]
        self._filter = ParameterKalmanFilter(self._prior_means, self._prior_std_devs)
        self._parameters = self._filter.parameters
        self._checkpoint = list(self._parameters)  # the parameters when the current last changed
        self._max_no_load_voltage = FULL_CHARGE_VOLTAGE
        self._aligned_voltage_ema = FULL_CHARGE_VOLTAGE  # the model's `voltage_ema`, one delay earlier
        self._voltage_ema_gain = 1.0 - exp(-WINDOW_DURATION / config.voltage_ema_time_constant)
        self._bias_drift_variance = config.bias_drift**2 * WINDOW_DURATION
        self._resistance_drift_variance = (
            config.resistance_drift**2 * WINDOW_DURATION / DRIFT_REFERENCE_CURRENT
        )
        self._publish_parameters()

    def restart(self, voltage: float, current: float, gap_duration: float) -> None:
        """Initialize from one reading, after `gap_duration` s with none. It may be another battery."""
        self._filter.add_process_noise(BIAS, BIAS_STD_DEV**2)
        self._model.decay_averages(gap_duration)
        self._cancel_runs()
        self._publish_parameters()
        self._model.voltage_ema = self._aligned_voltage_ema = voltage
        innovation = voltage - self._model.predict_voltage(current, None)
        no_load_voltage = self._model.no_load_voltage + innovation
        if MIN_NO_LOAD_VOLTAGE < no_load_voltage < MAX_NO_LOAD_VOLTAGE:  # else the current is still delayed
            self._parameters[BIAS] += innovation
            self._max_no_load_voltage = no_load_voltage
        self._checkpoint = list(self._parameters)
        self._publish_parameters()

    def process_window(
        self, currents: list[float], voltages: list[float], reading_age: int | None, has_voltage: bool
    ) -> int:
        """Apply the update that this window's readings allow, and return the status bits.

        `reading_age` is None if the current has had no gap, and otherwise the samples since its last reading.
        `has_voltage` is whether every buffered voltage is usable.
        """
        model, sensor, plausibility = self._model, self._sensor_check, self._plausibility_check
        mean_current = sum(currents) / WINDOW_SIZE
        has_current = reading_age is None or reading_age <= MAX_READING_AGE
        measurement = None
        if has_current and has_voltage:
            had_failed = sensor.sensor_failed
            sensor.update(currents, voltages, self._buffer.voltages, model)
            if sensor.sensor_failed and not had_failed:  # discard what the stuck current has contributed
                self._restore_parameters(self._checkpoint)
            elif sensor.window_valid and not sensor.sensor_failed:
                measurement = self._build_measurement(mean_current, reading_age)

        if measurement is not None:
            self._update_estimate(*measurement)
            self._aligned_voltage_ema += self._voltage_ema_gain * (measurement[1] - self._aligned_voltage_ema)
            if self._noise.model_mismatch:  # the resistance estimate wanders, whatever the connections' state
                self._connection_check.reset()
            else:
                self._connection_check.update(measurement[0], model.resistance, self._converged)
        elif has_current and not sensor.sensor_failed and not plausibility.is_implausible:
            self._propagate_state(mean_current)
            if not has_voltage:
                self._connection_check.skip_window(mean_current)
        elif has_voltage:
            self._track_no_load_voltage(min(voltages), max(voltages))
        else:
            self._propagate_state(0.0)
        model.voltage_ema += self._voltage_ema_gain * (sum(voltages) / WINDOW_SIZE - model.voltage_ema)
        if measurement is None:
            self._aligned_voltage_ema = model.voltage_ema
        return (
            (DEAD_CURRENT if sensor.sensor_failed else 0)
            | (IMPLAUSIBLE_CURRENT if plausibility.is_implausible else 0)
            | (LOOSE_CONNECTION if self._connection_check.loose else 0)
            | (0 if self._converged and not self._noise.model_mismatch else NOT_LEARNED)
        )

    def _build_measurement(
        self, mean_current: float, reading_age: int | None
    ) -> tuple[float, float, float] | None:
        """Return an aligned (current, voltage, mean squared voltage change), or None if none is valid.

        It is the window's mean or, if the sensor is too slow to follow the load, its latest reading alone.
        """
        aligner, sensor, refresh = self.aligner, self._sensor_check, self._refresh_check
        reading_index = None
        if reading_age is not None:
            if reading_age >= WINDOW_SIZE:
                return None
            reading_index = BUFFER_SIZE - 1 - reading_age
        elif refresh.is_slow or self._noise.noise_scale > SLOW_SENSOR_NOISE_SCALE:
            was_slow, change_index = (
                refresh.is_slow,
                refresh.update(self._buffer.currents, self._buffer.voltages),
            )
            if refresh.is_slow:
                if not was_slow:  # the window means have biased the weights
                    self._reset_weights()
                if change_index is None and not sensor.stuck:
                    return None
                reading_index = change_index

        is_peak_valid = sensor.peak_current <= MIN_LOAD_CURRENT or self._check_peak_current(reading_index)
        if not is_peak_valid or self._plausibility_check.is_implausible:
            return None

        if sensor.current_changed:
            self._checkpoint = list(self._parameters)
            if self._noise.model_mismatch:
                aligner.decay_correlations()
            if reading_index is None:
                aligner.correlate_window()
        if reading_index is None:
            current = mean_current
            voltage, mean_squared_change = aligner.align_voltage()
        else:
            aligner.correlate_reading(reading_index)
            current = self._buffer.currents[reading_index]
            voltage, _ = aligner.align_voltage(reading_index, reading_index + 1)
            mean_squared_change = READING_JITTER_SCALE * aligner.align_voltage()[1]
        return current, voltage, mean_squared_change

    def _check_peak_current(self, reading_index: int | None) -> bool:
        """Return whether the window's peak current is plausible.

        Stator current exceeds supply current most in brief peaks, as a motor starts or brakes.
        """
        currents = self._buffer.currents
        index = currents.index(self._sensor_check.peak_current, LOOKBACK_SIZE)
        start = index - MAX_DELAY_SAMPLES
        if currents[index - 1] == currents[index]:  # held from the previous window, so its age is unknown
            start, index = 0, reading_index or index
        return self.check_plausibility(currents[index], self._buffer.voltages[start : index + 2])

    def check_plausibility(self, current: float, voltages: list[float]) -> bool:
        """Return whether a battery could deliver `current` at any of `voltages`.

        Repeated failures discard the weights, noise scale and delay that were estimated from that current.
        """
        check = self._plausibility_check
        was_implausible = check.is_implausible
        # Fitting an exaggerated current raises the no-load estimate, so bound it by a measured one.
        no_load_voltage = self._model.no_load_voltage
        if no_load_voltage > self._max_no_load_voltage:
            no_load_voltage = self._max_no_load_voltage
        is_plausible = check.update(current, min(voltages), no_load_voltage)
        if check.is_implausible and not was_implausible:
            self._reset_weights()
            self._noise, self.aligner = NoiseEstimator(), CurrentAligner(self._buffer, self._initial_delay)
        return is_plausible

    def _update_estimate(self, measured_current: float, voltage: float, mean_squared_change: float) -> None:
        """Run the Kalman filter's time update and measurement update."""
        config, kalman, model = self._config, self._filter, self._model
        current, current_changed = measured_current, self._sensor_check.current_changed
        if current < IDLE_CURRENT:  # measure at no load, which leaves the resistance unchanged
            voltage, current = voltage + model.compute_voltage_drop(current), 0.0
        model.write_regressors(kalman.regressors, current, self._aligned_voltage_ema)

        kalman.add_process_noise(BIAS, self._bias_drift_variance)
        kalman.add_process_noise(CURRENT, self._resistance_drift_variance * current)
        predicted_voltage, prediction_variance = kalman.predict_measurement()
        measurement_variance = (
            config.base_noise**2
            + (config.load_noise * measured_current) ** 2
            + config.jitter_noise**2 * mean_squared_change
        )
        innovation = voltage - predicted_voltage
        innovation_variance = prediction_variance + measurement_variance * self._noise.noise_scale
        normalized_innovation = innovation * innovation_variance**-0.5

        is_heavy = measured_current > (HEAVY_CURRENT if current_changed else MIN_LOAD_CURRENT)
        if self._change_detectors[is_heavy].detect_change(normalized_innovation, self._parameters):
            self._inflate_covariance(is_heavy, current, voltage)
        else:
            magnitude = abs(normalized_innovation)
            if magnitude > INNOVATION_CLIP:  # Huber weighting of an outlier
                innovation_variance *= magnitude / INNOVATION_CLIP
                magnitude = INNOVATION_CLIP
            kalman.correct_estimate(innovation, innovation_variance)
            if current_changed:
                self._noise.update(magnitude)
        if not self._converged:
            variance = kalman.compute_sum_variance(CURRENT, INTERACTION, model.long_term_current_ema)
            self._converged = variance < CONVERGED_STD_DEV**2
        # A real current is never constant for long, so a constant one may not lower the resistance.
        min_resistance = model.series_resistance if self._sensor_check.stuck else MIN_SERIES_RESISTANCE
        model.update_averages(current)
        self._publish_parameters(min_resistance)

    def _propagate_state(self, mean_current: float) -> None:
        """Run the time update alone, for a window with no usable measurement."""
        self._filter.add_process_noise(BIAS, self._bias_drift_variance)
        self._model.update_averages(mean_current if mean_current > IDLE_CURRENT else 0.0)
        self._publish_parameters()

    def _track_no_load_voltage(self, min_voltage: float, max_voltage: float) -> None:
        """With no current, only the no-load voltage is observable: it is near the voltage's peaks."""
        no_load_voltage = self._model.no_load_voltage
        if min_voltage > no_load_voltage and max_voltage - min_voltage < IDLE_VOLTAGE_RANGE:
            self._parameters[BIAS] += (min_voltage - no_load_voltage) * IDLE_GAIN
            self._max_no_load_voltage = max(self._max_no_load_voltage, min_voltage)
        elif min_voltage > no_load_voltage:  # regenerative braking can exceed any true no-load voltage
            target = min(min_voltage, self._max_no_load_voltage)
            self._parameters[BIAS] += (target - no_load_voltage) * RISE_GAIN
        elif max_voltage < no_load_voltage:
            self._parameters[BIAS] += (max_voltage - no_load_voltage) * FALL_GAIN
        self._filter.add_process_noise(BIAS, self._bias_drift_variance)
        self._publish_parameters()

    def _inflate_covariance(self, is_heavy: bool, current: float, voltage: float) -> None:
        """Attribute a detected change to the resistance under a heavy load, and otherwise to the bias."""
        self._restore_parameters(self._change_detectors[is_heavy].parameters_before_run)
        self._cancel_runs()
        for index in SECONDARY_WEIGHTS:  # these may have changed too
            self._filter.add_process_noise(index, (self._prior_std_devs[index] / 2.0) ** 2)
        self._clamp_parameters()
        innovation = voltage - self._filter.predict_measurement()[0]
        resistance = self._model.compute_series_resistance(self._parameters)
        # A voltage too high for any valid resistance is the bias's error, whatever the load.
        is_resistance_change = is_heavy and innovation < (resistance - MIN_SERIES_RESISTANCE) * current
        if is_resistance_change:
            self._filter.add_process_noise(CURRENT, self._model.series_resistance**2)
        if not is_resistance_change or self._noise.model_mismatch:
            # With less variance than the error, the next updates are clipped, and detected as another change.
            self._filter.add_process_noise(BIAS, max(BIAS_STD_DEV, abs(innovation)) ** 2)

    def _reset_weights(self) -> None:
        """Return every weight to its prior, and keep the bias."""
        self._filter = ParameterKalmanFilter(
            [*self._prior_means[:BIAS], self._parameters[BIAS]], self._prior_std_devs
        )
        self._parameters, self._converged = self._filter.parameters, False
        self._checkpoint = list(self._parameters)
        self._connection_check.reset()
        self._cancel_runs()

    def _cancel_runs(self) -> None:
        """Keep the change detectors from restoring parameters that have since been discarded."""
        for detector in self._change_detectors:
            detector.cancel_run()

    def _restore_parameters(self, values: list[float]) -> None:
        for index, value in enumerate(values):
            self._parameters[index] = value

    def _clamp_parameters(self) -> None:
        """Clamp the secondary weights and the bias to the range of real robots."""
        parameters = self._parameters
        for index in SECONDARY_WEIGHTS:
            mean, bound = self._prior_means[index], CLAMP_STD_DEVS * self._prior_std_devs[index]
            parameters[index] = min(max(parameters[index], mean - bound), mean + bound)
        parameters[BIAS] = min(parameters[BIAS], MAX_NO_LOAD_VOLTAGE)

    def _publish_parameters(self, min_resistance: float = MIN_SERIES_RESISTANCE) -> None:
        """Constrain the voltage to fall as the current rises, and copy the parameters to the layer."""
        parameters = self._parameters
        if self._noise.model_mismatch:  # a current that fits the voltage badly biases the resistance low
            self._clamp_parameters()
            min_resistance = max(min_resistance, -self._prior_means[CURRENT])
        if parameters[SATURATION] > 0.0:
            parameters[SATURATION] = 0.0
        if (shortfall := min_resistance - self._model.compute_series_resistance(parameters)) > 0.0:
            parameters[CURRENT] -= shortfall
        self._model.set_parameters(parameters)
