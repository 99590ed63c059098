"""BatterySimulation on the vendors' own simulated motor controllers.

Phoenix's firmware runs on the wall clock, and can stall for any time. So a test waits for each condition that
depends on a Talon, and never for a number of loops.
"""

import itertools
import time
from collections import deque

import pytest
import wpilib

from brownout import compat
from brownout.simulation import BatterySpec
from tests.frc.harness import AnyYear, DriverStationSim
from tests.frc.harness import simulation as wpilib_simulation

phoenix6 = pytest.importorskip("phoenix6")
rev = pytest.importorskip("rev")

from phoenix6 import CANBus, configs, controls, hardware, signals, swerve, unmanaged  # noqa: E402

IDEAL = BatterySpec(12.6, 0.020)
NEO = compat.create_dc_motor("NEO")
BROWNOUT_LOOP_COUNT = 5  # for a function load to brown out an idle battery
TIMEOUT = 60.0  # s: reached only by a failing test
device_ids = itertools.count(30)  # simulated Talons outlive their objects, so no id is used twice


@pytest.fixture(scope="module", autouse=True)
def enabled_robot(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("devices"))  # Phoenix stores configs in ./ctre_sim
        unmanaged.set_phoenix_diagnostics_start_time(-1)
        phoenix6.SignalLogger.enable_auto_logging(False)
        AnyYear(rev.StatusLogger).disableAutoLogging()
        wpilib_simulation.resumeTiming()
        set_enabled(True)
        yield
        set_enabled(False)


def set_enabled(enabled):
    if compat.IS_2027:
        import hal

        DriverStationSim.set_robot_mode(hal.RobotMode.TELEOPERATED)
    DriverStationSim.setDsAttached(True)
    DriverStationSim.setEnabled(enabled)
    DriverStationSim.notifyNewData()


def wait_until(condition, step=lambda: time.sleep(0.005)):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT} s"
        step()


def create_talon(talon_class=hardware.TalonFX, limited=True):
    talon = talon_class(next(device_ids), CANBus())
    if talon_class is hardware.TalonFX:
        config = configs.TalonFXConfiguration()
    else:
        config = configs.TalonFXSConfiguration()
        config.commutation.motor_arrangement = signals.MotorArrangementValue.MINION_JST
    config.current_limits.stator_current_limit_enable = limited
    config.current_limits.supply_current_limit_enable = limited
    config.hardware_limit_switch.reverse_limit_autoset_position_enable = True
    wait_until(lambda: talon.configurator.apply(config).is_ok())
    return talon


def start_talon(talon, request):
    talon.set_control(request)
    wait_until(lambda: talon.sim_state.motor_voltage != 0)


def create_spark(spark_class=rev.SparkMax, leader=None):
    bus = [wpilib.CANPort.CAN_S0] if compat.IS_2027 else []
    brushless = compat.get_attribute(rev.SparkLowLevel.MotorType, "kBrushless", "BRUSHLESS")
    spark = spark_class(*bus, next(device_ids) % 62 + 1, brushless)
    config = rev.SparkBaseConfig()
    AnyYear(config).smartCurrentLimit(60)
    if leader:
        config.follow(leader, True)
    reset = compat.get_attribute(rev.ResetMode, "kResetSafeParameters", "RESET_SAFE_PARAMETERS")
    persist = compat.get_attribute(rev.PersistMode, "kNoPersistParameters", "NO_PERSIST_PARAMETERS")
    spark.configure(config, reset, persist)
    return spark


def set_duty(spark, duty):
    compat.get_attribute(spark, "set", "set_throttle")(duty)


def run_loops(simulation, loop_count, dt=0.02):
    for _ in range(loop_count):
        simulation.update(dt)


def wait_until_neutral(simulation, talons):
    """Update `simulation` until every output has been 0 V for five loops in a row."""
    outputs = deque([True] * 5, maxlen=5)

    def record_outputs():
        simulation.update()
        outputs.append(any(talon.sim_state.motor_voltage for talon in talons))

    wait_until(lambda: not any(outputs), record_outputs)


@pytest.fixture(scope="module")
def spinning_talons():
    talons = [create_talon(limited=False) for _ in range(4)]
    for talon in talons:
        talon.sim_state.set_rotor_velocity(85.0)
    return talons


