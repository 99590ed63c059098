"""The robot's own mechanics, on the vendors' and WPILib's simulation classes, with the simulated battery."""

import math

import rev
from wpilib.simulation import SingleJointedArmSim
from wpimath.system.plant import DCMotor

from brownout.simulation import BatterySimulation

MASS = 60.0  # kg
DRIVE_RADIANS_PER_METRE = 6.75 / 0.0508
ARM_GEARING = 50.0
KRAKEN, NEO = DCMotor.krakenX60(1), DCMotor.NEO(1)


class PhysicsEngine:
    def __init__(self, physics_controller, robot):
        self.simulation = robot.simulation = BatterySimulation("weak", panel=robot.panel)
        self.simulation.add_motors([*robot.drive_motors, robot.arm_motor])

        self.drive_states = [motor.sim_state for motor in robot.drive_motors]
        self.speed = 0.0  # m/s
        self.spark_sim = rev.SparkMaxSim(robot.arm_motor, NEO)
        self.arm = SingleJointedArmSim(NEO, ARM_GEARING, 0.6, 0.6, 0.0, math.pi / 2, True, 0.0)

    def update_sim(self, now, tm_diff):
        torque = KRAKEN.Kt * sum(state.torque_current for state in self.drive_states)
        self.speed += torque * DRIVE_RADIANS_PER_METRE / MASS * tm_diff
        for state in self.drive_states:
            state.set_rotor_velocity(self.speed * DRIVE_RADIANS_PER_METRE / math.tau)

        self.arm.setInputVoltage(self.spark_sim.getAppliedOutput() * self.simulation.voltage)
        self.arm.update(tm_diff)
        arm_rpm = self.arm.getVelocity() * ARM_GEARING * 60 / math.tau
        self.spark_sim.iterate(arm_rpm, self.simulation.voltage, tm_diff)

        self.simulation.update(tm_diff)
