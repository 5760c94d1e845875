"""How long after a service crashes or hangs the table can be played again."""

import os
import signal
import tempfile
import time
from pathlib import Path

from _report import report
from _screen import a_screen
from shieldwall._net.sockets import SnapshotReceiver
from support.processes import Processes, services_of

STEADY = 10.5  # seconds after which a failure is a first failure again


def seconds_until_playable(table: Processes, run, name: str, how: signal.Signals) -> float:
    """Until a new process runs, and a snapshot shows fresh frames from sensor and display."""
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
        for how, word in ((signal.SIGKILL, "crashes"), (signal.SIGSTOP, "hangs")):
            time.sleep(STEADY)
            for name in ("server", "sensor", "display"):
                report(
                    f"the {name} {word}: playable after",
                    seconds_until_playable(table, run, name, how),
                    "s",
                    most=3,
                )
                time.sleep(1)
