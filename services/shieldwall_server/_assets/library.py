"""The assets that the current run has named, and the looks and sounds that are made of them."""

import logging
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from shieldwall._base.errors import UserError
from shieldwall._media.fonts import Font, default_font, system_fonts
from shieldwall._media.typesetting import typeset
from shieldwall._protocol import wire
from shieldwall._protocol.assets import RENDITION_SIDES, chunk_answer, read_request
from shieldwall._protocol.events import PlayingSound, is_sound_file
from shieldwall._protocol.looks import Image, Look, Part, Picture, Stroke, Text
from shieldwall._protocol.timing import SOUND_GRACE, TICK_RATE
from shieldwall_server._assets.files import Folders, load_font, load_sound
from shieldwall_server._assets.loader import Loader
from shieldwall_server._assets.pictures import PictureFile, load_picture, render
from shieldwall_server._world.sounds import Playback

T = TypeVar("T")
_RENDITION_CACHE_BYTES = 256 * 1024 * 1024
_DEFAULT_WIDTH = 100.0  # mm, of an image that is given no size
_UNRESOLVED = (Image, Text)
_BUILT_IN_SECONDS = 2.0  # no built-in sound is longer


class _Loading(Exception):
    """A file is still being read."""


class AssetLibrary:
    """Reads each file once in a run, through a `Loader`. No method waits for a file.

    A bad file is logged once and replaced: by a crossed box, the default font or silence. If the
    library is `strict`, its `UserError` is raised instead.
    """

    def __init__(self, loader: Loader | None = None, strict: bool = False) -> None:
        self._loader, self._strict = loader or Loader(), strict
        self._renditions = LRUCache[str, bytes](_RENDITION_CACHE_BYTES, len)
        self._loads: dict[tuple[object, ...], Future[Any]] = {}
        default_font()
        self.begin_run(())

    def close(self) -> None:
        self._loader.close()

    def begin_run(self, folders: Folders, font: str | None = None) -> None:
        """Forget the last run's files. `font` is for each text that names none."""
        self._theme_font = font
        for future in self._loads.values():
            future.cancel()
        self._folders, self._loads = folders, {}
        self._resolved = WeakKeyDictionary[Look, Look]()
        self._logged: set[str] = set()
        self._pictures: dict[str, PictureFile] = {}  # by asset id
        self._sounds: dict[str, bytes] = {}

    def is_ready(self, look: Look) -> bool:
        """Begin to load the files that a look needs, and return whether all have been loaded."""
        ready = True
        for part in () if look in self._resolved else look.parts:
            if isinstance(part, _UNRESOLVED):
                try:
                    self._picture(part) if isinstance(part, Image) else self._font(part)
                except _Loading:
                    ready = False
        if self._strict:
            self.resolve(look)  # so that a test also hears of missing characters
        return ready

    def resolve(self, look: Look) -> Look:
        """Return a ready look as displays receive it: with typeset lines, and pictures by hash."""
        if not any(isinstance(part, _UNRESOLVED) for part in look.parts):
            return look
        if look not in self._resolved:
            parts = [resolved for part in look.parts for resolved in self._resolve_part(part)]
            self._resolved[look] = Look(*parts, trail=look.trail, upright=look.upright)
        return self._resolved[look]

    def _resolve_part(self, part: Part) -> Iterable[Part]:
        if isinstance(part, Text):
            return typeset(part, self._font(part))
        return [_place(part, self._picture(part)) if isinstance(part, Image) else part]

    def playing(self, playbacks: Iterable[Playback], tick: int) -> tuple[PlayingSound, ...]:
        """Return the sounds that are loaded and have not ended, at a run's `tick`."""
        sounds = []
        for each in playbacks:
            name, seconds, age = each.sound, _BUILT_IN_SECONDS, (tick - each.tick) / TICK_RATE
            if is_sound_file(name):
                try:
                    file = self._load(load_sound, name, self._folders)
                except _Loading:
                    continue
                if not file:
                    continue
                name, seconds, self._sounds[file.asset] = file.asset, file.seconds, file.data
            if each.loop or age < seconds + SOUND_GRACE:
                sounds.append(PlayingSound(each.id, name, age, each.volume, each.loop))
        return tuple(sounds)

    def answer(self, request: wire.Fields) -> bytes:
        """Answer an `asset` request. Only what this run has named is ever sent."""
        asset, offset = read_request(request)
        return chunk_answer(asset, offset, self._sounds.get(asset) or self.rendition(asset))

    def rendition(self, asset: str) -> bytes | None:
        """Return a picture at the size that its id names, or None if it is not ready."""
        name, _, side = asset.partition("@")
        picture = self._pictures.get(name)
        if picture is None or side not in map(str, RENDITION_SIDES):
            return None
        with suppress(_Loading):
            if asset not in self._renditions and (data := self._load(render, picture, int(side))):
                self._renditions[asset] = data
                del self._loads[render, picture, int(side)]
        return self._renditions.get(asset)

    def _picture(self, image: Image) -> PictureFile | None:
        if picture := self._load(load_picture, os.fspath(image.path), self._folders):
            self._pictures[picture.asset] = picture
        return picture

    def _font(self, text: Text) -> Font | None:
        if not str(text.text).isascii():
            self._load(system_fonts)
        font = text.font or self._theme_font
        return self._load(load_font, os.fspath(font), self._folders) if font else None

    def _load(self, function: Callable[..., T], *arguments: object) -> T | None:
        """Return the result of a call, or None if the file is bad. Raise `_Loading` until then."""
        if (future := self._loads.get(key := (function, *arguments))) is None:
            future = self._loads[key] = self._loader.submit(function, *arguments)
        if not future.done():
            raise _Loading
        if (error := future.exception()) is None:
            result: T = future.result()
            return result
        if self._strict:
            raise UserError(str(error))
        if str(error) not in self._logged:
            self._logged.add(str(error))
            logging.getLogger("shieldwall").error("%s", error)
        return None


def _place(image: Image, file: PictureFile | None) -> Part:
    """Return the part that shows a picture at its size, or a crossed box if there is no picture."""
    aspect = file.aspect if file else 4 / 3
    width = image.width or (image.height * aspect if image.height else _DEFAULT_WIDTH)
    height = image.height or width / aspect
    if not image.crop:
        width, height = min(width, height * aspect), min(height, width / aspect)
    if file:
        return Picture(file.asset, aspect, file.side, width, height, image.at, colour=image.colour)
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (1, 1), (1, -1), (-1, 1))
    points = [(image.at[0] + x * width / 2, image.at[1] + y * height / 2) for x, y in corners]
    return Stroke(points, 1, colour=(120, 130, 150))
