"""The shaders with which both the arcade display and browsers draw, and their noise texture.

Each is valid both as GLSL 3.30 and as GLSL ES 3.00, once a `#version` line is put before it.
"""

import math
from importlib.resources import files

import numpy as np
import numpy.typing as npt

SHADERS = [f"{name}.{end}" for name in ("mesh", "particle", "field") for end in ("vert", "frag")]


def shader_source(name: str) -> str:
    return files(__package__).joinpath("shaders", name).read_text("utf-8")


def noise_tile() -> npt.NDArray[np.uint8]:
    """Return a tile with the x and y slope and the height of 32 sine waves, and white noise."""
    y, x = np.mgrid[:256, :256] * (math.tau / 256)
    texels = np.zeros((256, 256, 4))
    for n in range(32):
        angle, count = 2.4 * n, 5 + 0.4 * n
        phase = round(count * math.cos(angle)) * x + round(count * math.sin(angle)) * y + n * n
        slope = np.cos(phase) * 0.055
        texels[..., 0] += slope * math.cos(angle)
        texels[..., 1] += slope * math.sin(angle)
        texels[..., 2] += np.sin(phase) * 0.36 / count
    texels[..., 3] = np.random.default_rng(0).uniform(-0.5, 0.5, x.shape)
    return np.asarray(np.rint((texels + 0.5).clip(0, 1) * 255), np.uint8)
