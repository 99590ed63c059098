"""One neuron predicts the battery's voltage. The decision boundary is where it equals `brownout_voltage`."""

from dataclasses import dataclass, field
from typing import Any

from ..battery.constants import DEFAULT_BROWNOUT_VOLTAGE
from ..battery.predictor import Predictor
from ..layers import Dense
from ..numeric import BoolArray
from ..training import train
from .boundary_data import MatchSamples, simulate_match
from .standardization import Standardizer

_CURRENT_WEIGHT, _TEMPERATURE_WEIGHT, _BIAS = Predictor.textbook().layer.parameters[0].tolist()
MIN_CURRENT_WEIGHT = 1e-9  # V per A, in magnitude: under a microvolt at any real current


@dataclass
class BoundaryLesson:
    current_weight: float = _CURRENT_WEIGHT  # V per A
    temperature_weight: float = _TEMPERATURE_WEIGHT  # V per degree C
    bias: float = _BIAS  # V
    brownout_voltage: float = DEFAULT_BROWNOUT_VOLTAGE  # V
    current: float = 120.0  # A: with `temperature`, the query point
    temperature: float = 35.0  # degrees C
    samples: MatchSamples = field(default_factory=simulate_match)

    def build_layer(self) -> Dense:
        return Dense([[self.current_weight, self.temperature_weight]], bias=[self.bias])

    def compute_boundary_current(self) -> float | None:
        """Return the current on the boundary at `temperature`, or None if `current_weight` is about 0."""
        if abs(self.current_weight) < MIN_CURRENT_WEIGHT:
            return None
        no_load_voltage = float(self.build_layer()([0.0, self.temperature])[0])
        return (self.brownout_voltage - no_load_voltage) / self.current_weight

    def label_brownouts(self) -> BoolArray:
        """Return each sample's true label: whether it was a brownout."""
        return (self.samples.voltage < self.brownout_voltage) | self.samples.caused_brownout

    def fit_parameters(self) -> None:
        """Fit the two weights and the bias to `samples`."""
        standardizer = Standardizer.from_samples(self.samples.inputs)
        layer = Dense([[0, 0]], bias=[0])
        train([layer], standardizer(self.samples.inputs), self.samples.voltage, epochs=60, rate=0.3)
        # Convert the parameters from standardized inputs back to V per A, V per degree and V.
        self.current_weight, self.temperature_weight = (layer.weights[0] / standardizer.std_dev).tolist()
        self.bias = float(layer(standardizer([0, 0]))[0])

    def compute_results(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        layer = self.build_layer()
        predicted_voltage = float(layer([self.current, self.temperature])[0])
        predictions = layer(self.samples.inputs)[:, 0] < self.brownout_voltage
        labels = self.label_brownouts()
        return {
            "weights": [self.current_weight, self.temperature_weight],
            "bias": self.bias,
            "brownout_voltage": self.brownout_voltage,
            "amps": self.current,
            "temperature": self.temperature,
            "predicted_voltage": predicted_voltage,
            "margin": predicted_voltage - self.brownout_voltage,
            "below_boundary": predicted_voltage < self.brownout_voltage,
            "boundary_amps": self.compute_boundary_current(),
            "source": self.samples.source,
            "readings": len(labels),
            "caught": int((predictions & labels).sum()),
            "missed": int((~predictions & labels).sum()),
            "false_alarms": int((predictions & ~labels).sum()),
        }
