"""Encodes each look of a run once, however many displays request it."""

from collections.abc import Callable
from typing import Any

import msgpack
from cachetools import LRUCache
from msgspec import Raw
from msgspec.msgpack import encode

from shieldwall._protocol import wire

MAX_LOOKS = 256  # in one answer; a display asks again for the rest
_ANSWER_BYTES = 256 * 1024
_NEW_PARTS = 160  # encoded for one answer; the time depends on the parts and glyphs, not on bytes


def requested_look_ids(request: wire.Fields) -> list[int]:
    ids = wire.items(request.get("ids"), "ids", 4096)[:MAX_LOOKS]
    return list(dict.fromkeys(wire.integer(n, "a look's id") for n in ids))


class LookCache:
    """An LRU cache of the encoded looks of one run."""

    def __init__(self, max_bytes: int) -> None:
        self.run: int | None = None
        # A look that is larger than the whole cache is still kept, as the only one.
        self.rows = LRUCache[int, bytes](max_bytes, lambda row: min(len(row), max_bytes))

    def set_run(self, run: int) -> None:
        if run != self.run:
            self.run, self.rows = run, LRUCache(self.rows.maxsize, self.rows.getsizeof)

    def put(self, number: int, look: object) -> None:
        self.rows[number] = msgpack.packb([number, look])

    def answer(
        self,
        ids: list[int],
        controls: object,
        fetch: Callable[[list[int]], list[tuple[int, Any]]] = lambda _: [],
    ) -> bytes:
        """Return a "looks" message with as many of `ids` as fit. `fetch` gives missing looks."""
        rows, size, new_parts = [], 0, 0
        for number in ids:
            if number not in self.rows and new_parts < _NEW_PARTS:
                for _, look in fetch([number]):
                    self.put(number, look)
                    new_parts += max(sum(1 + len(p.get("outlines", ())) for p in look["parts"]), 1)
            if row := self.rows.get(number):
                rows.append(Raw(row))
                if (size := size + len(row)) > _ANSWER_BYTES:
                    break
        fields = {"run": self.run, "controls": controls, "looks": rows}
        return encode({"v": wire.VERSION, "type": "looks", **fields})
