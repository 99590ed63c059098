"""pyfrc loads this file in the simulator and in tests. The physics itself is in ../sim."""

import sys
from pathlib import Path

import wpilib

# pyfrc gives this file no __file__. The operating directory is the one that holds robot.py.
PROJECT_DIRECTORY = Path(wpilib.getOperatingDirectory()).parent
if not (PROJECT_DIRECTORY / "sim" / "physics.py").exists():
    raise ImportError(
        f"physics.py needs Brownout's sim/ in {PROJECT_DIRECTORY}: copy it, or delete physics.py"
    )
sys.path.append(str(PROJECT_DIRECTORY))

from sim.physics import PhysicsEngine  # noqa: E402  # needs the path above

__all__ = ["PhysicsEngine"]
