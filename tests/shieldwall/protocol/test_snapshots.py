import math

import msgpack
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._base.errors import BadMessage
from shieldwall._geometry.motion import Moments, to_complex
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Circle, Look, Polygon, Stroke, Text, look_fields, read_look
from shieldwall._protocol.quantisation import half_float
from shieldwall._protocol.snapshot import (
    Entities,
    Outline,
    Snapshot,
    decode_snapshot,
    encode_snapshot,
)
from support.garbage import damaged, with_a_field_replaced
from support.paths import GOLDEN

TRIANGLE = np.array([(100.0, 100.0), (800.0, 120.0), (400.0, 450.0)])
LOOK = Look(Circle(5, glow=2), Polygon(TRIANGLE, stripes=3), Stroke(TRIANGLE), Text("3"), trail=4)
SNAPSHOT = Snapshot(
    run=9, tick=600, app="defense", size=(885.0, 498.0),
    entities=Entities(
        np.array([3, 70000], np.uint32), np.array([1, 0], np.uint32), np.array([-1, 12], np.int8),
        np.array([0xFFFFFFFF, 0xFF000080], np.uint32),
        np.array([(44.25, 45.5, 1.0, 1, 1), (-20.0, 497.0, -0.5, 0.5, -1)]),
    ),
    outlines=(Outline(4, (TRIANGLE, TRIANGLE / 2 + 150), (1, 2, 3, 255), True),),
    contacts=np.array([(10.0, 20.0, math.pi / 2), (30.0, 40.0, math.nan)]),
    live={70000: LOOK},
    events=((5, 590, Event("hit", (12, 13), effect="sparks", sound="hit", colour=(9, 8, 7, 255))),),
    score=(("RED 3", (255, 0, 0, 255)),),
    sources={"camera": (41, 1.5)},
)  # fmt: skip
BODY = zstandard.decompress(msgpack.unpackb(encode_snapshot(SNAPSHOT))["body"])


def wrapped(body):
    return msgpack.packb({"v": 1, "type": "snapshot", "body": zstandard.compress(body)})


@pytest.mark.parametrize("golden", [True, False])
def test_a_snapshot_arrives_to_within_a_fraction_of_a_millimetre(golden):
    data = (GOLDEN / "snapshot-v1.msgpack").read_bytes() if golden else encode_snapshot(SNAPSHOT)
    got = decode_snapshot(data)
    for name in ("run", "tick", "app", "size", "events", "score", "sources"):
        assert getattr(got, name) == getattr(SNAPSHOT, name)
    for name in ("ids", "looks", "layers", "tints"):
        assert getattr(got.entities, name).tolist() == getattr(SNAPSHOT.entities, name).tolist()
    expected = SNAPSHOT.entities.poses + [(0, 0, 0, 0, 0), (0, 0, math.tau, 0, 0)]
    assert got.entities.poses == pytest.approx(expected, abs=0.06)
    assert np.array(got.outlines[0].rings) == pytest.approx(
        np.array(SNAPSHOT.outlines[0].rings), abs=0.25
    )
    assert got.contacts == pytest.approx(SNAPSHOT.contacts, abs=0.06, nan_ok=True)
    assert look_fields(got.live[70000]) == look_fields(LOOK)


@given(
    damaged(encode_snapshot(SNAPSHOT)) | (damaged(BODY) | with_a_field_replaced(BODY)).map(wrapped)
)
def test_any_bytes_give_a_sound_snapshot_or_a_refusal(data):
    try:
        snapshot = decode_snapshot(data)
    except BadMessage:
        return
    assert np.isfinite(snapshot.entities.poses).all()
    assert all(len(ring) >= 3 for outline in snapshot.outlines for ring in outline.rings)


def test_a_body_that_would_expand_past_the_limit_is_refused():
    with pytest.raises(BadMessage, match="size limit"):
        decode_snapshot(wrapped(bytes(20_000_000)))


def test_a_part_from_a_later_release_is_left_out_of_its_look():
    fields = look_fields(LOOK)
    fields["parts"].insert(1, {"part": "hologram"})
    assert look_fields(read_look(fields)) == look_fields(LOOK)


@given(st.floats(-200, 200), st.floats(-200, 200), st.floats(-1.2, 1.2), st.integers(0, 3))
def test_a_long_outlines_motion_is_recovered_whichever_vertex_comes_first(x, y, turn, first):
    ring = to_complex([(-90, -5), (90, -5), (90, 5), (-90, 5)])
    moved = np.roll(ring * np.exp(1j * turn) + complex(x, y), first) + 300
    assert Moments.of(ring + 300).motion_to(Moments.of(moved)) == pytest.approx(
        (complex(x, y), turn), abs=1e-6
    )


@given(st.floats(-1e5, 1e5) | st.floats(-1e-4, 1e-4))
def test_a_scale_is_sent_as_the_nearest_half_precision_float(scale):
    sent = np.uint16(half_float(scale)).view(np.float16)
    assert sent == np.float16(np.clip(scale, -6e4, 6e4))
