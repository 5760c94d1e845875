import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pythontuio import Blob, Cursor, Object, TuioServer

from shieldwall._protocol.frame import MAX_CONTACTS, Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._sources.tuio.messages import MAX_SESSIONS
from shieldwall_sensor._sources.tuio.receiver import MAX_STREAMS
from support.garbage import damaged
from support.tuio import TABLE, Listener, blobs, bundle, cursors, frame_2, objects, places

A, B, CUR = (0.25, 0.5), (0.75, 0.125), "/tuio/2Dcur"


def in_mm(shield):
    return shapely.Polygon(shield.outline * TABLE)


def test_a_cursor_keeps_its_id_while_it_moves_and_rests():
    table = Listener()
    [landed] = table.hear(cursors(1, {7: A})).contacts
    [moved] = table.hear(cursors(2, {7: B}), cursors(9, {}, alive=[7])).contacts
    assert (moved.id, moved.x, moved.y) == (landed.id, *B)
    assert not table.hear(cursors(10, {}), cursors(11, {})).contacts


def test_a_set_applies_once_an_alive_lists_it_whatever_their_order_and_packet():
    table = Listener()
    ccv = CUR, "set", 1, *A, 0.0, 0.0, math.nan, 0.02, 0.02 * TABLE[0] / TABLE[1]
    assert not table.hear(bundle((CUR, "source", "ccv"), ccv)).contacts
    [contact] = table.hear(bundle((CUR, "alive", 1))).contacts
    assert (contact.x, contact.size) == (0.25, pytest.approx(0.02))


@pytest.mark.parametrize("first", [5, -1])
def test_the_bundles_of_a_split_frame_add_up(first):
    halves = cursors(first, {1: A}, alive=[1, 2]), cursors(5, {2: B}, alive=[1, 2])
    assert places(Listener().hear(*halves)) == [A, B]


def test_late_and_repeated_bundles_neither_move_nor_revive_a_finger():
    table, early = Listener(), [cursors(n, {1: A}) for n in range(1, 6)]
    assert places(table.hear(*early, cursors(6, {1: B}), *early)) == [B]
    assert places(table.hear(cursors(7, {}), cursors(7, {}), *early)) == []


def test_a_late_bundle_still_places_a_finger_that_has_not_moved_since():
    assert places(Listener().hear(cursors(2, {}, alive=[1]), cursors(1, {1: A}))) == [A]


def test_each_profile_has_its_own_numbers():
    reading = Listener().hear(objects(50, {2: (4, *B, 0.0)}), cursors(3, {1: A}))
    assert (len(reading.contacts), len(reading.shields)) == (1, 1)


def test_python_tuios_sender_ends_three_profiles_with_one_fseq():
    sent, sender = [], TuioServer("127.0.0.1", 1)
    sender.send = lambda packet: sent.append(packet.dgram)
    sender.cursors, sender.blobs, sender.objects = [Cursor(1)], [Blob(2)], [Object(3)]
    sender.cursors[0].position, sender.blobs[0].position, sender.objects[0].class_id = A, B, 7
    sender.send_bundle()
    reading = Listener().hear(*sent, *sent, *sent)
    assert places(reading) == [A] and {shield.tag for shield in reading.shields} == {7, None}


def test_a_reused_session_id_is_a_new_contact():
    table = Listener()
    [first] = table.hear(cursors(1, {0: A})).contacts
    [second] = table.hear(cursors(2, {}), cursors(3, {}), cursors(4, {0: A})).contacts
    assert first.id != second.id


def test_a_finger_under_a_silent_sender_stays_for_the_configured_time():
    table = Listener(hold_seconds=8)
    table.hear(cursors(1, {1: A}))
    assert places(table.wait(7.9)) == [A]
    assert places(table.wait(0.2)) == []
    assert places(table.hear(cursors(-1, {}, alive=[1]))) == [A]


@pytest.mark.parametrize("source", [None, "twin"])
def test_senders_with_the_same_ids_do_not_lift_each_others_fingers(source):
    table = Listener()
    for number in range(1, 4):
        table.hear(cursors(number, {1: A}, source=source), port=1)
        reading = table.hear(cursors(number, {1: B}, source=source), port=2)
    assert places(reading) == [A, B] and len({c.id for c in reading.contacts}) == 2
    table.hear(cursors(4, {}, source=source), port=1)
    assert places(table.wait(0.1)) == [B]


