"""`shieldwall setup`: asks about the camera, monitor and surface, and writes the config."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._base.store import replace_keeping_backup
from shieldwall._base.text import decode_text, encode_like, read_bytes
from shieldwall._config.schema import (
    Config,
    TableConfig,
    check_config,
    default_config_path,
    load_config,
)
from shieldwall._config.settings import check_settings
from shieldwall_cli._commands.setup.calibrate import calibrate_by_touch
from shieldwall_cli._common import options as o
from shieldwall_cli._common.config_file import Changes, commented_config, toml_value, with_changes
from shieldwall_display._facade import Monitor, find_monitor, monitors

T = TypeVar("T")
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, '"': 25.4}
_LENGTH = r'(\d+(?:[.,]\d+)?)\s*(mm|cm|m|in|")?'
_SAME_SHAPE = 0.03


def setup(
    source: Annotated[
        str | None, Option("--source", metavar="SOURCE", help="The camera, without asking.")
    ] = None,
    monitor: Annotated[
        str | None, Option(metavar="NAME_OR_NUMBER", help="The table's monitor, without asking.")
    ] = None,
    surface: Annotated[
        str | None, Option(metavar="WIDTHxHEIGHT", help="The picture's size in mm, without asking.")
    ] = None,
    no_calibrate: Annotated[bool, Option("--no-calibrate", help="Only write the config.")] = False,
    yes: Annotated[bool, Option("--yes", help="Take every suggested answer.")] = False,
    config: o.ConfigFile = None,
) -> None:
    """Choose the camera and the monitor, measure the surface, calibrate, and write the config."""
    path = config or default_config_path()
    old = load_config(path) if path.exists() else Config()
    questions = _Questions(yes)
    table = _read_size(surface) if surface else None
    sensing = _choose_camera(source, old, questions)
    screen, several = _choose_monitor(monitor, old, questions)
    if table is None:
        print("\nMeasure the picture on the surface, edge to edge.")
        usual = f"{old.size[0]:g} x {old.size[1]:g}"
        table = questions.ask("Its width and height, in mm", usual, _read_size)
    display: dict[str, object] = {"fullscreen": True} if "camera" in sensing else {}
    if screen and (several or old.display.monitor is not None):
        display["monitor"] = screen.name or screen.number
    if screen and "camera" in sensing:
        _check_aspect_ratio(screen, table, old)
    changes = {"table": table.model_dump(), **sensing, "display": display}
    new = _write(path, old, changes, questions)
    chosen = str(sensing["sensor"]["source"])
    flag = f" --config {config}" if config else ""
    if chosen.startswith("camera") and (no_calibrate or screen is None):
        print(f"Next, on the table's own screen: shieldwall calibrate{flag}")
    elif chosen.startswith("camera"):
        calibrate_by_touch(chosen, new)
    print(f"\nStart the table with: shieldwall run{flag}")


class _Questions:
    def __init__(self, silent: bool) -> None:
        self._silent = silent

    def ask(self, question: str, suggestion: str, read: Callable[[str], T]) -> T:
        """Ask until `read` accepts the answer, and return what it makes of it."""
        if self._silent:
            print(f"{question}: {suggestion}")
            return read(suggestion)
        while True:
            try:
                return read(input(f"{question} [{suggestion}]: ").strip() or suggestion)
            except UserError as error:
                print(error)
            except EOFError:
                print()
                raise UserError(
                    "setup got no answer, and changed nothing; add --yes to take its suggestions"
                ) from None

    def choose(self, question: str, options: list[str], suggestion: int) -> int:
        def read(answer: str) -> int:
            if answer not in map(str, range(1, len(options) + 1)):
                raise UserError(f"Type a number from 1 to {len(options)}.")
            return int(answer) - 1

        for number, option in enumerate(options, 1):
            print(f"  {number}  {option}")
        return self.ask(question, str(suggestion + 1), read) if len(options) > 1 else 0


def _choose_camera(source: str | None, old: Config, questions: _Questions) -> Changes:
    from shieldwall_sensor._facade import camera_device, names_of, probe_camera, probe_cameras

    device = camera_device(source) if source else None
    if source and not device:
        _check_touch_source(source, old)
        return {"sensor": {"source": next(iter(names_of(source)), source)}}
    probes = [probe_camera(device, old.camera)] if device else probe_cameras(old.camera)
    if source and probes[0].failure:
        raise UserError(probes[0].failure)
    for probe in probes:
        if probe.failure:
            print(probe.failure)
    if not (working := [probe for probe in probes if not probe.failure]):
        print("No camera is ready. Plug one in and run setup again; until then, a mouse plays.")
        return {"sensor": {"source": old.sensor.source}}
    print("Cameras:")
    known = (n for n, probe in enumerate(working) if old.sensor.source in probe.device.sources)
    options = [str(probe) for probe in working]
    chosen = working[questions.choose("Which one watches the surface?", options, next(known, 0))]
    # Store the mode that the camera really gives, so that the sensor does not warn at every start.
    mode: dict[str, object] = {"width": chosen.size[0], "height": chosen.size[1]}
    if chosen.claimed_rate and 1 <= chosen.claimed_rate <= 1000:
        mode["rate"] = round(chosen.claimed_rate, 2)
    return {"sensor": {"source": chosen.device.sources[0]}, "camera": mode}


def _check_touch_source(source: str, config: Config) -> None:
    """Warn if it does not open. It may be plugged in later, or a table may be using its port."""
    from shieldwall_sensor._facade import probe_touch_source

    try:
        probe_touch_source(source, config)
    except UserError as error:
        print(f"That source does not open now: {error}")


def _choose_monitor(
    choice: str | None, old: Config, questions: _Questions
) -> tuple[Monitor | None, bool]:
    """Return the chosen monitor, and whether there are several."""
    try:
        found = monitors()
    except UserError:
        if choice:
            raise
        print("No screen was found, so the monitor is left as it is.")
        return None, False
    if choice:
        if not (monitor := find_monitor(choice, found)):
            names = "; ".join(f"{monitor.number}: {monitor}" for monitor in found)
            raise UserError(f"there is no monitor {choice}; choose from {names}")
        return monitor, len(found) > 1
    print("Monitors:")
    # The operator sits at the first, so the table is more likely the last.
    likely = find_monitor(old.display.monitor or "", found) or found[-1]
    index = questions.choose("Which one is the table?", [*map(str, found)], likely.number - 1)
    return found[index], len(found) > 1


def _read_size(answer: str) -> TableConfig:
    found = re.fullmatch(rf"{_LENGTH}\s*(?:[x×* ]|by)\s*{_LENGTH}", answer.strip().lower())
    if not found:
        raise UserError(f"{answer!r} is not a size; write it like 885x498, or 88.5 x 49.8 cm")
    width, first_unit, height, unit = found.groups()
    sides = {"width_mm": (width, first_unit or unit), "height_mm": (height, unit or first_unit)}
    values = {
        key: round(float(number.replace(",", ".")) * _MILLIMETRES[its_unit or "mm"], 1)
        for key, (number, its_unit) in sides.items()
    }
    return check_settings(TableConfig, values, "the surface's size")


def _check_aspect_ratio(screen: Monitor, table: TableConfig, config: Config) -> None:
    left, top, right, bottom = config.display.margins
    shape = (screen.size[0] - left - right) / max(screen.size[1] - top - bottom, 1)
    wanted = (table.width_mm / table.height_mm) ** (-1 if config.display.rotation % 180 else 1)
    if abs(shape / wanted - 1) > _SAME_SHAPE:
        print(
            "That is not the monitor's shape, so the picture will have black bars. If it misses "
            "the surface, set the rotation and margins under [display], then calibrate again."
        )


def _write(path: Path, old: Config, wanted: Changes, questions: _Questions) -> Config:
    existing = read_bytes(path) if path.exists() else None
    changes = {
        table: {key: v for key, v in values.items() if getattr(getattr(old, table), key) != v}
        for table, values in wanted.items()
    }
    if existing and not any(changes.values()):
        print(f"\n{path} needs no change.")
        return old
    if existing:
        print(f"\nChanges to {path}:")
        for table, values in changes.items():
            for key, value in values.items():
                print(f"  {table}.{key} = {toml_value(value)}")
        if not questions.ask("Make them?", "yes", _read_yes_no):
            raise UserError(f"{path} was left as it is")
        text = with_changes(decode_text(existing), changes)
    else:
        text = with_changes(commented_config(), wanted)
    new = check_config(tomllib.loads(text), path)
    replace_keeping_backup(path, encode_like(text, existing or b""))
    print(f"Wrote {path}" + (f", and kept the old one as {path.name}.bak" if existing else ""))
    return new


def _read_yes_no(answer: str) -> bool:
    if answer.lower() not in ("y", "yes", "n", "no"):
        raise UserError("Type yes or no.")
    return answer.lower().startswith("y")
