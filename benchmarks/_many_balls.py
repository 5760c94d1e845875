"""A thousand balls that never slow down, as an app that the last release can run too."""

from shieldwall_server.api import App, Ball, Circle, Look, Vec2d

RADIUS = 5  # together they cover a quarter of what ten hands leave free
LOOK = Look(Circle(RADIUS))


class ManyBalls(App):
    def start(self):
        world, rng = self.world, self.world.random
        world.add_walls()
        for n in range(1000):
            at = world.size.x * (n % 40 + 0.5) / 40, world.size.y * (n // 40 + 0.5) / 25
            velocity = Vec2d(rng.uniform(500, 1500), 0).rotated(rng.uniform(0, 7))
            world.add(Ball(LOOK, at, RADIUS, velocity=velocity, bounce=1))
