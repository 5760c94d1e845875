"""A window for calibration and previews. It draws the pages it is given, and has no socket."""

from arcade.gl import Texture2D, geometry
from pyglet.window import key as keys

from shieldwall._config.schema import DisplayConfig
from shieldwall_display._render.mesh_renderer import Batch, MeshRenderer
from shieldwall_display._render.meshes import look_mesh
from shieldwall_display._windows.monitor_window import MonitorWindow
from shieldwall_display._windows.page import Page

_VERTEX = """
#version 330
uniform mat3 view;
uniform vec2 size;
in vec2 in_vert; in vec2 in_uv;
out vec2 uv;
void main() {
    uv = in_uv;
    gl_Position = vec4((view * vec3((in_vert + 1) / 2 * size, 1)).xy, 0, 1);
}
"""
_FRAGMENT = """
#version 330
uniform sampler2D image;
in vec2 uv;
out vec4 colour;
void main() { colour = vec4(texture(image, uv).bgr, 1); }
"""


class PageWindow(MonitorWindow):
    def __init__(self, title: str, layout: DisplayConfig, size: tuple[int, int]) -> None:
        super().__init__(size, title, layout)
        self._renderer, self._batch = MeshRenderer(self.ctx), Batch(self.ctx)
        self._program = self.ctx.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._quad = geometry.quad_2d_fs()
        self._texture: Texture2D | None = None
        if layout.fullscreen:
            self.fill_monitor(True)
            self.set_mouse_visible(False)

    def show(self, page: Page) -> None:
        self.dispatch_events()
        context, view = self.ctx, self.view_of(page.size)
        self.clear()
        if page.image is not None:
            pixels = page.image.shape[1], page.image.shape[0]
            if self._texture is None or self._texture.size != pixels:
                self._texture = context.texture(pixels, components=3)
            self._texture.write(page.image.tobytes())
            self._texture.use(0)
            self._program["view"], self._program["size"] = view.matrix, page.image_size
            self._quad.render(self._program)
        self._renderer.begin(view)
        self._renderer.draw(self._batch.load(look_mesh(page.look, self._renderer.glyphs)))
        self.flip()

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol == keys.ESCAPE:
            self.on_close()
