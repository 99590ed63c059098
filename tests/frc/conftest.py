import logging

import pytest

from brownout import compat
from tests.frc.harness import MonitorHarness, RoboRioSim, simulation


@pytest.fixture
def harness(caplog):
    caplog.set_level(logging.INFO, "brownout")
    simulation.pauseTiming()
    RoboRioSim.resetData()
    compat.set_simulated_brownout(False)
    harness = MonitorHarness(caplog)
    harness.set_enabled()
    yield harness
    harness.close()
    compat.set_simulated_brownout(False)
    RoboRioSim.resetData()
    simulation.resumeTiming()
