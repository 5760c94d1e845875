"""Chooses the apps that the attract loop shows."""

from shieldwall._config.schema import ServerConfig
from shieldwall_server._sim.catalogue import installed_apps, parse_app
from shieldwall_server._world.app import App

Choice = tuple[str, str]  # an app's name and a scene


def rotation(config: ServerConfig, now: Choice, app: type[App], in_launcher: bool) -> list[Choice]:
    """Return the order of the loop, from the present app if it is a part of it.

    An app that may not be left is shown alone if it has ghost hands, and else there is no loop.
    """
    installed = installed_apps()
    offered = [name for name in config.apps or installed if name in installed]
    with_ghosts = [name for name in offered if _has_ghosts(installed[name])]
    choices = [parse_app(choice) for choice in config.rotation or with_ghosts]
    names = [name for name, _ in choices]
    may_leave = in_launcher or now[0] in names or (config.rotation and now[0] in offered)
    if config.launcher_locked or not may_leave:
        return [now] if _has_ghosts(app) else []
    if now[0] not in names:
        return choices
    first = choices.index(now) if now in choices else names.index(now[0])
    return choices[first:] + choices[:first]


def _has_ghosts(app: type[App]) -> bool:
    return app.ghost_hands is not App.ghost_hands
