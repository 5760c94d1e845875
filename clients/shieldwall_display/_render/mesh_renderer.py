"""Draws many meshes in one call. Each takes its pose and tint from its row in a data texture."""

import math
from collections.abc import Hashable

import numpy as np
from arcade import ArcadeContext
from arcade.gl import BufferDescription, Texture2D
from pyglet import gl

from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Picture
from shieldwall_display._render.fields import FieldBatch
from shieldwall_display._render.glyphs import ATLAS_SIZE, MIP_LEVELS, GlyphAtlas
from shieldwall_display._render.meshes import COLUMNS, PATTERN, SLOT, MeshData
from shieldwall_display._render.pictures import Fetch, PictureTextures
from shieldwall_display._render.programs import shared_program
from shieldwall_display._render.textures import mipmapped_texture, mipmaps
from shieldwall_display._view import View

_POSES_PER_ROW = 512  # of the texture, as in mesh.vert
MAX_POSES = _POSES_PER_ROW * 128
IDENTITY = np.array([[0, 0, 0, 1, 1, 1, 1, 1, 1]], float)  # x, y, angle, scale x and y, RGBA tint

_GLYPH_RATE = 240  # new glyphs in a second: a page of Japanese fills in, and stalls no frame
_MAX_GLYPH_QUOTA = 8  # in one frame
_ATLAS_LIFETIME = 5.0  # seconds for which a full atlas is kept, so that it cannot thrash


class Batch:
    """A mesh on the GPU."""

    def __init__(self, context: ArcadeContext) -> None:
        self.key: Hashable = None  # set by its owner, to tell whether it must be loaded again
        self.is_textured = False
        self.pictures: list[tuple[int, int, Picture]] = []  # each one's first index and slot
        self.textures: list[Texture2D | None] = []  # of the pictures
        self.count = self.version = 0
        self._vertices = context.buffer(reserve=4 * COLUMNS, usage="dynamic")
        self._indices = context.buffer(reserve=64, usage="dynamic")
        layout = BufferDescription(
            self._vertices, "2f 2f 4f 4f 3f 1f", ["xy", "uv", "shape", "rgba", "line", "slot"]
        )
        self.geometry = context.geometry([layout], self._indices, context.TRIANGLES)

    def load(self, mesh: MeshData) -> "Batch":
        self.version += bool(self.count or len(mesh.indices))
        self.count = len(mesh.indices)
        self.pictures = [
            (n, int(mesh.vertices[mesh.indices[n], SLOT]), p) for n, p in mesh.pictures
        ]
        self.textures = [None] * len(self.pictures)
        if self.count:
            self.is_textured = bool(mesh.vertices[:, PATTERN].min() < 0)
            for buffer, data in ((self._vertices, mesh.vertices), (self._indices, mesh.indices)):
                buffer.orphan(size=data.nbytes)
                buffer.write(data.tobytes())
        return self


