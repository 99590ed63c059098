"""Readings in; voltage, margin, current limit, risk and warning out.

Follow one loop through `update`: the readings are validated and buffered, and the layer predicts the
voltage. Every twelfth sample, `_process_window` updates the estimate and the risk from the last 0.24 s.
"""

from __future__ import annotations

from math import hypot, inf, sqrt
from typing import TYPE_CHECKING

from ..numeric import SAMPLE_PERIOD
from .breaker import DEFAULT_BREAKER_LEVEL, MainBreaker
from .brownout_detector import (
    DEFAULT_DIP_MARGIN,
    BrownoutDetector,
    validate_brownout_voltage,
    validate_recovery_voltage,
)
from .clock import MAX_LOOP_PERIOD, Clock
from .constants import (
    DEFAULT_BROWNOUT_VOLTAGE,
    MAX_CURRENT,
    MAX_TEMPERATURE,
    MAX_VOLTAGE,
    MIN_TEMPERATURE,
    WINDOW_DURATION,
    WINDOW_SIZE,
)
from .current_limit import compute_current_limit
from .estimator import MAX_READING_AGE, ParameterEstimator
from .input_validation import RESTART, SAMPLE_HOLD_TIMEOUT, SPIKE_CURRENT, InputValidator
from .model_file import InitialParameters, load_model
from .parameters import PretrainedParameters, load_parameters
from .risk_model import RiskModel
from .sample_buffer import BUFFER_DURATION, BUFFER_SIZE, LOOKBACK_SIZE, SampleBuffer
from .status import (
    INTERNAL_FAULT,
    LOOSE_CONNECTION,
    NO_CURRENT,
    NO_VOLTAGE,
    NOT_LEARNED,
    UNTRUSTED_CURRENT,
    Status,
    StatusLatch,
)
from .voltage_model import AdaptiveVoltageModel, TextbookVoltageModel
from .warning_policy import WarningPolicy

if TYPE_CHECKING:
    from os import PathLike

    from ..layers import Dense

NEEDS_IMPUTATION = RESTART | NO_CURRENT | UNTRUSTED_CURRENT | NO_VOLTAGE
NOMINAL_FLAGS = NOT_LEARNED | LOOSE_CONNECTION  # these do not change how a reading is handled
MIN_DRIFT, MAX_DRIFT = -0.5 * SAMPLE_PERIOD, 0.5 * SAMPLE_PERIOD  # s: within these, a loop is one sample


