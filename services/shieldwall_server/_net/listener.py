"""Binds ZeroMQ sockets to endpoints, and authenticates their peers."""

from collections.abc import Callable

import zmq
from zmq.utils import z85

from shieldwall._base.errors import Rejections
from shieldwall._net.address import LOOPBACK, Context, Port, Socket, new_socket
from shieldwall._net.handshake import HANDSHAKE_FAILED
from shieldwall_server._net.connections import ConnectionMonitor, raise_descriptor_limit
from shieldwall_server._net.endpoints import Endpoint, bind_socket
from shieldwall_server._net.fanout import inproc_pair

_OPEN = b"open"  # the ZAP domain of an endpoint without a key


class Listener:
    """A group of sockets with its own I/O thread, so a flood at another group cannot delay it."""

    def __init__(self, rejections: Rejections, port_flag: str = "--port") -> None:
        self._rejections, self._port_flag = rejections, port_flag
        self.context: Context = zmq.Context()
        self._sockets: list[Socket] = []
        self._monitors: dict[Socket, ConnectionMonitor] = {}
        self._credentials = {_OPEN: [b"NULL"]}  # by ZAP domain: the mechanism and the public key
        raise_descriptor_limit()
        # Without an authenticator, CURVE admits anyone who knows the server's public key.
        self._authenticator = self.new_socket(zmq.REP, 4096, queue=0)
        self._authenticator.bind("inproc://zeromq.zap.01")
        # The function that reads each socket. It returns whether more messages may be waiting.
        self.readers: dict[Socket, Callable[[], bool]] = {self._authenticator: self._authenticate}

    def close(self) -> None:
        for target, monitor in self._monitors.items():
            target.disable_monitor()  # or the I/O thread waits for ever to report an event
            monitor.close()
        for each in reversed(self._sockets):
            each.close(0)
        self.context.term()

    def new_socket(self, kind: int, max_bytes: int, queue: int) -> Socket:
        self._sockets.append(new_socket(kind, max_bytes, queue, self.context))
        return self._sockets[-1]

    def new_channel(self) -> tuple[Socket, Socket]:
        """Return a PUB socket and a SUB socket that are connected within this process."""
        pair = inproc_pair(self.context, zmq.PUB, zmq.SUB)
        self._sockets += pair
        return pair

    def listen(self, target: Socket, endpoint: Endpoint) -> None:
        """Bind a socket to an endpoint. Of several endpoints, bind those without a key first."""
        if target not in self._monitors:
            self._monitor(target, endpoint)
        self._monitors[target].endpoint = endpoint
        target.zap_domain = domain = endpoint.port.name.encode() if endpoint.key else _OPEN
        if endpoint.key:
            self._credentials[domain] = [b"CURVE", z85.decode(endpoint.key.pair("guest")[0])]
            target.curve_server, target.curve_secretkey = True, endpoint.key.pair("table")[1]
        if endpoint.host != LOOPBACK:  # time out connections to machines that have vanished
            target.handshake_ivl, target.tcp_maxrt = 10_000, 60_000
            target.tcp_keepalive, target.tcp_keepalive_idle = 1, 10
            target.tcp_keepalive_intvl, target.tcp_keepalive_cnt = 5, 4
        target.ipv6 = ":" in endpoint.host
        target.use_fd = bind_socket(endpoint, self._port_flag).detach()
        target.bind(f"tcp://*:{endpoint.number}")  # only a name: the descriptor is bound already

    def peers(self, port: Port) -> list[str]:
        """Return the peer's address for each connection to a port."""
        return [a for c in self._monitors.values() if c.endpoint.port is port for a in c.addresses]

    def enforce_quotas(self) -> None:
        for monitor in self._monitors.values():
            monitor.enforce_quotas()

    def _monitor(self, target: Socket, endpoint: Endpoint) -> None:
        name = f"inproc://events-{endpoint.port.name}"
        target.monitor(name, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED | HANDSHAKE_FAILED)
        events = self.new_socket(zmq.PAIR, -1, queue=0)  # a full queue would block the I/O thread
        events.connect(name)
        self._monitors[target] = monitor = ConnectionMonitor(events, endpoint, self._rejections)
        self.readers[events] = monitor.read_events

    def _authenticate(self) -> bool:
        """Answer one request of ZeroMQ's authentication protocol, ZAP (RFC 27).

        Endpoints without a key use it too, so a connection is known before it can send anything.
        """
        version, request, domain, _, _, *credentials = self._authenticator.recv_multipart()
        for monitor in self._monitors.values():
            monitor.read_events()
        known = credentials == self._credentials.get(domain)
        status = [b"200", b"OK"] if known else [b"400", b"not the table's key"]
        self._authenticator.send_multipart([version, request, *status, b"", b""])
        return False
