"""Opening what the user calls a SOURCE, and finding its calibration."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

import cv2

from shieldwall._config import Config
from shieldwall._errors import UserError
from shieldwall._recording import is_mcap
from shieldwall._settings import suggest
from shieldwall._sockets import LOOPBACK
from shieldwall._source_config import WHOLE_TABLE, SourceConfig
from shieldwall_sensor._calibration import Calibration, load_calibration
from shieldwall_sensor._camera import Camera
from shieldwall_sensor._demo import Demo
from shieldwall_sensor._devices import Device, find_device
from shieldwall_sensor._ensemble import Feed
from shieldwall_sensor._evdev.device import TouchDevice, first_touchscreen
from shieldwall_sensor._evdev.evemu import Evemu, is_evemu_log
from shieldwall_sensor._evdev.node import touch_devices
from shieldwall_sensor._files import IMAGE_SUFFIXES, Folder, Video
from shieldwall_sensor._image_feed import ImageFeed
from shieldwall_sensor._images import ImageSource
from shieldwall_sensor._raw_recording import RawRecording
from shieldwall_sensor._readings import TouchSource
from shieldwall_sensor._touch_feed import TouchFeed
from shieldwall_sensor._tuio.inlet import Inlet
from shieldwall_sensor._tuio.log import Log, is_tuio_log

log = logging.getLogger("shieldwall")
MAX_SOURCES = 16  # in one sensor
_TUIO_PORT = "3333"


def prepare_opencv() -> None:
    cv2.setNumThreads(1)  # the server and a display need the other cores more
    # A failure gets one line of ours, not a page of OpenCV's and FFmpeg's.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def places_of(config: Config, given: Sequence[str] | None = None) -> list[SourceConfig]:
    """The sources in force. Those given on the command line lie where the config puts them."""
    unused = list(config.sensor.sources)

    def placed(source: str) -> SourceConfig:
        for place in unused:
            if _identity(place.source) == _identity(source):
                unused.remove(place)
                return place.model_copy(update={"source": source})
        return SourceConfig.model_construct(source=source)

    if given:
        return [placed(source) for source in given]
    if unused and config.sensor.source == "demo":
        return unused
    return [placed(config.sensor.source), *unused]


def open_feeds(places: Sequence[SourceConfig], config: Config) -> list[Feed]:
    if len(places) > MAX_SOURCES:
        raise UserError(f"{len(places)} sources is over one sensor's limit of {MAX_SOURCES}")
    feeds: list[Feed] = []
    for place in places:
        identity = _identity(place.source)
        if any(feed.source.live and _identity(feed.source.name) == identity for feed in feeds):
            raise UserError(f"{place.source} is given twice; remove one")
        touch = open_touch_source(place.source, config)
        feeds.append(
            TouchFeed(touch, config, place)
            if touch
            else open_image_feed(place.source, config, place)
        )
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
    """None if it is a source of images."""
    kind, address = touch_kind(source)
    if kind == "evdev":
        return TouchDevice(Path(address) if address else first_touchscreen(), config.evdev)
    if kind == "evemu" and not address:
        raise UserError("evemu needs a log to play; write it like evemu:touches.events")
    if kind == "evemu":
        return Evemu(Path(address))
    if kind == "tuio" and _names_a_file(address):
        return Log(Path(address), config.tuio)
    return Inlet(address or _TUIO_PORT, config.tuio) if kind else None


def touch_kind(source: str) -> tuple[str, str]:
    """`tuio`, `evdev` or `evemu` and what follows, or nothing. A log is known by its content."""
    kind, _, address = source.partition(":")
    if kind in ("tuio", "evdev", "evemu"):
        return kind, address
    if source not in ("demo", "camera") and Path(source).is_file():
        if is_evemu_log(Path(source)):
            return "evemu", source
        if is_tuio_log(Path(source)):
            return "tuio", str(Path(source).absolute())
    return "", ""


def open_image_source(source: str, config: Config) -> ImageSource:
    prepare_opencv()
    if touch_kind(source)[0]:
        raise UserError(
            f"{source} gives touches and no images, so it needs no calibration; "
            "give it a region and a rotation under sensor.sources"
        )
    if source == "demo":
        return Demo(config.size)
    if device := camera_device(source):
        camera = Camera(device, config.camera)
        for refusal in camera.refusals:
            log.warning("%s", refusal)
        return camera
    path = _existing(source)
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return Folder(path)
    return RawRecording(path) if is_mcap(path) else Video(path)


def camera_device(source: str) -> Device | None:
    kind, _, address = source.partition(":")
    if kind != "camera":
        return None
    device = find_device(address)
    if not device.model and not address.isdecimal() and Path(address).is_file():
        raise UserError(f"{address} is a file, not a camera; give it without `camera:`")
    return device


def names_of(source: str) -> list[str]:
    """The names under which a source's calibration may be kept, the most lasting first."""
    if source == "demo":
        return []
    if touch_kind(source)[0]:
        return [_identity(source)]
    device = camera_device(source)
    return device.sources if device else [str(_existing(source).resolve())]


def _identity(source: str) -> str:
    """The same for every way of writing one source, whether or not it is there."""
    kind, address = touch_kind(source)
    if kind == "tuio" and not _names_a_file(address):
        return f"tuio:{(address or _TUIO_PORT).removeprefix(f'{LOOPBACK}:')}"
    if kind == "evdev":
        lasting = (d.path for d in touch_devices() if d.path.resolve() == Path(address).resolve())
        return f"evdev:{next(lasting, address)}" if address else kind
    if kind:
        return f"{kind}:{Path(address).resolve()}"
    if source.partition(":")[0] == "camera":
        return find_device(source.partition(":")[2]).sources[0]
    return source if source == "demo" else str(Path(source).resolve())


def _names_a_file(address: str) -> bool:
    """Of what follows `tuio:`."""
    if not address or address.isdecimal() or "://" in address:
        return False
    return Path(address).is_file() or "/" in address or bool(re.search(r"\.(osc|bz2|gz)$", address))


def _calibration_of(source: str, images: ImageSource, config: Config) -> Calibration | None:
    """Only its own: never another camera's, and for a file only one that was made for that file."""
    names = images.device.sources if isinstance(images, Camera) else names_of(source)
    calibration = load_calibration(config.calibration_path, names) if names else None
    if calibration and (stale := calibration.staleness(images.name, config)):
        log.warning("%s", stale)
    return calibration or (images.calibration if isinstance(images, RawRecording) else None)


def _existing(source: str) -> Path:
    path = Path(source)
    if path.is_char_device():
        kind, what = ("evdev", "touch device") if "input" in path.parts else ("camera", "camera")
        raise UserError(f"{source} is a device; if it is a {what}, write {kind}:{source}")
    if not path.exists():
        address = source.partition(":")[2] or (source if source.isdecimal() else "0")
        word = f"camera:{source}" if source.isdecimal() else source
        remedy = suggest(
            word, ["demo", *(f"{k}:{address}" for k in ("camera", "tuio", "evdev", "evemu"))]
        )
        if not remedy.endswith("?") or path.suffix or ("/" in source and ":" not in source):
            remedy = (
                "a source is demo, camera:INDEX_OR_PATH, tuio:[ADDRESS:]PORT, evdev:PATH, "
                "evemu:FILE, a video, a folder of images, a raw recording or a TUIO log"
            )
        raise UserError(f"{source} does not exist; {remedy}")
    return path
