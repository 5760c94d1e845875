"""`shieldwall replay`: send a file's frames to a running server."""

import logging
import math
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Event
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.clock import monotonic, wall_clock
from shieldwall._base.errors import UserError
from shieldwall._base.repeater import Repeater
from shieldwall._client.backlog import Backlog
from shieldwall._config.schema import Config, load_config
from shieldwall._net.address import LOOPBACK
from shieldwall._net.sockets import FrameSender, RequestClient, no_server
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.timing import FILE_REPEAT_INTERVAL, SOURCE_TIMEOUT, TICK_RATE
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.recording_file import holds_raw_images
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import Heartbeat, stop_event

_SERVER_TIMEOUT = 5.0
_LABEL = f"(replay {os.getpid()})"


def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording, raw or not, or JSON lines.")],
    rate: Annotated[
        float, Option(metavar="N", min=0.01, max=100, help="The speed; 2 is twice as fast.")
    ] = 1.0,
    loop: Annotated[bool, Option("--loop", help="Play it over and over.")] = False,
    start: o.Start = 0.0,
    end: o.End = None,
    host: o.HostFlag = LOOPBACK,
    key: o.KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Play the frames of a recording into a running server."""
    stop = stop_event()
    settings = load_config(config)
    address = o.table_at(settings, port, host, key)
    o.check_span(start, end)
    entries = file if holds_raw_images(file) else InputFile(file)
    next(
        _timed_frames(entries, 0.0, settings), None
    )  # report a bad file before waiting for the server
    with FrameSender(address) as sender, RequestClient(address) as client:
        if not sender.wait_for_server(_SERVER_TIMEOUT):
            raise no_server(address)
        player = _Player(sender, Backlog(client, _LABEL, stop) if rate > 1 else None, rate, stop)
        while not stop.is_set():
            frames = _timed_frames(entries, start, settings)
            sent = player.play(frames, start, math.inf if end is None else end)
            if not sent and not stop.is_set():
                where = f" from {start:g} s on; `shieldwall info` shows its length" if start else ""
                raise UserError(f"{file} has no frames{where}")
            if not loop or stop.wait(1 / TICK_RATE):
                logging.getLogger("shieldwall").info("played %d frames of %s", sent, file)
                break


def _timed_frames(
    file: InputFile | Path, start: float, config: Config
) -> Iterator[tuple[float, Frame]]:
    """Yield frames with their seconds, from `start` or earlier. Raw images are tracked."""
    if isinstance(file, Path):
        from shieldwall_sensor._facade import OfflineRun

        results = OfflineRun([str(file.absolute())], config).track()
        yield from ((result.frame.time, result.frame) for result in results if result.frame)
        return
    origin = file.first_start().tick if file.recording else 1
    for tick, entry in file.from_run_at(origin + math.ceil(start * TICK_RATE) - 1):
        if isinstance(entry, Frame):
            yield (tick - origin) / TICK_RATE, entry


class _Player:
    """Sends a file's frames at their own pace times `rate`."""

    def __init__(
        self, sender: FrameSender, backlog: Backlog | None, rate: float, stop: Event
    ) -> None:
        self._sender, self._backlog, self._rate, self._stop = sender, backlog, rate, stop
        self._start, self._seq, self._heartbeat = 0, count(), Heartbeat()
        self._clocks: dict[tuple[str, int], tuple[float, float]] = {}
        # Each source's last frame and its file time. A slowed replay must not look silent.
        self._repeater = Repeater[tuple[Frame, float]](FILE_REPEAT_INTERVAL)

    def play(self, frames: Iterator[tuple[float, Frame]], start: float, end: float) -> int:
        """Play the file once, as newly started sources, and return the number of frames sent."""
        self._start, self._clocks = time.time_ns(), {}
        self._repeater.held.clear()
        sent, began = 0, None
        for at, frame in frames:
            if at < start and not self._stop.is_set():
                continue
            began = began or monotonic()
            if at > end or not self._wait(began + (at - start) / self._rate, at):
                break
            self._send(frame, at)
            sent += 1
        self._stop.wait(2 / TICK_RATE)  # let the server process the last frame before the release
        for (frame, at), _ in list(self._repeater.held.values()):
            self._send(replace(frame, start=frame.start + 1, contacts=(), shields=(), keys=()), at)
        return sent

    def _wait(self, until: float, at: float) -> bool:
        while not self._stop.wait(min(max(until - monotonic(), 0), FILE_REPEAT_INTERVAL / 4)):
            self._heartbeat.send()
            if (now := monotonic()) >= until:
                return True
            file_time = at - (until - now) * self._rate
            for (frame, frame_at), _ in self._repeater.due(now):
                if file_time - frame_at < SOURCE_TIMEOUT:  # the source had not timed out
                    self._send(frame, frame_at)
        return False

    def _send(self, frame: Frame, at: float) -> None:
        self._repeater.hold(frame.source, (frame, at), monotonic())
        # The source's own intervals are kept, since speeds are computed from them.
        epoch, first = self._clocks.setdefault(
            (frame.source, frame.start), (wall_clock(), frame.time)
        )
        copy = replace(
            frame,
            source=_labelled(frame.source),
            start=(frame.start + self._start) % 2**63,
            seq=next(self._seq),
            time=epoch + (frame.time - first) / self._rate,
            origin="demo" if frame.origin == "demo" else "replay",
            required=False,
        )
        if self._backlog:
            self._backlog.wait_for_room(copy)
        self._sender.wait_for_server(0.02)  # wait for room in the queue, or a tap could be lost
        self._sender.send(copy)


def _labelled(name: str) -> str:
    """Add the label to a name, and shorten the name so that the server does not cut the label."""
    short = name if len(name) <= 48 else f"{name[:22]}...{name[-23:]}"
    return f"{short} {_LABEL}"
