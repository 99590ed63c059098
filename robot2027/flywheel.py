"""A shooter's flywheel, on one NEO and a Spark MAX."""

import rev
from wpilib import CANPort

SHOOTING_SPEED = 3340.0  # RPM: this needs 7 V, so a weak battery still reaches it
KV = 12.0 / 5770  # V per RPM, from the NEO's data sheet
KP = 0.005  # V per RPM of error, tuned in the simulator
STATOR_LIMIT = 40  # A


class Flywheel:
    def __init__(self) -> None:
        self.motor = rev.SparkMax(CANPort.CAN_S0, 6, rev.SparkMax.MotorType.BRUSHLESS)
        self.encoder = self.motor.get_encoder()
        config = rev.SparkMaxConfig()
        config.smart_current_limit(STATOR_LIMIT).set_idle_mode(rev.SparkMaxConfig.IdleMode.COAST)
        self.motor.configure(config, rev.ResetMode.RESET_SAFE_PARAMETERS, rev.PersistMode.PERSIST_PARAMETERS)

    def set_spinning(self, spinning: bool) -> None:
        speed_error = SHOOTING_SPEED - self.encoder.get_velocity().get()
        self.motor.set_voltage(KV * SHOOTING_SPEED + KP * speed_error if spinning else 0.0)
