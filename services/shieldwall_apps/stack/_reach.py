"""A finger that rests on a brick. Nothing is disturbed until it moves."""

from shieldwall_apps.stack import _art as art
from shieldwall_apps.stack._brick import Brick
from shieldwall_apps.stack._site import Site
from shieldwall_server.api import Entity, Event, Touch

_DRAG_MM = 3.0
_LOOK_TICKS = 6  # between looks at the structure
_RING_BEGINS, _RING_CLOSES = 24, 66  # ticks; then it has the whole structure


class Reach:
    def __init__(self, site: Site, touch: Touch, brick: Brick) -> None:
        self._site, self.touch, self.brick = site, touch, brick
        self._load = site.graph.load_of(brick)
        self._rest: list[Brick] = []  # of its structure
        self.ring = site.world.add(Entity(None, touch.position, layer=30))
        self.ring.live = True
        self._age = 0

    @property
    def bricks(self) -> list[Brick]:
        """What a drag would take."""
        return self._load + self._rest if self._age >= _RING_CLOSES else self._load

    @property
    def dragged(self) -> bool:
        return self.touch.position.get_distance(self.touch.pressed_at) > _DRAG_MM

    @property
    def lost(self) -> bool:
        """Its brick has fallen away, or someone else has taken it."""
        brick, at = self.brick, complex(*self.touch.pressed_at)
        return not brick.alive or brick.carrier is not None or brick.distance_to(at) > 25

    def update(self) -> None:
        self._age += 1
        if self._age % _LOOK_TICKS == 0:
            graph = self._site.graph
            free = [brick for brick in graph.links if brick.carrier is None]
            whole = next(bricks for bricks in graph.structures(free) if self.brick in bricks)
            self._load = graph.load_of(self.brick)
            self._rest = [brick for brick in whole if brick not in self._load]
        self.ring.look = None
        if self._rest and _RING_BEGINS < self._age < _RING_CLOSES:
            steps = 20 * (self._age - _RING_BEGINS) // (_RING_CLOSES - _RING_BEGINS)
            self.ring.look = art.progress(24, steps)
        if self._rest and self._age == _RING_CLOSES:
            event = Event("gather", self.touch.position, effect="ring", sound="blip", size=90)
            self._site.world.emit(event)
