"""Middleware that checks each request's Host, Origin and rate, and adds the security headers."""

import ipaddress
import socket
from urllib.parse import urlsplit

from cachetools import LRUCache
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shieldwall._base.errors import Rejections
from shieldwall_web._access.limits import REQUESTS, TokenBucket

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}


class Guard:
    """Refuses DNS rebinding and requests from other sites. `url` is the public address, or ""."""

    def __init__(self, app: ASGIApp, url: str, names: list[str], rejections: Rejections) -> None:
        self._app, self._rejections = app, rejections
        self._public = urlsplit(url.lower()).netloc
        machine = socket.gethostname().lower()
        own = "localhost", machine, f"{machine.partition('.')[0]}.local", _name(self._public)
        self._names = {*own, *(name.lower() for name in names)} - {""}
        self._buckets = LRUCache[str, TokenBucket](4096)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(scope):
            status, reason = refusal
            self._rejections.add("request", f"from {address_of(scope)}: {reason}")
            if scope["type"] == "http":
                await PlainTextResponse(reason, status)(scope, receive, send_with_headers)
            else:
                await send({"type": "websocket.close"})
        else:
            await self._app(scope, receive, send_with_headers if scope["type"] == "http" else send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, address = Headers(scope=scope), address_of(scope)
        bucket = self._buckets[address] = self._buckets.get(address) or TokenBucket(REQUESTS)
        if not bucket.take():
            return 429, f"over the limit of {REQUESTS.per_second} requests a second"
        host = headers.get("host", "").lower()
        if _name(host) not in self._names and not _is_ip_address(_name(host)):
            return 400, "unknown host name; use an IP address, or set `url` under [web]"
        origin = headers.get("origin")
        ours = {
            f"{scheme}://{name}"
            for scheme in ("http", "https")
            for name in (host, self._public)
            if name
        }
        if origin is not None and origin.lower() not in ours:
            return 403, "the request comes from a page of another site"
        return None


def address_of(scope: Scope) -> str:
    """Return the client's IP address. For a proxy on this machine it is the forwarded one."""
    return str((scope.get("client") or ["unknown"])[0])


def _name(host: str) -> str:
    """Return a Host header without its port."""
    try:
        return "" if "@" in host else (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_ip_address(name: str) -> bool:
    """An attacker's DNS cannot make an IP address point elsewhere, so any is accepted."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
