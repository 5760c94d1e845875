"""The public API for apps. Lengths are in millimetres, and y points down the table."""

from pymunk import Vec2d

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_text
from shieldwall._base.translation import translatable
from shieldwall._config.settings import Settings, check_settings, parse_toml, suggest
from shieldwall._protocol.colours import faded, mixed
from shieldwall._protocol.events import Effect, Event, Sound
from shieldwall._protocol.field import Field
from shieldwall._protocol.looks import (
    Circle,
    Colour,
    Dots,
    Image,
    Look,
    Mesh,
    Point,
    Polygon,
    Stroke,
    Text,
)
from shieldwall._protocol.timing import TICK_RATE, ticks
from shieldwall._recording.inputs import Answer
from shieldwall_server._app_client import AppClient
from shieldwall_server._compiled import compiled
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._manipulation.manipulator import Technique
from shieldwall_server._materials.card import Card
from shieldwall_server._materials.cloth import Cloth
from shieldwall_server._materials.marble import Marble
from shieldwall_server._materials.soft_body import SoftBody
from shieldwall_server._physics.cast import CastHit
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._sim.catalogue import installed_apps
from shieldwall_server._widgets.button import Button
from shieldwall_server._widgets.label import Label
from shieldwall_server._widgets.photo_card import PhotoCard
from shieldwall_server._widgets.records import Records
from shieldwall_server._widgets.shapes import arc, box, ring
from shieldwall_server._world.app import App
from shieldwall_server._world.ghost_move import GhostMove
from shieldwall_server._world.sounds import Playing
from shieldwall_server._world.theme import Theme
from shieldwall_server._world.timers import Timer, ease
from shieldwall_server._world.world import World

__all__ = [
    "TICK_RATE",
    "Answer",
    "App",
    "AppClient",
    "Ball",
    "Button",
    "Card",
    "CastHit",
    "Circle",
    "Cloth",
    "Colour",
    "Dots",
    "Effect",
    "Entity",
    "Event",
    "Field",
    "GhostMove",
    "Image",
    "Label",
    "Look",
    "Marble",
    "Mesh",
    "PhotoCard",
    "Playing",
    "Point",
    "Polygon",
    "Records",
    "Settings",
    "Shield",
    "SoftBody",
    "Sound",
    "Stroke",
    "Technique",
    "Text",
    "Theme",
    "Timer",
    "Touch",
    "UserError",
    "Vec2d",
    "World",
    "arc",
    "box",
    "check_settings",
    "compiled",
    "ease",
    "faded",
    "installed_apps",
    "mixed",
    "parse_toml",
    "read_text",
    "ring",
    "suggest",
    "ticks",
    "translatable",
]
