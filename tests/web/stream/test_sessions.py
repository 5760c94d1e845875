"""A real table and a real gateway, with scripts in the place of browsers."""

import json
from contextlib import ExitStack, suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus

from shieldwall._net.address import Address
from shieldwall_server._relay.relay import Relay
from shieldwall_server.api import Circle, Entity, Look
from shieldwall_web._access import limits
from shieldwall_web._facade import Role
from shieldwall_web._stream import session
from support.garbage import damaged
from support.gateway import gateway
from support.hosted import AFAR, Witness, serving, status_when, table
from support.page_protocol import scripted_page
from support.processes import wait_for

FINGER = 1, 0.5, 0.5
TOUCHES = {"type": "touches", "device": "phone", "fingers": [FINGER], "keys": ["a"]}


def close_code(page):
    with pytest.raises(ConnectionClosed):
        page.until("no such message")
    return wait_for(lambda: page.socket.close_code)


def press(page, port):
    """Hold a finger down until the app has seen it, and return the sources that it has seen."""
    page.until("snapshot")
    status = status_when(port, lambda s: s["status"]["presses"], lambda: page.touch(FINGER))
    return list(status["status"]["presses"])


def test_a_browser_gets_each_look_once_and_after_a_freeze_the_newest_snapshot(port):
    with table(port), gateway(port) as web, scripted_page(web) as page:
        assert len(page.until("looks")["looks"]) == Witness.looks
        assert "looks" not in [page.read()["type"] for _ in range(20)]
        frozen_at = page.until("snapshot")["tick"]
        thawed_at = status_when(port, lambda status: status["tick"] > frozen_at + 60)["tick"]
        ticks = [page.until("snapshot")["tick"] for _ in range(22)]
        assert ticks == sorted(ticks) and ticks[-1] >= thawed_at


def test_many_large_looks_come_in_batches_and_unused_ones_are_forgotten(port):
    class Changing(Witness):
        def start(self):
            super().start()
            looks = [Look(*(Circle(n + 1) for _ in range(5))) for n in range(400)]
            self.many = [self.world.add(Entity(look)) for look in looks]

        def on_press(self, touch):
            super().on_press(touch)
            while self.many:
                self.world.remove(self.many.pop())

    with table(port, app=Changing), gateway(port) as web, scripted_page(web, web.invite()) as page:
        batches = []
        while sum(batches) < 405:
            batches.append(len(page.until("looks")["looks"]))
        assert sum(batches) == 405 and len(batches) > 1
        press(page, port)
        assert len(page.until("forget")["looks"]) == 400


def test_only_an_invited_browser_touches_and_only_until_it_is_revoked(port, caplog):
    with table(port), gateway(port) as web, ExitStack() as stack:
        tokens = "", "0" * 28, web.invite(Role.WATCH), (token := web.invite())
        *watchers, player = (stack.enter_context(scripted_page(web, t)) for t in tokens)
        notices = [page.until("state", plays=False)["notice"] for page in watchers]
        assert notices == ["", "expired", ""]
        for page in watchers:
            page.until("snapshot")
            page.touch(FINGER)
        assert len(press(player, port)) == 1
        player.socket.send(json.dumps({"type": "command", "name": "app", "value": "sketch"}))
        assert close_code(player) == 1008
        with scripted_page(web, token) as player:
            press(player, port)
            web.invitations.revoke(token)
            player.until("state", plays=False, notice="expired")
            status = status_when(port, lambda s: not s["sources"], lambda: player.touch(FINGER))
        assert status["status"]["commands"] == [] and status["app"] == "launcher"
        assert token not in caplog.text


def test_a_page_of_another_site_cannot_connect(port):
    with gateway(port) as web, pytest.raises(InvalidStatus, match="403"), ExitStack() as stack:
        stack.enter_context(scripted_page(web, web.invite(), origin="https://evil.example"))


def test_a_table_that_needs_a_key_is_shown_only_by_invitation(port, key):
    with (
        table(port, AFAR, watching_needs_key=True),
        gateway(Address(AFAR, port, key)) as web,
        scripted_page(web, token := web.invite()) as page,
    ):
        assert press(page, port)[0].startswith("browser-")
        with scripted_page(web) as stranger, pytest.raises(ConnectionClosed, match="4401"):
            stranger.read()
        asset = f"/page/assets/{'0' * 32}"
        assert web.http.get(asset).status_code == 401
        invited = {"authorization": f"Bearer {token}"}
        assert web.http.get(asset, headers=invited).status_code == 404
        web.invitations.revoke("all")
        assert close_code(page) == 4401


