"""The Talon adapter's callbacks, on Phoenix's simulated devices. test_isolated.py runs this file."""

import ctypes
import math
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from phoenix6 import StatusCode, configs, controls, phoenix_native, signals
from phoenix6.configs import parent_configurator
from phoenix6.hardware import TalonFXS

from brownout.budget import ControllerError
from brownout.compat import get_attribute
from brownout.frc import vendors
from brownout.frc.vendors import talon as talon_adapter
from tests.frc.harness import DriverStationSim

from .phoenix_devices import (
    apply_from_tuner,
    create_configuration,
    read_configuration,
    read_limits,
    reset_talon,
    wait_until,
)
from .robot_harness import set_robot_enabled


@pytest.fixture(autouse=True)
def enable_robot():
    DriverStationSim.setFmsAttached(False)
    set_robot_enabled(True)


@pytest.fixture
def talon():
    return reset_talon(1)


@pytest.fixture(autouse=True)
def poll_on_every_check(monkeypatch):
    monkeypatch.setattr(talon_adapter, "CONFIG_POLL_PERIOD", 0)
    monkeypatch.setattr(talon_adapter, "CONFIG_POLL_OFFSET", 0)
    # A loaded machine can delay the simulated status frames until they are stale.
    monkeypatch.setattr(talon_adapter, "STARTUP_TIMEOUT", 20)


@pytest.fixture
def clock(monkeypatch):
    """Give the adapter and Phoenix's check for frequent calls one stepped clock, and a 2 s poll period."""
    clock = SimpleNamespace(time=1e9)  # s: long after the Talons were made
    monkeypatch.setattr(talon_adapter, "time", SimpleNamespace(monotonic=lambda: clock.time))
    monkeypatch.setattr(parent_configurator, "get_current_time_seconds", lambda: clock.time)
    monkeypatch.setattr(talon_adapter, "CONFIG_POLL_PERIOD", 2)
    monkeypatch.setattr(talon_adapter.TalonController, "_last_write_time", -math.inf)
    return clock


def wait_for_reading(get_reading, expected):
    wait_until(get_reading, pytest.approx(expected, rel=0.1))


def test_add_motors_talon_fx_reads_limits_and_motor(start_program, talon):
    load = start_program(talon)
    assert (load.count, load.configured_limits, load.set_stator_limit) == (1, (60, 90), None)
    assert pytest.approx((0.025, 51), rel=0.03) == (load.motor.R, load.motor.Kv)  # a Kraken X60


def test_add_motors_talon_fxs_reads_its_motor_and_is_limited(start_program):
    configuration = create_configuration(30, 50, TalonFXS)
    configuration.commutation.motor_arrangement = signals.MotorArrangementValue.NEO550_JST
    talon = reset_talon(9, configuration, TalonFXS)
    wait_until(lambda: talon.get_motor_kv().value > 900)
    load = start_program(talon)
    assert get_attribute(load.motor, "Kv") == pytest.approx(102, rel=0.05)
    load.set_limits(12, 50)
    assert read_limits(talon) == (11.9, 50)


def test_get_speed_brushed_talon_fxs_returns_none(start_program):
    configuration = create_configuration(talon_class=TalonFXS)
    configuration.commutation.motor_arrangement = signals.MotorArrangementValue.BRUSHED_DC
    talon = reset_talon(9, configuration, TalonFXS)
    wait_until(lambda: talon.get_rotor_velocity().status.is_ok())
    assert start_program(talon).get_speed() is None


@pytest.mark.parametrize("lower_time", [0.3, 0.33, 1.0])
def test_set_limits_crashes_with_disabled_supply_limit_keep_the_lower_time(start_program, lower_time):
    configuration = create_configuration(
        supply_current_limit_enable=False, supply_current_lower_time=lower_time
    )
    talon = reset_talon(1, configuration)
    original = read_configuration(talon).serialize()
    for _ in range(2):
        start_program(talon).set_limits(70, 90)
    start_program(talon)
    assert read_configuration(talon).serialize() == original


def test_apply_lower_time_with_override_read_back_is_kept(start_program, talon):
    load = start_program(talon)
    load.set_limits(20, 90)
    talon.configurator.apply(read_configuration(talon).current_limits.with_supply_current_lower_time(0.5))
    load.set_limits(60, 90)
    limits = read_configuration(talon).current_limits
    assert (limits.supply_current_limit, limits.supply_current_lower_time) == (60, 0.5)


def test_add_motors_mixed_vendors_raises(start_program, talon):
    from .rev_devices import create_spark

    with pytest.raises(ValueError, match="once for each vendor"):
        start_program([talon, create_spark(1)])


