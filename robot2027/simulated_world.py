"""Imports the physics from ../sim, which this robot shares with the 2026 one."""

import sys
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
if not (PROJECT_DIRECTORY / "sim" / "world.py").exists():
    raise ImportError(
        f"simulation_init needs Brownout's sim/ in {PROJECT_DIRECTORY}: copy it, or delete the robot's "
        "simulation_init and simulation_periodic"
    )
sys.path.append(str(PROJECT_DIRECTORY))

from sim.world import World  # noqa: E402  # needs the path above

__all__ = ["World"]
