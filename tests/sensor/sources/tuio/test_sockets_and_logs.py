import gzip
import socket
from contextlib import closing

import pytest
from hypothesis import given
from pythonosc import slip

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall_sensor._pipeline.feeds import open_feeds, open_touch_source
from shieldwall_sensor._pipeline.runner import Runner
from shieldwall_sensor._sources.names import places_of
from support.garbage import damaged
from support.processes import shieldwall, wait_for
from support.tuio import TABLE, behind_lengths, cursors, places, send

A, B = (0.25, 0.5), (0.75, 0.125)
PATIENT = Config(tuio={"hold_seconds": 1000})


def listening(source):
    return closing(open_touch_source(source, PATIENT).readings(TABLE))


def until(readings, wanted):
    wait_for(lambda: places(next(readings)) == wanted, f"contacts at {wanted}")


def frames_of(source):
    feeds = open_feeds(places_of(Config(), [str(source)]), Config())
    return [step.frame for step in Runner(feeds, Config()).track()]


def test_a_tap_is_seen_though_both_its_datagrams_were_waiting(port):
    with listening(f"tuio:{port}") as readings:
        send(port, b"garbage", cursors(1, {1: A}), cursors(2, {}))
        until(readings, [A])
        until(readings, [])


def test_status_counts_the_packets_that_a_sensor_drops(processes, port):
    processes.start("server")
    processes.start("sensor", "--source", f"tuio:{port}")
    [source] = processes.wait_for_status(lambda status: status["sources"])["sources"]
    assert source["dropped"] == 0
    send(port, b"garbage", cursors(1, {1: A})[:-5], cursors(2, {}))
    processes.wait_for_status(lambda status: [s["dropped"] for s in status["sources"]] == [2])
    wait_for(lambda: "bad packets: 2" in shieldwall("status", "--port", processes.port).stdout)


def test_it_listens_on_loopback_alone_unless_given_an_address(port):
    with listening(f"tuio:{port}") as default, listening(f"tuio:127.0.0.2:{port}") as other:
        send(port, cursors(1, {1: A}))  # the second could not have bound beside a wildcard
        until(default, [A])
        assert not next(other).contacts


@pytest.mark.parametrize("framed", [behind_lengths, slip.encode])
def test_tcp_may_arrive_in_any_pieces_and_disconnecting_lifts(port, framed):
    with listening(f"tuio:{port}") as readings:
        with socket.create_connection(("127.0.0.1", port)) as tracker:
            data = framed(cursors(0xC0DB, {1: A}))
            for piece in (data[:2], data[2:30], data[30:]):
                next(readings)
                tracker.sendall(piece)
            until(readings, [A])
        until(readings, [])


def test_a_connection_that_loses_its_framing_is_closed_and_others_go_on(port, caplog):
    with (
        listening(f"tuio:{port}") as readings,
        socket.create_connection(("127.0.0.1", port)) as bad,
    ):
        bad.sendall(behind_lengths(cursors(1, {1: A})) + b"\x7f\xff\xff\xff")
        until(readings, [A])
        send(port, cursors(1, {1: B}))
        until(readings, [B])
    assert "was closed" in caplog.text


def test_a_tracker_that_serves_tcp_is_connected_to_when_it_starts_and_restarts(port):
    with listening(f"tuio:tcp://127.0.0.1:{port}") as readings:
        assert not next(readings).contacts
        with socket.create_server(("127.0.0.1", port)) as server:
            server.setblocking(False)

            def accepted():
                next(readings)
                try:
                    return server.accept()[0]
                except BlockingIOError:
                    return None

            for at in (A, B):
                with wait_for(accepted) as link:
                    link.sendall(behind_lengths(cursors(1, {1: at})))
                    until(readings, [at])
                until(readings, [])


def test_a_taken_port_is_named(port):
    with listening(f"tuio:{port}") as first, pytest.raises(UserError, match=f"UDP port {port}"):
        next(first)
        open_touch_source(f"tuio:{port}", Config())


@pytest.mark.parametrize("address", ["99999", "0", "abc", "127.0.0.1", "tcp://", "wss://a:1", "²"])
def test_a_bad_address_gets_an_example(address):
    with pytest.raises(UserError, match="like tuio:3333"):
        open_touch_source(f"tuio:{address}", Config())


@pytest.mark.parametrize(
    ("name", "contacts", "most"),
    [
        ("osclog.osc.bz2", 5, 3),
        ("reactivision_hard-5point.tuio11.osc", 14, 6),
        ("Tuio2Test.tuio2.osc", 2, 2),
    ],
)
def test_real_logs_play_and_end_with_nothing_down(real_data, name, contacts, most):
    frames = frames_of(real_data / "tuio" / name)
    assert len({contact.id for frame in frames for contact in frame.contacts}) == contacts
    assert max(len(frame.contacts) for frame in frames) == most
    assert not (frames[-1].contacts or frames[-1].shields)


def test_a_real_devices_fingers_are_not_also_shields(real_data):
    frames = frames_of(f"tuio:{real_data}/tuio/osclog.osc.bz2")
    assert len(frames) == 278 / 2 and not any(frame.shields for frame in frames)


def test_cursors_held_close_together_span_a_shield(tmp_path):
    (tmp_path / "a.osc").write_bytes(behind_lengths(cursors(1, {1: A, 2: (0.28, 0.5), 3: B})))
    [frame] = frames_of(tmp_path / "a.osc")
    assert [contact.hand for contact in frame.contacts] == [frame.shields[0].id] * 2 + [None]


def test_a_log_keeps_its_times_and_plays_as_far_as_it_is_whole(tmp_path, caplog):
    stamped = [cursors(n, {1: (n / 10, 0.5)}, time=1e9 + n / 20) for n in range(1, 5)]
    (tmp_path / "a.gz").write_bytes(gzip.compress(behind_lengths(*stamped)[:-9]))
    frames = frames_of(tmp_path / "a.gz")
    assert [frame.time for frame in frames] == pytest.approx([0, 0.05, 0.1], abs=1e-5)
    assert (
        frames[-1].contacts[0].vx == pytest.approx(2, rel=0.01) and "within a packet" in caplog.text
    )


LOG = behind_lengths(*(cursors(n, {1: A}, time=1e9 + n) for n in range(3)))


@given(data=damaged(LOG) | damaged(gzip.compress(LOG, mtime=0)))
def test_a_damaged_log_is_refused_or_plays_forwards(tmp_path_factory, data):
    (path := tmp_path_factory.getbasetemp() / "damaged.osc").write_bytes(data)
    try:
        times = [frame.time for frame in frames_of(f"tuio:{path}")]
    except UserError:
        return
    assert times == sorted(times) and times[-1] < 200
