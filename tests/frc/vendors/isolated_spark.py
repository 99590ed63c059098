"""The Spark adapter's callbacks, on REV's simulated devices. test_isolated.py runs this file."""

import math

import pytest

from brownout import compat
from brownout.budget import ControllerError
from brownout.compat import get_attribute
from brownout.frc import vendors

from .rev_devices import (
    SparkSimulation,
    configure,
    create_spark,
    read_limit,
    reset_simulated_devices,
    rev,
    set_duty,
    set_limit,
)

__all__ = ["reset_simulated_devices"]
NO_RAMP = 0, 20_000


@pytest.fixture
def spark():
    return create_spark(1)


def run_motor(simulation, load, duty, rpm, reported_rpm=None, loop_count=30):
    """Return the adapter's supply current after `loop_count` loops at a constant speed on a 10 V bus."""
    set_duty(simulation.spark, duty)
    for _ in range(loop_count):
        simulation.sim.iterate(rpm, 10, 0.02)
        if reported_rpm is not None:
            simulation.set_reported_velocity(reported_rpm)
        current = load.get_supply_current()
    return current


@pytest.mark.parametrize(("spark_class", "motor_name"), [(rev.SparkMax, "NEO"), (rev.SparkFlex, "neoVortex")])
def test_add_motors_single_spark_reads_limit_and_assumes_usual_motor(start_program, spark_class, motor_name):
    load = start_program(create_spark(1, (45,), spark_class))
    assert (load.count, load.configured_limits, load.set_limits) == (1, (None, 45), None)
    assert get_attribute(load.motor, "R") == get_attribute(compat.create_dc_motor(motor_name), "R")


def test_add_motors_brushed_spark_is_only_measured(start_program):
    simulation = SparkSimulation(create_spark(1, brushed=True), "CIM")
    load = start_program(simulation.spark)
    simulation.call("setAppliedOutput", -0.5)
    simulation.call("setMotorCurrent", 30)
    assert load.get_total_current() == pytest.approx(15)


@pytest.mark.parametrize(
    ("create_motors", "error_type", "message"),
    [
        (lambda spark: [], ValueError, "motors is empty"),
        (lambda spark: [spark, spark], ValueError, "Spark Max 1.* more than once"),
        (lambda spark: [spark, 2], TypeError, "SparkFlex objects, not 2"),
        (lambda spark: "spark", TypeError, "not 'spark'"),
        (lambda spark: None, TypeError, "not None"),
        (lambda spark: rev.SparkMax, TypeError, "objects, not <class"),
        (lambda spark: [spark, create_spark(2, brushed=True)], ValueError, "brushed and brushless"),
    ],
)
def test_add_motors_invalid_motors_raises_and_adds_nothing(
    stub_budget, spark, create_motors, error_type, message
):
    with pytest.raises(error_type, match=message):
        vendors.add_motors(stub_budget, "arm", create_motors(spark))
    assert stub_budget.loads == []


def test_add_motors_invalid_motor_type_raises(start_program, spark):
    with pytest.raises(TypeError, match="motor must be a DCMotor"):
        start_program(spark, motor="NEO")


@pytest.mark.parametrize("motor_name", ["NEO", "NEO550", "neoVortex"])
def test_add_motors_dc_motor_for_two_motors_raises(start_program, spark, motor_name):
    single_motor = compat.create_dc_motor(motor_name)
    with pytest.raises(ValueError, match=rf"write DCMotor.{motor_name}\(1\)"):
        start_program(spark, motor=get_attribute(type(single_motor), motor_name)(2))
    assert start_program(spark, motor=single_motor).motor is single_motor


def set_status_period(spark, period, signal_name="outputCurrent"):
    config = rev.SparkBaseConfig()
    get_attribute(config.signals, f"{signal_name}PeriodMs")(period)
    configure(spark, config)


