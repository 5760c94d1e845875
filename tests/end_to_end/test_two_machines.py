"""A table shared on every address, and a guest across a slow, lossy network that is then cut."""

import json
import sys

from support.processes import COMMAND, wait_for
from support.two_machines import GUEST, TABLE, two_machines

# A spectator without a window, at the guest's relay.
WATCH = """
import json, time
from shieldwall._net.address import Address
from shieldwall_display._client.table_client import TableClient
client = TableClient(Address())
while True:
    time.sleep(0.1)
    if (seen := client.poll(time.monotonic(), time.time())) and client.has_every_look:
        age = [time.time() - captured for _, captured in seen.sources.values()]
        print(json.dumps({"tick": seen.tick, "looks": len(client.looks), "age": age}), flush=True)
"""


def lines_of(log):
    return [json.loads(line) for line in log.read_text().split("\n")[:-1] if '"tick"' in line]


def test_play_and_watching_survive_delay_loss_and_a_partition(key, tmp_path):
    (config := tmp_path / "keyless.toml").write_text("")
    finger = {"t": 0, "contacts": [{"id": 1, "x": 0.5, "y": 0.2}]}
    (touches := tmp_path / "finger.jsonl").write_text(json.dumps(finger) + '\n{"t": 600}')
    at_table, at_guest, relay, stranger = (tmp_path / f"{n}.log" for n in range(4))

    def next_line(log, condition, what):
        old = len(lines_of(log))
        return wait_for(lambda: next(filter(condition, lines_of(log)[old:]), None), what)

    with two_machines(delay_ms=30, jitter_ms=5) as (table, guest):
        table.start(*COMMAND, "server", "--share", log=(server := tmp_path / "server.log"))
        wait_for(lambda: "to play from" in server.read_text(), "the server")
        table.start(*COMMAND, "status", "--live", "--json", "--config", config, log=at_table)
        keyless = "--host", TABLE, "--config", config
        assert guest.start(*COMMAND, "app", "launcher", *keyless, log=stranger).wait() == 1
        assert "needs its key to play" in stranger.read_text()

        for machine in (table, guest):
            machine.lose(3)
        guest.start(*COMMAND, "replay", touches, "--host", TABLE)
        guest.start(*COMMAND, "relay", TABLE, log=relay)
        guest.start(sys.executable, "-c", WATCH, log=at_guest)
        status = next_line(at_table, lambda s: s["contacts"] and s["displays"], "the guest")
        assert status["sources"][0]["name"].endswith(f"@{GUEST}")
        assert list(status["display_hosts"]) == [GUEST]
        seen = next_line(at_guest, lambda s: s["looks"] and s["age"], "the guest's own touch")
        assert seen["age"][0] > 0.04  # it has been over the network twice

        for machine in (table, guest):
            machine.lose(100)
        cut = next_line(at_table, lambda s: not s["contacts"], "the touch to lift")
        wait_for(lambda: "gone silent" in relay.read_text(), "the relay to notice")
        later = next_line(at_table, lambda s: s["tick"] > cut["tick"] + 180, "the table to go on")

        for machine in (table, guest):
            machine.lose(3)
        next_line(at_table, lambda s: s["contacts"], "the touch to come back")
        next_line(at_guest, lambda s: s["tick"] > later["tick"] and s["age"], "the picture")
