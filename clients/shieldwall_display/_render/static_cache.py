"""Caches the lowest batches in a framebuffer for as long as they do not change.

A software renderer spends most of its time on the few large shapes that lie under everything else.
"""

from dataclasses import dataclass
from itertools import takewhile

from arcade import ArcadeContext
from arcade.gl import Framebuffer
from pyglet import gl

from shieldwall_display._render.fields import FieldBatch
from shieldwall_display._render.mesh_renderer import Batch, MeshRenderer
from shieldwall_display._view import View

_STATIC_AFTER = 0.25  # seconds without a change, after which a batch is cached
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "software", "swiftshader", "basic render")


@dataclass(frozen=True, slots=True)
class DrawCall:
    """A batch with its mesh version and poses. Equal draw calls give the same pixels."""

    batch: Batch | FieldBatch
    version: int  # of the batch's mesh
    poses: bytes


def renders_in_software(context: ArcadeContext) -> bool:
    return any(name in context.info.RENDERER.lower() for name in _SOFTWARE_RENDERERS)


class StaticCache:
    def __init__(self, renderer: MeshRenderer) -> None:
        self._renderer, self._context = renderer, renderer.context
        self._framebuffer: Framebuffer | None = None
        self._view: View | None = None
        self._since: dict[DrawCall, float] = {}  # when each of the latest calls last changed
        self._cached: list[DrawCall] = []

    def draw(self, view: View, calls: list[tuple[DrawCall, int]], now: float) -> int:
        """Fill the window with the lowest unchanged calls, and return how many those are.

        Each call comes with the row of its first pose. If it returns 0, the window is untouched.
        """
        if view != self._view:
            self._view, self._since, self._cached = view, {}, []
        self._since = {call: self._since.get(call, now) for call, _ in calls}
        static = list(takewhile(lambda call: now - self._since[call] >= _STATIC_AFTER, self._since))
        if static and static != self._cached:
            kept = len(self._cached) if static[: len(self._cached)] == self._cached else 0
            self._render(view, calls[kept : len(static)], clear=not kept)
        self._cached = static
        if static:
            self._blit()
        return len(static)

    def _render(self, view: View, calls: list[tuple[DrawCall, int]], clear: bool) -> None:
        window = self._context.window
        if self._framebuffer is None or self._framebuffer.size != window.get_framebuffer_size():
            self._framebuffer = _window_framebuffer(self._context)
        left, bottom, width, height = view.scissor(window.get_pixel_ratio())
        self._renderer.set_view(view, upside_down=True)
        with self._framebuffer.activate():
            if clear:
                self._framebuffer.clear(color=(0, 0, 0, 255))
            top = self._framebuffer.height - bottom - height
            self._framebuffer.scissor = left, top, width, height
            for call, first in calls:
                self._renderer.draw(call.batch, first)
            self._framebuffer.scissor = None
        self._renderer.set_view(view)

    def _blit(self) -> None:
        assert self._framebuffer
        width, height = self._framebuffer.size
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffer.glo)  # type: ignore[attr-defined]
        corners = 0, height, width, 0, 0, 0, width, height
        gl.glBlitFramebuffer(*corners, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        self._context.screen.use(force=True)


def _window_framebuffer(context: ArcadeContext) -> Framebuffer:
    """Return a framebuffer in the layout of Mesa's windows: BGRA, with the top row first.

    Mesa copies that to the window as plain memory, some twenty times faster than any other layout.
    """
    width, height = context.window.get_framebuffer_size()
    texture = context.texture((width, height))
    texture.use(context.default_texture_unit)
    gl.glTexImage2D(
        gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, width, height, 0, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, None
    )
    return context.framebuffer(color_attachments=[texture])
