"""Random stacks, and whether they stand, by a method that shares no code with the app.

The app finds contacts from poses and solves a quadratic program for accelerations. Here each family
knows its own contacts, and is judged by a textbook balance of moments; or, where bricks bridge, by
a linear program over vertical forces alone. Here y is the height, and angles are clockwise.
"""

import math
import random
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

L, T, MU = 75.0, 8.0, 0.35
CORNER = 0.3  # a leaning brick's corners are rounded; this only keeps it from starting in the air


@dataclass
class RandomStack:
    family: str
    poses: list
    stands: bool


def _overlap(a, b):
    """Boxes are (x, bottom, half width, height). Returns an overlap's middle and half width."""
    left, right = max(a[0] - a[2], b[0] - b[2]), min(a[0] + a[2], b[0] + b[2])
    return (left + right) / 2, (right - left) / 2


def _supports(boxes):
    """Return, for each box, the boxes under it (None is the floor) and their contact patches."""
    return [
        [(None, box[0], box[2])]
        if box[1] == 0
        else [
            (index, *_overlap(box, under))
            for index, under in enumerate(boxes)
            if abs(under[1] + under[3] - box[1]) < 1e-6 and _overlap(box, under)[1] > 0
        ]
        for box in boxes
    ]


def _balances(boxes, share):
    """Return whether the boxes stand with each patch scaled by `share` about its middle."""
    supports = _supports(boxes)
    if all(len(under) == 1 for under in supports):
        weights, moments = [1.0] * len(boxes), [box[0] for box in boxes]
        for index in reversed(range(len(boxes))):  # each was laid after its support
            ((under, middle, half),) = supports[index]
            if abs(moments[index] / weights[index] - middle) > half * share:
                return False
            if under is not None:
                weights[under] += weights[index]
                moments[under] += moments[index]
        return True
    forces = []
    for index, patches in enumerate(supports):
        for under, middle, half in patches:
            for x in (middle - half * share, middle + half * share):
                effect = np.zeros((len(boxes), 2))
                effect[index] = 1, x
                if under is not None:
                    effect[under] = -1, -x
                forces.append(effect.ravel())
    weights = np.ravel([(1, box[0]) for box in boxes])
    return linprog(np.zeros(len(forces)), A_eq=np.transpose(forces), b_eq=weights).status == 0


def _drop(boxes, x, upright=False):
    """Lay a box on whatever is highest under it. Return False if it would only graze it."""
    half, height = (T / 2, L) if upright else (L / 2, T)
    shared = [(_overlap((x, 0, half), box)[1], box) for box in boxes]
    if any(abs(width) < 1 for width, _ in shared):
        return False
    bottom = max((box[1] + box[3] for width, box in shared if width > 0), default=0)
    if any(width > 0 and 0 < bottom - box[1] - box[3] < 6 for width, box in shared):
        return False
    boxes.append((x, bottom, half, height))
    return bottom + height < 430 or not boxes.pop()


def _laid(boxes):
    poses = [(x, y + h / 2, math.pi / 2 * (h == L)) for x, y, _, h in boxes]
    return poses, lambda share: _balances(boxes, share)


def column(chance):
    boxes, count, x = [], chance.randint(3, 30), 0.0
    for _ in range(count):
        _drop(boxes, x := x + chance.gauss(0, 42 / count**0.5))
    return _laid(boxes)


def overhang(chance):
    boxes, count, x, share = [], chance.randint(3, 20), 0.0, chance.uniform(0.8, 1.2)
    for level in range(count):
        _drop(boxes, x)
        x += share * L / 2 / max(count - level - 1, 1)
    return _laid(boxes)


def branching(chance):
    """Return a column with two cantilevers, and counterweights anywhere on top."""
    boxes = []
    for _ in range(chance.randint(1, 4)):
        _drop(boxes, chance.gauss(0, 5))
    middle = boxes[-1][0]
    for side in (-1, 1):
        _drop(boxes, middle + side * chance.uniform(39, 50))
    for _ in range(chance.randint(1, 7)):
        _drop(boxes, middle + chance.gauss(0, 22))
    return _laid(boxes)


def pillars(chance):
    boxes, spread = [], chance.uniform(8, 30)
    for x in (-spread, spread):
        _drop(boxes, x, upright=True)
    for _ in range(chance.randint(1, 8)):
        _drop(boxes, chance.gauss(0, 20), upright=chance.random() < 0.25)
    return _laid(boxes)


def heap(chance):
    boxes = []
    for x in (-80, 0, 80):
        _drop(boxes, x)
    for _ in range(chance.randint(3, 14)):
        _drop(boxes, chance.uniform(-75, 75))
    return _laid(boxes)


def vee(chance):
    """Two bricks meet at their top corners, and by symmetry push each other level.

    Moments about a foot give the thrust. Friction at the foot must match it.
    """
    angle = math.radians(chance.uniform(35, 72))
    cos, sin = math.cos(angle), math.sin(angle)
    a, b = L / 2 - CORNER, T / 2 - CORNER
    x, y = a * cos + b * sin + CORNER, a * sin + b * cos + CORNER
    thrust = (L * cos - T * sin) / 2 / (L * sin)
    return [(-x, y, -angle), (x, y, angle)], lambda share: thrust <= MU * share


def ladder(chance):
    """A brick leans on a pile, which is too heavy to slide, with friction at both of its ends."""
    angle = math.radians(chance.uniform(30, 70))
    cos, sin = math.cos(angle), math.sin(angle)
    a, b = L / 2 - CORNER, T / 2 - CORNER
    x, y = a * cos + b * sin + CORNER, a * sin + b * cos + CORNER
    pile = [(L / 2, T / 2 + level * T, 0.0) for level in range(10)]

    def holds(share):
        mu = MU * share
        thrust = mu / (1 + mu**2)  # with both ends about to slip, in weights
        return thrust * L * (sin + mu * cos) >= (L * cos - T * sin) / 2

    return [*pile, (-x, y, -angle)], holds


FAMILIES = column, overhang, branching, pillars, heap, vee, ladder


def random_stacks(count, seed=0):
    """Generate stacks of each family in turn, except those within 2% of the stability limit."""
    chance, made = random.Random(seed), 0
    while made < count:
        family = FAMILIES[made % len(FAMILIES)]
        poses, stands = family(chance)
        if (verdict := stands(0.98)) == stands(1.02):
            made += 1
            yield RandomStack(family.__name__, poses, bool(verdict))
