"""Lets this robot run from inside Brownout's own repository. Your project does not need it.

`robotpy deploy` uploads this folder and nothing else. It would report success, and the robot would
then fail to import brownout. So for the length of a deploy, this folder holds a copy of the library.
On the robot there is no ../src, and this file does nothing.
"""

import atexit
import os
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parent / "src" / "brownout"
COMMAND = sys.argv if "robotpy.main" in sys.modules else []  # robotpy's arguments, if it started us

if LIBRARY.is_dir():
    sys.path.insert(0, str(LIBRARY.parent))

    if "deploy" in COMMAND:
        copy = HERE / LIBRARY.name
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(LIBRARY, copy)
        atexit.register(shutil.rmtree, copy)

    if "test" in COMMAND:
        os.chdir(HERE)  # or pytest would run the library's whole suite, in place of this robot's tests

    if "sim" in COMMAND:
        # The simulator reads its window layout from the current folder, before it loads physics.py.
        for layout in (HERE.parent / "sim" / "gui").glob("simgui*.json"):
            if not Path(layout.name).exists():
                shutil.copy(layout, layout.name)
