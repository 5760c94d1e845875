"""Messages that are too many or too large are counted, and delay only their sender."""

import socket
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from uuid import uuid4

import msgpack
import numpy as np
import pytest
import zmq

from shieldwall import Contact, Shield
from shieldwall._base.errors import BadMessage, Rejections
from shieldwall._geometry.silhouettes import open_hand
from shieldwall._net.address import Address, Port, connect, new_socket
from shieldwall._net.sockets import FrameSender, RequestClient
from shieldwall._protocol import wire
from shieldwall._protocol.frame import MAX_FRAME_BYTES
from shieldwall._protocol.frame_codec import encode_frame
from shieldwall_server._input.source_table import MAX_SOURCES, SourceTable
from shieldwall_server._net import connections
from shieldwall_server._net.fair_queue import MAX_PER_TICK, Budget, FairQueue
from shieldwall_server._net.frame_receiver import MAX_SOURCES_EACH, _is_crowd
from support.hosted import AFAR, Witness, status_when, table, touch
from support.processes import PATIENCE, wait_for

TANGLE = np.random.default_rng(0).uniform(0, 1, (64, 2))
EIGHT = 0.5 + 0.4 * np.sin(np.outer(np.linspace(0, 6.2, 64), (1, 2)))


def raw(port, target=Port.FRAMES, host="127.0.0.1", queue=64):
    kind = {Port.FRAMES: zmq.PUSH, Port.SNAPSHOTS: zmq.XSUB}.get(target, zmq.DEALER)
    peer = new_socket(kind, 2**24, queue)
    peer.sndtimeo = 1000 * PATIENCE
    return connect(peer, Address(host, port), target)


def crowd(source, contacts=256, shields=128):
    """The largest legal frame, all self-crossing."""
    return replace(
        touch(source),
        contacts=tuple(Contact(n, n / 300, 0.5) for n in range(contacts)),
        shields=tuple(Shield(n, (EIGHT + divmod(n, 12)) / 12) for n in range(shields)),
    )


FLOODS = {
    "good frames": (Port.FRAMES, 1500, lambda: encode_frame(touch("flood", 1))),
    "the largest frames": (Port.FRAMES, 16, lambda: encode_frame(crowd("flood"))),
    "garbage": (Port.FRAMES, 1500, lambda: b"\xc1" * 100),
    "new names": (Port.FRAMES, 300, lambda: encode_frame(touch(uuid4().hex))),
    "queries": (Port.QUERIES, 1500, lambda: wire.pack("status", {})),
}


@pytest.mark.parametrize("kind", FLOODS)
def test_every_tap_and_request_of_others_gets_through_a_flood(port, kind):
    target, batch, make = FLOODS[kind]
    with (
        table(port),
        raw(port, target, queue=batch) as flood,
        FrameSender(Address(port=port)) as honest,
        RequestClient(Address(port=port)) as client,
    ):
        honest.wait_for_server(PATIENCE)
        for tap in range(1, 5):
            for _ in range(batch):
                flood.send(make())
            assert honest.send(touch("honest", tap))
            assert honest.send(touch("honest"))
            status = {"status": {"presses": {}}}
            while status["status"]["presses"].get("honest") != tap:
                client.send("status", {})
                status = client.receive(PATIENCE)
                assert status["tick"] < 60 * PATIENCE


@pytest.fixture
def fair_queue(port):
    with new_socket(zmq.PULL, -1, 0) as pull:
        pull.bind(Address(port=port).endpoint(Port.FRAMES))
        yield FairQueue(pull, "frame", 100, Budget(each=0.0064, busy=0.008), Rejections())


def deliver(fair_queue, peer, data, count):
    def arrived():
        while fair_queue.read():
            pass
        return sum(len(sender.waiting) for sender in fair_queue._senders.values())

    expected = arrived() + count
    for _ in range(count):
        peer.send(data)
    wait_for(lambda: arrived() == expected)


