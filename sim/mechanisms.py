"""The example robot's mechanisms: a tank chassis on a walled field, and a flywheel."""

import math

from .motor import Motor

FIELD_LENGTH, FIELD_WIDTH = 16.54, 8.07  # m: the 2026 field
BUMPER_RADIUS = 0.45  # m from the robot's centre

# A kit chassis near the weight limit. Friction and inertia are typical values, not measured ones.
MASS = 60.0  # kg
YAW_INERTIA = 5.5  # kg m^2
HALF_TRACK_WIDTH = 0.28  # m
RADIANS_PER_METRE = 8.45 / 0.0762  # of the motor, through the gearbox and a 6 inch wheel
REFLECTED_MASS = 4.0  # kg: one side's rotors, gears and wheels, reflected to the tread
MAX_TRACTION = 1.0 * MASS * 9.81 / 2  # N for each side, with a friction coefficient of 1
ROLLING_FRICTION = 22.0  # N for each side
SCRUB_TORQUE = 30.0  # N m: the corner wheels slide sideways in a turn
COLLISION_TIME_CONSTANT = 0.03  # s


class Chassis:
    """Each side has two motors. The wheels slip when the force on them exceeds traction."""

    def __init__(self, left: Motor, right: Motor) -> None:
        self.motors = left, right
        self.x, self.y, self.heading = 2.0, 2.0, 0.0  # m, m, radians
        self.speed = self.angular_velocity = 0.0  # m/s, rad/s
        self.opposing_force = 0.0  # N against the direction of travel, from another robot
        self.distance = 0.0  # m driven

    def step(self, dt: float) -> None:
        force = -(self.opposing_force * _smooth_sign(self.speed))
        torque = -SCRUB_TORQUE * _smooth_sign(self.angular_velocity)
        # The reduced mass of one side's wheels and the chassis, at the contact patch.
        reduced_mass = 1 / (1 / REFLECTED_MASS + 1 / MASS + HALF_TRACK_WIDTH**2 / YAW_INERTIA)
        for motor, moment_arm in zip(self.motors, (-HALF_TRACK_WIDTH, HALF_TRACK_WIDTH), strict=True):
            tread_speed = motor.speed / RADIANS_PER_METRE
            drive_force = 2 * motor.torque * RADIANS_PER_METRE - ROLLING_FRICTION * _smooth_sign(tread_speed)
            tread_speed += drive_force * dt / REFLECTED_MASS
            slip_speed = tread_speed - (self.speed + moment_arm * self.angular_velocity)
            traction = max(-MAX_TRACTION, min(MAX_TRACTION, slip_speed * reduced_mass / dt))
            motor.speed = (tread_speed - traction * dt / REFLECTED_MASS) * RADIANS_PER_METRE
            force += traction
            torque += traction * moment_arm
        self.speed += force * dt / MASS
        self.angular_velocity += torque * dt / YAW_INERTIA
        self.heading += self.angular_velocity * dt
        self._update_position(self.speed * dt, dt)

    def _update_position(self, displacement: float, dt: float) -> None:
        free_x = self.x + displacement * math.cos(self.heading)
        free_y = self.y + displacement * math.sin(self.heading)
        x = max(BUMPER_RADIUS, min(FIELD_LENGTH - BUMPER_RADIUS, free_x))
        y = max(BUMPER_RADIUS, min(FIELD_WIDTH - BUMPER_RADIUS, free_y))
        if penetration := math.hypot(free_x - x, free_y - y):  # an oblique collision removes less speed
            self.speed *= math.exp(-((penetration / displacement) ** 2) * dt / COLLISION_TIME_CONSTANT)
        self.distance += math.hypot(x - self.x, y - self.y)
        self.x, self.y = x, y


class Flywheel:
    """A ball is fed whenever the wheel is up to speed, and slows it down."""

    INERTIA = 0.003  # kg m^2: two 4 inch steel wheels
    VISCOUS_FRICTION = 0.0002  # N m per rad/s
    MIN_SHOT_SPEED = 335.0  # rad/s
    SHOT_SPEED_RATIO = 0.8  # speed after a shot, over speed before it
    MIN_SHOT_INTERVAL = 0.4  # s

    def __init__(self, motor: Motor) -> None:
        self.motor = motor
        self.shot_count = 0
        self._time_since_shot = 0.0  # s

    def step(self, dt: float) -> None:
        motor = self.motor
        motor.speed += (motor.torque - self.VISCOUS_FRICTION * motor.speed) * dt / self.INERTIA
        self._time_since_shot += dt
        if motor.speed > self.MIN_SHOT_SPEED and self._time_since_shot > self.MIN_SHOT_INTERVAL:
            motor.speed *= self.SHOT_SPEED_RATIO
            self.shot_count += 1
            self._time_since_shot = 0.0


def _smooth_sign(speed: float) -> float:
    """Return the sign of `speed`, linear within 0.1 of zero so that Coulomb friction does not chatter."""
    return max(-1.0, min(1.0, speed / 0.1))
