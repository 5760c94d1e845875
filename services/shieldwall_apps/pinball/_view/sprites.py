"""Creates entities at playfield coordinates."""

from collections.abc import Callable

from shieldwall_server.api import Button, Entity, Look, World
from .._playfield.viewport import Viewport

# Layers. Hands are drawn between 9 and 10.
CABINET, FLOOR, LAMPS, WALLS, PARTS = -9, -8, -4, 1, 2
BALLS, RAMPS, RAMP_BALLS, WORDS = 12, 20, 24, 30


class Sprites:
    """Adds entities to the world, positioned and scaled from playfield units."""

    def __init__(self, world: World, viewport: Viewport) -> None:
        self.world, self.viewport = world, viewport
        self._delay = 1  # ticks; in the first, the physics reads every wall

    def add(
        self, look: Look | None, at: complex, layer: int, angle: float = 0.0, kind: str = "scenery"
    ) -> Entity:
        entity = Entity(look, self.viewport.to_table(at), angle=angle, layer=layer)
        entity.kind = kind
        self.resize(entity, 1.0)
        return self.world.add(entity)

    def defer(self, paint: Callable[[], object]) -> None:
        """Do slow work on the looks in a tick of its own, so that no start stalls the table."""
        if self.world.is_first_run:
            paint()
        else:
            self._delay += 1
            self.world.after(self._delay, paint)

    def add_button(self, face: Look, at: complex, side: str) -> Button:
        """Add a flipper's button. People slap it, so it is larger than it looks and takes palms."""
        button = Button(face, self.viewport.to_table(at), radius=60, name=side, layer=PARTS)
        button.instant, button.palms, button.plate = True, True, False
        button.players_only = True
        self.resize(button, 1.0)
        return self.world.add(button)

    def resize(self, entity: Entity, size: float) -> None:
        entity.scale = size * self.viewport.zoom, size * self.viewport.zoom
