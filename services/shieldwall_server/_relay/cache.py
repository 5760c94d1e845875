"""A relay's answers to its spectators. It asks its table for each thing once."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._net.address import Address
from shieldwall._net.sockets import RequestClient
from shieldwall._protocol import wire
from shieldwall_server._net.look_cache import MAX_LOOKS, LookCache, wanted_looks
from shieldwall_server._net.metrics import traffic_facts
from shieldwall_server._net.request_router import ClientMessage

_SHELF_BYTES = 64 * 1024 * 1024
_ASK_AGAIN = 0.4  # seconds
_STATUS_AGE = 0.1
_GIVE_UP = 2.0
_RENEW_AFTER = 4.0
_MAX_WAITING, _MAX_WAITING_EACH = 2048, 16  # requests


@dataclass(frozen=True)
class _Waiting:
    request: ClientMessage
    since: float
    run: int = 0
    ids: list[int] | None = None  # None asks for the status


class Cache:
    def __init__(
        self, table: Address, displays: Callable[[], list[str]], rejections: Rejections
    ) -> None:
        self._table, self._displays, self._rejections = table, displays, rejections
        self._asker = RequestClient(table)
        self._shelf, self._controls = LookCache(_SHELF_BYTES), list[object]()
        self._status: tuple[float, wire.Fields] = -math.inf, {}
        self._asked: dict[tuple[int, int] | None, float] = {}  # by run and look, or for the status
        self._unanswered = math.inf  # since when
        self._waiting: deque[_Waiting] = deque(maxlen=_MAX_WAITING)

    def close(self) -> None:
        self._asker.close()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def keyed(self) -> bool:
        return self._asker.line.keyed

    def forget_spectators(self) -> None:
        self._waiting.clear()

    def on_status(self, request: ClientMessage) -> bytes | None:
        now = time.monotonic()
        if now - self._status[0] < _STATUS_AGE:
            return self._status_answer()
        self._hold(_Waiting(request, now))
        if now - self._asked.get(None, -math.inf) > _ASK_AGAIN:
            self._asked[None] = now
            self._ask("status", {})
        return None

    def _status_answer(self) -> bytes:
        facts = self._status[1]
        ours = traffic_facts(self._displays(), self._rejections)
        relays = facts["relays"][-15:] if isinstance(facts.get("relays"), list) else []
        return wire.pack(
            "status", {**facts, "relays": [*relays, {**ours, "looks": len(self._shelf)}]}
        )

    def on_looks(self, request: ClientMessage) -> bytes | None:
        run, ids = wire.integer(request.fields.get("run"), "run"), wanted_looks(request.fields)
        now, current = time.monotonic(), run == self._shelf.run
        if current and (not ids or any(number in self._shelf for number in ids)):
            return self._shelf.answer(ids, self._controls)
        self._hold(_Waiting(request, now, run, ids))
        fresh = [n for n in ids if now - self._asked.get((run, n), -math.inf) > _ASK_AGAIN]
        if (fresh or not ids) and len(self._asked) < 64 * MAX_LOOKS:
            self._asked |= {(run, number): now for number in fresh}
            self._ask("looks", {"run": run, "ids": fresh})
        return None

    def _hold(self, new: _Waiting) -> None:
        """All spectators share our one line to the table, and no one of them may fill it."""
        held = sum(old.request.connection == new.request.connection for old in self._waiting)
        if held >= _MAX_WAITING_EACH:
            raise BadMessage(f"{held} of your requests are waiting for the table already")
        self._waiting.append(new)

    def take_answers(self) -> None:
        now = time.monotonic()
        try:
            if answer := self._asker.receive():
                self._keep(answer, now)
        except BadMessage as error:
            answer = None
            self._rejections.add("look", error)
            self._give_up(math.inf, f"the relay cannot understand its table: {error}")
        if answer:
            self._asked.clear()  # an answer may hold only some of what was asked
            self._waiting = deque((w for w in self._waiting if not self._reply(w)), _MAX_WAITING)
            self._unanswered = math.inf
        elif now - self._unanswered > _RENEW_AFTER:
            self._unanswered = math.inf
            self._asked.clear()
            self._asker.line.renew()
        self._give_up(now - _GIVE_UP, f"the relay is up, and its table at {self._table} is silent")

    def _keep(self, answer: wire.Fields, now: float) -> None:
        if answer.get("type") == "status":
            self._status = now, answer
        elif answer.get("type") == "looks":
            self._shelf.turn_to(wire.integer(answer.get("run"), "run"))
            self._controls = wire.items(answer.get("controls", []), "controls", 32)
            for row in wire.items(answer.get("looks"), "looks", 4096):
                number, look = wire.items(row, "a look", 2, 2)
                self._shelf.put(wire.integer(number, "a look's id"), look)

    def _reply(self, waiting: _Waiting) -> bool:
        ids = waiting.ids
        if ids is None and self._status[0] >= waiting.since:
            waiting.request.reply(self._status_answer())
        elif ids is not None and waiting.run == self._shelf.run:
            if ids and not any(number in self._shelf for number in ids):
                return False
            waiting.request.reply(self._shelf.answer(ids, self._controls))
        else:
            return False
        return True

    def _give_up(self, before: float, reason: str) -> None:
        while self._waiting and self._waiting[0].since < before:
            waiting = self._waiting.popleft()
            if waiting.ids is None or self._shelf.run is None:
                waiting.request.reply(wire.pack("error", {"reason": reason}))
            else:
                waiting.request.reply(self._shelf.answer([], self._controls))

    def _ask(self, kind: str, fields: wire.Fields) -> None:
        self._unanswered = min(self._unanswered, time.monotonic())
        self._asker.send(kind, fields)
