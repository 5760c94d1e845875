"""Mipmapped textures that are filled piece by piece.

OpenGL's own `glGenerateMipmap` redoes a whole texture, which takes a software renderer many frames.
"""

from arcade import ArcadeContext
from arcade.gl import Texture2D
from PIL import Image
from pyglet import gl


def mipmapped_texture(
    context: ArcadeContext, size: tuple[int, int], levels: int, for_glyphs: bool = False
) -> Texture2D:
    """Return an RGBA texture of undefined pixels, or `for_glyphs` a black one of two channels."""
    zeros = bytes(2 * size[0] * size[1]) if for_glyphs else None
    texture = context.texture(
        size,
        components=2 if for_glyphs else 4,
        data=zeros,
        filter=(context.LINEAR_MIPMAP_LINEAR, context.LINEAR),
        wrap_x=context.CLAMP_TO_EDGE,
        wrap_y=context.CLAMP_TO_EDGE,
    )
    texture.use(context.default_texture_unit)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAX_LEVEL, levels - 1)
    stored, given = (gl.GL_RG8, gl.GL_RG) if for_glyphs else (gl.GL_RGBA8, gl.GL_RGBA)
    for level in range(1, levels):
        area = _level_size(size, level)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, level, stored, *area, 0, given, gl.GL_UNSIGNED_BYTE, zeros
        )
    return texture


def mipmaps(image: Image.Image, levels: int) -> list[Image.Image]:
    images = [image]
    for level in range(1, levels):
        images.append(images[-1].resize(_level_size(image.size, level), Image.Resampling.BOX))
    return images


def _level_size(size: tuple[int, int], level: int) -> tuple[int, int]:
    return max(size[0] >> level, 1), max(size[1] >> level, 1)
