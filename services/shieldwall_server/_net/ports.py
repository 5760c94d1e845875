"""The server's ends of the four sockets: on loopback, and again for other machines."""

import math
import select
from contextlib import nullcontext

import zmq

from shieldwall._base.clock import monotonic, sleep_until
from shieldwall._base.errors import Rejections, UserError
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import LOOPBACK, Port, Socket
from shieldwall._net.keys import Key
from shieldwall._protocol.frame import Frame
from shieldwall_server._net.endpoints import Endpoint, plan_endpoints
from shieldwall_server._net.fanout import Fanout, batch_scheduling
from shieldwall_server._net.frame_receiver import FrameReceiver
from shieldwall_server._net.listener import Listener
from shieldwall_server._net.request_router import Handlers, RequestRouter

_OVERTIME = 0.002  # seconds for which a server that is behind still listens
_PAUSE = 0.001  # seconds of sleep between two batches of a flood
# A sleep shorter than this can lose the core for a whole time slice, so the tick begins early.
_TOO_SHORT = 0.001
_SPECTATORS = "spectators"


def _group(endpoint: Endpoint) -> str:
    """Return the name of the endpoint's group. Each group has one `Listener`."""
    remote_group = "players" if endpoint.port.plays else _SPECTATORS
    return "local" if endpoint.host == LOOPBACK else remote_group


def shared_ports(network: NetworkConfig) -> dict[Port, Key | None]:
    """Return the ports that `--share` opens, each with the key that it requires."""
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
        """Bind the ports. `handlers` is keyed by port, and by whether the peer is remote."""
        self._rejections = rejections
        self._listeners: dict[str, Listener] = {}
        self._receivers: list[FrameReceiver] = []
        self._routers: list[RequestRouter] = []
        self._publishers: list[Socket] = []
        self._fanout: Fanout | None = None
        keys = shared_ports(network) if share else {}
        self.endpoints = plan_endpoints(base, list(Port), share, keys, "--port")
        try:
            for endpoint in self.endpoints:
                with batch_scheduling() if _group(endpoint) == _SPECTATORS else nullcontext():
                    self._open(endpoint, handlers)
        except UserError:
            self.close()
            raise
        self._readers = {s: f for each in self._listeners.values() for s, f in each.readers.items()}
        self._poller = zmq.Poller()
        for socket in self._readers:
            self._poller.register(socket, zmq.POLLIN)
        self._descriptors = [socket.fileno() for socket in self._readers]

    def _open(self, endpoint: Endpoint, handlers: dict[tuple[Port, bool], Handlers]) -> None:
        port, remote, group = endpoint.port, endpoint.host != LOOPBACK, _group(endpoint)
        if (listener := self._listeners.get(group)) is None:
            listener = self._listeners[group] = Listener(self._rejections)
        if port is Port.FRAMES:
            self._receivers.append(FrameReceiver(listener, remote, self._rejections))
            socket = self._receivers[-1].socket
        elif port is Port.SNAPSHOTS:
            socket = listener.new_socket(zmq.PUB, 1024, queue=2)
        else:
            self._routers.append(RequestRouter(listener, handlers[port, remote], self._rejections))
            socket = self._routers[-1].socket
        listener.listen(socket, endpoint)
        if port is Port.SNAPSHOTS and remote:  # the tick sends once, however many watch
            feed, source = listener.new_channel()
            self._fanout = Fanout(source, socket)
            self._publishers.append(feed)
        elif port is Port.SNAPSHOTS:
            self._publishers.append(socket)

    def close(self) -> None:
        if self._fanout:
            self._fanout.close()
        # Close the watching ports first, or a player would conclude that playing is not shared.
        for listener in reversed(self._listeners.values()):
            listener.close()

    @property
    def displays(self) -> list[str]:
        return [peer for each in self._listeners.values() for peer in each.peers(Port.SNAPSHOTS)]

    def gather(self, deadline: float, earliest: float = math.inf) -> list[Frame]:
        """Decode frames and answer requests until `deadline`, so that the tick itself is short.

        Once a sensor's frame has come, wait only until `earliest`.
        """
        self._begin_tick(behind=monotonic() > deadline)
        frames: list[Frame] = []
        overtime, minimum = monotonic() + _OVERTIME, _PAUSE
        while True:
            backlog = sum(self._readers[socket]() for socket, _ in self._poller.poll(0))
            for receiver in self._receivers:
                frames += receiver.frames()
            if earliest < deadline and any(frame.required for frame in frames):
                deadline = earliest
            for router in self._routers:
                # Even when the server is behind, each router gets some time in the first round.
                router.answer(until=max(deadline - _PAUSE, monotonic() + minimum))
            now, minimum = monotonic(), 0.0
            if backlog:
                if now >= max(deadline, overtime):
                    return frames
                sleep_until(min(deadline, now + _PAUSE))
            elif deadline - now < _TOO_SHORT or not self._wait_for_messages(deadline):
                return frames

    def _wait_for_messages(self, deadline: float) -> bool:
        """Wait until `deadline` for a message, and return whether one came.

        ZeroMQ's poll waits only whole milliseconds, so `select` does the waiting. The descriptors
        signal only what came since the last poll, so a poll comes first.
        """
        return bool(
            self._poller.poll(0)
            or select.select(self._descriptors, [], [], max(deadline - monotonic(), 0))[0]
        )

    def shed_crowds(self) -> list[Frame]:
        return [frame for receiver in self._receivers for frame in receiver.shed_crowds()]

    def publish(self, snapshot: bytes) -> None:
        for publisher in self._publishers:
            publisher.send(snapshot)

    def _begin_tick(self, behind: bool) -> None:
        for receiver in self._receivers:
            receiver.begin_tick(behind)
        for router in self._routers:
            router.queue.begin_tick(behind)
        if listener := self._listeners.get(_SPECTATORS):
            listener.enforce_quotas()
