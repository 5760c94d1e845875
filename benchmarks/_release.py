"""The cost of live ticks against release 392dd83, which plays the same frames in step with ours.

Run as a script, it is one of the two servers. So it imports only what both versions have.
"""

import io
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Event

RELEASE = "392dd83"
_ROOT = Path(__file__).resolve().parent.parent
_FOLDERS = "shared", "services", "clients"


def tick_costs(app: str, frames: Sequence[bytes]) -> tuple[list[float], list[float]]:
    """Return the CPU milliseconds of each tick: the release's, and this version's."""
    from support.processes import reserve_ports

    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.check_output(["git", "archive", RELEASE, *_FOLDERS], cwd=_ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(home, filter="data")
        servers = []
        for root in (home, _ROOT):
            port, reservation = reserve_ports()
            stack.enter_context(reservation)
            path = os.pathsep.join(str(root / folder) for folder in _FOLDERS)
            folders = dict.fromkeys(("XDG_DATA_HOME", "XDG_STATE_HOME"), str(home))
            environment = os.environ | folders | {"PYTHONPATH": path}
            command = [sys.executable, __file__, app, str(port)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            servers.append(stack.enter_context(subprocess.Popen(command, env=environment, **pipes)))
        if hasattr(os, "sched_setaffinity"):  # a virtual machine's cores can differ in speed
            for server in servers:
                os.sched_setaffinity(server.pid, {max(os.sched_getaffinity(0))})
        costs: tuple[list[float], list[float]] = [], []
        for frame in frames:
            for server, own in zip(servers, costs, strict=True):
                pickle.dump(frame, server.stdin)
                server.stdin.flush()
                own.append(pickle.load(server.stdout))
        return costs


def _serve(app: str, port: str) -> None:
    import shieldwall_server
    from shieldwall_server._loop import Server

    if (Path(shieldwall_server.__file__).parent / "_tape.py").exists():
        from shieldwall._frame import decode_frame
        from shieldwall_server._recorder import Recorder
        from shieldwall_server._simulation import Simulation, first_start
        from shieldwall_server._tape import journal_tape as journal_recording

        from shieldwall._config import Config
    else:
        from shieldwall._config.schema import Config
        from shieldwall._protocol.frame_codec import decode_frame
        from shieldwall_server._replay.recorder import Recorder
        from shieldwall_server._replay.rotating_recording import journal_recording
        from shieldwall_server._sim.simulation import Simulation, first_start

    simulation, stopped = Simulation(first_start(Config(), app, 0)), Event()
    server = Server(simulation, int(port), None)
    server.recorder = Recorder(simulation, journal_recording(int(port), Config().storage))
    stopped.set()
    server.serve(stopped)  # all that a server does before its first tick
    first = simulation.start
    while sys.stdin.buffer.peek():
        getattr(simulation.run.app, "between_ticks", lambda: None)()  # work that is not counted
        frame, began = pickle.load(sys.stdin.buffer), time.thread_time()
        server._tick([decode_frame(frame)])
        pickle.dump(1000 * (time.thread_time() - began), sys.stdout.buffer)
        sys.stdout.flush()
    assert simulation.start is first, "the app has failed"
    server.close()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
