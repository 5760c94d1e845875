"""Answers a relay's spectators from a cache, so that the table is asked for each thing once."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._net.address import Address
from shieldwall._net.asset_fetcher import AssetFetcher
from shieldwall._net.sockets import RequestClient
from shieldwall._protocol import wire
from shieldwall._protocol.assets import chunk_answer, read_request
from shieldwall_server._net.look_cache import MAX_LOOKS, LookCache, requested_look_ids
from shieldwall_server._net.metrics import traffic_status
from shieldwall_server._net.request_router import ClientMessage

_LOOK_CACHE_BYTES = 64 * 1024 * 1024
_RETRY_AFTER, _TIMEOUT, _RECONNECT_AFTER = 0.4, 2.0, 4.0  # seconds without an answer from the table
_STATUS_AGE = 0.1  # seconds for which the table's status is reused
_MAX_WAITING, _MAX_WAITING_EACH = 2048, 16  # requests


@dataclass(frozen=True)
class _PendingRequest:
    request: ClientMessage
    since: float
    run: int = 0
    ids: list[int] | None = None  # None asks for the status


class RelayCache:
    """The table's looks, assets and status, and the spectators' requests that wait for them."""

    def __init__(
        self, table: Address, displays: Callable[[], list[str]], rejections: Rejections
    ) -> None:
        self._table, self._displays, self._rejections = table, displays, rejections
        self.client = RequestClient(table)
        self._looks, self._controls = LookCache(_LOOK_CACHE_BYTES), list[object]()
        self._assets = AssetFetcher()
        self._status: tuple[float, wire.Fields] = -math.inf, {}
        # When each (run, look id) was last requested from the table. The key None is the status.
        self._asked: dict[tuple[int, int] | None, float] = {}
        self._unanswered_since = math.inf
        self.pending: deque[_PendingRequest] = deque(maxlen=_MAX_WAITING)

    @property
    def is_waiting(self) -> bool:
        """Whether an answer from the table is expected."""
        return bool(self.pending) or self._assets.is_busy

    def on_asset(self, request: ClientMessage) -> bytes:
        asset, offset = read_request(request.fields)
        return chunk_answer(asset, offset, self._assets.get(asset))

    def on_status(self, request: ClientMessage) -> bytes | None:
        now = monotonic()
        if now - self._status[0] < _STATUS_AGE:
            return self._status_answer()
        self._defer(_PendingRequest(request, now))
        if now - self._asked.get(None, -math.inf) > _RETRY_AFTER:
            self._asked[None] = now
            self._ask("status", {})
        return None

    def _status_answer(self) -> bytes:
        status = self._status[1]
        ours = traffic_status(self._displays(), self._rejections)
        relays = status["relays"][-15:] if isinstance(status.get("relays"), list) else []
        return wire.pack(
            "status", {**status, "relays": [*relays, {**ours, "looks": len(self._looks.rows)}]}
        )

    def on_looks(self, request: ClientMessage) -> bytes | None:
        run = wire.integer(request.fields.get("run"), "run")
        ids = requested_look_ids(request.fields)
        if self._has_looks(run, ids):
            return self._looks.answer(ids, self._controls)
        self._defer(_PendingRequest(request, now := monotonic(), run, ids))
        missing = [n for n in ids if now - self._asked.get((run, n), -math.inf) > _RETRY_AFTER]
        if (missing or not ids) and len(self._asked) < 64 * MAX_LOOKS:
            self._asked |= {(run, number): now for number in missing}
            self._ask("looks", {"run": run, "ids": missing})
        return None

    def _has_looks(self, run: int, ids: list[int]) -> bool:
        return run == self._looks.run and (not ids or any(n in self._looks.rows for n in ids))

    def _defer(self, new: _PendingRequest) -> None:
        """Queue a request until the table answers. One spectator may not fill the queue."""
        count = sum(old.request.connection == new.request.connection for old in self.pending)
        if count >= _MAX_WAITING_EACH:
            raise BadMessage(f"{count} of your requests are waiting for the table already")
        self.pending.append(new)

    def read_answers(self) -> None:
        now = monotonic()
        self._assets.request(self._ask, now)
        try:
            if answer := self.client.receive():
                self._store(answer, now)
        except BadMessage as error:
            answer = None
            self._rejections.add("look", error)
            self._expire(math.inf, f"the relay cannot understand its table: {error}")
        if answer:
            self._asked.clear()  # an answer may hold only some of what was asked
            self.pending = deque((w for w in self.pending if not self._reply(w)), _MAX_WAITING)
            self._unanswered_since = math.inf
        elif now - self._unanswered_since > _RECONNECT_AFTER:
            self._unanswered_since = math.inf
            self._asked.clear()
            self.client.connection.renew()
        self._expire(now - _TIMEOUT, f"the relay is up, and its table at {self._table} is silent")

    def _store(self, answer: wire.Fields, now: float) -> None:
        if answer.get("type") == "status":
            self._status = now, answer
        elif answer.get("type") == "asset":
            self._assets.store(answer)
        elif answer.get("type") == "looks":
            self._looks.set_run(wire.integer(answer.get("run"), "run"))
            self._controls = wire.items(answer.get("controls", []), "controls", 32)
            for row in wire.items(answer.get("looks"), "looks", 4096):
                number, look = wire.items(row, "a look", 2, 2)
                self._looks.put(wire.integer(number, "a look's id"), look)

    def _reply(self, entry: _PendingRequest) -> bool:
        """Answer a waiting request if the cache now can, and return whether it could."""
        ids = entry.ids
        if ids is None and self._status[0] >= entry.since:
            entry.request.reply(self._status_answer())
        elif ids is not None and self._has_looks(entry.run, ids):
            entry.request.reply(self._looks.answer(ids, self._controls))
        else:
            return False
        return True

    def _expire(self, before: float, reason: str) -> None:
        while self.pending and self.pending[0].since < before:
            entry = self.pending.popleft()
            if entry.ids is None or self._looks.run is None:
                entry.request.reply(wire.pack("error", {"reason": reason}))
            else:
                entry.request.reply(self._looks.answer([], self._controls))

    def _ask(self, kind: str, fields: wire.Fields) -> None:
        self._unanswered_since = min(self._unanswered_since, monotonic())
        self.client.send(kind, fields)