def tick(fair_queue, costs):
    fair_queue.begin_tick()
    return [
        (fair_queue.charge(s, costs[message.data]), message.data)[1]
        for s, message in fair_queue.messages()
    ]


def test_a_connection_gets_its_share_of_each_tick_and_what_grows_stale_is_dropped(port, fair_queue):
    with raw(port) as flood, raw(port) as honest:
        deliver(fair_queue, flood, b"cheap", 500)
        deliver(fair_queue, honest, b"honest", 2)
        taken = tick(fair_queue, {b"cheap": 0, b"honest": 0.001})
        assert taken[:4].count(b"honest") == 2
        assert 0 < taken.count(b"cheap") <= MAX_PER_TICK + 1
        later = [len(tick(fair_queue, {b"cheap": 0.02})) for _ in range(30)]
    assert sum(later) == 5  # one for each 20 ms of its share, until the rest is too old
    assert fair_queue._rejections.counts["frame"] == 500 - taken.count(b"cheap") - 5
    assert not fair_queue._senders


def test_many_flooding_connections_together_get_little_more_than_one(port, fair_queue):
    with ExitStack() as stack:
        for _ in range(8):
            deliver(fair_queue, stack.enter_context(raw(port)), b"x", 100)
        assert 70 <= sum(len(tick(fair_queue, {b"x": 0.001})) for _ in range(10)) <= 88


def test_what_is_past_a_limit_is_refused_by_name_and_the_connection_stays_open(port):
    bomb = msgpack.packb([[[]] * 4000] * 120)
    holes = tuple(Shield(n, TANGLE[:3], (TANGLE[:3],) * 32) for n in range(17))
    with table(port), raw(port) as peer:
        for parts, words in (
            ([bytes(MAX_FRAME_BYTES + 1)], "bytes is over the limit"),
            ([b"part"] * 2000, "parts"),
            ([bomb], "too many lists"),
            ([encode_frame(crowd("a", contacts=257))], "contacts has 257"),
            ([encode_frame(replace(touch("a"), shields=holes))], "544 holes"),
            ([wire.pack("frame", {"v": "\x1b[2J"})], "wire version"),
        ):
            peer.send_multipart(parts)
            status = status_when(port, lambda s, words=words: words in s["last_rejection"])
        assert status["rejected"] == 6
        peer.send(bytes(16 * MAX_FRAME_BYTES + 1))  # the connection is cut at this one's header
        status_when(port, lambda s: s["contacts"], lambda: peer.send(encode_frame(touch("a", 1))))


def test_one_connection_cannot_use_every_source(port):
    with table(port), raw(port) as peer:

        def send():
            for n in range(MAX_SOURCES_EACH + 1):
                peer.send(encode_frame(touch(f"s{n}")))

        status = status_when(port, lambda s: "at most 16 sources" in s["last_rejection"], send)
    assert len(status["sources"]) <= MAX_SOURCES_EACH


def test_the_whole_table_has_limits_and_makes_room_when_a_source_goes():
    sources = SourceTable((), 0)
    sources.take(crowd("a"), 0)
    sources.take(crowd("b", 128, 64), 20)
    for contacts, shields in ((1, 0), (0, 1)):
        with pytest.raises(BadMessage, match="the whole table"):
            sources.take(crowd("c", contacts, shields), 20)
    assert sources.drop_silent(30) == ["a"]
    sources.take(crowd("c"), 30)
    for n in range(MAX_SOURCES - 2):
        sources.take(touch(str(n)), 30)
    with pytest.raises(BadMessage, match="one source more"):
        sources.take(touch("late"), 30)


@pytest.mark.parametrize(
    ("ring", "words"), [(TANGLE, "tables long"), (TANGLE[:32] / 40 + 0.5, "overlaps")]
)
def test_outlines_that_would_choke_the_physics_are_refused_across_sources(ring, words):
    sources = SourceTable((), 0)
    with pytest.raises(BadMessage, match=words):
        for n in range(MAX_SOURCES):
            sources.take(replace(touch(str(n)), shields=(Shield(1, ring),)), 0)
    assert len(sources.frames) > 4


