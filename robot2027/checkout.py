"""Lets this robot run from inside Brownout's own repository. Your project does not need it.

`robotpy deploy` uploads only this directory. It would report success, and the robot would then fail
to import brownout. So during a deploy, this directory holds a copy of the library.
On the robot there is no ../src, and this file does nothing.
"""

import atexit
import os
import shutil
import sys
from pathlib import Path

ROBOT_DIRECTORY = Path(__file__).resolve().parent
LIBRARY_DIRECTORY = ROBOT_DIRECTORY.parent / "src" / "brownout"
ROBOTPY_ARGUMENTS = sys.argv if "robotpy.main" in sys.modules else []

if LIBRARY_DIRECTORY.is_dir():
    sys.path.insert(0, str(LIBRARY_DIRECTORY.parent))

    if "deploy" in ROBOTPY_ARGUMENTS:
        copy_directory = ROBOT_DIRECTORY / LIBRARY_DIRECTORY.name
        shutil.rmtree(copy_directory, ignore_errors=True)
        shutil.copytree(LIBRARY_DIRECTORY, copy_directory)
        atexit.register(shutil.rmtree, copy_directory)

    if "test" in ROBOTPY_ARGUMENTS:
        os.chdir(ROBOT_DIRECTORY)  # or pytest would run the library's tests instead of this robot's

    if "sim" in ROBOTPY_ARGUMENTS:
        # The simulator reads its window layout from the working directory, before it loads the physics.
        for layout in (ROBOT_DIRECTORY.parent / "sim" / "gui").glob("simgui*.json"):
            if not Path(layout.name).exists():
                shutil.copy(layout, layout.name)
