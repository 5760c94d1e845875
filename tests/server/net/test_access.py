"""Who may play and watch, and what those who may not are told."""

import json
import socket
from contextlib import closing

import pytest
import zmq

from shieldwall._base.errors import UserError
from shieldwall._net.address import Address, Port, connect, new_socket
from shieldwall._net.handshake import Rejected
from shieldwall._net.keys import new_key
from shieldwall._net.sockets import FrameSender, SnapshotReceiver, ask
from shieldwall._protocol import wire
from shieldwall._protocol.frame_codec import encode_frame
from support.hosted import AFAR, status_when, table, touch
from support.processes import PATIENCE, assert_refused, shieldwall, wait_for


def refusal_of(address):
    with FrameSender(address) as sender, pytest.raises(Rejected) as refusal:
        sender.wait_for_server(PATIENCE)
    return str(refusal.value)


def test_players_with_the_key_join_those_on_loopback_and_no_name_collides(port, key):
    afar = Address(AFAR, port, key)
    with (
        table(port, AFAR),
        FrameSender(Address(port=port)) as own,
        FrameSender(afar) as one,
        FrameSender(afar) as other,
    ):

        def play():
            for start, sender in enumerate((own, one, other)):
                sender.send(touch("mouse-7", 1, start=start))

        status = status_when(port, lambda s: s["contacts"] == len(s["sources"]) == 3, play)
    names = sorted(source["name"].partition("@")[0] for source in status["sources"])
    assert names == ["mouse-7", "mouse-remote-7", "mouse-remote-7#2"]


def test_each_who_may_not_play_is_told_why_and_counted(port, key):
    with table(port, AFAR):
        assert "needs its key to play" in refusal_of(Address(AFAR, port))
        assert "only watches" in refusal_of(Address(AFAR, port, key.for_watching()))
        wrong = new_key()
        assert f"refuses the key {wrong.fingerprint}" in refusal_of(Address(AFAR, port, wrong))
        assert status_when(port, lambda s: s["rejected_by_kind"].get("connection", 0) >= 3)


def test_a_table_without_a_key_takes_no_remote_player_and_says_how_to_mend_that(port):
    with table(port, AFAR):
        assert "shieldwall key" in refusal_of(Address(AFAR, port, new_key()))
        with SnapshotReceiver(Address(AFAR, port, new_key())) as receiver:
            assert receiver.receive(PATIENCE)  # the key of some other table does no harm


@pytest.mark.parametrize("shown", ["nothing", "the watching key", "the table's public key"])
def test_a_peer_that_skips_the_hello_gets_no_frame_or_command_in(port, key, shown):
    afar, message = Address(AFAR, port), wire.pack("command", {"name": "sneak"})
    with table(port, AFAR):
        for kind, target, data in (
            (zmq.PUSH, Port.FRAMES, encode_frame(touch("sneak", 1))),
            (zmq.DEALER, Port.CONTROL, message),
        ):
            before = status_when(port)["rejected"]
            with new_socket(kind, 4096, 4) as raw:
                raw.reconnect_ivl = -1
                if shown != "nothing":  # only the authenticator stands in the way of these
                    raw.curve_serverkey = key.pair("table")[0]
                    pair = key.for_watching().pair("guest")
                    raw.curve_publickey, raw.curve_secretkey = (
                        pair if shown == "the watching key" else zmq.curve_keypair()
                    )
                raw.sndtimeo = 0
                connect(raw, afar, target)
                if raw.poll(0, zmq.POLLOUT):
                    raw.send(data)
                status = status_when(port, lambda s, before=before: s["rejected"] > before)
    assert status["status"] == {"presses": {}, "commands": []}


def test_the_ports_for_watching_take_no_touch_or_command_even_with_the_key(port, key):
    afar = Address(AFAR, port, key)
    with table(port, AFAR, watching_needs_key=True):
        for kind, fields in (("command", {"name": "sneak"}), ("frame", {"source": "sneak"})):
            with pytest.raises(UserError, match="does not take"):
                ask(afar, kind, fields, seconds=PATIENCE)
        with new_socket(zmq.XSUB, 2**20, 4) as raw:
            connect(raw, afar, Port.SNAPSHOTS, key.for_watching())
            raw.send(encode_frame(touch("sneak", 1)))
            raw.send(b"\x01")
            assert raw.poll(1000 * PATIENCE)  # so what it sent before has arrived too
        status = status_when(port)
    assert (status["sources"], status["status"]["commands"]) == ([], [])


def test_watching_can_need_a_key_but_never_on_loopback(port, key):
    with table(port, AFAR, watching_needs_key=True):
        for address in (
            Address(port=port),
            Address(AFAR, port, key),
            Address(AFAR, port, key.for_watching()),
        ):
            with SnapshotReceiver(address) as receiver:
                assert receiver.receive(PATIENCE)
        with SnapshotReceiver(Address(AFAR, port)) as receiver:
            assert receiver.receive(PATIENCE) is None
            assert "needs its key to watch" in receiver.connection.refusal
        with pytest.raises(Rejected, match="refuses the key"):
            ask(Address(AFAR, port, new_key()), "status", seconds=PATIENCE)


