"""A scripted player of the stack app. Heights are millimetres above the floor."""

import random

from shieldwall_apps.stack._brick import Brick
from shieldwall_server.testing import Table, Thing

FALLEN = 3.0  # mm


class Builder(Table):
    """A table with the stack app. `delay` adds that many ticks to each stability verdict.

    Without a scene, the ground is empty and there is no budget.
    """

    def __init__(self, scene=None, delay=0, size=None, folder=None, **rules):
        self.delay, self._late = delay, []
        super().__init__("stack", scene=scene or "vee", rules=rules, size=size, folder=folder)
        self.arena = self.app.arena
        self.floor, self.middle = (
            self.arena.floor,
            (self.arena.left + self.arena.right) / 2,
        )
        if scene is None:
            self.click("clear")
        self.remember()

    def step(self, ticks=1):
        if not self.delay:
            return super().step(ticks)
        for _ in range(ticks):
            super().step()
            self._late += [(self.world.tick + self.delay, answer) for answer in self._inputs]
            self._inputs = [answer for due, answer in self._late if due <= self.world.tick]
            self._late = [item for item in self._late if item[0] > self.world.tick]

    @property
    def bricks(self):
        return self.arena.bricks

    def remember(self):
        self._poses = {brick: (brick.position, brick.angle) for brick in self.bricks}

    def shifts(self):
        """Return the largest distance that any point of each remembered brick has moved."""
        return [
            brick.position.get_distance(at) + abs(brick.angle - angle) * abs(brick.half)
            for brick, (at, angle) in self._poses.items()
        ]

    def button(self, name):
        return self.app.tray.buttons[name].position

    def click(self, name):
        self.tap(*self.button(name), source="mouse")

    def choose(self, name):
        """Click a level, such as "level 2", or open the menu of scenes and click one."""
        if not name.startswith("level "):
            self.click("scenes")
        (button,) = (b for b in self.entities("button") if b.name == name)
        at = self._simulation.run.engine.hierarchy.placement(button).position
        self.tap(*at, source="mouse")

    def lay(self, x, height, angle=0.0, kind=Brick):
        """Create a loose brick, `x` from the middle, with its centre at this height."""
        return self.app._make(kind, self.middle + x, self.floor - height, angle, False)

    def place(self, x, height, piece="flat"):
        """Bring a piece down from above, as briskly as people do, and let go at this height."""
        self.click(piece)
        finger = self.press(self.middle + x, max(self.floor - height - 90, 8))
        finger.move(self.middle + x, self.floor - height, 0.15)
        self.step(8)
        brick = self.bricks[-1]
        finger.lift()
        return brick

    def settle(self, seconds=8):
        for _ in range(round(seconds * 12)):
            self.step(5)
            if self.arena.settled:
                return
        raise AssertionError(f"still moving: {self.app.status()}")


def play_level(table, chance, error, attempts=1):
    """Build the level's solution by hand, and after a failure undo it all and try again.

    Each piece is let go up to `error` mm to the side and 6 mm too high. Returns the number of the
    attempt that won, or None.
    """
    stars = table.app.stars
    level, won = stars.level, stars.won
    for attempt in range(1, attempts + 1):
        for piece, at in level.solution:
            x = at.real - table.middle + chance.uniform(-error, error)
            table.place(x, table.floor - at.imag + chance.uniform(0, 6), piece)
            table.settle()
        table.wait(0.7)
        if stars.won > won:
            return attempt
        for _ in level.solution:
            table.click("undo")
    return None


def watch(step, bodies, ticks=120, done=lambda: False):
    """Return how far any brick has moved after `ticks`, or as soon as one has clearly fallen."""
    starts = [(body.position, body.angle) for body in bodies]
    shift = 0.0
    for _ in range(ticks // 6):
        step(6)
        shift = max(
            body.position.get_distance(at) + abs(body.angle - angle) * 37.5
            for body, (at, angle) in zip(bodies, starts, strict=True)
        )
        if shift > FALLEN or done():
            break
    return shift


def try_in_app(table, poses, ticks=120):
    """Release all these bricks at once on an empty table, and return how far any moves."""
    table.arena.remove(table.bricks)
    bodies = [table.lay(*pose).body for pose in poses]
    for brick in table.bricks:
        table.arena.damp(brick)  # as a grip does with every load that it lets go
    return watch(table.step, bodies, ticks, lambda: table.arena.settled)


def romp(table, seconds, seed):
    """Three people build, carry and throw at random, and a hand sweeps by. Yields each tick."""
    chance, fingers, hand = random.Random(seed), {}, None
    width, floor = table.world.size.x, table.floor
    for tick in range(round(seconds * 60)):
        person = tick % 15
        if person < 3 and (finger := fingers.pop(person, None)):
            table._things.remove(finger)
        elif person < 3:
            at = chance.uniform(100, width - 100), chance.uniform(20, floor)
            if chance.random() < 0.3 and table.bricks:
                at = chance.choice(table.bricks).position
            elif chance.random() < 0.2:
                at = table.button(chance.choice(["flat", "flat", "upright", "pair", "weight"]))
            finger = fingers[person] = Thing(table, tuple(at), None, None, f"person {person}")
            goal = chance.uniform(200, width - 200), chance.uniform(200, floor)
            finger.glide(*goal, chance.uniform(0.1, 0.4))
        if tick % 600 == 400:
            hand = table.put_hand(120, floor - 60)
            hand.glide(width / 2, floor - 100, 2)
        elif hand and tick % 600 == 560:
            table._things.remove(hand)
        table.step()
        yield
