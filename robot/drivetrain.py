"""A tank drive, with two NEOs on Spark MAXes on each side."""

import rev
from wpilib.drive import DifferentialDrive

STATOR_LIMIT = 60  # A for each motor: the top of REV's range for a NEO


def create_side(leader_id: int, follower_id: int, inverted: bool) -> list[rev.SparkMax]:
    """Return the leader and its follower."""
    motors = []
    for can_id in leader_id, follower_id:
        config = rev.SparkMaxConfig()
        config.smartCurrentLimit(STATOR_LIMIT).setIdleMode(rev.SparkMaxConfig.IdleMode.kBrake)
        if can_id == leader_id:
            config.inverted(inverted)
        else:
            config.follow(leader_id)
        motor = rev.SparkMax(can_id, rev.SparkMax.MotorType.kBrushless)
        motor.configure(config, rev.ResetMode.kResetSafeParameters, rev.PersistMode.kPersistParameters)
        motors.append(motor)
    return motors


class Drivetrain:
    def __init__(self) -> None:
        self.left_motors = create_side(2, 3, inverted=False)
        self.right_motors = create_side(4, 5, inverted=True)
        self.motors = self.left_motors + self.right_motors

    def drive(self, forward: float, turn: float) -> None:
        """Both run from -1 to 1. A positive turn is to the left."""
        outputs = DifferentialDrive.arcadeDriveIK(forward, turn, squareInputs=False)
        self.left_motors[0].set(outputs.left)
        self.right_motors[0].set(outputs.right)
