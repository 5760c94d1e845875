"""Two network namespaces, joined by a link that can delay packets, lose them and be cut."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import pytest

from support.processes import wait_for

TABLE, GUEST = "192.0.2.1", "192.0.2.2"  # they exist only inside the namespaces
_TOOLS = ("ip", "nft", "vde_switch", "wirefilter")


class Machine:
    def __init__(self, name, stack):
        self.name, self._stack = name, stack
        made = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True)
        if made.returncode:
            pytest.skip(f"cannot make a network namespace: {made.stderr.strip()}")
        stack.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
        self.run("ip link set lo up")

    def run(self, command, **options):
        words = ["ip", "netns", "exec", self.name, *command.split()]
        subprocess.run(words, check=True, text=True, **options)

    def start(self, *command, log=None):
        with Path(log or os.devnull).open("w") as file:
            words = ["ip", "netns", "exec", self.name, *map(str, command)]
            process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=file, stderr=file)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def lose(self, percent):
        """Drop this share of the packets that arrive over the link."""
        drop = f"numgen random mod 100 <= {percent - 1} drop" if percent else "accept"
        rules = (
            "flush ruleset\ntable inet wire { chain incoming {\n"
            f'type filter hook input priority 0;\niifname != "lo" {drop};\n}}\n}}\n'
        )
        self.run("nft -f -", input=rules)


@contextmanager
def two_machines(delay_ms, jitter_ms):
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}, which scripts/test installs on Debian")
    if not os.access("/dev/net/tun", os.W_OK):
        pytest.skip("needs /dev/net/tun, for a wire with a delay")
    with ExitStack() as stack:
        folder, tag = Path(stack.enter_context(tempfile.TemporaryDirectory())), uuid4().hex[:8]
        wire, table, guest = (Machine(f"sw-{tag}-{n}", stack) for n in ("wire", "table", "guest"))
        for tap in ("near", "far"):
            wire.run(f"ip tuntap add {tap} mode tap")
        wire.start("vde_switch", "--hub", "--tap", "near", "--sock", folder / "hub")
        wait_for((folder / "hub/ctl").exists, "the wire's hub")
        wire.start("wirefilter", "-v", f"{folder}/hub:tap://far", "-d", f"{delay_ms}+{jitter_ms}")
        for machine, tap, address in ((table, "near", TABLE), (guest, "far", GUEST)):
            wire.run(f"ip link add {tap}-bridge type bridge")
            wire.run(f"ip link add {tap}-end type veth peer name eth0 netns {machine.name}")
            for link in (tap, f"{tap}-end"):
                wire.run(f"ip link set {link} master {tap}-bridge up")
            wire.run(f"ip link set {tap}-bridge up")
            machine.run(f"ip address add {address}/24 dev eth0")
            machine.run("ip link set eth0 up")
        yield table, guest
