"""Real matches, each with one injected fault. They skip when the logs are absent."""

import math

import numpy as np
import pytest

from brownout import Predictor, Status
from brownout.battery.warning_policy import FIRST_THRESHOLD

FAULT_START, FAULT_END = 3000, 3500  # the loops that have the fault: 10 s of teleop
# The transformation of (index, time, current, voltage, temperature), and the expected status.
FAULTS = {
    "no current": (lambda index, t, a, v, c: (t, None, v, c), Status.NO_CURRENT),
    "NaN current": (lambda index, t, a, v, c: (t, math.nan, v, c), Status.NO_CURRENT),
    "zero current": (lambda index, t, a, v, c: (t, 0.0, v, c), Status.DEAD_CURRENT),
    "frozen current": (lambda index, t, a, v, c: (t, 64.0, v, c), Status.DEAD_CURRENT),
    "current spikes": (lambda index, t, a, v, c: (t, a if index % 20 else 1100.0, v, c), Status.BAD_READING),
    "zero voltage": (lambda index, t, a, v, c: (t, a, 0.0, c), Status.NO_VOLTAGE),
    "frozen voltage": (lambda index, t, a, v, c: (t, a, 11.0, c), Status.DEAD_CURRENT),
    "voltage spikes": (lambda index, t, a, v, c: (t, a, v if index % 20 else 37.4, c), Status.BAD_READING),
    "invalid temperature": (lambda index, t, a, v, c: (t, a, v, 1e223), Status.BAD_READING),
    "time goes back": (lambda index, t, a, v, c: (-t, a, v, c), Status.BAD_TIME),
    "time stands still": (lambda index, t, a, v, c: (1.0, a, v, c), Status.BAD_TIME),
}


@pytest.fixture(scope="module", params=["3459-20260307-q22", "unknown-20220319", "1736-20160730"])
def rows(request, shared):
    table = np.genfromtxt(shared / "traces" / f"{request.param}.csv", delimiter=",", skip_header=1)
    return [[None if x != x else x for x in row] for row in table[:5000, [0, 2, 1, 3]].tolist()]


def replay_rows(rows, fault=None):
    predictor, statuses, warnings, risks = Predictor(6.3), [], [], []
    for index, row in enumerate(rows):
        predictor.update(*(fault(index, *row) if fault and FAULT_START <= index < FAULT_END else row))
        statuses.append(predictor.status)
        warnings.append(predictor.warning)
        risks.append(predictor.risk)
    return predictor, statuses, np.array(warnings), np.array(risks)


@pytest.mark.parametrize("name", FAULTS)
def test_update_injected_fault_sets_status_and_recovers(rows, name):
    fault, status = FAULTS[name]
    control, control_statuses, _, control_risks = replay_rows(rows)
    predictor, statuses, warnings, _ = replay_rows(rows, fault)
    assert status not in control_statuses[FAULT_END - 1]
    assert status in statuses[FAULT_END - 1]
    assert not any(Status.LOOSE_CONNECTION in status for status in statuses)
    # A warning is false if the control's risk within a window of it was under half the lowest threshold.
    raised = np.flatnonzero(warnings[1:] & ~warnings[:-1]) + 1
    assert all(control_risks[loop - 12 : loop + 13].max() > FIRST_THRESHOLD / 2 for loop in raised)
    assert (predictor.status, predictor.brownouts, predictor.fault) == (control.status, 0, None)
    assert predictor.resistance == pytest.approx(control.resistance, rel=0.05)


def test_warning_parked_after_many_brownouts_clears(shared):
    table = np.genfromtxt(shared / "traces" / "3459-20260328-q10.csv", delimiter=",", skip_header=1)
    predictor = Predictor()
    for time, voltage, current, _, _, flag in table.tolist():
        predictor.update(time, current, voltage, None, bool(flag))
    assert predictor.brownouts == 15
    for loop in range(1, 6000):
        predictor.update(time + loop * 0.02, 1.0, 11.1)
        assert loop < 150 or not predictor.warning
