"""Simulated Sparks, under either RobotPy year."""

import gc

import pytest
import rev
import wpilib
from wpilib.simulation import SimDeviceSim

from brownout import compat
from brownout.compat import get_attribute

get_attribute(rev.StatusLogger, "disableAutoLogging")()

gc.freeze()  # makes each test's collection quick


@pytest.fixture(autouse=True)
def reset_simulated_devices():
    """REVLib does not free a simulated encoder, and the next Spark with that CAN id would have none."""
    gc.collect()  # an earlier test's Spark would free the handles of a new one
    get_attribute(SimDeviceSim, "resetData")()


def create_spark(device_id, limit=(60,), spark_class=rev.SparkMax, brushed=False):
    names = ("kBrushed", "BRUSHED") if brushed else ("kBrushless", "BRUSHLESS")
    port = [wpilib.CANPort.CAN_S0] if compat.IS_2027 else []
    spark = spark_class(*port, device_id, get_attribute(spark_class.MotorType, *names))
    set_limit(spark, *limit)
    return spark


def configure(spark, config):
    reset_mode = get_attribute(rev.ResetMode, "kNoResetSafeParameters", "NO_RESET_SAFE_PARAMETERS")
    persist_mode = get_attribute(rev.PersistMode, "kNoPersistParameters", "NO_PERSIST_PARAMETERS")
    spark.configure(config, reset_mode, persist_mode)


def set_limit(spark, *limit):
    configure(spark, get_attribute(rev.SparkBaseConfig(), "smartCurrentLimit")(*limit))


def read_limit(spark):
    accessor = get_attribute(spark, "configAccessor")
    return tuple(get_attribute(accessor, f"getSmartCurrent{field}Limit")() for field in ("", "Free", "RPM"))


def set_duty(spark, duty):
    get_attribute(spark, "set", "set_throttle")(duty)


class SparkSimulation:
    """REV's simulation of one Spark. It keeps neither the Spark nor the motor alive, so this does."""

    def __init__(self, spark, motor_name="NEO"):
        self.spark, self.motor = spark, compat.create_dc_motor(motor_name)
        self.sim = rev.SparkSim(spark, self.motor)
        self.sim.enable()

    def call(self, method_name, *arguments):
        return get_attribute(self.sim, method_name)(*arguments)

    def set_reported_velocity(self, velocity):
        get_attribute(self.call("getRelativeEncoderSim"), "setVelocity")(velocity)