@pytest.mark.parametrize("signal_name", ["outputCurrent", "primaryEncoderVelocity"])
def test_check_limits_slow_status_frame_reports_and_withholds_stator_current(
    start_program, spark, signal_name
):
    set_status_period(spark, 200, signal_name)
    simulation, load = SparkSimulation(spark), start_program(spark)
    assert run_motor(simulation, load, 1, 3000) > 20
    assert load.get_stator_current() is None
    with pytest.raises(ControllerError, match=rf"Spark Max 1.* {signal_name}PeriodMs \(200\)"):
        load.check_limits(True)
    set_status_period(spark, 20, signal_name)
    load.check_limits(True)
    assert load.get_stator_current() > 20


def test_getters_follower_with_slow_status_frame_uses_its_leaders_current(start_program):
    leader, follower = SparkSimulation(create_spark(1)), SparkSimulation(create_spark(2))
    configure(follower.spark, rev.SparkBaseConfig().follow(1, True))
    set_status_period(follower.spark, 500)
    load = start_program([leader.spark, follower.spark])
    load.check_limits(True)
    supply_current = run_motor(leader, load, 1, 4400)  # the follower still reports 0 A
    assert supply_current == load.get_stator_current() == pytest.approx(leader.call("getMotorCurrent"))


def test_add_motors_spark_in_another_load_raises(stub_budget, spark):
    vendors.add_motors(stub_budget, "arm", spark)
    with pytest.raises(ValueError, match="already in the load 'arm'"):
        vendors.add_motors(stub_budget, "wrist", (motor for motor in [spark]))


def test_add_swerve_other_object_raises(stub_budget, spark):
    with pytest.raises(TypeError, match="pass the drive motors to add_motors"):
        vendors.add_swerve(stub_budget, [spark])


@pytest.mark.parametrize(
    ("configured", "current", "expected"),
    [
        ((60, 30, 3000), 42, (42, 30, 3000)),
        ((60, 30, 3000), 22, (22, 22, 3000)),
        ((60, *NO_RAMP), 22, (22, *NO_RAMP)),
    ],
)
def test_set_stator_limit_keeps_and_restores_speed_dependent_limit(
    start_program, configured, current, expected
):
    spark = create_spark(1, configured)
    load = start_program(spark)
    load.set_stator_limit(current)
    assert read_limit(spark) == expected
    load.set_stator_limit(60)
    assert read_limit(spark) == configured


def test_set_stator_limit_keeps_other_settings(start_program, spark):
    config = get_attribute(rev.SparkBaseConfig(), "voltageCompensation")(11).inverted(True)
    configure(spark, config)
    start_program(spark).set_stator_limit(22)
    accessor = get_attribute(spark, "configAccessor")
    assert get_attribute(accessor, "getVoltageCompensation")() == 11
    assert get_attribute(accessor, "getInverted")()


def test_set_stator_limit_unequal_limits_keeps_the_mean_and_restores_each(start_program):
    sparks = [create_spark(1, (20,)), create_spark(2, (60,))]
    load = start_program(sparks)
    assert load.configured_limits[1] == 40
    for current, expected in (12, [12, 12]), (31, [20, 42]), (40, [20, 60]):
        load.set_stator_limit(current)
        assert [read_limit(spark)[0] for spark in sparks] == expected


@pytest.mark.parametrize("team_limit", [10, 20, 80])
def test_set_stator_limit_team_configures_while_lowered_keeps_their_limit(start_program, spark, team_limit):
    load = start_program(spark)
    load.set_stator_limit(20)
    set_limit(spark, team_limit)
    load.set_stator_limit(33)
    assert read_limit(spark)[0] == min(team_limit, 33)
    assert load.configured_limits[1] == team_limit
    load.set_stator_limit(team_limit)
    assert read_limit(spark)[0] == team_limit


def test_check_limits_reboot_while_lowered_lowers_again(start_program, spark):
    load = start_program(spark)
    load.set_stator_limit(22)
    set_limit(spark, 60)  # the persisted limit
    load.check_limits(True)
    assert (read_limit(spark)[0], load.configured_limits[1]) == (22, 60)


def test_check_limits_team_configures_after_add_motors_adopts_without_writing(
    start_program, spark, recovery_directory
):
    load = start_program(spark)
    set_limit(spark, 70, 35, 2000)
    load.check_limits(False)
    assert (read_limit(spark), load.configured_limits[1]) == ((70, 35, 2000), 70)
    assert not recovery_directory.exists()


