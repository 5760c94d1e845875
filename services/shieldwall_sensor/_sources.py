"""Opening what the user calls a SOURCE."""

import os
from pathlib import Path

import cv2

from shieldwall._config import Config
from shieldwall._errors import UserError
from shieldwall_sensor._camera import Camera
from shieldwall_sensor._demo import Demo
from shieldwall_sensor._files import Folder, Video
from shieldwall_sensor._images import ImageSource


def open_source(source: str, config: Config) -> ImageSource:
    cv2.setNumThreads(1)  # the server and a display need the other cores more
    # A failure gets one line of ours, not a page of OpenCV's and FFmpeg's.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if source == "demo":
        return Demo(config.size)
    if source == "camera" or source.startswith("camera:"):
        return Camera(source.partition(":")[2] or "0")
    path = Path(source)
    if not path.exists():
        raise UserError(
            f"{source} does not exist; a source is demo, camera:INDEX_OR_PATH, a video, "
            "or a folder of images"
        )
    return Folder(path) if path.is_dir() else Video(path)
