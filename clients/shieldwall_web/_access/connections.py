"""Limits on HTTP connections that have not sent a whole request, which uvicorn itself lacks."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

from shieldwall_web._access import limits


class LimitedProtocol(H11Protocol):
    """Closes a connection that is slow to send its request, or that is one too many."""

    _open: ClassVar[dict["LimitedProtocol", None]] = {}  # the oldest first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._open[self] = None
        self._timer = self.loop.call_later(limits.REQUEST_SECONDS, self._close_if_idle)
        if len(self._open) > limits.MAX_HTTP_CONNECTIONS:
            extra = limits.newest_of_busiest(self._open, lambda each: (each.client or "?")[0])
            del self._open[extra]
            extra.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._forget()
        super().handle_websocket_upgrade(event)

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(limits.REQUEST_SECONDS, self._close_if_idle)
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def _close_if_idle(self) -> None:
        if not self.cycle or self.cycle.response_complete or self.cycle.more_body:
            self.transport.abort()

    def _forget(self) -> None:
        self._open.pop(self, None)
        self._timer.cancel()
