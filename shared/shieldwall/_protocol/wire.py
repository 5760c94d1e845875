"""The envelope of every message, and the checks that turn its fields into typed values.

A message is one msgpack map with the keys "v" (the wire version) and "type". Readers ignore keys
that they do not know, so adding a key needs no new version.
"""

import math
import reprlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgpack
import msgspec
import numpy as np
import numpy.typing as npt
from msgspec import inspect

from shieldwall._base.errors import BadMessage

VERSION = 1

Fields = Mapping[str, Any]
T = TypeVar("T")

# msgspec is the faster encoder. What it refuses, such as a subclass of float, msgpack encodes.
_encoder = msgspec.msgpack.Encoder(enc_hook=lambda value: msgspec.Raw(msgpack.packb(value)))


def pack(kind: str, fields: Fields) -> bytes:
    packed: bytes = msgpack.packb({"v": VERSION, "type": kind, **fields})
    return packed


def pack_checked(kind: str, fields: Fields) -> bytes:
    """As `pack`, but faster. It does not refuse what is not plain data, such as a set."""
    return _encoder.encode({"v": VERSION, "type": kind, **fields})


def packed(value: object) -> bytes:
    """Encode a part of a message. `pack_checked` takes it as `msgspec.Raw`."""
    return _encoder.encode(value)


def unpack(
    data: bytes,
    kind: str | None,
    max_bytes: int,
    max_items: int = 4096,
    max_nested: int | None = None,
) -> Fields:
    """Decode a message of the type `kind`, or of any type if that is None."""
    if len(data) > max_bytes:
        raise BadMessage(f"{len(data)} bytes is over the limit of {max_bytes}")
    # One byte makes an empty list, and half a million of those take a third of a second.
    count = _counter(max_nested) if max_nested and len(data) > max_nested else None
    try:
        fields = msgpack.unpackb(
            data,
            max_array_len=max_items,
            max_map_len=max_items,
            max_ext_len=0,
            list_hook=count,
            object_hook=count,
        )
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise BadMessage(f"not msgpack within the limits ({error})") from None
    if not isinstance(fields, dict) or "v" not in fields:
        raise BadMessage("not a Shieldwall message")
    if fields["v"] != VERSION:
        raise BadMessage(
            f"the sender speaks wire version {reprlib.repr(fields['v'])} and this release speaks "
            f"{VERSION}; install the same Shieldwall release on both"
        )
    if kind is not None and fields.get("type") != kind:
        raise invalid("type", repr(kind), fields.get("type"))
    return fields


def _counter(most: int) -> Callable[[Any], Any]:
    """Return a msgpack hook that raises ValueError after `most` lists and maps."""

    def count(value: Any) -> Any:
        nonlocal most
        if (most := most - 1) < 0:
            raise ValueError("too many lists and maps")
        return value

    return count


def convert(fields: Fields, schema: type[T]) -> T:
    """Turn plain data into a msgspec type. Raise BadMessage with the field that is wrong."""
    try:
        return msgspec.convert(fields, schema, builtin_types=[bytes])
    except (msgspec.ValidationError, UnicodeError, OverflowError) as error:
        _check(fields, inspect.type_info(schema), "")  # its message gives the value and the range
        raise BadMessage(str(error)) from None


def _check(value: Any, kind: inspect.Type, name: str) -> None:
    match kind:
        case inspect.FloatType(ge=float(low), le=float(high)):
            number(value, name, low, high)
        case inspect.IntType():
            integer(value, name)
        case inspect.StrType(max_length=int(longest)):
            text(value, name, longest)
        case inspect.UnionType(types=(first, inspect.NoneType())) if value is not None:
            _check(value, first, name)
        case inspect.VarTupleType(max_length=int(most)):
            for index, item in enumerate(items(value, name, most)):
                _check(item, kind.item_type, f"{name}[{index}]")
        case inspect.StructType() | inspect.DataclassType():
            mapping(value, name)
            for field in kind.fields:
                if field.required or field.name in value:
                    _check(value.get(field.name), field.type, f"{name}.{field.name}".lstrip("."))


def invalid(name: str, expected: str, value: object) -> BadMessage:
    return BadMessage(f"{name} must be {expected}, not {reprlib.repr(value)}")


def number(value: object, name: str, low: float = -1e12, high: float = 1e12) -> float:
    if type(value) is float and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise invalid(name, "a number", value)
    if not low <= value <= high:  # NaN fails this too
        bounded = isinstance(value, int) or math.isfinite(value)
        raise invalid(name, f"from {low:g} to {high:g}" if bounded else "finite", value)
    return float(value)


def integer(value: object, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    if type(value) is not int:
        raise invalid(name, "a whole number", value)
    if not low <= value <= high:
        raise invalid(name, f"from {low} to {high}", value)
    return value


def text(value: object, name: str, longest: int = 128) -> str:
    if not isinstance(value, str) or len(value) > longest:
        raise invalid(name, f"text of at most {longest} characters", value)
    return value


def items(value: object, name: str, most: int, least: int = 0) -> list[Any]:
    if not isinstance(value, list):
        raise invalid(name, "a list", value)
    if not least <= len(value) <= most:
        raise BadMessage(f"{name} has {len(value)} items, and must have from {least} to {most}")
    return value


def mapping(value: object, name: str) -> Fields:
    if not isinstance(value, dict):
        raise invalid(name, "a map", value)
    return value


def blob(value: object, name: str) -> bytes:
    if not isinstance(value, bytes):
        raise invalid(name, "bytes", value)
    return value


def array(value: object, name: str, dtype: npt.DTypeLike, columns: int = 1) -> npt.NDArray[Any]:
    """Read packed little-endian numbers as rows of `columns`; floats must be finite."""
    data, kind = blob(value, name), np.dtype(dtype)
    if len(data) % (kind.itemsize * columns):
        raise BadMessage(f"{name} is not a whole number of rows")
    values = np.frombuffer(data, kind)
    if kind.kind == "f" and np.count_nonzero(np.isfinite(values)) < len(values):
        raise BadMessage(f"{name} must hold finite numbers")
    return values if columns == 1 else values.reshape(-1, columns)
