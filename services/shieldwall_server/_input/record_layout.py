"""Reads and writes one record of a numpy array with `struct`, which is much faster at one row."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

Record = Any  # one element of an array; compiled code reads its fields as attributes
Records = Any

_CODES = {"c16": "d", "f8": "d", "i8": "q", "u8": "Q", "u4": "I", "b1": "?"}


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
