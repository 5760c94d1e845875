"""Tables of records, which compiled loops update together and Python reads one at a time.

Python reads a row with `struct`, which is much faster at that than numpy.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

Record = Any  # one element of an array; compiled code reads its fields as attributes
Records = Any

_CODES = {"c16": "d", "f8": "d", "i8": "q", "u8": "Q", "u4": "I", "b1": "?"}


class Row:
    """Where a record lies. One that is left behind in an old table no longer changes."""

    __slots__ = "data", "offset", "row", "table"
    table: Any

    def __init__(self, record: bytes) -> None:
        self.data: bytes | bytearray = record
        self.row = self.offset = 0  # the offset is in bytes


class RecordTable:
    def __init__(self, record: np.dtype[Any], members: Sequence[Row]) -> None:
        """Move the members' records here, in this order."""
        size = record.itemsize
        self.data = bytearray().join(
            [each.data[each.offset : each.offset + size] for each in members]
        )
        self.rows: Records = np.frombuffer(self.data, record)
        for row, member in enumerate(members):
            member.table, member.data, member.row, member.offset = self, self.data, row, row * size


def layout(record: np.dtype[Any], names: Sequence[str]) -> struct.Struct:
    """Return a struct for a record up to the last of those fields, which must be in order.

    It takes a complex number as two floats.
    """
    codes, end = "=", 0
    offsets = {name: field[1] for name, field in (record.fields or {}).items()}
    for name in names:
        kind, offset = record[name], offsets[name]
        code = _CODES[kind.base.str[1:]]
        codes += f"{offset - end}x{kind.itemsize // struct.calcsize(code)}{code}"
        end = offset + kind.itemsize
    return struct.Struct(codes)
