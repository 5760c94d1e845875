"""All the browsers of a gateway: who is let in, who may play, and how often they get a snapshot."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._net.address import Address
from shieldwall_web._access import limits
from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import Roles
from shieldwall_web._stream.feed import Feed
from shieldwall_web._stream.messages import pack_message
from shieldwall_web._stream.player import Player
from shieldwall_web._stream.session import Session

PROTOCOL = "shieldwall"  # the page offers it, and its token as a second subprotocol
# WebSocket close codes. The page knows the last two.
_NORMAL, _BROKE_A_RULE, _NOT_INVITED, _FULL = 1000, 1008, 4401, 4503
_REVIEW_PERIOD = 0.5  # seconds
_HALF_RATE_FROM, _THIRD_RATE_FROM = 25, 129  # browsers; a player always gets every snapshot


class Audience:
    def __init__(self, table: Address, feed: Feed, roles: Roles, rejections: Rejections) -> None:
        self._table, self._feed, self._roles, self._rejections = table, feed, roles, rejections
        self.sessions: list[Session] = []  # the oldest first
        self._snapshots, self._was_keyed = 0, False

    @property
    def players(self) -> int:
        return sum(session.player is not None for session in self.sessions)

    async def run(self) -> None:
        """Pass snapshots on, and end the invitations that have expired, for ever."""
        await asyncio.gather(self._feed.run(self._on_snapshot), self._keep_reviewing())

    def _on_snapshot(self) -> None:
        if self._was_keyed != self._feed.is_keyed:  # the table has restarted with another rule
            self._was_keyed = self._feed.is_keyed
            for session in self.sessions:
                self._review(session)
        self._snapshots += 1
        count = len(self.sessions)
        stride = 1 + (count >= _HALF_RATE_FROM) + (count >= _THIRD_RATE_FROM)
        for session in self.sessions:
            if session.player or self._snapshots % stride == 0:
                session.wake()

    async def _keep_reviewing(self) -> None:
        while True:
            await asyncio.sleep(_REVIEW_PERIOD)
            for session in self.sessions:
                self._review(session)

    async def serve(self, socket: WebSocket) -> None:
        """The endpoint of the page's WebSocket."""
        offered = socket.scope["subprotocols"]
        await socket.accept(PROTOCOL if PROTOCOL in offered else None)
        session = Session(socket, next((p for p in offered if p != PROTOCOL), ""), self._feed)
        for earlier in self.sessions:
            if earlier.name == session.name:  # the same tab, whose last connection was lost
                earlier.end(_NORMAL)
        self.sessions.append(session)
        self._review(session)
        staying = [each for each in self.sessions if not each.ended.done()]
        if len(staying) > limits.MAX_BROWSERS:
            limits.newest_of_busiest(staying, lambda each: each.address).end(_FULL)
        jobs = () if session.ended.done() else (session.receive, session.send)
        tasks = [asyncio.create_task(self._until_done(session, job)) for job in jobs]
        try:
            code = await session.ended
        finally:
            self.sessions.remove(session)
            session.end(_NORMAL)
            for task in tasks:
                task.cancel()
        with suppress(WebSocketDisconnect, RuntimeError):  # the browser has closed it already
            await socket.close(code)

    async def _until_done(self, session: Session, job: Callable[[], Awaitable[None]]) -> None:
        try:
            await job()
        except BadMessage as error:
            self._rejections.add("browser", f"at {session.address}: {error}")
            session.end(_BROKE_A_RULE)
        except WebSocketDisconnect:
            pass
        finally:
            session.end(_NORMAL)

    def _review(self, session: Session) -> None:
        """Give a session the role that its token has now, and tell the page."""
        role = self._roles.of_token(session.token)
        if role is Role.NONE or session.ended.done():
            return session.end(_NOT_INVITED)
        notice, is_up = "", self._feed.is_up
        if role < Role.PLAY:
            session.stop_playing()
            notice = "expired" if role is Role.WATCH and self._is_void(session.token) else ""
        elif not (session.player or self._make_room_for(session)):
            notice = "crowded"
        elif not session.player:
            session.player = Player(self._table, session.name)
        elif session.player.is_refused(is_up):
            notice = "refused"
        state = pack_message(
            "state", plays=bool(session.player) and not notice, notice=notice, up=is_up
        )
        session.set_state(state, repeat=not is_up)  # so the page knows that the gateway is there

    def _make_room_for(self, session: Session) -> bool:
        """Return whether one more can play. A hidden page gives its place to one that is shown."""
        if self.players >= limits.MAX_PLAYERS and not session.is_silent:
            for absent in [each for each in self.sessions if each.player and each.is_silent][:1]:
                absent.stop_playing()
        return self.players < limits.MAX_PLAYERS

    def _is_void(self, token: str) -> bool:
        return bool(token) and self._roles.invitations.role_of(token) is Role.NONE
