"""Turns looks into triangles.

The fragment shader computes edges and glow from the signed distance to a line segment, which lies
along u and is centred on the origin of uv. A disc is a segment of length zero, and a fill is inside
everywhere. So one shader draws every part, antialiased at any size without multisampling.
"""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import numpy.typing as npt

from shieldwall._geometry.motion import Ring, edges_of, to_complex, to_points
from shieldwall._geometry.shield_drawing import triangulate
from shieldwall._media.typesetting import typeset
from shieldwall._protocol import looks
from shieldwall._protocol.field import Field
from shieldwall._protocol.looks import (
    EM,
    Circle,
    Colour,
    Dots,
    Look,
    Part,
    Picture,
    Polygon,
    Stroke,
    Text,
    TextLine,
)
from shieldwall_display._render.glyphs import ATLAS_SIZE, GlyphAtlas

# A vertex is: xy, uv; ring, half width, glow, pattern; rgba; half length, two cuts; slot.
# A picture has its half size in place of the ring and half width, and xy from its centre as cuts.
XY, UV, PATTERN, RGB, HALF_LENGTH, CUTS, SLOT = slice(2), slice(2, 4), 7, slice(8, 11), 12, 13, 15
COLUMNS = 16
# Values of the pattern column. A positive value there is the width of stripes.
_TEXT, _PICTURE = -1.0, -2.0
_MARGIN = 1.5  # mm around a shape for its antialiased edge
_QUAD = np.array([0, 1, 2, 2, 1, 3], np.uint32)
_CORNERS = np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j])


@dataclass(frozen=True, slots=True, eq=False)
class MeshData:
    """Vertices and triangle indices, ready for the GPU."""

    vertices: npt.NDArray[np.float32]
    indices: npt.NDArray[np.uint32]
    pictures: tuple[tuple[int, Picture], ...] = ()  # each with where its quad is in `indices`


EMPTY = MeshData(np.empty((0, COLUMNS), np.float32), np.empty(0, np.uint32))


def join(meshes: list[MeshData], numbered: bool = False) -> MeshData:
    """Concatenate meshes. With `numbered`, each vertex's slot is the index of its mesh."""
    if not meshes:
        return EMPTY
    counts = np.array([len(mesh.vertices) for mesh in meshes], np.uint32)
    vertices = np.concatenate([mesh.vertices for mesh in meshes])
    indices = np.concatenate([mesh.indices for mesh in meshes])
    lengths = [len(mesh.indices) for mesh in meshes]
    indices += np.repeat(counts.cumsum(dtype=np.uint32) - counts, lengths)
    if numbered:
        vertices[:, SLOT] = np.repeat(np.arange(len(meshes)), counts)
    starts = zip(accumulate(lengths, initial=0), meshes, strict=False)
    pictures = tuple((start + n, picture) for start, mesh in starts for n, picture in mesh.pictures)
    return MeshData(vertices, indices, pictures)


def look_mesh(look: Look, glyphs: GlyphAtlas) -> MeshData:
    return join([_part_mesh(part, glyphs) for part in look.parts])


def _part_mesh(part: Part, glyphs: GlyphAtlas) -> MeshData:
    match part:
        case Circle():
            at = np.array([complex(*part.at)])
            return discs(at, part.radius, part.colour, part.width, part.glow)
        case Stroke():
            return ribbon(to_complex(part.points), part.width, part.colour, part.glow, part.closed)
        case Polygon():
            ring = to_complex(part.points)
            inside = fill([ring], part.colour, part.stripes)
            if part.stripes or (len(part.colour) == 4 and part.colour[3] < 255 and not part.glow):
                return inside
            return join([ribbon(ring, 0.0, part.colour, part.glow, closed=True), inside])
        case Dots():
            return discs(to_complex(part.points), part.radius, part.colour, glow=part.glow)
        case looks.Mesh():
            return _triangles(part)
        case TextLine():
            return _text(part, glyphs)
        case Text():  # of an overlay, or from a server of version 0.1
            return join([_text(line, glyphs) for line in typeset(part)])
        case Picture():
            return _picture(part)
        case looks.Image():
            return EMPTY  # only the server has the file
        case Field():
            return EMPTY  # it has a batch of its own


def _vertices(
    xy: Ring, uv: Ring, shape: tuple[float, ...], colour: Colour
) -> npt.NDArray[np.float32]:
    vertices = np.empty((xy.size, COLUMNS), np.float32)
    rgba = [channel / 255 for channel in (*colour, 255)[:4]]
    vertices[:] = [0] * 4 + [*shape, *rgba] + [0] * 4
    vertices[:, XY], vertices[:, UV] = to_points(xy), to_points(uv)
    return vertices


def _quads(count: int) -> npt.NDArray[np.uint32]:
    return (np.arange(0, count * 4, 4, dtype=np.uint32)[:, None] + _QUAD).ravel()


