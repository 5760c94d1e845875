"""Turns a recording into snapshots, with pause, step and seek. It uses no sockets."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from shieldwall._base.clock import monotonic
from shieldwall._config.schema import Config
from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.looks import Circle, Look, Polygon, Stroke, Text
from shieldwall._protocol.snapshot import Entities, Snapshot
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.input_file import InputFile
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._assets.loader import BackgroundLoader
from shieldwall_server._replay.playback import Playback
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder

CONTROLS = (
    ("Space", "pause, or play"),
    (", and .", "one tick back, or on"),
    ("Left and right", "five seconds back, or on"),
    ("Click the bar, or Home", "go there, or to the start"),
)
_JUMPS = {"comma": -1, "period": 1, "left": -5 * TICK_RATE, "right": 5 * TICK_RATE}
_SEEK_SECONDS = 0.04  # of work for one snapshot, so that the window stays responsive
_CATCH_UP = 6  # ticks for one snapshot; a longer jump is a seek, which plays no events
_BAR_MARGIN, _BAR_ID = 100.0, 2**32 - 1


class Viewer:
    def __init__(
        self,
        playback_from: Callable[[int], Playback],
        last_tick: int,
        run_starts: Sequence[int] = (),
        zero: int = 0,
    ) -> None:
        """`playback_from(tick)` returns a playback from the start of the run that contains `tick`.

        A seek skips to the last of `run_starts` that it passes. Seconds count from the tick `zero`.
        """
        self._playback_from, self._last = playback_from, last_tick
        self._run_starts, self._zero = run_starts, zero
        self.assets = AssetLibrary(BackgroundLoader())
        self._restarts = 0
        self._restart(0)
        self._first = self._target = self.tick
        self.paused = False
        self._keys: tuple[str, ...] = ()
        self._began: float | None = None
        self._clock = 0  # ticks since the first snapshot

    @property
    def tick(self) -> int:
        return self._playback.simulation.tick

    def _restart(self, tick: int) -> None:
        """Restart the run that contains `tick`. A pymunk world cannot be saved and restored."""
        self._playback = self._playback_from(tick)
        self._steps = iter(self._playback)
        self._restarts += 1
        self.builder = SnapshotBuilder(self._playback.simulation, self._restarts << 20, self.assets)

    def on_frame(self, frame: Frame) -> None:
        """Pause, step or seek as the window's mouse and keys ask."""
        for key in (key for key in frame.keys if key not in self._keys):
            self.paused = key in ("comma", "period") or self.paused != (key == "space")
            self._seek(self._first if key == "home" else self._target + _JUMPS.get(key, 0))
        self._keys = frame.keys
        width, height = self._playback.simulation.config.size
        for contact in frame.contacts:
            if contact.y * height > height - 70:
                share = (contact.x * width - _BAR_MARGIN) / (width - 2 * _BAR_MARGIN)
                self._seek(self._first + round(share * (self._last - self._first)))

    def _seek(self, tick: int) -> None:
        self._target = min(max(tick, self._first), self._last)

    def snapshot(self, now: float) -> Snapshot:
        """Advance and return a snapshot. Its tick keeps counting up through pauses and seeks."""
        self._began = now if self._began is None else self._began
        before, self._clock = self._clock, round((now - self._began) * TICK_RATE)
        if not self.paused and self._target == self.tick:
            self._seek(self._target + min(self._clock - before, _CATCH_UP))
        skips_a_run = any(self.tick + _CATCH_UP < tick <= self._target for tick in self._run_starts)
        if self._target < self.tick or skips_a_run:
            self._restart(self._target)
        events: list[Event] = []
        deadline = monotonic() + _SEEK_SECONDS
        while self.tick < self._target and monotonic() < deadline:
            if (outcome := next(self._steps, None)) is None:
                self._target = self._last = self.tick
            elif self._target - self.tick < _CATCH_UP:
                events += outcome.events
        snapshot = self.builder.snapshot(events)
        old = snapshot.entities
        entities = Entities(
            np.append(old.ids, np.uint32(_BAR_ID)),
            np.append(old.looks, np.uint32(0)),
            np.append(old.layers, np.int8(127)),
            np.append(old.tints, np.uint32(0xFFFFFFFF)),
            np.vstack([old.poses, (0, 0, 0, 1, 1)]),
        )
        return replace(
            snapshot,
            tick=self._clock,
            sounds=snapshot.sounds if self.tick < self._last and not self.paused else (),
            entities=entities,
            live=snapshot.live | {_BAR_ID: self._bar(*snapshot.size)},
            events=tuple((number, self._clock, event) for number, _, event in snapshot.events),
        )

    def _bar(self, width: float, height: float) -> Look:
        left, right, y = _BAR_MARGIN, width - _BAR_MARGIN, height - 48
        x = left + (right - left) * (self.tick - self._first) / max(self._last - self._first, 1)
        state = "end" if self.tick == self._last else "paused" if self.paused else "playing"
        seconds = (self.tick - self._zero) / TICK_RATE
        x0, y0, x1, y1 = left - 10, y - 24, right + 10, y + 9
        return Look(
            Polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], colour=(8, 10, 20, 190)),
            Stroke([(left, y), (right, y)], 3, colour=(90, 100, 125)),
            Stroke([(left, y), (x, y)], 3, colour=(255, 208, 80)),
            Circle(5, (x, y)),
            Text(f"{state}   {seconds:.2f} s   tick {self.tick}", 11, (left, y - 13), align=0),
            Text("space   , .   left right", 11, (right, y - 13), align=1, colour=(175, 185, 205)),
        )


def open_viewer(
    file: InputFile | None, config: Config, app: str | None, seed: int | None, ticks: int | None
) -> Viewer:
    """Return a viewer that counts seconds from the start of `file`, like `export` and `replay`."""
    zero = file.first_start().tick if file and file.recording else 0
    whole = file.with_those_before() if file else None
    starts, last = whole.outline() if whole else ([], 0)
    if ticks is not None:
        last = min(starts, default=0) + ticks
    if app is None and seed is None:
        return Viewer(lambda at: Playback(whole, config, until=last, at=at), last, starts, zero)
    return Viewer(lambda _: Playback(whole, config, app, seed, last), last, zero=zero)
