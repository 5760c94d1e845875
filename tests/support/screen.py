"""Drives the mouse and keyboard of an X screen, and reads its pixels."""

import subprocess

import numpy as np
from PIL import ImageGrab


class Screen:
    size = (800, 450)  # the default table's shape

    def __init__(self, display):
        self.display = display

    @property
    def size_flag(self):
        return "--size={}x{}".format(*self.size)

    def do(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], check=True)

    def point(self, x, y):
        """Move to a place on the table, from 0 to 1."""
        self.do("mousemove", round(x * self.size[0]), round(y * self.size[1]))

    def pixels(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB")).astype(int)

    def around(self, x, y, radius=6):
        """Return the mean colour near a place on the table."""
        column, row = round(x * self.size[0]), round(y * self.size[1])
        patch = self.pixels()[row - radius : row + radius, column - radius : column + radius]
        return patch.mean(axis=(0, 1))
