import re

import pytest

from brownout.analysis.limits import MechanismLimit
from brownout.report.limit_code import build_variable_names, generate_code

LIMITS = [
    MechanismLimit("Left Drive", [0, 1], 2, None, 30, 70.0, 0.2, 45, may_hold_load=False),
    MechanismLimit("arm", [2], 1, None, 20, 60.0, 0.1, None),
    MechanismLimit("intake", [3], 1, None, 41, 40.5, 0.0, None),
]


def get_code(vendor, language, limits=LIMITS):
    return next(
        "\n".join(sample.lines) for sample in generate_code(limits) if sample[:2] == (vendor, language)
    )


def test_generate_code_ctre_python_changes_only_the_supply_limit():
    configs = pytest.importorskip("phoenix6.configs", reason="needs the vendors dependency group")
    drive, arm = configs.TalonFXConfiguration(), configs.TalonFXConfiguration()
    arm.current_limits.stator_current_limit, arm.current_limits.supply_current_limit_enable = 60, False
    expected_fields = vars(arm.current_limits) | {
        "supply_current_limit": 20,
        "supply_current_limit_enable": True,
    }
    exec(get_code("CTRE", "Python"), {"left_drive_config": drive, "arm_config": arm})
    assert drive.current_limits.supply_current_limit == 30
    assert vars(arm.current_limits) == expected_fields


def test_generate_code_rev_python_leaves_the_arm_alone():
    rev = pytest.importorskip("rev", reason="needs the vendors dependency group")
    drive, expected = rev.SparkMaxConfig(), rev.SparkMaxConfig()
    expected.smartCurrentLimit(45)
    exec(get_code("REV", "Python"), {"left_drive_config": drive})
    assert drive.flatten() == expected.flatten()
    assert "# arm_config: keep its limit" in get_code("REV", "Python")


def test_generate_code_java_has_the_same_limits():
    assert "leftDriveConfig.CurrentLimits.SupplyCurrentLimit = 30;" in get_code("CTRE", "Java")
    assert "leftDriveConfig.smartCurrentLimit(45);" in get_code("REV", "Java")


def test_generate_code_no_needed_limit_gives_no_sample():
    assert generate_code(LIMITS[2:]) == []


@pytest.mark.parametrize("language", ["Java", "Python"])
def test_build_variable_names_any_text_gives_distinct_identifiers(language):
    names = [
        "x; exit(1) //",
        "a\nb \\u000a */",
        "2nd stage",
        "\u81c2",
        "\u8155",
        "class",
        "arm",
        "Arm!",
        "arm 1 2",
    ]
    variables = build_variable_names(
        [MechanismLimit(name, [0], 1, None, 20, 60.0, 0.1, 30) for name in names], language
    )
    assert all(re.fullmatch(r"[a-z][A-Za-z0-9_]*", variable) for variable in variables)
    assert len(set(variables)) == len(names)
