"""All that the command line may use of the sensor. It loads OpenCV, so commands import it late."""

# mypy: implicit-reexport
# ruff: noqa: F401
from shieldwall_sensor._calibration.calibration import (
    Calibration,
    check_replaceable,
    save_calibration,
)
from shieldwall_sensor._calibration.ccv import import_ccv
from shieldwall_sensor._calibration.targets import IDLE_TIMEOUT, CalibrationSession
from shieldwall_sensor._core.images import Pixels
from shieldwall_sensor._diagnostics import (
    check_cameras,
    check_sources,
    probe_camera,
    probe_cameras,
    probe_touch_source,
)
from shieldwall_sensor._main import main
from shieldwall_sensor._offline import OfflineRun
from shieldwall_sensor._output.annotation import annotate
from shieldwall_sensor._output.tag_sheet import PAPERS, tag_sheets_pdf
from shieldwall_sensor._pipeline.calibration_run import CalibrationRun, default_camera
from shieldwall_sensor._pipeline.feeds import open_feeds
from shieldwall_sensor._pipeline.image_feed import ImageFeed, TrackedImage
from shieldwall_sensor._pipeline.runner import Feed, FeedResult
from shieldwall_sensor._sources.names import camera_device, check_has_images, names_of, places_of
from shieldwall_sensor._sources.raw_recording import RawRecording
