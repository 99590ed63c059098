"""A tank drive, with two NEOs on Spark MAXes on each side."""

import rev
from wpilib import CANPort, DifferentialDrive

STATOR_LIMIT = 60  # A for each motor: the top of REV's range for a NEO


def create_side(leader_id: int, follower_id: int, inverted: bool) -> list[rev.SparkMax]:
    """Return the leader and its follower."""
    motors = []
    for can_id in leader_id, follower_id:
        config = rev.SparkMaxConfig()
        config.smart_current_limit(STATOR_LIMIT).set_idle_mode(rev.SparkMaxConfig.IdleMode.BRAKE)
        if can_id == leader_id:
            config.inverted(inverted)
        else:
            config.follow(leader_id)
        motor = rev.SparkMax(CANPort.CAN_S0, can_id, rev.SparkMax.MotorType.BRUSHLESS)
        motor.configure(config, rev.ResetMode.RESET_SAFE_PARAMETERS, rev.PersistMode.PERSIST_PARAMETERS)
        motors.append(motor)
    return motors


class Drivetrain:
    def __init__(self) -> None:
        self.left_motors = create_side(2, 3, inverted=False)
        self.right_motors = create_side(4, 5, inverted=True)
        self.motors = self.left_motors + self.right_motors

    def drive(self, forward: float, turn: float) -> None:
        """Both run from -1 to 1. A positive turn is to the left."""
        outputs = DifferentialDrive.arcade_drive_ik(forward, turn, square_inputs=False)
        self.left_motors[0].set_throttle(outputs.left)
        self.right_motors[0].set_throttle(outputs.right)