def test_set_configured_limits_reaches_every_spark_and_holds(start_program):
    sparks = [create_spark(1, (20,)), create_spark(2, (60,))]
    load = start_program(sparks)
    load.set_configured_limits(stator=10.5)
    load.set_stator_limit(10.5)
    load.check_limits(True)
    assert [read_limit(spark)[0] for spark in sparks] == [10, 10]


def test_add_motors_after_repeated_crashes_restores_the_configured_limit(start_program):
    spark = create_spark(1, (60, 30, 3000))
    for current in 42, 25, 9:
        start_program(spark).set_stator_limit(current)
        assert read_limit(spark)[0] < 60
    assert start_program(spark).configured_limits[1] == 60
    assert read_limit(spark) == (60, 30, 3000)


@pytest.mark.parametrize("new_limit", [20, 33, 80])
def test_add_motors_after_crash_and_new_code_keeps_the_new_limit(start_program, spark, new_limit):
    load = start_program(spark)
    load.set_stator_limit(33)
    load.set_stator_limit(20)
    set_limit(spark, new_limit)
    assert start_program(spark).configured_limits[1] == read_limit(spark)[0] == new_limit


def test_set_stator_limit_from_replaced_budget_is_ignored(start_program, spark):
    old_load, _ = start_program(spark), start_program(spark)
    old_load.set_stator_limit(22)
    assert read_limit(spark)[0] == 60


def test_set_stator_limit_unwritable_disk_raises_and_does_not_lower(start_program, spark, recovery_directory):
    recovery_directory.touch()
    with pytest.raises(ControllerError, match="cannot be saved"):
        start_program(spark).set_stator_limit(22)
    assert read_limit(spark)[0] == 60


@pytest.mark.parametrize("text", ["", "\0" * 512, "[]", '{"configured": {"stator": 5}, "overrides": {}}'])
def test_add_motors_corrupt_recovery_file_uses_the_controller_limit(
    start_program, spark, recovery_directory, text
):
    start_program(spark).set_stator_limit(22)
    (path,) = recovery_directory.glob("*.json")
    path.write_text(text)
    set_limit(spark, 50)
    assert start_program(spark).configured_limits[1] == 50


def test_check_limits_disabled_after_restore_deletes_recovery_file(start_program, spark, recovery_directory):
    load = start_program(spark)
    for current, robot_enabled, expected_file_count in (22, True, 1), (60, False, 0):
        load.set_stator_limit(current)
        load.check_limits(robot_enabled)
        assert len(list(recovery_directory.glob("*.json"))) == expected_file_count


def test_add_motors_absent_spark_is_reported_and_adopted_when_it_responds(start_program):
    simulations = [SparkSimulation(create_spark(device_id, (40,))) for device_id in (1, 2)]
    load = start_program([simulation.spark for simulation in simulations])
    simulations[0].call("setBusVoltage", 0)  # what REVLib returns with no status frame
    with pytest.raises(ControllerError, match=r"Spark Max 1.* does not respond"):
        load.set_stator_limit(22)
    assert [read_limit(simulation.spark)[0] for simulation in simulations] == [40, 22]
    simulations[0].call("setBusVoltage", 12)
    load.check_limits(True)
    assert read_limit(simulations[0].spark)[0] == 22


def test_getters_stale_frames_return_none(start_program, spark):
    simulation, load = SparkSimulation(spark), start_program(spark)
    simulation.call("setBusVoltage", 0)
    assert load.get_supply_current() is load.get_stator_current() is None


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("duty", "rpm", "expected_sign"),
    [(1, 0, 1), (1, 3000, 1), (0.2, 3000, -1), (0, 3000, 0), (-0.2, 1000, 1)],
    ids=["stalled", "driving", "regenerating", "shorted", "plugging"],
)
def test_get_supply_current_has_the_sign_of_the_power(
    start_program, spark, direction, duty, rpm, expected_sign
):
    simulation, load = SparkSimulation(spark), start_program(spark)
    current = run_motor(simulation, load, direction * duty, direction * rpm)
    stator_current = abs(simulation.call("getMotorCurrent"))
    assert stator_current > 20
    assert load.get_stator_current() == pytest.approx(stator_current)
    assert current == pytest.approx(expected_sign * abs(simulation.call("getAppliedOutput")) * stator_current)


