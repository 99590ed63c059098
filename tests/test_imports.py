"""Import direction between the library's components, and the modules that a robot loads."""

import ast
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from brownout import budget

SOURCE = Path(__file__).resolve().parents[1] / "src"
FILES = sorted((SOURCE / "brownout").rglob("*.py"))

MATH = {"numpy", "numeric", "layers"}
ROBOT = MATH | {"errors", "callbacks", "compat", "battery", "budget"}
LAPTOP = MATH | {"__init__", "errors", "files", "compat", "training", "tqdm"}
ALLOWED_IMPORTS = {
    "numeric": {"numpy"},
    "callbacks": set(),
    "compat": set(),
    "layers": {"numpy", "numeric"},
    "training": MATH,
    "battery": MATH | {"errors"},
    "budget": ROBOT,
    "__init__": ROBOT,
    "frc": ROBOT | {"wpilib", "ntcore", "hal", "phoenix6", "rev"},
    "simulation": ROBOT | {"frc", "wpilib", "wpimath", "hal", "phoenix6", "rev"},
    "errors": set(),
    "files": {"errors"},
    "lessons": LAPTOP | {"battery", "matplotlib"},
    "logs": LAPTOP | {"battery", "wpiutil"},
    "analysis": LAPTOP | {"battery", "logs", "wpiutil"},
    "report": LAPTOP | {"battery", "logs", "analysis", "matplotlib", "jinja2", "markupsafe", "plotly"},
    "commands": LAPTOP | {"battery", "logs", "analysis", "report", "lessons"},
    "cli": LAPTOP | {"commands"},
    "__main__": {"cli"},
}


def get_component(module):
    """Return 'battery' for 'brownout.battery.status', and 'numpy' for 'numpy.typing'."""
    top, *submodules = module.split(".")
    if top != "brownout":
        return top
    return submodules[0] if submodules and submodules[0] in ALLOWED_IMPORTS else "__init__"


def walk_runtime_nodes(node):
    yield node
    is_type_checking_block = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_type_checking_block else ast.iter_child_nodes(node):
        yield from walk_runtime_nodes(child)


def find_imported_names(code, package):
    """Return the dotted name of everything that `code` imports at run time."""
    modules = set()
    for node in walk_runtime_nodes(ast.parse(code)):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            modules |= {f"{base}.{alias.name}" for alias in node.names}
    return modules


def find_imported_components(code, package):
    return {get_component(name) for name in find_imported_names(code, package)} - sys.stdlib_module_names


def find_importers(prefix):
    """Return {path under src/brownout: imported names} for each file that imports from `prefix`."""
    importers = {}
    for path in FILES:
        package = ".".join(path.relative_to(SOURCE).parent.parts)
        names = find_imported_names(path.read_text("utf-8"), package)
        if names := {name for name in names if f"{name}.".startswith(f"{prefix}.")}:
            importers[path.relative_to(SOURCE / "brownout").as_posix()] = names
    return importers


def test_find_imported_components_every_import_form_detected():
    code = """
import os, scipy.signal
from .. import frc, Dense
from ..logs.trace import Trace
def late():
    import wpilib
if TYPE_CHECKING:
    import wpimath
"""
    assert find_imported_components(code, "brownout.battery") == {
        "scipy",
        "frc",
        "__init__",
        "logs",
        "wpilib",
    }


@pytest.mark.parametrize(
    "component", sorted({path.relative_to(SOURCE).parts[1].removesuffix(".py") for path in FILES})
)
def test_component_imports_only_allowed_components(component):
    violations = {}
    for path in FILES:
        name = path.relative_to(SOURCE)
        if name.parts[1].removesuffix(".py") == component:
            imported = find_imported_components(path.read_text("utf-8"), ".".join(name.parent.parts))
            if forbidden := imported - ALLOWED_IMPORTS[component] - {component}:
                violations[name.as_posix()] = forbidden
    assert violations == {}


@pytest.mark.parametrize(
    ("package", "allowed_paths"),
    [
        ("argparse", ("commands/", "cli.py")),
        ("matplotlib", ("report/", "lessons/windows/")),
        ("phoenix6", ("frc/vendors/", "simulation/")),
        ("rev", ("frc/vendors/", "simulation/")),
    ],
)
def test_restricted_package_imported_only_in_allowed_paths(package, allowed_paths):
    importers = find_importers(package)
    assert importers
    assert [path for path in importers if not path.startswith(allowed_paths)] == []


def test_logs_imports_only_constants_from_battery():
    importers = find_importers("brownout.battery")
    names = {name for path in importers if path.startswith("logs/") for name in importers[path]}
    assert {name.split(".")[2] for name in names} == {"constants"}


def test_frc_imports_only_public_names_from_budget():
    importers = find_importers("brownout.budget")
    names = {name for path in importers if path.startswith("frc/") for name in importers[path]}
    assert names and {name.removeprefix("brownout.budget.") for name in names} <= set(budget.__all__)


def test_source_has_no_assert_statements():
    """The robot runs Python with -O, which removes them."""
    assert [
        f"{path.name}:{node.lineno}"
        for path in FILES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Assert)
    ] == []


def find_loaded_modules(setup_code, code, cwd=None):
    """The modules that `code` adds, in a new interpreter."""
    script = f"import sys; {setup_code}; old = set(sys.modules); {code}; print(*set(sys.modules) - old)"
    return subprocess.check_output([sys.executable, "-B", "-c", script], text=True, cwd=cwd).split()


def test_predictor_and_budget_load_only_numpy():
    loaded = find_loaded_modules(
        "import numpy", "import brownout; brownout.PowerBudget(brownout.Predictor())"
    )
    assert {get_component(module) for module in loaded} - sys.stdlib_module_names <= ROBOT | {"__init__"}


def test_frc_loads_no_laptop_tools():
    loaded = find_loaded_modules("import numpy, wpilib", "import brownout.frc")
    assert {get_component(module) for module in loaded} - sys.stdlib_module_names <= ROBOT | {
        "__init__",
        "frc",
    }


@pytest.mark.parametrize("package", ["brownout.frc.vendors", "brownout.simulation"])
def test_package_import_loads_no_vendor_library(package):
    loaded = find_loaded_modules("pass", f"import {package}")
    assert package in loaded and not {"phoenix6", "rev"} & set(loaded)


def test_package_copied_into_team_package_imports(tmp_path):
    shutil.copytree(SOURCE / "brownout", tmp_path / "lib" / "brownout")
    code = "from lib.brownout.frc import BatteryMonitor; BatteryMonitor().update()"
    loaded = find_loaded_modules("pass", code, cwd=tmp_path)
    assert "lib.brownout.frc" in loaded
    assert "brownout" not in loaded
