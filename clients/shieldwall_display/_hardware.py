"""Queries the monitors and OpenGL. pyglet is imported late, since the import can fail."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from shieldwall._base.errors import UserError


@dataclass(frozen=True)
class Monitor:
    number: int  # from 1
    name: str  # empty if it is unknown or not unique
    size: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.name or 'monitor'}, {self.size[0]}×{self.size[1]}"


@contextmanager
def explain_screen_errors() -> Iterator[None]:
    """Turn any failure of the screen or OpenGL into a `UserError` that says what is needed."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # pyglet has no common base class for these
        raise UserError(
            f"cannot open a window ({str(error).strip() or type(error).__name__}); a display needs "
            "a screen and OpenGL 3.3 "
            "(on Debian: libgl1 libegl1 libglu1-mesa libgl1-mesa-dri fontconfig)"
        ) from error


def monitors() -> list[Monitor]:
    screens = _screens()
    names = [_name_of(screen) for screen in screens]
    return [
        Monitor(number, name if names.count(name) == 1 else "", (screen.width, screen.height))
        for number, (name, screen) in enumerate(zip(names, screens, strict=True), 1)
    ]


def find_monitor(choice: int | str, among: list[Monitor]) -> Monitor | None:
    wanted = str(choice).lower()
    return next((m for m in among if wanted and wanted in (str(m.number), m.name.lower())), None)


def screen_for(choice: int | str | None) -> Any:
    """Return pyglet's screen for a monitor, or None for the main one.

    A missing monitor gives only a warning: a projector that is off must not stop the table.
    """
    if choice is None:
        return None
    if monitor := find_monitor(choice, monitors()):
        return _screens()[monitor.number - 1]
    logging.getLogger("shieldwall").warning(
        "monitor %s is not connected, so the main one is used; `shieldwall doctor` lists them",
        choice,
    )
    return None


def opengl() -> tuple[str, str]:
    """Return the OpenGL version and the name of the renderer."""
    with explain_screen_errors():
        import arcade

        window = arcade.Window(64, 64, visible=False, antialiasing=False)
        try:
            info: Any = window.ctx.info
            return f"{info.MAJOR_VERSION}.{info.MINOR_VERSION}", str(info.RENDERER)
        finally:
            window.close()


def _screens() -> list[Any]:
    with explain_screen_errors():
        import arcade

        return list(arcade.get_screens())


def _name_of(screen: Any) -> str:
    try:
        name = str(screen.get_monitor_name())
    except (NotImplementedError, AttributeError):
        return ""
    return "" if name == "Unknown" else name
