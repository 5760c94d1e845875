"""Runs all of a sensor's sources: live, each on its own thread, or offline, in order of time."""

import heapq
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, repeat
from threading import Event, Lock, Thread

from shieldwall._base.clock import monotonic
from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Frame
from shieldwall_sensor._pipeline.fusion import Fusion
from shieldwall_sensor._pipeline.image_feed import ImageFeed, TrackedImage
from shieldwall_sensor._pipeline.touch_feed import SpanShields, TouchFeed

Feed = ImageFeed | TouchFeed

_CHECK_INTERVAL = 0.05  # seconds
_OVERDUE = 1.0  # seconds by which a source's thread may be late before it counts as hung
_YIELD = 1e-4  # seconds for ZeroMQ's thread to send, before the next image is decoded
_JOIN_TIMEOUT = 3.0  # seconds that the threads get to finish


@dataclass(frozen=True, slots=True)
class FeedResult:
    """The result of one image or reading."""

    feed: int
    loop: int  # how many times its file has been restarted
    tracked: TrackedImage | None  # if it was an image
    measured: Frame | None  # None while fusion waits for another camera's frame
    frame: Frame | None  # the same, with the shields that fingers span


class Runner:
    def __init__(self, feeds: Sequence[Feed], config: Config) -> None:
        self.feeds, self._start = feeds, time.time_ns()
        self._fusions: dict[int, Fusion] = {}
        self._spans = {n: SpanShields(f) for n, f in enumerate(feeds) if isinstance(f, TouchFeed)}
        self.names = _distinct([feed.source.name for feed in feeds])
        self.frame_sources, self._seq = list(self.names), count()
        for origin in ("person", "replay"):
            fused = [
                n
                for n, f in enumerate(feeds)
                if isinstance(f, ImageFeed) and f.source.origin == origin
            ]
            fusion = Fusion(config.size)
            for number in fused if len(fused) > 1 else ():
                self._fusions[number] = fusion
                self.frame_sources[number] = " + ".join(self.names[n] for n in fused)
        self.frame_sources = [name[-100:] for name in self.frame_sources]

    @property
    def is_one_source(self) -> bool:
        return len(set(self.frame_sources)) == 1

    def track(self) -> Iterator[FeedResult]:
        """Yield the results of one pass through all the sources, as fast as possible."""
        streams: list[Iterator[tuple[int, TrackedImage | Frame]]] = [
            zip(repeat(n), feed.track(), strict=False) for n, feed in enumerate(self.feeds)
        ]
        for number, item in heapq.merge(*streams, key=lambda pair: _frame_of(pair[1]).time):
            yield self._result(number, 0, item)

    def publish(
        self,
        stop: Event,
        on_result: Callable[[FeedResult], None],
        send_heartbeat: Callable[[], None],
    ) -> None:
        """Run until stopped, looping files. `on_result` is called by one thread at a time."""
        lock, done, failures = Lock(), Event(), list[BaseException]()
        due = [-math.inf] * len(self.feeds)  # when each thread should next be running

        def play(number: int) -> None:
            def wait(seconds: float) -> bool:
                due[number] = monotonic() + seconds
                return done.wait(seconds)

            try:
                for loop in count():
                    for item in self.feeds[number].play(wait):
                        with lock:
                            if not done.is_set():
                                on_result(self._result(number, loop, item))
                        time.sleep(_YIELD)
                    if wait(1 / 30):
                        return
            except BaseException as error:
                failures.append(error)

        threads = [Thread(target=play, args=[n], daemon=True) for n in range(len(self.feeds))]
        for thread in threads:
            thread.start()
        # One hung thread stops the heartbeat, so that the supervisor restarts the sensor.
        while not (failures or stop.wait(_CHECK_INTERVAL)):
            if monotonic() < min(due) + _OVERDUE:
                send_heartbeat()
        done.set()
        end = monotonic() + _JOIN_TIMEOUT
        for thread in threads:
            thread.join(max(end - monotonic(), 0))
        if failures:
            raise failures[0]

    def _result(self, number: int, loop: int, item: TrackedImage | Frame) -> FeedResult:
        tracked = item if isinstance(item, TrackedImage) else None
        frame = replace(
            _frame_of(item), source=self.frame_sources[number], start=self._start + loop
        )
        if tracked and (fusion := self._fusions.get(number)):
            if (state := fusion.take(number, frame, tracked.blind)) is None:
                return FeedResult(number, loop, tracked, None, None)
            frame = replace(frame, start=self._start, seq=next(self._seq), problems=fusion.problems)
            frame = replace(frame, contacts=state[0], shields=state[1])
        spans = self._spans.get(number)
        return FeedResult(number, loop, tracked, frame, spans.added_to(frame) if spans else frame)


def _frame_of(item: TrackedImage | Frame) -> Frame:
    return item.frame if isinstance(item, TrackedImage) else item


def _distinct(names: list[str]) -> list[str]:
    """Number the second and later uses of a name."""
    uses = [names[:end].count(name) for end, name in enumerate(names, 1)]
    return [name if n == 1 else f"{name} ({n})" for name, n in zip(names, uses, strict=True)]
