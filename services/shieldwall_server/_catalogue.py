"""Finding apps by name, through the `shieldwall.apps` entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from shieldwall._config import Config
from shieldwall._errors import UserError
from shieldwall._settings import Settings, check_settings, suggest
from shieldwall_server._app import App


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group="shieldwall.apps"))}


def find_app(name: str) -> type[App]:
    if name not in _installed():
        raise UserError(f"there is no app named {name!r}; {suggest(name, _installed())}")
    app: type[App] = _installed()[name].load()
    return app


def installed_apps() -> dict[str, type[App]]:
    return {name: find_app(name) for name in _installed()}


def parse_app(choice: str) -> tuple[str, str]:
    """NAME or NAME:SCENE, as an app's name and one of its scenes."""
    name, _, scene = choice.partition(":")
    scenes = find_app(name).scenes
    if scene and scene not in scenes:
        raise UserError(f"{name} has no scene {scene!r}; {suggest(scene, scenes)}")
    return name, scene or scenes[0]


def rules_for(name: str, config: Config) -> Settings:
    return check_settings(find_app(name).Rules, config.apps.get(name, {}), f"config [apps.{name}]")


def check_app_settings(config: Config) -> None:
    """Find a mistake in any app's table now, not when someone switches to that app."""
    for name in config.apps:
        rules_for(name, config)
