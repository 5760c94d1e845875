"""Materials: entities that the server itself keeps moving, such as cloth."""

from typing import TYPE_CHECKING

from shieldwall_server._physics.entity import Entity

if TYPE_CHECKING:
    from shieldwall_server._world.world import World


class Material(Entity):
    def _enter(self, world: "World") -> None:
        """It has been added."""

    def _leave(self, world: "World") -> None:
        """It is about to be removed."""

    def _before_physics(self, world: "World") -> None:
        """The pieces' columns are up to date."""

    def _after_physics(self, world: "World") -> None:
        pass

    def _state(self) -> bytes:
        """What the state hash should cover besides its body."""
        return b""
