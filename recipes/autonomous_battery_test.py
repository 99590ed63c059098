"""Does the autonomous routine survive your worst battery? The same test runs under both RobotPy years.

1. Keep your BatterySimulation in `robot.simulation`, as docs/simulator.md shows.
2. Fit a model to the logs of that battery: brownout fit LOGS -o deploy/worst-battery.json
3. Copy this file into your robot's tests/ directory, and run `robotpy test`.
"""

from pathlib import Path
from typing import Any

MODEL_PATH = Path(__file__).resolve().parents[1] / "deploy" / "worst-battery.json"
AUTONOMOUS_DURATION = 20.0  # s


def test_autonomous_on_worst_battery_does_not_brown_out(robot: Any, control: Any) -> None:
    with control.run_robot():
        control.step_timing(seconds=0.2, autonomous=True, enabled=False)
        simulation = robot.simulation
        simulation.set_battery("worn", model=MODEL_PATH)  # starts at 12.5 V; "weak" starts at 12.1 V
        control.step_timing(seconds=1.0, autonomous=True, enabled=False)  # select your routine before this
        control.step_timing(seconds=AUTONOMOUS_DURATION, autonomous=True, enabled=True)

        assert simulation.brownout_count == 0, f"the voltage fell to {simulation.min_voltage:.2f} V"
        assert not simulation.breaker_tripped
