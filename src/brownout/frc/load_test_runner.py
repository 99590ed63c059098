"""Connect the pit test to the dashboard's button, the predictor's readings and the LoadTest topics."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..battery.predictor import Predictor
    from .inputs import MonitorInputs
    from .load_test import LoadTest
    from .publishers import DashboardControls, Publishers


class LoadTestRunner:
    def __init__(self, publishers: Publishers, controls: DashboardControls, predictor: Predictor) -> None:
        self.active_test: LoadTest | None = None
        self._predictor = predictor
        self._button = controls.load_test_button
        self._was_requested = False
        self._finished_count = 0
        self._publish_resistance = publishers.create_double_publisher("LoadTest/Resistance", "ohms")
        self._publish_resting_voltage = publishers.create_double_publisher("LoadTest/RestingVoltage", "volts")
        self._publish_peak_current = publishers.create_double_publisher("LoadTest/PeakCurrent", "amps")
        self._publish_verdict = publishers.create_string_publisher("LoadTest/Verdict")
        self._publish_message = publishers.create_string_publisher("LoadTest/Message")
        self._publish_battery_name = publishers.create_string_publisher("LoadTest/BatteryName")
        self._publish_count = publishers.create_integer_publisher("LoadTest/Count")
        self._publish_result(None, None, None, "", "")
        self._publish_message("")

    def start_test(self) -> LoadTest:
        if self.active_test is None or self.active_test.is_finished:  # cancelled since the last loop
            from .load_test import LoadTest  # a match needs none of it

            self.active_test = LoadTest()
            self._button.set(True)
            self._update_test(self.active_test, enabled=False)  # the reading from before any load
        return self.active_test

    def apply_button(self, requested: bool) -> None:
        """The button is True for as long as a test runs, so a dashboard cancels by setting it False."""
        if requested:
            if self.active_test is None:
                self.start_test()
        elif self._was_requested and self.active_test is not None:  # code may start one after the read
            self.active_test.cancel()
        self._was_requested = requested

    def update(self, test: LoadTest, inputs: MonitorInputs) -> None:
        """Call once per loop with `active_test`."""
        self._update_test(test, inputs.enabled)
        if test.is_finished:
            self.active_test, self._was_requested = None, False
            self._button.set(False)
            if test.verdict is not None:
                self._finished_count += 1
                values = test.resistance, test.resting_voltage, test.peak_current
                self._publish_result(*values, str(test.verdict), inputs.battery_name)

    def _update_test(self, test: LoadTest, enabled: bool) -> None:
        predictor = self._predictor
        # In a brownout the outputs switch faster than the panel samples.
        current = None if predictor.browned_out else predictor.current
        test.update(predictor.time, current, predictor.voltage, enabled)
        self._publish_message(test.message)

    def _publish_result(
        self,
        resistance: float | None,
        resting_voltage: float | None,
        peak_current: float | None,
        verdict: str,
        battery_name: str,
    ) -> None:
        self._publish_resistance(nan if resistance is None else resistance)
        self._publish_resting_voltage(nan if resting_voltage is None else resting_voltage)
        self._publish_peak_current(nan if peak_current is None else peak_current)
        self._publish_verdict(verdict)
        self._publish_battery_name(battery_name)
        self._publish_count(self._finished_count)  # last: a log reader takes the other values when it rises
