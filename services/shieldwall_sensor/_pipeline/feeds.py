"""Opens sources by name, with their calibrations, as feeds."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import cv2

from shieldwall._base.errors import UserError
from shieldwall._config.schema import WHOLE_TABLE, Config, SourceConfig
from shieldwall._recording.recording_file import is_mcap
from shieldwall_sensor._calibration.calibration import (
    Calibration,
    calibrated_sources,
    load_calibration,
)
from shieldwall_sensor._core.images import ImageSource
from shieldwall_sensor._core.readings import Absent, TouchSource
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._pipeline.late_sources import LateCamera, LateTouchSource
from shieldwall_sensor._pipeline.runner import Feed
from shieldwall_sensor._pipeline.touch_feed import TouchFeed
from shieldwall_sensor._sources import names
from shieldwall_sensor._sources.camera import Camera
from shieldwall_sensor._sources.demo import Demo
from shieldwall_sensor._sources.evdev.device import TouchDevice
from shieldwall_sensor._sources.evdev.evemu import EvemuLog
from shieldwall_sensor._sources.evdev.listing import first_touchscreen
from shieldwall_sensor._sources.files import IMAGE_SUFFIXES, Folder, Video
from shieldwall_sensor._sources.raw_recording import RawRecording
from shieldwall_sensor._sources.tuio.listener import TuioListener
from shieldwall_sensor._sources.tuio.log import TuioLog
from shieldwall_sensor._sources.tuio.websocket import SCHEME, TuioWebSocket

log = logging.getLogger("shieldwall")
MAX_SOURCES = 16  # in one sensor


def prepare_opencv() -> None:
    cv2.setNumThreads(1)  # the server and a display need the other cores more
    # Silence OpenCV and FFmpeg: each failure is reported in one line of our own.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def open_feeds(places: Sequence[SourceConfig], config: Config) -> list[Feed]:
    """Open every source. One that is absent joins later, unless all of them are absent."""
    if len(places) > MAX_SOURCES:
        raise UserError(f"{len(places)} sources is over one sensor's limit of {MAX_SOURCES}")
    feeds: list[Feed] = []
    absent: list[Absent] = []
    for place in places:
        identity = names.identity_of(place.source)
        if any(f.source.live and names.identity_of(f.source.name) == identity for f in feeds):
            raise UserError(f"{place.source} is given twice; remove one")
        try:
            if touch := open_touch_source(place.source, config):
                feeds.append(TouchFeed(touch, config, place))
            else:
                feeds.append(open_image_feed(place.source, config, place))
        except Absent as reason:
            absent.append(reason)
            feeds.append(_late_feed(place, config, reason))
    if absent and len(absent) == len(feeds):
        raise UserError("; and ".join(map(str, absent)))
    for error in absent:
        log.warning("%s. The other sources start without it, and it joins when it comes", error)
    return feeds


def open_image_feed(source: str, config: Config, place: SourceConfig | None = None) -> ImageFeed:
    images, place = open_image_source(source, config), place or SourceConfig(source=source)
    return ImageFeed(images, config, _calibration_of(source, images, config, place), place)


def _late_feed(place: SourceConfig, config: Config, reason: Absent) -> Feed:
    def open_touch() -> TouchSource:
        source = open_touch_source(place.source, config)
        assert source
        return source

    def open_camera() -> ImageSource:
        camera = open_image_source(place.source, config)
        # Only a camera that is there tells the stable name under which it was calibrated.
        feed.calibration = _calibration_of(place.source, camera, config, place)
        return camera

    if kind := names.touch_kind(place.source)[0]:
        late = LateTouchSource(place.source, open_touch, reason, is_tuio=kind == "tuio")
        return TouchFeed(late, config, place)
    stored = load_calibration(config.calibration_path, [place.source])
    feed = ImageFeed(LateCamera(place.source, open_camera, reason), config, stored, place)
    return feed


def open_touch_source(source: str, config: Config) -> TouchSource | None:
    """Open a touch source, or return None if the name is that of an image source."""
    kind, address = names.touch_kind(source)
    if kind == "evdev":
        return TouchDevice(Path(address) if address else first_touchscreen(), config.evdev)
    if kind == "evemu" and not address:
        raise UserError("evemu needs a log to play; write it like evemu:touches.events")
    if kind == "evemu":
        return EvemuLog(Path(address))
    if kind == "tuio" and names.names_a_file(address):
        return TuioLog(Path(address), config.tuio)
    if kind == "tuio" and address.startswith(SCHEME):
        return TuioWebSocket(address, config.tuio)
    return TuioListener(address or names.TUIO_PORT, config.tuio) if kind else None


def open_image_source(source: str, config: Config) -> ImageSource:
    prepare_opencv()
    names.check_has_images(source)
    if source == "demo":
        return Demo(config.size)
    if device := names.camera_device(source):
        camera = Camera(device, config.camera)
        for refusal in camera.refusals:
            log.warning("%s", refusal)
        return camera
    path = names.existing_path(source)
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return Folder(path)
    return RawRecording(path) if is_mcap(path) else Video(path)


def _calibration_of(
    source: str, images: ImageSource, config: Config, place: SourceConfig
) -> Calibration | None:
    """Return the calibration that was made for this very camera or file, if there is one."""
    keys = images.device.sources if isinstance(images, Camera) else names.names_of(source)
    calibration = load_calibration(config.calibration_path, keys) if keys else None
    if calibration and (stale := calibration.staleness(images.name, config)):
        log.warning("%s", stale)
    if calibration is None and images.live:
        whole = "its region" if place.region != WHOLE_TABLE else "the table"
        others = ", ".join(calibrated_sources(config.calibration_path))
        log.warning(
            "%s is not calibrated%s, so its whole picture is %s; run `shieldwall calibrate`",
            *(images.name, f" (only {others})" if others else "", whole),
        )
    return calibration or (images.calibration if isinstance(images, RawRecording) else None)
