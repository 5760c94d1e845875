"""Encodes each look of a run once, however many displays request it."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import msgpack

from shieldwall._protocol import wire

MAX_LOOKS = 256  # in one answer; a display asks again for the rest
_ANSWER_BYTES = 256 * 1024
_NEW_PARTS = 160  # encoded for one answer; the time depends on the parts, not on their bytes


def requested_look_ids(request: wire.Fields) -> list[int]:
    ids = wire.items(request.get("ids"), "ids", 4096)[:MAX_LOOKS]
    return list(dict.fromkeys(wire.integer(n, "a look's id") for n in ids))


class LookCache:
    """An LRU cache of the encoded looks of one run."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity  # bytes
        self.run: int | None = None
        self._rows: OrderedDict[int, bytes] = OrderedDict()
        self._size = 0

    def __contains__(self, number: int) -> bool:
        return number in self._rows

    def __len__(self) -> int:
        return len(self._rows)

    def set_run(self, run: int) -> None:
        if run != self.run:
            self.run, self._rows, self._size = run, OrderedDict(), 0

    def put(self, number: int, look: object) -> None:
        row = msgpack.packb([number, look])
        self._size += len(row) - len(self._rows.pop(number, b""))
        self._rows[number] = row
        while self._size > self._capacity and len(self._rows) > 1:
            self._size -= len(self._rows.popitem(last=False)[1])

    def answer(
        self,
        ids: list[int],
        controls: object,
        fetch: Callable[[list[int]], list[tuple[int, Any]]] = lambda _: [],
    ) -> bytes:
        """Return a "looks" message with as many of `ids` as fit. `fetch` gives missing looks."""
        rows, size, new_parts = [], 0, 0
        for number in ids:
            if number not in self._rows and new_parts < _NEW_PARTS:
                for _, look in fetch([number]):
                    self.put(number, look)
                    new_parts += max(len(look["parts"]), 1)
            if row := self._rows.get(number):
                self._rows.move_to_end(number)
                rows.append(row)
                if (size := size + len(row)) > _ANSWER_BYTES:
                    break
        # The message's last byte is the empty list, and the rows take its place.
        empty = wire.pack("looks", {"run": self.run, "controls": controls, "looks": []})
        return b"".join([empty[:-1], msgpack.Packer().pack_array_header(len(rows)), *rows])
