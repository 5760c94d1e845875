"""What 100 spectators, ten of them frozen, cost a server, and how soon a thawed one is current.

The server plays a match of two hands and 20 shots. Spells with and without spectators alternate.
Those that are awake only read their sockets, at low priority: they stand for other machines.
"""

import multiprocessing
import os
import signal
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from _report import report

# isort: split
import numpy as np
import zmq

from _endless_defense import top_up
from _load import endless_match, hands_frame
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Address, Port, connect, new_socket
from shieldwall._net.keys import new_key, write_key
from shieldwall._net.sockets import SnapshotReceiver
from shieldwall._protocol.frame_codec import decode_frame
from shieldwall_server._loop import Server
from support.processes import reserve_ports

AFAR = "127.0.0.2"  # the shared address
AWAKE, FROZEN = 90, 10
SPELL, FROST = 90, 300  # ticks
FILLING = 520  # ticks, until ZeroMQ has used both blocks of 256 slots that each queue keeps


def awake(address, orders):
    os.nice(19)
    key = address.key and address.key.for_watching()
    while orders.recv():
        lines = [new_socket(zmq.SUB, 2**22, 2) for _ in range(AWAKE)]
        for line in lines:
            line.conflate = True
            line.subscribe(b"")
            connect(line, address, Port.SNAPSHOTS, key)
        while not orders.poll(0.5):  # ZeroMQ's own thread reads every snapshot meanwhile
            pass
        orders.recv()
        orders.send(sum(bool(line.poll(5000)) for line in lines))
        for line in lines:
            line.close()


def frozen(address, orders):
    while orders.recv():
        receivers = [SnapshotReceiver(address) for _ in range(FROZEN)]
        waiting = receivers
        while waiting := [receiver for receiver in waiting if not receiver.receive(0.005)]:
            pass
        orders.send("watching")
        thawed, waiting = orders.recv(), receivers
        while waiting := [r for r in waiting if not is_newer(r.receive(0.001), thawed)]:
            pass
        orders.send(time.time() - thawed)
        for receiver in receivers:
            receiver.close()


def is_newer(snapshot, moment):
    return snapshot and snapshot.sources["camera"][1] >= moment


class Measured(Server):
    """Its own loop, with the standard load put in and each tick timed."""

    random = np.random.default_rng(0)

    def _tick(self, inputs):
        frame = decode_frame(hands_frame(self._simulation.tick, 2, self.random))
        top_up(self._simulation.run.app, 20, self.random)
        for team in self._simulation.run.app.teams:  # each new count of hits would cache a look
            for base in team.bases:
                base.hits_left = base.full
        cpu, wall = time.thread_time(), time.perf_counter()
        super()._tick([*inputs, replace(frame, time=time.time())])
        self.costs.append((time.thread_time() - cpu, time.perf_counter() - wall))

    def play(self, done):
        self.costs, self.is_set = [], done
        self.serve(self)
        return self.costs

    def play_ticks(self, count):
        return self.play(lambda: len(self.costs) >= count)

    def await_displays(self, count):
        self.play(lambda: len(self._ports.displays) == count)
        self.play_ticks(12)


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(label, port, network, rounds, with_memory):
    address, spawn = Address(AFAR, port, network.stored_key()), multiprocessing.get_context("spawn")
    (hall, halls_end), (ice, ices_end) = spawn.Pipe(), spawn.Pipe()
    crowd = spawn.Process(target=awake, args=(address, halls_end), daemon=True)
    sleepers = spawn.Process(target=frozen, args=(address, ices_end), daemon=True)
    alone, watched, thaws, sending, sizes = [], [], [], [], []
    crowd.start()
    sleepers.start()
    with closing(Measured(endless_match(), port, AFAR, network)) as server:
        try:
            server.play_ticks(SPELL)
            sizes.append(megabytes())
            for number in range(rounds):
                hall.send(True)
                ice.send(True)
                server.play(ice.poll)
                ice.recv()
                os.kill(sleepers.pid, signal.SIGSTOP)
                server.await_displays(AWAKE + FROZEN)
                others, began = time.process_time() - time.thread_time(), time.monotonic()
                watched += server.play_ticks(SPELL)
                others = time.process_time() - time.thread_time() - others
                sending.append(others / (time.monotonic() - began))
                if with_memory and number == rounds - 1:
                    for ticks in (FILLING, FROST):
                        server.play_ticks(ticks)
                        sizes.append(megabytes())
                ice.send(time.time())
                os.kill(sleepers.pid, signal.SIGCONT)
                server.play(ice.poll)
                thaws.append(ice.recv())
                hall.send(False)
                server.play(hall.poll)
                assert hall.recv() == AWAKE
                server.await_displays(0)
                alone += server.play_ticks(SPELL)
        finally:
            crowd.kill()
            sleepers.kill()
    cpu, wall = np.median(watched, axis=0) / np.median(alone, axis=0) - 1
    report(f"{label}: the tick alone, median", 1000 * np.median(alone, axis=0)[1], "ms")
    report(f"{label}: 100 spectators add to the tick's time", 100 * wall, "%", most=10)
    report(f"{label}: and to its CPU time", 100 * cpu, "%", most=10)
    report(f"{label}: the network thread takes of a core", 100 * np.mean(sending), "%")
    if with_memory:
        report(f"{label}: memory that they add", sizes[1] - sizes[0], "MB")
        report(f"{label}: growth in 5 s more of frost", sizes[2] - sizes[1], "MB", most=0.5)
    report(f"{label}: the last thawed is current after", 1000 * max(thaws), "ms", most=100)


if __name__ == "__main__":
    base, reservation = reserve_ports()
    with reservation, tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.key"))
        measure("open", base, NetworkConfig(key=path), rounds=4, with_memory=True)
        write_key(Path(path), new_key())
        keyed = NetworkConfig(key=path, watching_needs_key=True)
        measure("with a key", base, keyed, rounds=3, with_memory=False)
