"""The regular expressions that assign a role, such as battery voltage, to a signal's key.

`signal_names` defines keys.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from .signal_names import MAX_NAME_LENGTH, NAME_CACHE_SIZE, build_signal_key, matches_requested_name

NameFilter = Callable[[str], bool]


class Role:
    """The key patterns of one quantity, from the highest priority to the lowest."""

    def __init__(self, *patterns: str) -> None:
        self.patterns = patterns
        self.get_rank = lru_cache(NAME_CACHE_SIZE)(self._find_rank)

    def _find_rank(self, key: str) -> int | None:
        """Return the index of the first pattern that matches `key`, or None."""
        return next((rank for rank, pattern in enumerate(self.patterns) if re.fullmatch(pattern, key)), None)

    def matches(self, key: str) -> bool:
        return self.get_rank(key) is not None


PREFIX = r"(?:.*/)?"
# Words that do not change the meaning. Any other word, such as "estimated" or "shooter", does.
FILLER = r"(?:m|robot|main|meas|measured|actual|raw|get|system|input|supply|bus|draw){0,3}"
BATTERY = rf"{FILLER}(?:rio|roborio|robotcontroller)?(?:battery|batt|bat)/?{FILLER}"
PANEL = (
    rf"{FILLER}(?:rev|ctre)?(?:pd[phb]?|panel|power(?:dist(?:ribution)?(?:hub|panel|board)?)?)\d*?/?{FILLER}"
)
VOLTS = r"(?:voltage|volts?|v)(?:volts|v)?"
AMPS = r"(?:current|amps|amperage)(?:draw)?(?:amps|a)?"
ENERGY_LOGGER = r"(?:energy|battery)logger"  # Team 6328's, and its copies
DEGREES = r"(?:temperature|temp)(?:celsius|degc|c)?"

PANEL_VOLTAGE = re.compile(rf"{PREFIX}{PANEL}{VOLTS}")
MONITOR_VOLTAGE = Role(rf"{PREFIX}brownout/voltage")  # BatteryMonitor's topic
DS_VOLTAGE = re.compile(rf"{PREFIX}dscomm/status/(?:power/)?battery")  # the 2027 Driver Station's
VOLTAGE = Role(
    *MONITOR_VOLTAGE.patterns,
    DS_VOLTAGE.pattern,
    rf"{PREFIX}(?:systemstats|dslog)/batteryvoltage",  # AdvantageKit's, or an export of a .dslog
    rf"{PREFIX}(?:{BATTERY}{VOLTS}|v(?:battery|batt|bat))",  # "Robot Battery Voltage"
    PANEL_VOLTAGE.pattern,  # "PDH/Voltage"
    rf"{PREFIX}{FILLER}(?:rio|roborio|robotcontroller)/?{FILLER}{VOLTS}",  # "RIO Input Voltage"
    rf"{FILLER}{VOLTS}",  # "Voltage", with no prefix
    "battery|batt",
    rf"{PREFIX}\w*(?:bus|supply)(?<!\dvsupply){VOLTS}",  # a motor controller's, not the roboRIO's "5V supply"
    rf"{PREFIX}spark\w*/input{VOLTS}",  # a REV controller's, from URCL
)
# AdvantageKit's SystemStats/BatteryCurrent is the 0.5 A that the roboRIO itself draws.
BATTERY_CURRENT = re.compile(rf"(?!.*systemstats/battery){PREFIX}{BATTERY}(?:total)?{AMPS}")
CURRENT = Role(
    rf"{PREFIX}brownout/current",
    rf"{PREFIX}{PANEL}(?:total)?{FILLER}{AMPS}",  # "PowerDistribution/TotalCurrent"
    rf"{PREFIX}{ENERGY_LOGGER}/(?:total)?{FILLER}{AMPS}",  # the sum of the motor controllers and fixed loads
    rf"{FILLER}total{FILLER}{AMPS}",  # "Total Current", but not "Drive/TotalCurrent"
    BATTERY_CURRENT.pattern,
    rf"{FILLER}{AMPS}|i",
)
# "ChannelCurrent/3", "Chan3", "PDP 3" or "PDH/Channel 3 Current". The group is the channel number.
CHANNEL = re.compile(
    rf"(?:{PREFIX}(?:channelcurrents?(?:list)?|allcurrents|{PANEL}currents)/|{PREFIX}chan(?=\d)"
    rf"|(?:{PREFIX}{PANEL}(?:ch|channel|port)?|ch|channel)(?:{AMPS})?/?)(\d\d?)(?:{AMPS})?"
)
SUBSYSTEM_CURRENT = re.compile(rf"{PREFIX}{ENERGY_LOGGER}/{FILLER}{AMPS}/.+")
# Any other key that ends in "current" or "amps", unless it is a setting, an estimate or the roboRIO's.
MOTOR_CURRENT = re.compile(
    r"(?!.*(?:systemstats|brownout/|energylogger/|rail|rio(?!r)|total|limit|target|setpoint|desired|goal|estimat|predict"
    rf"|max|threshold|cmd|command)|{PREFIX}est).*(?:currents?(?:draw)?(?:amps|a)?|(?<!st|cl)amps)(?:/\d+)?"
)
TEMPERATURE = Role(rf"{PREFIX}brownout/temperature", rf"{PREFIX}{PANEL}{DEGREES}", DEGREES)
UNMANAGED_CURRENT = Role(rf"{PREFIX}brownout/budget/unmanagedcurrent")
MONITOR_LOAD = re.compile(rf"{PREFIX}brownout/loads/.*/(?:supplycurrent|motorcount|amphours)")

# Packed words, whose bits `modes` decodes.
FMS_CONTROL_DATA = re.compile(rf"{PREFIX}fmsinfo/fmscontroldata")
DS_STATUS_WORD = re.compile(rf"{PREFIX}dscomm/status/(?:robot/)?statusword")
DS_CONTROL_WORD = re.compile(rf"{PREFIX}dscomm/control/(?:robot/)?controldata/controlword")  # in an export
DISABLED = re.compile(rf"{PREFIX}status/dsdisabled|(?:is|robot|ds)?disabled")
ENABLED = Role(
    rf"{PREFIX}brownout/enabled",
    rf"{PREFIX}(?:driverstation|ds)/enabled",
    rf"{PREFIX}ds/controlword/enabled",
    rf"{PREFIX}driverstation/controlword/enabled",
    DS_STATUS_WORD.pattern,
    DS_CONTROL_WORD.pattern,
    FMS_CONTROL_DATA.pattern,
    r"(?:is|robot|ds)?enabled?",
    DISABLED.pattern,
)
ROBOT_MODE = re.compile(rf"{PREFIX}(?:driverstation|controlword)/robotmode|(?:robot)?mode")  # it holds text
AUTONOMOUS = Role(
    rf"{PREFIX}(?:driverstation|ds)/autonomous",
    ROBOT_MODE.pattern,
    DS_STATUS_WORD.pattern,
    DS_CONTROL_WORD.pattern,
    FMS_CONTROL_DATA.pattern,
    r"(?:is|robot|ds)?autonomous|dslog/status/robotauto",
)
BROWNED_OUT = Role(
    rf"{PREFIX}systemstats/(?:brownedout|faults/brownout)",
    rf"{PREFIX}brownout/brownedout",
    DS_STATUS_WORD.pattern,
    rf"{PREFIX}(?:robot|rio|roborio)?(?:is)?brownedout|dslog/status/brownout|(?:robot|rio|roborio)?brownout",
)
BROWNOUT_VOLTAGE = Role(rf"{PREFIX}brownout/brownoutvoltage", rf"{PREFIX}brownoutvoltage")
RECOVERY_VOLTAGE = Role(rf"{PREFIX}brownout/recoveryvoltage")
BATTERY_NAME = Role(rf"{PREFIX}brownout/batteryname", rf"{PREFIX}battery/?(?:name|id)")
LOAD_TEST_COUNT, LOAD_TEST_RESISTANCE, LOAD_TEST_VERDICT, LOAD_TEST_BATTERY_NAME = (
    Role(rf"{PREFIX}brownout/loadtest/{leaf}") for leaf in ("count", "resistance", "verdict", "batteryname")
)
UNIX_TIME = Role(rf"{PREFIX}systemstats/epochtime(?:micros)?", "systemtime")  # in microseconds
EVENT_NAME, MATCH_TYPE, MATCH_NUMBER, REPLAY_NUMBER = (
    Role(rf"{PREFIX}(?:driverstation|fmsinfo|matchinfo)/{leaf}")
    for leaf in ("eventname", "matchtype", "matchnumber", "replaynumber")
)
DS_ROBOT_ADDRESS, DS_ROBOT_STATE, DS_ROBOT_UPTIME, DS_CODE_UPTIME, DS_PROGRAM_CRASH = (
    Role(rf"{PREFIX}dscomm/{PREFIX}{leaf}")
    for leaf in ("udpconnaddr", "robotstate", "robotuptime", "robotcodeuptime", "programcrashinfo")
)


def _join_roles(*roles: Role) -> re.Pattern[str]:
    return re.compile("|".join(pattern for role in roles for pattern in role.patterns))


TEXT_SIGNAL = _join_roles(
    BATTERY_NAME, EVENT_NAME, LOAD_TEST_VERDICT, LOAD_TEST_BATTERY_NAME, Role(ROBOT_MODE.pattern)
)
ANY_ROLE = _join_roles(
    Role(MOTOR_CURRENT.pattern, SUBSYSTEM_CURRENT.pattern, MONITOR_LOAD.pattern, CHANNEL.pattern),
    *(VOLTAGE, CURRENT, TEMPERATURE, UNMANAGED_CURRENT, ENABLED, AUTONOMOUS, BROWNED_OUT),
    *(BROWNOUT_VOLTAGE, RECOVERY_VOLTAGE, BATTERY_NAME, UNIX_TIME),
    *(LOAD_TEST_COUNT, LOAD_TEST_RESISTANCE, LOAD_TEST_VERDICT, LOAD_TEST_BATTERY_NAME),
    *(EVENT_NAME, MATCH_TYPE, MATCH_NUMBER, REPLAY_NUMBER),
    *(DS_ROBOT_ADDRESS, DS_ROBOT_STATE, DS_ROBOT_UPTIME, DS_CODE_UPTIME),
)
# A cheap test that rejects most of a log's keys before ANY_ROLE is tried.
PREFILTER = re.compile(
    r"volt|v$|^i$|bat|curr|amp|ch(?:an|annel)?/?\d|pd[phb]|temp|able|brown|time|match|event|fms|auto|mode$"
    r"|dscomm|replay"
)
# A PowerDistribution on the dashboard can have any name. Its channel topics identify it.
PANEL_SENDABLE = re.compile(r"(.+)/(voltage|totalcurrent|chan\d+|current/\d+)")


@lru_cache(NAME_CACHE_SIZE)
def has_role(name: str) -> bool:
    """Return whether the signal called `name` may be selected automatically."""
    key = build_signal_key(name)
    if not PREFILTER.search(key):
        return False
    if PANEL_SENDABLE.fullmatch(key) and re.match("(?i)NT:|/?Telemetry/", name):
        return True
    return bool(ANY_ROLE.fullmatch(key) or ("curr" in key and CHANNEL.fullmatch(f"{key}/0")))


def build_name_filter(requested_names: Iterable[str]) -> NameFilter:
    """Return a predicate that tells a parser whether to keep the values logged under a name."""
    # An option can also select one element of an array, or the second column with some name.
    options = [form for name in requested_names for form in (name, re.sub(r"(/| #)\d+$", "", name))]

    def name_filter(name: str) -> bool:
        if len(name) > MAX_NAME_LENGTH:
            return False
        return has_role(name) or (bool(options) and any(map(partial(matches_requested_name, name), options)))

    return name_filter
