"""What a crowd puts on a table. Each function returns the frame of one tick."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import shapely

from shieldwall import Contact, Frame, Shield
from shieldwall._geometry.motion import to_complex
from shieldwall._geometry.silhouettes import Silhouette, open_hand
from shieldwall._protocol import frame as limits

SIZE = 885.0, 498.0


def contact(number: int, at: complex, **fields) -> Contact:
    return Contact(number, at.real / SIZE[0], at.imag / SIZE[1], **fields)


def camera_frame(tick: int, contacts: Sequence[Contact], shields: Sequence[Shield] = ()) -> Frame:
    return Frame("camera", 0, tick, tick / 60, "person", tuple(contacts), tuple(shields))


def scribbling(tick: int, count: int, period: int = 120) -> list[Contact]:
    """Fingers that loop at about 200 mm/s. Each lifts and lands elsewhere once in `period`."""
    contacts = []
    for finger in range(count):
        stroke, age = divmod(tick + finger * period // count, period)
        if age < period - 6:
            x, y, one, other = np.random.default_rng([finger, stroke]).random(4)
            home = complex(130 + x * (SIZE[0] - 260), 115 + y * (SIZE[1] - 230))
            loop = cmath.rect(50, 7 * one + age / 20) + cmath.rect(18, 7 * other - age / 7)
            contacts.append(contact(stroke * count + finger, home + loop))
    return contacts


def fingers(tick: int) -> Frame:
    return camera_frame(tick, scribbling(tick, 50))


@cache
def _arm() -> Silhouette:
    hand = open_hand()
    palm = shapely.Polygon(np.column_stack([hand.outline.real, hand.outline.imag]))
    whole = palm.union(shapely.Polygon([(-40, -26), (-40, 28), (-300, 42), (-300, -40)]))
    return Silhouette(
        to_complex(shapely.get_coordinates(whole.exterior.segmentize(15))[:-1]), (), hand.tips
    )


def _with_noise(shape: Silhouette, tick: int) -> Silhouette:
    noise = np.random.default_rng(tick).uniform(-0.7, 0.7, (len(shape.outline), 2)) @ (1, 1j)
    return Silhouette(shape.outline + noise, shape.holes)


def arms(tick: int) -> Frame:
    """Eight hands with their forearms reach in from both long sides, and sweep at 400 mm/s."""
    contacts, shields, time = [], [], tick / 60
    for n in range(8):
        side = (1, -1)[n % 2]
        x = 130 + 89 * n + 45 * math.sin(5 * time + n // 2)
        y = SIZE[1] / 2 - side * (110 + 80 * math.sin(4 * time + n))
        arm = _arm().placed(complex(x, y), side * math.pi / 2 + 0.2 * math.sin(2 * time + n))
        shields.append(_with_noise(arm, tick).shield(n, SIZE))
        for k, (tip, angle) in enumerate(arm.tips):
            contacts.append(contact(5 * n + k, tip, angle=angle, hand=n))
    return camera_frame(tick, contacts, shields)


def hands(tick: int) -> Frame:
    """Nine hands wave. Their outlines make about 1,000 particles."""
    contacts, shields = [], []
    for n in range(9):
        x = 105 + 84 * n + 35 * math.sin(tick / 12 + n)
        y = (120, 378)[n % 2] + 25 * math.cos(tick / 10 + n)
        angle = (1, -1)[n % 2] * math.pi / 2 + 0.2 * math.sin(tick / 40 + n)
        hand = open_hand().placed(complex(x, y), angle)
        shields.append(hand.shield(n, SIZE))
        for k, (tip, direction) in enumerate(hand.tips):
            contacts.append(contact(5 * n + k, tip, angle=direction, hand=n))
    return camera_frame(tick, contacts, shields)


def coat(tick: int) -> Frame:
    """A ragged outline with holes is dragged over half the table. Its folds pass for tips."""
    turns = np.linspace(0, math.tau, 600, endpoint=False)
    ragged = 1 + 0.2 * np.sin(3 * turns) + 0.08 * np.sin(17 * turns + tick / 30)
    outline = ragged * (310 * np.cos(turns) + 190j * np.sin(turns))
    holes = tuple(cmath.rect(110, k) + 18 * np.exp(1j * turns[::30]) for k in range(6))
    at = complex(SIZE[0] / 2 + 150 * math.sin(tick / 40), SIZE[1] / 2)
    shape = Silhouette(outline, holes).placed(at, 0.3 * math.sin(tick / 70))
    folds = [
        contact((tick + 2 * k) // 20 * 10 + k, at + 0.9 * (shape.outline[60 * k] - at), hand=0)
        for k in range(10)
    ]
    return camera_frame(tick, folds, [_with_noise(shape, tick).shield(0, SIZE)])


def largest(tick: int) -> Frame:
    """The most contacts, shields, holes and vertices that one frame may have, all moving."""

    def star(points: int, radius: float) -> np.ndarray:
        turns = np.exp(2j * np.pi * np.arange(points) / points)
        return radius * turns * np.resize([1, 0.7], points)

    holes = (star(3, 5),) * (limits.MAX_ALL_HOLES // limits.MAX_SHIELDS)
    points = limits.MAX_VERTICES // limits.MAX_SHIELDS - 3 * len(holes)
    shape, sway = Silhouette(star(points, 20), holes), cmath.rect(12, tick / 6)
    shields = [
        shape.placed(complex(70 + n % 16 * 50, 60 + n // 16 * 54) + sway, 0).shield(n, SIZE)
        for n in range(limits.MAX_SHIELDS)
    ]
    contacts = [
        contact(n, complex(60 + n % 32 * 25, 87 + n // 32 * 46) - sway)
        for n in range(limits.MAX_CONTACTS)
    ]
    return camera_frame(tick, contacts, shields)


def at_the_edges(tick: int) -> Frame:
    """Fifty fingers rub along both long sides, where games make shields partly hollow."""
    sway = cmath.rect(8, tick / 6)
    places = [complex(30 + n // 2 * 34, (42, SIZE[1] - 42)[n % 2]) + sway for n in range(50)]
    return camera_frame(tick, [contact(n, at) for n, at in enumerate(places)])


def flickering(tick: int) -> Frame:
    """The largest frame, in which every contact and shield is new in every tick."""
    frame = largest(tick)
    contacts = [replace(each, id=1000 * tick + each.id) for each in frame.contacts]
    shields = [replace(each, id=1000 * tick + each.id) for each in frame.shields]
    return camera_frame(tick, contacts, shields)


def finest(tick: int) -> Frame:
    """The most outlines that are so fine that the server must simplify them."""
    turns = np.linspace(0, math.tau, 163, endpoint=False)
    shape = Silhouette(30 * np.exp(1j * turns) * (1 + 0.2 * np.sin(7 * turns)))
    sway = cmath.rect(12, tick / 6)
    places = [complex(80 + n % 10 * 80, 80 + n // 10 * 85) + sway for n in range(50)]
    shields = [
        _with_noise(shape.placed(at, 0), tick).shield(n, SIZE) for n, at in enumerate(places)
    ]
    return camera_frame(tick, (), shields)


CROWDS = {
    "50 fingers": fingers,
    "fingers at the edges": at_the_edges,
    "eight arms": arms,
    "a coat": coat,
    "the largest frame": largest,
    "the finest outlines": finest,
    "all ids new": flickering,
}
