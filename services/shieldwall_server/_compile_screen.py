"""What displays show while a server compiles its loops, before it has a world."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from threading import Event

import numpy as np

from shieldwall._base.clock import TickClock, monotonic
from shieldwall._base.errors import Rejections
from shieldwall._config.schema import Config, NetworkConfig
from shieldwall._net.address import Port
from shieldwall._protocol import wire
from shieldwall._protocol.colours import faded
from shieldwall._protocol.looks import Circle, Look, Text
from shieldwall._protocol.snapshot import Entities, Snapshot, encode_snapshot
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._net.ports import Ports
from shieldwall_server._net.request_router import ClientMessage, Handlers

_COLOUR = (150, 255, 235)
_DOTS = 12


class CompileScreen:
    """Serves a message and a spinner on the table's loopback ports, from `show` until `close`."""

    def __init__(self, base: int, config: Config) -> None:
        self._base, self._size = base, config.size
        self._pool, self._done = ThreadPoolExecutor(1), Event()
        self.is_shown = False

    def show(self) -> None:
        if self.is_shown or self._done.is_set():
            return
        handlers: dict[tuple[Port, bool], Handlers] = {
            (Port.QUERIES, False): {"status": _refuse, "looks": _no_looks},
            (Port.CONTROL, False): {
                "hello": lambda _: wire.pack("hello", {}),
                "command": _refuse,
                "report": _refuse,
            },
        }
        self._pool.submit(
            self._serve, Ports(self._base, None, NetworkConfig(), handlers, Rejections())
        )
        self.is_shown = True

    def close(self) -> None:
        """Free the ports."""
        self._done.set()
        self._pool.shutdown()

    def _serve(self, ports: Ports) -> None:
        clock, ticks = TickClock(TICK_RATE, 1, monotonic()), count(1)
        with closing(ports):
            while not self._done.is_set():
                ports.gather(clock.deadline)
                ports.publish(encode_snapshot(self._snapshot(next(ticks))))
                clock.beat(monotonic())

    def _snapshot(self, tick: int) -> Snapshot:
        width, height = self._size
        scale = min(width / 885, height / 498)
        entities = Entities(
            ids=np.array([1, 2], np.uint32),
            looks=np.zeros(2, np.uint32),
            layers=np.zeros(2, np.int8),
            tints=np.full(2, 0xFFFFFFFF, np.uint32),
            poses=np.array(
                [
                    (width / 2, height * 0.38, tick // 5 * math.tau / _DOTS, scale, scale),
                    (width / 2, height * 0.6, 0, scale, scale),
                ]
            ),
        )
        return Snapshot(0, tick, "compiling", self._size, entities, live={1: _SPINNER, 2: _MESSAGE})


def _refuse(_request: ClientMessage) -> bytes:
    return wire.pack("error", {"reason": "the server is compiling; try again in a minute"})


def _no_looks(_request: ClientMessage) -> bytes:
    return wire.pack("looks", {"run": 0, "looks": [], "controls": []})


_SPINNER = Look(
    *(
        Circle(
            5, (36 * math.cos(angle), 36 * math.sin(angle)), colour=faded(_COLOUR, angle / math.tau)
        )
        for angle in np.linspace(0, math.tau, _DOTS + 1)[1:].tolist()
    )
)
_MESSAGE = Look(
    Text("Getting the table ready", 32, colour=_COLOUR),
    Text("Compiling, as after each install or update", 16, (0, 42), colour=(175, 185, 205)),
)
