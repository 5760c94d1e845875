"""Reads and writes OSC packets, and splits a stream or a file into packets."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pythonosc import osc_message, slip
from pythonosc.parsing.osc_types import write_string

from shieldwall._base.errors import BadMessage

MAX_PACKET_BYTES = 65536
MAX_ARGUMENTS = 4100  # in a message: a contour of 2,048 points
MAX_DEPTH = 4  # of bundles in bundles
BUNDLE = b"#bundle\0"
IMMEDIATELY = 1  # as a time tag
_TYPES = re.compile(rb"[^\0]*\0+(?:,([ihfdsbrmtTFN]*)\0|\Z)")
_EPOCH = datetime(1900, 1, 1)
_PACKED = {"i": "I", "f": "f", "t": "Q"}


@dataclass(frozen=True, slots=True)
class OscMessage:
    address: str
    arguments: list[Any]  # a time tag is given as seconds


def read_packet(data: bytes, depth: int = 0) -> list[OscMessage]:
    """Return a packet's messages. Those that are not TUIO come without their arguments.

    python-osc's bundle reader is not used, because it hangs on a size of -4.
    """
    if len(data) > MAX_PACKET_BYTES:
        raise BadMessage(f"{len(data)} bytes is over the limit of {MAX_PACKET_BYTES}")
    if data.startswith(b"/"):
        if data.startswith(b"/tuio"):
            return [_read_message(data)]
        return [OscMessage(data[:64].partition(b"\0")[0].decode(errors="replace"), [])]
    if not data.startswith(BUNDLE) or len(data) < 16:
        text = {b"<": " but XML", b"{": " but JSON"}.get(data[:1], "")
        raise BadMessage(f"it is not OSC{text}")
    if depth >= MAX_DEPTH:
        raise BadMessage(f"its bundles are nested over {MAX_DEPTH} deep")
    messages, start = [], 16
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise BadMessage("it is cut short")
        messages += read_packet(data[start + 4 : end], depth + 1)
        start = end
    return messages


def time_of(packet: bytes) -> float | None:
    """Return a bundle's time in seconds, if it has one."""
    tag = int.from_bytes(packet[8:16]) if packet.startswith(BUNDLE) else 0
    return tag / 2**32 if tag >> 32 else None


def _read_message(data: bytes) -> OscMessage:
    types = _TYPES.match(data)
    if not types or len(data) % 4:
        raise BadMessage("a message is cut short, or has arguments of an unknown type")
    if len(types[1] or b"") > MAX_ARGUMENTS:
        raise BadMessage(f"a message has over {MAX_ARGUMENTS} arguments")
    try:
        message = osc_message.OscMessage(data)
    except (osc_message.ParseError, ValueError, OverflowError):
        raise BadMessage("a message does not hold the arguments that it announces") from None
    if len(data) < types.end() + 4 * len((types[1] or b"").translate(None, b"TFN")):
        raise BadMessage("a message is cut short")  # python-osc pads a missing float
    return OscMessage(message.address, [_time_as_seconds(value) for value in message])


def _time_as_seconds(value: Any) -> Any:
    if isinstance(value, tuple) and isinstance(value[0], datetime):
        return (value[0].replace(tzinfo=None) - _EPOCH).total_seconds() + value[1] / 2**32
    return value


def write_message(address: str, types: str, *values: Any) -> bytes:
    """Encode a message whose strings come first or last. python-osc cannot write time tags."""
    numbers = "".join(_PACKED[kind] for kind in types.strip("s"))
    first = len(types) - len(types.lstrip("s"))
    last = first + len(numbers)
    head = map(write_string, (address, f",{types}", *values[:first]))
    body = struct.pack(f">{numbers}", *values[first:last])
    return b"".join([*head, body, *map(write_string, values[last:])])


def write_bundle(messages: list[bytes]) -> bytes:
    return BUNDLE + IMMEDIATELY.to_bytes(8) + b"".join(len(m).to_bytes(4) + m for m in messages)


class Splitter:
    """Splits a stream into packets, which are either length-prefixed or framed by SLIP."""

    def __init__(self) -> None:
        self.rest = b""
        self._slip: bool | None = None

    def packets(self, data: bytes) -> Iterator[bytes]:
        """Yield the packets that `data` completes. After a BadMessage, the stream is unusable."""
        self.rest += data
        if self._slip is None and self.rest:
            self._slip = self.rest[0] in b"\xc0#/"
        return self._slip_packets() if self._slip else self._prefixed_packets()

    def _prefixed_packets(self) -> Iterator[bytes]:
        while len(self.rest) >= 4:
            if self.rest.startswith((b"GET ", b"<", b"{")):
                raise BadMessage("it is not OSC but text, such as HTTP, XML or JSON")
            if (size := int.from_bytes(self.rest[:4])) > MAX_PACKET_BYTES:
                raise BadMessage(f"a length of {size} is over the limit of {MAX_PACKET_BYTES}")
            if len(self.rest) < 4 + size:
                return
            packet, self.rest = self.rest[4 : 4 + size], self.rest[4 + size :]
            if packet:
                yield packet

    def _slip_packets(self) -> Iterator[bytes]:
        *whole, self.rest = self.rest.split(slip.END)
        for packet in filter(None, whole):
            yield packet.replace(slip.ESC + slip.ESC_END, slip.END).replace(
                slip.ESC + slip.ESC_ESC, slip.ESC
            )
        if len(self.rest) > 2 * MAX_PACKET_BYTES:
            raise BadMessage(f"a packet is over the limit of {MAX_PACKET_BYTES} bytes")
