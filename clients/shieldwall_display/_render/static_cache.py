"""The lowest batches, for as long as they stand still, as one picture that a frame only copies.

A software renderer spends most of a frame on the few large shapes that lie under everything else.
"""

from dataclasses import dataclass
from itertools import takewhile

from arcade import ArcadeContext
from arcade.gl import Framebuffer
from pyglet import gl

from shieldwall_display._render.mesh_renderer import Batch, MeshRenderer
from shieldwall_display._view import View

_STILL = 0.25  # seconds without a change, after which a batch joins the picture
_SOFTWARE = ("llvmpipe", "softpipe", "software", "swiftshader", "basic render")


@dataclass(frozen=True, slots=True)
class Tier:
    """A batch as one frame draws it. Equal tiers leave the same pixels."""

    batch: Batch
    version: int  # of the batch's mesh
    poses: bytes


def renders_in_software(context: ArcadeContext) -> bool:
    return any(name in context.info.RENDERER.lower() for name in _SOFTWARE)


class StaticCache:
    def __init__(self, painter: MeshRenderer) -> None:
        self._painter, self._context = painter, painter.context
        self._picture: Framebuffer | None = None
        self._view: View | None = None
        self._since: dict[Tier, float] = {}  # when each of the last frame's first looked so
        self._held: list[Tier] = []  # in the picture

    def show(self, view: View, tiers: list[tuple[Tier, int]], now: float) -> int:
        """Fill the window with the lowest tiers, which come with their first poses' rows.

        Returns how many it has shown. With none, it has left the window as it was.
        """
        if view != self._view:
            self._view, self._since, self._held = view, {}, []
        self._since = {tier: self._since.get(tier, now) for tier, _ in tiers}
        still = list(takewhile(lambda tier: now - self._since[tier] >= _STILL, self._since))
        if still and still != self._held:
            kept = len(self._held) if still[: len(self._held)] == self._held else 0
            self._paint(view, tiers[kept : len(still)], afresh=not kept)
        self._held = still
        if still:
            self._copy()
        return len(still)

    def _paint(self, view: View, tiers: list[tuple[Tier, int]], afresh: bool) -> None:
        window = self._context.window
        if self._picture is None or self._picture.size != window.get_framebuffer_size():
            self._picture = _like_the_window(self._context)
        left, bottom, width, height = view.scissor(window.get_pixel_ratio())
        self._painter.look_through(view, upside_down=True)
        with self._picture.activate():
            if afresh:
                self._picture.clear(color=(0, 0, 0, 255))
            self._picture.scissor = left, self._picture.height - bottom - height, width, height
            for tier, first in tiers:
                self._painter.draw(tier.batch, first)
            self._picture.scissor = None
        self._painter.look_through(view)

    def _copy(self) -> None:
        assert self._picture
        width, height = self._picture.size
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._picture.glo)  # type: ignore[attr-defined]
        corners = 0, height, width, 0, 0, 0, width, height
        gl.glBlitFramebuffer(*corners, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        self._context.screen.use(force=True)


def _like_the_window(context: ArcadeContext) -> Framebuffer:
    """Mesa keeps a window's blue first and its top row first. A picture that is kept the same way
    is copied as plain memory, some twenty times faster than any other.
    """
    width, height = context.window.get_framebuffer_size()
    texture = context.texture((width, height))
    texture.use(context.default_texture_unit)
    gl.glTexImage2D(
        gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, width, height, 0, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, None
    )
    return context.framebuffer(color_attachments=[texture])
