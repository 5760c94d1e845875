"""A camera that sees a table askew, through a barrel lens, and a person who calibrates it.

Its formulas deliberately differ from the ones that the calibration fits.
"""

import math

import cv2
import numpy as np

from shieldwall._config.schema import Config
from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import pointing_hand
from shieldwall._protocol.frame import Contact
from shieldwall_sensor._calibration.targets import CalibrationSession
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera

TABLE = 885.0, 498.0
ORIENTATIONS = [(turns, mirrored) for mirrored in (False, True) for turns in range(4)]
CURVES = {
    "barrel": lambda r: r * (1 - 0.22 * r**2 + 0.04 * r**4),
    "fisheye": lambda r: np.arctan(r * 1.1) / 1.1,
    "none": lambda r: r * 0.82,
}


class Lens:
    def __init__(self, turns=0, mirrored=False, curve="barrel"):
        self.size = (480, 640) if turns % 2 else (640, 480)
        self._turn, self._mirrored = 1j**turns * np.exp(0.03j), mirrored
        self._curve, self._tilt = CURVES[curve], 0.05 - 0.04j
        self._centre, self._focal = complex(*self.size) / 2 + (7 - 5j), 372.0
        self._middle, self._reach = complex(*TABLE) / 2, math.hypot(*TABLE) / 2
        self._flat = self._maps = None

    def see(self, mm):
        """Map millimetres on the table to a place in the image, from 0 to 1."""
        z = (np.asarray(mm, complex) - self._middle) / self._reach
        z = z / (1 + (z * self._tilt).real)
        z = (z.conj() if self._mirrored else z) * self._turn
        pixel = self._centre + self._focal * np.exp(1j * np.angle(z)) * self._curve(np.abs(z))
        return pixel.real / self.size[0] + 1j * pixel.imag / self.size[1]

    def photograph(self, things):
        if self._flat is None:
            self._flat, self._maps = SimulatedCamera((1005, 618), (670, 412)), self._trace()
        shifted = [SceneObject(thing.shape.placed(60 + 60j, 0), thing.height) for thing in things]
        flat = self._flat.photograph(shifted)
        return cv2.remap(flat, *self._maps, cv2.INTER_LINEAR, borderValue=20)

    def _trace(self):
        y, x = np.mgrid[: self.size[1], : self.size[0]] + 0.5
        z, radii = (x + 1j * y - self._centre) / self._focal, np.linspace(0, 3, 3000)
        z = np.exp(1j * np.angle(z)) * np.interp(np.abs(z), self._curve(radii), radii) / self._turn
        z = z.conj() if self._mirrored else z
        mm = z / (1 - (z * self._tilt).real) * self._reach + self._middle
        pixel = (mm + 60 + 60j) / 1.5 - (0.5 + 0.5j)
        return pixel.real.astype(np.float32), pixel.imag.astype(np.float32)

    def worst_error(self, mapping):
        """Return a mapping's largest error in mm, over the table with its edges and corners."""
        truth = np.add.outer(np.linspace(0, TABLE[1], 21) * 1j, np.linspace(0, TABLE[0], 37))
        return float(np.abs(in_mm(mapping(self.see(truth))) - truth).max())


def in_mm(place):
    return place.real * TABLE[0] + 1j * place.imag * TABLE[1]


def finger_at(mm):
    """Return a hand that reaches in from the nearer long side."""
    return SceneObject(
        pointing_hand().placed(mm, math.pi / 2 * (1 if mm.imag < TABLE[1] / 2 else -1))
    )


class Person:
    """Does a calibration at 15 images a second, seen by a tracker or else seen perfectly."""

    def __init__(self, targets, lens, track=None):
        self.targets, self.lens, self._track = targets, lens, track
        self.now, self._touches = 0.0, 0
        self.wait(2)

    def wait(self, seconds):
        self.hold(seconds)

    def hold(self, seconds, *places):
        self._touches += len(places)
        for _ in range(round(seconds * 15)):
            self.now += 1 / 15
            if self._track:
                pixels = self.lens.photograph([finger_at(mm) for mm in places])
                contacts, shields = self._track(pixels, self.now)
            else:
                seen, shields = enumerate(self.lens.see(places).tolist()), ()
                contacts = tuple(Contact(self._touches - n, at.real, at.imag) for n, at in seen)
            self.targets.update(self.now, self.lens.size, contacts, shields)

    def touch(self, mm):
        self.hold(1.2, mm)
        self.wait(0.3)

    def touch_all(self, miss=lambda number: 0):
        """Touch every target, and return their numbers in the order in which they were shown."""
        asked = []
        while (number := self.targets.current) is not None and len(asked) < 60:
            asked.append(number)
            self.touch(in_mm(self.targets.targets[number]) + miss(number))
        return asked

    def press(self, button):
        self.touch(in_mm(self.targets.buttons[button]))


def calibrated(lens):
    targets = CalibrationSession(Config())
    Person(targets, lens).touch_all()
    return targets.calibration


def ccv_text(lens, scale=1.0):
    """Return the calibration.xml that Community Core Vision would make through this lens."""
    grid = np.add.outer(np.linspace(0.03, 0.97, 4) * 1j, np.linspace(0.02, 0.98, 5)).ravel()
    pixels = to_points(lens.see(in_mm(grid))) * lens.size * scale
    points = "".join(f"<POINT><X>{x:f}</X><Y>{y:f}</Y></POINT>\n" for x, y in pixels)
    return (
        "<SCREEN>\n<GRIDMESH><GRIDX>4</GRIDX><GRIDY>3</GRIDY></GRIDMESH>\n<BOUNDINGBOX>"
        "<ulx>0.02</ulx><uly>0.03</uly><lrx>0.98</lrx><lry>0.97</lry></BOUNDINGBOX>\n"
        f"{points}</SCREEN>\n<WARP></WARP>\n"
    )