def add_switched_load(simulation):
    """Return a one-element list that holds the load's current."""
    current = [0.0]
    simulation.add_load(lambda: current[0])
    return current


@pytest.mark.parametrize("talon_class", [hardware.TalonFX, hardware.TalonFXS])
def test_talon_in_brownout_is_neutral_then_resumes_latest_request(create_simulation, talon_class):
    simulation, talon = create_simulation(IDEAL), create_talon(talon_class)
    simulation.add_motors([talon])
    other_current = add_switched_load(simulation)
    talon.sim_state.set_raw_rotor_position(5.0)
    wait_until(lambda: abs(talon.get_position().value) == pytest.approx(5.0, abs=0.01))
    start_talon(talon, controls.VoltageOut(2.0))
    wait_until(
        lambda: 5.0 < simulation.current == pytest.approx(2.0 + talon.sim_state.supply_current, abs=1.0),
        simulation.update,
    )

    other_current[0] = 350.0
    run_loops(simulation, BROWNOUT_LOOP_COUNT)
    assert simulation.browned_out
    assert talon.set_control(controls.VoltageOut(-1.0)).is_ok()  # once, and during the brownout
    wait_until_neutral(simulation, [talon])
    wait_until(lambda: talon.get_motor_voltage().value == 0.0)
    wait_until(lambda: talon.get_supply_voltage().value == pytest.approx(simulation.voltage, abs=0.1))
    assert simulation.current == pytest.approx(352.0, abs=1.0)

    other_current[0] = 0.0
    wait_until(lambda: talon.sim_state.motor_voltage == pytest.approx(-1.0, abs=0.1), simulation.update)
    wait_until(lambda: talon.get_supply_voltage().value == pytest.approx(simulation.voltage, abs=0.1))
    wait_until(lambda: talon.get_position().wait_for_update(1.0, report_error=False).status.is_ok())
    assert abs(talon.get_position().value) == pytest.approx(5.0, abs=0.01)  # no limit switch zeroed it


@pytest.mark.parametrize("dt", [0.001, 0.02, 0.05])
@pytest.mark.parametrize(
    ("duty", "min_voltage", "max_voltage"),
    [(1.0, 9.5, 11.5), (0.5, 13.5, 14.501)],
    ids=["driving", "regenerating"],
)
def test_talons_at_speed_settle(create_simulation, spinning_talons, dt, duty, min_voltage, max_voltage):
    """test_sampled_loads.py checks the settling time, which a stalled firmware would lengthen here."""
    simulation, voltages = create_simulation("used"), deque(maxlen=round(0.2 / dt))
    simulation.add_motors(spinning_talons)
    for talon in spinning_talons:
        talon.set_control(controls.DutyCycleOut(duty))

    def has_settled():
        voltages.append(simulation.voltage)
        duties = [talon.sim_state.motor_voltage / simulation.voltage for talon in spinning_talons]
        return (
            len(voltages) == voltages.maxlen
            and min_voltage < min(voltages) <= max(voltages) < min(max_voltage, min(voltages) + 0.3)
            and duties == pytest.approx([duty] * 4, abs=0.1)
            and (simulation.current < -30.0) == (duty < 1.0)
        )

    wait_until(has_settled, lambda: simulation.update(dt))


def test_swerve_in_brownout_stops_every_module(create_simulation):
    factory = (
        swerve.SwerveModuleConstantsFactory()
        .with_drive_motor_gear_ratio(6.75)
        .with_steer_motor_gear_ratio(21.4)
        .with_wheel_radius(0.0508)
        .with_slip_current(120)
    )
    modules = [
        factory.create_module_constants(*itertools.islice(device_ids, 2), index, 0, x, y, False, False, False)
        for index, (x, y) in enumerate(itertools.product((0.3, -0.3), repeat=2))
    ]
    device_classes = hardware.TalonFX, hardware.TalonFX, hardware.CANcoder
    drivetrain = swerve.SwerveDrivetrain(*device_classes, swerve.SwerveDrivetrainConstants(), modules)
    try:
        simulation = create_simulation(IDEAL)
        simulation.add_swerve(drivetrain)
        other_current = add_switched_load(simulation)
        talons = [module.drive_motor for module in drivetrain.modules]
        other_current[0] = 350.0  # a first brownout, while the modules are idle
        run_loops(simulation, BROWNOUT_LOOP_COUNT)
        other_current[0] = 0.0
        run_loops(simulation, 6)
        assert (simulation.brownout_count, simulation.browned_out) == (1, False)
        drivetrain.set_control(swerve.requests.SysIdSwerveTranslation().with_volts(2.0))

        def is_driving():
            return all(talon.sim_state.motor_voltage for talon in talons) and simulation.current > 40.0

        wait_until(is_driving, simulation.update)
        other_current[0] = 350.0
        run_loops(simulation, BROWNOUT_LOOP_COUNT)
        assert simulation.browned_out
        wait_until_neutral(simulation, talons)  # although the odometry thread keeps sending requests
        other_current[0] = 0.0
        run_loops(simulation, 6)
        wait_until(is_driving, simulation.update)
    finally:
        drivetrain.close()


