"""All that an app is written with. Lengths are millimetres; y runs down the table."""

from pymunk import Vec2d

from shieldwall._events import Event
from shieldwall._inputs import Answer
from shieldwall._looks import Circle, Colour, Dots, Look, Mesh, Polygon, Stroke, Text
from shieldwall._settings import Settings
from shieldwall._wire import TICK_RATE
from shieldwall_server._app import App
from shieldwall_server._card import Card
from shieldwall_server._catalogue import installed_apps
from shieldwall_server._cloth import Cloth
from shieldwall_server._entity import Ball, Entity
from shieldwall_server._handling import Technique
from shieldwall_server._marble import Marble
from shieldwall_server._shield import Shield
from shieldwall_server._soft_body import SoftBody
from shieldwall_server._touch import Touch
from shieldwall_server._world import World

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
