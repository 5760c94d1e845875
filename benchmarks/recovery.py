"""How long after a service crashes or hangs the table can be played again."""

import os
import signal
import tempfile
import time
from pathlib import Path

from _report import report
from _screen import a_screen
from shieldwall._net.sockets import SnapshotReceiver
from support.processes import Processes, services_of, wait_for

STABLE_AFTER = 10.5  # seconds of running, after which a restart has no backoff


def seconds_until_playable(table: Processes, run, name: str, how: signal.Signals) -> float:
    """Signal a service, and time until a snapshot has new frames from sensor and display."""
    old = services_of(run)[name]
    os.kill(old, how)
    began = time.time()
    with SnapshotReceiver(table.address) as receiver:
        while time.time() - began < 30:
            snapshot = receiver.receive(0.02)
            if snapshot and services_of(run).get(name, old) != old:
                fresh = {s[:4] for s, (_, at) in snapshot.sources.items() if at > began + 0.1}
                if {"demo", "mous"} <= fresh:
                    break
    return time.time() - began


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        a_screen(),
        Processes(Path(folder), quiet=True) as table,
    ):
        os.environ["XDG_STATE_HOME"] = folder
        run = table.start("run")
        wait_for(table.status, "the first start, which may compile", 120)
        for how, word, most in ((signal.SIGKILL, "crashes", 3), (signal.SIGSTOP, "hangs", 5)):
            time.sleep(STABLE_AFTER)
            for name in ("server", "sensor", "display"):
                report(
                    f"the {name} {word}: playable after",
                    seconds_until_playable(table, run, name, how),
                    "s",
                    most=most,
                )
                time.sleep(1)
