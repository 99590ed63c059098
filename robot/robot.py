"""A small robot that watches its battery: a tank drive, a flywheel and one controller."""

import checkout  # noqa: F401  # Delete this line, and checkout.py, in your own project.

# isort: split
import wpilib
import wpinet
from drivetrain import Drivetrain
from flywheel import Flywheel
from wpimath import applyDeadband

from brownout.frc import BatteryMonitor

DEADBAND = 0.05  # of a stick's travel: a released stick rests within this
ELASTIC_PORT = 5800  # where Elastic's "Download From Robot" looks for layouts


class Robot(wpilib.TimedRobot):
    def robotInit(self) -> None:
        self.drivetrain = Drivetrain()
        self.flywheel = Flywheel()
        self.controller = wpilib.XboxController(0)
        self.auto_timer = wpilib.Timer()

        self.panel = wpilib.PowerDistribution()
        self.battery = BatteryMonitor(self.panel)
        self.battery.add_motors("drive", self.drivetrain.motors)
        self.battery.add_motors("flywheel", [self.flywheel.motor], priority=1)  # a slow shot misses
        self.battery.add_channels("compressor", [12])

        wpilib.DataLogManager.start()  # the .wpilog gets everything under /Brownout
        if self.isReal():
            wpinet.WebServer.getInstance().start(ELASTIC_PORT, wpilib.getDeployDirectory())

    def robotPeriodic(self) -> None:
        self.battery.update()
        rumble = self.battery.predictor.warning and self.isTeleopEnabled()
        self.controller.setRumble(wpilib.XboxController.RumbleType.kBothRumble, 1.0 if rumble else 0.0)

    def autonomousInit(self) -> None:
        self.auto_timer.restart()

    def autonomousPeriodic(self) -> None:
        """Drive off the line while the flywheel spins up, then shoot."""
        elapsed_time = self.auto_timer.get()
        self.drivetrain.drive(forward=0.8 if elapsed_time < 1.5 else 0.0, turn=0.0)
        self.flywheel.set_spinning(elapsed_time < 6.0)

    def teleopPeriodic(self) -> None:
        if self.controller.getBackButtonPressed():  # the driver can switch the budget off
            self.battery.budget.enabled = not self.battery.budget.enabled
        self.drivetrain.drive(
            forward=-applyDeadband(self.controller.getLeftY(), DEADBAND),
            turn=-applyDeadband(self.controller.getRightX(), DEADBAND),
        )
        self.flywheel.set_spinning(self.controller.getAButton())
