from importlib import import_module

import pytest

from brownout.frc import vendors


class StubLoad:
    """Exposes the callbacks that an adapter gave to the budget, so that a test chooses when they run."""

    def __init__(self, **arguments):
        vars(self).update(arguments)

    def set_configured_limits(self, supply=None, stator=None):
        old_supply, old_stator = self.configured_limits
        self.configured_limits = supply or old_supply, stator or old_stator


class StubBudget:
    def __init__(self):
        self.loads = []

    def add(self, name, motor, count, priority, stator_limit, *, supply_limit, **callbacks):
        limits = supply_limit, stator_limit
        self.loads.append(
            StubLoad(name=name, motor=motor, count=count, configured_limits=limits, **callbacks)
        )
        return self.loads[-1]

    def add_measured(self, name, get_total_current, count):
        self.loads.append(StubLoad(name=name, count=count, get_total_current=get_total_current))
        return self.loads[-1]


@pytest.fixture(autouse=True)
def recovery_directory(tmp_path, monkeypatch):
    directory = tmp_path / ".brownout"
    module = import_module("brownout.frc.vendors.recovery_file")
    monkeypatch.setattr(module, "get_recovery_directory", lambda: directory)
    return directory


@pytest.fixture
def stub_budget():
    return StubBudget()


@pytest.fixture
def start_program():
    """Return a function that adds motors to a new stub budget, as a program does when it starts."""
    return lambda motors, **options: vendors.add_motors(StubBudget(), "arm", motors, **options)
