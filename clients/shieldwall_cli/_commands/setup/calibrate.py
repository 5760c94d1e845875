"""`shieldwall calibrate`: targets to touch on the table, or another tracker's calibration."""

import logging
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall_cli._common import options as o
from shieldwall_cli._common.lifetime import stop_event

if TYPE_CHECKING:
    from shieldwall_display._facade import Page
    from shieldwall_sensor._calibration.calibration import Calibration

log = logging.getLogger("shieldwall")
_LINGER = 1.2  # seconds for which the outcome stays on the table


def calibrate(
    source: Annotated[
        str | None,
        Option("--source", metavar="SOURCE", help="The camera, if not the config's."),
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
    from shieldwall_sensor._calibration.calibration import check_replaceable
    from shieldwall_sensor._calibration.ccv import import_ccv
    from shieldwall_sensor._sources.names import check_has_images

    settings = load_config(config)
    if source == "demo":
        raise UserError("the demo is never calibrated; give a camera, such as --source camera:0")
    if camera_size and not imported:
        raise UserError("--camera-size goes with --import; set a camera's size under [camera]")
    source = source or _only_camera(settings, importing=bool(imported))
    check_has_images(source)
    check_replaceable(settings.calibration_path)
    if imported:
        size = o.pixel_size("--camera-size", camera_size) if camera_size else None
        calibration = import_ccv(imported, settings, size)
        _save(source, calibration, settings)
        if size is None:
            log.info("took CCV's image to be %d×%d; if not, give --camera-size", *calibration.image)
        if any(settings.display.margins):
            log.warning("CCV's points span the whole screen, so set the display's margins to 0")
    else:
        calibrate_by_touch(source, settings)
    if settings.sensor.source == "demo" and not settings.sensor.sources:
        print(f"The config's source is the demo. To play: shieldwall run --source {source}")


def _only_camera(config: Config, importing: bool) -> str:
    from shieldwall_sensor._sources.names import places_of, touch_kind

    sources = [place.source for place in places_of(config) if place.source != "demo"]
    cameras = [source for source in sources if not touch_kind(source)[0]]
    if len(cameras) > 1:
        flags = ", then ".join(f"--source {camera}" for camera in cameras)
        raise UserError(f"the config has several cameras; calibrate each in turn, with {flags}")
    # Whoever imports may still be playing through CCV's TUIO, and means the camera behind it.
    return next(iter(cameras if cameras or importing else sources), "camera")


def calibrate_by_touch(source: str, config: Config) -> None:
    from shieldwall_cli._screens.calibration_page import calibration_page
    from shieldwall_cli._screens.sensor_window import run_joined
    from shieldwall_sensor._calibration.targets import Targets
    from shieldwall_sensor._pipeline.feeds import open_image_source
    from shieldwall_sensor._pipeline.image_feed import ImageFeed
    from shieldwall_sensor._sources.names import places_of

    stop = stop_event()
    # Masks are places on the table, which cannot be found in the image yet.
    unmasked = config.model_copy(update={"sensor": config.sensor.model_copy(update={"masks": ()})})
    feed = ImageFeed(open_image_source(source, config), unmasked)
    [place] = places_of(config, [source])
    targets, lock, gone = Targets(config, place.region), Lock(), False

    def sense() -> None:
        nonlocal gone
        for sighting in feed.play(stop):
            image, seen = sighting.image, sighting.seen
            with lock:
                gone = image.missing
                targets.update(image.time, image.size, seen.contacts, seen.shields)
                if targets.phase == "saved" and targets.calibration:
                    _save(source, targets.calibration, config)
            if targets.phase in ("saved", "cancelled"):
                break
        with lock:
            targets.cancel("" if stop.is_set() else f"{feed.source.name} ended")
        stop.wait(_LINGER)

    def page() -> "Page":
        with lock:
            return calibration_page(targets, config.size, gone)

    log.info("touch the targets on the table; Esc or Ctrl-C cancels")
    layout = config.display.model_copy(update={"fullscreen": True})
    run_joined("Shieldwall: calibration", layout, sense, page, stop)
    if targets.phase != "saved":
        cause = f" ({targets.reason})" if targets.reason else ""
        remedy = "; `shieldwall sensor --preview` shows what the camera sees" if cause else ""
        raise UserError(f"calibration was cancelled{cause}, and the old one is unchanged{remedy}")
    if skipped := sorted(targets.skipped):
        numbers = ", ".join(map(str, skipped))
        log.warning("no touch was seen at %s; check that the camera sees that far", numbers)


def _save(source: str, calibration: "Calibration", config: Config) -> None:
    from shieldwall_sensor._calibration.calibration import save_calibration
    from shieldwall_sensor._sources.names import names_of

    names = names_of(source)
    save_calibration(config.calibration_path, names, calibration)
    print("point      x      y    error")
    for point in calibration.points:
        x, y = point.target
        print(f"{point.number:5} {x:6.3f} {y:6.3f} {point.error_mm:5.1f} mm")
    print(f"Saved the calibration of {names[0]} in {config.calibration_path}")
    print(f"The camera's image is {calibration.orientation(config.size)}.")
