"""Every scene of every app fits the smallest and the largest table, either way up."""

import cmath

import numpy as np
import pytest
import shapely

from shieldwall._geometry.motion import to_complex, to_points
from shieldwall._media.typesetting import measure
from shieldwall_server.api import Button, Circle, Field, Text, box, installed_apps
from shieldwall_server.testing import Table
from support.drawn import drawn

SIZES = (560, 350), (350, 560), (3000, 1700), (1700, 3000)
SCENES = [f"{name}:{scene}" for name, app in installed_apps().items() for scene in app.scenes]
SLACK = 1.0  # mm


def corners(part):
    """Return points whose convex hull holds the part."""
    if isinstance(part, Text):
        width, height = measure(part)
        at = part.at[0] + (0.5 - part.align) * width, part.at[1] + (0.5 - part.valign) * height
        return to_complex(box(width, height, at))
    if isinstance(part, Circle):
        return complex(*part.at) + part.radius * np.exp(1j * np.linspace(0, 6, 16))
    return to_complex([part.at] if isinstance(part, Field) else part.points)


def outline(part, x, y, angle, wide, high):
    points = corners(part)
    points = complex(x, y) + (points.real * wide + 1j * points.imag * high) * cmath.rect(1, angle)
    return shapely.convex_hull(shapely.multipoints(to_points(points)))


def misfits(table):
    """Yield a line for each piece, button or text that is off the table, or under a menu button."""
    size, rows = table.world.size, drawn(table)
    surface = shapely.box(-SLACK, -SLACK, size.x + SLACK, size.y + SLACK)
    menus = table.entities("menu")
    hidden = shapely.union_all([shapely.Point(m.position).buffer(m.radius - SLACK) for m in menus])
    buttons = [e for e in table.world.entities if isinstance(e, Button)]
    faces = {e for button in buttons for e in (button, button.icon)}
    for entity in table.world.entities:
        if entity.id not in rows or any(entity in (menu, menu.icon) for menu in menus):
            continue
        look, _, pose = rows[entity.id]
        may_be_cut = entity.kind == "scenery" and not entity.body and entity not in faces
        for part in (part for part in look.parts if isinstance(part, Text) or not may_be_cut):
            shape, name = outline(part, *pose), getattr(part, "text", entity.kind)
            if not surface.covers(shape):
                yield f"{name} at {pose[:2]} is off the table"
            if hidden.intersects(shape):
                yield f"{name} at {pose[:2]} is under a menu button"


@pytest.mark.parametrize("scene", ["launcher", *SCENES])
def test_a_scene_fits_any_table(scene):
    found = []
    for size in SIZES:
        table = Table(scene, size=size)
        table.step(10 if scene == "launcher" else 2)  # its tiles grow at first
        found += sorted({f"{size}: {line}" for line in misfits(table)})
    assert not found, "\n".join(found)
