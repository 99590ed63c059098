"""The response to an exception in the loop: suspend the budget, and raise one alert."""

from contextlib import suppress

from ..battery.predictor import Predictor
from ..battery.status import Status
from ..budget import PowerBudget
from ..compat import AlertLevel
from .debounced_alert import AlertGroup


class FaultHandler:
    def __init__(self, group: AlertGroup, predictor: Predictor, budget: PowerBudget) -> None:
        self._predictor = predictor
        self._budget = budget
        self._alert = group.create_alert("Fault", AlertLevel.ERROR)
        self._logged_faults: set[tuple[str, type]] = set()
        self._fault_since_check = False

    def report_fault(self, step_name: str, error: Exception) -> None:
        """Suspend the budget. Each combination of `step_name` and exception type is logged once."""
        self._fault_since_check = self._budget.suspended = True
        with suppress(Exception):  # the alert itself may be what failed
            fault_key = (step_name, type(error))
            silent = self._alert.active or fault_key in self._logged_faults
            if not silent:
                self._logged_faults.add(fault_key)
            self._alert.activate(f"{step_name} failed, so motors are not limited: {error!r}", error, silent)

    def check_recovery(self) -> None:
        """Resume the budget once the exceptions have stopped."""
        predictor_error = self._predictor.fault  # the predictor catches its own exceptions
        if predictor_error is not None and Status.INTERNAL_FAULT in self._predictor.status:
            self.report_fault("The battery predictor", predictor_error)
        if self._fault_since_check:
            self._fault_since_check = False
        elif self._budget.suspended:
            self._alert.update_state(False)
            self._budget.suspended = self._alert.active
