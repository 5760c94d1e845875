"""Sends TUIO to other programs over UDP."""

import socket
import zlib
from collections.abc import Sequence

from shieldwall._base.clock import wall_clock
from shieldwall._base.errors import Rejections, UserError
from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Frame
from shieldwall_sensor._output.tuio_encoder import TuioEncoder
from shieldwall_sensor._pipeline.runner import Feed
from shieldwall_sensor._sources.tuio.addresses import Endpoint, resolve
from shieldwall_sensor._sources.tuio.listener import TuioListener


def targets_of(config: Config) -> dict[Endpoint, str]:
    return {resolve(out, f"--tuio-out {out}", "127.0.0.1:3333"): out for out in config.tuio.out}


class TuioSender:
    def __init__(self, config: Config, feeds: Sequence[Feed] = ()) -> None:
        listeners = [feed.source for feed in feeds if isinstance(feed.source, TuioListener)]
        self._targets = targets_of(config)
        for (_, address), target in self._targets.items():
            if listener := next((s for s in listeners if s.listens_on(address)), None):
                raise UserError(f"--tuio-out {target} would feed {listener.name}; use another port")
        self._sockets = {f: socket.socket(f, socket.SOCK_DGRAM) for f, _ in self._targets}
        for sock in self._sockets.values():
            sock.setblocking(False)
        # The name depends only on the sources, so after a restart clients drop the old touches.
        instance = zlib.crc32(" ".join(feed.source.name for feed in feeds).encode(errors="replace"))
        name = f"shieldwall:{instance % 10000}@{socket.gethostname()[:40]}"
        self._encoder = TuioEncoder(config, name)
        self._failures = Rejections()

    def send(self, frame: Frame) -> None:
        self._send(self._encoder.bundles(frame))

    def close(self) -> None:
        self._send(self._encoder.final_bundles(wall_clock()))
        for sock in self._sockets.values():
            sock.close()

    def _send(self, bundles: list[bytes]) -> None:
        for (family, address), target in self._targets.items():
            try:
                for bundle in bundles:
                    self._sockets[family].sendto(bundle, address)
            except OSError as error:
                self._failures.add(f"TUIO frame for {target}", error.strerror)
