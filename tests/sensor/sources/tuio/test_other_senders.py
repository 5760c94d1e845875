"""Senders that bend the protocol, or use its rarer parts."""

import threading
from contextlib import closing
from itertools import permutations

import pytest
from pythonosc.osc_message_builder import build_msg
from websockets.sync.server import serve

from shieldwall._config.schema import Config
from shieldwall_sensor._pipeline.feeds import open_touch_source
from support.paths import CASES
from support.processes import wait_for
from support.tuio import (
    TABLE,
    Listener,
    behind_lengths,
    blobs,
    bundle,
    cursors,
    frame_2,
    objects,
    places,
    send,
)

A, B, CUR = (0.25, 0.5), (0.75, 0.125), "/tuio/2Dcur"


def readings_of(source):
    return open_touch_source(str(source), Config()).readings(TABLE)


def ids(readings):
    return {contact.id for reading in readings for contact in reading.contacts}


def test_ccvs_two_bundles_a_frame_give_what_one_gives():
    two, one = (list(readings_of(CASES / f"{n}.osc")) for n in ("ccv_two_bundles", "plain_hold"))
    assert len(ids(two)) == 2
    assert list(map(places, two)) == list(map(places, one))


@pytest.mark.parametrize("order", [1, -1])
def test_bundles_of_one_number_each_add_their_own_alive_even_at_a_low_rate(order):
    table, seen = Listener(), []
    table.hear(cursors(0, {}))
    for number in range(1, 6):
        table.hear(*[cursors(number, {1: A}), cursors(number, {180: B})][::order])
        seen.append(table.wait(0.2))
    assert len(ids(seen)) == 2 and all(places(reading) == [A, B] for reading in seen)


@pytest.mark.parametrize("number", [-1, 0, 7])
def test_a_sender_whose_number_never_changes_still_lifts(number):
    table = Listener()
    assert table.hear(cursors(number, {1: A}), cursors(number, {1: A})).contacts
    table.hear(cursors(number, {}))
    assert not table.wait(0.07).contacts


def test_one_missing_frame_is_bridged_unless_the_id_comes_back_far_away():
    table = Listener()
    seen = [table.hear(cursors(n, {} if n % 2 else {1: A})) for n in range(5)]
    assert len(ids(seen)) == 1 and all(reading.contacts for reading in seen)
    assert ids([table.hear(cursors(5, {}), cursors(6, {1: B}))]).isdisjoint(ids(seen))


def test_a_finger_that_changes_its_id_is_never_there_twice():
    assert places(Listener().hear(cursors(1, {1: A}), cursors(2, {2: A}))) == [A]


