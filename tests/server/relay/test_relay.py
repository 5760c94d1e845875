"""Relays, alone and in a chain."""

import time
from contextlib import closing
from threading import Event

import pytest

from shieldwall._base.errors import UserError
from shieldwall._net.address import Address
from shieldwall._net.handshake import Rejected
from shieldwall._net.sockets import FrameSender, RequestClient, SnapshotReceiver, ask
from shieldwall_display._client.table_client import TableClient
from shieldwall_server._loop import Server
from shieldwall_server._relay.relay import Relay
from support.hosted import AFAR, Witness, serving, status_when, table
from support.processes import PATIENCE, wait_for


def relay(of, base, share=None, keyed=False):
    return serving(Relay(of, base, share, keyed))


def radii_seen(client, unlike=None):
    def complete():
        snapshot = client.poll(time.monotonic(), time.time())
        return snapshot and snapshot.run != unlike and client.has_every_look and snapshot

    run = wait_for(complete, "a snapshot with all its looks").run
    return run, sorted(look.parts[0].radius for look in client.looks.values())


def test_a_chain_of_relays_shows_the_table_and_asks_it_for_no_look_twice(port, monkeypatch):
    asked, answer = [], Server._looks
    monkeypatch.setattr(Server, "_looks", lambda s, r: asked.append(r) or answer(s, r))
    last = Address(port=port + 4)
    with (
        table(port),
        relay(Address(port=port), port + 2),  # it opens only the last two of its four ports
        relay(Address(port=port + 2), port + 4),
        closing(TableClient(last)) as first,
    ):
        assert radii_seen(first)[1] == [1, 2, 3, 4, 5]
        status_when(last)  # any question that was still on its way has been answered
        before = len(asked)
        with closing(TableClient(last)) as second:
            assert radii_seen(second)[1] == [1, 2, 3, 4, 5]
            status_when(last, lambda s: [x["displays"] for x in (s, *s["relays"])] == [1, 1, 2])
        assert len(asked) == before


def test_asking_a_relay_for_looks_that_do_not_exist_keeps_no_one_from_theirs(port):
    shown = Address(port=port + 2)
    with (
        table(port),
        relay(Address(port=port), port + 2),
        RequestClient(shown) as flooder,
        closing(TableClient(shown)) as client,
    ):

        def refused():
            flooder.send("looks", {"run": 1, "ids": [time.monotonic_ns()]})
            return "waiting for the table already" in str(flooder.receive())

        wait_for(refused)
        assert radii_seen(client)[1] == [1, 2, 3, 4, 5]


def test_a_relay_outlives_its_table_and_forgets_its_looks(port):
    class Smaller(Witness):
        looks = 2

    shown = Address(port=port + 2)
    with relay(Address(port=port), port + 2), closing(TableClient(shown)) as client:
        with table(port):
            run, _ = radii_seen(client)
        with pytest.raises(UserError, match="the relay is up"):
            wait_for(lambda: not ask(shown, "status", seconds=PATIENCE))
        with table(port, app=Smaller):
            assert radii_seen(client, unlike=run)[1] == [1, 2]


def test_a_relay_keeps_a_keyed_table_behind_its_key_and_takes_no_player(port, key):
    watching, beyond = key.for_watching(), "127.0.0.3"
    with table(port, AFAR, watching_needs_key=True):
        keyless = Relay(Address(AFAR, port), port + 4, None, False)
        with closing(keyless), pytest.raises(Rejected, match="needs its key to watch"):
            keyless.serve(Event())
        with (
            relay(Address(AFAR, port, watching), port + 4, beyond),
            SnapshotReceiver(Address(beyond, port + 4)) as stranger,
            closing(TableClient(Address(beyond, port + 4, watching))) as guest,
            FrameSender(Address(beyond, port + 4, key)) as player,
        ):
            assert radii_seen(guest)[1] == [1, 2, 3, 4, 5]
            assert stranger.receive(PATIENCE) is None
            assert "needs its key" in stranger.connection.refusal
            with pytest.raises(Rejected, match="a relay only shows"):
                player.wait_for_server(PATIENCE)


def test_a_relay_beside_its_table_is_told_to_move(port):
    with pytest.raises(UserError, match="--listen"):
        Relay(Address(port=port), port, None, False)
