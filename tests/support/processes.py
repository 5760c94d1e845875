"""Real `shieldwall` processes for tests. Nothing here measures time: it only waits for things."""

import contextlib
import random
import signal
import socket
import subprocess
import sys
import time

import psutil

from shieldwall._base.errors import UserError
from shieldwall._net.address import Address
from shieldwall._net.sockets import ask

COMMAND = [sys.executable, "-m", "shieldwall_cli"]
PATIENCE = 90


def wait_for(condition, what="the condition", seconds=PATIENCE):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return value


def shieldwall(*arguments, **options):
    """Run a command to its end."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def assert_refused(result, *words):
    """Assert a non-zero exit, and one line on standard error that has all of `words`."""
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    for word in words:
        assert str(word) in result.stderr


def reserve_ports():
    """Return the first of ten free ports, and a socket on the last that reserves them."""
    while True:
        base = random.SystemRandom().randrange(10000, 30000, 10)
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            for port in range(base, base + 9):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return base, socket.create_server(("127.0.0.1", base + 9))


class Processes:
    def __init__(self, folder, quiet=False):
        self.port, self._reservation = reserve_ports()
        self.address = Address(port=self.port)
        self._folder, self._quiet = folder, quiet
        self._logs = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._logs:
            process.terminate()
        for process in self._logs:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if not self._quiet:
                print(process.args[3:], self.log(process), sep="\n")
        self._reservation.close()

    def start(self, *arguments, **options):
        log = self._folder / f"process-{len(self._logs)}.log"
        with log.open("w") as file:
            command = [*COMMAND, *map(str, arguments), "--port", str(self.port)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options
            )
        self._logs[process] = log
        return process

    def log(self, process):
        return self._logs[process].read_text()

    def interrupt(self, process):
        """Send Ctrl-C, and return the exit code."""
        process.send_signal(signal.SIGINT)
        return process.wait(PATIENCE)

    def status(self):
        try:
            return ask(self.address, "status", seconds=0.5)
        except UserError:
            return None

    def wait_for_status(self, condition=bool, what="the table's status"):
        def met():
            status = self.status()
            return status if status and condition(status) else None

        return wait_for(met, what)


def children_of(process):
    return [child.pid for child in psutil.Process(process.pid).children()]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def services_of(table):
    """Return the process ids of the services of a `shieldwall run`, by name."""
    services = {}
    for pid in children_of(table):
        with contextlib.suppress(psutil.Error, IndexError):  # it is just starting, or ending
            services[psutil.Process(pid).cmdline()[4]] = pid
    return services
