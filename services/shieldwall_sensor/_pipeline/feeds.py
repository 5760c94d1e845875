"""Opens sources by name, with their calibrations, as feeds."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import cv2

from shieldwall._base.errors import UserError
from shieldwall._config.schema import WHOLE_TABLE, Config, SourceConfig
from shieldwall._recording.recording_file import is_mcap
from shieldwall_sensor._calibration.calibration import Calibration, load_calibration
from shieldwall_sensor._core.images import ImageSource
from shieldwall_sensor._core.readings import TouchSource
from shieldwall_sensor._pipeline.image_feed import ImageFeed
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

log = logging.getLogger("shieldwall")
MAX_SOURCES = 16  # in one sensor


def prepare_opencv() -> None:
    cv2.setNumThreads(1)  # the server and a display need the other cores more
    # Silence OpenCV and FFmpeg: each failure is reported in one line of our own.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def open_feeds(places: Sequence[SourceConfig], config: Config) -> list[Feed]:
    if len(places) > MAX_SOURCES:
        raise UserError(f"{len(places)} sources is over one sensor's limit of {MAX_SOURCES}")
    feeds: list[Feed] = []
    for place in places:
        identity = names.identity_of(place.source)
        if any(f.source.live and names.identity_of(f.source.name) == identity for f in feeds):
            raise UserError(f"{place.source} is given twice; remove one")
        if touch := open_touch_source(place.source, config):
            feeds.append(TouchFeed(touch, config, place))
        else:
            feeds.append(open_image_feed(place.source, config, place))
    return feeds


def open_image_feed(source: str, config: Config, place: SourceConfig | None = None) -> ImageFeed:
    images, place = open_image_source(source, config), place or SourceConfig(source=source)
    calibration = _calibration_of(source, images, config)
    if calibration is None and images.live:
        whole = "its region" if place.region != WHOLE_TABLE else "the table"
        log.warning(
            "%s is not calibrated, so its whole picture is %s; run `shieldwall calibrate`",
            images.name,
            whole,
        )
    return ImageFeed(images, config, calibration, place)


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


def _calibration_of(source: str, images: ImageSource, config: Config) -> Calibration | None:
    """Return the calibration that was made for this very camera or file, if there is one."""
    keys = images.device.sources if isinstance(images, Camera) else names.names_of(source)
    calibration = load_calibration(config.calibration_path, keys) if keys else None
    if calibration and (stale := calibration.staleness(images.name, config)):
        log.warning("%s", stale)
    return calibration or (images.calibration if isinstance(images, RawRecording) else None)
