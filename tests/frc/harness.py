"""A test harness for the monitor: WPILib's simulated controller and panel, stepped time and real topics."""

from collections import Counter

import ntcore
import pytest
import wpilib
import wpilib.simulation

from brownout import compat
from brownout.frc import BatteryMonitor

only_2026 = pytest.mark.skipif(compat.IS_2027, reason="tests a roboRIO, and RobotPy 2027 is installed")
only_2027 = pytest.mark.skipif(not compat.IS_2027, reason="tests Systemcore, and needs RobotPy 2027")


class AnyYear:
    """Resolves 2026 attribute names on a WPILib object of either year."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        setattr(self, name, compat.get_attribute(self._target, name))
        return getattr(self, name)


simulation = AnyYear(wpilib.simulation)
DriverStationSim = AnyYear(wpilib.simulation.DriverStationSim)
RoboRioSim = AnyYear(wpilib.simulation.RoboRioSim)
set_controller_voltage = compat.get_attribute(
    wpilib.simulation.RoboRioSim, "setVInVoltage", "set_vin_voltage"
)
REV_MODULE = compat.get_attribute(wpilib.PowerDistribution.ModuleType, "kRev", "REV")
KRAKEN = compat.create_dc_motor("krakenX60")


def get_network_tables():
    return AnyYear(AnyYear(ntcore.NetworkTableInstance).getDefault())


def create_power_distribution():
    return wpilib.PowerDistribution(*([wpilib.CANPort.CAN_S0] if compat.IS_2027 else []), 1, REV_MODULE)


class CountingPanel:
    """Forwards every call to a real PowerDistribution, and counts the calls by their 2026 names."""

    def __init__(self, power_distribution):
        self.power_distribution = power_distribution
        self.call_counts = Counter()

    def __getattr__(self, name):
        method = compat.get_attribute(self.power_distribution, name)

        def count_call(*arguments):
            self.call_counts[name] += 1
            return method(*arguments)

        return count_call


class MonitorHarness:
    """By default, a 12.6 V, 0.020 ohm battery and a PDH in an enabled robot."""

    def __init__(self, caplog):
        self.panel = CountingPanel(create_power_distribution())
        self.panel_sim = AnyYear(wpilib.simulation.PowerDistributionSim(self.panel.power_distribution))
        self.table = AnyYear(get_network_tables().getTable("Brownout"))
        self.monitor = None
        self.no_load_voltage = 12.6
        self.resistance = 0.020
        self.temperature = 0.0
        self.enabled = False
        self._caplog = caplog
        self._entries = {}
        self._foreign_alerts = []
        self._foreign_alerts = self.get_alerts()

    def create_monitor(self, *arguments, **options):
        self.close_monitor()
        self._caplog.clear()
        self.monitor = BatteryMonitor(*arguments, **options)
        return self.monitor

    def close_monitor(self):
        if self.monitor:
            self.monitor.close()
        self.monitor = None

    def set_enabled(self, enabled=True):
        self.enabled = enabled
        DriverStationSim.setDsAttached(True)
        DriverStationSim.setEnabled(enabled)
        DriverStationSim.notifyNewData()

    def set_readings(self, current=0.0, *, voltage=None, reported_current=None, lost=False):
        """Draw `current`. `voltage` and `reported_current` override the controller's and panel's readings."""
        set_controller_voltage(
            self.no_load_voltage - self.resistance * current if voltage is None else voltage
        )
        self.panel_sim.setCurrent(
            0, 0.0 if lost else current if reported_current is None else reported_current
        )
        self.panel_sim.setVoltage(0.0 if lost else 12.0)
        self.panel_sim.setTemperature(0.0 if lost else self.temperature)

    def run_loops(self, loop_count=1, current=0.0, *, dt=0.02, **readings):
        if self.monitor is None:
            self.create_monitor(self.panel)
        self.set_readings(current, **readings)
        for _ in range(loop_count):
            simulation.stepTimingAsync(dt)
            self.monitor.update()

    def run_square_wave(self, duration, delay_loops=0, **readings):
        """Alternate between 20 and 120 A every 0.5 s. The panel reports it `delay_loops` later."""
        for index in range(round(duration * 50)):
            reported_current = get_square_wave_current(index - delay_loops)
            self.run_loops(
                1, get_square_wave_current(index), **{"reported_current": reported_current, **readings}
            )

    def __getitem__(self, topic_name):
        value = AnyYear(AnyYear(self.table.getEntry(topic_name)).getValue())
        assert value.isValid(), f"/Brownout/{topic_name} has no value"
        return value.value()

    def write_topic(self, topic_name, value):
        """Write a boolean or a string, as a dashboard does."""
        if topic_name not in self._entries:
            get_topic = self.table.getBooleanTopic if isinstance(value, bool) else self.table.getStringTopic
            self._entries[topic_name] = get_topic(topic_name).publish()
        self._entries[topic_name].set(value)

    def record_topic(self, topic_name):
        """Return a function that returns every value published since this call."""
        options = ntcore.PubSubOptions(**{"poll_storage" if compat.IS_2027 else "pollStorage": 20_000})
        subscriber = AnyYear(AnyYear(self.table.getTopic(topic_name)).genericSubscribe(options))
        return lambda: [value.value() for value in subscriber.readQueue()]

    def get_alerts(self, *levels):
        """Return the active alerts as a dashboard receives them."""
        if not compat.IS_2027:
            wpilib.SmartDashboard.updateValues()
        table = AnyYear(get_network_tables().getTable("SmartDashboard/Alerts"))
        return [
            text
            for level in levels or ("errors", "warnings", "infos")
            for text in table.getStringArray(level, [])
            if text not in self._foreign_alerts
        ]

    @property
    def messages(self):
        return [record.getMessage() for record in self._caplog.records if record.name == "brownout"]

    def close(self):
        self.close_monitor()
        self.set_enabled(False)
        self.panel_sim.resetData()
        for publisher in self._entries.values():
            publisher.close()


def get_square_wave_current(loop_index):
    return 120.0 if loop_index // 25 % 2 else 20.0


def patch_clock(monkeypatch, get_timestamp):
    """Replace the clock of monitors that are constructed after this call."""
    name = "get_monotonic_timestamp" if compat.IS_2027 else "getFPGATimestamp"
    monkeypatch.setattr(wpilib.Timer, name, get_timestamp)


class FakeDrive:
    """Four motors whose controllers report `total_current` and record their limits."""

    def __init__(self, monitor):
        self.total_current = 0.0
        self.limits = []
        self.load = monitor.budget.add(
            "drive",
            KRAKEN,
            count=4,
            stator_limit=120,
            supply_limit=70,
            set_limits=lambda supply, stator: self.limits.append((supply, stator)),
            get_supply_current=lambda: self.total_current / 4,
        )

    @property
    def supply_limit(self):
        return self.limits[-1][0] if self.limits else 70
