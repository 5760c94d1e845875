"""All that an app is written with. Lengths are millimetres; y runs down the table."""

from pymunk import Vec2d

from shieldwall._config.settings import Settings
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Circle, Colour, Dots, Look, Mesh, Polygon, Stroke, Text
from shieldwall._protocol.wire import TICK_RATE
from shieldwall._recording.inputs import Answer
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._manipulation.manipulator import Technique
from shieldwall_server._materials.card import Card
from shieldwall_server._materials.cloth import Cloth
from shieldwall_server._materials.marble import Marble
from shieldwall_server._materials.soft_body import SoftBody
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._sim.catalogue import installed_apps
from shieldwall_server._world.app import App
from shieldwall_server._world.world import World

__all__ = [
    "TICK_RATE",
    "Answer",
    "App",
    "Ball",
    "Card",
    "Circle",
    "Cloth",
    "Colour",
    "Dots",
    "Entity",
    "Event",
    "Look",
    "Marble",
    "Mesh",
    "Polygon",
    "Settings",
    "Shield",
    "SoftBody",
    "Stroke",
    "Technique",
    "Text",
    "Touch",
    "Vec2d",
    "World",
    "installed_apps",
]
