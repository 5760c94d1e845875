"""The display's real frame loop, timeline and predictor, between a simulated table and monitor.

Only the clock, the sockets and OpenGL are simulated. A camera films a hand that holds entity 1,
and entity 2 flies by itself. The durations are those that `benchmarks/live.py` measures.
"""

import itertools
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shieldwall import Contact
from shieldwall._base.clock import TickClock
from shieldwall._geometry.motion import to_points
from shieldwall._protocol.snapshot import Entities, Outline, Snapshot
from shieldwall_display._client.interpolation import LiveTimeline
from shieldwall_display._client.pacing import FrameLoop
from shieldwall_display._client.prediction import Predictor
from shieldwall_server._compiled import compile_pending
from shieldwall_server._input.touch import TouchMotion
from shieldwall_server._input.touch_table import TouchTable

SPEED = 500.0  # mm/s, of the hand and of the free entity
SETTLING = 4.0  # seconds, in which the refresh is measured and the ticks are shifted
_LAP = 0.8137  # seconds; no multiple of a period, so that each stop meets another phase
_RING = 40 * np.exp(1j * np.linspace(0, math.tau, 8, endpoint=False))
_TRACKING, _TICKING, _DRAWING = 0.004, 0.002, 0.003  # seconds; each varies by a fifth


@dataclass(frozen=True)
class Camera:
    rate: float
    delay_jitter: float  # seconds by which an image reaches the sensor late, at most
    noise: float  # mm: the standard deviation of an outline's position


STEADY, JITTERY = Camera(58, 0.001, 0.15), Camera(30, 0.004, 0.4)


class Shown(NamedTuple):
    submitted: float
    visible: float
    image: int  # the newest that it shows
    outline: complex
    held: complex
    free: complex


def sweep(time):
    return SPEED * time


def stop_and_go(braking):
    """Return a hand's path: in each lap it moves for 0.6 s, and stops in `braking` seconds."""

    def place(time):
        laps, within = divmod(time, _LAP)
        late = min(max(within - 0.6, 0), braking)
        slowing = late - late**2 / (2 * braking) if braking else 0
        return SPEED * (laps * (0.6 + braking / 2) + min(within, 0.6) + slowing)

    return place


