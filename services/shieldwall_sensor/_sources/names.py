"""Parses the names that users give to sources, and tells which names mean the same source."""

import re
from collections.abc import Sequence
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._config.schema import SOURCE_FORMS, Config, SourceConfig
from shieldwall._config.settings import closest_match
from shieldwall._net.address import LOOPBACK
from shieldwall_sensor._sources.devices import CameraDevice, find_device
from shieldwall_sensor._sources.evdev.evemu import is_evemu_log
from shieldwall_sensor._sources.evdev.listing import touch_devices
from shieldwall_sensor._sources.tuio.log import is_tuio_log

TUIO_PORT = "3333"


def places_of(config: Config, given: Sequence[str] | None = None) -> list[SourceConfig]:
    """Return the sources to open, `given` or else the config's, with their configured regions."""
    unused = list(config.sensor.sources)

    def with_placement(source: str) -> SourceConfig:
        for place in unused:
            if identity_of(place.source) == identity_of(source):
                unused.remove(place)
                return place.model_copy(update={"source": source})
        return SourceConfig.model_construct(source=source)

    if given:
        return [with_placement(source) for source in given]
    if unused and config.sensor.source == "demo":
        return unused
    return [with_placement(config.sensor.source), *unused]


def touch_kind(source: str) -> tuple[str, str]:
    """Return the kind (`tuio`, `evdev`, `evemu`) and address, or two empty strings for images."""
    kind, _, address = source.partition(":")
    if kind in ("tuio", "evdev", "evemu"):
        return kind, address
    if source not in ("demo", "camera") and Path(source).is_file():  # known by its content
        if is_evemu_log(Path(source)):
            return "evemu", source
        if is_tuio_log(Path(source)):
            return "tuio", str(Path(source).absolute())
    return "", ""


def check_has_images(source: str) -> None:
    if touch_kind(source)[0]:
        raise UserError(
            f"{source} gives touches and no images, so it needs no calibration; "
            "give it a region and a rotation under sensor.sources"
        )


def camera_device(source: str) -> CameraDevice | None:
    kind, _, address = source.partition(":")
    if kind != "camera":
        return None
    device = find_device(address)
    if not device.model and not address.isdecimal() and Path(address).is_file():
        raise UserError(f"{address} is a file, not a camera; give it without `camera:`")
    return device


def names_of(source: str) -> list[str]:
    """Return the names under which a source's calibration may be stored, the most stable first."""
    if source == "demo":
        return []
    if touch_kind(source)[0]:
        return [identity_of(source)]
    device = camera_device(source)
    return device.sources if device else [str(existing_path(source).resolve())]


def identity_of(source: str) -> str:
    """Return one canonical name for all the ways of writing a source, which need not exist."""
    kind, address = touch_kind(source)
    if kind == "tuio" and not names_a_file(address):
        return f"tuio:{(address or TUIO_PORT).removeprefix(f'{LOOPBACK}:')}"
    if kind and not address:
        return kind
    if kind == "evdev":
        stable = (d.path for d in touch_devices() if d.path.resolve() == Path(address).resolve())
        return f"evdev:{next(stable, address)}"
    if kind:
        return f"{kind}:{Path(address).resolve()}"
    if source.partition(":")[0] == "camera":
        return find_device(source.partition(":")[2]).sources[0]
    return source if source == "demo" else str(Path(source).resolve())


def names_a_file(address: str) -> bool:
    """Return whether the address after `tuio:` is a log file and not a network address."""
    if not address or address.isdecimal() or "://" in address:
        return False
    return Path(address).is_file() or "/" in address or bool(re.search(r"\.(osc|bz2|gz)$", address))


def existing_path(source: str) -> Path:
    path = Path(source)
    if path.is_char_device():
        kind, what = ("evdev", "touch device") if "input" in path.parts else ("camera", "camera")
        raise UserError(f"{source} is a device; if it is a {what}, write {kind}:{source}")
    if not path.exists():
        address = source.partition(":")[2] or (source if source.isdecimal() else "0")
        word = f"camera:{source}" if source.isdecimal() else source
        forms = ["demo", *(f"{k}:{address}" for k in ("camera", "tuio", "evdev", "evemu"))]
        is_path = path.suffix or ("/" in source and ":" not in source)
        close = None if is_path else closest_match(word, forms)
        remedy = f"did you mean {close}?" if close else f"a source is {SOURCE_FORMS}"
        raise UserError(f"{source} does not exist; {remedy}")
    return path
