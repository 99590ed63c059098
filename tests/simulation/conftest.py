import pytest

from brownout.simulation import BatterySimulation
from tests.frc.harness import RoboRioSim, create_power_distribution


@pytest.fixture
def panel():
    return create_power_distribution()


@pytest.fixture
def create_simulation():
    """A factory for simulations, which are closed after the test."""
    simulations = []

    def create(*arguments, **options):
        simulations.append(BatterySimulation(*arguments, **options))
        return simulations[-1]

    RoboRioSim.resetData()
    yield create
    for simulation in simulations:
        simulation.close()
    RoboRioSim.resetData()
