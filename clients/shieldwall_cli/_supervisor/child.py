"""One process of a service: its start, its heartbeats, its log lines and its end."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import without_escapes
from shieldwall_cli._common.lifetime import BEAT, BUSY, HEARTBEAT, HUNG, SUPERVISED

log = logging.getLogger("shieldwall")


class Child:
    """A `shieldwall` process. It stops when its standard input closes, so it leaves no orphan."""

    def __init__(self, arguments: list[str], environment: dict[str, str] | None = None) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", "shieldwall_cli", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **(environment or {}), SUPERVISED: "1", HEARTBEAT: "-"},
            process_group=0,  # Ctrl-C reaches only the supervisor, which stops them in order
        )
        self.pid, self.started_at = process.pid, monotonic()
        self.heartbeats, self.is_exiting = 0, False
        self.signs, self.is_busy = 0, False  # of life, which are heartbeats or reports of slow work
        self._readers = [
            threading.Thread(target=self._count_heartbeats, args=[process.stdout], daemon=True),
            threading.Thread(target=_forward_log, args=[process.stderr], daemon=True),
        ]
        for reader in self._readers:
            reader.start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def report_hang(self) -> None:
        """Ask the process to log where it is stuck, and to end."""
        assert self._process.stdin
        with suppress(OSError):
            os.write(self._process.stdin.fileno(), HUNG)

    def stop(self, timeout: float) -> int:
        """Ask the process to stop, kill it after `timeout` seconds, and return its exit code."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self._process.kill()
        code = self._process.wait()
        for reader in self._readers:
            reader.join(0.2)
        return code

    def _count_heartbeats(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), 256):
                self.heartbeats += data.count(BEAT)
                self.signs, self.is_busy = self.signs + len(data), data.endswith(BUSY)
        self.is_exiting = True


def _forward_log(pipe: IO[bytes]) -> None:
    """Copy a service's standard error to the supervisor's terminal and log file."""
    with pipe:
        for line in pipe:
            text = line.decode(errors="replace").rstrip().removeprefix("shieldwall: ")
            log.info("%s", without_escapes(text))
