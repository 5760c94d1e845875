"""Feeds a camera's uncalibrated contacts to a calibration session."""

from threading import Event, Lock

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall_sensor._calibration.surface import on_table
from shieldwall_sensor._calibration.targets import CalibrationSession
from shieldwall_sensor._pipeline.feeds import open_image_source
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._sources.names import places_of, touch_kind


def default_camera(config: Config, importing: bool) -> str:
    """Return the source to calibrate when the user names none."""
    sources = [place.source for place in places_of(config) if place.source != "demo"]
    cameras = [source for source in sources if not touch_kind(source)[0]]
    if len(cameras) > 1:
        flags = ", then ".join(f"--source {camera}" for camera in cameras)
        raise UserError(f"the config has several cameras; calibrate each in turn, with {flags}")
    # A user who imports may still have CCV's TUIO as the source, but means the camera.
    return next(iter(cameras if cameras or importing else sources), "camera")


class CalibrationRun:
    def __init__(self, source: str, config: Config) -> None:
        # Masks are positions on the table, which cannot be located in the image yet.
        unmasked = {"sensor": config.sensor.model_copy(update={"masks": ()})}
        self._feed = ImageFeed(
            open_image_source(source, config), config.model_copy(update=unmasked)
        )
        self.session = CalibrationSession(config, on_table(places_of(config, [source])[0].region))
        self.camera_missing = False
        self.lock = Lock()  # another thread must hold it to read the session

    def run(self, stop: Event) -> None:
        """Track until the session is saved or cancelled, the source ends, or `stop` is set."""
        for tracked in self._feed.play(stop.wait):
            image, frame = tracked.image, tracked.raw
            with self.lock:
                self.camera_missing = image.missing
                self.session.update(image.time, image.size, frame.contacts, frame.shields)
                if self.session.phase == "saved" and (calibration := self.session.calibration):
                    seen = {"fingertips": tracked.fingertips}
                    self.session.calibration = calibration.model_copy(update=seen)
            if self.session.is_over:
                return
        with self.lock:
            self.session.cancel("" if stop.is_set() else f"{self._feed.source.name} ended")