def test_get_supply_current_voltage_compensation_uses_the_applied_duty(start_program, spark):
    configure(spark, get_attribute(rev.SparkBaseConfig(), "voltageCompensation")(12))
    simulation, load = SparkSimulation(spark), start_program(spark)
    assert run_motor(simulation, load, 0.3, 0) == pytest.approx(0.36 * load.get_stator_current())


@pytest.mark.skipif(compat.IS_2027, reason="RobotPy 2027 has no conversion factors")
@pytest.mark.parametrize("is_set_first", [True, False])
def test_get_speed_conversion_factor_gives_radians_per_second(start_program, spark, is_set_first):
    config = rev.SparkMaxConfig()
    config.encoder.velocityConversionFactor(0.001)
    if is_set_first:
        configure(spark, config)
    simulation, load = SparkSimulation(spark), start_program(spark)
    if not is_set_first:
        configure(spark, config)
        load.check_limits(False)
    simulation.set_reported_velocity(3)
    assert load.get_speed() == pytest.approx(3000 * math.tau / 60)


@pytest.mark.parametrize("reported_rpm", [0, -4400, 44], ids=["dead", "inverted", "wrong_unit"])
def test_get_supply_current_encoder_fault_returns_none_until_repaired(start_program, spark, reported_rpm):
    simulation, load = SparkSimulation(spark), start_program(spark)
    assert run_motor(simulation, load, 1, 4400, reported_rpm) is None
    assert run_motor(simulation, load, 0.3, 3000, reported_rpm) is None
    assert run_motor(simulation, load, 1, 4400) > 0


def test_get_supply_current_undeclared_neo550_learns_its_speed_constant(start_program, spark):
    simulation, load = SparkSimulation(spark, "NEO550"), start_program(spark)
    run_motor(simulation, load, 1, 8500)
    assert run_motor(simulation, load, 1, 6000) > 20
    assert run_motor(simulation, load, 0.4, 6000) < 0


def test_get_supply_current_follower_without_encoder_takes_the_sign_from_its_leader(start_program):
    leader, follower = SparkSimulation(create_spark(1)), SparkSimulation(create_spark(2))
    configure(follower.spark, rev.SparkBaseConfig().follow(1, True))
    load = start_program([leader.spark, follower.spark])
    for duty, rpm, sign in (1, 4400, 1), (0.3, 3000, -1):
        run_motor(leader, load, duty, rpm)
        current = abs(leader.call("getMotorCurrent"))
        follower.call("setAppliedOutput", -duty)
        follower.call("setMotorCurrent", current)
        assert run_motor(leader, load, duty, rpm) == pytest.approx(sign * duty * current)


def test_check_limits_restore_that_fails_halfway_does_not_ratchet(start_program, monkeypatch):
    spark = create_spark(1, (60, 30, 3000))
    load = start_program(spark)
    load.set_stator_limit(22)
    with monkeypatch.context() as patch, pytest.raises(ControllerError):
        timeout = get_attribute(rev.REVLibError, "kTimeout", "TIMEOUT")
        patch.setattr(rev.SparkMax, "configure", lambda *_: timeout)
        load.set_stator_limit(60)
    set_limit(spark, 60, 22, 3000)  # only the first parameter arrived
    load.check_limits(True)
    assert read_limit(spark) == (60, 30, 3000)


def test_add_motors_override_persisted_by_the_team_is_restored_after_each_power_cycle(start_program, spark):
    load = start_program(spark)
    load.set_stator_limit(22)
    load.check_limits(False)  # the team's disabledInit has just persisted the configuration
    load.set_stator_limit(60)
    for _ in range(2):
        load.check_limits(False)
        set_limit(spark, 22)  # the power cycle
        load = start_program(spark)
        assert load.configured_limits[1] == read_limit(spark)[0] == 60
