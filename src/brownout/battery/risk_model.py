"""The probability of a brownout within 0.5 s: logistic regression, as one `Dense` layer.

The layer has two outputs. A first brownout follows from the battery's state, and a repeat mostly from the
ones before it.
"""

from math import exp, inf

from ..layers import Dense
from ..numeric import as_memoryview
from .constants import WINDOW_DURATION, WINDOW_SIZE
from .parameters import RiskParameters
from .risk_features import MIN_HEADROOM, RiskFeatures
from .voltage_model import LoadLine

REGIMES = ("first", "repeat")  # the layer's outputs; `is_repeat` is the index
REPEAT_TIMEOUT = 180.0  # s: one match. A brownout later than this after the last is a first one again
RISK_HORIZON = 25  # samples: 0.5 s
LOGIT_CLIP = 30.0  # keeps exp() finite

# Within a window, the layer runs again only when the headroom has fallen by this fraction of itself.
REEVALUATION_FRACTION = 0.15
# The training data has no parked robot. One with a steady voltage and ample headroom is at no risk.
STEADY_VOLTAGE_RANGE, STEADY_WINDOW_COUNT, STEADY_HEADROOM = 0.06, 6, 3.0  # V, windows, V
MAX_STEADY_RISK = 0.001


class RiskModel:
    def __init__(self, parameters: RiskParameters, first_offset: float, repeat_offset: float) -> None:
        """The offsets are one robot's calibration, and are added to the log odds."""
        first_bias, repeat_bias = parameters.biases
        self.layer = Dense(parameters.weights, [first_bias + first_offset, repeat_bias + repeat_offset])
        self._log_odds = as_memoryview(self.layer.outputs)
        self._features = RiskFeatures(as_memoryview(self.layer.inputs))
        self.is_repeat = False  # whether a brownout now would be a repeat
        self._steady_window_count = 0  # consecutive
        self.reevaluation_voltage = inf  # a sample under this needs a new `compute_risk`

    def add_window(
        self,
        buffered_voltages: list[float],
        load_line: LoadLine,
        threshold: float,
        time_since_brownout: float,
        is_measured: bool,
    ) -> None:
        """Update the features and the regime. `is_measured` is whether a live current gave `load_line`."""
        ordered = buffered_voltages[-WINDOW_SIZE:]
        ordered.sort()  # faster than min() and max()
        had_brownout = time_since_brownout < WINDOW_DURATION
        self._features.add_window(
            buffered_voltages, ordered[0], load_line, threshold, is_measured, had_brownout
        )
        is_steady = ordered[-1] - ordered[0] < STEADY_VOLTAGE_RANGE
        self._steady_window_count = self._steady_window_count + 1 if is_steady else 0
        self.is_repeat = time_since_brownout < REPEAT_TIMEOUT
        self.reevaluation_voltage = inf

    def add_brownout(self, voltage: float, threshold: float) -> None:
        """Record a sample in a brownout, for which the layer does not run."""
        headroom = max(voltage - threshold, MIN_HEADROOM)
        self._features.add_sample(threshold + headroom, headroom)
        self.is_repeat, self._steady_window_count, self.reevaluation_voltage = True, 0, -inf

    def compute_risk(self, voltage: float, headroom: float) -> float:
        """`headroom` is `voltage` less the threshold, and is not negative."""
        self.reevaluation_voltage = voltage - REEVALUATION_FRACTION * headroom
        self._features.add_sample(voltage, headroom)
        self.layer.forward()
        log_odds = self._log_odds[self.is_repeat]
        risk = 1.0 / (1.0 + exp(-log_odds if log_odds > -LOGIT_CLIP else LOGIT_CLIP))
        if self._steady_window_count > STEADY_WINDOW_COUNT and headroom > STEADY_HEADROOM:
            return min(risk, MAX_STEADY_RISK)
        return risk
