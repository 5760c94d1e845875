import os
import subprocess
import sys

from shieldwall_cli._common.lifetime import HEARTBEAT, SUPERVISED

SERVICE = """
import os
from shieldwall_cli._common.lifetime import stop_event
stop = stop_event()
print(os.read(0, 1), stop.is_set(), flush=True)
raise SystemExit(not stop.wait(60))
"""


def test_no_thread_blocks_on_standard_input_and_yet_closing_it_stops_the_service():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = {**os.environ, SUPERVISED: "1"}
    with subprocess.Popen([sys.executable, "-c", SERVICE], env=environment, **pipes) as service:
        assert service.stdout.readline().split() == [b"b''", b"False"]
    assert service.returncode == 0


CONTAINER = """
from shieldwall_cli._common import lifetime
lifetime._WATCHDOG_PERIOD = 0.005
heartbeat = lifetime.Heartbeat()
if not heartbeat.follows_hang:
    heartbeat.send()
    while True: pass
"""


def test_a_service_that_hangs_in_a_container_ends_itself_and_the_next_start_knows(tmp_path):
    environment = {**os.environ, HEARTBEAT: str(tmp_path / "alive")}
    command = [sys.executable, "-c", CONTAINER]
    first, second = (
        subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)
        for _ in range(2)
    )
    assert (first.returncode, second.returncode) == (1, 0)
    assert "stuck in" in first.stderr and "<string>" in first.stderr
    assert not (tmp_path / "alive.hung").exists()
