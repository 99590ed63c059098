"""Decode the struct and protobuf values of 2027 logs into the fields that AdvantageScope would show."""

from collections.abc import Callable, Iterator

import numpy as np

from ..numeric import FloatArray
from .signals import Recording, TextSignal

Decoder = Callable[[str, FloatArray, list[bytes], Recording], None]  # name, times, payloads, the output

CONTROL_WORD_SIZE = 8  # bytes. The last has the mode in bits 0 and 1, and "enabled" in bit 2
ROBOT_MODES = "unknown", "autonomous", "teleoperated", "utility"
MATCH_INFO_NUMBERS = {2: "MatchNumber", 3: "ReplayNumber", 4: "MatchType"}  # by protobuf field number
MATCH_INFO_EVENT_NAME = 1
VARINT, LENGTH_DELIMITED = 0, 2  # protobuf wire types
MAX_VARINT_SIZE = 10  # bytes


def find_decoder(data_type: str) -> Decoder | None:
    return DECODERS.get(data_type) or DECODERS.get(data_type.rpartition(".")[2])


def _decode_control_word(name: str, times: FloatArray, payloads: list[bytes], recording: Recording) -> None:
    times = times[[len(payload) == CONTROL_WORD_SIZE for payload in payloads]]
    flags = [payload[-1] for payload in payloads if len(payload) == CONTROL_WORD_SIZE]
    recording.add_signal(f"{name}/enabled", times, np.array([flag >> 2 & 1 for flag in flags], np.float64))
    recording.texts.append(TextSignal(f"{name}/robotMode", times, [ROBOT_MODES[flag & 3] for flag in flags]))


def _decode_match_info(name: str, times: FloatArray, payloads: list[bytes], recording: Recording) -> None:
    fields_by_payload = {payload: dict(_iterate_protobuf_fields(payload)) for payload in set(payloads)}
    messages = [fields_by_payload[payload] for payload in payloads]
    for field_number, field_name in MATCH_INFO_NUMBERS.items():
        values = [message.get(field_number) for message in messages]
        numbers = [value if isinstance(value, int) else 0 for value in values]
        recording.add_signal(f"{name}/{field_name}", times, np.array(numbers, np.float64))
    values = [message.get(MATCH_INFO_EVENT_NAME) for message in messages]
    texts = [value.strip() if isinstance(value, str) else "" for value in values]
    recording.texts.append(TextSignal(f"{name}/EventName", times, texts))


def _decode_occurrences(name: str, times: FloatArray, payloads: list[bytes], recording: Recording) -> None:
    """Record only when a non-empty message was logged."""
    recording.add_signal(name, times, np.array(list(map(bool, payloads)), np.float64))


def _iterate_protobuf_fields(message: bytes) -> Iterator[tuple[int, int | str]]:
    """Yield the number and value of each integer or string field, up to the first field of another type."""
    position = 0
    while position < len(message):
        tag, position = _read_varint(message, position)
        value, position = _read_varint(message, position)
        if tag & 7 == VARINT:
            yield tag >> 3, value
        elif tag & 7 == LENGTH_DELIMITED:
            yield tag >> 3, message[position : position + value].decode(errors="replace")
            position += value
        else:
            return


def _read_varint(message: bytes, position: int) -> tuple[int, int]:
    """Return the integer at `position`, and the position after it."""
    value = 0
    for index, byte in enumerate(message[position : position + MAX_VARINT_SIZE]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    return 0, len(message)


DECODERS: dict[str, Decoder] = {  # by type name. A protobuf's is given without its package
    "struct:ControlWord": _decode_control_word,
    "ProtobufMatchInfo": _decode_match_info,
    "ProtobufProgramCrashInfoTimestamp": _decode_occurrences,
}