class SimulatedDisplay:
    def __init__(self, refresh, camera=STEADY, hand=sweep, seed=0, latch=0.0):
        """`refresh` is in Hz, or None for no vsync. A compositor takes frames `latch` s early."""
        self.refresh, self.latch, self.hand = refresh, latch, hand
        self.swap_time = 0.0  # seconds that a swap takes without vsync
        self.now, self.frames, self.images, self.ticks = 0.0, [], [], []
        self._camera = camera
        self._random = random = np.random.default_rng(seed)
        self._phase, self._exposure = random.uniform(0, 0.016, 2)
        self._clock = TickClock(60, 5, random.uniform(0, 0.016))
        compile_pending()
        self._motion, self._in_transit = TouchMotion(0, 0), deque()
        self._touches = TouchTable([self._motion])
        self._source = 0, 0.0
        self._film()
        self._next = self._tick()
        self._timeline = LiveTimeline(Predictor())
        self.loop = FrameLoop(self, True, True, lambda: self.now, self._sleep_until)

    def run(self, seconds):
        """Show frames for `seconds` after settling, and return those."""
        start = self.now + SETTLING
        while self.now < start + seconds:
            self.loop.show_frame()
        return [frame for frame in self.frames if start < frame.submitted < start + seconds]

    def delays(self, frames, until="submitted"):
        """Return each image's ms from reaching the sensor to the first frame that has it."""
        return [
            1000 * (getattr(frame, until) - self.images[image])
            for before, frame in itertools.pairwise(frames)
            for image in range(before.image + 1, frame.image + 1)
        ]

    def send_input(self):
        self.now += 0.0003

    def receive(self, seconds):
        self._sleep_until(min(self._next[0], self.now + math.ceil(1000 * seconds) / 1000))
        snapshot = None
        while self._next[0] <= self.now:  # the socket keeps only the newest
            (_, snapshot), self._next = self._next, self._tick()
        if snapshot:
            self._timeline.add(snapshot, self.now, self.now)
        return snapshot is not None

    def render(self, shown_at):
        self._drawn = self._timeline.at(shown_at)
        self.now += self._about(_DRAWING)

    def present(self):
        submitted = visible = self.now
        if not self.refresh:
            visible += self.swap_time
        else:
            refreshes = math.ceil((self.now + self.latch - self._phase) * self.refresh)
            visible = self._phase + refreshes / self.refresh
        self.now = visible + self._random.exponential(0.0001)
        if self._drawn:
            snapshot = self._drawn[0]
            outline = complex(*snapshot.outlines[0].rings[0].mean(axis=0))
            held, free = (complex(*pose[:2]) for pose in snapshot.entities.poses)
            image = snapshot.sources["camera"][0]
            self.frames.append(Shown(submitted, visible, image, outline, held, free))

    def shift_ticks(self, seconds, early):
        self._clock.shift = seconds
        self._clock.allow_early(early)

    def _sleep_until(self, deadline):
        self.now = max(self.now, deadline)

    def _about(self, seconds):
        return seconds * self._random.uniform(0.8, 1.2)

    def _film(self):
        camera, random = self._camera, self._random
        stamp = self._exposure + random.uniform(0, camera.delay_jitter)
        place = self.hand(self._exposure) + complex(*random.normal(0, camera.noise, 2))
        self._in_transit.append((stamp + self._about(_TRACKING), len(self.images), stamp, place))
        self.images.append(stamp)
        self._exposure += 1 / camera.rate

    def _tick(self):
        """Return the next snapshot, and when it reaches the display."""
        clock, motion, arrival = self._clock, self._motion, self._in_transit[0][0]
        began = min(max(arrival, clock.earliest), clock.deadline)
        clock.beat(began, arrival <= began)
        self.ticks.append(began)
        while self._in_transit[0][0] <= began:
            _, image, stamp, place = self._in_transit.popleft()
            self._source = image, stamp
            contact = Contact(0, place.real, place.imag)
            self._touches.report([contact], (1, 1), round(60 / self._camera.rate))
            self._film()
        self._touches.advance()
        tick, ids = len(self.ticks), np.array([1, 2], np.uint32)
        poses = np.array(
            [(motion.at.real, motion.at.imag, 0, 1, 1), (tick * SPEED / 60, 900, 0, 1, 1)]
        )
        snapshot = Snapshot(
            *(1, tick, "test", (885, 498), Entities(ids, ids, ids.astype(np.int8), ids, poses)),
            outlines=(Outline(7, (to_points(_RING + motion.at),), (0, 0, 0), False),),
            sources={"camera": self._source},
            reported={7: ("camera", complex(motion.record["target"]) - motion.at)},
        )
        return began + self._about(_TICKING), snapshot


def judder(frames, thing):
    """Return by how many mm each frame's step differs from that of even motion at `SPEED`."""
    places, times = np.array([(getattr(frame, thing), frame.visible) for frame in frames]).T
    return np.abs(np.diff(places) - SPEED * np.diff(times))


def errors(display, frames, thing):
    """Return each frame's mm from where the hand is as it becomes visible."""
    return np.array([abs(getattr(frame, thing) - display.hand(frame.visible)) for frame in frames])


def overshoots(display, frames):
    """Return, for each stop of `stop_and_go`, the most mm that the outline went past it."""
    most = {}
    for frame in frames:
        if (lap := frame.visible // _LAP) != frames[-1].visible // _LAP:
            past = frame.outline.real - display.hand((lap + 0.99) * _LAP)
            most[lap] = max(most.get(lap, 0.0), past)
    return list(most.values())
