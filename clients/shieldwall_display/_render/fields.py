"""Draws the `Field` parts of looks. Each is a few textures, combined by field.frag."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np
import numpy.typing as npt
from arcade import ArcadeContext
from arcade.gl import BufferDescription, Program, Texture2D
from numpy.lib.stride_tricks import sliding_window_view

from shieldwall._media.shading import noise_tile
from shieldwall._protocol.field import MAX_FIELDS, Field, field_message
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Look, fields_in
from shieldwall_display._render.programs import shared_program

_FEATURES = ("relief", "contours", "grain", "ripples")
_SAMPLERS = ("cells", "palette", "flow", "noise")
_FIRST_UNIT = 4  # of the textures; the meshes use the lower ones
_TILE = 6  # cells
_PERIOD = 100.0  # seconds, after which the shader's motion repeats
_SHADOW_STEPS = (1, 2, 3, 5, 8, 12)  # cells along the diagonal towards the sun
_SUN_SLOPE = 0.35  # for shadows only; a low sun shows small hills


class FieldBatch:
    """One field on the GPU."""

    def __init__(self, context: ArcadeContext, noise: Texture2D) -> None:
        self.version = 0
        self._context = context
        self._textures = {"noise": noise}
        self._sources: dict[str, object] = {}  # what each texture was made from
        self._uniforms: dict[str, Any] = {}
        self._corners = context.buffer(reserve=8, usage="dynamic")
        self._geometry = context.geometry([BufferDescription(self._corners, "2f", ["corner"])])

    def load(self, field: Field, pose: Points, now: float) -> None:
        """Set the field and its pose: x, y, angle, x and y scale, and an RGBA tint."""
        message = field_message(field)
        self._program = _program(self._context, tuple(bool(message[name]) for name in _FEATURES))
        low, high = field.palette[0][0], field.palette[-1][0]
        if self._differs("cells", (field.values, field.width, field.relief, field.palette)):
            self._write("cells", cells := _cells(field))
            corners = _visible_triangles(cells[..., 0], field)
            self._corners.orphan(size=corners.nbytes)
            self._corners.write(corners.tobytes())
        if self._differs("palette", field.palette):
            self._write("palette", _palette(field))
            self._textures["palette"].filter = self._context.NEAREST, self._context.NEAREST
        if self._differs("flow", field.flow):
            self._write("flow", _flow(field))
        columns, rows = self._textures["cells"].size
        turn = complex(math.cos(pose[2]), math.sin(pose[2]))
        across, down = turn * pose[3], turn * pose[4] * 1j
        at = complex(pose[0], pose[1]) + across * field.at[0] + down * field.at[1]
        uniforms = {
            "pose": (across.real, across.imag, 0, down.real, down.imag, 0, at.real, at.imag, 1),
            "size": (field.width, field.width * rows / columns),
            "range": (low, high),
            "tint": tuple(pose[5:]),
            "seconds": now % _PERIOD if field.ripples else 0.0,
            **{name: message[name] for name in _FEATURES},
            **{name: unit for unit, name in enumerate(_SAMPLERS, _FIRST_UNIT)},
        }
        self.version += uniforms != self._uniforms
        self._uniforms = uniforms

    def draw(self, matrix: Sequence[float]) -> None:
        for name, value in {**self._uniforms, "view": matrix}.items():
            self._program.set_uniform_safe(name, value)
        for unit, name in enumerate(_SAMPLERS, _FIRST_UNIT):
            self._textures[name].use(unit)
        self._geometry.render(self._program, vertices=self._corners.size // 8)

    def _differs(self, name: str, source: object) -> bool:
        """Return whether a texture was made from another source, and note this one."""
        differs, self._sources[name] = self._sources.get(name) != source, source
        return differs

    def _write(self, name: str, texels: npt.NDArray[Any]) -> None:
        self.version += 1
        if (old := self._textures.get(name)) and (old.height, old.width) == texels.shape[:2]:
            old.write(texels.tobytes())
        else:
            self._textures[name] = _texture(self._context, texels, self._context.CLAMP_TO_EDGE)


class Fields:
    """Keeps a batch for each field on the table."""

    def __init__(self, context: ArcadeContext) -> None:
        self._context = context
        self._batches: list[FieldBatch] = []

    def load(self, looks: list[Look], poses: Points, now: float) -> list[tuple[int, FieldBatch]]:
        """Load the fields of these looks, and return each one's batch with its look's row."""
        shown = [(row, field) for row, look in enumerate(looks) for field in fields_in(look)]
        loaded = []
        for number, (row, field) in enumerate(shown[:MAX_FIELDS]):
            if number == len(self._batches):
                self._batches.append(FieldBatch(self._context, _noise(self._context)))
            self._batches[number].load(field, poses[row], now)
            loaded.append((row, self._batches[number]))
        return loaded


@cache
def _program(context: ArcadeContext, features: tuple[bool, ...]) -> Program:
    """Return the shader without the unused features, which a software renderer would pay for."""
    flags = {name.upper(): on for name, on in zip(_FEATURES, features, strict=True)}
    return shared_program(context, "field", **flags)


def _texture(context: ArcadeContext, texels: npt.NDArray[Any], wrap: int) -> Texture2D:
    rows, columns, components = texels.shape
    dtype = "f1" if texels.dtype == np.uint8 else "f4"
    return context.texture(
        (columns, rows),
        components=components,
        dtype=dtype,
        data=texels.tobytes(),
        wrap_x=wrap,
        wrap_y=wrap,
    )


def _cells(field: Field) -> npt.NDArray[np.float32]:
    """Return each cell's value as a share of the palette, its two slopes, and its sunlight."""
    values, low, high = np.asarray(field.values), field.palette[0][0], field.palette[-1][0]
    shares = ((values - low) / (high - low)).clip(0, 1).astype(np.float32)
    heights = shares * ((high - low) * field.relief * values.shape[1] / max(field.width, 1))
    shade = np.zeros_like(heights)
    for n in _SHADOW_STEPS:
        rise = (heights[:-n, :-n] - heights[n:, n:]) / (n * math.sqrt(2)) - _SUN_SLOPE
        np.maximum(shade[n:, n:], rise, out=shade[n:, n:])
    down, across = np.gradient(heights)
    return np.stack([shares, across, down, 1 - np.minimum(shade * 3, 1)], axis=-1)