def test_add_motors_talon_in_another_load_raises(stub_budget, talon):
    vendors.add_motors(stub_budget, "arm", talon)
    with pytest.raises(ValueError, match=r"Talon FX 1.* is already in the load 'arm'"):
        vendors.add_motors(stub_budget, "wrist", [reset_talon(2), talon])


@pytest.mark.parametrize("supply_enabled", [True, False])
@pytest.mark.parametrize("stator_enabled", [True, False])
def test_set_limits_changes_only_the_supply_limit_and_restores_it(
    start_program, supply_enabled, stator_enabled
):
    configuration = create_configuration(
        62.5,
        supply_current_limit_enable=supply_enabled,
        stator_current_limit_enable=stator_enabled,
        supply_current_lower_limit=35,
        supply_current_lower_time=0.5,
    )
    configuration.slot0.k_p, configuration.custom_params.custom_param0 = 3, 7
    talon = reset_talon(1, configuration)
    original = read_configuration(talon).serialize()
    load = start_program(talon)
    supply, stator = load.configured_limits
    assert (supply > 400, stator > 400) == (not supply_enabled, not stator_enabled)

    load.set_limits(20, stator)
    lowered = read_configuration(talon)
    assert lowered.current_limits.supply_current_limit == pytest.approx(19.9)
    assert lowered.current_limits.supply_current_limit_enable
    # The lower limit applies only if the team's supply limit is enabled.
    assert lowered.current_limits.supply_current_lower_time == (0.5 if supply_enabled else 0)
    lowered.current_limits.supply_current_lower_time = 0.5
    lowered.current_limits.with_supply_current_limit(62.5).with_supply_current_limit_enable(supply_enabled)
    assert lowered.serialize() == original

    load.set_limits(supply, stator)
    assert read_configuration(talon).serialize() == original


def test_set_limits_keeps_a_stator_limit_from_tuner(start_program, talon):
    load = start_program(talon)
    apply_from_tuner(talon, create_configuration(stator=45))
    load.set_limits(20, 90)
    assert read_limits(talon) == (19.9, 45)


@pytest.mark.parametrize("team_supply", [10, 20, 80])
@pytest.mark.parametrize("is_whole_configuration", [True, False])
def test_apply_while_lowered_is_adopted_at_once(start_program, talon, team_supply, is_whole_configuration):
    load = start_program(talon)
    load.set_limits(20, 90)
    configuration = create_configuration(team_supply, 40)
    assert talon.configurator.apply(
        configuration if is_whole_configuration else configuration.current_limits
    ).is_ok()
    assert load.configured_limits == (team_supply, 40)
    assert read_limits(talon) == (19.9 if team_supply > 20 else team_supply, 40)
    load.set_limits(team_supply, 40)
    assert read_limits(talon) == (team_supply, 40)


def test_apply_other_group_passes_through(start_program, talon):
    load = start_program(talon)
    assert talon.configurator.apply(configs=configs.Slot0Configs().with_k_p(5), timeout_seconds=20).is_ok()
    assert (read_configuration(talon).slot0.k_p, load.configured_limits) == (5, (60, 90))


@pytest.mark.parametrize("is_restored_first", [False, True])
def test_apply_configuration_read_while_lowered_does_not_ratchet(start_program, talon, is_restored_first):
    load = start_program(talon)
    load.set_limits(20, 90)
    limits = read_configuration(talon).current_limits
    load.set_limits(60 if is_restored_first else 30, 90)
    talon.configurator.apply(limits.with_stator_current_limit(10))
    assert load.configured_limits == (60, 10)
    assert read_limits(talon) == (60 if is_restored_first else 29.9, 10)


@pytest.mark.parametrize("robot_enabled", [False, True])
@pytest.mark.parametrize("budget_limit", [60, 20], ids=["not_lowered", "lowered"])
def test_check_limits_change_from_tuner_is_adopted(start_program, talon, clock, robot_enabled, budget_limit):
    load = start_program(talon)
    load.set_limits(budget_limit, 90)
    apply_from_tuner(talon, create_configuration(45, 70))
    clock.time += 2
    load.check_limits(robot_enabled)
    assert load.configured_limits == (45, 70)
    assert read_limits(talon) == (45 if budget_limit == 60 else 19.9, 70)
    load.set_limits(10, 70)
    load.set_limits(45, 70)
    assert read_limits(talon) == (45, 70)


