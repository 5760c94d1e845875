import os
import subprocess
import sys

from shieldwall_cli._common.lifetime import SUPERVISED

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
