"""Run one recipe as a robot program on a weak simulated battery, and write what happened to result.json."""

import json
import math
import os
import sys
from importlib import import_module
from pathlib import Path

import hal
from phoenix6.signals import InvertedValue
from phoenix6.sim import ChassisReference
from wpilib.simulation import DriverStationSim, XboxControllerSim, stepTiming

from brownout.simulation import BatterySimulation
from sim.program import start_program
from tests.frc.vendors.phoenix_devices import read_configuration, read_limits, wait_for_firmware
from tests.frc.vendors.rev_devices import SparkSimulation, read_limit
from tests.frc.vendors.robot_harness import LOOP_PERIOD, WEAK_BATTERY, Shaft

MOTOR_GETTERS = {
    "differential": lambda robot: robot.drive_motors,
    "ctre_swerve": lambda robot: [module.drive_motor for module in robot.drivetrain.modules],
    "magicbot_shooter": lambda robot: robot.shooter.motors,
    "rev_swerve": lambda robot: [module.drive for module in robot.swerve.modules],
}


class TalonModel:
    def __init__(self, talon):
        self.talon, self.shaft = talon, Shaft("krakenX60FOC")
        if read_configuration(talon).motor_output.inverted == InvertedValue.CLOCKWISE_POSITIVE:
            talon.sim_state.orientation = ChassisReference.CLOCKWISE_POSITIVE

    def step(self, bus_voltage):
        motor, state = self.shaft.motor, self.talon.sim_state
        direction = state.motor_voltage - self.shaft.speed / motor.Kv  # torque_current ignores `orientation`
        self.shaft.integrate(math.copysign(state.torque_current, direction), LOOP_PERIOD)
        state.set_rotor_velocity(self.shaft.speed / math.tau)

    def read_limit(self):
        return read_limits(self.talon)[0]


class SparkModel:
    def __init__(self, spark):
        self.simulation, self.shaft = SparkSimulation(spark), Shaft("NEO")
        self.simulation.sim.useDriverStationEnable()

    def step(self, bus_voltage):
        factor = self.simulation.spark.configAccessor.encoder.getVelocityConversionFactor()
        for _ in range(4):
            self.simulation.sim.iterate(
                self.shaft.speed * 60 / math.tau * factor, bus_voltage, LOOP_PERIOD / 4
            )
            self.shaft.integrate(self.simulation.sim.getMotorCurrent(), LOOP_PERIOD / 4)

    def read_limit(self):
        return read_limit(self.simulation.spark)[0]


def main(name):
    DriverStationSim.setAllianceStationId(hal.AllianceStationID.kRed1)
    with start_program(import_module(f"recipes.{name}").Robot) as robot:
        motors, budget = MOTOR_GETTERS[name](robot), robot.battery.budget
        models = [(SparkModel if name == "rev_swerve" else TalonModel)(motor) for motor in motors]
        battery, controller = BatterySimulation(WEAK_BATTERY, robot.panel), XboxControllerSim(0)
        battery.add_motors(motors)
        battery.add_load(lambda: 80.0 - 15.0 * len(motors))  # the rest of the robot

        def run(duration, stick, enabled=True):
            """Return the motors' speeds and limits at the end."""
            DriverStationSim.setEnabled(enabled)
            controller.setLeftY(-stick)
            controller.setRightTriggerAxis(stick)
            for _ in range(round(duration / LOOP_PERIOD)):
                DriverStationSim.notifyNewData()
                stepTiming(LOOP_PERIOD)
                assert budget.wait_for_limits(30)
                if enabled and name != "rev_swerve":
                    wait_for_firmware(motors)
                for model in models:
                    model.step(battery.voltage)
                battery.update(LOOP_PERIOD)
            return {
                "speeds": [model.shaft.speed for model in models],
                "limits": [model.read_limit() for model in models],
            }

        result = {"before": run(0.1, 0, enabled=False), "deadband": run(0.3, 0.05)}
        budget.enabled = False  # the monitor measures the battery meanwhile
        run(1.2, 1)
        run(1, 0)
        result["brownout_count_without_budget"] = battery.brownout_count
        for model in models:
            model.shaft.speed = 0.0
        budget.enabled = True
        run(0.2, 0)
        result |= {"launch": run(0.3, 1), "cruise": run(0.9, 1), "after": run(2, 0, enabled=False)}
        result["brownout_count"] = battery.brownout_count - result["brownout_count_without_budget"]
        result |= {
            "problems": budget.problems,
            "amp_hours": {load.name: load.amp_hours for load in budget.loads},
        }
        Path("result.json").write_text(json.dumps(result))
        os._exit(0)  # Phoenix's swerve thread can abort an orderly exit in stepped time


if __name__ == "__main__":
    main(sys.argv[1])
