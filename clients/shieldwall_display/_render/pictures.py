"""Keeps a texture for each picture on the table, about as large as the picture is on the screen."""

import io
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from arcade import ArcadeContext
from arcade.gl import Texture2D
from PIL import Image

from shieldwall._protocol.assets import RENDITION_SIDES, rendition_id
from shieldwall._protocol.looks import Picture
from shieldwall_display._render.textures import mipmapped_texture, mipmaps

Fetch = Callable[[str], bytes | None]  # returns an asset by its id, once it has arrived
_MAX_PIXELS = 128 * 2**20  # of all textures; past it, the largest are made smaller
_UPLOAD_BYTES = 1024 * 1024  # in one frame
_MAX_LOADS = 4  # being decoded or uploaded at once
_KEEP_UNUSED = 10.0  # seconds
_LEVELS = 5


class _Strip(NamedTuple):
    """Some rows of one mipmap level."""

    pixels: bytes
    level: int
    viewport: tuple[int, int, int, int]


@dataclass
class _Load:
    side: int
    decoded: Future[tuple[tuple[int, int], deque[_Strip]]]
    texture: Texture2D | None = None


@dataclass
class _Entry:
    used_at: float = 0.0
    side: int = 0  # of the rendition in the texture
    texture: Texture2D | None = None
    damaged: set[int] = field(default_factory=set)  # sides


class PictureTextures:
    """Renditions are decoded on a thread and uploaded over several frames, so no frame stalls."""

    def __init__(self, context: ArcadeContext, fetch: Fetch) -> None:
        self._context, self._fetch = context, fetch
        self._decoder = ThreadPoolExecutor(1)
        self._entries: dict[str, _Entry] = {}  # by asset id
        self._loads: dict[str, _Load] = {}
        self._wanted: dict[str, int] = {}  # the side that each picture needs in this frame
        self.is_loading = False  # whether any picture is not yet shown at the size that it needs

    def texture(self, picture: Picture, pixels_per_mm: float) -> Texture2D | None:
        """Return the best texture so far, and note the size that this frame needs."""
        width = max(picture.width, picture.height * picture.aspect)
        pixels = min(max(width, width / picture.aspect) * pixels_per_mm, picture.side)
        side = next((side for side in RENDITION_SIDES if side >= pixels), RENDITION_SIDES[-1])
        self._wanted[picture.asset] = max(side, self._wanted.get(picture.asset, 0))
        entry = self._entries.get(picture.asset)
        return entry.texture if entry else None

    def update(self, now: float) -> None:
        """Do one frame's share of loading what the calls of `texture` since the last one need."""
        wanted, self._wanted, largest = self._wanted, {}, RENDITION_SIDES[-1]
        while (
            largest > RENDITION_SIDES[0]
            and sum(min(side, largest) ** 2 for side in wanted.values()) > _MAX_PIXELS
        ):
            largest //= 2
        self.is_loading = False
        for asset, side in wanted.items():
            entry = self._entries.get(asset) or self._entries.setdefault(asset, _Entry())
            entry.used_at, side = now, min(side, largest)
            # A texture of twice the size is kept, so that a card at the boundary does not reload.
            if entry.side not in (side, 2 * side) and side not in entry.damaged:
                self.is_loading = True
                self._begin_load(asset, side)
        self._upload()
        self._evict(now)

    def _begin_load(self, asset: str, side: int) -> None:
        data = None if asset in self._loads else self._fetch(rendition_id(asset, side))
        if data and len(self._loads) < _MAX_LOADS:
            self._loads[asset] = _Load(side, self._decoder.submit(_decode, data))

    def _upload(self) -> None:
        budget = _UPLOAD_BYTES
        for asset, load in list(self._loads.items()):
            if budget <= 0 or not load.decoded.done():
                return
            entry = self._entries.setdefault(asset, _Entry())
            if error := load.decoded.exception():
                logging.getLogger("shieldwall").warning("a picture cannot be decoded: %s", error)
                entry.damaged.add(self._loads.pop(asset).side)
                continue
            size, strips = load.decoded.result()
            load.texture = load.texture or mipmapped_texture(self._context, size, _levels(size))
            while strips and budget > 0:
                budget -= len(strips[0].pixels)
                load.texture.write(*strips.popleft())
            if not strips:
                entry.side, entry.texture = load.side, self._loads.pop(asset).texture

    def _evict(self, now: float) -> None:
        """Delete unused textures: those that have waited long, or all if they take much memory."""
        unused = {a: entry for a, entry in self._entries.items() if entry.used_at < now}
        too_large = sum(entry.side**2 for entry in unused.values()) > _MAX_PIXELS / 2
        for asset, entry in unused.items():
            if too_large or now - entry.used_at > _KEEP_UNUSED:
                del self._entries[asset]


def _levels(size: tuple[int, int]) -> int:
    return min(_LEVELS, max(size).bit_length())


def _decode(data: bytes) -> tuple[tuple[int, int], deque[_Strip]]:
    """Return a rendition's size, and its mipmaps as strips of RGBA with premultiplied alpha."""
    image: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG"))
    if max(image.size) > RENDITION_SIDES[-1]:
        raise ValueError(f"it is over the limit of {RENDITION_SIDES[-1]} pixels on a side")
    strips: deque[_Strip] = deque()
    for level, each in enumerate(
        mipmaps(image.convert("RGBA").convert("RGBa"), _levels(image.size))
    ):
        rows = _UPLOAD_BYTES // (4 * each.width)
        for top in range(0, each.height, rows):
            strip = each.crop((0, top, each.width, min(top + rows, each.height)))
            strips.append(_Strip(strip.tobytes(), level, (0, top, *strip.size)))
    return image.size, strips