def discs(
    centres: Ring, radius: float, colour: Colour, width: float = 0.0, glow: float = 0.0
) -> MeshData:
    uv = np.tile(_CORNERS * (radius + width / 2 + glow + _MARGIN), len(centres))
    shape = (radius, width / 2, glow, 0) if width else (0, radius, glow, 0)
    return MeshData(_vertices(centres.repeat(4) + uv, uv, shape, colour), _quads(len(centres)))


def ribbon(
    points: Ring, width: float, colour: Colour, glow: float = 0.0, closed: bool = False
) -> MeshData:
    """Return a polyline as one quad per segment, cut at each mitre so that none overlap."""
    steps = edges_of(points) if closed else np.diff(points)
    lengths = np.abs(steps)
    kept = np.flatnonzero(lengths > 1e-6)
    if not len(kept):
        return discs(points[:1], width / 2, colour, glow=glow)
    centres, half_lengths = points[kept] + steps[kept] / 2, lengths[kept] / 2
    directions = steps[kept] / lengths[kept]
    # Half of the turn at each segment's start and end gives the normal of the cut there.
    bends = np.empty((len(kept), 2), complex)
    bends[1:, 0], bends[0, 0] = directions[:-1] / directions[1:], directions[-1] / directions[0]
    bends[:, 0] = np.sqrt(bends[:, 0])
    bends[:-1, 1], bends[-1, 1] = bends[1:, 0].conj(), bends[0, 0].conj()
    if not closed:
        bends[0, 0] = bends[-1, 1] = 0  # an end is not cut
    reach = width / 2 + glow + _MARGIN
    overhang = np.where(bends == 0, 1, np.abs(bends.imag) + 0.01) * reach
    ends = half_lengths[:, None] * (-1, 1)
    uv = (ends + overhang * (-1, 1))[:, [0, 1, 0, 1]] + 1j * reach * _CORNERS.imag
    xy = centres[:, None] + uv * directions[:, None]
    vertices = _vertices(xy, uv, (0, width / 2, glow, 0), colour)
    vertices[:, HALF_LENGTH] = half_lengths.repeat(4)
    cuts = ((uv[:, :, None] - ends[:, None]) * bends.conj()[:, None]).real * (1, -1)
    vertices[:, CUTS : CUTS + 2] = cuts.reshape(-1, 2)
    return MeshData(vertices, _quads(len(kept)))


def fill(rings: list[Ring], colour: Colour, stripes: float = 0.0) -> MeshData:
    """Return a filled polygon. `rings` is its outline, then its holes."""
    points, indices = np.concatenate(rings), triangulate([to_points(ring) for ring in rings])
    return MeshData(_vertices(points, points * 0, (0, 1e4, 0, stripes), colour), indices)


def _triangles(part: looks.Mesh) -> MeshData:
    corners = np.asarray(part.triangles, np.intp).ravel()
    points = to_complex(part.points)[corners]
    vertices = _vertices(points, points * 0, (0, 1e4, 0, 0), part.colour)
    if np.size(part.colours):
        vertices[:, RGB] *= np.reshape(part.colours, (-1, 3)).repeat(3, axis=0) / 255
    if np.size(part.shades):
        vertices[:, RGB] *= np.asarray(part.shades)[corners, None]
    return MeshData(vertices, np.arange(len(corners), dtype=np.uint32))


def _text(line: TextLine, atlas: GlyphAtlas) -> MeshData:
    rows = np.reshape(line.glyphs, (-1, 3))
    if not len(rows):
        return EMPTY
    glyphs = [atlas.glyph(outline, line.size) for outline in line.outlines]

    def corners(boxes: list[Any]) -> Ring:
        each = np.array(boxes, float)[:, [0, 1, 2, 1, 0, 3, 2, 3]].copy().view(np.complex128)
        return np.asarray(each[rows[:, 0]])

    in_ems = corners([glyph.box for glyph in glyphs]) + to_complex(rows[:, 1:] / EM)[:, None]
    xy = in_ems * line.size + complex(*line.at)
    uv = corners([glyph.cell for glyph in glyphs]) / ATLAS_SIZE
    return MeshData(_vertices(xy, uv, (0, 0, line.glow, _TEXT), line.colour), _quads(len(rows)))


def _picture(part: Picture) -> MeshData:
    half_width, half_height = part.width / 2, part.height / 2
    xy = _CORNERS.real * (half_width + _MARGIN) + 1j * _CORNERS.imag * (half_height + _MARGIN)
    whole_width = max(part.width, part.height * part.aspect, 1e-6)
    uv = (xy.real + 1j * xy.imag * part.aspect) / whole_width + (0.5 + 0.5j)
    shape = half_width, half_height, 0, _PICTURE
    vertices = _vertices(xy + complex(*part.at), uv, shape, part.colour)
    vertices[:, CUTS : CUTS + 2] = to_points(xy)
    return MeshData(vertices, _QUAD, ((0, part),))