def test_a_log_bridges_a_missing_frame_and_delays_no_lift(tmp_path):
    down = [True, False, True, False, False, True, False]
    packets = (cursors(n, {1: A} if is_down else {}) for n, is_down in enumerate(down))
    (tmp_path / "a.osc").write_bytes(behind_lengths(*packets))
    assert [len(r.contacts) for r in readings_of(tmp_path / "a.osc")] == [1, 1, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("profile", ["/tuio/25Dcur", "/tuio/3Dcur"])
def test_cursors_with_a_z_are_contacts_and_are_not_doubled_by_2d_ones(profile):
    deep = (profile, "alive", 1), (profile, "set", 1, *A, 0.3, 0.1, 0.1, 0.1, 0.1)
    table = Listener()
    [contact] = table.hear(bundle(*deep, (profile, "fseq", 1))).contacts
    assert (contact.x, contact.y, contact.size) == (*A, 0)
    assert places(table.hear(cursors(1, {1: A}))) == [A]


@pytest.mark.parametrize(
    "packet",
    [
        blobs(1, {1: (*A, 0.0, 0.02, 0.03), 2: (*B, 0.0, 0.1, 0.2)}),
        frame_2(1, [1, 2], ("bnd", 1, *A, 0.0, 0.02, 0.03), ("bnd", 2, *B, 0.0, 0.1, 0.2)),
    ],
    ids=["1.1", "2.0"],
)
def test_small_blobs_are_fingertips_until_their_sender_has_a_cursor(packet):
    table = Listener()
    table.hear(cursors(1, {}), packet)
    assert places(table.wait(0.1)) == [A] and len(table.wait(0).shields) == 1


def test_a_small_blob_of_a_sender_with_cursors_is_a_shield():
    table = Listener()
    table.hear(cursors(1, {1: B}), blobs(1, {2: (*A, 0.0, 0.02, 0.03)}))
    assert places(table.wait(0.1)) == [B] and len(table.wait(0).shields) == 1


@pytest.mark.parametrize("is_loose", [True, False])
@pytest.mark.parametrize(
    "order",
    [*permutations(["alive", "set", "fseq"]), *permutations(["alive", "set"])],
    ids="-".join,
)
def test_a_tap_lasts_as_long_as_it_did_wherever_fseq_is(order, is_loose, tmp_path):
    def packets(number, is_down):
        said = {"alive": [1] * is_down, "set": [1, *A, 0.0, 0.0, 0.0], "fseq": [number]}
        messages = [(CUR, word, *said[word]) for word in order if is_down or word != "set"]
        return [build_msg(m[0], m[1:]).dgram for m in messages] if is_loose else [bundle(*messages)]

    table, taps = Listener(), []
    for number in (1, 3):
        taps.append(table.hear(*packets(number, True)))
        table.hear(*packets(number + 1, False))
        assert places(taps[-1]) == [A] and not table.wait(0.07).contacts
    assert len(ids(taps)) == 2
    log = [packet for n in range(7) for packet in packets(n, n < 6)]
    (tmp_path / "a.osc").write_bytes(behind_lengths(*log))
    assert [len(r.contacts) for r in readings_of(tmp_path / "a.osc")] == [1] * 6 + [0]


def test_a_resting_object_stays_while_its_sender_sends_any_profile_and_has_not_restarted():
    table = Listener(hold_seconds=0.1)
    table.hear(objects(500, {1: (4, *A, 0.0)}))
    assert table.hear(*(cursors(n, {}) for n in range(500, 520))).shields
    assert not table.hear(*(cursors(n, {}) for n in range(20))).shields


def test_frame_0_of_tuio_2_is_no_restart():
    table = Listener()
    seen = [table.hear(frame_2(n, [1], ("ptr", 1, 0, 0, *A))) for n in (500, 0, 501)]
    assert len(ids(seen)) == 1


@pytest.mark.parametrize(
    ("packet", "words"),
    [
        (cursors(-1, {1: (320.0, 240.0)}), "pixels"),
        (frame_2(0, [1], ("ocg", 1, 10.0, 10.0, 90.0, 10.0, 50.0, 80.0)), "pixels"),
        (bundle(("/tuio/3Dobj", "alive", 1)), "/tuio/3Dobj"),
        (bundle(("/1/xy\x1b", 0.5, 0.5)), "/1/xy?"),
        (bundle((CUR, "set", 1, *A, 0.0, 0.0, 0.0)), "no `alive`"),
        (b'<OSCPACKET ADDRESS="127.0.0.1">', "XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_unusable_is_logged_once_and_is_a_problem_while_it_lasts(packet, words, caplog):
    table = Listener()
    [problem] = table.hear(*[packet] * 20).problems
    assert problem.code == "unusable" and words in problem.text
    assert sum(words in message for message in caplog.messages) == 1
    assert not table.wait(31).problems


def test_a_live_finger_lifts_though_its_sender_then_falls_silent(port):
    with closing(readings_of(f"tuio:{port}")) as readings:
        send(port, cursors(1, {1: A}), cursors(2, {}))
        down = wait_for(lambda: (reading := next(readings)).contacts and reading)
        up = wait_for(lambda: not (reading := next(readings)).contacts and reading)
        assert up.time > down.time


def test_a_websocket_tracker_is_connected_to_when_it_starts_and_its_end_lifts(port):
    def codes():
        return [problem.code for problem in next(readings).problems]

    def track(link):
        link.send(cursors(1, {1: A}))
        done.wait()

    done = threading.Event()
    with closing(readings_of(f"tuio:ws://127.0.0.1:{port}/tuio")) as readings:
        assert codes() == ["absent"]
        with serve(track, "127.0.0.1", port) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                wait_for(lambda: places(next(readings)) == [A])
            finally:
                done.set()
        wait_for(lambda: codes() == ["lost"])
        assert not next(readings).contacts
