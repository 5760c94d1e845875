"""`shieldwall calibrate`: calibrates a camera by touch, or imports a calibration."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event
from shieldwall_display._facade import Page

if TYPE_CHECKING:
    from shieldwall_sensor._facade import Calibration

log = logging.getLogger("shieldwall")
_LINGER = 1.2  # seconds for which the outcome stays on the table


def calibrate(
    source: Annotated[
        str | None, Option("--source", metavar="SOURCE", help="The camera, if not the config's.")
    ] = None,
    imported: Annotated[
        Path | None,
        Option("--import", metavar="FILE", help="Read Community Core Vision's calibration.xml."),
    ] = None,
    camera_size: Annotated[
        str | None,
        Option(metavar="WIDTHxHEIGHT", help="With --import: the image size that CCV used."),
    ] = None,
    config: o.ConfigFile = None,
) -> None:
    """Line the camera up with the picture, by touching targets on the table."""
    from shieldwall_sensor import _facade as sensor

    settings = load_config(config)
    if source == "demo":
        raise UserError("the demo is never calibrated; give a camera, such as --source camera:0")
    if camera_size and not imported:
        raise UserError("--camera-size goes with --import; set a camera's size under [camera]")
    source = source or sensor.default_camera(settings, importing=bool(imported))
    sensor.check_has_images(source)
    sensor.check_replaceable(settings.calibration_path)
    if imported:
        size = o.pixel_size("--camera-size", camera_size) if camera_size else None
        calibration = sensor.import_ccv(imported, settings, size)
        _save(source, calibration, settings)
        if size is None:
            log.info("took CCV's image to be %d×%d; if not, give --camera-size", *calibration.image)
        if any(settings.display.margins):
            log.warning("CCV's points span the whole screen, so set the display's margins to 0")
    else:
        calibrate_by_touch(source, settings)
    if settings.sensor.source == "demo" and not settings.sensor.sources:
        print(f"The config's source is the demo. To play: shieldwall run --source {source}")


def calibrate_by_touch(source: str, config: Config) -> None:
    from shieldwall_cli._screens.calibration_page import calibration_page
    from shieldwall_cli._screens.sensor_window import run_joined
    from shieldwall_sensor import _facade as sensor

    stop, run = stop_event(), sensor.CalibrationRun(source, config)
    session = run.session

    def sense() -> None:
        run.run(stop)
        if session.phase == "saved" and session.calibration:
            _save(source, session.calibration, config)
        stop.wait(_LINGER)

    def page() -> Page:
        with run.lock:
            return calibration_page(session, config.size, run.camera_missing)

    log.info("touch the targets on the table; Esc or Ctrl-C cancels")
    layout = config.display.model_copy(update={"fullscreen": True})
    run_joined("Shieldwall: calibration", layout, sense, page, stop)
    if session.phase != "saved":
        cause = f" ({session.reason})" if session.reason else ""
        remedy = "; `shieldwall sensor --preview` shows what the camera sees" if cause else ""
        raise UserError(f"calibration was cancelled{cause}, and the old one is unchanged{remedy}")
    if skipped := sorted(session.skipped):
        numbers = ", ".join(map(str, skipped))
        log.warning("no touch was seen at %s; check that the camera sees that far", numbers)


def _save(source: str, calibration: "Calibration", config: Config) -> None:
    from shieldwall_sensor import _facade as sensor

    names = sensor.names_of(source)
    sensor.save_calibration(config.calibration_path, names, calibration)
    print("point      x      y    error")
    for point in calibration.points:
        x, y = point.target
        print(f"{point.number:5} {x:6.3f} {y:6.3f} {point.error_mm:5.1f} mm")
    print(f"Saved the calibration of {names[0]} in {config.calibration_path}")
    print(f"The camera's image is {calibration.orientation(config.size)}.")
