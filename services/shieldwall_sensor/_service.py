"""The sensor's two loops: live into a server, and offline through a file."""

import time
from collections.abc import Iterator
from threading import Event

from shieldwall._config import Config
from shieldwall._frame import Frame
from shieldwall._sockets import Address, FrameSender
from shieldwall_sensor._images import Image, ImageSource
from shieldwall_sensor._tracker import Tracker

_MAX_LAG = 0.25  # seconds; a file that falls further behind its pace gives up the lost time


def track(source: ImageSource, config: Config) -> Iterator[tuple[Image, Frame]]:
    """Every image with its frame, as fast as they come."""
    tracker = Tracker(config)
    for number, image in enumerate(source.images()):
        yield (
            image,
            Frame(source.name, 0, number, image.time, source.origin, *tracker.process(image)),
        )


def publish(source: ImageSource, config: Config, address: Address, stop: Event) -> None:
    """Send frames until stopped. A file plays at its own pace, over and over."""
    with FrameSender(address) as sender:
        while not stop.is_set():
            tracker, start, began = Tracker(config), time.time_ns(), time.monotonic()
            for number, image in enumerate(source.images()):
                early = 0.0 if source.live else began + image.time - time.monotonic()
                if early < -_MAX_LAG:
                    began -= early
                if stop.wait(max(early, 0)):
                    break
                captured = time.time()
                state = tracker.process(image)
                sender.send(
                    Frame(source.name[-100:], start, number, captured, source.origin, *state)
                )
            stop.wait(1 / 30)
