"""Record the battery monitor's inputs with PyKit, so that a replay gives the same outputs.

Construct a `LoggedBattery` in your `LoggedRobot`, add your motors to its `monitor`, and call its `update()`
in robotPeriodic. A replay sets no current limits in hardware.
"""

from pykit.autolog import autolog
from pykit.inputs.loggablepowerdistribution import LoggedPowerDistribution
from pykit.logger import Logger

from brownout.frc import BatteryMonitor, MonitorInputs

# A replay consumes this logged cycle in Logger.start(), so the monitor must not run in it while recording.
FIRST_PERIODIC_CYCLE = 2

autolog(MonitorInputs)  # adds the toLog and fromLog methods that Logger.processInputs calls


class LoggedBattery:
    def __init__(self) -> None:
        # PyKit owns the PowerDistribution, and a robot may have only one.
        self.monitor = BatteryMonitor(LoggedPowerDistribution.getInstance().distribution)

    def update(self) -> None:
        if Logger.cycleCount == FIRST_PERIODIC_CYCLE and not Logger.isReplay():
            return
        inputs = MonitorInputs() if Logger.isReplay() else self.monitor.read_inputs()
        Logger.processInputs("Battery", inputs)  # records them or, in a replay, overwrites them
        self.monitor.update(inputs)

        predictor, budget = self.monitor.predictor, self.monitor.budget
        Logger.recordOutput("Battery/PredictedVoltage", predictor.predicted_voltage)
        Logger.recordOutput("Battery/Resistance", predictor.resistance)
        Logger.recordOutput("Battery/Risk", predictor.risk)
        Logger.recordOutput("Battery/Warning", predictor.warning)
        Logger.recordOutput("Battery/Brownouts", predictor.brownouts)
        Logger.recordOutput("Battery/AvailableCurrent", budget.available)
        for load in budget.loads:
            Logger.recordOutput(f"Battery/Limits/{load.name}", [float(limit) for limit in load.shown_limits])
