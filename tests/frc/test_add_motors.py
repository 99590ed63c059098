"""The monitor's one-line methods reach the vendor adapters, which have their own tests in vendors/."""

import pytest

from brownout.frc import vendors
from tests.frc.harness import KRAKEN


def test_add_motors_forwards_arguments(harness, monkeypatch):
    monkeypatch.setattr(vendors, "add_motors", lambda *arguments: arguments)
    monitor = harness.create_monitor(harness.panel)
    assert monitor.add_motors("arm", ["spark"], 1, KRAKEN) == (monitor.budget, "arm", ["spark"], 1, KRAKEN)


@pytest.mark.parametrize("method_name", ["add_motors", "add_swerve"])
def test_add_method_unsupported_object_raises(harness, method_name):
    monitor = harness.create_monitor(harness.panel)
    with pytest.raises(TypeError):
        getattr(monitor, method_name)(*(("arm", [object()]) if method_name == "add_motors" else (object(),)))
    assert monitor.budget.loads == ()
