"""What one flooding peer costs the tick, and an honest source's way to the display."""

import itertools
import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import msgpack
import numpy as np
import zmq

from _report import report
from shieldwall import Contact, Frame, Shield
from shieldwall._net.address import Port, connect, new_socket
from shieldwall._net.sockets import FrameSender, SnapshotReceiver
from shieldwall._protocol import wire
from shieldwall._protocol.frame_codec import encode_frame
from support.processes import Processes

SECONDS = 4
TANGLE = np.random.default_rng(0).uniform(0, 1, (2048, 2))


def frames(**state):
    """Encoding each anew would make the flood a trickle."""
    fields = msgpack.unpackb(encode_frame(Frame("flood", time.time_ns(), 0, 0.0, **state)))
    return (msgpack.packb(fields | {"seq": seq}) for seq in itertools.count())


def star(points, at, radius):
    turns = np.exp(2j * np.pi * np.arange(points) / points) * np.resize([1, 0.7], points)
    return at + radius * np.column_stack([turns.real, turns.imag])


def largest():
    places = [np.array([n % 16 + 0.5, 2 * (n // 16) + 1]) / 16 for n in range(128)]
    contacts = tuple(Contact(n, *TANGLE[n]) for n in range(256))
    shields = [
        Shield(n, star(52, at, 0.025), (star(3, at, 0.01),) * 4) for n, at in enumerate(places)
    ]
    return frames(contacts=contacts, shields=tuple(shields))


FLOODS = {
    "no flood": (Port.FRAMES, lambda: ()),
    "good frames": (Port.FRAMES, lambda: frames(contacts=(Contact(1, 0.5, 0.5),))),
    "the largest frames": (Port.FRAMES, largest),
    "tangles": (
        Port.FRAMES,
        lambda: frames(shields=tuple(Shield(n, TANGLE[:160]) for n in range(3))),
    ),
    "garbage": (Port.FRAMES, lambda: itertools.repeat(b"\xc1" * 100)),
    "nested lists": (Port.FRAMES, lambda: itertools.repeat(msgpack.packb([[[]] * 4000] * 120))),
    "queries": (Port.QUERIES, lambda: itertools.repeat(wire.pack("status", {}))),
}


def flood(name, address, began):
    os.nice(19)  # it stands for another machine
    port, messages = FLOODS[name]
    line = connect(new_socket(zmq.PUSH if port.plays else zmq.DEALER, -1, 64), address, port)
    end = time.monotonic() + 10 * SECONDS
    began.set()
    time.sleep(0.5)  # so that the first blow is measured too
    for message in messages():
        line.send(message)
        if time.monotonic() > end:
            return


def play(address):
    """Returns the delays of frames that are sent at random moments, and the snapshots' arrivals."""
    delays, arrivals, random = [], [], np.random.default_rng(0)
    with FrameSender(address) as sender, SnapshotReceiver(address) as receiver:
        sender.wait_for_server(5)
        start, end = time.time_ns(), time.monotonic() + SECONDS
        for seq in itertools.count():
            time.sleep(random.uniform(0, 0.012))
            sent = time.monotonic()
            sender.send(Frame("honest", start, seq, start / 1e9, contacts=(Contact(1, 0.2, 0.2),)))
            while snapshot := receiver.receive(5):
                arrivals.append((time.monotonic(), snapshot.tick))
                if snapshot.sources.get("honest") == (seq, start / 1e9):
                    break
            delays.append(time.monotonic() - sent)
            if sent > end:
                return np.array(delays), np.array(arrivals)


if __name__ == "__main__":
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, Processes(Path(folder), quiet=True) as table:
        for name in FLOODS:
            server = table.start("server", "--app", "sandbox")
            table.wait_for_status()
            peer = spawn.Process(target=flood, args=(name, table.address, began := spawn.Event()))
            peer.start()
            began.wait()
            delays, arrivals = play(table.address)
            peer.kill()
            peer.join()
            table.interrupt(server)
            seconds, ticks = arrivals[-1] - arrivals[0]
            report(f"{name}: ticks a second", ticks / seconds, "Hz", least=59)
            report(f"{name}: frame to snapshot, median", 1000 * np.median(delays), "ms")
            report(f"{name}: frame to snapshot, longest", 1000 * delays.max(), "ms")
