"""Finds what an app shows or plays that a display would refuse, at the line that does it.

`testing.Table` raises these mistakes. A live table goes on, and loses only that look or sound.
"""

import math
import os
from typing import get_args
from weakref import WeakSet

from shieldwall._base.errors import BadMessage
from shieldwall._config.settings import suggest
from shieldwall._protocol import limits
from shieldwall._protocol.events import Effect, Event, Sound, check_event, is_sound_file
from shieldwall._protocol.looks import Look, check_parts
from shieldwall_server._physics.entity import Entity

_checked = WeakSet[Look]()


def require_valid(entity: Entity) -> None:
    if (body := entity.body) and not math.isfinite(sum((*body.position, *body.velocity))):
        raise ValueError(
            f"a {entity.kind}'s position and velocity must be finite, "
            f"not {tuple(body.position)} and {tuple(body.velocity)}"
        )
    if (look := entity.look) is not None and look not in _checked:
        try:
            check_parts(look)
            limits.check_look(look)
        except BadMessage as error:
            raise ValueError(f"a display cannot draw this look: {error}") from None
        _checked.add(look)


def require_showable(event: Event) -> None:
    require_playable(event.sound)
    if event.effect not in get_args(Effect):
        effects = get_args(Effect)[1:]
        raise ValueError(f"{event.effect!r} is no effect; {suggest(str(event.effect), effects)}")
    try:
        check_event(event)
    except BadMessage as error:
        raise ValueError(f"a display cannot show this event: {error}") from None


def require_playable(sound: str | os.PathLike[str]) -> None:
    if not is_sound_file(sound) and sound not in get_args(Sound):
        raise ValueError(f"{sound!r} is no sound; {suggest(str(sound), get_args(Sound)[1:])}")
