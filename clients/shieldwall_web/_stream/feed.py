"""The gateway's one connection to its table, and the messages that all browsers share."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from typing import Any

from cachetools import LRUCache

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._client.spectator import Spectator
from shieldwall._net.address import Address
from shieldwall._net.handshake import Rejected
from shieldwall._protocol.looks import Look, Picture
from shieldwall._protocol.snapshot import Snapshot, for_spectators
from shieldwall_web._stream.messages import drawable, pack_message, snapshot_message

# Seconds
_IDLE_WAIT, _BUSY_WAIT = 0.05, 0.002  # for a snapshot; the latter while an answer is expected too
_HOLD, _HOLD_NEW_RUN = 0.006, 0.3  # for which a snapshot waits for its looks
_ASSET_TIMEOUT, _ASSET_POLL = 8.0, 0.02
_BATCH_BYTES = 128 * 1024  # of looks in one message, before compression
_CACHE_BYTES = 32 * 1024 * 1024


class Edition:
    """A snapshot, with what browsers need of it. Each message is made when it is first needed."""

    def __init__(self, snapshot: Snapshot, looks: dict[int, Look], last: "Edition | None") -> None:
        self.snapshot, self.looks = snapshot, looks
        named = frozenset(snapshot.entities.looks.tolist()) - {0}
        # The same object while nothing changes, so that each browser can tell that at no cost
        self.named: frozenset[int] = last.named if last and last.named == named else named

    @cached_property
    def for_players(self) -> bytes:
        return snapshot_message(self.snapshot)

    @cached_property
    def for_watchers(self) -> bytes:
        return snapshot_message(for_spectators(self.snapshot))


class Feed:
    """Keeps the table's newest snapshot. All of it runs in the event loop, except the waiting."""

    def __init__(self, table: Address) -> None:
        self._client = Spectator(table)
        self.newest: Edition | None = None
        self._batches = LRUCache[Any, tuple[list[int], bytes]](
            _CACHE_BYTES, lambda batch: len(batch[1]) + 100 * len(batch[0])
        )
        self._named_assets = LRUCache[str, None](65536)  # others would only fill the downloads

    @property
    def is_up(self) -> bool:
        return self._client.is_up(monotonic())

    @property
    def is_keyed(self) -> bool:
        """Whether the table lets the gateway watch only because it has a key."""
        return self._client.receiver.connection.keyed

    async def run(self, on_snapshot: Callable[[], None]) -> None:
        """Receive for ever. Raise `Rejected` if the table refuses the gateway from the start."""
        with closing(self._client), ThreadPoolExecutor(1) as waiter:
            await self._receive(waiter, on_snapshot)

    async def _receive(self, waiter: Executor, on_snapshot: Callable[[], None]) -> None:
        client, held, due = self._client, None, 0.0
        while True:
            is_busy = client.assets.is_busy or not client.has_every_look
            seconds = _BUSY_WAIT if is_busy and self.is_up else _IDLE_WAIT
            await asyncio.get_running_loop().run_in_executor(waiter, client.wait, seconds)
            if snapshot := client.poll(now := monotonic(), wall_clock()):
                is_new_run = not self.newest or self.newest.snapshot.run != snapshot.run
                due = due if held else now + (_HOLD_NEW_RUN if is_new_run else _HOLD)
                held = snapshot
            elif client.watch_rejection and not self.newest:
                raise Rejected(client.watch_rejection)
            if held and (client.has_every_look or now >= due):
                self._note_assets(held.live.values(), (sound.sound for sound in held.sounds))
                self.newest, held = Edition(held, client.looks, self.newest), None
                on_snapshot()

    def looks_message(self, edition: Edition, wanted: frozenset[int]) -> tuple[list[int], bytes]:
        """Return a message with as many of the wanted looks as fit, and the ids of those."""
        if batch := self._batches.get(key := (edition.snapshot.run, wanted)):
            return batch
        rows, size = {}, 0
        for number in sorted(wanted):
            rows[number] = fields = drawable(edition.looks[number])
            if (size := size + _size_of(fields)) > _BATCH_BYTES:
                break
        self._note_assets((edition.looks[number] for number in rows), ())
        message = pack_message("looks", run=str(edition.snapshot.run), looks=list(rows.items()))
        self._batches[key] = batch = list(rows), message
        return batch

    async def asset(self, name: str) -> bytes | None:
        """Return an asset that a browser was told of, or None if the table does not give it."""
        if name.partition("@")[0] not in self._named_assets:
            return None
        deadline = monotonic() + _ASSET_TIMEOUT
        while (data := self._client.assets.get(name)) is None and monotonic() < deadline:
            await asyncio.sleep(_ASSET_POLL)
        return data

    def _note_assets(self, looks: Iterable[Look], sounds: Iterable[str]) -> None:
        pictures = (p.asset for look in looks for p in look.parts if isinstance(p, Picture))
        self._named_assets.update(dict.fromkeys((*pictures, *sounds)))


def _size_of(look: dict[str, Any]) -> int:
    """Estimate the bytes of a look's fields."""
    return sum(
        100 + len(part.get("points", b"")) + sum(map(len, part.get("outlines", ())))
        for part in look["parts"]
    )
