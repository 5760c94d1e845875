"""All of one sensor's sources together: live, each on a thread, or offline, in order of time."""

import heapq
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, repeat
from threading import Event, Lock, Thread

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Frame
from shieldwall_sensor._pipeline.fusion import Fusion
from shieldwall_sensor._pipeline.image_feed import ImageFeed, TrackedImage
from shieldwall_sensor._pipeline.touch_feed import Spans, TouchFeed

Feed = ImageFeed | TouchFeed

_LOOK_EVERY = 0.05  # seconds
_OVERDUE = 1.0  # seconds without a sign from a source's thread, after which it may have hung
_HANDOVER = 1e-4  # seconds for ZeroMQ's thread, which would else wait while the next image decodes
_ENDING = 3.0  # seconds that the threads get to finish


@dataclass(frozen=True, slots=True)
class Step:
    """What came of one image or reading."""

    feed: int
    lap: int  # how often its file has begun again
    sighting: TrackedImage | None  # if it was an image
    sensed: Frame | None  # None while it waits for another camera's
    frame: Frame | None  # the same, with the shields that fingers span


class _Pulse(Event):
    """One thread's signal to stop. It asks between any two images, so asking is a sign of life."""

    due = -math.inf

    def wait(self, timeout: float | None = None) -> bool:
        self.due = time.monotonic() + (timeout or 0)
        return super().wait(timeout)


class Runner:
    def __init__(self, feeds: Sequence[Feed], config: Config) -> None:
        self.feeds, self._start = feeds, time.time_ns()
        self._fusions: dict[int, Fusion] = {}
        self._spans = {n: Spans(f) for n, f in enumerate(feeds) if isinstance(f, TouchFeed)}
        self.names = _distinct([feed.source.name for feed in feeds])
        self.sent_as, self._seq = list(self.names), count()
        for origin in ("person", "replay"):
            fused = [
                n
                for n, f in enumerate(feeds)
                if isinstance(f, ImageFeed) and f.source.origin == origin
            ]
            fusion = Fusion(config.size)
            for number in fused if len(fused) > 1 else ():
                self._fusions[number] = fusion
                self.sent_as[number] = " + ".join(self.names[n] for n in fused)
        self.sent_as = [name[-100:] for name in self.sent_as]

    @property
    def is_one_source(self) -> bool:
        return len(set(self.sent_as)) == 1

    def track(self) -> Iterator[Step]:
        """Once through, as fast as they come."""
        streams: list[Iterator[tuple[int, TrackedImage | Frame]]] = [
            zip(repeat(n), feed.track(), strict=False) for n, feed in enumerate(self.feeds)
        ]
        for number, item in heapq.merge(*streams, key=lambda pair: _frame_of(pair[1]).time):
            yield self._step(number, 0, item)

    def publish(
        self, stop: Event, take: Callable[[Step], None], send_heartbeat: Callable[[], None]
    ) -> None:
        """Until stopped; a file plays over and over. `take` is called by one thread at a time."""
        lock, failures = Lock(), list[BaseException]()

        def play(number: int, pulse: _Pulse) -> None:
            try:
                for lap in count():
                    for item in self.feeds[number].play(pulse):
                        with lock:
                            if not pulse.is_set():
                                take(self._step(number, lap, item))
                        time.sleep(_HANDOVER)
                    if pulse.wait(1 / 30):
                        return
            except BaseException as error:
                failures.append(error)

        pulses = [_Pulse() for _ in self.feeds]
        threads = [Thread(target=play, args=pair, daemon=True) for pair in enumerate(pulses)]
        for thread in threads:
            thread.start()
        # One hung thread stops the heartbeat, so that the supervisor restarts the sensor.
        while not (failures or stop.wait(_LOOK_EVERY)):
            if all(time.monotonic() < pulse.due + _OVERDUE for pulse in pulses):
                send_heartbeat()
        for pulse in pulses:
            pulse.set()
        end = time.monotonic() + _ENDING
        for thread in threads:
            thread.join(max(end - time.monotonic(), 0))
        if failures:
            raise failures[0]

    def _step(self, number: int, lap: int, item: TrackedImage | Frame) -> Step:
        sighting = item if isinstance(item, TrackedImage) else None
        frame = replace(_frame_of(item), source=self.sent_as[number], start=self._start + lap)
        if sighting and (fusion := self._fusions.get(number)):
            if (state := fusion.take(number, frame, sighting.blind)) is None:
                return Step(number, lap, sighting, None, None)
            frame = replace(
                frame, start=self._start, seq=next(self._seq), contacts=state[0], shields=state[1]
            )
        spans = self._spans.get(number)
        return Step(number, lap, sighting, frame, spans.added_to(frame) if spans else frame)


def _frame_of(item: TrackedImage | Frame) -> Frame:
    return item.frame if isinstance(item, TrackedImage) else item


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