def test_a_gateway_at_a_relay_shows_the_table_and_says_that_nobody_can_play(port):
    with (
        table(port),
        serving(Relay(Address(port=port), port + 4, None, False)),
        gateway(port + 4) as web,
        scripted_page(web, web.invite()) as page,
    ):
        assert len(page.until("looks")["looks"]) == Witness.looks
        page.until("state", plays=False, notice="refused")


def test_past_the_limits_players_only_watch_and_the_busiest_address_loses_one(port, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PLAYERS", 1)
    monkeypatch.setattr(limits, "MAX_BROWSERS", 3)
    with gateway(port) as web, ExitStack() as stack:

        def join(token="", source="127.0.0.1"):
            page = stack.enter_context(scripted_page(web, token, source_address=(source, 0)))
            return page, page.until("state")

        (first, _), (second, state), (third, _) = join(web.invite()), join(web.invite()), join()
        assert (state["plays"], state["notice"]) == (False, "crowded")
        join(source=AFAR)
        assert close_code(third) == 4503
        monkeypatch.setattr(session, "_SILENT_AFTER", 1.0)
        second.until("state", plays=True)  # in the place of the first, which reads nothing
        first.until("state", notice="crowded")


def test_a_message_that_is_too_large_or_a_flood_closes_the_socket(port, monkeypatch):
    monkeypatch.setattr(session, "MESSAGES", limits.Rate(0, 5))
    with gateway(port) as web, scripted_page(web) as large, scripted_page(web) as fast:
        large.socket.send(" " * limits.MAX_MESSAGE_BYTES + "{}")
        for _ in range(6):
            fast.touch()
        assert (close_code(large), close_code(fast)) == (1009, 1008)
        with scripted_page(web) as flooding, pytest.raises(ConnectionClosed):
            for _ in range(10**6):
                flooding.socket.pong(b"x" * 125)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=8,
)
FINGERS = st.lists(st.tuples(st.integers(0, 9), *[st.sampled_from([0, 0.5, 0.51, 1])] * 2))
MESSAGES = (
    st.builds(
        lambda key, value: json.dumps(TOUCHES | {key: value}), st.sampled_from([*TOUCHES]), JSON
    )
    | FINGERS.map(lambda fingers: json.dumps(TOUCHES | {"fingers": fingers}))
    | JSON.map(lambda count: json.dumps({"type": "ack", "count": count}))
    | damaged(json.dumps(TOUCHES).encode()).map(lambda data: data.decode(errors="replace"))
    | st.sampled_from(["", "[" * 4000, '{"x":' * 800, '"\\ud800"', b"", b"\x81"])
)
HEADERS = st.sampled_from([b"host", b"origin", b"cookie", b"authorization", b"range", b"upgrade"])
HEADER_VALUES = st.from_regex(rb"(Bearer |bytes=)?[!-~\x80-\xff]{1,40}", fullmatch=True)
PATHS = st.sampled_from(["/", "/static/", "/page/assets/", "/page/sounds/", "/session", "/page/"])


def test_nothing_that_a_browser_sends_harms_the_gateway_or_reaches_the_table_broken(port, caplog):
    with table(port), gateway(port) as web:
        token = web.invite()

        @settings(max_examples=40, suppress_health_check=list(HealthCheck))
        @given(st.lists(MESSAGES, min_size=1, max_size=4))
        def send_messages(messages):
            # One tab is one source. So many new ones in a moment would pass the table's limit.
            with scripted_page(web, token, tab="one") as page, suppress(ConnectionClosed):
                page.until("snapshot")
                for message in messages:
                    page.socket.send(message)

        @settings(suppress_health_check=list(HealthCheck))
        @given(
            PATHS, st.binary(max_size=6), HEADERS, HEADER_VALUES, st.sampled_from(["GET", "POST"])
        )
        def send_request(path, junk, header, value, method):
            url, body = path + "".join(f"%{byte:02x}" for byte in junk), junk * (method == "POST")
            response = web.http.request(method, url, headers={header: value}, content=body)
            assert response.status_code < 500

        send_messages()
        send_request()
        with scripted_page(web, token) as page:
            assert press(page, port)
        assert not status_when(port)["rejected"]
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