def test_twenty_real_hands_are_no_crowd_even_side_by_side():
    places = [complex(150 + 60 * (n // 2), (170, 330)[n % 2]) for n in range(20)]
    hands = [open_hand().placed(at, 1.57).shield(n, (885, 498)) for n, at in enumerate(places)]
    tips = tuple(Contact(n, 0.5, 0.5, hand=n // 5) for n in range(100))
    frame = replace(touch("camera"), contacts=tips, shields=tuple(hands))
    assert not SourceTable((), 0).take(frame, 0)
    assert not _is_crowd([frame])


def test_a_crowd_that_the_app_cannot_keep_up_with_is_lifted_and_the_others_are_not(port):
    class Slow(Witness):
        def on_tick(self):
            end = time.thread_time() + 0.04 * (len(self.world.touches) > 200)
            while time.thread_time() < end:
                pass

    with table(port, app=Slow), raw(port) as flood, raw(port) as honest:

        def send():
            flood.send(encode_frame(crowd("flood", shields=0)))
            honest.send(encode_frame(touch("honest", 1)))

        status_when(
            port, lambda s: "cannot keep up" in s["last_rejection"] and s["contacts"] == 1, send
        )


def test_a_server_that_is_always_behind_still_takes_frames_and_answers(port):
    class Slow(Witness):
        def on_tick(self):
            time.sleep(0.04)

    with table(port, app=Slow), raw(port) as peer:
        status = status_when(
            port,
            lambda s: s["contacts"] and s["skipped_ticks"],
            lambda: peer.send(encode_frame(touch("a", 1))),
        )
    assert status["late_share"] > 0.5
    assert min(status["tick_ms"], status["tick_p99_ms"]) >= 40


def test_one_address_cannot_take_every_connection_and_loopback_is_never_shut_out(port, monkeypatch):
    monkeypatch.setitem(connections.MAX_CONNECTIONS, Port.SNAPSHOTS, 3)
    with table(port, AFAR), ExitStack() as stack:
        for origin in [*["127.0.0.3"] * 5, "127.0.0.4"]:
            peer = socket.create_connection((AFAR, port + Port.SNAPSHOTS), None, (origin, 0))
            stack.enter_context(peer)
        stack.enter_context(raw(port, Port.SNAPSHOTS))
        hosts = {"127.0.0.1": 1, "127.0.0.3": 2, "127.0.0.4": 1}
        status_when(port, lambda s: (s["display_hosts"], s["rejected"]) == (hosts, 3))
        stack.close()
        status_when(port, lambda s: s["displays"] == 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts a connection's bytes")
def test_a_spectator_that_subscribes_without_end_is_disconnected(port, monkeypatch):
    # A peer of 127.0.0.2 comes from 127.0.0.1.
    monkeypatch.setattr(connections, "LOOPBACK", "none")
    with table(port, AFAR), raw(port, Port.SNAPSHOTS, AFAR, queue=0) as peer:
        for n in range(100):
            peer.send(b"\x01%500d" % n)
        status_when(port, lambda s: "has sent over" in s["last_rejection"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts a connection's bytes")
def test_the_declared_tcp_info_matches_the_kernels(port):
    with (
        socket.create_server(("127.0.0.1", port)) as server,
        socket.create_connection(("127.0.0.1", port)) as sender,
        server.accept()[0] as receiver,
    ):
        sender.sendall(bytes(1234))
        receiver.recv(1234, socket.MSG_WAITALL)
        data = receiver.getsockopt(socket.SOL_TCP, socket.TCP_INFO, 1024)
    assert connections._TcpInfo.from_buffer_copy(data).bytes_received == 1234
