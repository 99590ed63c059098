"""Predict, warn of and prevent brownouts on an FRC robot.

On a robot, start with `brownout.frc.BatteryMonitor`.
"""

from .battery.predictor import Predictor
from .battery.status import Status
from .budget import PowerBudget
from .layers import Dense, relu, softmax

__version__ = "0.1.0"
__all__ = ["Dense", "PowerBudget", "Predictor", "Status", "relu", "softmax"]
