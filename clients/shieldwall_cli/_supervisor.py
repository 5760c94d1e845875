"""Runs services as child processes, starts again those that crash or hang, and ends them."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from shieldwall_cli._lifetime import SUPERVISED

log = logging.getLogger("shieldwall")
_GRACE = 8.0  # seconds that a service gets to end by itself
_STARTING = 60.0  # seconds that it gets for its first sign of life
_SUSPICIOUS = 0.3  # seconds of silence
_STEADY = 10.0  # seconds of life after which a failure is a first failure again
_LONGEST_PAUSE = 10.0


class Service:
    """It ends when its standard input closes, so it does not outlive us, however we end."""

    def __init__(self, name: str, arguments: Callable[[int], list[str]], patience: float) -> None:
        """`arguments` is told the failures in a row. `patience` seconds of silence are a hang."""
        self.name, self._arguments, self._patience = name, arguments, patience
        self.has_lived = False  # until it has, a failure is the user's to mend
        self._failures = 0
        self._restart_at: float | None = None
        self._launch()

    def _launch(self) -> None:
        self._process = process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "shieldwall_cli",
                self.name,
                *self._arguments(self._failures),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, SUPERVISED: "1"},
            process_group=0,  # Ctrl-C comes to us alone, and we end them in order
        )
        self._born = self._looked = time.monotonic()
        self._beats = self._beats_seen = 0
        self._silence = self._computed = 0.0  # seconds since the last beat
        self._cpu: float | None = None
        self._readers = [
            threading.Thread(target=self._count_beats, args=[process.stdout], daemon=True),
            threading.Thread(target=_pass_on, args=[process.stderr], daemon=True),
        ]
        for reader in self._readers:
            reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def _count_beats(self, pipe: IO[bytes]) -> None:
        with pipe:
            while os.read(pipe.fileno(), 256):
                self._beats += 1

    def tend(self) -> int | None:
        """Call it often. Returns the exit code once the service has ended for good."""
        now = time.monotonic()
        if self._restart_at is not None:
            if now >= self._restart_at:
                self._restart_at = None
                self._launch()
            return None
        code, hung = self._process.poll(), self._has_hung(now)
        if code is None and not hung:
            return None
        self._reap(0)
        # A signal that asks a lone service to end gives 0 too. Only a closed window means "stop".
        if (code == 0 and self.name == "display") or (code and code > 0 and not self.has_lived):
            return code
        self._failures = 1 if now - self._born > _STEADY else self._failures + 1
        pause = min(0.25 * (2 ** min(self._failures - 1, 8) - 1), _LONGEST_PAUSE)
        cause = "hung" if code is None else f"ended ({_describe(code)})"
        log.warning(
            "the %s %s; starting it again%s", self.name, cause, f" in {pause:g} s" * bool(pause)
        )
        self._restart_at = now + pause
        return self.tend()

    def _has_hung(self, now: float) -> bool:
        """Only the time for which it sleeps or computes counts: not waiting for a core."""
        passed, self._looked = min(now - self._looked, 0.2), now  # we may have been suspended too
        if self._beats != self._beats_seen:
            self._beats_seen, self._silence, self._computed = self._beats, 0.0, 0.0
            self.has_lived |= self._beats > 1
        if self._silence < _SUSPICIOUS:
            self._silence, self._cpu = self._silence + passed, None
            return False
        runnable, cpu = _activity(self.pid)
        computed, self._cpu = (
            0.0 if self._cpu is None else min(max(cpu - self._cpu, 0), passed),
            cpu,
        )
        self._silence += computed if runnable else passed
        self._computed += computed
        if self._silence <= (self._patience if self._beats > 2 else _STARTING):
            return False
        if self._computed > self._silence / 2:  # it may be only slow, and would be so every time
            self._patience = min(2 * self._patience, _STARTING)
        return True

    def stop(self) -> bool:
        """True if it ended well."""
        return self._restart_at is not None or self._reap(_GRACE) == 0

    def _reap(self, grace: float) -> int:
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


def _pass_on(pipe: IO[bytes]) -> None:
    """A service's words go to our terminal and our log."""
    with pipe:
        for line in pipe:
            log.info("%s", line.decode(errors="replace").rstrip().removeprefix("shieldwall: "))


def _describe(code: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-code).name
    return f"exit code {code}"


def _activity(pid: int) -> tuple[bool, float]:
    """Whether any of its threads wants a core, and its CPU seconds so far. Only Linux tells."""
    try:
        stats = [(thread / "stat").read_text() for thread in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return False, 0.0
    rows = [stat.rpartition(") ")[2].split() for stat in stats]
    jiffies = sum(int(row[11]) + int(row[12]) for row in rows)
    return any(row[0] == "R" for row in rows), jiffies / os.sysconf("SC_CLK_TCK")
