"""One process of a service: its start, its signs of life, its words and its end."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from shieldwall_cli._common.lifetime import HEARTBEAT, ON_CUE, SUPERVISED

log = logging.getLogger("shieldwall")
_SUSPICIOUS = 0.3  # seconds of silence


class Child:
    """It ends when its standard input closes, so it does not outlive us, however we end."""

    def __init__(self, arguments: list[str]) -> None:
        """It loads the program, and then touches nothing until `begin`."""
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", "shieldwall_cli", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, SUPERVISED: ON_CUE, HEARTBEAT: "-"},
            process_group=0,  # Ctrl-C comes to us alone, and we end them in order
        )
        self.pid = process.pid
        self.born = self._looked = time.monotonic()
        self.beats = self._beats_seen = 0
        self._silence = self._computed = 0.0  # seconds since the last beat
        self._cpu: float | None = None
        self._readers = [
            threading.Thread(target=self._count_beats, args=[process.stdout], daemon=True),
            threading.Thread(target=_pass_on, args=[process.stderr], daemon=True),
        ]
        for reader in self._readers:
            reader.start()

    def begin(self) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has ended already, which `exit_code` tells
            os.write(self._process.stdin.fileno(), b".")

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    @property
    def was_busy(self) -> bool:
        """Whether it computed for most of its silence."""
        return self._computed > self._silence / 2

    def silence(self, now: float) -> float:
        """Seconds without a beat in which it slept or computed: not waiting for a core.

        Ask often.
        """
        passed, self._looked = min(now - self._looked, 0.2), now  # we may have been suspended too
        if self.beats != self._beats_seen:
            self._beats_seen, self._silence, self._computed = self.beats, 0.0, 0.0
        if self._silence < _SUSPICIOUS:
            self._silence, self._cpu = self._silence + passed, None
            return self._silence
        runnable, cpu = _activity(self.pid)
        computed = 0.0 if self._cpu is None else min(max(cpu - self._cpu, 0), passed)
        self._cpu = cpu
        self._silence += computed if runnable else passed
        self._computed += computed
        return self._silence

    def end(self, grace: float) -> int:
        """It is killed if it takes over `grace` seconds. Returns its exit code."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(grace)
        except subprocess.TimeoutExpired:
            self._process.kill()
        code = self._process.wait()
        for reader in self._readers:
            reader.join(0.2)
        return code

    def _count_beats(self, pipe: IO[bytes]) -> None:
        with pipe:
            while os.read(pipe.fileno(), 256):
                self.beats += 1


def _pass_on(pipe: IO[bytes]) -> None:
    """A service's words go to our terminal and our log."""
    with pipe:
        for line in pipe:
            log.info("%s", line.decode(errors="replace").rstrip().removeprefix("shieldwall: "))


def _activity(pid: int) -> tuple[bool, float]:
    """Whether any of its threads wants a core, and its CPU seconds so far. Only Linux tells."""
    try:
        stats = [(thread / "stat").read_text() for thread in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return False, 0.0
    rows = [stat.rpartition(") ")[2].split() for stat in stats]
    jiffies = sum(int(row[11]) + int(row[12]) for row in rows)
    return any(row[0] == "R" for row in rows), jiffies / os.sysconf("SC_CLK_TCK")