def test_a_table_that_should_need_a_key_and_has_none_does_not_open(port):
    with pytest.raises(UserError, match="shieldwall key"):
        table(port, AFAR, watching_needs_key=True)


def test_no_remote_peer_can_make_the_server_run_a_file_or_stop(port, key, tmp_path):
    proof, file = tmp_path / "ran", tmp_path / "app.py"
    file.write_text(f"open({str(proof)!r}, 'w').close()")

    def command(name, value):
        order = {"name": name, "value": value}
        return ask(Address(AFAR, port, key), "command", order, Port.CONTROL, PATIENCE)

    with table(port, AFAR):
        for choice in (str(file), f"{file}:default", f"{file}:"):
            with pytest.raises(UserError, match="only an installed app"):
                command("app", choice)
        with pytest.raises(UserError, match="own machine"):
            command("stop", None)
        command("app", "defense")
        status_when(port, lambda s: s["app"] == "defense")
    assert not proof.exists()


def test_a_player_and_a_spectator_come_back_after_the_table_restarts(port, key):
    afar = Address(AFAR, port, key)
    with FrameSender(afar) as sender, SnapshotReceiver(afar) as receiver:
        for keyed in (False, True):
            with table(port, AFAR, watching_needs_key=keyed):
                status_when(port, lambda s: s["contacts"], lambda: sender.send(touch("a", 1)))
                wait_for(lambda k=keyed: receiver.receive(0.1) and receiver.connection.keyed == k)


def test_another_release_is_explained_to_a_player_and_to_the_table(port, key, monkeypatch):
    pack = wire.pack
    with table(port, AFAR), FrameSender(Address(port=port)) as sender:
        monkeypatch.setattr(
            wire, "pack", lambda k, f: pack(k, {**f, "v": 2} if k in ("error", "hello") else f)
        )
        assert "wire version 2" in refusal_of(Address(AFAR, port, key))
        sender.wait_for_server(PATIENCE)
        sender.connection.socket.send(pack("frame", {"v": 2}))
        status = status_when(port, lambda s: "frame" in s["rejected_by_kind"])
    assert "install the same Shieldwall release" in status["last_rejection"]


def test_something_else_on_the_port_is_not_taken_for_a_table(port):
    with closing(socket.create_server((AFAR, port + Port.QUERIES))) as web:
        web.settimeout(PATIENCE)
        with SnapshotReceiver(Address(AFAR, port)) as receiver, web.accept()[0] as peer:
            peer.recv(64)
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            receiver.receive(PATIENCE)
            assert "is not a table" in receiver.connection.refusal


def test_a_remote_sensor_needs_the_key_and_status_shows_it_live(processes, key, tmp_path):
    server = processes.start("server", "--share", AFAR)
    processes.start("sensor", "--host", AFAR)
    processes.wait_for_status(lambda s: s["sources"] and s["sources"][0]["rate"] > 0)
    assert f"--port {processes.port} --key FILE" in processes.log(server)
    (elsewhere := tmp_path / "laptop.toml").write_text("")
    flags = "--host", AFAR, "--port", processes.port, "--config", elsewhere
    assert_refused(shieldwall("sensor", *flags), "needs its key to play", "--key")
    live = processes.start("status", AFAR, "--live", "--json")
    wait_for(lambda: processes.log(live).count('"tick"') >= 2 and processes.log(live)[-1] == "\n")
    assert processes.interrupt(live) == 0
    reports = [r for r in map(json.loads, processes.log(live).splitlines()) if "tick" in r]
    assert reports[0]["tick"] < reports[1]["tick"]
    assert reports[1]["rejected"] >= 1


@pytest.mark.parametrize("host", ["127.0.0.1", AFAR])
def test_a_message_too_large_to_be_read_is_counted_and_peers_that_just_leave_are_not(
    port, key, host
):
    address, kinds = Address(host, port, key), {Port.FRAMES: zmq.PUSH, Port.QUERIES: zmq.DEALER}
    with table(port, AFAR):
        for count, (target, kind) in enumerate(kinds.items(), 1):
            with FrameSender(address) as sender, SnapshotReceiver(address) as receiver:
                assert sender.wait_for_server(PATIENCE) and receiver.receive(PATIENCE)
                sender.send(touch("honest"))
            with new_socket(kind, 4096, 4) as raw:
                connect(raw, address, target, key if host == AFAR and target.plays else None)
                raw.send(bytes(10_000_000))
                status = status_when(port, lambda s, count=count: s["rejected"] >= count)
            assert status["rejected_by_kind"] == {"connection": count}
            assert "far over the limit" in status["last_rejection"]
            assert f"at port {port + target}" in status["last_rejection"]