class Predictor:
    """Call `update` once a loop, then read the attributes. Units are V, A, ohm, s and degrees C."""

    def __init__(
        self,
        brownout_voltage: float = DEFAULT_BROWNOUT_VOLTAGE,
        model: str | PathLike[str] | InitialParameters | None = None,
        *,
        recovery_voltage: float | None = None,
        breaker_level: float = DEFAULT_BREAKER_LEVEL,
        parameters: PretrainedParameters | None = None,
        adaptive: bool = True,
    ) -> None:
        """`model` is a file from `brownout fit`. `parameters` replaces weights.json, for experiments.

        `recovery_voltage` is the voltage that ends a brownout; None selects the roboRIO's rule.
        `breaker_level` is the `breaker.heat` at which the breaker warning is set and the budget limits.
        """
        config, risk = parameters or load_parameters()
        dip_margin, risk_offsets = DEFAULT_DIP_MARGIN, (0.0, 0.0)
        if model is not None:
            initial = model if isinstance(model, InitialParameters) else load_model(model)
            config, dip_margin = initial.apply_to(config), initial.margin
            risk_offsets = initial.first_risk_offset, initial.repeat_risk_offset
        self._threshold = validate_brownout_voltage(brownout_voltage)
        self._clock = Clock()
        self._buffer = SampleBuffer()
        self._initial_lag = config.current_delay
        self._estimator: ParameterEstimator | None = None
        self.voltage_model: AdaptiveVoltageModel | TextbookVoltageModel
        if adaptive:
            self.voltage_model = AdaptiveVoltageModel(config)
            self._estimator = ParameterEstimator(self.voltage_model, self._buffer, config)
        else:
            self.voltage_model = TextbookVoltageModel()
        self._warning_policy = WarningPolicy()
        self._status_latch = StatusLatch()
        self._window_flags = NOT_LEARNED if adaptive else 0
        self._is_nominal = False  # whether the last loop had valid readings and no fault
        self._validator = InputValidator(self._buffer, self.voltage_model, cross_check=adaptive)
        self._detector = BrownoutDetector(dip_margin)
        self.recovery_voltage = recovery_voltage
        self.risk_model = RiskModel(risk, *risk_offsets)
        self.breaker = MainBreaker(breaker_level)

        self.time = 0.0  # s since the first loop; monotonic
        self.dt = SAMPLE_PERIOD  # s since the previous loop
        self.voltage: float | None = None  # this loop's readings: None if missing or invalid
        self.current: float | None = None
        self.temperature: float | None = None
        self.predicted_voltage = self.voltage_model.no_load_voltage
        self.risk = 0.0  # the probability of a brownout within 0.5 s
        self.browned_out = False
        self.warning = False
        self.status = Status(self._window_flags)
        self.fault: Exception | None = None  # the last internal error that update() caught

    @classmethod
    def textbook(cls, brownout_voltage: float = DEFAULT_BROWNOUT_VOLTAGE) -> Predictor:
        """The fixed neuron: volts = 12.60 - 0.018 x amps - 0.025 x degrees C. It learns nothing."""
        return cls(brownout_voltage, adaptive=False)

    def update(
        self,
        time: float,
        current: float | None,
        voltage: float | None = None,
        temperature: float | None = None,
        browned_out: bool = False,
    ) -> None:
        """Process one loop's readings; None is no reading. It never raises: see `status`."""
        clock, buffer = self._clock, self._buffer
        try:
            # A fast path for the usual loop: on time, with readings that `_process_readings` would accept.
            if (
                self._is_nominal
                and type(time) is float
                and type(voltage) is float
                and type(current) is float
                and MIN_DRIFT
                < (drift := clock.accumulated_time + (dt := time - clock.timestamp) - SAMPLE_PERIOD)
                < MAX_DRIFT
                and self._threshold < voltage < MAX_VOLTAGE
                and (
                    (is_repeated := current == self.current)
                    or 0.0 < current < self.current + SPIKE_CURRENT < MAX_CURRENT  # type: ignore[operator]
                )
                and (
                    (is_temperature_repeated := temperature == self.temperature)
                    or (type(temperature) is float and MIN_TEMPERATURE < temperature < MAX_TEMPERATURE)
                )
                and not browned_out
            ):
                clock.timestamp, clock.accumulated_time = time, drift
                self.time += dt
                self.dt, self.voltage, self.current = dt, voltage, current
                buffer.voltages.append(voltage)
                buffer.currents.append(current)
                if not is_temperature_repeated:
                    self.temperature = temperature
                if len(buffer.voltages) == BUFFER_SIZE:
                    self._process_window(current)
                elif not is_temperature_repeated:
                    self._set_prediction(self.voltage_model.predict_voltage(current, temperature))
                elif not is_repeated:
                    self._set_prediction(self.voltage_model.predict_for_current(current))
            else:
                voltage = self._process_readings(time, current, voltage, temperature, bool(browned_out))
            if voltage < self.risk_model.reevaluation_voltage:
                risk_model, headroom = self.risk_model, voltage - self._threshold
                self.risk = risk = risk_model.compute_risk(voltage, headroom)
                self.warning = self._warning_policy.update(self.time, risk, headroom, risk_model.is_repeat)
        except Exception as error:  # an internal error must not stop the robot
            self.fault, self.warning, self._is_nominal = error, False, False
            buffer.start_window()
            self.status = self._status_latch.update(self.time, self._window_flags | INTERNAL_FAULT)

    def _process_readings(
        self,
        time: float,
        current: float | None,
        voltage: float | None,
        temperature: float | None,
        flagged: bool,
    ) -> float:
        """Handle any readings at any time step. Return the voltage to use, which may be imputed."""
        validator, buffer = self._validator, self._buffer
        if self.current is not None and self.voltage is not None:  # the fast path bypasses the validator
            validator.accept_readings(self.time, self.current, self.voltage)
        self.dt, sample_count = self._clock.advance(time)
        self.time += self.dt
        flags = validator.validate_readings(self.time, current, voltage, temperature)
        flags |= self._clock.flags | self._window_flags
        self.voltage, self.current = validator.voltage, validator.current
        self.temperature = validator.temperature
        if flags & RESTART:
            self._restart()
        if flags & NEEDS_IMPUTATION:
            current, voltage = validator.impute_missing(self.time, bool(flags & UNTRUSTED_CURRENT))
        else:
            current, voltage = validator.last_current, validator.last_voltage
        if flagged or voltage < self._threshold or self.browned_out:
            self._detect_brownout(flagged)

        flags &= ~RESTART
        if flags != self._status_latch.steady_flags:
            self.status = self._status_latch.update(self.time, flags)
        is_steady = not self._status_latch.steady_flags & ~NOMINAL_FLAGS and not self.browned_out
        self._is_nominal = is_steady and self._estimator is not None and self.current == current
        for _ in range(sample_count):
            buffer.voltages.append(voltage)
            buffer.currents.append(validator.last_current)
            if len(buffer.voltages) == BUFFER_SIZE:
                self._process_window(current)
        self._set_prediction(self.voltage_model.predict_voltage(current, self.temperature))
        if flagged or voltage < self._threshold:
            self.risk_model.add_brownout(voltage, self._threshold)
            self.risk, self.warning = 1.0, self._warning_policy.trigger(self.time)
        elif self.risk == 1.0:  # the brownout's cause has passed, so this is now the risk of another
            self.risk_model.reevaluation_voltage = inf
        return voltage

    def _restart(self) -> None:
        """Start from the first voltage reading, or from the first after a gap."""
        validator = self._validator
        current = 0.0 if self.current is None else validator.last_current
        self._buffer.reset(validator.last_voltage, validator.last_current)
        if self._estimator is not None:
            self._estimator.restart(validator.last_voltage, current, validator.gap_duration)
        if self.dt > MAX_LOOP_PERIOD:
            self.breaker.update(0.0, self.dt)

    def _detect_brownout(self, flagged: bool) -> None:
        validator, detector = self._validator, self._detector
        is_recent = self.time - validator.last_voltage_time <= SAMPLE_HOLD_TIMEOUT
        voltage = validator.last_voltage if is_recent else None
        if detector.update(self.time, voltage, flagged, self._threshold) and voltage is not None:
            detector.update_dip_margin(min(voltage, *self._buffer.get_recent_voltages()) - self._threshold)
        self.browned_out = detector.active

    def _set_prediction(self, voltage: float) -> None:
        if not self._threshold <= voltage <= MAX_VOLTAGE:
            voltage = min(max(voltage, 0.0), MAX_VOLTAGE)
            if voltage < self._threshold:
                self.warning = self._warning_policy.trigger(self.time)
        self.predicted_voltage = voltage

    def _process_window(self, current: float) -> None:
        """Update the estimate, the breaker and the risk's features. `current` is this loop's."""
        buffer, validator = self._buffer, self._validator
        currents, voltages = buffer.currents[LOOKBACK_SIZE:], buffer.voltages[LOOKBACK_SIZE:]
        buffer_start_time = self.time - BUFFER_DURATION
        time_since_brownout = self.time - self._detector.last_active_time
        reading_age = None
        if validator.current_gap_time >= buffer_start_time:
            age = 0.0 if self.current is not None else self.time - validator.last_current_time
            reading_age = round(age / SAMPLE_PERIOD)

        flags = 0
        if self._estimator is not None:
            if reading_age and validator.spike_current:  # a lasting spike is a wrong signal, not a bad frame
                self._estimator.check_plausibility(validator.spike_current, buffer.voltages)
            # In a brownout the motors switch off and on faster than either reading can follow.
            has_voltage = (
                validator.voltage_gap_time < buffer_start_time and time_since_brownout > BUFFER_DURATION
            )
            flags = self._estimator.process_window(currents, voltages, reading_age, has_voltage)
            if flags != self._window_flags:
                self._window_flags, self._is_nominal = flags, False
        self._set_prediction(self.voltage_model.predict_voltage(current, self.temperature))

        has_current = not flags & UNTRUSTED_CURRENT and (reading_age or 0) <= MAX_READING_AGE
        rms_current = hypot(*currents) / sqrt(WINDOW_SIZE) if has_current else 0.0
        self.breaker.update(rms_current, WINDOW_DURATION)
        is_measured = has_current and not flags & NOT_LEARNED
        self.risk_model.add_window(
            buffer.voltages, self.voltage_model, self._threshold, time_since_brownout, is_measured
        )
        buffer.start_window()

    # What the battery can deliver.

    def voltage_at(self, amps: float) -> float:
        """Return the mean voltage if a load of `amps` were held for the next 0.24 s."""
        return self.voltage_model.voltage_at(amps)

    def current_at(self, volts: float) -> float:
        """Return the load at which the voltage would be `volts`."""
        return self.voltage_model.current_at(volts)

    @property
    def current_limit(self) -> float:
        """The highest total current that is safe now. It is cautious until the resistance is measured."""
        is_unmeasured = bool(self._window_flags & NOT_LEARNED)
        return compute_current_limit(self.voltage_model, self._threshold + self.dip_margin, is_unmeasured)

    @property
    def resistance(self) -> float:
        """The resistance of the battery, cables and breaker together, between loads of 20 and 120 A."""
        return self.voltage_model.resistance

    @property
    def resting_voltage(self) -> float:
        return self.voltage_model.voltage_at(0.0)

    @property
    def layer(self) -> Dense:
        return self.voltage_model.layer

    # How close a brownout is.

    @property
    def brownout_voltage(self) -> float:
        return self._threshold

    @brownout_voltage.setter
    def brownout_voltage(self, voltage: float) -> None:
        self._threshold = validate_brownout_voltage(voltage)

    @property
    def recovery_voltage(self) -> float | None:
        """The voltage that ends a brownout. None is 7.5 V, or 0.5 V above the threshold if that is higher."""
        return self._detector.recovery_voltage

    @recovery_voltage.setter
    def recovery_voltage(self, voltage: float | None) -> None:
        self._detector.recovery_voltage = validate_recovery_voltage(voltage, self._threshold)

    @property
    def margin(self) -> float:
        return self.predicted_voltage - self._threshold

    @property
    def below_boundary(self) -> bool:
        return self.predicted_voltage < self._threshold

    @property
    def dip_margin(self) -> float:
        """How far above the threshold this robot's voltage must stay, estimated from its own brownouts."""
        return 0.0 if self._estimator is None else self._detector.dip_margin

    @property
    def brownouts(self) -> int:
        """The number of brownout episodes so far."""
        return self._detector.episode_count

    @property
    def lag(self) -> float:
        """The delay of the current reading, in s."""
        return self._initial_lag if self._estimator is None else self._estimator.aligner.delay * SAMPLE_PERIOD
