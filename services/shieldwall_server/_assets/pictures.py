"""Decodes pictures, and makes the renditions that displays fetch.

A rendition is an upright PNG or JPEG file in sRGB, without the metadata of the original. So every
display, a browser too, shows the same pixels, and a small card costs only a small download.
"""

import io
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import resvg_py
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from shieldwall._base.text import read_bytes, read_text
from shieldwall._media.fonts import bundled_fonts
from shieldwall._protocol.assets import MAX_ASSET_BYTES, RENDITION_SIDES
from shieldwall_server._assets.files import Folders, checking, content_id, find_file

_MAX_MEGAPIXELS = 80
_SVG_PROBE_SIDE = 1024  # pixels; an SVG file is drawn this large to find its shape
_TURNED = (5, 6, 7, 8)  # the EXIF orientations that swap width and height

# Pillow warns only above our own limit, where `_open` gives a clearer message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class PictureFile(NamedTuple):
    asset: str
    path: Path
    aspect: float  # width over height
    side: int  # of its largest useful rendition


def load_picture(name: str, folders: Folders) -> PictureFile:
    """Decode a picture once, to check it and to find its shape."""
    path = find_file(name, folders)
    with checking(path, "a picture"):
        asset = content_id(read_bytes(path))
        return PictureFile(asset, path, *_inspect(path, asset))


@lru_cache(4096)
def _inspect(path: Path, _asset: str) -> tuple[float, int]:
    """Return the aspect and the largest useful side. The hash is only for the cache's key."""
    image = _open(path, _SVG_PROBE_SIDE)
    width, height = image.size
    image.draft(None, (1, 1))  # a JPEG file is then decoded at an eighth of its size
    image.load()
    turned = image.getexif().get(ExifTags.Base.Orientation) in _TURNED
    enough = [side for side in RENDITION_SIDES if side >= max(width, height) and not _is_svg(path)]
    return height / width if turned else width / height, min(enough, default=RENDITION_SIDES[-1])


def render(picture: PictureFile, side: int) -> bytes:
    """Return a PNG or JPEG file with at most `side` pixels along its longer side."""
    with checking(picture.path, "a picture"):
        if content_id(read_bytes(picture.path)) != picture.asset:
            raise ValueError("it has changed since the run began; start the app again")
        image = _open(picture.path, side)
        is_photo = image.format != "PNG" and not image.has_transparency_data
        shrink = min(side / max(image.size), 1)
        size = max(round(image.width * shrink), 1), max(round(image.height * shrink), 1)
        image.draft(None, size)
        image = _to_srgb(ImageOps.exif_transpose(image))
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        image.info, file = {}, io.BytesIO()
        if is_photo:
            image.save(file, "JPEG", quality=92, subsampling=0)
        else:
            image.save(file, "PNG", compress_level=3)
        if file.tell() > MAX_ASSET_BYTES:
            raise ValueError(f"as a PNG file it is over the limit of {MAX_ASSET_BYTES >> 20} MiB")
        return file.getvalue()


def _is_svg(path: Path) -> bool:
    return path.suffix.lower() == ".svg"


def _draw_svg(path: Path, side: int) -> bytes:
    """Return an SVG file as a PNG file with `side` pixels along its longer side."""
    root = ElementTree.fromstring(read_text(path).strip())
    # resvg rounds the file's own size to whole pixels, which would distort a small picture.
    if box := root.get("viewBox", "").replace(",", " ").split():
        width, height = map(float, box[2:])
        zoom = side / max(width, height)
        root.attrib.update(width=str(width * zoom), height=str(height * zoom))
    return resvg_py.svg_to_bytes(
        ElementTree.tostring(root, "unicode"),
        width=side,
        height=side,
        dpi=96,
        resources_dir=str(path.parent),
        font_dirs=[str(bundled_fonts())],
        font_family="Liberation Sans",
        sans_serif_family="Liberation Sans",
        serif_family="Liberation Serif",
        monospace_family="Liberation Mono",
    )


def _open(path: Path, svg_side: int) -> Image.Image:
    """Open a picture without decoding its pixels. An SVG file is drawn `svg_side` pixels large."""
    data = _draw_svg(path, svg_side) if _is_svg(path) else read_bytes(path)
    too_large = ValueError(f"it is over the limit of {_MAX_MEGAPIXELS} megapixels; save it smaller")
    try:
        image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
    except UnidentifiedImageError:
        raise ValueError("it is damaged, or is not PNG, JPEG, WebP or SVG") from None
    except Image.DecompressionBombError:
        raise too_large from None
    if image.width * image.height > _MAX_MEGAPIXELS * 1e6:
        raise too_large
    return image


def _to_srgb(image: Image.Image) -> Image.Image:
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode == "I;16":  # `convert` would clip 16-bit grey, not scale it
        image = image.point(lambda value: value / 257)
    profile = image.info.get("icc_profile")
    image = image if image.mode == "CMYK" else image.convert(mode)
    if profile:
        with suppress(ImageCms.PyCMSError):  # as in a viewer, an unfit profile is ignored
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, srgb, outputMode=mode) or image
    return image.convert(mode)
