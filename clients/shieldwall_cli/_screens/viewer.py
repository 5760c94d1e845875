"""`simulate --show`: a viewer in a thread, and an ordinary display on loopback ports of its own."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import zmq

from shieldwall._base.clock import TickClock, sleep_until
from shieldwall._base.errors import BadMessage, UserError
from shieldwall._config.schema import Config
from shieldwall._net.address import Address, Port, Socket, new_socket
from shieldwall._net.sockets import MAX_QUERY_BYTES
from shieldwall._protocol import wire
from shieldwall._protocol.frame import MAX_FRAME_BYTES, decode_frame
from shieldwall._protocol.snapshot import encode_snapshot
from shieldwall._recording.input_file import InputFile
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event
from shieldwall_display import _facade as display
from shieldwall_server._replay.playback import Playback
from shieldwall_server._replay.viewer import CONTROLS, Viewer

_KINDS = {Port.FRAMES: zmq.PULL, Port.SNAPSHOTS: zmq.PUB, Port.QUERIES: zmq.ROUTER}


def viewer_of(
    file: InputFile | None, config: Config, app: str | None, seed: int | None, ticks: int | None
) -> Viewer:
    """Its seconds are those of the file that was named, as `export` and `replay` count them."""
    zero = file.first_start().tick if file and file.recording else 0
    whole = file.with_those_before() if file else None
    starts, last = whole.outline() if whole else ([], 0)
    if ticks is not None:
        last = min(starts, default=0) + ticks
    if app is None and seed is None:
        return Viewer(lambda at: Playback(whole, config, until=last, at=at), last, starts, zero)
    return Viewer(lambda _: Playback(whole, config, app, seed, last), last, zero=zero)


def watch(viewer: Viewer, config: Config, seconds: float | None, screenshot: Path | None) -> None:
    stop = stop_event()
    o.check_screenshot(screenshot)
    with ExitStack() as stack:
        address, sockets = _listen(stack)
        serving = stack.enter_context(ThreadPoolExecutor(1)).submit(_serve, viewer, sockets, stop)
        serving.add_done_callback(lambda _: stop.set())
        stack.callback(stop.set)
        display.main(
            config,
            address,
            stop,
            spectator=False,
            fullscreen=False,
            size=(1280, 720),
            seconds=seconds,
            screenshot=screenshot,
            with_hands=False,
        )
    serving.result()


def _listen(stack: ExitStack) -> tuple[Address, dict[Port, Socket]]:
    for base in random.sample(range(30000, 32700, 4), 50):
        address = Address(port=base)
        sockets = {
            port: stack.enter_context(new_socket(kind, MAX_FRAME_BYTES, 64))
            for port, kind in _KINDS.items()
        }
        try:
            for port, socket in sockets.items():
                socket.bind(address.endpoint(port))
        except zmq.ZMQError:
            continue
        return address, sockets
    raise UserError("no free ports were found on loopback for the window")


def _serve(viewer: Viewer, sockets: dict[Port, Socket], stop: Event) -> None:
    frames, queries = sockets[Port.FRAMES], sockets[Port.QUERIES]
    while not (stop.is_set() or frames.poll(100)):
        pass  # the match begins when the window is there to see it
    metronome = TickClock(wire.TICK_RATE, 1, time.monotonic())
    while not stop.is_set():
        try:
            while frames.poll(0):
                viewer.take(decode_frame(frames.recv()))
            while queries.poll(0):
                *envelope, data = queries.recv_multipart()
                picture, question = viewer.picture, wire.unpack(data, "looks", MAX_QUERY_BYTES)
                looks = picture.looks(question["ids"]) if question["run"] == picture.run_id else []
                answer = {"run": picture.run_id, "looks": looks, "controls": CONTROLS}
                queries.send_multipart([*envelope, wire.pack("looks", answer)])
        except BadMessage:
            continue
        sockets[Port.SNAPSHOTS].send(encode_snapshot(viewer.snapshot(time.monotonic())))
        metronome.beat(time.monotonic())
        sleep_until(metronome.deadline)
