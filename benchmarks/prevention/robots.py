"""The simulated robots. Each has a drive, a flywheel, a position-controlled load and an intake."""

from dataclasses import dataclass
from math import inf

from sim.motor import FALCON_500, KRAKEN_X60, NEO, NEO_VORTEX, MotorSpec

GEARBOX_EFFICIENCY = 0.9
ROLLING_RESISTANCE, DRIVE_DAMPING = 25.0, 8.0  # N, and N per m/s: about 10 A a motor when cruising


@dataclass(frozen=True)
class LoadSpec:
    """Currents are per motor. A request of 1 is `max_back_emf`, a duty cycle of 1, 12 V, or `travel`."""

    name: str
    motor: MotorSpec
    count: int
    priority: int
    control_mode: str  # "duty", "volts", "velocity" or "position"
    supply_limit: float  # A, as the team configured it; inf on a controller that has none
    stator_limit: float  # A
    acceleration: float  # rad/s^2 per A
    damping: float  # 1/s
    friction_current: float = 1.0  # A
    gravity_current: float = 0.0  # A
    max_back_emf: float = 11.0  # V
    feedback_gain: float = 2.0  # kP over kV
    travel: float = 0.0  # rad


@dataclass(frozen=True)
class RobotSpec:
    description: str
    brownout_voltage: float
    loads: tuple[LoadSpec, ...]  # drive, flywheel, position-controlled load, intake

    @property
    def has_supply_limits(self) -> bool:
        return self.loads[0].supply_limit < inf


def create_drive(
    motor: MotorSpec, control_mode: str, limits: tuple[float, float], mass: float, top_speed: float
) -> LoadSpec:
    """`mass` is in kg, and `top_speed` in m/s with the motors at their free speed."""
    gearing = motor.free_speed / top_speed  # rad/m
    force_constant = 4 * GEARBOX_EFFICIENCY * gearing * motor.stall_torque / motor.stall_current  # N/A
    dynamics = force_constant * gearing / mass, DRIVE_DAMPING / mass, ROLLING_RESISTANCE / force_constant
    return LoadSpec("drive", motor, 4, 0, control_mode, *limits, *dynamics)


def create_flywheel(motor: MotorSpec, count: int, limits: tuple[float, float], rise_time: float) -> LoadSpec:
    """At its stator limit, it would reach its target of 55% of the free speed in `rise_time` s."""
    acceleration = 0.55 * motor.free_speed / (rise_time * limits[1])
    options = {"max_back_emf": 0.55 * 12.0, "feedback_gain": 6.0}
    return LoadSpec("flywheel", motor, count, 1, "velocity", *limits, acceleration, 0.1, **options)


def create_lift(
    name: str, motor: MotorSpec, count: int, limits: tuple[float, float], gravity_current: float
) -> LoadSpec:
    """At its stator limit it reaches its cruise speed in 0.2 s. A full move takes 0.7 s of cruising."""
    cruise_speed = 0.5 * motor.free_speed
    acceleration = cruise_speed / (0.2 * (limits[1] - gravity_current))
    options = {"gravity_current": gravity_current, "max_back_emf": 0.5 * 12.0, "travel": 0.7 * cruise_speed}
    return LoadSpec(
        name, motor, count, 2, "position", *limits, acceleration, 0.2, feedback_gain=4.0, **options
    )


def create_intake(motor: MotorSpec, limits: tuple[float, float]) -> LoadSpec:
    """At its stator limit it would reach its free speed in 0.25 s."""
    return LoadSpec("intake", motor, 1, 1, "volts", *limits, motor.free_speed / (0.25 * limits[1]), 0.5)


ROBOTS = {
    "ctre-open": RobotSpec(
        "Falcon drive on duty cycle, supply limits",
        6.75,
        (
            create_drive(FALCON_500, "duty", (70, 80), mass=55.0, top_speed=5.0),
            create_flywheel(FALCON_500, 2, (40, 80), rise_time=0.8),
            create_lift("arm", FALCON_500, 1, (40, 60), gravity_current=10.0),
            create_intake(FALCON_500, (30, 60)),
        ),
    ),
    "ctre-closed": RobotSpec(
        "Kraken drive on velocity control, supply limits",
        6.75,
        (
            create_drive(KRAKEN_X60, "velocity", (70, 120), mass=65.0, top_speed=4.8),
            create_flywheel(KRAKEN_X60, 2, (60, 100), rise_time=0.6),
            create_lift("elevator", KRAKEN_X60, 2, (60, 100), gravity_current=15.0),
            create_intake(KRAKEN_X60, (40, 60)),
        ),
    ),
    "rev-open": RobotSpec(
        "NEO drive on voltage, stator limits only",
        6.3,
        (
            create_drive(NEO, "volts", (inf, 60), mass=52.0, top_speed=4.4),
            create_flywheel(NEO, 2, (inf, 60), rise_time=0.8),
            create_lift("arm", NEO, 1, (inf, 50), gravity_current=10.0),
            create_intake(NEO, (inf, 40)),
        ),
    ),
    "rev-closed": RobotSpec(
        "Vortex drive on velocity control, stator limits only",
        6.75,
        (
            create_drive(NEO_VORTEX, "velocity", (inf, 80), mass=60.0, top_speed=5.2),
            create_flywheel(NEO_VORTEX, 2, (inf, 80), rise_time=0.7),
            create_lift("elevator", NEO, 2, (inf, 60), gravity_current=12.0),
            create_intake(NEO, (inf, 40)),
        ),
    ),
}