def _visible_triangles(shares: npt.NDArray[np.float32], field: Field) -> npt.NDArray[np.float32]:
    """Return triangles, from 0 to 1 across the field, that leave out its transparent tiles.

    They spare a software renderer most of the pixels of a field such as a river.
    """
    low, high = field.palette[0][0], field.palette[-1][0]
    clear = [value for value, _ in takewhile(lambda stop: not stop[1][3], field.palette)]
    least = (clear[-1] - low) / (high - low) * (1 - field.grain / 2) if clear else -1
    seen = np.pad(shares > least, ((1, _TILE), (1, _TILE)))
    windows = sliding_window_view(seen, (_TILE + 2, _TILE + 2))[::_TILE, ::_TILE]
    tiles = np.asarray(windows.any(axis=(2, 3)))
    tiles[0, 0] = True  # a buffer cannot be empty
    rows, ends = np.nonzero(np.diff(tiles, prepend=False, append=False))  # of each run of tiles
    x, y = ends.reshape(-1, 2)[:, [0, 1, 0, 0, 1, 1]], rows[::2, None] + (0, 0, 1, 1, 0, 1)
    corners = np.stack([x, y], axis=-1) * _TILE / shares.shape[::-1]
    return np.asarray(np.minimum(corners, 1), np.float32)


def _palette(field: Field) -> npt.NDArray[np.uint8]:
    """Return a row of 1024 colours with premultiplied alpha."""
    values = [value for value, _ in field.palette]
    colours = np.array([colour for _, colour in field.palette], float)
    colours[:, :3] *= colours[:, 3:] / 255
    steps = np.linspace(values[0], values[-1], 1024)
    row = np.column_stack([np.interp(steps, values, channel) for channel in colours.T])
    return np.rint(row[None]).astype(np.uint8)


def _flow(field: Field) -> npt.NDArray[np.float32]:
    grids = [np.asarray(grid, np.float32) for grid in field.flow]
    return np.stack(grids, axis=-1) if grids else np.zeros((1, 1, 2), np.float32)


@cache
def _noise(context: ArcadeContext) -> Texture2D:
    return _texture(context, noise_tile(), context.REPEAT)
