"""Serves a `Viewer` on loopback ports, so that an ordinary display can show it."""

import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from threading import Event

from shieldwall._base.clock import TickClock, monotonic
from shieldwall._base.errors import Rejections, UserError
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Address, Port
from shieldwall._protocol import wire
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._net.look_cache import requested_look_ids
from shieldwall_server._net.ports import Ports
from shieldwall_server._net.request_router import ClientMessage, Handlers
from shieldwall_server._replay.viewer import CONTROLS, Viewer
from shieldwall_server._sim.snapshot_encoder import encode_snapshot


@contextmanager
def serving(viewer: Viewer, stop: Event) -> Iterator[Address]:
    """Serve `viewer` on a thread and yield its address. `stop` is set when either side ends."""

    def looks(request: ClientMessage) -> bytes:
        builder, ids = viewer.builder, requested_look_ids(request.fields)
        found = builder.looks(ids) if request.fields.get("run") == builder.run_id else []
        return wire.pack("looks", {"run": builder.run_id, "looks": found, "controls": CONTROLS})

    ports = _free_ports(
        {"looks": looks, "asset": lambda request: viewer.assets.answer(request.fields)}
    )
    with closing(ports), closing(viewer.assets), ThreadPoolExecutor(1) as pool:
        loop = pool.submit(_loop, viewer, ports, stop)
        loop.add_done_callback(lambda _: stop.set())
        try:
            yield Address(port=ports.endpoints[0].base)
        finally:
            stop.set()
    loop.result()


def _free_ports(queries: Handlers) -> Ports:
    handlers = {(Port.QUERIES, False): queries, (Port.CONTROL, False): {}}
    for base in random.sample(range(30000, 32700, 4), 50):
        with suppress(UserError):
            return Ports(base, None, NetworkConfig(), handlers, Rejections())
    raise UserError("no free ports were found on loopback for the window")


def _loop(viewer: Viewer, ports: Ports, stop: Event) -> None:
    clock, has_window = TickClock(TICK_RATE, 1, monotonic()), False
    while not stop.is_set():
        for frame in ports.gather(clock.deadline):
            viewer.on_frame(frame)
            has_window = True
        if has_window:  # the playback begins only when there is a window to show it
            ports.publish(encode_snapshot(viewer.snapshot(monotonic())))
        clock.beat(monotonic())