@pytest.mark.parametrize("second", [{1: B}, {2: A}])
def test_a_second_sender_is_not_taken_for_the_first_though_its_number_follows(second):
    table = Listener()
    table.hear(cursors(1, {1: A}), port=1)
    assert len(table.hear(cursors(2, second), port=2).contacts) == 2


def test_named_senders_may_share_a_socket():
    packets = cursors(90, {1: A}, source="left"), cursors(2, {1: B}, source="right")
    assert places(Listener().hear(*packets)) == [A, B]


def test_a_sender_that_opens_a_socket_for_each_bundle_leaves_no_trail():
    table = Listener()
    seen = [table.hear(cursors(n, {1: (n / 400, 0.5)}), port=n) for n in range(1, 200)]
    assert {tuple(c.id for c in reading.contacts) for reading in seen} == {(1,)}


@pytest.mark.parametrize(
    ("reached", "source", "port", "frames"),
    [(500, None, 1000, 1), (90, None, 1000, 20), (90, "rtv", 2000, 1), (90, None, 2000, 200)],
)
def test_a_restarted_sender_leaves_no_stuck_touch(reached, source, port, frames):
    table = Listener()
    [old] = table.hear(cursors(reached, {1: A}, source=source)).contacts
    anew = [cursors(n + 1, {1: B}, source=source) for n in range(frames)]
    [new] = table.hear(*anew, port=port).contacts
    assert (new.x, new.y) == B and new.id != old.id


def test_a_blob_is_an_ellipse_of_its_size_and_angle():
    [shield] = Listener().hear(blobs(1, {1: (0.5, 0.5, math.pi / 2, 0.2, 0.1)})).shields
    assert np.ptp(shield.outline, axis=0) * TABLE == pytest.approx((49.8, 177), abs=0.5)
    assert shield.tag is None and shield.angle == pytest.approx(math.pi / 2)


def test_an_object_is_a_square_with_its_tag_and_angle_until_a_blob_gives_its_shape():
    table = Listener(object_mm=80)
    [square] = table.hear(objects(1, {3: (42, *A, 1.0)})).shields
    assert (square.tag, square.angle, in_mm(square).area) == (42, 1.0, pytest.approx(6400))
    [oval] = table.hear(blobs(1, {3: (*A, 0.0, 0.2, 0.1)})).shields
    assert (oval.id, oval.tag, oval.angle, len(oval.outline) > 4) == (square.id, 42, 1.0, True)
    assert table.hear(objects(2, {3: (43, *A, 1.0)})).shields[0].id != square.id


@pytest.mark.parametrize("session", [1, 77])
@pytest.mark.parametrize("order", [1, -1])
def test_a_finger_that_is_both_cursor_and_blob_is_one_contact_throughout(session, order):
    table, tip = Listener(), {session: (*A, 0.0, 0.02, 0.03)}
    landing, lifting = (cursors(1, {1: A}), blobs(1, tip)), (cursors(2, {}), blobs(2, {}))
    seen = [table.hear(p) for p in (cursors(0, {}), *landing[::order], *lifting[::order])]
    assert not any(reading.shields for reading in seen)
    assert len(seen[2].contacts) == 1 and seen[2].contacts[0].size > 0.015


def test_a_finger_in_a_large_blob_belongs_to_that_hand():
    reading = Listener().hear(cursors(1, {1: A, 2: B}), blobs(1, {9: (0.3, 0.5, 0.0, 0.2, 0.2)}))
    assert [contact.hand for contact in reading.contacts] == [reading.shields[0].id, None]


RING, HOLE = (0.1, 0.1, 0.4, 0.1, 0.4, 0.4, 0.25, 0.2, 0.1, 0.4), (0.2, 0.12, 0.3, 0.12, 0.25, 0.15)
EVERYTHING_2 = frame_2(
    1,
    [1, 2, 3, 4],
    ("ptr", 1, 0, 0, *B, 1.5, 0.0, 0.02, 1.0),
    ("ptr", 2, 0, 0, *A, 0.0, 0.0, 0.02, -0.5),
    ("tok", 3, 0, 12, *A, 2.0),
    ("bnd", 3, *A, 2.0, 0.1, 0.1, 0.01),
    ("bnd", 4, *A, 0.0, 0.3, 0.3, 0.05),
    ("ocg", 4, *RING),
    ("icg", 4, *HOLE),
)


