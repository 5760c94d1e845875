"""One browser's WebSocket: what is sent to it, and what is taken from it."""

import asyncio
import hashlib

from starlette.websockets import WebSocket, WebSocketDisconnect

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import BadMessage
from shieldwall_web._access.guard import address_of
from shieldwall_web._access.limits import MESSAGES, TokenBucket
from shieldwall_web._stream.feed import Edition, Feed
from shieldwall_web._stream.messages import Ack, pack_message, read_message
from shieldwall_web._stream.player import Player
from shieldwall_web._stream.window import SendWindow

_LOOKS_FIRST = 0.25  # seconds for which snapshots give way to the looks that a browser lacks
_SILENT_AFTER = 10.0  # seconds
_SPARE_LOOKS = 256  # that a browser keeps although no snapshot names them


class Session:
    def __init__(self, socket: WebSocket, token: str, feed: Feed) -> None:
        self.socket, self.token, self.address = socket, token, address_of(socket.scope)
        # The same when a tab reconnects, so that it keeps its seat, and no help to guess the token
        tab = f"{token} {socket.query_params.get('tab', id(self))}".encode(errors="replace")
        self.name = f"browser-{hashlib.blake2b(tab, digest_size=6).hexdigest()}"
        self.player: Player | None = None  # without one, no touch leaves the gateway
        self.ended: asyncio.Future[int] = asyncio.Future()  # the code to close the socket with
        self._feed, self._window, self._wake = feed, SendWindow(), asyncio.Event()
        self._state = self._unsent_state = b""
        self._shown: Edition | None = None
        self._shown_at = self._heard_at = monotonic()
        self._run: int | None = None
        self._looks: set[int] = set()  # that the browser has
        self._complete: frozenset[int] | None = None  # a set of which it has every look

    @property
    def is_silent(self) -> bool:
        """Whether the page is hidden or frozen."""
        return monotonic() - self._heard_at > _SILENT_AFTER

    def end(self, code: int) -> None:
        if not self.ended.done():
            self.ended.set_result(code)
        self.stop_playing()

    def stop_playing(self) -> None:
        if self.player:
            self.player.close()
            self.player = None

    def wake(self) -> None:
        """Send what is new, if the browser has read enough of what it was sent."""
        if self._window.has_room:
            self._wake.set()

    def set_state(self, message: bytes, repeat: bool) -> None:
        """Send the `state` message if it has changed, or with `repeat` in any case."""
        if repeat or message != self._state:
            self._state = self._unsent_state = message
            self.wake()

    async def receive(self) -> None:
        """Read until the browser leaves. Raise `BadMessage` if it breaks a rule."""
        bucket = TokenBucket(MESSAGES)
        while (event := await self.socket.receive())["type"] == "websocket.receive":
            if not bucket.take():
                raise BadMessage(f"over the limit of {MESSAGES.per_second} messages a second")
            message, self._heard_at = read_message(event.get("text")), monotonic()
            if isinstance(message, Ack):
                was_full = not self._window.has_room
                self._window.on_ack(message.count, self._heard_at - message.held)
                if was_full:
                    self.wake()
            elif self.player and self._shown:
                self.player.send(message, self._shown.snapshot.size)

    async def send(self) -> None:
        while await self._wake.wait() and not self.ended.done():
            self._wake.clear()
            if self._unsent_state:
                message, self._unsent_state = self._unsent_state, b""
                await self._send(message)
            edition = self._feed.newest
            if edition and edition is not self._shown and self._feed.is_up:
                has_more = await self._send_looks(edition)
                if not has_more or monotonic() > self._shown_at + _LOOKS_FIRST:
                    self._shown, self._shown_at = edition, monotonic()
                    await self._send(edition.for_players if self.player else edition.for_watchers)
                if has_more:
                    self.wake()

    async def _send_looks(self, edition: Edition) -> bool:
        """Send one batch of the looks that the browser lacks. Return whether more are ready."""
        if self._run != edition.snapshot.run:
            self._run, self._looks, self._complete = edition.snapshot.run, set(), None
            self._shown = None
        if edition.named is self._complete:
            return False
        # The last snapshot's too: an entity may change its look faster than looks are fetched.
        needed = edition.named | self._shown.named if self._shown else edition.named
        if len(self._looks) > len(needed) + _SPARE_LOOKS:
            unused, self._looks = self._looks - needed, self._looks & needed
            await self._send(pack_message("forget", looks=list(unused)))
        missing = needed - self._looks
        if ready := frozenset(number for number in missing if number in edition.looks):
            sent, message = self._feed.looks_message(edition, ready)
            self._looks.update(sent)
            await self._send(message)
        is_complete = needed == edition.named and missing <= self._looks
        self._complete = edition.named if is_complete else None
        return not ready <= self._looks

    async def _send(self, message: bytes) -> None:
        self._window.on_send(monotonic())
        try:
            await self.socket.send_bytes(message)
        except RuntimeError:  # uvicorn has just closed the socket by itself
            raise WebSocketDisconnect from None
