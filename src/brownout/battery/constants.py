"""Physical limits and thresholds that the battery package shares with the other packages."""

from ..numeric import SAMPLE_PERIOD

# A reading outside these open intervals is invalid.
MIN_VOLTAGE = 1.0  # V: a lost reading is 0 V
MAX_VOLTAGE = 20.0  # V: no 12 V system reaches this, though a connecting robot reports 37 V
MIN_CURRENT = -300.0  # A: braking motors regenerate
MAX_CURRENT = 800.0  # A: about what a short circuit draws
MIN_TEMPERATURE = -40.0  # degrees C: a PDP reads -68 until its first CAN frame is received
MAX_TEMPERATURE = 125.0  # degrees C
ROOM_TEMPERATURE = 25.0  # degrees C: the textbook model's default

FULL_CHARGE_VOLTAGE = 12.6  # V: a charged battery with no load
LOW_BATTERY_VOLTAGE = 12.2  # V on an idle robot: about half charged. Most real matches begin at 12.4 to 13.0
NOMINAL_VOLTAGE = 12.0  # V: with NOMINAL_RESISTANCE, WPILib's simulated battery
NOMINAL_RESISTANCE = 0.02  # ohm

DEFAULT_BROWNOUT_VOLTAGE = 6.75  # V: a roboRIO 2's factory setting. A roboRIO 1 is fixed at 6.3 V
EPISODE_GAP = 1.0  # s: brownouts closer than this are one episode

MIN_LOAD_CURRENT = 30.0  # A: resistance is observable only above this
MIN_CURRENT_LIMIT = 40.0  # A: whatever the battery's state, the robot may draw enough to drive slowly
LOOSE_RESISTANCE_RATIO = 1.35  # a fast rise in resistance by this factor indicates a loose connection

WINDOW_SIZE = 12  # samples in each estimator update: 0.24 s, the horizon of `voltage_at`
WINDOW_DURATION = WINDOW_SIZE * SAMPLE_PERIOD  # s
MAX_DELAY_SAMPLES = 12  # twice the longest current delay in real logs

WORN_RESISTANCE = 0.032  # ohm: 10% above the range of sound robots in real logs
WORN_RESISTANCE_IF_DISCHARGED = 0.045  # ohm: a sound battery that began at 11.9 V showed 0.034
