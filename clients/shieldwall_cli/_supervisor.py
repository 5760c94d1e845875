"""Starts services as child processes, and ends them together."""

import os
import subprocess
import sys

from shieldwall_cli._lifetime import SUPERVISED

_GRACE = 5.0  # seconds that a service gets to end by itself


class Supervisor:
    """Each child ends when its standard input closes, so none outlives us, however we end."""

    def __init__(self) -> None:
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, service: str, *arguments: str) -> None:
        self._children[service] = subprocess.Popen(
            [sys.executable, "-P", "-m", "shieldwall_cli", service, *arguments],
            stdin=subprocess.PIPE,
            env={**os.environ, SUPERVISED: "1"},
            start_new_session=True,  # Ctrl-C comes to us alone, and we end them in order
        )

    def pid(self, service: str) -> int:
        return self._children[service].pid

    def ended(self) -> tuple[str, int] | None:
        """A service that has ended, and its exit code."""
        for service, child in self._children.items():
            if (code := child.poll()) is not None:
                return service, code
        return None

    def stop(self) -> bool:
        """The last to start is the first to go, so a screenshot still shows a live table."""
        clean = True
        for child in reversed(self._children.values()):
            assert child.stdin
            child.stdin.close()
            try:
                clean &= child.wait(_GRACE) == 0
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
                clean = False
        return clean
