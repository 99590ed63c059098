"""A shooter's flywheel, on one NEO and a Spark MAX."""

import rev

SHOOTING_SPEED = 3340.0  # RPM: this needs 7 V, so a weak battery still reaches it
KV = 12.0 / 5770  # V per RPM, from the NEO's data sheet
KP = 0.005  # V per RPM of error, tuned in the simulator
STATOR_LIMIT = 40  # A


class Flywheel:
    def __init__(self) -> None:
        self.motor = rev.SparkMax(6, rev.SparkMax.MotorType.kBrushless)
        self.encoder = self.motor.getEncoder()
        config = rev.SparkMaxConfig()
        config.smartCurrentLimit(STATOR_LIMIT).setIdleMode(rev.SparkMaxConfig.IdleMode.kCoast)
        self.motor.configure(config, rev.ResetMode.kResetSafeParameters, rev.PersistMode.kPersistParameters)

    def set_spinning(self, spinning: bool) -> None:
        speed_error = SHOOTING_SPEED - self.encoder.getVelocity()
        self.motor.setVoltage(KV * SHOOTING_SPEED + KP * speed_error if spinning else 0.0)