@pytest.mark.parametrize("is_match", [False, True], ids=["recent_write", "match"])
def test_check_limits_write_is_likely_reads_only_at_the_disable(start_program, talon, clock, is_match):
    load, other_load = start_program(talon), start_program(reset_talon(2))
    load.set_limits(20, 90)
    apply_from_tuner(talon, create_configuration(45, 70))
    clock.time += 2
    if is_match:
        DriverStationSim.setFmsAttached(True)
        DriverStationSim.notifyNewData()
    else:
        other_load.set_limits(20, 90)
    load.check_limits(True)
    assert load.configured_limits == (60, 90)
    load.check_limits(False)
    assert load.configured_limits == (45, 70)


@pytest.mark.parametrize(("burst_duration", "expected"), [(2.5, set()), (3.5, {"FREQUENT_CONFIG_CALLS"})])
def test_set_limits_burst_just_after_a_read_warns_only_if_it_is_too_long(
    start_program, talon, clock, monkeypatch, burst_duration, expected
):
    warnings = set()
    monkeypatch.setattr(parent_configurator, "report_status_code", lambda code, _: warnings.add(code.name))
    load = start_program(talon)
    clock.time += 2
    load.check_limits(False)
    clock.time += 0.9
    for index in range(round(burst_duration / 0.5) + 1):
        load.set_limits(20 + index, 90)
        clock.time += 0.5
    assert warnings == expected


def test_check_limits_rapid_disables_do_not_warn(start_program, talon, clock, monkeypatch):
    warnings = []
    monkeypatch.setattr(parent_configurator, "report_status_code", lambda code, _: warnings.append(code))
    load = start_program(talon)
    for index in range(14):
        clock.time += 0.45
        load.check_limits(index % 2 == 0)
    assert warnings == []


def test_set_configured_limits_holds_through_lowering_and_restoring(start_program, talon):
    load = start_program(talon)
    load.set_configured_limits(stator=10)
    load.set_limits(8, 10)
    assert read_limits(talon) == (7.9, 10)
    load.set_limits(60, 10)
    load.check_limits(False)
    assert load.configured_limits == read_limits(talon) == (60, 10)


def test_add_motors_after_repeated_crashes_restores_each_configured_limit(start_program):
    talons = [reset_talon(1), reset_talon(2, create_configuration(supply_current_limit_enable=False))]
    originals = [read_configuration(talon).serialize() for talon in talons]
    for current in 40, 20:
        load = start_program(talons)
        load.set_limits(current, 90)
        assert [read_limits(talon)[0] for talon in talons] == [current - 0.1] * 2
    start_program(talons)
    assert [read_configuration(talon).serialize() for talon in talons] == originals


def test_add_motors_after_power_loss_with_outdated_file_restores(start_program, talon, recovery_directory):
    load = start_program(talon)
    load.set_limits(40, 90)
    load.set_limits(60, 90)
    (path,) = recovery_directory.glob("*.json")
    flushed_text = path.read_text()
    load.set_limits(20, 90)
    path.write_text(flushed_text)
    assert start_program(talon).configured_limits == read_limits(talon) == (60, 90)


def test_add_motors_after_crash_and_new_code_keeps_the_new_limit(start_program, talon):
    start_program(talon).set_limits(20, 90)
    apply_from_tuner(talon, create_configuration(20))
    assert start_program(talon).configured_limits == read_limits(talon) == (20, 90)


def test_add_motors_unresponsive_talon_is_not_written_until_it_is_read(start_program, talon, monkeypatch):
    other_talon = reset_talon(2)
    refresh = Mock(wraps=talon.configurator.refresh, side_effect=lambda _: StatusCode.RX_TIMEOUT)
    monkeypatch.setitem(vars(talon.configurator), "refresh", refresh)
    load = start_program([talon, other_talon])
    load.set_limits(20, 90)
    with pytest.raises(ControllerError, match=r"Talon FX 1.* does not respond"):
        load.check_limits(True)
    refresh.side_effect = None
    assert [read_limits(talon)[0], read_limits(other_talon)[0]] == [60, 19.9]
    load.check_limits(True)
    assert read_limits(talon)[0] == 19.9


def test_set_limits_raises_only_if_every_status_frame_is_lost(start_program, talon, monkeypatch):
    load = start_program(talon)
    monkeypatch.setattr(type(talon), "is_connected", False)
    wait_until(lambda: load.get_supply_current() is not None)
    load.set_limits(20, 90)
    assert read_limits(talon) == (19.9, 90)

    talon.get_supply_current().set_update_frequency(0)
    wait_until(lambda: load.get_supply_current() is None)
    with pytest.raises(ControllerError, match=r"Talon FX 1.* does not respond"):
        load.set_limits(30, 90)
    talon.reset_signal_frequencies()


