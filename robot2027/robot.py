"""The example robot for RobotPy 2027 and Systemcore: a tank drive, a flywheel and one controller."""

import checkout  # noqa: F401  # Delete this line, and checkout.py, in your own project.

# isort: split
import wpilib
from drivetrain import Drivetrain
from flywheel import Flywheel

from brownout.frc import BatteryMonitor

RUMBLE_MOTORS = wpilib.GenericHID.RumbleType.LEFT_RUMBLE, wpilib.GenericHID.RumbleType.RIGHT_RUMBLE


class Robot(wpilib.TimedRobot):
    def __init__(self) -> None:
        super().__init__()
        self.drivetrain = Drivetrain()
        self.flywheel = Flywheel()
        self.controller = wpilib.XboxController(0)
        self.auto_timer = wpilib.Timer()

        self.panel = wpilib.PowerDistribution(wpilib.CANPort.CAN_S0)
        self.battery = BatteryMonitor(self.panel)
        self.battery.set_brownout_voltages(6.75, 7.25)
        self.battery.add_motors("drive", self.drivetrain.motors)
        self.battery.add_motors("flywheel", [self.flywheel.motor], priority=1)  # a slow shot misses
        self.battery.add_channels("compressor", [12])

        wpilib.DataLogManager.start()  # the .wpilog gets everything under /Brownout

    def robot_periodic(self) -> None:
        self.battery.update()
        rumble = self.battery.predictor.warning and self.is_teleop_enabled()
        for rumble_motor in RUMBLE_MOTORS:
            self.controller.set_rumble(rumble_motor, 1.0 if rumble else 0.0)

    def autonomous_init(self) -> None:
        self.auto_timer.restart()

    def autonomous_periodic(self) -> None:
        """Drive off the line while the flywheel spins up, then shoot."""
        elapsed_time = self.auto_timer.get()
        self.drivetrain.drive(forward=0.8 if elapsed_time < 1.5 else 0.0, turn=0.0)
        self.flywheel.set_spinning(elapsed_time < 6.0)

    def teleop_periodic(self) -> None:
        if self.controller.get_view_button_pressed():  # the driver can switch the budget off
            self.battery.budget.enabled = not self.battery.budget.enabled
        self.drivetrain.drive(forward=-self.controller.get_left_y(), turn=-self.controller.get_right_x())
        self.flywheel.set_spinning(self.controller.get_a_button())

    def simulation_init(self) -> None:
        from simulated_world import World  # a real robot never imports it

        self.world = World(self, battery="weak")
        self.simulation = self.world.simulation  # for the tests

    def simulation_periodic(self) -> None:
        self.world.step(self.get_period())
