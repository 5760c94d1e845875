"""Loads apps: installed ones through the `shieldwall.apps` entry points, and users' files."""

import hashlib
import logging
import sys
import traceback
from functools import cache, lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_file
from shieldwall._config.app_names import LAUNCHER
from shieldwall._config.schema import Config
from shieldwall._config.settings import Settings, check_settings, closest_match, suggest
from shieldwall_server._assets.files import load_font
from shieldwall_server._assets.pictures import load_picture
from shieldwall_server._sim.words import check_language
from shieldwall_server._world.app import App

log = logging.getLogger("shieldwall")
_MAX_APP_BYTES = 10_000_000


@cache
def _installed() -> dict[str, EntryPoint]:
    """Return the entry points by NAME@PACKAGE and by NAME, where another package wins over ours."""
    rows = {
        (p.name, p.dist.name if p.dist else ""): p for p in entry_points(group="shieldwall.apps")
    }
    points: dict[str, EntryPoint] = {}
    for name, package in sorted(rows, key=lambda row: (row[0], row[1] != "shieldwall", row[1])):
        if name in points:
            log.warning("several packages have an app %s; it is %s@%s", name, name, package)
        points[name] = points[f"{name}@{package}"] = rows[name, package]
    return points


def _names() -> list[str]:
    return [name for name in _installed() if "@" not in name]


def find_app(name: str) -> type[App]:
    if name.endswith(".py"):
        return _load_file(name, read_app_file(name))
    if name not in _installed():
        raise UserError(f"there is no app named {name!r}; {suggest(name, _names())}")
    try:
        app = _installed()[name].load()
    except Exception as error:
        raise UserError(f"the app {name} cannot be loaded ({error!r}); reinstall it") from error
    if not (isinstance(app, type) and issubclass(app, App)):
        raise UserError(f"the entry point of the app {name} must name a subclass of App")
    return app


def read_app_file(path: str) -> bytes:
    return read_file(Path(path), _MAX_APP_BYTES)


@lru_cache(8)
def _load_file(path: str, source: bytes) -> type[App]:
    """Run a user's file as a module, and return the last app that it defines.

    The module is named by a hash of its source, so an edit shows at the next run, in the worker
    process too.
    """
    if b"\0" in source:
        raise UserError(f"{path} is UTF-16 or not text, which Python cannot run; save it as UTF-8")
    digest = hashlib.blake2b(repr((path, source)).encode(), digest_size=8).hexdigest()
    module = ModuleType(f"shieldwall_app_{digest}")
    module.__file__, sys.modules[module.__name__] = path, module
    if (folder := str(Path(path).parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import the modules beside it
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise UserError(f"{path}, line {line}: {type(error).__name__}: {reason}") from error
    apps = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, App)
        and value.__module__ == module.__name__
    ]
    if not apps:
        raise UserError(f"{path} defines no app; it needs a subclass of shieldwall_server.api.App")
    return apps[-1]


def installed_apps() -> dict[str, type[App]]:
    """Import and return the launcher's apps, by name, without those that cannot be loaded."""
    apps = {}
    for name in _names():
        try:
            apps[name] = find_app(name)
        except UserError:
            continue
    apps.pop(LAUNCHER, None)
    return apps


def parse_app(choice: str) -> tuple[str, str]:
    """Load the app that NAME or NAME:SCENE names, and return its name and the scene."""
    name, scene = choice, ""
    if ":" in choice and not choice.endswith(".py"):
        name, _, scene = choice.rpartition(":")
    if name.endswith(".py"):
        name = str(Path(name).expanduser().resolve())
    scenes = find_app(name).scenes
    if scene and scene not in scenes:
        raise UserError(f"{name} has no scene {scene!r}; {suggest(scene, scenes)}")
    return name, scene or scenes[0]


def rules_for(name: str, app: type[App], config: Config) -> Settings:
    table = Path(name).stem if name.endswith(".py") else name.partition("@")[0]
    return check_settings(app.Rules, config.apps.get(table, {}), f"config [apps.{table}]")


def check_app_settings(config: Config, running: str) -> None:
    """Check every app's config table now, so that a mistake does not wait for a switch."""
    for name in filter(None, (running, config.server.launcher)):
        rules_for(name, find_app(name), config)
    for name in config.server.apps:
        if name not in _names() or name == LAUNCHER:
            known = [name for name in _names() if name != LAUNCHER]
            raise UserError(f"config: server.apps has no app {name!r}; {suggest(name, known)}")
    for choice in config.server.rotation:
        if choice.partition(":")[0] not in _names():
            raise UserError(
                f"config: server.rotation has no installed app {choice!r}; "
                f"{suggest(choice, _names())}"
            )
        parse_app(choice)
    check_language(find_app(running), config.theme)
    for file, load in ((config.theme.font, load_font), (config.theme.logo, load_picture)):
        if file:
            load(file, (Path(),))
    for name in config.apps:
        if name in _installed():
            rules_for(name, find_app(name), config)
        elif name != Path(running).stem and closest_match(name, _names()):
            # Any other table may belong to a user's file that is switched to later.
            raise UserError(f"config: there is no app for [apps.{name}]; {suggest(name, _names())}")
