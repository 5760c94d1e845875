"""Fair queuing of one socket's messages, so that each connection gets only its share of a tick."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import zmq

from shieldwall._base.errors import Rejections
from shieldwall._net.address import Socket
from shieldwall._protocol.timing import TICK_RATE

MAX_PER_TICK = 64  # messages from one connection
MAX_WAIT_TICKS = TICK_RATE // 4
_READ_AT_ONCE, _BYTES_AT_ONCE = 32, 256 * 1024
_WHEN_BEHIND = 1 / 3  # the share of the budget that applies while the server is behind
_SKIP_AT_ONCE = 512  # parts
_MAX_PARTS = 4
_MAX_WAITING = 512  # messages of one connection
_MAX_WAITING_BYTES = 1024 * 1024


@dataclass(frozen=True, slots=True)
class QueuedMessage:
    data: bytes
    envelope: list[bytes]
    size: int  # bytes, with the envelope
    tick: int  # when it arrived


@dataclass(eq=False)
class Sender:
    connection: int
    address: str
    credit: float  # seconds of work left in this tick; a negative credit carries over
    waiting: deque[QueuedMessage] = field(default_factory=deque)
    size: int = 0  # bytes waiting

    def pop(self) -> QueuedMessage:
        self.size -= self.waiting[0].size
        return self.waiting.popleft()


@dataclass(frozen=True)
class Budget:
    """The seconds of work that messages may cause in one tick."""

    each: float  # for one connection
    busy: float  # shared by all connections that have a backlog


class FairQueue:
    """A queue for each connection, served by deficit round robin on the CPU time used."""

    def __init__(
        self, socket: Socket, kind: str, max_bytes: int, budget: Budget, rejections: Rejections
    ) -> None:
        self.socket = socket
        self._kind, self._max_bytes, self._rejections = kind, max_bytes, rejections
        self._budget, self._share = budget, budget.each
        self._senders: dict[tuple[int, str], Sender] = {}
        self._ready: dict[Sender, None] = {}  # an ordered set: the senders to serve next
        self._skipping = False  # whether the rest of a message with too many parts is still unread
        self._tick = 0

    def read(self) -> bool:
        """Queue a few messages without decoding them. Return whether more may be waiting."""
        size = 0
        try:
            for _ in range(_READ_AT_ONCE):
                if self._skipping:
                    self._skip()
                    break
                parts = [self.socket.recv(zmq.NOBLOCK, copy=False)]
                while parts[-1].more and len(parts) < _MAX_PARTS:
                    parts.append(self.socket.recv(zmq.NOBLOCK, copy=False))
                self._enqueue(parts)
                if (size := size + len(parts[-1])) > _BYTES_AT_ONCE:
                    break
        except zmq.Again:
            return False
        return True

    def messages(self) -> Iterator[tuple[Sender, QueuedMessage]]:
        """Yield a message of each sender with credit in turn. The caller must `charge` for it."""
        while self._ready:
            sender = next(iter(self._ready))
            del self._ready[sender]
            if sender.waiting and sender.credit > 0:
                self._ready[sender] = None
                yield sender, sender.pop()

    def charge(self, sender: Sender, seconds: float) -> None:
        sender.credit -= max(seconds, self._budget.each / MAX_PER_TICK)

    def begin_tick(self, behind: bool = False) -> None:
        """Give each sender new credit, and drop messages that have waited too long."""
        self._tick += 1
        busy = sum(bool(s.waiting) or s.credit < 0 for s in self._senders.values())
        self._share = min(self._budget.each, self._budget.busy / max(busy, 1))
        self._share *= _WHEN_BEHIND if behind and busy else 1
        for key, sender in list(self._senders.items()):
            sender.credit = min(sender.credit, 0) + self._share
            while sender.waiting and sender.waiting[0].tick < self._tick - MAX_WAIT_TICKS:
                self._drop_oldest(sender)
            if sender.waiting:
                self._ready[sender] = None
            elif sender.credit >= self._share:
                del self._senders[key]

    def _skip(self) -> None:
        for _ in range(_SKIP_AT_ONCE):
            if not self.socket.recv(zmq.NOBLOCK, copy=False).more:
                self._skipping = False
                return

    def _enqueue(self, parts: list[zmq.Frame]) -> None:
        last = parts[-1]
        if last.more:
            self._skipping = True
            self._rejections.add(self._kind, f"it has over {_MAX_PARTS} parts")
            return
        if (size := sum(map(len, parts))) > self._max_bytes:
            self._rejections.add(self._kind, f"{size} bytes is over the limit of {self._max_bytes}")
            return
        key = _origin(last)
        if (sender := self._senders.get(key)) is None:
            sender = self._senders[key] = Sender(*key, self._share)
        *envelope, data = (part.bytes for part in parts)
        sender.waiting.append(QueuedMessage(data, envelope, size, self._tick))
        sender.size += size
        while len(sender.waiting) > _MAX_WAITING or sender.size > _MAX_WAITING_BYTES:
            self._drop_oldest(sender)
        self._ready[sender] = None

    def _drop_oldest(self, sender: Sender) -> None:
        sender.pop()
        self._rejections.add(self._kind, f"{sender.address} sends more than its share")


def _origin(part: zmq.Frame) -> tuple[int, str]:
    """Return the connection's descriptor and the peer's address. A peer cannot forge them."""
    try:
        descriptor, address = part.get(zmq.SRCFD), part.get("Peer-Address")
    except zmq.ZMQError:  # the peer was gone before ZeroMQ could ask its address
        return -1, "a peer"
    return int(descriptor), str(address).removeprefix("::ffff:")
