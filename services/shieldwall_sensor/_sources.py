"""Opening what the user calls a SOURCE, and finding its calibration."""

import logging
import os
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

import cv2

from shieldwall._config import Config
from shieldwall._errors import UserError
from shieldwall._recording import is_mcap
from shieldwall._settings import suggest
from shieldwall_sensor._calibration import Calibration, load_calibration
from shieldwall_sensor._camera import Camera
from shieldwall_sensor._demo import Demo
from shieldwall_sensor._devices import Device, find_device
from shieldwall_sensor._files import IMAGE_SUFFIXES, Folder, Video
from shieldwall_sensor._images import ImageSource
from shieldwall_sensor._raw_recording import RawRecording, RawWriter
from shieldwall_sensor._service import Feed

log = logging.getLogger("shieldwall")


def prepare_opencv() -> None:
    cv2.setNumThreads(1)  # the server and a display need the other cores more
    # A failure gets one line of ours, not a page of OpenCV's and FFmpeg's.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def open_feed(source: str, config: Config) -> Feed:
    images = open_source(source, config)
    return Feed(images, config, _calibration_of(source, images, config))


def recording_to(
    path: Path | None, overwrite: bool, source: str, feed: Feed
) -> AbstractContextManager[RawWriter | None]:
    if path is None:
        return nullcontext()
    if path.exists() and Path(source).exists() and path.samefile(source):
        raise UserError(f"--record {path} would write over the source; choose another name")
    return closing(RawWriter(path, overwrite, feed.source.name, feed.calibration))


def open_source(source: str, config: Config) -> ImageSource:
    prepare_opencv()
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
    device = camera_device(source)
    return device.sources if device else [str(_existing(source).resolve())]


def _calibration_of(source: str, images: ImageSource, config: Config) -> Calibration | None:
    """Only its own: never another camera's, and for a file only one that was made for that file."""
    names = images.device.sources if isinstance(images, Camera) else names_of(source)
    calibration = load_calibration(config.calibration_path, names) if names else None
    if calibration and (stale := calibration.staleness(images.name, config)):
        log.warning("%s", stale)
    if calibration is None and images.live:
        log.warning(
            "%s is not calibrated, so its whole picture is the table; run `shieldwall calibrate`",
            images.name,
        )
    return calibration or (images.calibration if isinstance(images, RawRecording) else None)


def _existing(source: str) -> Path:
    path = Path(source)
    if path.is_char_device():
        raise UserError(f"{source} is a device; if it is a camera, write camera:{source}")
    if not path.exists():
        address = source.partition(":")[2] or (source if source.isdecimal() else "0")
        word = f"camera:{source}" if source.isdecimal() else source
        remedy = suggest(word, ["demo", f"camera:{address}"])
        if not remedy.endswith("?") or path.suffix or ("/" in source and ":" not in source):
            remedy = (
                "a source is demo, camera:INDEX_OR_PATH, a video, a folder of images "
                "or a raw recording"
            )
        raise UserError(f"{source} does not exist; {remedy}")
    return path
