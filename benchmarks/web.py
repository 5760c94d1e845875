"""What 100 browsers, ten of them frozen, cost one gateway, and how soon a thawed one is current.

The browsers are scripts that read and acknowledge messages as the page does. The table plays a
match of two hands and 20 shots, and then the river, whose snapshots are the largest.
"""

import asyncio
import json
import multiprocessing
import tempfile
import time
from contextlib import closing
from pathlib import Path

from _report import report

# isort: split
import psutil
from websockets.asyncio.client import connect

from _load import endless_match
from shieldwall._net.web_address import published_url
from spectators import Measured
from support.page_protocol import socket_url, unpack
from support.processes import Processes, wait_for

AWAKE, FROZEN = 90, 10
SPELL = 10.0  # seconds


class Browser:
    def __init__(self, socket, decodes):
        self.socket, self.decodes = socket, decodes
        self.count = self.bytes = self.tick = 0
        self.read_at, self.has_read = 0.0, asyncio.Event()

    async def read(self):
        async for message in self.socket:
            self.count, self.bytes = self.count + 1, self.bytes + len(message)
            if self.decodes:
                self.tick = unpack(message).get("tick", self.tick)
            self.read_at = time.monotonic()
            self.has_read.set()

    async def acknowledge(self):
        while await self.has_read.wait():
            self.has_read.clear()
            held = min(time.monotonic() - self.read_at, 1)
            await self.socket.send(json.dumps({"type": "ack", "count": self.count, "held": held}))
            await asyncio.sleep(0.1)


def megabytes(process):
    return process.memory_info().rss / 1e6


async def measure(label, url, gateway):
    idle = megabytes(gateway)
    options = {"proxy": None, "max_size": None, "ping_interval": None}
    browsers = [
        Browser(await connect(socket_url(url), **options), decodes=n <= FROZEN)
        for n in range(FROZEN + AWAKE)
    ]
    frozen, awake = browsers[:FROZEN], browsers[FROZEN:]
    tasks = [asyncio.create_task(job()) for b in browsers for job in (b.read, b.acknowledge)]
    await asyncio.sleep(2)
    for browser in frozen:
        browser.socket.transport.pause_reading()
    await asyncio.sleep(3)

    def totals():
        counts = sum(b.count for b in awake) / AWAKE, sum(b.bytes for b in awake) / AWAKE
        return time.monotonic(), sum(gateway.cpu_times()[:2]), megabytes(gateway), *counts

    before = totals()
    await asyncio.sleep(SPELL)
    seconds, cpu, growth, count, size = (b - a for a, b in zip(before, totals(), strict=True))
    thawed_at, current = time.monotonic(), awake[0].tick
    for browser in frozen:
        browser.socket.transport.resume_reading()
    while any(browser.tick < current for browser in frozen):
        await asyncio.sleep(0.002)
    thaw = time.monotonic() - thawed_at
    report(f"{label}: the gateway takes of a core", 100 * cpu / seconds, "%", most=50)
    report(f"{label}: messages that each browser gets", count / seconds, "a second", least=28)
    report(f"{label}: CPU time for each message", 1e6 * cpu / count / AWAKE, "µs")
    report(f"{label}: each browser's traffic", size / seconds / 1000, "kB/s")
    report(f"{label}: memory with no browser", idle, "MB")
    report(f"{label}: memory that they add", before[2] - idle, "MB")
    report(f"{label}: growth in {SPELL:g} s more of frost", growth, "MB", most=2)
    report(f"{label}: the last thawed is current after", 1000 * thaw, "ms", most=200)
    for task in tasks:
        task.cancel()
    for browser in browsers:
        browser.socket.transport.abort()


def serve_match(port):
    with closing(Measured(endless_match(), port, None)) as server:
        server.play(lambda: False)


def with_gateway(label, processes):
    processes.wait_for_status(lambda status: status["tick"] > 120)
    gateway = processes.start("web", "--listen", processes.port + 8)
    url = wait_for(lambda: published_url(processes.address))
    asyncio.run(measure(label, url, psutil.Process(gateway.pid)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Processes(Path(folder), quiet=True) as running:
            match = multiprocessing.get_context("spawn").Process(
                target=serve_match, args=[running.port], daemon=True
            )
            match.start()
            with_gateway("match", running)
            match.kill()
        with Processes(Path(folder), quiet=True) as running:
            running.start("server", "--app", "river")
            with_gateway("river", running)
