"""Direct calls to Chipmunk, the C library inside pymunk, where pymunk's wrappers cost too much.

This is the only module that uses pymunk's private names. It passes only pointers to C, and leaves
the layout of a body to pymunk's own batch functions.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import llvmlite.binding
import numba
import numpy as np
import numpy.typing as npt
import pymunk
from pymunk._chipmunk_cffi import ffi, lib

from shieldwall_server._compiled import compiled

Addresses = npt.NDArray[np.uintp]
Handle = Any  # the C pointer of a shape or a body; it can be the key of a dict

# pymunk's pmFloatArray and pmBatchedData
_FLOATS = np.dtype([("used", np.intc), ("room", np.intc), ("address", np.uintp)], align=True)
_BATCH = np.dtype([("ints", np.uintp), ("floats", np.uintp), ("fields", np.intc)], align=True)
_ADDRESS = ffi.typeof("uintptr_t")
_ENDLESS = 2**31 - 1  # as the room of an array, so that pymunk never reallocates it


def _external(name: str, signature: Any) -> Any:
    """Make a C function callable from compiled code. It is linked by name, so it can be cached."""
    llvmlite.binding.add_symbol(name, int(ffi.cast("uintptr_t", ffi.addressof(lib, name))))
    return numba.types.ExternalFunction(name, signature)


_get_fields = _external("pmSpaceBodyGetIteratorFuncBatched", numba.void(numba.uintp, numba.uintp))
_set_fields = _external("pmSpaceBodySetIteratorFuncBatched", numba.void(numba.uintp, numba.uintp))
_space_of = _external("cpBodyGetSpace", numba.uintp(numba.uintp))


def address_of(body: pymunk.Body) -> int:
    """Return the address of a body's C struct. It is valid for as long as the body is kept."""
    return int(ffi.cast(_ADDRESS, body._body))  # noqa: SLF001


def handle_of(part: pymunk.Shape | pymunk.Body) -> Handle:
    return part._body if isinstance(part, pymunk.Body) else part._shape  # noqa: SLF001


@compiled("(uintp[::1], int64, float64[:, ::1], boolean)")
def transfer(bodies: Addresses, fields: int, rows: npt.NDArray[np.float64], write: bool) -> int:
    """Read or write the `BodyFields` of each body, and return how many bodies are in no space.

    `rows` must have a row for each body, as wide as the fields. An address of 0 is skipped.
    """
    return copy_fields(bodies, fields, rows, write)


@compiled()
def copy_fields(bodies: Addresses, fields: int, rows: npt.NDArray[np.float64], write: bool) -> int:
    """`transfer`, for compiled code."""
    floats, batch, absent = np.empty(1, _FLOATS), np.empty(1, _BATCH), 0
    floats[0].room, floats[0].address = _ENDLESS, rows.ctypes.data
    batch[0].ints, batch[0].floats, batch[0].fields = 0, floats.ctypes.data, fields
    for index in range(len(bodies)):
        if bodies[index]:
            floats[0].used = index * rows.shape[1]
            if write:
                _set_fields(bodies[index], batch.ctypes.data)
            else:
                _get_fields(bodies[index], batch.ctypes.data)
            absent += not _space_of(bodies[index])
    return absent


def set_endpoints(segments: Iterable[pymunk.Shape], ends: npt.NDArray[np.complex128]) -> None:
    """Move the two ends of each segment. `ends` has a row for each, and may have more."""
    for segment, (a, b) in zip(segments, ends.view(float).reshape(-1, 2, 2).tolist(), strict=False):
        lib.cpSegmentShapeSetEndpoints(segment._shape, a, b)  # noqa: SLF001


def forget_contacts(space: pymunk.Space, shapes: Sequence[pymunk.Shape]) -> None:
    """End these shapes' contacts, by removing and adding them. Do not call it within a step."""
    own = space._space  # noqa: SLF001
    handles = [shape for shape in map(handle_of, shapes) if lib.cpSpaceContainsShape(own, shape)]
    for change in (lib.cpSpaceRemoveShape, lib.cpSpaceAddShape):
        for handle in handles:
            change(own, handle)


def filter_contacts(
    space: pymunk.Space, collision_type: int, meets: Callable[[Handle, Handle], bool]
) -> object:
    """Let shapes of a type collide only with dynamic bodies, and only if `meets` allows it.

    `meets` gets the shape's body and the other shape, as they begin to touch. Keep the result for
    as long as the space is stepped.
    """
    type_of, dynamic = lib.cpBodyGetType, lib.CP_BODY_TYPE_DYNAMIC

    def begin(arbiter: Any, _space: object, _data: object) -> bool:
        if arbiter.swapped:
            return meets(arbiter.body_b, arbiter.a) and type_of(arbiter.body_a) == dynamic
        return meets(arbiter.body_a, arbiter.b) and type_of(arbiter.body_b) == dynamic

    handler = space.add_wildcard_collision_handler(collision_type)
    handler._handler.beginFunc = callback = ffi.callback("cpCollisionBeginFunc", begin)  # noqa: SLF001
    return callback