class MeshRenderer:
    def __init__(self, context: ArcadeContext, fetch: Fetch = lambda _: None) -> None:
        self.context = context
        self.pictures = PictureTextures(context, fetch)
        self._reset_atlas(now=-math.inf)
        self._frame_began, self._glyph_quota = -math.inf, _MAX_GLYPH_QUOTA
        # A software renderer pays for a texture look-up even in a branch that is not taken.
        self._programs = [shared_program(context, "mesh", TEXTURED=on) for on in (False, True)]
        self._programs[1]["image"] = 1
        nearest = context.NEAREST, context.NEAREST
        self._poses = context.texture(
            (_POSES_PER_ROW * 3, MAX_POSES // _POSES_PER_ROW), dtype="f4", filter=nearest
        )

    def _reset_atlas(self, now: float) -> None:
        self.glyphs, self._atlas_made = GlyphAtlas(), now
        self._atlas = mipmapped_texture(
            self.context, (ATLAS_SIZE,) * 2, MIP_LEVELS, for_glyphs=True
        )

    def begin_frame(self, now: float) -> None:
        """Go on loading pictures. This may replace `glyphs`, which voids all meshes with text."""
        self.pictures.update(now)
        elapsed, self._frame_began = now - self._frame_began, now
        self._glyph_quota = max(round(min(elapsed * _GLYPH_RATE, _MAX_GLYPH_QUOTA)), 1)
        if self.glyphs.is_full and now - self._atlas_made > _ATLAS_LIFETIME:
            self._reset_atlas(now)

    def choose_textures(self, batch: Batch, poses: Points, pixels_per_mm: float) -> None:
        """Give each picture of a batch the texture for its size. `poses` are the batch's own."""
        if batch.pictures:
            zooms = (np.abs(poses[:, 3:5]).max(axis=1) * pixels_per_mm).tolist()
            textures = [self.pictures.texture(p, zooms[slot]) for _, slot, p in batch.pictures]
            batch.version += textures != batch.textures
            batch.textures = textures
        batch.version += batch.is_textured and len(self.glyphs.pending) > self._glyph_quota

    def begin(self, view: View, poses: Points = IDENTITY) -> None:
        """Set the view and the poses for the next batches. Each pose is laid out like IDENTITY."""
        context, self._has_added_glyphs = self.context, False
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
        rows = -(-len(poses) // _POSES_PER_ROW)
        texels = np.zeros((rows * _POSES_PER_ROW, 12), np.float32)
        used = texels[: len(poses)]
        used[:, :2], used[:, 4:6], used[:, 8:] = poses[:, :2], poses[:, 3:5], poses[:, 5:]
        used[:, 2], used[:, 3] = np.cos(poses[:, 2]), np.sin(poses[:, 2])
        self._poses.write(texels.tobytes(), viewport=(0, 0, _POSES_PER_ROW * 3, rows))
        self.set_view(view)

    def set_view(self, view: View, upside_down: bool = False) -> None:
        matrix = self._matrix = list(view.matrix)
        if upside_down:
            matrix[1::3] = [-value for value in matrix[1::3]]
        for program in self._programs:
            program["view"], program["pixel"] = matrix, view.pixel

    def draw(self, batch: Batch | FieldBatch, first: int = 0) -> None:
        if isinstance(batch, FieldBatch):
            batch.draw(self._matrix)
            return
        if not batch.count:
            return
        if batch.is_textured:
            self._add_glyphs()
            self._atlas.use(1)
        self._poses.use(0)
        program = self._programs[batch.is_textured]
        program["first"] = first
        if not batch.pictures:
            batch.geometry.render(program, vertices=batch.count)
            return
        # arcade's own calls would take several times as long for each of hundreds of pictures.
        batch.geometry.render(program, vertices=1)  # only binds: one vertex is no triangle
        gl.glActiveTexture(gl.GL_TEXTURE1)
        done = 0
        for (start, _, _), texture in zip(batch.pictures, batch.textures, strict=True):
            _draw_range(self._atlas, done, start)
            _draw_range(texture, start, done := start + 6)
        _draw_range(self._atlas, done, batch.count)

    def _add_glyphs(self) -> None:
        """Copy the next glyphs into the atlas, once after each `begin`."""
        for glyph, image in (
            () if self._has_added_glyphs else self.glyphs.draw_pending(self._glyph_quota)
        ):
            self._has_added_glyphs = True
            for level, each in enumerate(mipmaps(image, MIP_LEVELS)):
                viewport = glyph.cell[0] >> level, glyph.cell[1] >> level, *each.size
                self._atlas.write(np.asarray(each)[..., :2].tobytes(), level, viewport)


def _draw_range(texture: Texture2D | None, start: int, end: int) -> None:
    """Draw a range of the bound batch's indices, unless its texture has not been loaded."""
    if texture and end > start:
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture.glo)  # type: ignore[attr-defined]
        gl.glDrawElements(gl.GL_TRIANGLES, end - start, gl.GL_UNSIGNED_INT, 4 * start)
