"""NetworkTables publishers. DataLogManager copies their topics into the robot's .wpilog."""

from collections.abc import Callable
from typing import Any

import ntcore

from ..compat import get_attribute


class Publishers:
    """Creates typed publishers in one table and retains them: a collected publisher unpublishes its topic.

    Each `create_*_publisher` method returns the bound `set` method.
    """

    def __init__(self, table_name: str) -> None:
        instance = get_attribute(ntcore.NetworkTableInstance, "getDefault")()
        self._table = get_attribute(instance, "getTable")(table_name)
        self._publishers: list[Any] = []

    def create_double_publisher(self, name: str, unit: str | None = None) -> Callable[[float], None]:
        publish = get_attribute(self._get_topic("Double", name), "publishEx")
        return self._retain(publish("double", {"unit": unit} if unit else {}))

    def create_integer_publisher(self, name: str) -> Callable[[int], None]:
        return self._retain(self._get_topic("Integer", name).publish())

    def create_boolean_publisher(self, name: str) -> Callable[[bool], None]:
        return self._retain(self._get_topic("Boolean", name).publish())

    def create_string_publisher(self, name: str) -> Callable[[str], None]:
        return self._retain(self._get_topic("String", name).publish())

    def create_string_array_publisher(self, name: str) -> Callable[[list[str]], None]:
        return self._retain(self._get_topic("StringArray", name).publish())

    def create_boolean_entry(self, name: str, initial_value: bool) -> ntcore.BooleanEntry:
        """Return an entry that a dashboard can also write."""
        entry: ntcore.BooleanEntry = get_attribute(self._get_topic("Boolean", name), "getEntry")(
            initial_value
        )
        self._retain(entry)(initial_value)
        return entry

    def create_string_entry(self, name: str) -> ntcore.StringEntry:
        """Return an entry for text typed on a dashboard. An existing value is preserved."""
        entry: ntcore.StringEntry = get_attribute(self._get_topic("String", name), "getEntry")("")
        get_attribute(entry, "setDefault")("")
        self._retain(entry)
        return entry

    def close(self) -> None:
        while self._publishers:
            self._publishers.pop().close()

    def _get_topic(self, type_name: str, name: str) -> Any:
        return get_attribute(self._table, f"get{type_name}Topic")(name)

    def _retain(self, publisher: Any) -> Callable[[Any], None]:
        self._publishers.append(publisher)
        return publisher.set  # type: ignore[no-any-return]


class DashboardControls:
    """The topics that a person writes."""

    def __init__(self, publishers: Publishers) -> None:
        self.budget_switch = publishers.create_boolean_entry("Budget/Enabled", True)
        self.load_test_button = publishers.create_boolean_entry("LoadTest/Start", False)
        self.battery_name = publishers.create_string_entry("BatteryName")
