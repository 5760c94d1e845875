"""People at a canvas, and ways to look at its ink that do not use the app's own geometry."""

import itertools

import numpy as np
import shapely

from shieldwall_server.testing import Table


def new_table(folder=None, **rules):
    table = Table("sketch", folder=folder, rules=rules)
    table.step(2)
    return table


def arc(x, y, radius, start=0, end=360, steps=36):
    angles = np.radians(np.linspace(start, end, steps + 1))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]).tolist()


def line(x0, y0, x1, y1, steps=8):
    return np.linspace((x0, y0), (x1, y1), steps + 1).tolist()


def eight(x, y, width=40, height=80):
    t = np.linspace(0.6, 0.6 + 2 * np.pi, 81)
    return np.column_stack([x + width * np.sin(2 * t), y + height * np.sin(t)]).tolist()


class Person:
    """At a display of their own if `source` names a mouse, else at the table's `palette`."""

    def __init__(self, table, source="mouse-remote-a", palette=None):
        self.table, self.source, self._name = table, source, palette or source
        if palette is None:
            table._sources.setdefault(source, itertools.count())  # its display connects
            table.step(2)

    @property
    def palette(self):
        return next(p for p in self.table.entities("palette") if p.seat.name == self._name)

    def click(self, *buttons):
        for button in buttons:
            at = self.palette.position_of(button)
            self.table.tap(at.real, at.imag, source=self.source)

    def handle(self, name):
        """Where a button of the selection is."""
        accent = self.palette.seat.accent
        entities = self.table.world.entities
        pairs = itertools.pairwise(entities)
        return next(e.position for knob, e in pairs if e.kind == name and knob.tint == accent)

    def edit(self, name):
        self.table.tap(*self.handle(name), source=self.source)

    def press(self, x, y):
        return self.table.press(x, y, source=self.source)

    def trace(self, points, lift=True):
        finger = self.press(*points[0])
        for point in points[1:]:
            finger.move(*point, 0)
        if lift:
            finger.lift()
        return finger

    def draw(self, points):
        """Returns the drawing that has the stroke."""
        self.click("pen")
        self.trace(points)
        return max(drawings(self.table), key=lambda d: d.strands[-1].line.number, default=None)

    def erase(self, points):
        self.click("eraser")
        self.trace(points)

    def drag(self, start, end, seconds=0.3, lift=True):
        self.click("move")
        finger = self.press(*start)
        finger.move(*end, seconds)
        if lift:
            finger.lift()
        return finger

    def select(self, left, top, right, bottom):
        self.click("move")
        self.trace(line(left, top, right, bottom))


def drawings(table):
    return table.entities("drawing")


def middle_lines(some):
    strands = [strand for drawing in some for strand in drawing.placed]
    return shapely.MultiLineString(
        [np.column_stack([s.points.real, s.points.imag]) for s in strands]
    )


def ink_of(table):
    return middle_lines(drawings(table))


def same_ink(one, other, within=0.01):
    return abs(one.length - other.length) < 10 * within and (
        one.is_empty or one.hausdorff_distance(other) < within
    )


def bounds(*some):
    return np.array(middle_lines(some).bounds)


def gap(one, other):
    """Between the edges of their ink."""
    widths = (max(strand.width for strand in drawing.strands) for drawing in (one, other))
    return middle_lines([one]).distance(middle_lines([other])) - sum(widths) / 2


def smallest_gap(table):
    return min(gap(*pair) for pair in itertools.combinations(drawings(table), 2))


def settle(table):
    """Step until nothing has changed for a while."""
    for _ in range(60):
        revision = table.app.canvas.revision
        table.step(35)
        if revision == table.app.canvas.revision:
            return
    raise AssertionError("the canvas does not come to rest")


def is_in_reach(table):
    """Whether all ink is on the table, and clear of the palettes and the menu's buttons."""
    ink = ink_of(table)
    for palette in table.entities("palette"):
        names = ("open", "open") if "open" in palette.details()["buttons"] else ("grip", "page")
        ends = [(at.real, at.imag) for at in map(palette.position_of, names)]
        if ink.distance(shapely.LineString(ends)) < 15.5 * palette.scale[0]:
            return False
    menus = [shapely.Point(button.position) for button in table.entities("menu")]
    on_table = shapely.box(0, 0, *table.world.size).contains(ink)
    return on_table and all(ink.distance(menu) > 16 for menu in menus)
