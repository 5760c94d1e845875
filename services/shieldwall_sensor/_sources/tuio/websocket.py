"""Receives TUIO from a tracker's WebSocket server, where each message is one OSC packet."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from shieldwall._config.schema import TuioConfig
from shieldwall_sensor._sources.tuio.listener import TuioListener
from shieldwall_sensor._sources.tuio.osc import MAX_PACKET_BYTES
from shieldwall_sensor._sources.tuio.receiver import Peer, TuioReceiver

SCHEME = "ws://"
_OPEN_TIMEOUT, _CLOSE_TIMEOUT = 0.5, 0.1  # seconds; no reading is sent meanwhile
_TOO_BIG = 1009  # WebSocket's close code


class TuioWebSocket(TuioListener):
    _scheme = SCHEME

    def __init__(self, address: str, config: TuioConfig) -> None:
        super().__init__(address, config)
        self._uri, self._stack = address, ExitStack()
        self._link: ClientConnection | None = None

    def close(self) -> None:
        self._stack.close()
        super().close()

    def _packets(self, receiver: TuioReceiver, seconds: float) -> Iterator[tuple[bytes, Peer]]:
        self._link = self._link or self._open(receiver)
        if self._link is None:
            time.sleep(max(seconds, 0))
            return
        try:
            yield self._link.recv(max(seconds, 0), decode=False), self._address[:2]
        except TimeoutError:
            pass
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == _TOO_BIG:
                receiver.reject(f"it is over the limit of {MAX_PACKET_BYTES} bytes")
            receiver.disconnect(self._address[:2])
            self._stack.close()
            self._link = None

    def _open(self, receiver: TuioReceiver) -> ClientConnection | None:
        if not (sock := self._connect()):
            return None
        sock.settimeout(None)
        try:
            link = connect(
                self._uri,
                sock=sock,
                compression=None,
                max_size=MAX_PACKET_BYTES,
                open_timeout=_OPEN_TIMEOUT,
                close_timeout=_CLOSE_TIMEOUT,
                ping_interval=None,  # trackers need not answer pings; TCP's keepalive is used
            )
            return self._stack.enter_context(link)
        except (OSError, ValueError, WebSocketException) as error:
            sock.close()
            receiver.reject(f"its server does not speak WebSocket ({error}); try tuio:tcp://")
            return None