def test_check_limits_failed_restore_is_repeated(start_program, talon, monkeypatch):
    load = start_program(talon)
    load.set_limits(20, 90)
    with monkeypatch.context() as patch, pytest.raises(ControllerError, match="RX_TIMEOUT"):
        patch.setattr(talon.configurator.apply, "original_apply", lambda *_: StatusCode.RX_TIMEOUT)
        load.set_limits(60, 90)
    load.check_limits(True)
    assert read_limits(talon) == (60, 90)


@pytest.mark.parametrize(("team_frequency", "expected"), [(4, 50), (200, 200)])
def test_add_motors_raises_and_never_lowers_the_signal_frequency(
    start_program, talon, team_frequency, expected
):
    signal = talon.get_supply_current()
    signal.set_update_frequency(team_frequency)
    load = start_program(talon)
    talon.optimize_bus_utilization()
    assert signal.get_applied_update_frequency() == expected
    signal.set_update_frequency(10)
    load.check_limits(True)
    assert signal.get_applied_update_frequency() == 50
    talon.reset_signal_frequencies()


@pytest.mark.parametrize("is_native", [True, False], ids=["native", "unknown_phoenix_version"])
def test_getters_give_the_mean_and_leave_out_stale_signals(start_program, monkeypatch, is_native):
    talons = [reset_talon(1), reset_talon(2)]
    with monkeypatch.context() as patch:
        if not is_native:
            patch.setattr(phoenix_native, "SignalValues", ctypes.c_int)
        load = start_program(talons)
    for talon, sign in zip(talons, (1, -1), strict=True):
        talon.sim_state.set_rotor_velocity(sign * 40)
    talons[0].set_control(controls.TorqueCurrentFOC(60))  # 6.4 V
    talons[1].set_control(controls.TorqueCurrentFOC(40))  # braking at 3.9 V
    wait_for_reading(load.get_stator_current, 50)
    wait_for_reading(load.get_speed, 40 * math.tau)
    wait_for_reading(load.get_supply_current, (32 - 13) / 2)

    talons[0].get_supply_current().set_update_frequency(0)
    wait_for_reading(load.get_supply_current, -13)
    talons[1].get_supply_current().set_update_frequency(0)
    wait_until(lambda: load.get_supply_current() is None)
    for talon in talons:
        talon.reset_signal_frequencies()


def test_bind_native_refresh_accepts_the_installed_phoenix(talon):
    from brownout.frc.vendors.talon_signals import bind_native_refresh

    refresh, (result,) = bind_native_refresh([talon], "rotor_velocity")
    talon.sim_state.set_rotor_velocity(7)
    wait_for_reading(lambda: (refresh(), result.outValue)[1], 7)


@pytest.mark.parametrize(
    "request_",
    [
        controls.DutyCycleOut(1),
        controls.VelocityVoltage(90),
        controls.PositionVoltage(1000),
        controls.MotionMagicVoltage(1000),
        controls.TorqueCurrentFOC(90),
        controls.VelocityTorqueCurrentFOC(90),
    ],
    ids=lambda request: request.name,
)
def test_set_limits_holds_leader_and_follower_in_every_control_mode(start_program, request_):
    configuration = create_configuration(supply_current_lower_time=0)
    configuration.slot0.with_k_p(10).with_k_v(0.12)
    configuration.motion_magic.with_motion_magic_cruise_velocity(90).with_motion_magic_acceleration(900)
    talons = [reset_talon(1, configuration), reset_talon(2, configuration)]
    load = start_program(talons)
    for talon in talons:
        talon.sim_state.set_rotor_velocity(40)
    talons[0].set_control(request_)
    talons[1].set_control(controls.Follower(1, signals.MotorAlignmentValue.ALIGNED))

    def get_supply_current():
        talons[0].sim_state.add_rotor_position(0.001)  # the simulated Motion Magic waits for a new position
        return load.get_supply_current()

    wait_for_reading(get_supply_current, 54)  # the 90 A stator limit
    load.set_limits(20, 90)
    wait_for_reading(get_supply_current, 19)


def test_check_limits_reboot_that_loses_the_restore_restores_again(start_program, talon, monkeypatch):
    DriverStationSim.setFmsAttached(True)  # so that only the reboot causes a read
    DriverStationSim.notifyNewData()
    reboots = []
    monkeypatch.setattr(talon, "get_reset_occurred_checker", lambda: lambda: reboots and reboots.pop())
    load = start_program(talon)
    load.set_limits(20, 90)
    flash_contents = read_configuration(talon)
    load.set_limits(60, 90)
    apply_from_tuner(talon, flash_contents)
    reboots.append(True)
    load.check_limits(True)
    assert load.configured_limits == read_limits(talon) == (60, 90)
