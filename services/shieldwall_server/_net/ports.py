"""The server's ends of the four sockets: on loopback, and again for other machines."""

import select
import time
from contextlib import nullcontext

import zmq

from shieldwall._base.clock import sleep_until
from shieldwall._base.errors import Rejections, UserError
from shieldwall._config.network_config import NetworkConfig
from shieldwall._net.address import LOOPBACK, Port, Socket
from shieldwall._net.keys import Key
from shieldwall._protocol.frame import Frame
from shieldwall_server._net.endpoints import Endpoint, plan_endpoints
from shieldwall_server._net.fanout import Fanout, courteous_threads, inproc_pair
from shieldwall_server._net.frame_receiver import FrameReceiver
from shieldwall_server._net.listener import Listener
from shieldwall_server._net.request_router import Handlers, RequestRouter

_OVERTIME = 0.002  # seconds for which a server that is behind still listens
_PAUSE = 0.001  # the rest between two helpings of a flood
# A sleep shorter than this can lose the core for a whole time slice, so the tick begins early.
_TOO_SHORT = 0.001
_SPECTATORS = "spectators"


def _group(door: Endpoint) -> str:
    """The doors of a group share a gate."""
    return "local" if door.host == LOOPBACK else "players" if door.port.plays else _SPECTATORS


def shared_ports(network: NetworkConfig) -> dict[Port, Key | None]:
    """Those that `--share` opens, each with the key that it asks for."""
    key = network.stored_key()
    if network.watching_needs_key and key is None:
        raise UserError(
            f"watching_needs_key is set, and there is no key at {network.key_path}; "
            "make one with `shieldwall key`"
        )
    watching = key.for_watching() if key and network.watching_needs_key else None
    playing = [Port.FRAMES, Port.CONTROL] if key and key.role == "play" else []
    return {**dict.fromkeys(playing, key), Port.SNAPSHOTS: watching, Port.QUERIES: watching}


class Ports:
    def __init__(
        self,
        base: int,
        share: str | None,
        network: NetworkConfig,
        handlers: dict[tuple[Port, bool], Handlers],
        rejections: Rejections,
    ) -> None:
        """`handlers` are by port, and by whether the peer is on another machine."""
        self._rejections = rejections
        self._gates: dict[str, Listener] = {}
        self._intakes: list[FrameReceiver] = []
        self._desks: list[RequestRouter] = []
        self._publishers: list[Socket] = []
        self._fanout: Fanout | None = None
        keys = shared_ports(network) if share else {}
        self.doors = plan_endpoints(base, list(Port), share, keys, "--port")
        try:
            for door in self.doors:
                with courteous_threads() if _group(door) == _SPECTATORS else nullcontext():
                    self._open(door, handlers)
        except UserError:
            self.close()
            raise
        self._readers = {s: read for g in self._gates.values() for s, read in g.readers.items()}
        self._poller = zmq.Poller()
        for socket in self._readers:
            self._poller.register(socket, zmq.POLLIN)
        self._descriptors = [socket.fileno() for socket in self._readers]

    def _open(self, door: Endpoint, handlers: dict[tuple[Port, bool], Handlers]) -> None:
        remote, group = door.host != LOOPBACK, _group(door)
        if (gate := self._gates.get(group)) is None:
            gate = self._gates[group] = Listener(self._rejections)
        if door.port is Port.FRAMES:
            self._intakes.append(FrameReceiver(gate, remote, self._rejections))
            socket = self._intakes[-1].inbox.socket
        elif door.port is Port.SNAPSHOTS:
            socket = gate.new_socket(zmq.PUB, 1024, queue=2)
        else:
            self._desks.append(RequestRouter(gate, handlers[door.port, remote], self._rejections))
            socket = self._desks[-1].inbox.socket
        gate.listen(socket, door)
        if door.port is Port.SNAPSHOTS and remote:  # the tick sends once, however many watch
            feed, source = gate.adopt(inproc_pair(gate.context, zmq.PUB, zmq.SUB))
            self._fanout = Fanout(gate.context, source, socket)
            self._publishers.append(feed)
        elif door.port is Port.SNAPSHOTS:
            self._publishers.append(socket)

    def close(self) -> None:
        if self._fanout:
            self._fanout.close()
        # The watching ports go first, or a player would take us for a table that only shows.
        for gate in reversed(self._gates.values()):
            gate.close()

    @property
    def displays(self) -> list[str]:
        return [peer for gate in self._gates.values() for peer in gate.peers(Port.SNAPSHOTS)]

    def gather(self, deadline: float) -> list[Frame]:
        """Decode frames and answer requests until `deadline`, so that the tick itself is short."""
        self._begin_tick(behind=time.monotonic() > deadline)
        frames: list[Frame] = []
        overtime, least = time.monotonic() + _OVERTIME, _PAUSE
        while True:
            backlog = sum(self._readers[socket]() for socket, _ in self._poller.poll(0))
            for intake in self._intakes:
                frames += intake.frames()
            for desk in self._desks:
                # However far behind we are, each desk has a moment in the first round.
                desk.answer(until=max(deadline - _PAUSE, time.monotonic() + least))
            now, least = time.monotonic(), 0.0
            if backlog:
                if now >= max(deadline, overtime):
                    return frames
                sleep_until(min(deadline, now + _PAUSE))
            elif deadline - now < _TOO_SHORT or not self._wait_for_messages(deadline):
                return frames

    def _wait_for_messages(self, deadline: float) -> bool:
        """False if none came. ZeroMQ's own poll would wait only whole milliseconds.

        Its descriptors tell only of what came since the last poll.
        """
        return bool(
            self._poller.poll(0)
            or select.select(self._descriptors, [], [], max(deadline - time.monotonic(), 0))[0]
        )

    def shed_crowds(self) -> list[Frame]:
        return [frame for intake in self._intakes for frame in intake.shed_crowds()]

    def publish(self, snapshot: bytes) -> None:
        for publisher in self._publishers:
            publisher.send(snapshot)

    def _begin_tick(self, behind: bool) -> None:
        for intake in self._intakes:
            intake.begin_tick(behind)
        for desk in self._desks:
            desk.inbox.begin_tick(behind)
        if gate := self._gates.get(_SPECTATORS):
            gate.audit()