@pytest.mark.parametrize("spark_class", [rev.SparkMax, rev.SparkFlex])
def test_spark_without_physics_draws_stall_current_and_keeps_position(create_simulation, spark_class):
    simulation, spark = create_simulation(IDEAL), create_spark(spark_class)
    simulation.add_motors([spark])
    sim = AnyYear(rev.SparkSim(spark, NEO))
    encoder = AnyYear(sim.getRelativeEncoderSim())
    encoder.setPosition(3.0)
    set_duty(spark, 1.0)
    run_loops(simulation, 50)
    assert sim.getMotorCurrent() == pytest.approx(60.0, rel=0.1)
    assert simulation.current == pytest.approx(
        2.0 + sim.getAppliedOutput() * min(sim.getMotorCurrent(), 60.0), abs=0.5
    )
    assert sim.getBusVoltage() == simulation.voltage
    assert encoder.getPosition() == 3.0


def test_spark_iterated_by_robot_is_disabled_in_brownout(create_simulation):
    simulation, spark = create_simulation(IDEAL), create_spark()
    simulation.add_motors([spark])
    other_current, sim = add_switched_load(simulation), AnyYear(rev.SparkSim(spark, NEO))
    set_duty(spark, 0.5)
    for current, expected_duty in (0.0, 0.5), (350.0, 0.0), (0.0, 0.5):
        other_current[0] = current
        for _ in range(30):
            simulation.update()
            sim.iterate(1200.0, simulation.voltage, 0.02)
        assert sim.getAppliedOutput() == pytest.approx(expected_duty, abs=0.01)
    assert sim.getPosition() == pytest.approx(1200 / 60 * 90 * 0.02)  # iterated once in each loop


def test_spark_reversal_draws_no_more_than_its_current_limit(create_simulation):
    simulation, spark = create_simulation(IDEAL), create_spark()
    simulation.add_motors([spark])
    sim, currents = AnyYear(rev.SparkSim(spark, NEO)), []
    for duty in [0.6] * 50 + [-1.0] * 5:
        set_duty(spark, duty)
        sim.iterate(3000.0, simulation.voltage, 0.02)
        stator_current = abs(sim.getMotorCurrent())
        simulation.update()
        currents.append((stator_current, simulation.current))
    stator_current, total_current = max(currents)
    assert stator_current > 120.0  # REVLib's overshoot
    assert total_current < 10.0  # at 60 A, the back EMF supplies nearly all of it


def test_spark_follower_mirrors_leader_current_and_speed(create_simulation, panel):
    leader = create_spark()
    simulation, follower = create_simulation(IDEAL, panel=panel), create_spark(leader=leader)
    simulation.add_motors([follower, leader], channels=[4, 5])
    set_duty(leader, 0.3)
    run_loops(simulation, 50)
    assert AnyYear(panel).getCurrent(4) == AnyYear(panel).getCurrent(5) == pytest.approx(9.7, abs=0.3)
    leader_sim, follower_sim = (AnyYear(rev.SparkSim(spark, NEO)) for spark in (leader, follower))
    assert follower_sim.getAppliedOutput() == pytest.approx(-0.3, abs=0.01)
    AnyYear(leader_sim.getRelativeEncoderSim()).setVelocity(500.0)
    simulation.update()
    assert AnyYear(follower_sim.getRelativeEncoderSim()).getVelocity() == -500.0


def test_add_motors_same_controller_twice_raises(create_simulation):
    simulation, spark = create_simulation(), create_spark()
    simulation.add_motors([spark])
    with pytest.raises(ValueError, match="already in this simulation"):
        simulation.add_motors([spark])
