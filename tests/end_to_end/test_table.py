"""The table without a window: real processes and real sockets."""

import json
import socket

import pytest
import zmq

from shieldwall import Contact, Frame
from shieldwall._base.errors import UserError
from shieldwall._net.address import Address, Port, connect, new_socket
from shieldwall._net.sockets import FrameSender, SnapshotReceiver, ask
from support.processes import assert_refused, children_of, is_gone, shieldwall, wait_for


def test_the_demo_plays_a_match_to_its_end_which_then_verifies_in_another_process(
    processes, tmp_path
):
    config, recording = tmp_path / "short.toml", tmp_path / "match.mcap"
    config.write_text("[apps.defense]\nshort_base_hits = 1\nlong_base_hits = 1\n")
    table = processes.start("run", "--config", config, "--record", recording)
    wait_for(lambda: " wins" in processes.log(table), "a winner")
    assert f"shieldwall display --port {processes.port}" in processes.log(table)

    with FrameSender(processes.address) as sender:  # a second source, which ends the demo
        seq = iter(range(10**6))

        def touched():
            sender.send(Frame("visitor", 0, next(seq), 0.0, contacts=(Contact(1, 0.5, 0.8),)))
            return (status := processes.status()) and not status["demo"] and status["contacts"] == 1

        wait_for(touched, "the demo to yield")
        ignored = [source["name"] for source in processes.status()["sources"] if source["ignored"]]
        assert ignored == ["demo"]
    services = children_of(table)
    assert len(services) == 2
    assert processes.interrupt(table) == 0
    assert all(map(is_gone, services))

    facts = json.loads(shieldwall("info", recording, "--json").stdout)
    assert {source["name"] for source in facts["sources"]} == {"demo", "visitor"}
    assert facts["complete"]
    assert len(facts["runs"]) >= 2
    verdict = shieldwall("simulate", recording, "--verify")
    assert f"all {facts['hashes']} hashes match" in verdict.stdout, verdict.stderr


def test_shots_bounce_off_the_filmed_hands(processes, real_data):
    processes.start("run", "--source", real_data / "camera/video_test2.avi", "--seed", 1)
    with SnapshotReceiver(processes.address) as receiver:

        def bounce_off_a_hand():
            snapshot = receiver.receive(0.5)
            hands = [o for o in snapshot.outlines if len(o.rings[0]) > 20] if snapshot else []
            return hands and any(event.kind == "bounce" for _, _, event in snapshot.events)

        assert wait_for(bounce_off_a_hand, "a bounce off a filmed hand", seconds=150)


def test_a_recording_cut_by_kill_loses_at_most_a_second_and_the_sensor_finds_the_next_server(
    processes, tmp_path
):
    recording = tmp_path / "cut.mcap"
    processes.start("sensor")
    server = processes.start("server", "--record", recording)
    tick = processes.wait_for_status(lambda s: s["sources"] and s["tick"] > 150)["tick"]
    server.kill()
    server.wait()
    processes.start("server")
    facts = json.loads(shieldwall("info", recording, "--json").stdout)
    assert not facts["complete"]
    assert facts["ticks"] >= tick - 60
    assert "hashes match" in shieldwall("simulate", recording, "--verify").stdout
    assert processes.wait_for_status(lambda s: s["sources"])["sources"][0]["name"] == "demo"


def test_a_replay_plays_a_file_into_a_live_server_and_lets_go(processes, tmp_path):
    fingers = [{"id": 1, "x": 0.5, "y": 0.2}, {"id": 2, "x": 0.5, "y": 0.8}]
    path = tmp_path / "touches.jsonl"
    path.write_text(
        "\n".join(map(json.dumps, [{"t": 0}, {"t": 50, "contacts": fingers}, {"t": 99}]))
    )
    processes.start("server")
    processes.wait_for_status()
    replay = processes.start("replay", path, "--from", 49.9, "--to", 52, "--rate", 2, "--loop")
    status = processes.wait_for_status(lambda s: s["contacts"] == 2)
    assert (status["status"]["phase"], status["sources"][0]["origin"]) == ("playing", "replay")
    assert processes.interrupt(replay) == 0
    processes.wait_for_status(lambda s: s["contacts"] == 0)
    reported = json.loads(shieldwall("status", "--json", "--port", processes.port).stdout)
    assert {"tick", "app", "tick_rate", "sources", "contacts", "rejected"} <= set(reported)


def test_bad_messages_are_counted_and_the_watching_ports_take_no_command(processes):
    processes.start("server")
    processes.wait_for_status()
    with connect(new_socket(zmq.PUSH, 1024, 8), processes.address, Port.FRAMES) as raw:
        raw.send(b"not a frame")
        processes.wait_for_status(lambda s: s["rejected"] == 1)
    with pytest.raises(UserError, match="does not take"):
        ask(processes.address, "command", {"name": "app", "value": "launcher"}, seconds=30)
    assert processes.wait_for_status()["app"] == "defense"


def test_sharing_opens_only_the_watching_ports_and_prints_how_to_watch(processes):
    server = processes.start("server", "--share", "127.0.0.2")
    processes.wait_for_status()
    assert ask(Address("127.0.0.2", processes.port), "status", seconds=30)["app"] == "defense"
    for port in (Port.FRAMES, Port.CONTROL):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", processes.port + port))
    assert f"display 127.0.0.2 --spectator --port {processes.port}" in processes.log(server)
    assert_refused(shieldwall("server", "--port", processes.port), processes.port, "taken")


def test_a_switch_from_the_terminal_to_an_app_that_raises_ends_at_the_launcher_and_replays(
    processes, tmp_path
):
    app, recording = tmp_path / "faulty.py", tmp_path / "switch.mcap"
    app.write_text(
        "from shieldwall_server.api import App\n"
        "class Faulty(App):\n"
        "    def on_tick(self):\n"
        "        1 / (self.world.tick - 5)\n"
    )
    server = processes.start("server", "--record", recording)
    processes.wait_for_status()
    assert_refused(shieldwall("app", "defence", "--port", processes.port), "did you mean defense")
    assert shieldwall("app", "faulty.py", "--port", processes.port, cwd=tmp_path).returncode == 0
    processes.wait_for_status(lambda s: s["app"] == "launcher")
    assert processes.interrupt(server) == 0
    assert 'faulty.py", line 4, in on_tick' in processes.log(server)
    runs = json.loads(shieldwall("info", recording, "--json").stdout)["runs"]
    assert [run["app"] for run in runs] == ["defense", str(app), "launcher"]
    assert all(run["date"] for run in runs)  # although no source has sent a frame
    assert "hashes match" in shieldwall("simulate", recording, "--verify").stdout
