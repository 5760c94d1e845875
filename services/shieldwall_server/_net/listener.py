"""Listening at doors, and checking keys."""

from collections.abc import Callable

import zmq
from zmq.utils import z85

from shieldwall._base.errors import Rejections
from shieldwall._net.address import LOOPBACK, Context, Port, Socket, new_socket
from shieldwall._net.handshake import HANDSHAKE_FAILED
from shieldwall_server._net.connections import Connections, allow_descriptors
from shieldwall_server._net.endpoints import Endpoint, listener_at

_OPEN = b"open"  # the ZAP domain of a door without a key

Readers = dict[Socket, Callable[[], bool]]  # each returns whether it has left messages waiting


class Listener:
    """Sockets with a network thread of their own, which a flood at another gate leaves free."""

    def __init__(self, rejections: Rejections, port_flag: str = "--port") -> None:
        self._rejections, self._port_flag = rejections, port_flag
        self.context: Context = zmq.Context()
        self._sockets: list[Socket] = []
        self._watched: dict[Socket, Connections] = {}
        self._proofs = {_OPEN: [b"NULL"]}  # the mechanism and public key that each domain admits
        allow_descriptors()
        # Without an authenticator, CURVE admits anyone who knows the server's public key.
        self._authenticator = self.new_socket(zmq.REP, 4096, queue=0)
        self._authenticator.bind("inproc://zeromq.zap.01")
        self.readers: Readers = {self._authenticator: self._authenticate}

    def close(self) -> None:
        for watched, connections in self._watched.items():
            watched.disable_monitor()  # or the network thread waits for ever to report an event
            connections.close()
        for each in reversed(self._sockets):
            each.close(0)
        self.context.term()

    def new_socket(self, kind: int, max_bytes: int, queue: int) -> Socket:
        self._sockets.append(new_socket(kind, max_bytes, queue, self.context))
        return self._sockets[-1]

    def adopt(self, pair: tuple[Socket, Socket]) -> tuple[Socket, Socket]:
        """To be closed with the rest."""
        self._sockets += pair
        return pair

    def listen(self, target: Socket, door: Endpoint) -> None:
        """A socket may listen at several doors, those without a key first."""
        if target not in self._watched:
            self._watch(target, door)
        self._watched[target].door = door
        target.zap_domain = domain = door.port.name.encode() if door.key else _OPEN
        if door.key:
            self._proofs[domain] = [b"CURVE", z85.decode(door.key.pair("guest")[0])]
            target.curve_server, target.curve_secretkey = True, door.key.pair("table")[1]
        if door.host != LOOPBACK:  # let go of machines that have vanished
            target.handshake_ivl, target.tcp_maxrt = 10_000, 60_000
            target.tcp_keepalive, target.tcp_keepalive_idle = 1, 10
            target.tcp_keepalive_intvl, target.tcp_keepalive_cnt = 5, 4
        target.ipv6 = ":" in door.host
        target.use_fd = listener_at(door, self._port_flag).detach()
        target.bind(f"tcp://*:{door.number}")  # only a name: the descriptor is bound already

    def peers(self, port: Port) -> list[str]:
        """An address for each connection."""
        return [a for c in self._watched.values() if c.door.port is port for a in c.addresses]

    def audit(self) -> None:
        for connections in self._watched.values():
            connections.audit()

    def _watch(self, target: Socket, door: Endpoint) -> None:
        name = f"inproc://events-{door.port.name}"
        target.monitor(name, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED | HANDSHAKE_FAILED)
        events = self.new_socket(zmq.PAIR, -1, queue=0)  # a full queue would block the network
        events.connect(name)
        self._watched[target] = connections = Connections(events, door, self._rejections)
        self.readers[events] = connections.take_events

    def _authenticate(self) -> bool:
        """ZeroMQ's authentication protocol, ZAP (RFC 27).

        Open doors ask too, so that no peer can send anything before we know of its connection.
        """
        version, request, domain, _, _, *proof = self._authenticator.recv_multipart()
        for connections in self._watched.values():
            connections.take_events()
        known = proof == self._proofs.get(domain)
        verdict = [b"200", b"OK"] if known else [b"400", b"not the table's key"]
        self._authenticator.send_multipart([version, request, *verdict, b"", b""])
        return False
