"""Runs the gateway's application on uvicorn."""

import asyncio
import errno
import logging
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

import psutil
import uvicorn

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._net.address import LOOPBACK, Address
from shieldwall._net.web_address import publishing_url
from shieldwall_web._access import limits
from shieldwall_web._access.connections import LimitedHttp, LimitedWebSocket
from shieldwall_web._app import build_app
from shieldwall_web._stream.audience import Audience

log = logging.getLogger("shieldwall")
_PING_SECONDS = 20.0  # a browser that does not answer a ping within as long again is closed
_VIRTUAL_INTERFACES = "docker", "br-", "veth", "virbr", "vEthernet", "vmnet", "tun", "utun", "wg"


class _Server(uvicorn.Server):
    """Stops on the service's own event, and sends its heartbeats."""

    def __init__(self, config: uvicorn.Config, stop: Event, heartbeat: Callable[[], None]) -> None:
        super().__init__(config)
        self._stop, self._heartbeat = stop, heartbeat

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def serve_with(self, listener: socket.socket, audience: Audience) -> None:
        """Serve until the stop event is set. If the audience fails, stop and raise its error."""
        streaming = asyncio.create_task(audience.run())
        streaming.add_done_callback(lambda _: self._stop.set())
        await self.serve([listener])
        if streaming.done():
            streaming.result()

    async def on_tick(self, counter: int) -> bool:
        self._heartbeat()
        return await super().on_tick(counter) or self._stop.is_set()


def main(
    config: Config,
    table: Address,
    listen: tuple[str, int],
    stop: Event,
    send_heartbeat: Callable[[], None] = lambda: None,
) -> None:
    """Serve `table` to browsers until `stop` is set."""
    with _bind(*listen) as listener:
        app, audience = build_app(config, table, listen[0])
        settings = uvicorn.Config(
            app,
            http=LimitedHttp,
            h11_max_incomplete_event_size=limits.MAX_HEADER_BYTES,
            ws=LimitedWebSocket,
            ws_max_size=limits.MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,  # each message is compressed once, for all browsers
            ws_ping_interval=_PING_SECONDS,
            ws_ping_timeout=_PING_SECONDS,
            log_config=None,
            log_level="error",  # it would warn of each bad request, at any rate
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        url = config.web.url or _url_of(listener)
        log.info("serving browsers at %s", url)
        with publishing_url(table, url):
            asyncio.run(_Server(settings, stop, send_heartbeat).serve_with(listener, audience))


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, UnicodeError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UserError(
                f"port {port} is taken, perhaps by another gateway; stop that, or choose another"
            ) from None
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UserError(f"cannot listen on {host}, port {port}: {reason}") from None
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit these
    if sys.platform == "linux":  # close one that reads nothing, which would keep its buffers
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(2000 * _PING_SECONDS))
    return bound


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = _network_address() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _network_address() -> str:
    """Return the IPv4 address at which phones most likely reach this machine."""
    states = psutil.net_if_stats()
    found = [
        (name.startswith(_VIRTUAL_INTERFACES), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in states and states[name].isup
        if not entry.address.startswith(("127.", "169.254."))
    ]
    return min(found, key=lambda row: row[0])[1] if found else LOOPBACK