def test_tuio_2_gives_pointers_tokens_bounds_and_contours():
    table = Listener()
    reading = table.hear(EVERYTHING_2)
    [contact], (token, hand) = reading.contacts, reading.shields  # the other pointer hovers
    assert (contact.x, contact.angle) == (0.75, 1.5)
    assert contact.size * TABLE[0] == pytest.approx(0.04 * TABLE[1])
    assert (token.tag, token.angle, len(token.outline)) == (12, 2.0, 4)
    assert np.allclose(hand.outline.ravel(), RING) and np.allclose(hand.holes[0].ravel(), HOLE)
    table.hear(frame_2(2, [4]), EVERYTHING_2)
    assert [s.id for s in table.wait(0.1).shields] == [hand.id]


@pytest.mark.parametrize(
    "packet",
    [
        b"",
        b"GET / HTTP/1.1\r\n",
        cursors(2, {})[:-3],
        bundle() + (-4).to_bytes(4, signed=True),
        cursors(2, {2: (math.nan, 0.5)}),
        cursors(2, {2: ("left", 0.5)}),
        cursors(2, {}, alive=range(MAX_SESSIONS + 1)),
        bundle((CUR, "alive"), (CUR, "set", 1), (CUR, "fseq", 2)),
        bundle((CUR,)),
        frame_2(2, [1], ("ocg", 1, *RING[:-1])),
        b"".join(bundle() + (20 * n - 4).to_bytes(4) for n in range(2000, 0, -1)) + bundle(),
    ],
    ids=lambda packet: f"{len(packet)} bytes",
)
def test_a_malformed_packet_is_counted_and_changes_nothing(packet):
    table = Listener()
    assert places(table.hear(cursors(1, {1: A}), packet)) == [A]
    assert table.dropped == 1


def test_senders_past_the_limit_are_refused_and_a_crowd_still_fits_a_frame():
    table, crowd = Listener(), cursors(1, dict.fromkeys(range(4), A))
    for port in range(MAX_STREAMS + 3):
        table.receiver.take(table.receiver.read(crowd), ("127.0.0.1", port), 0.0)
    assert table.dropped == 3 and len(table.wait(0).contacts) == MAX_CONTACTS


def test_contours_past_the_limit_are_counted_and_fingers_go_on():
    table, ring = Listener(), np.linspace(0.1, 0.2, 4096).tolist()
    for n in range(1, 10):
        table.hear(frame_2(n, range(10), ("ocg", n, *ring), ("ptr", 0, 0, 0, *B)))
    assert table.dropped == 1 and places(table.wait(0)) == [B]


_VALUES = st.integers(-2, 3) | st.floats(0, 1) | st.floats(width=32) | st.sampled_from(["x", None])
_HEADS = [(f"/tuio2/{kind}",) for kind in ("frm", "ptr", "tok", "bnd", "ocg", "icg", "alv")] + [
    (f"/tuio/2D{profile}", command)
    for profile in ("cur", "obj", "blb")
    for command in ("source", "alive", "set", "fseq")
]
_MESSAGES = st.builds(
    lambda head, rest: (*head, *rest), st.sampled_from(_HEADS), st.lists(_VALUES, max_size=9)
)
_REALS = st.lists(st.floats(-3, 3) | st.floats(width=32), min_size=8, max_size=8)
_PACKETS = st.one_of(
    st.lists(_MESSAGES, max_size=3).map(lambda messages: bundle(*messages)),
    _REALS.map(lambda v: frame_2(-1, [1], ("ocg", 1, *v), ("icg", 1, *v[::-1]))),
    _REALS.map(lambda v: frame_2(-1, [1], ("ptr", 1, 0, 0, *v), ("bnd", 1, *v))),
    _REALS.map(lambda v: blobs(-1, {1: v[:5]})),
    _REALS.map(lambda v: objects(-1, {1: (-5, *v[:3])})),
    damaged(EVERYTHING_2),
    damaged(cursors(3, {1: A}, source="rtv")),
    st.binary(max_size=40),
)


@settings(max_examples=150)
@given(st.lists(_PACKETS, max_size=5))
def test_no_packets_give_a_frame_that_the_server_would_refuse_or_a_stuck_touch(packets):
    table = Listener()
    for packet in packets:
        reading = table.hear(packet)
        decode_frame(encode_frame(Frame("", 0, 0, 0, "person", reading.contacts, reading.shields)))
    assert not (table.wait(3.1).contacts or table.wait(0).shields)
