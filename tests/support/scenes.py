"""A simulated camera and a tracker, with the tracker's output in millimetres."""

import cmath

import numpy as np
import shapely

from shieldwall._config.schema import Config
from shieldwall._geometry.motion import to_complex, to_points
from shieldwall._geometry.silhouettes import FINGER_RADIUS, Silhouette, disc
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera
from shieldwall_sensor._vision.tracker import Tracker

SIZE = Config().size
PIXEL = SIZE[0] / 640  # mm


class Scene:
    def __init__(
        self,
        first=(),
        noise=1.5,
        rate=30,
        ignored=None,
        resolution=(640, 360),
        images=10,
        **settings,
    ):
        """It starts with `images` of the `first` things."""
        self.camera = SimulatedCamera(SIZE, resolution, noise)
        self.tracker = Tracker(Config.model_validate({"tracker": {"flow": False, **settings}}))
        self.rate, self.time, self._ignored = rate, 0.0, ignored
        self.contacts = self.shields = ()
        self.hold(first, images)

    def show(self, things, **light):
        return self.feed(self.camera.photograph(things, **light))

    def feed(self, pixels):
        self.time += 1 / self.rate
        self.contacts, self.shields = self.tracker.process(Image(pixels, self.time, self._ignored))
        return self.contacts, self.shields

    def hold(self, things, images=5, **light):
        for _ in range(images):
            self.show(things, **light)
        return self.contacts, self.shields


def fingertip(at):
    """Return a finger pad with no hand, as an edge-lit table shows it."""
    return SceneObject(disc(FINGER_RADIUS * 0.9).placed(at, 0), shade=110)


def forearm(wrist, angle, height=0.45):
    """Return the forearm of a hand that points along `angle`."""
    outline = np.array([10 - 26j, 10 + 26j, -260 + 38j, -260 - 38j])
    return SceneObject(Silhouette(outline).placed(wrist, angle), height, shade=150)


def place(contact):
    return complex(contact.x * SIZE[0], contact.y * SIZE[1])


def area_of(shield):
    return shapely.Polygon(shield.outline * SIZE, [hole * SIZE for hole in shield.holes])


def overlap(shield, shape):
    """Return the intersection over union of a shield and a shape."""
    found = area_of(shield)
    truth = shapely.Polygon(to_points(shape.outline), [to_points(hole) for hole in shape.holes])
    return found.intersection(truth).area / found.union(truth).area


def flow_of(shield):
    """Return a shield's vertices, and the velocity of each."""
    return to_complex(shield.outline, SIZE), to_complex(shield.flow, SIZE)


def turn_between(first, second):
    return abs(cmath.phase(cmath.rect(1, first - second)))
