"""Matches a circuit to the measurements in a team's model file."""

from dataclasses import replace
from os import PathLike

from ..battery.model_file import load_model
from ..battery.predictor import Predictor
from ..battery.voltage_model import HEAVY_LOAD, LIGHT_LOAD
from .battery import Battery
from .circuit import Circuit


def apply_robot_model(circuit: Circuit, path: str | PathLike[str]) -> None:
    """Set the circuit's resistance, panel latency and ripple. The state of charge stays the preset's.

    The predictor only reports the model's resistance. The battery keeps its own equations.
    """
    parameters = load_model(path)
    spec, battery = circuit.battery.spec, circuit.battery
    voltage_drop = battery.compute_voltage(LIGHT_LOAD) - battery.compute_voltage(HEAVY_LOAD)
    scale = Predictor(model=path).resistance * (HEAVY_LOAD - LIGHT_LOAD) / voltage_drop
    circuit.battery = Battery(
        replace(
            spec,
            series_resistance=scale * spec.series_resistance,
            activation_voltage=scale * spec.activation_voltage,
        )
    )
    circuit.panel.spec = replace(circuit.panel.spec, lag=parameters.lag)
    # The margin is how far the samples stay above the threshold in a brownout: the dip that they miss.
    circuit.roborio.ripple = parameters.margin / circuit.battery.compute_current(
        circuit.roborio.brownout_voltage
    )
