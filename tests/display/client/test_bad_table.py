"""A display whose table sends rubbish."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import zmq
from hypothesis import given

from shieldwall._base.errors import BadMessage
from shieldwall._net.address import Address, Port, new_socket
from shieldwall._protocol import wire
from shieldwall._protocol.limits import check_look
from shieldwall._protocol.looks import (
    Circle,
    Dots,
    Look,
    Mesh,
    Polygon,
    Stroke,
    Text,
    look_fields,
    read_look,
)
from shieldwall._protocol.snapshot import Entities, Outline, Snapshot, encode_snapshot
from shieldwall_display._client.table_client import TableClient
from shieldwall_display._render.glyphs import GlyphAtlas
from shieldwall_display._render.meshes import look_mesh
from support.garbage import with_a_field_replaced
from support.processes import wait_for

TRIANGLE = [(0, 0), (90, 0), (0, 90)]
EVERY_PART = Look(
    Circle(5),
    Dots(TRIANGLE),
    Mesh(TRIANGLE, [0, 1, 2]),
    Polygon(TRIANGLE),
    Stroke(TRIANGLE),
    Text("a"),
)
GOOD = look_fields(Look(Circle(80, colour=(0, 255, 0))))
GLYPHS = GlyphAtlas()


def snapshot(tick, ids=(1, 2, 3), **fields):
    ids = np.array(ids, np.uint32)
    poses = np.tile([442.0, 249, 0, 1, 1], (len(ids), 1))
    tints = np.full(len(ids), 2**32 - 1, np.uint32)
    entities = Entities(ids, ids, np.zeros(len(ids), np.int8), tints, poses)
    return encode_snapshot(Snapshot(7, tick, "bad", (885.0, 498.0), entities, **fields))


def bad_snapshots(tick):
    tangle = np.random.default_rng(0).uniform(0, 400, (40_000, 2))
    return [
        b"",
        b"\xc1 rubbish",
        snapshot(tick)[:-9],
        wire.pack("snapshot", {"v": 2}),
        snapshot(tick, ids=(1, 1, 2)),
        snapshot(tick, outlines=(Outline(1, (tangle,), (1, 2, 3), False),)),
        snapshot(tick, live={1: Look(Polygon(tangle))}),
    ]


class BadTable:
    """Of its three looks, the first is malformed and the second is too large."""

    def __init__(self, port):
        self.address, self.tick = Address(port=port), 0
        self._snapshots, self._queries = new_socket(zmq.PUB, -1, 8), new_socket(zmq.ROUTER, -1, 8)
        self._snapshots.bind(self.address.endpoint(Port.SNAPSHOTS))
        self._queries.bind(self.address.endpoint(Port.QUERIES))
        huge = look_fields(Look(Dots(np.zeros((300_000, 2)))))
        looks = [[1, {"parts": [{"part": "circle", "radius": float("nan")}]}], [2, huge], [3, GOOD]]
        self._answers = [b"rubbish", wire.pack("looks", {"run": 7, "looks": looks})]

    def close(self):
        self._snapshots.close()
        self._queries.close()

    def send(self, data=None, **fields):
        self.tick += 1
        self._snapshots.send(snapshot(self.tick, **fields) if data is None else data)
        while self._queries.poll(0):
            peer, _ = self._queries.recv_multipart()
            for answer in self._answers:
                self._queries.send_multipart([peer, answer])


@pytest.fixture
def bad(port):
    with closing(BadTable(port)) as table:
        yield table


def test_bad_snapshots_and_looks_are_counted_and_the_good_ones_still_arrive(bad):
    with closing(TableClient(bad.address)) as client:

        def after(data=None):
            bad.send(data)
            return client.poll(now, time.time())

        def refuses(data):
            after(data)
            return counts["snapshot"] > before

        def has_looks():
            nonlocal now
            now = time.monotonic()
            return after() and client.has_every_look

        now, counts = 0.0, client.receiver.rejections.counts
        wait_for(has_looks)
        assert [len(client.looks[n].parts) for n in (1, 2, 3)] == [0, 0, 1]
        assert counts["look"] >= 3
        for data in [*bad_snapshots(bad.tick), snapshot(2**40)]:
            before = counts["snapshot"]
            wait_for(lambda data=data: refuses(data), "a refusal")
            assert wait_for(after).tick <= bad.tick


@given(with_a_field_replaced(wire.pack("look", look_fields(EVERY_PART))))
def test_any_look_that_passes_the_checks_can_be_made_into_triangles(data):
    try:
        check_look(look := read_look(wire.unpack(data, None, 2**20)))
    except BadMessage:
        return
    mesh = look_mesh(look, GLYPHS)
    assert np.all(mesh.indices < len(mesh.vertices))


@pytest.mark.parametrize("points", [[], [(1, 1)], [(1, 1)] * 3, [(0, 0), (9, 9), (9, 0), (0, 9)]])
def test_empty_and_self_crossing_shapes_are_drawn_or_left_out(points):
    parts = Polygon(points, glow=1), Stroke(points), Stroke(points, closed=True), Dots(points)
    mesh = look_mesh(read_look(look_fields(Look(*parts, Mesh(points, []), Text("")))), GLYPHS)
    assert np.isfinite(mesh.vertices).all()


def test_a_window_goes_on_drawing_through_rubbish(bad, processes, screen):
    display = processes.start("display", "--spectator", "--size=320x180")
    odd = Outline(1, (np.zeros((3, 2)), np.array(TRIANGLE, float)), (1, 2, 3), False)
    oddities = {"outlines": (odd, replace(odd, hollow=True)), "score": (("\0\n", (0, 0, 0)),)}

    def is_green():
        bad.send(**oddities)
        assert display.poll() is None
        return (np.abs(screen.pixels() - (0, 255, 0)).max(axis=2) < 8).sum() > 500

    wait_for(is_green, "the good look")
    for data in bad_snapshots(bad.tick):
        bad.send(data)
        wait_for(is_green, "the good look")
    wait_for(lambda: bad.send(b"") or "dropped a snapshot" in processes.log(display))
    wait_for(is_green, "the good look")
