"""The button."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from shieldwall._protocol.colours import mixed
from shieldwall._protocol.looks import Look, Point, Stroke, Text
from shieldwall._protocol.timing import ticks
from shieldwall_server._input.touch import Touch
from shieldwall_server._physics.entity import Entity
from shieldwall_server._widgets.shapes import ring
from shieldwall_server._world.engine import Engine, Widget
from shieldwall_server._world.theme import Theme

_MARGIN = 2.0  # mm beyond the edge that still count as on the button
_SLIP = 3.0  # mm further that a finger may slide once it is down
_HAND_SPAN = 110.0  # mm; other fingertips this near may be of the same hand
_PALM = 50.0  # mm; a wider contact is no fingertip
_HEAD_START = 12  # ticks of a hold that the ring shows at once, so that a tap is seen


class Button(Entity):
    """A round button, or with `width` an oblong one, that shows a word or an icon.

    It calls `action` when a finger lifts from it; or with `instant`, when one comes down; or with
    `hold`, when one has stayed for that many seconds. A mouse need not hold.
    A palm is ignored, unless `palms` is set.
    """

    kind = "button"

    def __init__(
        self,
        face: Look | str | None,
        at: Point,
        action: Callable[[], object] | None = None,
        *,
        radius: float = 18.0,
        width: float = 0.0,
        hold: float = 0.0,
        instant: bool = False,
        palms: bool = False,
        plate: bool = True,
        name: str = "",
        angle: float = 0.0,
        layer: int = 110,
    ) -> None:
        super().__init__(None, at, angle=angle, layer=layer)
        self.face, self.action, self.name = face, action, name
        self.radius, self.width = radius, width
        self.hold, self.instant, self.palms, self.plate = hold, instant, palms, plate
        self.on = False  # whether it is lit, as a switch that is on
        self.touch: Touch | None = None  # the finger that is on it, also during `action`
        self.icon = Entity()  # the child that shows the face; an app may scale or tint it
        self._internals = _Pressing(self)

    def details(self) -> dict[str, Any]:
        return {"name": self.name, "on": self.on}


class _Pressing(Widget):
    """Follows the finger on a button, and draws the button."""

    def __init__(self, button: Button) -> None:
        self._button = button
        self._ring = Entity()
        self._ring.live = True
        self._progress = 0  # ticks; it runs back after a tap, which shows that holding fills it
        self._done = False  # whether the action was called for this finger
        self._shown: object = None

    def added(self, engine: Engine) -> None:
        self._button.touch, self._progress = None, 0
        engine.add(self._button.icon, self._button)
        self.show(engine)

    def reach(self) -> float:
        return max(self._button.width / 2, self._button.radius) + _MARGIN

    def distance(self, engine: Engine, point: complex, margin: float = _MARGIN) -> float | None:
        button = self._button
        if (local := engine.hierarchy.to_local(button, point)) is None:
            return None
        beyond_middle = max(abs(local.real) - max(button.width / 2 - button.radius, 0), 0)
        distance = abs(complex(beyond_middle, local.imag))
        return distance if distance <= button.radius + margin else None

    def press(self, engine: Engine, touch: Touch) -> None:
        button = self._button
        if self._is_palm(touch, engine.input.touches) or (button.touch and not self._done):
            return
        button.touch, self._done = touch, False
        if button.instant and not self._must_hold(touch):
            self._act()
        self._progress = _HEAD_START * self._must_hold(touch)

    def update(self, engine: Engine) -> None:
        button = self._button
        if (touch := button.touch) is None:
            self._progress = max(self._progress - 1, 0)
            return
        stayed = (
            self.distance(engine, complex(*touch.position), _MARGIN + _SLIP) is not None
            and not touch.cancelled
            and not self._is_palm(touch, engine.input.touches)
        )
        if stayed and not self._done:
            if not self._must_hold(touch):
                due = not touch.down
            else:
                self._progress += 1
                due = touch.down and self._progress >= self._full
            if due:
                self._act()
        if not (stayed and touch.down):
            button.touch = None

    def show(self, engine: Engine) -> None:
        button, theme = self._button, engine.theme
        lit = button.on or button.touch is not None
        state = button.face, button.radius, button.width, button.plate, lit, self._progress
        if state == self._shown:
            return
        self._shown, face, radius = state, button.face, button.radius
        width = max(button.width, 2 * radius)
        button.look = _plate(theme, radius, width, lit) if button.plate else None
        button.icon.look = _word(theme, face, radius, width) if isinstance(face, str) else face
        if not self._progress:
            engine.remove(self._ring)
            return
        share = self._progress / self._full
        self._ring.look = Look(ring(width / 2 + 4, share, 3, colour=theme.accent, glow=8))
        if not self._ring.alive:
            engine.add(self._ring, button)

    @property
    def _full(self) -> int:
        return _HEAD_START + ticks(self._button.hold)

    def _must_hold(self, touch: Touch) -> bool:
        return self._button.hold > 0 and not touch.is_mouse

    def _is_palm(self, touch: Touch, touches: Sequence[Touch]) -> bool:
        """Whether a touch is wide, or one of three close together; for a hold, one of two."""
        if touch.is_mouse or self._button.palms:
            return False
        at = touch.position
        beside = (
            other
            for other in touches
            if other is not touch and not other.is_mouse
            if other.shield is touch.shield or math.dist(other.position, at) < _HAND_SPAN
        )
        enough = 1 if self._button.hold else 2
        return touch.size > _PALM or len(list(islice(beside, enough))) == enough

    def _act(self) -> None:
        self._done, self._progress = True, 0
        if self._button.action:
            self._button.action()


@lru_cache(64)
def _plate(theme: Theme, radius: float, width: float, lit: bool) -> Look:
    ends = [(radius - width / 2, 0), (width / 2 - radius, 0)]
    rim, glow = (theme.accent, radius / 3) if lit else (theme.shade(0.36), 0)
    fill = mixed(theme.background, theme.accent, 0.15) if lit else theme.shade(0.05)
    edge = (1.6 if lit else 1.0) * (radius / 18) ** 0.5
    return Look(
        Stroke(ends, 2 * radius, colour=rim, glow=glow),
        Stroke(ends, 2 * (radius - edge), colour=fill),
    )


@lru_cache(256)
def _word(theme: Theme, word: str, radius: float, width: float) -> Look:
    text = Text(word, radius, colour=theme.text, width=width - 0.6 * radius, lines=1)
    return Look(text, upright=True)
