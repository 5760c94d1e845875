"""Limits on connections that the application cannot see, and that uvicorn itself lacks."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from shieldwall_web._access import limits


class LimitedHttp(H11Protocol):
    """Closes a connection that is slow to send its request, or that is one too many."""

    _addresses: ClassVar[dict[asyncio.Transport, str]] = {}  # WebSockets too; the oldest first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(limits.REQUEST_SECONDS, self._close_if_idle)
        addresses = self._addresses
        addresses[transport] = self.client[0] if self.client else ""
        if len(addresses) > limits.MAX_CONNECTIONS:
            for closed in [
                t for t in addresses if t.is_closing() and not t.get_write_buffer_size()
            ]:
                del addresses[closed]
        if len(addresses) > limits.MAX_CONNECTIONS:
            limits.newest_of_busiest(addresses, addresses.__getitem__).abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._addresses.pop(self.transport, None)
        super().connection_lost(exc)

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._timer.cancel()
        super().handle_websocket_upgrade(event)

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(limits.REQUEST_SECONDS, self._close_if_idle)
        super().on_response_complete()

    def _close_if_idle(self) -> None:
        if not self.cycle or self.cycle.response_complete or self.cycle.more_body:
            self.transport.abort()


class LimitedWebSocket(WebSocketsSansIOProtocol):
    """Closes a WebSocket that sends too many bytes, such as a flood of pings."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._bucket = limits.TokenBucket(limits.SOCKET_BYTES)
        super().connection_made(transport)

    def data_received(self, data: bytes) -> None:
        if self._bucket.take(len(data)):
            super().data_received(data)
        else:
            self.transport.abort()
