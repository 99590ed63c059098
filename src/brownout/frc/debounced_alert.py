"""Dashboard alerts that also log one message when they are raised and one when they clear."""

from __future__ import annotations

import logging
from weakref import WeakSet

from .. import compat
from ..compat import AlertLevel
from .publishers import Publishers

CLEAR_DEBOUNCE_COUNT = 2  # consecutive checks (1 s) without the condition, so an intermittent one logs once

_logger = logging.getLogger("brownout")


class AlertGroup:
    """Creates one monitor's alerts, and publishes them for the Alerts widget where WPILib does not."""

    def __init__(self) -> None:
        self._alerts: WeakSet[DebouncedAlert] = WeakSet()
        self._active_texts: dict[AlertLevel, dict[int, str]] = {level: {} for level in AlertLevel}
        self._publishers = Publishers("SmartDashboard/Alerts")
        self._publish_texts = {}
        if not compat.wpilib_publishes_alerts():
            self._publishers.create_string_publisher(".type")("Alerts")
            for level in AlertLevel:
                self._publish_texts[level] = self._publishers.create_string_array_publisher(level.value)
                self._publish_texts[level]([])

    def create_alert(
        self, text: str, level: AlertLevel = AlertLevel.WARNING, debounce_count: int = 0
    ) -> DebouncedAlert:
        """The condition must hold for more than `debounce_count` consecutive checks to raise the alert."""
        alert = DebouncedAlert(self, text, level, debounce_count)
        self._alerts.add(alert)
        return alert

    def set_active_text(self, alert: DebouncedAlert, text: str | None) -> None:
        """Show `text` for `alert`, or remove the alert if `text` is None."""
        texts = self._active_texts[alert.level]
        if self._publish_texts and texts.get(id(alert)) != text:
            if text is None:
                del texts[id(alert)]
            else:
                texts[id(alert)] = text
            self._publish_texts[alert.level](list(reversed(texts.values())))  # newest first, as in WPILib

    def close(self) -> None:
        for alert in list(self._alerts):
            alert.close()
        self._publishers.close()


class DebouncedAlert:
    """Call `update_state` about twice a second. `active` is True while the alert is shown."""

    def __init__(self, group: AlertGroup, text: str, level: AlertLevel, debounce_count: int) -> None:
        self.active = False
        self.level = level
        self._group = group
        self._text = text
        self._native_alert = compat.create_alert(text, level)
        self._set_native_text = compat.get_attribute(self._native_alert, "setText")
        self._debounce_count = debounce_count
        self.true_count = self._false_count = 0  # consecutive checks
        self._silent = self._closed = False

    def update_state(self, condition: bool, text: str | None = None) -> None:
        if condition:
            self.true_count += 1
            if self.active and text is not None:
                self._show_text(text)  # it may contain a measurement
            if self.active or self.true_count > self._debounce_count:
                self.activate(text)
        else:
            self.true_count = 0
            if self.active:
                self._false_count += 1
                if self._false_count >= CLEAR_DEBOUNCE_COUNT:
                    self.deactivate()

    def activate(self, text: str | None = None, error: Exception | None = None, silent: bool = False) -> None:
        """Show the alert unless it is active. If `silent`, log nothing now or when it clears."""
        self._false_count = 0
        if self.active or self._closed:
            return
        self.active, self._silent = True, silent
        if text is not None:
            self._text = text
        self._show_text(self._text)
        self._native_alert.set(True)
        self._log_message(self._text, error)

    def deactivate(self) -> None:
        if self.active:
            self.active = False
            self._native_alert.set(False)
            self._group.set_active_text(self, None)
            self._log_message(f"Cleared: {self._text}")

    def close(self) -> None:
        if not self._closed:
            self.active, self._closed = False, True
            self._group.set_active_text(self, None)
            self._native_alert.close()

    def _show_text(self, text: str) -> None:
        self._set_native_text(text)
        self._group.set_active_text(self, text)

    def _log_message(self, text: str, error: Exception | None = None) -> None:
        """Write to the console and to the Driver Station's log."""
        if self._silent:
            return
        if self.level is AlertLevel.INFO:
            _logger.info(text)
        else:
            _logger.warning(text, exc_info=error)
            if compat.is_real_robot():  # the simulator would print it a second time
                compat.send_driver_station_warning(text)
